/* Fusion makes one kernel of several launches, its members. Each work-item of that kernel does its
 * part of the first member, then of the second, and so on. That gives the result of the separate
 * launches if, wherever two members touch the same memory and either writes, they do so in the same
 * work-item. What one member hands to the next then stays in registers.
 *
 * Members are joined after each has been canonicalized alone, when nothing may be contracted or
 * reassociated any more. So each operation has the result that it has in the member's variants. */
#pragma once

#include "compiler/passes/pass.h"
#include "protocol/job.h"

/* A load or a store of a buffer. Its offset is `steps[ID_NONE]` plus each id times its step, modulo
 * 2^32. If `size` is 0, it stands for any uses of the buffer, which may touch all of it. */
struct access {
    LLVMValueRef instruction;
    unsigned member;
    struct binding binding;
    bool writes;
    uint32_t size;
    int32_t steps[ID_COUNT];
};

struct member {
    const struct job_member *job;
    LLVMValueRef function; /* in the fusion's module */
    uint64_t global[3];    /* after a grid-stride loop has been flattened */
};

struct fusion {
    struct unit *unit;
    struct member members[MAX_FUSED];
    unsigned count;
    uint32_t group[3];
    uint64_t global[3];     /* whole groups that cover every member's range */
    double most_items;      /* of one member */
    struct buffer accesses; /* of struct access, in the order of the members */
};

static inline struct access *fusion_accesses(const struct fusion *fusion, size_t *count)
{
    *count = fusion->accesses.size / sizeof(struct access);
    return (struct access *)fusion->accesses.data;
}

/* The functions that return a string give a reason, for users, or NULL if there is no obstacle. */

/* member.c: the first is asked of the kernel as it was stored. The second needs it canonicalized
 * and prepared. It states the key's facts in the code, and sets the member's global size. */
const char *member_find_obstacle(const struct pass_state *state);
const char *member_make_ready(struct pass_state *state, struct member *member);

/* overlap.c: the proof. The first notes the accesses of `members[count]`, and checks them against
 * those of the members before it. */
const char *fusion_check_next(struct fusion *fusion);
/* Whether two accesses may share a byte when different work-items do them. */
bool accesses_may_meet(const struct fusion *fusion, const struct access *a, const struct access *b);

/* join.c: replaces the members' functions by a kernel of that name. Returns NULL after logging why
 * the bindings do not suit them. */
LLVMValueRef fusion_join(struct fusion *fusion, const char *name);

/* forward.c: hands stored values to later loads, and drops the stores that are dead. */
void fusion_forward_stores(const struct fusion *fusion, LLVMValueRef kernel);
