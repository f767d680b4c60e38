/* What has been fused in this process, and what could not be, for the report. */
#pragma once

#include "specialize/client/compile_or_fetch.h"
#include "specialize/fusion/run.h"

/* Constant, but for `launches`. It lasts until exit. */
struct fusion_entry {
    struct fusion_entry *next;
    struct hash name;
    const struct variant_set *kernels[MAX_FUSED];
    size_t count, dead_stores;
    char obstacle[96]; /* why the last kernel cannot join those before it; "" if they are fused */
    enum origin origin;
    _Atomic uint64_t launches;
};

/* Returns the entry, which an equal run may have made before, or NULL if there is no room for it.
 */
struct fusion_entry *ledger_note_kernel(const struct run *run, enum origin origin);
/* The last of the launches cannot join those before it. */
void ledger_note_obstacle(const struct repeated_launch *launches, size_t count, const char *why);
/* The newest entry, or NULL. */
const struct fusion_entry *ledger_entries(void);
