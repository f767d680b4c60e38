/* The variant key: all that a variant assumes about its launches, and the compiler's only source of
 * launch facts. The same bytes go to the compiler, name the cache entry and guard each launch.
 *
 * A key is one block without padding: this struct, `arg_count` arg_facts, the folded values, and
 * perhaps tables and a tuning. Whatever is not assumed is zero, so equal assumptions give equal
 * bytes. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "base/specialization.h"
#include "protocol/tuning.h"

enum {
    KEY_VERSION = 1,
    MAX_TABLE_BYTES = 1024,
};

enum key_flag {
    /* Without SPEC_GROUP_SIZE: the code must fit the target's largest group, at any cost in
     * registers. Otherwise a driver may find that it fits only smaller ones. */
    KEY_FITS_ANY_GROUP = 1 << 0,
    /* The launch left its group size open, and the kernel cannot tell. `group` need not divide the
     * range: work-items beyond it do nothing. */
    KEY_PADDED = 1 << 1,
    KEY_TUNED = 1 << 2, /* the key ends with a struct tuning */
    /* Stored keys may have 1 << 3, which means nothing. */
    /* It has the contents of buffers, so neither it nor its code may reach a file. Such a key is
     * always tuned. */
    KEY_PRIVATE = 1 << 4,
};

/* What must be assumed for the hardware to get other groups than the launch has. A GPU's tunings
 * allow an offset. */
#define REGROUPING_SPECS \
    (SPEC_BIT(SPEC_GROUP_SIZE) | SPEC_BIT(SPEC_IDS32) | SPEC_BIT(SPEC_ZERO_OFFSET))

/* The specializations that depend on values rather than on the shape of a launch. */
#define VALUE_SPECS (SPEC_BIT(SPEC_VALUES) | SPEC_BIT(SPEC_GLOBAL_SIZE) | SPEC_BIT(SPEC_PATTERNS))

struct arg_facts {
    uint32_t local_size; /* SPEC_LOCAL_SIZES: bytes of a `local` argument */
    /* SPEC_VALUES: if not 0, the argument's size. At `value_offset` from the start of the key are
     * that many bytes of value, then as many of mask. Only the bits of the mask are assumed. */
    uint32_t value_size, value_offset;
    uint8_t alignment; /* SPEC_ALIGNMENT: of a buffer's address: 16, 128, or 0. It may be NULL. */
    uint8_t image_format; /* SPEC_IMAGES: if not 0, the image_format_code() of an image that is at
                             least 2 pixels wide */
    /* SPEC_NO_ALIAS: 1 if the buffer overlaps no other argument, unless the kernel's signature says
     * that neither is written. */
    uint8_t no_alias;
    uint8_t sampler; /* SPEC_IMAGES: a sampler's sampler_bits, which are never 0 */
};

struct variant_key {
    uint32_t version, size;
    /* SPEC_BITs of the passes to run. Three have no field:
     *   SPEC_ZERO_OFFSET: the global offset is 0 in all dimensions.
     *   SPEC_IDS32: offset + size < 2^31 in each dimension, and the range is one hardware grid.
     *   SPEC_READ_ONLY, SPEC_ACCUMULATE: no fact of their own; they build on SPEC_NO_ALIAS. */
    uint32_t assumed;
    uint16_t flags; /* key_flags */
    /* SPEC_GROUP_SIZE: if the count is not 0, the groups are small and so many that a block is
     * best given this many of them, along that dimension. The compiler does so if it can. */
    uint8_t pack_count, pack_dim;
    /* SPEC_GROUP_SIZE: the group size and the number of dimensions. Without that bit `dims` is 0,
     * and `group` means nothing. */
    uint32_t group[3], dims;
    uint64_t global[3]; /* SPEC_GLOBAL_SIZE */
    uint32_t arg_count;
    /* SPEC_VECTORIZE: every buffer ends well before 2^buffer_bits bytes. At least 31. */
    uint32_t buffer_bits;
    struct arg_facts args[];
};

static inline bool key_assumes(const struct variant_key *key, enum specialization what)
{
    return key->assumed & SPEC_BIT(what);
}

static inline const uint8_t *key_value(const struct variant_key *key, unsigned arg)
{
    return (const uint8_t *)key + key->args[arg].value_offset;
}

static inline const uint8_t *key_value_mask(const struct variant_key *key, unsigned arg)
{
    return key_value(key, arg) + key->args[arg].value_size;
}

static inline struct bytes key_bytes(const struct variant_key *key)
{
    return (struct bytes){(const uint8_t *)key, key->size};
}

/* The key that `bytes` (aligned to 8) hold, or NULL if they are no well-formed key. */
const struct variant_key *key_from_bytes(struct bytes bytes);

/* Keys are built in a buffer: start, fold values, then set other fields through key_in(). The
 * pointer from key_in() lasts until the next key_fold(), and is NULL if memory ran out. To fold
 * an argument again replaces its value and mask. */
void key_start(struct buffer *out, unsigned arg_count);
void key_fold(struct buffer *out, unsigned arg, const void *value, const uint8_t *mask,
              size_t size);
void key_fold_global_size(struct buffer *key, const size_t global[3]);
struct variant_key *key_in(struct buffer *buffer);
/* Appends the tuning. No value may be folded after this. */
void key_tune(struct buffer *out, const struct tuning *tuning);

/* Appends the first bytes of a buffer argument. This comes after the values and before the tuning.
 * With a secret `salt`, the names that are derived from the key tell nothing about them. */
void key_add_table(struct buffer *out, unsigned arg, struct bytes table, struct hash salt);
/* Returns no bytes if the key has no table for the argument. */
struct bytes key_table(const struct variant_key *key, unsigned arg);

/* Empty if the key has none. */
struct tuning key_tuning(const struct variant_key *key);
/* The lowest adaptivity level that allows all that the key assumes. */
unsigned key_level(const struct variant_key *key);
