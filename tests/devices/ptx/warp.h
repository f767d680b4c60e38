/* The state of a running group and of its warps. */
#pragma once

#include "tests/devices/ptx/code.h"

enum {
    LANES = 32
};

/* Visits the lanes whose bits are set. */
#define FOR_EACH_LANE(lane, lanes)                                                \
    for (uint32_t rest_ = (lanes), lane;                                          \
         rest_ && (lane = __builtin_ctz(rest_), true); /* NOLINT: a declarator */ \
         rest_ &= rest_ - 1)

struct group {
    const struct ptx_module *module;
    const struct ptx_launch *launch;
    uint32_t id[3];
    char *parameters, *shared, *dynamic_shared;
};

/* Lanes that run together, until they reach `rejoin`. */
struct path {
    const struct function *function;
    unsigned next, rejoin;
    uint32_t lanes;
    const struct instruction *call; /* for the first path of a function that was called */
    bool is_waiting; /* at the barrier that is its next instruction, for other paths */
};

struct warp {
    const struct group *group;
    unsigned first_thread;
    uint32_t live; /* the lanes that exist and have not exited */
    enum {
        WARP_RUNNING,
        WARP_AT_BARRIER,
        WARP_ENDED,
    } state;
    struct buffer paths; /* of struct path; the last one runs, and the others wait for it */

    /* The bits above a value's size are arbitrary: each instruction takes those of its type. */
    uint64_t (*registers)[LANES];
    bool carries[LANES];
    char *local; /* each lane's in turn */
};

/* ---- warps.c ---- */

/* Runs the warp until it ends, reaches a barrier, or has had a fair turn. */
void warp_run(struct warp *warp);

/* ---- operands.c ---- */

/* Returns the operand's value in each lane, without the offset of a register. The values are put in
 * `scratch` unless a register has them. */
const uint64_t *operand_read(const struct warp *warp, const struct operand *operand,
                             uint64_t scratch[LANES]);
void operand_write(struct warp *warp, const struct operand *operand, unsigned lane, uint64_t value);
/* Runs any instruction whose result in a lane follows from that lane's operands. */
void run_computation(struct warp *warp, const struct instruction *instruction, uint32_t lanes);

/* ---- memory.c ---- */

uint64_t generic_address(enum space space, uint64_t address);
/* Returns the result of cvta or isspacep. */
uint64_t compute_on_address(const struct instruction *instruction, uint64_t address);
char *local_memory_of(const struct warp *warp, unsigned lane);
void run_load_or_store(struct warp *warp, const struct instruction *instruction, uint32_t lanes);
void run_atomic(struct warp *warp, const struct instruction *instruction, uint32_t lanes);
