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

/* Notes the outcome for the run's first `count` members. Returns the entry, which an equal outcome
 * may have made before, or NULL if there is no room for it. */
struct fusion_entry *ledger_note(const struct run *run, size_t count, const char *obstacle,
                                 enum origin origin);
/* The newest entry, or NULL. */
const struct fusion_entry *ledger_entries(void);
