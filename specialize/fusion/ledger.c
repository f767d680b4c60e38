#include "specialize/fusion/ledger.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "specialize/variants/table.h"

enum {
    MAX_ENTRIES = 256
};

static struct {
    pthread_mutex_t lock; /* held while an entry is added */
    struct fusion_entry *_Atomic newest;
    unsigned count;
} ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Refusals count as one if they have the same kernels and reason. */
static struct hash name_of(const struct run *run, size_t count, const char *obstacle)
{
    struct hash name =
        hash_bytes(*obstacle ? bytes_of_string(obstacle) : buffer_bytes(&run->description));
    for (size_t i = 0; i < count; i++)
        name = hash_chain(name, hash_view(&run->members[i].set->code_name));
    return name;
}

struct fusion_entry *ledger_note(const struct run *run, size_t count, const char *obstacle,
                                 enum origin origin)
{
    struct hash name = name_of(run, count, obstacle);
    pthread_mutex_lock(&ledger.lock);
    struct fusion_entry *entry = ledger.newest;
    while (entry && !hash_equal(entry->name, name))
        entry = entry->next;
    if (!entry && ledger.count < MAX_ENTRIES && (entry = malloc(sizeof *entry))) {
        *entry = (struct fusion_entry){.next = ledger.newest,
                                       .name = name,
                                       .count = count,
                                       .dead_stores = run->dead_stores,
                                       .origin = origin};
        for (size_t i = 0; i < count; i++)
            entry->kernels[i] = run->members[i].set;
        snprintf(entry->obstacle, sizeof entry->obstacle, "%s", obstacle);
        ledger.count++;
        ledger.newest = entry;
    }
    pthread_mutex_unlock(&ledger.lock);
    return entry;
}

const struct fusion_entry *ledger_entries(void)
{
    return ledger.newest;
}
