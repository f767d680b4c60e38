#include "compiler/pipeline/fusion.h"

#include <llvm-c/Linker.h>
#include <string.h>

#include "base/checked.h"
#include "base/record.h"
#include "compiler/fusion/fusion.h"
#include "compiler/pipeline/compilation.h"

static bool has_valid_range(const struct variant_key *key)
{
    bool is_valid = key->dims >= 1 && key->dims <= 3;
    for (unsigned d = 0; d < 3; d++)
        is_valid &= key->group[d] && key->global[d] && key->global[d] <= INT32_MAX;
    return is_valid;
}

/* These options apply to a whole kernel when its code is generated. */
static bool settings_agree(struct build_settings a, struct build_settings b)
{
    return a.flush_denormals == b.flush_denormals && a.relaxed_maths == b.relaxed_maths &&
           a.exact_divide == b.exact_divide && a.max_registers == b.max_registers;
}

/* Takes the next member through the stages that see no key, in the unit's module. `fused` has the
 * members before it, or is NULL. Returns an obstacle, or NULL. */
static const char *load_member(const struct job *job, struct unit *unit,
                               struct pass_controls controls, LLVMModuleRef fused,
                               struct member *member)
{
    struct job own = {
        .target = job->target, .kernel = member->job->kernel, .key = member->job->key};
    struct compilation compilation;
    struct pass_state *state = &compilation.state;
    const char *obstacle = NULL;
    controls.dump_stem = NULL;
    if (compilation_init(&compilation, &own, unit, controls))
        obstacle = fused && !settings_agree(state->settings, build_settings_of(fused))
                       ? "it was built with other options"
                       : member_find_obstacle(state);
    if (!obstacle && pass_run(state, &compilation.stages[STAGE_CANONICALIZE]) &&
        pass_run(state, &compilation.stages[STAGE_PREPARE]))
        obstacle = member_make_ready(state, member);
    compilation_finish(&compilation);
    return obstacle;
}

/* Extends the fused range to the member's. Returns false if it would be mostly idle, as for a row
 * and a column, whose fused range is a whole plane. */
static bool cover_member(struct fusion *fusion, const struct member *member)
{
    double own = 1, fused = 1;
    for (unsigned d = 0; d < 3; d++) {
        uint64_t padded = size_max(member->global[d] + fusion->group[d] - 1, fusion->group[d]) /
                          fusion->group[d] * fusion->group[d];
        fusion->global[d] = size_max(fusion->global[d], padded);
        own *= (double)padded;
        fused *= (double)fusion->global[d];
    }
    fusion->most_items = own > fusion->most_items ? own : fusion->most_items;
    return fused <= 2 * fusion->most_items && fused <= INT32_MAX;
}

/* Links the next member into the unit's module. Returns why it cannot be fused, or NULL. */
static const char *add_member(const struct job *job, struct fusion *fusion,
                              struct pass_controls controls)
{
    struct unit *unit = fusion->unit;
    struct member *member = &fusion->members[fusion->count];
    const struct variant_key *key = job->members[fusion->count].key;
    member->job = &job->members[fusion->count];
    if (!has_valid_range(key) || memcmp(key->group, fusion->group, sizeof key->group) != 0)
        return "its group size is another, or its range is too large";

    LLVMModuleRef fused = unit->module;
    unit->module = unit_read_lazily(unit, job->inputs[member->job->input]);
    const char *obstacle = unit->module ? load_member(job, unit, controls, fused, member) : NULL;
    if (obstacle || unit->failed) {
        if (fused)
            LLVMDisposeModule(fused);
        return obstacle;
    }
    if (fused) {
        LLVMModuleRef own = unit->module;
        unit->module = fused;
        if (LLVMLinkModules2(fused, own)) {
            unit_fail(unit, "the kernels cannot be linked");
            return NULL;
        }
    }
    member->function = LLVMGetNamedFunction(unit->module, TARGET_ENTRY);
    ir_rename(member->function, "tailorcl.member");
    if (!cover_member(fusion, member))
        return "its range has another shape";
    return fusion_check_next(fusion);
}

/* Adds members up to the first obstacle. The caller finishes the list of accesses. */
static struct fusion gather_members(const struct job *job, struct unit *unit,
                                    struct pass_controls controls, struct fusion_outcome *outcome)
{
    struct fusion fusion = {.unit = unit};
    const char *obstacle = NULL;
    memcpy(fusion.group, job->members[0].key->group, sizeof fusion.group);
    while (fusion.count < job->member_count && !(obstacle = add_member(job, &fusion, controls)) &&
           !unit->failed)
        fusion.count++;
    *outcome = (struct fusion_outcome){.count = fusion.count, .obstacle = obstacle};
    memcpy(outcome->global, fusion.global, sizeof outcome->global);
    return fusion;
}

bool fuse_members(const struct job *job, struct unit *unit, struct pass_controls controls,
                  struct fusion_outcome *outcome)
{
    struct fusion fusion = gather_members(job, unit, controls, outcome);
    LLVMValueRef kernel =
        outcome->obstacle || unit->failed ? NULL : fusion_join(&fusion, job->kernel);
    if (kernel && unit_verify(unit, unit->module))
        fusion_forward_stores(&fusion, kernel);
    buffer_finish(&fusion.accesses);
    return !unit->failed;
}

static void drop_module(struct unit *unit)
{
    if (unit->module)
        LLVMDisposeModule(unit->module);
    unit->module = NULL;
}

/* Finds all further obstacles at once, so that the library can ask for all kernels at once. */
static bool list_rows(struct job rest, struct unit *unit, struct pass_controls controls,
                      struct fusion_outcome outcome, struct buffer *result)
{
    do {
        record_put_number(result, RESULT_FUSIBLE, outcome.count);
        record_put_string(result, RESULT_NOT_FUSED, outcome.obstacle ? outcome.obstacle : "");
        rest.members += size_max(outcome.count, 1);
        rest.member_count -= size_max(outcome.count, 1);
        if (!rest.member_count)
            break;
        drop_module(unit);
        struct fusion fusion = gather_members(&rest, unit, controls, &outcome);
        buffer_finish(&fusion.accesses);
    } while (!unit->failed);
    return !unit->failed;
}

bool compile_fusion(const struct job *job, struct unit *unit, struct pass_controls controls,
                    struct buffer *result)
{
    struct fusion_outcome outcome;
    if (!fuse_members(job, unit, controls, &outcome))
        return false;
    if (outcome.obstacle)
        return list_rows(*job, unit, controls, outcome, result);
    record_put(result, RESULT_FUSED_RANGE,
               (struct bytes){(const uint8_t *)outcome.global, sizeof outcome.global});

    struct buffer bitcode = {0};
    unit_write_bitcode(unit, &bitcode);
    drop_module(unit);
    struct bytes input = buffer_bytes(&bitcode);
    struct job joined = *job;
    joined.inputs = &input;
    joined.input_count = 1;
    bool made = compile_variant(&joined, unit, controls, result);
    /* A module that was read lazily may still refer to its bytes. */
    drop_module(unit);
    buffer_finish(&bitcode);
    return made;
}
