#include "protocol/key.h"

#include <string.h>

#include "base/checked.h"

_Static_assert(sizeof(struct variant_key) == 64 && sizeof(struct arg_facts) == 16,
               "stored keys have this layout; a change needs a new KEY_VERSION and a migration");

const struct variant_key *key_from_bytes(struct bytes bytes)
{
    const struct variant_key *key = (const void *)bytes.data;
    if (bytes.size < sizeof *key || key->version != KEY_VERSION || key->size != bytes.size ||
        key->arg_count > (bytes.size - sizeof *key) / sizeof key->args[0])
        return NULL;
    if (key->flags & KEY_TUNED &&
        bytes.size < sizeof *key + key->arg_count * sizeof key->args[0] + sizeof(struct tuning))
        return NULL;
    for (unsigned i = 0; i < key->arg_count; i++)
        if (!range_fits(key->args[i].value_offset, 2 * (size_t)key->args[i].value_size, key->size))
            return NULL;
    return key;
}

struct variant_key *key_in(struct buffer *buffer)
{
    return buffer->failed ? NULL : (struct variant_key *)buffer->data;
}

void key_start(struct buffer *out, unsigned arg_count)
{
    size_t size = sizeof(struct variant_key) + arg_count * sizeof(struct arg_facts);
    buffer_truncate(out, 0);
    struct variant_key *key = buffer_extend(out, size);
    if (!key)
        return;
    memset(key, 0, size);
    key->version = KEY_VERSION;
    key->size = (uint32_t)size;
    key->arg_count = arg_count;
}

void key_fold(struct buffer *out, unsigned arg, const void *value, const uint8_t *mask, size_t size)
{
    if (key_in(out) && !key_in(out)->args[arg].value_size) {
        key_in(out)->args[arg].value_offset = (uint32_t)out->size;
        buffer_extend(out, 2 * size);
    }
    struct variant_key *key = key_in(out);
    if (!key)
        return;
    uint8_t *stored = out->data + key->args[arg].value_offset;
    for (size_t i = 0; i < size; i++) {
        stored[i] = ((const uint8_t *)value)[i] & mask[i];
        stored[size + i] = mask[i];
    }
    key->args[arg].value_size = (uint32_t)size;
    key->size = (uint32_t)out->size;
    key->assumed |= SPEC_BIT(SPEC_VALUES);
}

void key_tune(struct buffer *out, const struct tuning *tuning)
{
    if (tuning_is_empty(tuning))
        return;
    buffer_append(out, tuning, sizeof *tuning);
    struct variant_key *key = key_in(out);
    if (key) {
        key->flags |= KEY_TUNED;
        key->size = (uint32_t)out->size;
    }
}

/* It follows its table, so that they can be found from the key's end. */
struct table_label {
    uint32_t arg, size, is_first;
    struct hash salt;
};

void key_add_table(struct buffer *out, unsigned arg, struct bytes table, struct hash salt)
{
    if (!key_in(out))
        return;
    struct table_label label = {arg, (uint32_t)table.size, !(key_in(out)->flags & KEY_PRIVATE),
                                salt};
    key_in(out)->flags |= KEY_PRIVATE;
    buffer_append(out, table.data, table.size);
    buffer_append(out, &label, sizeof label);
}

struct bytes key_table(const struct variant_key *key, unsigned arg)
{
    const uint8_t *start = (const uint8_t *)key;
    size_t end = key->size - sizeof(struct tuning);
    struct table_label label = {.is_first = !(key->flags & KEY_PRIVATE)};
    while (!label.is_first && end >= sizeof label) {
        memcpy(&label, start + (end -= sizeof label), sizeof label);
        if (label.size > size_min(end, MAX_TABLE_BYTES))
            break;
        end -= label.size;
        if (label.arg == arg)
            return (struct bytes){start + end, label.size};
    }
    return (struct bytes){0};
}

struct tuning key_tuning(const struct variant_key *key)
{
    struct tuning tuning = {0};
    if (key->flags & KEY_TUNED)
        memcpy(&tuning, (const uint8_t *)key + key->size - sizeof tuning, sizeof tuning);
    return tuning;
}

void key_fold_global_size(struct buffer *key, const size_t global[3])
{
    struct variant_key *fields = key_in(key);
    if (!fields)
        return;
    fields->assumed |= SPEC_BIT(SPEC_GLOBAL_SIZE);
    for (unsigned d = 0; d < 3; d++)
        fields->global[d] = global[d];
}

unsigned key_level(const struct variant_key *key)
{
    if (key->flags & KEY_TUNED || key_assumes(key, SPEC_PATTERNS))
        return 3;
    return key->assumed & VALUE_SPECS ? 2 : key->assumed != 0;
}
