#include "base/hash.h"

#include <stdio.h>
#include <string.h>

/* Inlined, so that an application's own copy of xxHash cannot clash with ours. */
#define XXH_INLINE_ALL
#include <xxhash.h>

struct hash hash_bytes(struct bytes bytes)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data, bytes.size));
    struct hash hash;
    memcpy(hash.bytes, canonical.digest, sizeof hash.bytes);
    return hash;
}

struct hash hash_chain(struct hash hash, struct bytes part)
{
    struct hash pair[2] = {hash, hash_bytes(part)};
    return hash_bytes((struct bytes){(const uint8_t *)pair, sizeof pair});
}

bool hash_equal(struct hash a, struct hash b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

struct hash_text hash_format(struct hash hash)
{
    struct hash_text result;
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        snprintf(result.text + 2 * i, 3, "%02x", hash.bytes[i]);
    return result;
}

bool hash_parse(const char *text, struct hash *hash)
{
    static const char digits[] = "0123456789abcdef";
    if (strspn(text, digits) != 2 * sizeof hash->bytes || text[2 * sizeof hash->bytes])
        return false;
    for (size_t i = 0; i < sizeof hash->bytes; i++, text += 2)
        hash->bytes[i] =
            (strchr(digits, text[0]) - digits) * 16 + (strchr(digits, text[1]) - digits);
    return true;
}
