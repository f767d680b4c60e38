/* Which folders hold the cache. Its entries are machine code, so nothing is taken from a folder or
 * a file that another user could have written.
 *
 * A cache has code/ (store.h), history.sqlite (history.h), claims/ (claim.h), usage (evict.h) and
 * allowance (protocol/allowance.h). */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

enum cache_layer {
    CACHE_OWN,  /* TAILORCL_CACHE_DIR; or, if others can write to that, a private folder in it */
    CACHE_BASE, /* TAILORCL_CACHE_BASE, which is only ever read */
    CACHE_LAYERS,
};

/* NULL if the layer is not set or not to be trusted. Decided once; the first call creates the
 * folder of CACHE_OWN. */
const char *cache_folder(enum cache_layer layer);

/* Why the folder that the settings name cannot be used, or "". It is logged as a warning. */
const char *cache_complaint(enum cache_layer layer);

/* Whether only this user, root and the owner of this installation can write to the file. */
bool cache_trusts(const struct stat *info);
