/* Small buffers that stay the same, such as a filter's weights, are compiled into a kernel that has
 * run long enough to repay that. The code is kept only if it measures faster, and only for this
 * run, since the buffer may be a secret. Private to specialize/. All are called with the variant
 * set's lock held. */
#pragma once

#include "base/hash.h"
#include "devices/device.h"

struct variant;
struct variant_set;
struct sample;

enum {
    TABLE_TRIALS = 8 /* for each of the two versions */
};

struct table_race {
    struct hash salt;
    struct buffer key;  /* of the variant that the latest launches could have used */
    uint64_t steady_ns; /* the time of those launches */
    unsigned attempts;
    struct variant *rival;   /* NULL before the first attempt */
    size_t global[3];        /* of the launches that are compared */
    unsigned started, ended; /* trials, which take turns */
    uint64_t least_ns[2];    /* of the plain variant and of the rival */
};

/* Appends to a key without a tuning the launch's tables that are in `args`, a set of bits. Returns
 * whether there are any. */
bool tables_add(struct variant_set *set, struct buffer *key, const struct launch *launch,
                uint32_t args);
/* Returns `plain`, which is to run the launch otherwise, or its version with the launch's tables.
 * It may ask for the launch to be timed. */
struct variant *tables_choose(struct variant *subject, struct variant *plain,
                              const struct launch *launch, struct sample *sample);
void tables_record(struct variant_set *set, const struct sample *sample, uint64_t duration_ns);
