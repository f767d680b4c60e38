/* Programs from SPIR-V. The modules are made from tests/spirv. */
#include <CL/cl_ext.h>
#include <string.h>
#include <unistd.h>

#include "icd/newer_names.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

enum {
    HEADER_WORDS = 5,
    OP_EXT_INST = 12,
    OP_MEMORY_MODEL = 14,
    OP_CAPABILITY = 17,
    OP_STORE = 62,
};

struct module {
    u32 *words;
    size_t bytes;
};

static struct module module_named(const char *name)
{
    const char *path = text("%s/libexec/tailorcl/tests/%s.spv", test_prefix(), name);
    struct module module;
    if (access(path, R_OK) != 0)
        test_skip("the build had no tools to make SPIR-V with");
    module.words = read_file(path, &module.bytes);
    if (!device_has_extension("cl_khr_il_program"))
        test_skip("the SPIR-V translator is not installed");
    return module;
}

static cl_program program_of(struct module module)
{
    open_device();
    return CREATE(clCreateProgramWithIL, context, module.words, module.bytes);
}

#define SCENARIO(name)                       \
    static void name##_body(u32);            \
    TEST(name)                               \
    {                                        \
        scenario_finish("", name##_body, 0); \
    }                                        \
    static void name##_body(__attribute__((unused)) u32 unused)

static void run_mixed(cl_program program)
{
    enum {
        ITEMS = N - 5
    };
    struct {
        u32 factor;
        char unused;
        float addend;
    } terms = {3, 0, 50};
    u32 want[ITEMS];
    for (u32 i = 0; i < ITEMS; i++) {
        u32 first = i - i % GROUP, size = ITEMS - first < GROUP ? ITEMS - first : GROUP;
        want[i] = (first + size - 1 - i % GROUP) * 3 + 7 + size + 1;
    }
    cl_kernel k = kernel_in(program, "mixed");
    set_buffer(k, 0, wiped(0));
    CL(clSetKernelArg(k, 1, GROUP * sizeof(u32), NULL));
    SET(k, 2, terms);
    run(k, ITEMS, GROUP);
    expect(slot(0), want, ITEMS);
}

SCENARIO(images_samplers_and_printf_work)
{
    struct module module = module_named("pictures");
    if (!device_number(CL_DEVICE_IMAGE_SUPPORT))
        test_skip("the device has no images");
    cl_program program = build(program_of(module), NULL);
    u32 pixels[] = {11, 22};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = COUNT(pixels), .image_height = 1};
    cl_mem image = CREATE(clCreateImage, context, CL_MEM_COPY_HOST_PTR,
                          (&(cl_image_format){CL_R, CL_UNSIGNED_INT32}), &shape, pixels);
    cl_sampler sampler =
        CREATE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    cl_kernel k = kernel_in(program, "pictures");
    set_buffer(k, 0, wiped(0));
    SET(k, 1, image);
    SET(k, 2, sampler);
    int saved = redirect_output(STDOUT_FILENO, "printed");
    run(k, 1, 1);
    restore_output(STDOUT_FILENO, saved);
    expect(slot(0), (u32[]){22, 13}, 2);
    EXPECT_CONTAINS(read_file("printed", NULL), "22 of two\n");
}

SCENARIO(version_1_4_works_and_hints_are_dropped)
{
    cl_kernel k = kernel_in(build(program_of(module_named("version_1_4")), NULL), "k");
    EXPECT_CONTAINS(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), "SPIR-V_1.4");
    set_buffer(k, 0, wiped(0));
    int saved = redirect_output(STDOUT_FILENO, "printed");
    CL(clEnqueueNDRangeKernel(queue, k, 3, NULL, (size_t[]){1, 3, 2}, NULL, 0, NULL, NULL));
    CL(clFinish(queue));
    restore_output(STDOUT_FILENO, saved);
    expect(slot(0), (u32[]){2, 1, -3, 5, 77, 77, (3 << 2) - 1}, 7);
    EXPECT_CONTAINS(read_file("printed", NULL), "77\n");
}

SCENARIO(extensions_compute)
{
    enum {
        ITEMS = 64 /* which fill the widest sub-group */
    };
    cl_kernel k = kernel_in(build(program_of(module_named("extensions")), NULL), "k");
    u32 in[ITEMS], product = 1;
    for (u32 i = 0; i < ITEMS; i++)
        product *= in[i] = 2 * i + 7;
    set_buffer(k, 0, wiped(0));
    set_buffer(k, 1, upload(slot(1), in, ITEMS));
    set_buffer(k, 2, upload(slot(2), (float[]){0, 0}, 2));
    run(k, ITEMS, ITEMS);
    expect(slot(0), (u32[]){15, 14 - 255 + 7, 2, product, 7, 4, 7, 0x01ff0203, 7, 1, 49 % 32}, 11);
    expect(slot(2), (u32[]){bits_of(2 * ITEMS * (ITEMS + 6)), bits_of(in[ITEMS - 1])}, 2);
}

static bool lists_name(cl_device_info query, const char *name)
{
    const char *names[64];
    size_t bytes;
    CL(clGetDeviceInfo(device, query, sizeof names, names, &bytes));
    for (size_t i = 0; i < bytes / sizeof *names; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

SCENARIO(the_device_lists_what_a_module_may_declare)
{
    module_named("plain");
    cl_uint capabilities[128] = {0};
    bool has_kernel = false, has_pipes = false;
    CL(clGetDeviceInfo(device, CL_DEVICE_SPIRV_CAPABILITIES_KHR, sizeof capabilities, capabilities,
                       NULL));
    for (size_t i = 0; i < COUNT(capabilities); i++) {
        has_kernel |= capabilities[i] == 6;
        has_pipes |= capabilities[i] == 17;
    }
    EXPECT(has_kernel && !has_pipes);
    EXPECT(lists_name(CL_DEVICE_SPIRV_EXTENSIONS_KHR, "SPV_KHR_integer_dot_product"));
    EXPECT(lists_name(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR, "OpenCL.std"));
}

static void run_kernels(u32 optimized)
{
    struct module module = module_named(optimized ? "optimized" : "plain");
    cl_program program = build(program_of(module), NULL);
    line(kernel_in(program, "line"), 7, 5);
    run_mixed(program);

    void *kept = allocate(module.bytes);
    CL(clGetProgramInfo(program, CL_PROGRAM_IL, module.bytes, kept, NULL));
    EXPECT(memcmp(kept, module.words, module.bytes) == 0);
    EXPECT(!*INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE));
    EXPECT_CONTAINS(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), "SPIR-V_1.0 ");
}

TEST(kernels_are_specialized_like_any_other)
{
    for (u32 optimized = 0; optimized < 2; optimized++) {
        struct report *report = scenario_run(EAGER, run_kernels, optimized);
        EXPECT_LAUNCHES(report, "line", text("@applied.no_alias %s", folded(1, 7)), 1, 1);
        EXPECT_LAUNCHES(report, "mixed", "no_alias", 2, 2);
    }
}

static void expect_constants(cl_program program, const u32 *want)
{
    cl_kernel k = kernel_in(build(program, NULL), "constants");
    set_buffer(k, 0, wiped(0));
    run(k, 1, 1);
    expect(slot(0), want, 4);
    CL(clReleaseKernel(k));
}

SCENARIO(constants_keep_their_defaults_until_they_are_set)
{
    struct module module = module_named("plain");
    for (size_t i = 0; i < module.bytes / sizeof(u32); i++)
        module.words[i] = __builtin_bswap32(module.words[i]);
    cl_program program = program_of(module);
    expect_constants(program, (u32[]){10, 20, 30, 40});

    CL(clSetProgramSpecializationConstant(program, 1, sizeof(u32), &(u32){0x12345678}));
    CL(clSetProgramSpecializationConstant(program, 2, 1, &(signed char){-2}));
    CL(clSetProgramSpecializationConstant(program, 3, sizeof(double), &(double){4e9 + 1}));
    CL(clSetProgramSpecializationConstant(program, 4, 1, &(char){0}));
    FAILS(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 5, 1, "x"));
    FAILS(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 1, 1, "x"));
    FAILS(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 2, 1, NULL));
    FAILS(CL_INVALID_PROGRAM, clSetProgramSpecializationConstant(program_from(""), 2, 1, "x"));
    expect_constants(program, (u32[]){0x12345678, -2, 4000000001, 41});
}

SCENARIO(a_module_links_with_source)
{
    struct module module = module_named("imports");
    clCreateProgramWithILKHR_fn create =
        (clCreateProgramWithILKHR_fn)clGetExtensionFunctionAddressForPlatform(
            platform, "clCreateProgramWithILKHR");
    REQUIRE(create);
    cl_program objects[] = {
        CREATE(create, context, module.words, module.bytes),
        program_from("void value_for(uint *place, uint i, uint x) { *place = i * x + 9; }")};
    FAILS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(objects[0], 0, NULL, NULL, NULL, NULL));
    EXPECT_CONTAINS(build_log(objects[0]), "undefined function 'value_for'");
    for (size_t i = 0; i < COUNT(objects); i++)
        CL(clCompileProgram(objects[i], 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    cl_program linked =
        CREATE(clLinkProgram, context, 0, NULL, NULL, COUNT(objects), objects, NULL, NULL);
    line(kernel_in(linked, "k"), 3, 9);
}

SCENARIO(what_is_not_a_whole_module_is_refused)
{
    struct module module = module_named("imports");
    CREATE_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, NULL, module.bytes);
    CREATE_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, LINE_KERNEL, 64);
    CREATE_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, module.words, module.bytes - 1);
    /* Only a module that is cut before its entry point has none missing. */
    size_t accepted = 0;
    for (size_t bytes = 0; bytes < module.bytes; bytes += sizeof(u32))
        accepted += clCreateProgramWithIL(context, module.words, bytes, NULL) != NULL;
    EXPECT(accepted <= 1);
    module.words[HEADER_WORDS] &= 0xffff;
    CREATE_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, module.words, module.bytes);
}

/* Changes an operand of the first instruction with that opcode. */
static void expect_failure(u32 opcode, unsigned operand, u32 value, const char *cause)
{
    struct module module = module_named("optimized");
    u32 *at = module.words + HEADER_WORDS;
    while ((*at & 0xffff) != opcode)
        at += *at >> 16;
    at[1 + operand] = value;
    cl_program program = program_of(module);
    FAILS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EXPECT_CONTAINS(build_log(program), cause);
}

SCENARIO(the_build_log_names_what_is_wrong_with_a_module)
{
    expect_failure(OP_CAPABILITY, 0, 1, "Vulkan");
    expect_failure(OP_MEMORY_MODEL, 1, 1, "Vulkan");
    expect_failure(OP_CAPABILITY, 0, 17, "capability Pipes");
    expect_failure(OP_CAPABILITY, 0, 5345, "capability 5345");
    expect_failure(OP_CAPABILITY, 0, 5603, "capability FunctionPointersINTEL");
    expect_failure(OP_MEMORY_MODEL, 0, 1, "Physical64");
    expect_failure(OP_STORE, 0, 0x3fffff, "the SPIR-V translator crashed");
    expect_failure(OP_EXT_INST, 3, 9999, "error: ");
    build_and_run_line(1);
}
