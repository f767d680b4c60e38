/* Tests of the PTX that whole programs compile to, most of which ptxas must also accept. */
#include <string.h>

#include "tests/compiler/fixture.h"

TEST(simple_functions_are_one_instruction)
{
    const char *ptx = compile(SOURCE(kernel void k(global float *f, global uint *u) {
        f[0] = mad(f[1], f[2], f[3]); f[4] = native_sin(f[5]); f[6] = fmax(f[7], f[8]);
        u[0] = clz(u[1]); u[2] = rotate(u[3], u[4]); u[5] = popcount(u[6]);
    }), 0).text;
    expect_has_all(ptx, "fma.rn.f32", "sin.approx", "max.f32", "clz.b32", "shf.l", "popc");
    expect_lacks(ptx, "bra");
    expect_to_assemble(ptx);
}

TEST(only_kernels_for_dependent_launch_begin_by_waiting)
{
    const char source[] = "kernel void k(global int *a, global const int *b) { *a = *b; }";
    struct target target = gpu();
    const char *ptx = (const char *)compile(source, 0).code.data;
    expect_has_all(ptx, ".target sm_90", "griddepcontrol.wait", "tailored_early\n)");
    assert_true(strstr(ptx, "griddepcontrol.wait") < strstr(ptx, "ld.global"));
    expect_to_assemble(ptx);
    target.processor = "sm_86";
    expect_lacks(compile_for(target, source, (struct test_launch){0}).text, "tailored_early");
}

TEST(roundings_keep_their_direction)
{
    const char *ptx = compile(SOURCE(kernel void k(global float2 *f, global int2 *i,
                                                   global double *d, global half *h) {
        f[0] = convert_float2_rtz(i[0]); d[0] = convert_double_rtz(as_ulong(i[1]));
        vstore_half2_rtn(f[1], 0, h); vstore_half_rtp(d[1], 2, h);
    }), 0).text;
    expect_has_all(ptx, "cvt.rz.f32.s32", "cvt.rz.f64.u64", "cvt.rm.f16.f32", "cvt.rp.f16.f64");
    expect_to_assemble(ptx);
}

TEST(conversions_to_integers_are_left_to_the_instruction_that_saturates)
{
    const char *ptx = compile(SOURCE(kernel void k(global uint2 *u, global long *l,
                                                   global short2 *s, global char *c) {
        u[0] = convert_uint2_sat(convert_float2(s[0])); l[0] = convert_ulong_sat((double)c[0]);
        l[1] = as_float(u[1].x); u[2].x = (int)as_double(l[2]);
    }), 0).text;
    assert_int_equal(count_of(ptx, "cvt.rzi.u32.f32"), 2);
    expect_has_all(ptx, "cvt.rzi.u64.f64", "cvt.rzi.s64.f32", "cvt.rzi.s32.f64");
    expect_to_assemble(ptx);
}

TEST(division_by_a_choice_of_constants_is_a_product)
{
    const char *ptx = compile(
        SOURCE(kernel void k(global float *f, int c) { f[0] = f[1] / (c ? 4.0f : 5.0f);
    }), 0).text;
    expect_lacks(ptx, "div.");
    expect_has(ptx, "0f3E4CCCCD");
}

TEST(long_rotations_mask_their_count)
{
    const char *ptx = compile(SOURCE(kernel void k(global ulong *u) {
        u[0] = rotate(u[1], u[2]); u[3] = u[4] >> u[5] | u[4] << -u[5];
    }), 0).text;
    assert_true(count_of(ptx, ", 63;") >= 2);
    expect_to_assemble(ptx);
}

TEST(high_products_cannot_be_folded_into_sums)
{
    const char *ptx = compile(SOURCE(kernel void k(global uint4 *u, global int4 *i, global ulong *l) {
        u[0] += mul_hi(u[1].x, 79u); u[2] += u[1].y / 641; i[0] += mul_hi(i[1].x, i[1].y);
        l[0] = mul_hi(l[1], l[2]);
    }), 0).text;
    assert_int_equal(count_of(ptx, "mad.hi.u32"), 2);
    assert_int_equal(count_of(ptx, "mad.hi.s32"), 1);
    assert_int_equal(count_of(ptx, "mul.hi."), count_of(ptx, "mul.hi.u64"));
    expect_to_assemble(ptx);
}

TEST(bitwise_function_that_repeats_an_input_is_one_instruction)
{
    static const char source[] = SOURCE(kernel void k(global uint2 *u, global ulong *l, global int *i) {
        u[0] = (u[1] & u[2]) | (u[3] & (u[1] ^ u[2])); l[0] = l[1] ^ (l[2] & (l[3] ^ l[1]));
        i[0] = i[1] ^ i[2] ^ i[3]; i[4] = (i[5] & 0xff00) | (i[6] & 0xff) | (i[5] & i[6]);
    });
    const char *ptx = compile(source, 0).text;
    assert_int_equal(count_of(ptx, "lop3.b32"), 4);
    assert_int_equal(count_of(ptx, ", 232;"), 2);
    expect_to_assemble(ptx);

    struct target kepler = gpu();
    kepler.processor = "sm_37";
    expect_lacks(compile_for(kepler, source, (struct test_launch){0}).text, "lop3");
}

TEST(inline_ptx_passes_through)
{
    const char *ptx = compile(SOURCE(kernel void k(global ulong *p, float x) {
        __asm volatile("mov.u64 %0, %%clock64;" : "=l"(p[0]));
        __asm("abs.f32 %0, %0;" : "+f"(x));
        p[1] = x;
    }), 0).text;
    expect_has(ptx, "%clock64");
    expect_to_assemble(ptx);
}

TEST(inline_ptx_is_accepted_as_nvidia_writes_it)
{
    struct target nvidia = gpu();
    nvidia.features = "cl_khr_fp64 cl_nv_compiler_options";
    const char *ptx = compile_for(nvidia, SOURCE(kernel void k(global ulong *p, ushort h, double d) {
        uint low, high;
        float shuffled;
        asm volatile("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(p[0]));
        asm("{ .reg .u32 t; cvt.u32.u16 t, %1; shl.b32 %0, t, %2; }" : "=r"(low) : "h"(h), "n"(3));
        asm("abs.f64 %0, %0;" : "+d"(d));
        asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(shuffled) : "f"(1.5f), "r"(high));
        asm volatile("st.global.u32 [%0], %1;" : : "l"(p + 2), "r"(low) : "memory");
        p[1] = d + shuffled;
    }), (struct test_launch){.assumed = specializations_of_level(1)}).text;
    expect_has(ptx, "shfl.sync.idx");
    expect_to_assemble(ptx);
}

TEST(asm_is_a_name_on_other_devices)
{
    struct job_outcome program = build(cpu(), "kernel void k(global int *asm) { *asm = 1; }", NULL);
    assert_int_equal(signature_of(program, "k").arg_count, 1);
}

TEST(fences_reach_as_far_as_needed)
{
    expect_has(compile(SOURCE(kernel void k(global int *p) {
        p[0] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); p[1] = 1;
    }), 0).text, "membar.gl");
    expect_has(compile(SOURCE(kernel void k(local int *p) {
        p[0] = 1; mem_fence(CLK_LOCAL_MEM_FENCE); p[2] = atomic_inc(p + 1);
    }), 0).text, "membar.cta");
    const char *ptx = compile_for(gpu(), SOURCE(kernel void k(global atomic_int *p, int x) {
        atomic_fetch_add_explicit(p, 1, memory_order_acq_rel, memory_scope_device);
        atomic_compare_exchange_strong_explicit(p, &x, 2, memory_order_relaxed, memory_order_relaxed,
                                                memory_scope_work_group);
        atomic_store_explicit(p, x, memory_order_relaxed, memory_scope_work_group);
    }), (struct test_launch){.options = "-cl-std=CL3.0"}).text;
    assert_int_equal(count_of(ptx, "membar.gl"), 2);
    expect_to_assemble(ptx);
}

TEST(libclcs_table_of_pi_holds_its_last_vector)
{
    struct target target = gpu();
    target.library = "";
    expect_has(compile_for(target, "kernel void k(global double *p) { *p = sin(*p); }",
                           (struct test_launch){0})
                   .text,
               "[160] = {224, 241,");
}

TEST(volatile_local_accesses_all_stay)
{
    const char *ptx = compile(SOURCE(kernel void k(volatile local int *s, global int *p) {
        int t = get_local_id(0), own[9];
        s[t] += s[t + 2]; s[t] += s[t + 1];
        own[t] = t; *p = own[*p];
    }), 0).text;
    assert_int_equal(count_of(ptx, "ld.volatile.shared"), 4);
    expect_has(ptx, "st.volatile.shared.u32 \t[%r");
    expect_lacks(ptx, "st.volatile.shared.u32 \t[%rd");
    expect_to_assemble(ptx);
}

TEST(local_pointers_in_memory_keep_their_size)
{
    const char *ptx = compile(SOURCE(kernel void k(global int *p, local int *a, local int *b) {
        local int *both[] = {a, b};
        *p = *both[*p];
    }), 0).text;
    expect_has(ptx, "__local_depot0[16]");
    expect_to_assemble(ptx);
}

TEST(loops_are_unrolled_and_their_loads_merged)
{
    const char *source = SOURCE(kernel void k(global float *out, global float *in, int n) {
        float sum = 0;
        for (int i = 0; i < n; i++) sum += in[get_group_id(0) * n + i];
        *out = sum;
    });
    assert_true(count_of(compile(source, 0).text, "ld.global") >= 4);
    struct test_launch all = {.assumed = specializations_of_level(2),
                              .folded[2].value = &(int){4096}};
    expect_has(compile_for(gpu(), source, all).text, "ld.global.nc.v4.f32");
}

TEST(only_loops_over_private_arrays_get_the_large_unrolling_budget)
{
    const char *array = SOURCE(kernel void k(global float *p) {
        float a[100];
        for (int i = 0; i < 100; i++) a[i] = p[i * i] * p[i] + p[3 * i] * p[7 * i + 1];
        for (int i = 0; i < 100; i++) p[i] = a[99 - i];
    });
    expect_lacks(compile(array, 0).text, ".local");

    const char *nest = SOURCE(kernel void k(global float *p, int n) {
        float sum = sin(*p);
        for (int i = 0; i < 30; i++)
            _Pragma("unroll 1") for (int j = 0; j < n; j++)
                sum += native_cos(p[i * n + j] * p[j * j] + p[5 * j] * p[7 * j + i] + p[i * j]);
        *p = sum;
    });
    assert_int_equal(count_of(compile(nest, 0).text, "cos.approx"), 1);
}

TEST(large_structs_are_not_copied_by_bytes)
{
    const char *source = SOURCE(typedef struct { float f[50]; } big;
                                kernel void k(global big *p, global big *q) { *p = *q; });
    expect_lacks(compile(source, 0).text, ".u8");
}

TEST(limits_are_declared)
{
    const char *source = "kernel void k() {}";
    expect_has(compile_for(gpu(), source, (struct test_launch){.flags = KEY_FITS_ANY_GROUP}).text,
               ".maxntid 1024");
    expect_has(
        compile_for(gpu(), source, (struct test_launch){.options = "-cl-nv-maxrregcount=40"}).text,
        ".maxnreg 40");
    struct target old = gpu();
    old.processor = "sm_73";
    expect_has(compile_for(old, source, (struct test_launch){0}).text, ".target sm_72");
}

TEST(unusual_programs_assemble)
{
    const char *source = SOURCE(
        constant char *constant names[] = {"a", "b"};
        __attribute__((noinline)) float tailored(float *x, constant char *c) { return *x / *c; }
        kernel void k(global float *p, char3 c, long16 l, local int *unused) {
            float x = fract(*p, p + 1);
            *p = tailored(&x, names[c.z]) + l.sf + sqrt(2.0f);
            printf("%s %v3hhd %f %p", names[c.x], c, x, p);
        });
    const char *const options[] = {"", "-cl-opt-disable", "-cl-std=CL2.0", "-cl-fast-relaxed-math"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        expect_to_assemble(
            compile_for(gpu(), source, (struct test_launch){.options = options[i]}).text);
}

TEST(profilers_get_the_kernels_name_and_on_request_its_lines)
{
    const char *source = "float twice(float x) { return 2 * x; }\n"
                         "kernel void k(global float *p, local float *l) {\n"
                         "    p[get_global_id(0)] = sin(twice(*p));\n"
                         "}";
    const char *plain = compile_for(gpu(), source, (struct test_launch){0}).text;
    const char *with_lines =
        compile_for(gpu(), source, (struct test_launch){.options = "-nv-line-info"}).text;
    expect_has(plain, ".entry _ZN8tailored1kEv(");
    expect_lacks(plain, ".loc\t");
    expect_has(with_lines, ".loc\t1 3 ");
    expect_to_assemble(with_lines);
}

TEST(functions_of_a_huge_kernel_get_ids_as_arguments)
{
    const char *source =
        "#define EIGHT(call) call; call; call; call; call; call; call; call;\n"
        "#define LAYER(f, below) void f(global uint *p) { EIGHT(below(p)) }\n"
        "void f0(global uint *p) { p[get_global_id(0)] += p[get_local_id(1)] >> 1; }\n"
        "LAYER(f1, f0) LAYER(f2, f1) LAYER(f3, f2) LAYER(f4, f3) LAYER(f5, f4)\n"
        "kernel void k(global uint *p) { f5(p); }";
    const char *const options[] = {"", "-g"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *ptx =
            compile_for(gpu(), source, (struct test_launch){.options = options[i]}).text;
        expect_has(ptx, "call.uni");
        assert_int_equal(count_of(ptx, "%tid.y"), 1);
        expect_to_assemble(ptx);
    }
}

TEST(constant_sampler_leaves_one_texture_instruction)
{
    const char *ptx = compile(SOURCE(kernel void k(image2d_t in, global float4 *out, float2 at) {
        const sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        *out = read_imagef(in, smooth, at);
    }), 0).text;
    assert_int_equal(count_of(ptx, "tex."), 1);
    expect_lacks(ptx, "bra");
}

TEST(every_type_of_image_assembles)
{
    struct target target = gpu();
    target.features = "cl_khr_3d_image_writes";
    expect_to_assemble(compile_for(target, SOURCE(
        kernel void k(sampler_t s, float4 f, int4 i, image1d_buffer_t a, image1d_t b,
                      image1d_array_t c, image2d_t d, image2d_array_t e, image3d_t g,
                      write_only image1d_buffer_t u, write_only image1d_t v,
                      write_only image1d_array_t w, write_only image2d_t x,
                      write_only image2d_array_t y, write_only image3d_t z) {
            write_imagef(u, i.x, read_imagef(a, i.x));
            write_imagef(v, i.x, read_imagef(b, s, f.x));
            write_imagef(w, i.xy, read_imagef(c, s, f.xy));
            write_imagef(x, i.xy, read_imagef(d, s, f.xy));
            write_imagef(y, i, read_imagef(e, s, f));
            write_imagef(z, i, read_imagef(g, s, f));
        }), (struct test_launch){0}).text);
}

TEST(every_conversion_from_memory_assembles)
{
    static const char *const types[] = {"char", "ushort", "int", "ulong", "float", "double"};
    for (unsigned lanes = 2; lanes <= 16; lanes *= 2) {
        struct buffer source = {0};
        buffer_printf(&source, "kernel void k(global double16 *in, global double16 *out) {");
        for (size_t i = 0; i < COUNT_OF(types) * COUNT_OF(types); i++) {
            const char *to = types[i / COUNT_OF(types)], *from = types[i % COUNT_OF(types)];
            buffer_printf(&source, "*(global %s%u *)out++ = convert_%s%u(*(global %s%u *)in++);",
                          to, lanes, to, lanes, from, lanes);
        }
        buffer_printf(&source, "}");
        expect_to_assemble(compile(buffer_text(&source), 0).text);
        buffer_finish(&source);
    }
}

TEST(chain_of_multiply_adds_takes_one_instruction_each)
{
    const char *ptx = compile(SOURCE(kernel void k(global uint *out, uint x, uint y) {
        x = y * x + y; y = x * y + x; x = y * x + y; y = x * y + x; x = y * x + y; *out = x * y + x;
    }), 0).text;
    assert_int_equal(count_of(ptx, "mad.lo.s32") + count_of(ptx, "mul.lo.s32"), 6);
    assert_in_range(count_of(ptx, "add.s32"), 0, 1);
}

TEST(volatile_private_variable_stays_in_private_memory)
{
    const char *ptx = compile(SOURCE(kernel void k(global int *out, int x) { volatile int kept = x; *out = kept; }), 0).text;
    expect_has(ptx, "ld.local");
    expect_lacks(ptx, "ld.volatile");
    expect_to_assemble(ptx);
}

TEST(an_assembler_adds_machine_code_and_may_fail)
{
    static const char source[] = "kernel void k(global int *p) { *p = 1; }";
    struct compiled plain = compile_for(gpu(), source, (struct test_launch){0});
    assert_int_equal(plain.native.size, 0);
    static const char *const broken[] = {"/bin/false", "/no/such/ptxas"};
    for (size_t i = 0; i < COUNT_OF(broken); i++) {
        struct compiled code =
            compile_for(gpu(), source, (struct test_launch){.assembler = broken[i]});
        assert_string_equal(code.text, plain.text);
        assert_int_equal(code.native.size, 0);
    }
    struct compiled code =
        compile_for(gpu(), source, (struct test_launch){.assembler = find_ptxas()});
    assert_string_equal(code.text, plain.text);
    assert_true(code.native.size > 4);
    assert_memory_equal(code.native.data, "\177ELF", 4);
}
