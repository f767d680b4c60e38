/* Tests of the assembly and the code objects for AMD's GPUs. */
#include <stdlib.h>
#include <string.h>

#include "tests/compiler/fixture.h"

static const char *assembly(const char *processor, const char *source, struct test_launch launch)
{
    return compile_for(amd(processor), source, launch).text;
}

static struct test_launch group_of(unsigned items)
{
    return (struct test_launch){.assumed = BIT(GROUP_SIZE), .group_items = items};
}

/* Returns a number from the code object's metadata. */
static unsigned long stated(const char *text, const char *field)
{
    const char *found = strstr(text, field);
    assert_non_null(found);
    return found ? strtoul(found + strlen(field), NULL, 10) : 0;
}

static const char exchange[] = SOURCE(kernel void k(global uint *p) {
    local uint shared[1024];
    shared[get_local_id(0)] = p[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    p[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
});

TEST(a_group_of_one_wave_loses_its_barriers)
{
    expect_has(assembly("gfx90a", exchange, (struct test_launch){0}), "s_barrier");
    expect_has(assembly("gfx90a", exchange, group_of(128)), "s_barrier");
    expect_lacks(assembly("gfx90a", exchange, group_of(64)), "s_barrier");
    expect_has(assembly("gfx1030", exchange, group_of(64)), "s_barrier");
    expect_lacks(assembly("gfx1030", exchange, group_of(32)), "s_barrier");
}

/* All 160 values are alive in the loop. */
static const char hungry[] = SOURCE(kernel void k(global float *p, int n) {
    float v[160];
    _Pragma("unroll") for (int i = 0; i < 160; i++) v[i] = p[get_global_id(0) + i * n];
    for (int step = 0; step < n; step++)
        _Pragma("unroll") for (int i = 0; i < 160; i++) v[i] = v[i] * v[(i + 1) % 160] + 1;
    float sum = 0;
    _Pragma("unroll") for (int i = 0; i < 160; i++) sum += v[i];
    p[get_global_id(0)] = sum;
});

/* A gfx906 has four SIMD units of 256 registers, which the waves of a group must share. */
TEST(the_register_budget_follows_the_group_size)
{
    const char *small = assembly("gfx906", hungry, group_of(256));
    assert_in_range(stated(small, ".vgpr_count:"), 160, 256);
    assert_int_equal(stated(small, ".vgpr_spill_count:"), 0);
    assert_in_range(stated(assembly("gfx906", hungry, group_of(512)), ".vgpr_count:"), 65, 128);
    const char *any = assembly("gfx906", hungry, (struct test_launch){.flags = KEY_FITS_ANY_GROUP});
    assert_in_range(stated(any, ".vgpr_count:"), 1, 64);
    assert_int_equal(stated(any, ".max_flat_workgroup_size:"), 1024);
}

TEST(the_runtime_is_asked_for_plain_arguments_only)
{
    const char *text = assembly("gfx906", SOURCE(
        typedef struct { int a[5]; } five;
        kernel void k(global int *p, local int *l, constant int *c, five f) {
            l[get_local_id(0)] = f.a[*c];
            barrier(CLK_LOCAL_MEM_FENCE);
            printf("%d", p[get_global_offset(0) + get_num_groups(1)] + l[0]);
        }), (struct test_launch){0});
    assert_int_equal(count_of(text, "global_buffer"), 3);
    assert_int_equal(count_of(text, "by_value"), 3);
    expect_lacks(text, "dynamic_shared_pointer");
    expect_lacks(text, "hidden_");
    assert_int_equal(stated(text, ".private_segment_fixed_size:"), 0);
}

TEST(accesses_name_their_memory)
{
    const char *text = assembly("gfx906", SOURCE(kernel void k(global int *p, local int *l) {
        int own[100];
        for (int i = 0; i < *p; i++)
            own[p[i]] = l[i];
        p[1] = own[p[2]];
    }), (struct test_launch){0});
    expect_has(text, "ds_read");
    expect_has(text, "buffer_store");
    expect_lacks(text, "flat_load");
    expect_lacks(text, "flat_store");
}

TEST(atomics_flush_no_cache_unless_a_fence_asks)
{
    static const char source[] = SOURCE(kernel void k(global int *p) {
        p[1] = atomic_add(p, get_global_id(0));
        FENCE;
    });
    const char *bare = assembly("gfx906", source, (struct test_launch){.options = "-DFENCE="});
    expect_has(bare, "global_atomic_add");
    expect_lacks(bare, "buffer_wbinvl1");
    expect_has(assembly("gfx906", source,
                        (struct test_launch){.options = "-DFENCE=mem_fence(CLK_GLOBAL_MEM_FENCE)"}),
               "buffer_wbinvl1");
}

TEST(folded_values_do_not_fold_approximate_instructions)
{
    static const char source[] = SOURCE(kernel void k(global float *p, float x) {
        p[0] = native_sin(x); p[1] = native_exp2(x); p[2] = native_recip(x); p[3] = log(x);
    });
    const float x = 0.3f;
    const char *text = assembly(
        "gfx90a", source, (struct test_launch){.assumed = BIT(VALUES), .folded[1].value = &x});
    expect_has_all(text, "v_sin_f32", "v_exp_f32", "v_rcp_f32", "v_log_f32");
}

TEST(division_and_roots_are_approximate_only_with_relaxed_maths)
{
    static const char source[] = SOURCE(kernel void k(global float *f, global double *d) {
        f[0] = f[1] / f[2];
        d[0] = sqrt(d[1]);
    });
    const char *exact = assembly("gfx90a", source, (struct test_launch){0});
    expect_has(exact, "v_div_fixup_f32");
    expect_lacks(exact, "v_sqrt_f64");
    expect_lacks(
        assembly("gfx90a", source, (struct test_launch){.options = "-cl-fast-relaxed-math"}),
        "v_div_fixup_f32");
}

TEST(sub_group_functions_are_wave_instructions)
{
    static const char source[] = SOURCE(kernel void k(global uint *p, local uint *l) {
        uint i = get_local_id(0), x = p[i];
        l[i] = sub_group_ballot(x).x;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        p[i] = sub_group_shuffle(l[i ^ 1], x);
    });
    const struct test_launch launch = {.options = "-cl-std=CL3.0"};
    const char *wide = assembly("gfx90a", source, launch);
    expect_has_all(wide, "ds_bpermute_b32", ".wavefront_size: 64");
    expect_lacks(wide, "s_barrier");
    assert_int_equal(stated(wide, ".group_segment_fixed_size:"), 0);
    expect_has_all(assembly("gfx1030", source, launch), "ds_bpermute_b32", ".wavefront_size: 32");
}

TEST(halves_round_once_for_each_operation_and_keep_their_subnormals)
{
    static const char source[] = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
        kernel void k(global half *h, global float *f) {
            h[0] = h[1] / h[2];
            h[3] = sqrt(h[4]);
            h[5] = fma(f[0], f[1], f[2]);
            h[6] = fma(h[7], h[8], h[9]);
        });
    const char *text =
        assembly("gfx90a", source, (struct test_launch){.options = "-cl-denorms-are-zero"});
    expect_has_all(text, "v_div_fixup_f32", "v_fma_f16", ".amdhsa_float_denorm_mode_16_64 3");
    expect_lacks(text, "v_div_fixup_f16");
    expect_lacks(text, "v_sqrt_f16");
    expect_lacks(text, "v_fma_mixlo");
}

TEST(the_code_object_is_for_the_card_and_its_runtime)
{
    enum {
        ABI_VERSION_AT = 8 /* in the ELF header, where 2 means version 4 */
    };
    struct target target = amd("gfx90a:sramecc+:xnack-");
    for (target.code_version = 4; target.code_version <= 5; target.code_version++) {
        struct compiled compiled = compile_for(target, exchange, (struct test_launch){0});
        expect_has(compiled.text, "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-");
        assert_memory_equal(compiled.code.data, "\177ELF", 4);
        assert_int_equal(compiled.code.data[ABI_VERSION_AT], target.code_version - 2);
    }
}

static const char *refusal(struct target target)
{
    struct job_outcome outcome = run_job(source_job(target, exchange, NULL));
    assert_false(outcome.ok);
    return outcome.log;
}

TEST(the_build_log_says_what_to_install)
{
    struct target target = amd("gfx90a");
    const char *working = target.library;
    target.processor = "gfx9900";
    expect_has(refusal(target), "does not know the processor gfx9900");
    target.processor = "sm_80";
    expect_has(refusal(target), "no AMD processor");

    target.processor = "gfx90a";
    target.library = "";
    expect_has(refusal(target), "install rocm-device-libs");
    target.library = test_folder();
    write_test_file("ocml.bc", "no bitcode");
    expect_has(refusal(target), "too old for this card");
    write_test_file("oclc_isa_version_90a.bc", "");
    expect_has(refusal(target), "made by a newer LLVM");

    char *both = string_format("%s:%s", test_folder(), working);
    target.library = both;
    build(target, exchange, NULL);
    free(both);
}
