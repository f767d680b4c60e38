/* A JOB_VARIANT that has members: several launches on their way to one kernel's code. */
#pragma once

#include "compiler/passes/pass.h"
#include "protocol/job.h"

struct fusion_outcome {
    size_t count;         /* of the members, from the first on, that can be fused */
    const char *obstacle; /* why the next one cannot join them; NULL if there is none left */
    uint64_t global[3];
};

/* Gives the unit a module with the job's kernel, unless there is an obstacle. Does not use the
 * job's key. Returns false after logging a fault, which an obstacle is not. */
bool fuse_members(const struct job *job, struct unit *unit, struct pass_controls controls,
                  struct fusion_outcome *outcome);

/* Does all of the job, and appends the result's fields. */
bool compile_fusion(const struct job *job, struct unit *unit, struct pass_controls controls,
                    struct buffer *result);
