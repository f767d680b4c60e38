/* 128-bit content hashes (XXH3), which name cache entries and detect damage. */
#pragma once

#include "base/bytes.h"

struct hash {
    uint8_t bytes[16];
};

struct hash_text {
    char text[33];
};

struct hash hash_bytes(struct bytes bytes);
/* Extends a hash with one more part. Splitting the same bytes into other parts gives another
 * hash. */
struct hash hash_chain(struct hash hash, struct bytes part);
bool hash_equal(struct hash a, struct hash b);
struct hash_text hash_format(struct hash hash);
/* False unless `text` is exactly what hash_format() gives. */
bool hash_parse(const char *text, struct hash *hash);

static inline struct bytes hash_view(const struct hash *hash)
{
    return (struct bytes){hash->bytes, sizeof hash->bytes};
}
