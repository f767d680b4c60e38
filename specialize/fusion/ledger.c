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

/* Entries count as one if they have the same kernels and `detail`. */
static struct fusion_entry *note(struct fusion_entry *draft, const struct repeated_launch *launches,
                                 struct bytes detail)
{
    draft->name = hash_bytes(detail);
    for (size_t i = 0; i < draft->count; i++) {
        draft->kernels[i] = launches[i].set;
        draft->name = hash_chain(draft->name, hash_view(&launches[i].set->code_name));
    }
    pthread_mutex_lock(&ledger.lock);
    struct fusion_entry *entry = draft->next = ledger.newest;
    while (entry && !hash_equal(entry->name, draft->name))
        entry = entry->next;
    if (!entry && ledger.count < MAX_ENTRIES && (entry = malloc(sizeof *entry))) {
        *entry = *draft;
        ledger.count++;
        ledger.newest = entry;
    }
    pthread_mutex_unlock(&ledger.lock);
    return entry;
}

struct fusion_entry *ledger_note_kernel(const struct run *run, enum origin origin)
{
    struct fusion_entry draft = {
        .count = run->count, .dead_stores = run->dead_stores, .origin = origin};
    return note(&draft, run->members, buffer_bytes(&run->description));
}

void ledger_note_obstacle(const struct repeated_launch *launches, size_t count, const char *why)
{
    struct fusion_entry draft = {.count = count};
    snprintf(draft.obstacle, sizeof draft.obstacle, "%s", why);
    note(&draft, launches, bytes_of_string(why));
}

const struct fusion_entry *ledger_entries(void)
{
    return ledger.newest;
}
