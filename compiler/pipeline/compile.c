#include "compiler/pipeline/compile.h"

#include "base/record.h"
#include "compiler/frontend/frontend.h"
#include "compiler/llvm/options.h"
#include "compiler/pipeline/backends.h"
#include "compiler/pipeline/compilation.h"
#include "compiler/pipeline/fusion.h"

/* Kernels are compiled as they are launched, which is too late for a build log. */
static bool target_is_usable(const struct job *job, struct unit *unit)
{
    const struct backend *backend = backend_of(job->target.kind);
    return !backend || !backend->check || backend->check(unit, &job->target);
}

/* The options are kept apart, so that the source has the line numbers of the build log. */
static void dump_inputs(const struct job *job, const struct pass_state *state)
{
    struct buffer options = {0};
    for (size_t i = 0; i < job->option_count; i++)
        buffer_printf(&options, "%s\n", job->options[i]);
    pass_dump(state, ".options", buffer_bytes(&options));
    buffer_finish(&options);
    if (job->source.size && job->kind == JOB_COMPILE)
        pass_dump(state, ".cl", job->source);
}

static bool build_program(const struct job *job, struct unit *unit, struct pass_controls controls,
                          struct buffer *result)
{
    struct pass_state state = frontend_state(job, unit, controls);
    llvm_options_reset(unit);
    dump_inputs(job, &state); /* first, in case they crash the compiler */
    if (job->kind == JOB_COMPILE ? !frontend_compile(job, &state, result)
                                 : !frontend_link(job, unit))
        return false;
    if (job->executable &&
        !(frontend_finish_executable(&state, result) && target_is_usable(job, unit)))
        return false;
    pass_dump_ir(&state, ".ll");
    size_t opened = record_open(result, RESULT_IR);
    unit_write_bitcode(unit, result);
    record_close(result, opened);
    return true;
}

static bool compile(const struct job *job, bool verify, struct buffer *result)
{
    struct pass_controls controls = {.verify = verify, .dump_stem = job->dump_stem};
    struct unit unit;
    unit_init(&unit);
    bool succeeded = job->kind != JOB_VARIANT ? build_program(job, &unit, controls, result)
                     : job->member_count      ? compile_fusion(job, &unit, controls, result)
                                              : compile_variant(job, &unit, controls, result);
    record_put_string(result, RESULT_LOG, buffer_text(&unit.log));
    unit_finish(&unit);
    return succeeded;
}

bool compile_job(const struct job *job, struct buffer *result)
{
    return compile(job, false, result);
}

bool compile_job_verifying(const struct job *job, struct buffer *result)
{
    return compile(job, true, result);
}
