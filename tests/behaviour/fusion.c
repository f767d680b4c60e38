/* Neighbouring launches as one kernel: that it runs, that it gives the bits of the separate ones,
 * and that it is not used once any of its conditions is broken. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

/* Eager mode times no launch, which would end its batch. */
#define FUSED EAGER "TAILORCL_PLAN=fusion "

enum {
    LENGTH = 200,
    MOST_OFFSET = 50,
    WORDS = 384, /* an array has room for a sub-buffer's origin and an offset */
    ARRAYS = 6,
    REPEATS = 5,
    MAX_STEPS = 12,
};

/* ---- Array expressions, and a model of them ---- */

/* Each form is a program of its own, with the same names for different things. */
#define PROGRAM(table, space, body)                                                            \
    "constant uint table[] = {" table "};\n"                                                   \
    "__attribute__((noinline)) uint mix(uint a, uint b, uint c) {\n"                           \
    "    return a * table[a & 1] + (b ^ c); }\n"                                               \
    "kernel void k(global uint *z, long z_at, " space " uint *x, long x_at, global uint *y,\n" \
    "              long n, uint salt) {\n"                                                     \
    "    z += z_at; x += x_at;\n" body "}\n"

enum form {
    LOOP,
    FLAT,
    QUADS,
    CONSTANT,
    REVERSED,
    FORMS
};

static const char *const sources[FORMS] = {
    [LOOP] = PROGRAM("3, 5", "global",
                     "for (long i = get_global_id(0); i < n; i += get_global_size(0))"
                     "    z[i] = mix(x[i], y[i], salt);"),
    [FLAT] = PROGRAM("5, 7", "global",
                     "int i = get_global_id(0); if (i < n) z[i] = mix(x[i], y[i], salt);"),
    [QUADS] = PROGRAM("7, 9", "global",
                      "int i = 4 * get_global_id(0); if (i >= n) return;"
                      "z[i] = mix(x[i], y[i], salt); z[i + 1] = mix(x[i + 1], y[i + 1], salt);"
                      "z[i + 2] = mix(x[i + 2], y[i + 2], salt);"
                      "z[i + 3] = mix(x[i + 3], y[i + 3], salt);"),
    [CONSTANT] = PROGRAM("9, 11", "constant",
                         "int i = get_global_id(0); if (i < n) z[i] = mix(x[i], y[i], salt);"),
    [REVERSED] = PROGRAM("11, 13", "global",
                         "int i = get_global_id(0);"
                         "if (i < n) z[i] = mix(x[n - 1 - i], y[i], salt);"),
};

struct step {
    enum form form;
    unsigned z, x, y;
    cl_long z_at, x_at;
    cl_long less;  /* than LENGTH; a multiple of 4 */
    bool is_fresh; /* z is a new buffer, and its old one is released after the launch */
    enum {
        WHOLE,
        HEAD,
        TAIL
    } x_part; /* sub-buffers of its array, at the start and further on */
};

static cl_kernel kernels[FORMS];
static cl_mem arrays[ARRAYS];
static u32 model[ARRAYS][WORDS];

static void begin(void)
{
    open_device();
    for (unsigned i = 0; i < ARRAYS; i++) {
        fill(model[i], WORDS, i);
        arrays[i] = upload(buffer_with(0, WORDS, NULL), model[i], WORDS);
    }
}

static size_t origin_of_x(const struct step *step)
{
    size_t origin = step->x_part == TAIL ? sub_buffer_stride(1) : 0;
    REQUIRE(origin + MOST_OFFSET + LENGTH <= WORDS);
    return origin;
}

static void compute_model(const struct step *step, cl_long n, u32 salt)
{
    u32 x[WORDS];
    memcpy(x, model[step->x], sizeof x);
    for (cl_long i = 0; i < n; i++) {
        u32 a = x[origin_of_x(step) + step->x_at + (step->form == REVERSED ? n - 1 - i : i)];
        u32 factor = 3 + 2 * step->form + 2 * (a & 1);
        model[step->z][step->z_at + i] = a * factor + (model[step->y][i] ^ salt);
    }
}

static void take(const struct step *step, u32 salt)
{
    const size_t group = GROUP, global = step->form == LOOP ? 2 * GROUP : WORDS;
    cl_long n = step->is_fresh ? WORDS : LENGTH - step->less;
    cl_mem old = arrays[step->z], y = arrays[step->y];
    cl_mem x = step->x_part
                   ? sub_buffer(arrays[step->x], 0, origin_of_x(step), MOST_OFFSET + LENGTH)
                   : arrays[step->x];
    cl_event event;
    if (step->is_fresh)
        arrays[step->z] = buffer_with(0, WORDS, NULL);
    if (!kernels[step->form])
        kernels[step->form] = kernel_of(sources[step->form], "k");
    cl_kernel k = kernels[step->form];
    set_buffer(k, 0, arrays[step->z]);
    SET(k, 1, step->z_at);
    set_buffer(k, 2, x);
    SET(k, 3, step->x_at);
    set_buffer(k, 4, y);
    SET(k, 5, n);
    SET(k, 6, salt);
    CL(clEnqueueNDRangeKernel(queue, k, 1, NULL, &global, &group, 0, NULL, &event));
    CL(clReleaseEvent(event));
    if (step->x_part)
        CL(clReleaseMemObject(x));
    if (step->is_fresh)
        CL(clReleaseMemObject(old));
    compute_model(step, n, salt);
}

static void repeat(const struct step *steps, size_t count, u32 times)
{
    static u32 salt;
    for (u32 time = 0; time < times; time++) {
        scenario_note_step("repeating steps", (int)salt);
        for (size_t i = 0; i < count; i++)
            take(&steps[i], salt++ * 2654435761u);
        for (unsigned i = 0; i < ARRAYS; i++)
            expect(arrays[i], model[i], WORDS);
    }
}

#define EXPECT_FUSIONS(report, field, least, most) \
    report_expect(report, report_fusions(report, field), least, most, field, __LINE__)

/* ---- What is fused ---- */

/* Arrays 2 and 3 are temporaries, which the steps that follow replace. */
static const struct step expression[] = {
    {LOOP, .z = 2, 0, 1, .is_fresh = true}, {FLAT, .z = 3, 2, 0, .is_fresh = true},
    {LOOP, .z = 2, 3, 2, .is_fresh = true}, {LOOP, .z = 3, 2, 3, .is_fresh = true},
    {FLAT, .z = 4, 3, 2, .less = 8},        {LOOP, .z = 4, 4, 4, .less = 4},
};

static void evaluate(u32 times)
{
    begin();
    repeat(expression, COUNT(expression), times);
}

TEST(launches_of_several_programs_become_one_kernel_without_the_temporaries)
{
    struct report *report = scenario_run(FUSED, evaluate, 3 * REPEATS);
    EXPECT_FUSIONS(report, "launches", REPEATS, 3 * REPEATS);
    EXPECT_FUSIONS(report, "dead_stores", 2, NO_LIMIT);
    EXPECT_FUSIONS(report, "not_fused", 0, 0);

    report = scenario_run(FUSED, evaluate, 3 * REPEATS);
    EXPECT_FUSIONS(report, "launches", REPEATS, 3 * REPEATS);
    EXPECT_COUNTER(report, "compiles", 0, 0);

    report = scenario_run(FUSED "TAILORCL_DISABLE=fusion", evaluate, REPEATS);
    EXPECT_FUSIONS(report, "kernels", 0, 0);
}

static const char counting_source[] = SOURCE(kernel void k(global uint *sums, int step) {
    if (step % 3)
        sums[get_global_id(0)] += step;
});

static void count_steps(u32 times)
{
    cl_kernel k = kernel_of(counting_source, "k");
    u32 sums[N] = {0};
    set_buffer(k, 0, upload(slot(0), sums, N));
    for (int step = 0; step < 4 * (int)times; step++) {
        SET(k, 1, step);
        enqueue(k, N, GROUP, NULL);
        for (unsigned i = 0; i < N; i++)
            sums[i] += step % 3 ? (u32)step : 0;
        if (step % 4 == 3)
            expect(slot(0), sums, N);
    }
}

TEST(a_control_value_that_keeps_changing_is_left_as_an_argument)
{
    struct report *report = scenario_run(FUSED, count_steps, 20);
    EXPECT_FUSIONS(report, "launches", 10, 20);
    EXPECT_FUSIONS(report, "kernels", 1, 2);
}

/* ---- The race against plain submission ---- */

static void add_up(u32 times)
{
    cl_kernel k = kernel_of(counting_source, "k");
    const int step = 1;
    u32 sums[N] = {0};
    set_buffer(k, 0, upload(slot(0), sums, N));
    SET(k, 1, step);
    for (u32 i = 1; i <= 8 * times; i++) {
        enqueue(k, N, GROUP, NULL);
        if (i % 8 == 0)
            CL(clFinish(queue));
    }
    for (unsigned i = 0; i < N; i++)
        sums[i] = 8 * times;
    expect(slot(0), sums, N);
}

/* The first run, which forces fusion, leaves the code in the cache. */
static struct report *race(unsigned fused_us)
{
    scenario_finish(FUSED, add_up, REPEATS);
    return scenario_run(on_mock_machine(text("TAILORCL_SEARCH=pruned TAILORCL_BACKGROUND=always "
                                             "TAILORCL_DISABLE=graph,branches "
                                             "MOCK_AWAIT=loads MOCK_SPANS_US=100,%u",
                                             fused_us)),
                        add_up, 100);
}

TEST(fusion_that_wins_is_kept_and_remembered)
{
    struct report *report = race(20);
    report_expect(report, report_batches(report, "champion.fusion"), 1, 1, "champion", __LINE__);
    report = race(500);
    EXPECT_FUSIONS(report, "launches", 50, 100);
}

TEST(fusion_that_loses_is_dropped)
{
    struct report *report = race(300);
    report_expect(report, report_batches(report, "champion.fusion"), 0, 0, "champion", __LINE__);
    EXPECT_FUSIONS(report, "launches", 1, 50);
    report = race(300);
    EXPECT_FUSIONS(report, "kernels", 0, 0);
}

/* It ends, or first lets go of the device, as soon as the fused kernel has been asked for. */
static void leave_early(u32 releases)
{
    open_device();
    cl_context own = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_command_queue line = CREATE(clCreateCommandQueueWithProperties, own, device, NULL);
    const char *source = counting_source;
    cl_program program = build(CREATE(clCreateProgramWithSource, own, 1, &source, NULL), "");
    cl_kernel k = kernel_in(program, "k");
    cl_mem sums = CREATE(clCreateBuffer, own, 0, N * sizeof(u32), NULL);
    const size_t items = N, group = GROUP;
    const int step = 1;
    set_buffer(k, 0, sums);
    SET(k, 1, step);
    for (u32 i = 1; i <= 8 * 2 * REPEATS; i++) {
        CL(clEnqueueNDRangeKernel(line, k, 1, NULL, &items, &group, 0, NULL, NULL));
        if (i % 8 == 0)
            CL(clFinish(line));
    }
    if (!releases)
        return;
    CL(clReleaseKernel(k));
    CL(clReleaseProgram(program));
    CL(clReleaseMemObject(sums));
    CL(clReleaseCommandQueue(line));
    CL(clReleaseContext(own));
}

static void leave_and_return(u32 releases)
{
    scenario_finish(EAGER "TAILORCL_SEARCH=pruned TAILORCL_BACKGROUND=always", leave_early,
                    releases);
    struct report *report = scenario_run(FUSED, add_up, REPEATS);
    EXPECT_FUSIONS(report, "launches", 1, REPEATS);
    EXPECT_COUNTER(report, "compiles", 0, 0);
}

TEST(a_compile_outlives_the_application)
{
    leave_and_return(false);
}

TEST(a_compile_outlives_the_context)
{
    leave_and_return(true);
}

/* ---- Hazards. Each changes one thing in a sequence that has been fused. ---- */

static const struct hazard {
    struct step before[3], after[3];
} hazards[] = {
    /* An offset makes a work-item read its neighbour's result. */
    {{{LOOP, .z = 2, 0, 1}, {LOOP, .z = 3, 2, 1}, {LOOP, .z = 0, 3, 2}},
     {{LOOP, .z = 2, 0, 1}, {LOOP, .z = 3, 2, 1, .x_at = 33}, {LOOP, .z = 0, 3, 2}}},
    /* It overwrites what its neighbour has yet to read. */
    {{{FLAT, .z = 2, 0, 1, .x_at = 40}, {FLAT, .z = 3, 2, 1}, {FLAT, .z = 4, 3, 2}},
     {{FLAT, .z = 2, 0, 1, .x_at = 40}, {FLAT, .z = 0, 2, 1}, {FLAT, .z = 4, 3, 2}}},
    /* An input becomes a sub-buffer of an output. */
    {{{FLAT, .z = 2, 0, 1}, {LOOP, .z = 3, 5, 1, .x_part = TAIL}, {FLAT, .z = 4, 3, 2}},
     {{FLAT, .z = 2, 0, 1}, {LOOP, .z = 3, 2, 1, .x_part = TAIL}, {FLAT, .z = 4, 3, 2}}},
    /* A `constant` argument is what the launch before has written. */
    {{{FLAT, .z = 2, 0, 1}, {CONSTANT, .z = 3, 5, 1}, {FLAT, .z = 4, 3, 2}},
     {{FLAT, .z = 2, 0, 1}, {CONSTANT, .z = 3, 2, 1}, {FLAT, .z = 4, 3, 2}}},
    /* A loop gets longer. */
    {{{LOOP, .z = 2, 0, 1, .less = 100}, {FLAT, .z = 3, 2, 1}, {LOOP, .z = 4, 3, 2, .less = 100}},
     {{LOOP, .z = 2, 0, 1}, {FLAT, .z = 3, 2, 1}, {LOOP, .z = 4, 3, 2}}},
    /* A temporary is no longer released. */
    {{{FLAT, .z = 2, 0, 1, .is_fresh = true},
      {FLAT, .z = 2, 2, 1, .is_fresh = true},
      {LOOP, .z = 4, 2, 1, .is_fresh = true}},
     {{FLAT, .z = 2, 0, 1, .is_fresh = true},
      {FLAT, .z = 3, 2, 1, .is_fresh = true},
      {LOOP, .z = 4, 3, 1, .is_fresh = true}}},
    /* A temporary is released, but only after a launch that cannot be fused has read it. */
    {{{LOOP, .z = 2, 0, 1, .is_fresh = true},
      {LOOP, .z = 3, 2, 1},
      {REVERSED, .z = 2, 5, 1, .is_fresh = true}},
     {{LOOP, .z = 2, 0, 1, .is_fresh = true},
      {LOOP, .z = 3, 2, 1},
      {REVERSED, .z = 2, 2, 1, .is_fresh = true}}},
};

static void meet_hazards(u32 unused)
{
    (void)unused;
    begin();
    for (const struct hazard *hazard = hazards; hazard < hazards + COUNT(hazards); hazard++) {
        /* A batch goes out with its last launch, so a release after that one would not count. */
        struct step steps[4] = {[3] = {hazard->before[0].form, .z = 1, 1, 0}};
        repeat(memcpy(steps, hazard->before, sizeof hazard->before), COUNT(steps), 2 * REPEATS);
        repeat(memcpy(steps, hazard->after, sizeof hazard->after), COUNT(steps), REPEATS);
    }
}

TEST(a_fused_kernel_is_not_used_once_a_condition_is_broken)
{
    struct report *report = scenario_run(FUSED, meet_hazards, 0);
    EXPECT_FUSIONS(report, "launches", 3 * COUNT(hazards), NO_LIMIT);
    EXPECT_FUSIONS(report, "not_fused", 2, NO_LIMIT);
}

static const char edge_source[] =
    SOURCE(
    kernel void row(global uint *a) { a[get_global_id(0)] += 1; }

    kernel void column(global uint *a) { a[get_global_id(1)] += 1; });

static void walk_two_edges(u32 unused)
{
    (void)unused;
    cl_program program = build(program_from(edge_source), "");
    const cl_kernel edges[] = {kernel_in(program, "row"), kernel_in(program, "column")};
    const size_t global[2][2] = {{N, 1}, {1, N}}, group[2] = {1, 1};
    for (unsigned i = 0; i < 2; i++)
        set_buffer(edges[i], 0, wiped(i));
    for (unsigned time = 0; time < REPEATS; time++) {
        for (unsigned i = 0; i < 2; i++)
            CL(clEnqueueNDRangeKernel(queue, edges[i], 2, NULL, global[i], group, 0, NULL, NULL));
        CL(clFinish(queue));
    }
}

TEST(a_row_and_a_column_are_not_fused_into_a_plane)
{
    struct report *report = scenario_run(FUSED, walk_two_edges, 0);
    EXPECT_FUSIONS(report, "launches", 0, 0);
    EXPECT_FUSIONS(report, "not_fused", 1, 1);
}

/* ---- Random expressions ---- */

static struct step random_step(u64 *seed)
{
    struct step step = {.form = random_below(seed, 4) ? random_below(seed, 2)
                                                      : random_below(seed, FORMS)};
    step.z = random_below(seed, ARRAYS);
    step.y = random_below(seed, ARRAYS);
    do
        step.x = random_below(seed, ARRAYS);
    while (step.x == step.z && step.form >= CONSTANT);
    step.is_fresh = random_below(seed, 2);
    if (step.is_fresh)
        return step;
    step.less = 4 * (cl_long)random_below(seed, 3);
    step.x_part = step.x == step.z || random_below(seed, 4) ? WHOLE : random_below(seed, 3);
    if (step.x != step.z && step.y != step.z && !random_below(seed, 4))
        *(random_below(seed, 2) ? &step.x_at : &step.z_at) = random_below(seed, MOST_OFFSET);
    return step;
}

static void evaluate_at_random(u32 count)
{
    begin();
    for (u64 number = 0; number < count; number++) {
        struct step steps[MAX_STEPS];
        u64 seed = number;
        u32 length = 3 + random_below(&seed, MAX_STEPS - 2);
        for (u32 i = 0; i < length; i++)
            steps[i] = random_step(&seed);
        repeat(steps, length, REPEATS);
        struct step *changed = &steps[random_below(&seed, length)];
        for (enum form form = changed->form; (*changed = random_step(&seed)).form != form;)
            continue;
        repeat(steps, length, REPEATS);
    }
}

/* FUSION_SEEDS asks for more. */
TEST(random_expressions_give_the_bits_of_a_model)
{
    const char *asked = getenv("FUSION_SEEDS");
    struct report *report =
        scenario_run(FUSED, evaluate_at_random, asked ? strtoul(asked, NULL, 10) : 5);
    EXPECT_FUSIONS(report, "launches", 10, NO_LIMIT);
    EXPECT_FUSIONS(report, "dead_stores", 1, NO_LIMIT);
}

/* ---- Floating point ---- */

static const char real_source[] = SOURCE(
    typedef struct { float factor; int is_on; } gain;
    kernel void set(global float *z, global const float *x, gain g) {
        z[get_global_id(0)] = 3;
    } kernel void multiply(global float *z, global const float *x, gain g) {
        z[get_global_id(0)] *= g.is_on ? x[get_global_id(0)] : g.factor;
    } kernel void add(global float *z, global const float *x, gain g) {
        z[get_global_id(0)] += x[get_global_id(0)] + g.factor;
    } kernel void divide(global float *z, global const float *x, gain g) {
        z[get_global_id(0)] = x[get_global_id(0)] / z[get_global_id(0)];
    } kernel void root(global float *z, global const float *x, gain g) {
        z[get_global_id(0)] = sqrt(z[get_global_id(0)]) + exp(z[get_global_id(0)] / 64);
    });

/* The first repeat is never fused. In the last round the sequence mixes the two programs. */
static void compare_with_first_repeat(u32 unused)
{
    static const char *const names[] = {"set", "root",     "divide", "multiply",
                                        "add", "multiply", "add",    "root"};
    static const char *const options[] = {"", "-cl-fast-relaxed-math"};
    const struct {
        float factor;
        int is_on;
    } gain = {0.1f, 1};
    cl_program programs[2];
    cl_kernel sequence[COUNT(names)];
    float x[N];
    u32 first[N];
    (void)unused;
    open_device();
    for (unsigned i = 0; i < N; i++)
        x[i] = 0.37f + (float)i / 97;
    upload(slot(1), x, N);
    for (unsigned round = 0; round < 3; round++) {
        if (round < 2)
            programs[round] = build(program_from(real_source), options[round]);
        for (size_t i = 0; i < COUNT(names); i++) {
            sequence[i] = kernel_in(programs[round < 2 ? round : i / 4], names[i]);
            set_buffer(sequence[i], 0, slot(0));
            set_buffer(sequence[i], 1, slot(1));
            SET(sequence[i], 2, gain);
        }
        for (unsigned time = 0; time < REPEATS; time++) {
            for (size_t i = 0; i < COUNT(names); i++)
                enqueue(sequence[i], N - 3, 0, NULL);
            if (!time)
                download(slot(0), first, N - 3);
            else
                expect(slot(0), first, N - 3);
        }
    }
}

TEST(reals_keep_their_bits_across_seams)
{
    struct report *report = scenario_run(FUSED, compare_with_first_repeat, 0);
    EXPECT_FUSIONS(report, "launches", 4, NO_LIMIT);
    EXPECT_FUSIONS(report, "not_fused", 1, 1);
}

/* Simple generators of noise let a signed product overflow, and count on its wrapping. */
static void rectify_noise(u32 unused)
{
    static const char source[] = SOURCE(
        kernel void noise(global float *z) {
            int i = get_global_id(0);
            z[i] = i * i * i * i * i;
        }
        kernel void rectify(global float *z) { z[get_global_id(0)] = z[get_global_id(0)] < 0; });
    cl_kernel sequence[] = {kernel_of(source, "noise"), kernel_of(source, "rectify")};
    u32 want[N];
    (void)unused;
    for (u32 i = 0; i < N; i++)
        want[i] = bits_of((float)(i * i * i * i * i >> 31));
    for (unsigned time = 0; time < REPEATS; time++) {
        for (size_t i = 0; i < COUNT(sequence); i++) {
            set_buffer(sequence[i], 0, slot(0));
            enqueue(sequence[i], N, GROUP, NULL);
        }
        expect(slot(0), want, N);
    }
}

TEST(a_real_made_of_an_integer_that_overflowed_keeps_its_sign)
{
    EXPECT_FUSIONS(scenario_run(FUSED, rectify_noise, 0), "launches", 1, NO_LIMIT);
}
