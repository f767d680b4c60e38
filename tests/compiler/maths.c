/* The maths libraries that no device here uses, run on the host: that of NVIDIA's GPUs without
 * CUDA's toolkit, and that of CPUs without fused multiply-add. They have only exact instructions,
 * so they give the same bits here. MATHS_SAMPLES sets the number of inputs. */
#include <CL/cl_half.h>
#include <llvm-c/ExecutionEngine.h>
#include <math.h>
#include <stdlib.h>

#include "compiler/pipeline/compilation.h"
#include "tests/compiler/fixture.h"
#include "tests/support/maths.h"

enum {
    QUICK_SAMPLES = 1 << 14
};

/* The approximate instructions get exact stand-ins: that of rsqrt() for floats, and the one from
 * which log() takes its infinities and NaNs. */
static void replace_approximations(struct unit *unit, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION(instruction, function)
    {
        bool is_logarithm = ir_calls(instruction, "llvm.nvvm.lg2.approx.");
        if (!is_logarithm && !ir_calls(instruction, "llvm.nvvm.rsqrt.approx.f"))
            continue;
        LLVMBuilderRef b = unit_before(unit, instruction);
        LLVMValueRef x = LLVMGetOperand(instruction, 0);
        x = ir_intrinsic(b, is_logarithm ? "llvm.log2" : "llvm.sqrt", &x, 1);
        ir_replace(instruction,
                   is_logarithm ? x : LLVMBuildFDiv(b, LLVMConstReal(LLVMTypeOf(x), 1), x, ""));
    }
}

/* Leaves the kernel in the unit as it is once the libraries are linked. */
static void lower(struct unit *unit, struct target target, const char *source)
{
    struct job_outcome program = build(target, source, "");
    struct kernel_signature signature = signature_of(program, "k");
    struct buffer key = {0};
    key_start(&key, signature.arg_count);
    struct job job = {.kind = JOB_VARIANT, .target = target, .kernel = "k", .key = key_in(&key)};
    unit->module = unit_read(unit, record_get(program.result, RESULT_IR));

    struct compilation compilation;
    assert_true(compilation_init(&compilation, &job, unit, (struct pass_controls){0}));
    for (enum stage stage = STAGE_CANONICALIZE; stage <= STAGE_LOWER; stage++)
        if (!pass_run(&compilation.state, &compilation.stages[stage]))
            fail_msg("%s", buffer_text(&unit->log));
    FOR_EACH_FUNCTION(function, unit->module)
    {
        replace_approximations(unit, function);
    }
    compilation_finish(&compilation);
    buffer_finish(&key);
}

/* The engine takes the module. */
static LLVMExecutionEngineRef load_on_host(struct unit *unit)
{
    LLVMExecutionEngineRef engine;
    char *message, *triple = LLVMGetDefaultTargetTriple();
    LLVMLinkInMCJIT();
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMSetTarget(unit->module, triple);
    LLVMSetDataLayout(unit->module, "");
    LLVMDisposeMessage(triple);
    if (LLVMCreateJITCompilerForModule(&engine, unit->module, 0, &message))
        fail_msg("%s", message);
    unit->module = NULL;
    return engine;
}

static void expect_accurate(struct target target, bool in_doubles)
{
    const char *asked = getenv("MATHS_SAMPLES");
    size_t count = asked ? strtoul(asked, NULL, 10) : QUICK_SAMPLES, failures = 0;
    struct maths_sample *samples = aligned_alloc(sizeof *samples, count * sizeof *samples);
    char *source = maths_source(in_doubles, "0");
    struct unit unit;
    unit_init(&unit);
    lower(&unit, target, source);
    LLVMExecutionEngineRef engine = load_on_host(&unit);
    /* The kernel does not read its last parameter, the launch block. */
    void (*kernel)(struct maths_sample *, int) =
        (void (*)(struct maths_sample *, int))LLVMGetFunctionAddress(engine, TARGET_ENTRY);

    for (size_t function = 0; function < maths_function_count(); function++) {
        maths_make_samples(function, in_doubles, samples, count);
        for (size_t i = 0; i < count; i++)
            kernel(&samples[i], (int)function);
        const char *why = maths_judge(function, in_doubles, samples, count);
        if (why)
            print_error("%s\n", why);
        failures += why != NULL;
    }
    LLVMDisposeExecutionEngine(engine);
    unit_finish(&unit);
    free(source);
    free(samples);
    assert_int_equal(failures, 0);
}

static struct target gpu_without_toolkit(void)
{
    struct target target = gpu();
    target.library = "";
    return target;
}

TEST(functions_of_floats_are_accurate)
{
    expect_accurate(gpu_without_toolkit(), false);
}

TEST(functions_of_doubles_are_accurate)
{
    expect_accurate(gpu_without_toolkit(), true);
}

static struct target old_cpu(void)
{
#ifndef __x86_64__
    skip();
#endif
    struct target target = cpu();
    target.fused_multiply_add = false;
    return target;
}

TEST(functions_are_accurate_on_a_cpu_that_cannot_fuse)
{
    expect_accurate(old_cpu(), false);
    expect_accurate(old_cpu(), true);
}

/* The inputs are each half, the point halfway to the next, and the doubles beside both. */
TEST(halves_are_converted_on_a_cpu_without_instructions_for_them)
{
    static const cl_half_rounding_mode modes[] = {CL_HALF_RTE, CL_HALF_RTZ, CL_HALF_RTP,
                                                  CL_HALF_RTN};
    struct unit unit;
    unit_init(&unit);
    lower(&unit, old_cpu(), SOURCE(kernel void k(global half * h, global double *x) {
              vstore_half_rte(*x, 0, h), vstore_half_rtz(*x, 1, h);
              vstore_half_rtp(*x, 2, h), vstore_half_rtn(*x, 3, h);
              *x = vload_half(0, h);
          }));
    LLVMExecutionEngineRef engine = load_on_host(&unit);
    void (*kernel)(cl_half *, double *) =
        (void (*)(cl_half *, double *))LLVMGetFunctionAddress(engine, TARGET_ENTRY);
    for (unsigned i = 0; i < 6 << 16; i++) {
        cl_half bits = i / 6, halves[4];
        double x = cl_half_to_float(bits), next = cl_half_to_float(bits + 1);
        x = i % 2 ? x : (x + (isinf(next) ? copysign(65536, next) : next)) / 2;
        x = i % 3 ? nextafter(x, i % 3 == 1 ? INFINITY : -INFINITY) : x;
        double back = x;
        kernel(halves, &back);
        for (size_t mode = 0; mode < COUNT_OF(modes) && !isnan(x); mode++)
            assert_int_equal(halves[mode], cl_half_from_double(x, modes[mode]));
        assert_true(isnan(x) ? isnan(back) : back == cl_half_to_float(halves[0]));
    }
    LLVMDisposeExecutionEngine(engine);
    unit_finish(&unit);
}
