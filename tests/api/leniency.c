/* What NVIDIA's OpenCL accepts without -cl-std, though OpenCL C 1.2 does not. */
#include <string.h>

#include "tests/support/fixture.h"

static void expect_42(const char *source)
{
    u32 got[2];
    cl_kernel k = compile(source, NULL);
    set_buffer(k, 0, upload(slot(0), (u32[]){42, 0}, 2));
    run(k, 2, 0);
    download(slot(0), got, 2);
    EXPECT_EQUAL(got[1], 42);
    CL(clReleaseKernel(k));
}

static const char *log_of_failure(const char *source, const char *options)
{
    cl_program program = program_from(source);
    FAILS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return build_log(program);
}

static const char cast[] = "kernel void k(global int *o) { *(int *)((char *)o + 4) = 42; }";

DEVICE_TEST(unqualified_pointers_may_lead_anywhere)
{
    expect_42(cast);
    expect_42(SOURCE(int first(const int *p) { return *p; }
                     kernel void k(global int *o) { int own = 0; o[1] = first(o) + first(&own); }));
}

DEVICE_TEST(constants_need_no_address_space)
{
    expect_42("const int t[2] = {0, 42}; kernel void k(global int *o) { o[1] = t[o[0] / 42]; }");
    expect_42(SOURCE(int at(int i) { static const int t[2] = {0, 42}; return t[i]; }
                     kernel void k(global int *o) { o[1] = at(o[0] / 42); }));
}

DEVICE_TEST(later_built_in_functions_are_there)
{
    expect_42("kernel void k(global int *o) { o[get_global_linear_id()] = 42; }");
    expect_42("kernel void k(global int *o) { o[1] = 21 * work_group_reduce_max(ctz(4)); }");
}

DEVICE_TEST(later_functions_go_with_pointers_that_must_stay_private)
{
    expect_42(SOURCE(void set(int x[2]) { x[1] = 42; }
                     void pass_on(int *p) { set(p); }
                     kernel void k(global int *o) {
                         int own[2];
                         pass_on(own);
                         o[1] = sub_group_broadcast(own[1], 0);
                     }));
}

/* Such programs choose by the version whether to define the later functions themselves. */
DEVICE_TEST(a_program_may_define_later_functions_itself)
{
    static const char own[] = "#if __OPENCL_C_VERSION__ < 200\n"
                              "int ctz(int x) { return 40; }\n"
                              "size_t get_local_linear_id(void) { return 2; }\n"
                              "#endif\n"
                              "kernel void k(global int *o) { "
                              "((%s int *)o)[1] = ctz(1) + get_local_linear_id(); }";
    expect_42(text(own, "global"));
    expect_42(text(own, ""));
}

DEVICE_TEST(a_table_may_have_the_name_of_an_extensions_function)
{
    static const char table[] = "%s int bit_reverse[] = {0, 42};"
                                "kernel void k(global int *o) { o[1] = bit_reverse[o[0] / 42]; }";
    expect_42(text(table, "constant"));
    expect_42(text(table, "const"));
}

DEVICE_TEST(groups_stay_uniform)
{
    cl_kernel k = compile(cast, NULL);
    set_buffer(k, 0, slot(0));
    FAILS(CL_INVALID_WORK_GROUP_SIZE,
          clEnqueueNDRangeKernel(queue, k, 1, NULL, &(size_t){3}, &(size_t){2}, 0, NULL, NULL));
}

DEVICE_TEST(a_named_version_is_strict)
{
    EXPECT_CONTAINS(log_of_failure(cast, "-cl-std=CL1.2"), "address space");
}

DEVICE_TEST(the_log_has_only_the_errors_that_remain)
{
    const char *log = log_of_failure(text("%s void f(void) { slip; }", cast), NULL);
    EXPECT_CONTAINS(log, "slip");
    EXPECT(!strstr(log, "address space"));
}

DEVICE_TEST(objects_that_disagree_on_a_pointer_are_not_linked)
{
    cl_program objects[] = {
        program_from("void set(int *p); kernel void k(global int *o) { set(o); }"),
        program_from("void set(int *p) { *p = 42; }"),
    };
    for (size_t i = 0; i < COUNT(objects); i++)
        CL(clCompileProgram(objects[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_int status;
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 2, objects, NULL, NULL, &status);
    EXPECT_EQUAL(status, CL_LINK_PROGRAM_FAILURE);
    EXPECT_CONTAINS(build_log(linked), "-cl-std=CL3.0");
}
