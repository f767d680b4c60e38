#include "specialize/profile/screening.h"

#include <string.h>

#include "specialize/autotune/search_record.h"

/* A count may be this large whatever the launch. A larger value must be no larger than the range
 * or than one of the buffers. */
static const uint64_t any_count = 1 << 24;

static uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Eight bytes may be one number or two. */
static bool is_within(uint64_t value, uint64_t bound)
{
    return magnitude_of((int64_t)value) <= bound ||
           (magnitude_of((int32_t)value) <= bound && magnitude_of((int32_t)(value >> 32)) <= bound);
}

static uint64_t largest_size(const struct launch *launch)
{
    const size_t *global = launch->range.global;
    uint64_t largest = global[0] * global[1] * global[2];
    for (size_t i = 0; i < launch->arg_count; i++)
        if (launch->args[i].kind == ARG_BUFFER && launch->args[i].mem)
            largest = size_max(largest, launch->args[i].mem->size);
    return largest;
}

static bool looks_like_a_size(uint64_t value, const struct launch *launch)
{
    return is_within(value, any_count) || is_within(value, largest_size(launch));
}

uint64_t screen_values(const struct watch_list *watch_list, const struct launch *launch,
                       const uint64_t *values)
{
    uint64_t too_large = 0;
    FOR_EACH_WATCHED (i, watch_list_all(watch_list->count) & ~watch_list->global_size)
        if (!looks_like_a_size(values[i], launch))
            too_large |= UINT64_C(1) << i;
    return too_large;
}

bool screen_passes_argument(const struct launch *launch, size_t index, const uint8_t *mask)
{
    const struct launch_arg *arg = &launch->args[index];
    size_t step = watch_list_piece_size(arg->size);
    for (size_t offset = 0; offset < arg->size; offset += step) {
        uint64_t value = 0, selected = 0;
        memcpy(&value, (const char *)arg->value + offset, size_min(step, arg->size - offset));
        memcpy(&selected, mask + offset, size_min(step, arg->size - offset));
        if (!looks_like_a_size(value & selected, launch))
            return false;
    }
    return true;
}

/* ---- Histories that were not screened ---- */

struct screen {
    const struct watch_list *watch_list;
    uint64_t bound;
};

static bool may_keep(const struct screen *screen, unsigned arg, unsigned offset, uint64_t value)
{
    for (unsigned i = 0; arg != WATCHED_GLOBAL_SIZE && i < screen->watch_list->count; i++) {
        const struct watched_value *watched = &screen->watch_list->at[i];
        if (watched->arg == arg && watched->offset == offset)
            return !(value & ~watched->mask) && is_within(value, screen->bound);
    }
    return arg == WATCHED_GLOBAL_SIZE;
}

static bool may_keep_values(const struct screen *screen, const struct remembered_values *usual)
{
    for (unsigned i = 0; i < usual->count; i++)
        if (!may_keep(screen, usual->arg, usual->offset, usual->values[i]))
            return false;
    return true;
}

static bool may_keep_key(const struct screen *screen, const struct variant_key *key)
{
    for (unsigned arg = 0; arg < key->arg_count; arg++) {
        size_t size = key->args[arg].value_size, step = watch_list_piece_size(size);
        for (size_t offset = 0; offset < size; offset += step) {
            uint64_t value = 0;
            memcpy(&value, key_value(key, arg) + offset, size_min(step, size - offset));
            if (value && !may_keep(screen, arg, offset, value))
                return false;
        }
    }
    return true;
}

static bool has_subject(const struct history_record *history, struct bytes search)
{
    struct standing standing;
    for (size_t i = 0; i < history->key_count && search_peek(search, &standing); i++)
        if (hash_equal(standing.subject, hash_bytes(key_bytes(history->keys[i]))))
            return true;
    return false;
}

/* Keeps, in order, the elements `i` of an array for which `condition` holds. */
#define KEEP_IF(array, count, condition)      \
    do {                                      \
        size_t kept = 0;                      \
        for (size_t i = 0; i < (count); i++)  \
            if (condition)                    \
                (array)[kept++] = (array)[i]; \
        (count) = kept;                       \
    } while (0)

void screen_history(const struct watch_list *watch_list, struct history_record *history)
{
    if (history->is_screened)
        return;
    /* The record does not have the sizes of buffers, but it may have that of the range. */
    uint64_t items = 1;
    for (unsigned d = 0; d < 3; d++) {
        const struct remembered_values *size =
            history_record_values(history, WATCHED_GLOBAL_SIZE, d);
        items *= size ? size->values[0] : 1;
    }
    struct screen screen = {watch_list, size_max(any_count, items)};

    size_t latest_keys = 0;
    for (size_t i = 0; i < size_min(history->latest_keys, history->key_count); i++)
        latest_keys += may_keep_key(&screen, history->keys[i]);
    history->latest_keys = latest_keys;
    KEEP_IF(history->keys, history->key_count, may_keep_key(&screen, history->keys[i]));
    KEEP_IF(history->searches, history->search_count, has_subject(history, history->searches[i]));
    KEEP_IF(history->watched, history->watched_count,
            may_keep_values(&screen, &history->watched[i]));
    for (size_t i = 0; i < history->ones_count; i++) {
        struct remembered_ones *ones = &history->ones[i];
        if (!may_keep(&screen, ones->arg, ones->offset, ones->ones))
            ones->ones = UINT64_MAX;
    }
    history->is_screened = true;
}
