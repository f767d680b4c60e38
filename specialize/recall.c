#include "specialize/recall.h"

#include <string.h>

#include "base/record.h"

enum recall_tag {
    RECALL_RUNS = 1,
    RECALL_SLOT,
    RECALL_KEY,
    RECALL_LATEST_KEYS,
};

_Static_assert(sizeof(struct recalled_values) == 40, "stored records have this layout");

void recall_decode(struct bytes record, struct recall *recall)
{
    struct bytes rest, field;
    recall->runs = record_get_number(record, RECALL_RUNS);
    recall->latest_keys = record_get_number(record, RECALL_LATEST_KEYS);
    recall->slot_count = recall->key_count = 0;
    for (rest = record;
         recall->slot_count < MAX_SLOTS && record_next(&rest, RECALL_SLOT, &field);) {
        struct recalled_values *slot = &recall->slots[recall->slot_count];
        if (field.size != sizeof *slot)
            continue;
        memcpy(slot, field.data, sizeof *slot);
        recall->slot_count += slot->count <= RECALLED_VALUES;
    }
    for (rest = record;
         recall->key_count < RECALLED_KEYS && record_next(&rest, RECALL_KEY, &field);)
        if ((recall->keys[recall->key_count] = key_from_bytes(field)))
            recall->key_count++;
}

void recall_encode(const struct recall *recall, struct buffer *record)
{
    record_put_number(record, RECALL_RUNS, recall->runs);
    record_put_number(record, RECALL_LATEST_KEYS, recall->latest_keys);
    for (size_t i = 0; i < recall->slot_count; i++)
        record_put(record, RECALL_SLOT,
                   (struct bytes){(const uint8_t *)&recall->slots[i], sizeof recall->slots[i]});
    for (size_t i = 0; i < recall->key_count; i++)
        record_put(record, RECALL_KEY, key_bytes(recall->keys[i]));
}

const struct recalled_values *recall_slot(const struct recall *recall, unsigned arg,
                                          unsigned offset)
{
    for (size_t i = 0; i < recall->slot_count; i++)
        if (recall->slots[i].arg == arg && recall->slots[i].offset == offset)
            return &recall->slots[i];
    return NULL;
}

static void absorb_slot(struct recall *recall, const struct recalled_values *earlier)
{
    const struct recalled_values *known = recall_slot(recall, earlier->arg, earlier->offset);
    if (!known) {
        if (recall->slot_count < MAX_SLOTS)
            recall->slots[recall->slot_count++] = *earlier;
        return;
    }
    struct recalled_values *slot = &recall->slots[known - recall->slots];
    for (unsigned i = 0; i < earlier->count && slot->count < RECALLED_VALUES; i++)
        if (!recalled_among(slot, earlier->values[i]))
            slot->values[slot->count++] = earlier->values[i];
}

static void absorb_key(struct recall *recall, const struct variant_key *key)
{
    for (size_t i = 0; i < recall->key_count; i++)
        if (bytes_equal(key_bytes(recall->keys[i]), key_bytes(key)))
            return;
    if (recall->key_count < RECALLED_KEYS)
        recall->keys[recall->key_count++] = key;
}

void recall_absorb(struct recall *recall, const struct recall *earlier)
{
    recall->runs += earlier->runs;
    for (size_t i = 0; i < earlier->slot_count; i++)
        absorb_slot(recall, &earlier->slots[i]);
    for (size_t i = 0; i < earlier->key_count; i++)
        absorb_key(recall, earlier->keys[i]);
}
