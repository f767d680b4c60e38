#include "compiler/pipeline/compilation.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/record.h"
#include "compiler/analysis/describe.h"
#include "compiler/llvm/options.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/passes/specialize/specialize.h"
#include "compiler/passes/tune/tune.h"
#include "compiler/pipeline/backends.h"

static bool is_unoptimized(const struct pass_state *state)
{
    return state->settings.unoptimized;
}

static bool is_as_stored(const struct pass_state *state)
{
    return !state->is_fused;
}

void compilation_list_stages(const struct backend *backend, struct pass stages[STAGE_COUNT + 1])
{
    const struct pass table[STAGE_COUNT + 1] = {
        [STAGE_CANONICALIZE] = {"canonicalize", .table = canonicalize_passes, .when = is_as_stored,
                                .hides_key = true},
        [STAGE_PREPARE] = {"prepare", .table = backend->prepare, .when = is_as_stored,
                           .hides_key = true, .dump = ".settled.ll"},
        [STAGE_SPECIALIZE] = {"specialize", .table = fact_passes},
        [STAGE_GEOMETRY] = {"geometry", .table = geometry_passes},
        [STAGE_LOWER] = {"lower", .table = backend->lower},
        [STAGE_OPTIMIZE_LITTLE] = {"optimize-little", .run = optimize_little,
                                   .when = is_unoptimized},
        [STAGE_OPTIMIZE_SCALARS] = {"optimize-scalars", .table = scalar_passes,
                                    .when = is_optimized},
        [STAGE_OPTIMIZE] = {"optimize", .table = backend->optimize, .when = is_optimized},
        [STAGE_LEGALIZE] = {"legalize", .table = backend->legalize, .dump = ".ll"},
    };
    memcpy(stages, table, sizeof table);
}

/* The helper for sections is not in the module: it is made from the kernel whose name it bears. */
static void find_kernel(struct pass_state *state)
{
    const char *name = state->name, *dot = strrchr(name, '.');
    state->kernel = LLVMGetNamedFunction(state->unit->module, name);
    if (state->kernel || !dot || strcmp(dot, SECTION_SUFFIX) != 0)
        return;
    char *stem = memcpy(allocate(dot - name + 1, 1), name, dot - name);
    state->kernel = LLVMGetNamedFunction(state->unit->module, stem);
    state->is_section = true;
    free(stem);
}

static void analyze_kernel(struct pass_state *state)
{
    uint32_t required[3];
    grid_init(&state->grid, state->target->max_group_items);
    if (describe_required_group(state->kernel, required))
        grid_fix_group(&state->grid, required);

    struct summaries summaries = {0};
    state->grouping = grouping_of(&summaries, state->kernel);
    state->uses_variables = summary_of(&summaries, state->kernel)->uses_variables;
    state->prints = summary_of(&summaries, state->kernel)->prints;
    summaries_finish(&summaries);
}

static bool load_kernel(struct pass_state *state)
{
    struct unit *unit = state->unit;
    find_kernel(state);
    if (!state->kernel || !is_kernel(state->kernel))
        return unit_fail(unit, "the program has no kernel '%s'", state->name);
    if (!shim_keep_reachable(state->kernel))
        return unit_fail(unit, "the program's binary is damaged");
    if (state->target->kind != TARGET_NVPTX) /* a binary may come from another device */
        LLVMStripModuleDebugInfo(unit->module);
    state->arg_count = LLVMCountParams(state->kernel);
    if (state->is_section)
        append_whole_range(state);
    if (state->key->arg_count != state->arg_count)
        return unit_fail(unit, "the key is for another kernel");
    state->settings = build_settings_of(unit->module);
    ir_take_name(state->kernel, TARGET_ENTRY);
    analyze_kernel(state);
    if (state->key->flags & KEY_PADDED && !grouping_is_blind(state->grouping))
        return unit_fail(unit, "the kernel's range cannot be padded");
    return true;
}

bool compilation_init(struct compilation *compilation, const struct job *job, struct unit *unit,
                      struct pass_controls controls)
{
    const struct backend *backend = backend_of(job->target.kind);
    *compilation = (struct compilation){.job = job, .backend = backend};
    if (!backend)
        return unit_fail(unit, "unknown target");
    compilation_list_stages(backend, compilation->stages);
    compilation->state = (struct pass_state){
        .unit = unit,
        .target = &job->target,
        .capabilities = &backend->capabilities,
        .key = job->key,
        .name = job->kernel,
        .controls = controls,
        .is_fused = job->member_count > 0,
        .extra_passes = job->passes,
        .always_vectorize = job->insists,
        .tuning = key_tuning(job->key),
    };
    llvm_options_reset(unit);
    if (load_kernel(&compilation->state) && backend->start)
        backend->start(&compilation->state);
    return !unit->failed;
}

void compilation_finish(struct compilation *compilation)
{
    if (compilation->backend && compilation->backend->finish)
        compilation->backend->finish(&compilation->state);
    if (compilation->state.machine)
        LLVMDisposeTargetMachine(compilation->state.machine);
}

/* A launch may be about to wait for a guess, and the driver's assembler is quicker to start. But it
 * works on one kernel at a time, and only while the application lives. Private code must not reach
 * the driver's cache. */
static bool is_left_to_driver(const struct compilation *compilation, struct bytes code)
{
    const size_t quickly_assembled = 32 << 10;
    const struct job *job = compilation->job;
    return job->in_background && !job->worth && code.size < quickly_assembled &&
           !(compilation->state.key->flags & KEY_PRIVATE);
}

/* If this fails, as with a toolkit that is older than the card, the driver assembles the code. */
static void add_native(const struct compilation *compilation, struct bytes code,
                       struct buffer *result)
{
    const struct job *job = compilation->job;
    if (!compilation->backend->assemble || !job->assembler || !*job->assembler ||
        is_left_to_driver(compilation, code))
        return;
    struct unit apart; /* so that a failure does not fail the job */
    struct buffer native = {0};
    uint64_t start = clock_now();
    unit_init(&apart);
    if (compilation->backend->assemble(&apart, &job->target, job->assembler, code, &native) &&
        !native.failed)
        record_put(result, RESULT_NATIVE, buffer_bytes(&native));
    else
        log_debug("%s", buffer_text(&apart.log));
    pass_log_time(&compilation->state, "assembling", start);
    buffer_finish(&native);
    unit_finish(&apart);
}

static void report(const struct pass_state *state, struct buffer *result)
{
    struct tile tile = state->group_function ? state->vectors.tile : (struct tile){0};
    if (state->key->flags & KEY_PRIVATE)
        record_put_number(result, RESULT_FLEETING, true);
    record_put_number(result, RESULT_APPLIED, state->applied);
    record_put_number(result, RESULT_IDIOMS, state->idioms);
    record_put_number(result, RESULT_LANES, tile.lanes);
    record_put_number(result, RESULT_ROWS, tile.rows);
    record_put_string(result, RESULT_NOT_VECTORIZED, state->vectors.obstacle);
    record_put_number(result, RESULT_GENERIC_ACCESSES, state->generic_accesses);
    record_put(result, RESULT_TUNING,
               (struct bytes){(const uint8_t *)&state->tuning, sizeof state->tuning});
    record_put(result, RESULT_TRAITS,
               (struct bytes){(const uint8_t *)&state->traits, sizeof state->traits});
}

static bool generate(struct compilation *compilation, struct buffer *result)
{
    struct pass_state *state = &compilation->state;
    struct buffer code = {0};
    uint64_t start = clock_now();
    bool made = unit_verify(state->unit, state->unit->module) &&
                compilation->backend->emit(state, &code) && !code.failed && !state->unit->failed;
    pass_log_time(state, "generating code", start);
    if (made) {
        record_put(result, RESULT_CODE, buffer_bytes(&code));
        add_native(compilation, buffer_bytes(&code), result);
        report(state, result);
    }
    buffer_finish(&code);
    return made;
}

/* A tuning pass that declines has taken its part out of the tuning, so the attempts come to an
 * end. Each starts from the stored IR. */
bool compile_variant(const struct job *job, struct unit *unit, struct pass_controls controls,
                     struct buffer *result)
{
    if (job->input_count != 1 || !job->key)
        return unit_fail(unit, "a variant needs one program and a key");
    struct tuning tuning = key_tuning(job->key);
    while ((unit->module = unit_read_lazily(unit, job->inputs[0]))) {
        struct compilation compilation;
        struct pass_state *state = &compilation.state;
        bool ready = compilation_init(&compilation, job, unit, controls);
        state->tuning = tuning;
        bool made =
            ready && passes_run(state, compilation.stages) && generate(&compilation, result);
        compilation_finish(&compilation);
        if (!state->declined || unit->failed)
            return made;
        log_debug("%s is compiled again with less tuning, as %s", job->kernel, state->declined);
        tuning = state->tuning;
        LLVMDisposeModule(unit->module);
    }
    return false;
}
