#include "specialize/compiler/compile.h"

#include "base/record.h"
#include "specialize/compiler/frontend/frontend.h"
#include "specialize/compiler/targets/backend.h"

/* Kernels are compiled as they are launched, which is too late for a build log. */
static bool target_is_usable(const struct job *job, struct unit *unit)
{
    const struct backend *backend = backend_of(job->target.kind);
    return !backend || !backend->check || backend->check(unit, &job->target);
}

static bool build_program(const struct job *job, struct unit *unit, struct buffer *result)
{
    bool built =
        job->kind == JOB_COMPILE ? frontend_compile(job, unit, result) : frontend_link(job, unit);
    if (!built || (job->executable && !frontend_finish_executable(unit, result)))
        return false;
    if (job->executable && !target_is_usable(job, unit))
        return false;
    size_t opened = record_open(result, RESULT_IR);
    unit_write_bitcode(unit, result);
    record_close(result, opened);
    return true;
}

bool compile_job(const struct job *job, struct buffer *result)
{
    struct unit unit;
    unit_init(&unit);
    tuning_reset();
    bool succeeded = job->kind == JOB_VARIANT ? variant_compile(job, &unit, result)
                                              : build_program(job, &unit, result);
    record_put_string(result, RESULT_LOG, buffer_text(&unit.log));
    unit_finish(&unit);
    return succeeded;
}

void compile_shutdown(void)
{
    pocl_backend_shutdown();
}
