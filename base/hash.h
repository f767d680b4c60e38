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

/* A quick digest of words, for where a collision costs only time. */
static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 29;
}
