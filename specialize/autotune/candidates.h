/* The model: which tunings are worth timing. Pure functions. */
#pragma once

#include "devices/device.h"
#include "protocol/tuning.h"

enum {
    SEARCH_ROUNDS = 3,
    MAX_CANDIDATES = 96,
};

/* What is known of the launches that a search is about, and of its leader's code. */
struct scene {
    const struct device *device;
    unsigned compute_units;
    struct range range;
    bool fixed_size;     /* every launch has this range */
    bool near_buffers;   /* every buffer is under 2 GiB, as TUNE_NARROW needs */
    uint64_t data_bytes; /* the total size of the buffers */
    double launch_ns;
    struct traits traits; /* of the variant without a tuning */
    struct tuning leader;
    unsigned registers;   /* 0 if unknown */
    unsigned lanes, rows; /* 0 unless it is vectorized */
};

struct candidates {
    unsigned count;
    struct candidate {
        struct tuning tuning;
        float promise;   /* the speed-up that it might bring */
        unsigned family; /* candidates of one family tend to win or lose together */
    } at[MAX_CANDIDATES];
    struct tuning favourite; /* one that nearly always wins clearly; may be empty */
};

/* All that a round could try, the most promising first, and one of each family before a second. A
 * favourite that comes first has the first round to itself, and so waits for no other's compile. */
void candidates_find(const struct scene *scene, unsigned round, struct candidates *out);

/* The rest is for the two models, candidates_gpu.c and candidates_cpu.c. */
void candidates_for_threads(const struct scene *scene, unsigned round, struct candidates *out);
void candidates_for_vectors(const struct scene *scene, unsigned round, struct candidates *out);
void candidates_add(struct candidates *out, const struct scene *scene, struct tuning tuning,
                    float promise, unsigned family);
/* How many groups the hardware gets, and the share of their work-items that are in the range. */
double scene_blocks(const struct scene *scene, const struct tuning *tuning, double *occupied);
struct geometry scene_geometry(const struct scene *scene, const struct tuning *tuning);
