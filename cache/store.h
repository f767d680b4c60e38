/* The content-addressed code store, under CACHE/code. Any number of processes may share it. Every
 * failure reads as a miss: the store saves time and never decides an answer. */
#pragma once

#include "base/hash.h"

/* Fills the empty `out` with the entry, if it is there and whole. */
bool store_get(struct hash name, struct buffer *out);
/* May evict the entries that were used longest ago, to keep TAILORCL_CACHE_SIZE. */
void store_put(struct hash name, struct bytes contents);
/* Without reading it, so it may yet turn out damaged. */
bool store_has(struct hash name);

/* A claim tells other processes that an entry is being made. It is a lock on a descriptor, so it
 * can be passed to the compiler, and it ends with its holder. */
enum {
    CLAIM_UNAVAILABLE = -1, /* this cache cannot be written or locked */
    CLAIM_TAKEN = -2,
};

/* A descriptor, or one of the values above. */
int store_claim(struct hash name);
/* Does nothing for a negative `claim`. */
void store_unclaim(struct hash name, int claim);
