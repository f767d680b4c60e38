/* Generated kernels give level 0's bits at the other levels, and on a CPU without optimization.
 *
 *   GENERATED_FIRST, GENERATED_COUNT   the seeds; by default 0 and a quick number
 *   GENERATED_PROCESSES                how many work at once
 *   GENERATED_OPTIONS                  build options; by default every other program has relaxed
 * maths
 *
 * A seed also decides the level, the width of vectors and at level 3 the tuning, and the cost model
 * is overridden, unless TAILORCL_ADAPTIVITY_LEVEL, TAILORCL_VECTOR_BITS, TAILORCL_TUNING or
 * TAILORCL_VECTORIZE is set. Other settings apply as they are. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/generated/generator.h"
#include "tests/support/cache.h"
#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

enum {
    BATCH = 32, /* kernels in a program */
    QUICK_COUNT = 3 * BATCH,
    UNOPTIMIZED = 4, /* in place of a level: level 0 with -cl-opt-disable */
    DATA_SETS = 3,
    KERNEL_LIMIT_S = 120,
    MOST_PROCESSES = 256,
    MOST_REASONS = 16,
    BUFFER_WORDS = 2 * REGION_BYTES / sizeof(u32),
    INPUT_WORDS = 2 * INPUT_ELEMENTS,
};

struct outputs {
    u32 a[BUFFER_WORDS], b[BUFFER_WORDS], tally[TALLY_WORDS];
};

/* Shared by a worker and its scenarios, which run one at a time. */
static struct batch {
    u32 first, count;
    u32 running; /* the seed; NO_SEED outside any kernel */
    bool is_cpu;
    bool failed[BATCH];
    struct outputs expected[BATCH][DATA_SETS];
} * batch;

static const u32 NO_SEED = UINT32_MAX;

/* One for each worker, shared with the test's own process. */
static struct worker_totals {
    u32 passed, failed, unoptimized, vectorized, regrouped, coarsened, merged, optimistic, shuffled;
    struct reason {
        char text[96];
        u32 count;
    } reasons[MOST_REASONS];
} * all_totals, *totals;

static struct run_plan {
    u32 first, count, processes;
    u32 level; /* 0 for all */
    bool has_width, expects_vectors;
} plan;

static void *shared_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static u32 level_of(u32 seed)
{
    return plan.level ? plan.level : 1 + seed % 3;
}

/* `recipes` has room for `count`. The caller frees the source. */
static char *source_of(u32 first, u32 count, struct recipe *recipes)
{
    char *source;
    size_t bytes;
    FILE *stream = open_memstream(&source, &bytes);
    REQUIRE(stream);
    fputs(generated_preamble, stream);
    for (u32 i = 0; i < count; i++)
        recipes[i] = generate_kernel(first + i, stream);
    REQUIRE(fclose(stream) == 0);
    return source;
}

/* Writes a random tuning, with parts for both CPUs and GPUs. The compiler leaves out those that do
 * not apply. */
static void write_tuning(u32 seed, FILE *out)
{
    static const char *const choices[][8] = {
        {"", "block=32,", "block=64x4,", "block=16x8x2,", "block=48x3,", "block=256,",
         "block=8x16,", ""},
        {"", "items=2,", "items=4,adjacent,", "items=1x4,", "items=2x2x2,", "items=4x2,adjacent,",
         "items=3x2,", "items=8,"},
        {"", "", "", "across,", "merge=2,", "merge=3,", "across,merge=4,", "across,"},
        {"", "", "lanes=8,", "lanes=32,", "lanes=8,rows=2,", "lanes=16,rows=4,", "columns,",
         "scalar,"},
        {"", "", "", "unroll=1,", "unroll=2,", "unroll=3,", "unroll=4,", "registers=32,"},
        {"warp", "narrow,warp", "narrow", "warp", "narrow,warp", "narrow", "narrow", "narrow"},
    };
    u64 state = ~(u64)seed;
    for (size_t i = 0; i < COUNT(choices); i++)
        fputs(choices[i][random_below(&state, COUNT(choices[i]))], out);
    fputs(seed % 2 ? "" : ",optimistic,shuffles", out);
}

static void force_tunings(const char *path)
{
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    for (u32 seed = batch->first; seed < batch->first + batch->count; seed++) {
        fprintf(file, "\n[kernel k%u]\ntuning = ", seed);
        write_tuning(seed, file);
    }
    REQUIRE(fclose(file) == 0);
    setenv("TAILORCL_SETTINGS", path, 1);
}

static void fail_seed(u32 seed, u32 level, const char *why)
{
    struct recipe r;
    char *source = source_of(seed, 1, &r);
    const char *path = text("%s/k%u.cl", test_folder(), seed);
    write_text(path, source);
    free(source);
    fprintf(stderr,
            "seed %u, level %u: %s\n  %s: groups of %zux%zux%zu in %zux%zux%zu, n = %u, m = %u\n",
            seed, level, why, path, r.local[0], r.local[1], r.local[2], r.global[0], r.global[1],
            r.global[2], r.n, r.m);
    batch->failed[seed - batch->first] = true;
}

/* ---- Within a scenario ---- */

/* In the second set neighbours are mostly equal, so that lanes agree. The third has edge values. */
static void make_inputs(unsigned set, cl_mem inputs[3])
{
    static const u32 edges[] = {0, 0, 1, 2, UINT32_MAX, INT32_MAX, 0x80000000, 0x8000, 0xff};
    static const double real_edges[] = {0, -0.0, 1, -1, 0.5, 1e-40, 3e38, 0x1p31, INFINITY, NAN};
    static u32 words[INPUT_WORDS];
    static float floats[INPUT_WORDS];
    static double doubles[INPUT_ELEMENTS];
    u64 state = set + 1;
    for (unsigned i = 0; i < INPUT_WORDS; i++) {
        bool repeats = set == 1 && i % 53, is_edge = set == 2 && random_below(&state, 2);
        u32 word = random_below(&state, 1 << 16) << 16;
        word |= random_below(&state, 1 << 16);
        words[i] = repeats ? words[i - 1] : is_edge ? edges[word % COUNT(edges)] : word;
        double real = is_edge ? real_edges[word % COUNT(real_edges)] : (int32_t)words[i] / 1e8;
        floats[i] = (float)real;
        doubles[i % INPUT_ELEMENTS] = real;
    }
    void *contents[] = {words, floats, doubles};
    for (unsigned i = 0; i < COUNT(contents); i++)
        inputs[i] = buffer_with(CL_MEM_COPY_HOST_PTR, INPUT_WORDS, contents[i]);
}

struct bench {
    cl_mem inputs[DATA_SETS][3], a, b, second_half_of_a, tally;
    u32 blank[BUFFER_WORDS];
};

static void bench_init(struct bench *bench)
{
    for (unsigned set = 0; set < DATA_SETS; set++)
        make_inputs(set, bench->inputs[set]);
    bench->a = buffer_with(CL_MEM_READ_WRITE, BUFFER_WORDS, NULL);
    bench->b = buffer_with(CL_MEM_READ_WRITE, BUFFER_WORDS, NULL);
    bench->second_half_of_a = sub_buffer(bench->a, 0, BUFFER_WORDS / 2, BUFFER_WORDS / 2);
    bench->tally = buffer_with(CL_MEM_READ_WRITE, TALLY_WORDS, NULL);
    fill(bench->blank, BUFFER_WORDS, 1);
    for (unsigned i = 0; i < BUFFER_WORDS; i++)
        bench->blank[i] &= ~(1u << 30); /* no exponent is all ones */
}

static void launch(const struct bench *bench, cl_kernel k, const struct recipe *r, unsigned set,
                   struct outputs *outputs)
{
    const cl_mem choices_of_b[] = {bench->b, bench->a, bench->second_half_of_a};
    for (unsigned i = 0; i < 3; i++)
        set_buffer(k, i, bench->inputs[set][i]);
    set_buffer(k, 3, upload(bench->a, bench->blank, BUFFER_WORDS));
    upload(bench->b, bench->blank, BUFFER_WORDS);
    set_buffer(k, 4, choices_of_b[r->overlap]);
    set_buffer(k, 5, upload(bench->tally, bench->blank, TALLY_WORDS));
    CL(clSetKernelArg(k, 6, r->group_items * sizeof(u64), NULL));
    SET(k, 7, r->n);
    SET(k, 8, r->m);
    CL(clSetKernelArg(k, 9, 4 * sizeof(u32), bench->blank));
    CL(clEnqueueNDRangeKernel(queue, k, r->dims, r->offset, r->global, r->local, 0, NULL, NULL));
    download(bench->a, outputs->a, BUFFER_WORDS);
    download(bench->b, outputs->b, BUFFER_WORDS);
    download(bench->tally, outputs->tally, TALLY_WORDS);
}

/* Describes the first difference, or returns NULL if there is none. */
static const char *difference(const char *name, const u32 *got, const u32 *want, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (got[i] != want[i])
            return text("word %zu of %s is 0x%08x, want 0x%08x", i, name, got[i], want[i]);
    return NULL;
}

static void check_kernel(const struct bench *bench, cl_kernel k, const struct recipe *r, u32 seed,
                         u32 level)
{
    static struct outputs got;
    const char *why = NULL;
    for (unsigned set = 0; set < DATA_SETS && !why; set++) {
        struct outputs *want = &batch->expected[seed - batch->first][set];
        launch(bench, k, r, set, level ? &got : want);
        if (level && ((why = difference("a", got.a, want->a, BUFFER_WORDS)) ||
                      (why = difference("b", got.b, want->b, BUFFER_WORDS)) ||
                      (why = difference("tally", got.tally, want->tally, TALLY_WORDS))))
            fail_seed(seed, level, text("with data set %u, %s", set, why));
    }
}

static const char *maths_options(void)
{
    const char *options = getenv("GENERATED_OPTIONS");
    if (options)
        return options;
    return plan.count > 1 && batch->first / BATCH % 2 ? "-cl-fast-relaxed-math" : "";
}

static bool is_due(u32 seed, u32 level)
{
    if (batch->failed[seed - batch->first])
        return false;
    if (level == UNOPTIMIZED)
        return batch->is_cpu && seed % 4 == 0 && !strstr(maths_options(), "relaxed");
    return !level || level == level_of(seed);
}

/* At level 0 a CPU does not learn the required group size, so that its code serves any. */
static const char *build_options(u32 level)
{
    bool is_generic = level % UNOPTIMIZED == 0 && device_is_cpu();
    return text("-w %s %s %s", maths_options(), level == UNOPTIMIZED ? "-cl-opt-disable" : "",
                is_generic ? "-Dreqd_work_group_size=work_group_size_hint" : "");
}

static void run_kernels(u32 level)
{
    static struct bench bench;
    struct recipe recipes[BATCH] = {0};
    alarm(KERNEL_LIMIT_S);
    char *source = source_of(batch->first, batch->count, recipes);
    cl_program program = build(program_from(source), build_options(level));
    free(source);
    batch->is_cpu = device_is_cpu();
    bench_init(&bench);
    for (u32 i = 0, seed = batch->first; i < batch->count; i++, seed++) {
        if (!is_due(seed, level))
            continue;
        batch->running = seed;
        alarm(KERNEL_LIMIT_S);
        cl_kernel k = kernel_in(program, text("k%u", seed));
        check_kernel(&bench, k, &recipes[i], seed, level);
        CL(clReleaseKernel(k));
    }
    batch->running = NO_SEED;
}

/* ---- A worker ---- */

static void count_reason(struct worker_totals *into, const char *why, u32 count)
{
    struct reason *reason = into->reasons;
    while (reason->count && strcmp(reason->text, why) != 0)
        REQUIRE(++reason < into->reasons + MOST_REASONS);
    snprintf(reason->text, sizeof reason->text, "%s", why);
    reason->count += count;
}

static void check_report(const struct report *report, u32 seed, u32 level)
{
    char name[16];
    snprintf(name, sizeof name, "k%u", seed);
    if (level == UNOPTIMIZED) {
        totals->unoptimized++;
        return;
    }
    const char *declined = report_variant_text(report, name, "not_vectorized");
    const char *tuning = report_variant_text(report, name, "tuning");
    totals->regrouped += tuning && strstr(tuning, "block");
    totals->coarsened += tuning && strstr(tuning, "items");
    totals->merged += tuning && strstr(tuning, "merge");
    totals->optimistic += tuning && strstr(tuning, "optimistic");
    totals->shuffled += tuning && strstr(tuning, "shuffles");
    if (report_launches(report, name, "!@level=0") != DATA_SETS)
        fail_seed(seed, level, "the generic kernel ran in place of a variant");
    else if (level == 3 && report_launches(report, name, "@tuning") != DATA_SETS)
        fail_seed(seed, level, "its tuning has given no code");
    else if (report_launches(report, name, "@lanes") == DATA_SETS ||
             report_launches(report, name, "@vector_loops") == DATA_SETS)
        totals->vectorized++;
    else if (declined && strstr(declined, "failed"))
        fail_seed(seed, level, text("not vectorized: %s", declined));
    else if (declined)
        count_reason(totals, declined, 1);
    else if (batch->is_cpu && plan.expects_vectors)
        fail_seed(seed, level, "not vectorized, and the report has no reason");
}

/* If a kernel crashes its process, the batch runs again without it. The other kernels are cached by
 * then. */
static void run_level(u32 level)
{
    for (;;) {
        batch->running = NO_SEED;
        struct scenario scenario = scenario_start(
            text(EAGER "TAILORCL_ADAPTIVITY_LEVEL=%u", level % UNOPTIMIZED), run_kernels, level);
        const char *why = scenario_await(scenario);
        if (why && batch->running == NO_SEED)
            test_fail("seeds from %u: %s", batch->first, why);
        if (why) {
            fail_seed(batch->running, level, why);
            continue;
        }
        const struct report *report =
            level ? report_read(scenario_report_path(scenario.pid)) : NULL;
        for (u32 seed = batch->first; report && seed < batch->first + batch->count; seed++)
            if (is_due(seed, level))
                check_report(report, seed, level);
        unlink(scenario_report_path(scenario.pid));
        return;
    }
}

static void run_batch(u32 first, u32 count)
{
    char cache[4096];
    snprintf(cache, sizeof cache, "%s/cache-%u", test_folder(), first);
    folder_make(cache);
    setenv("TAILORCL_CACHE_DIR", cache, 1);
    if (!plan.has_width)
        setenv("TAILORCL_VECTOR_BITS", text("%u", 512 >> first / BATCH % 3), 1);
    batch->first = first;
    batch->count = count;
    force_tunings(text("%s/settings", cache));
    memset(batch->failed, 0, sizeof batch->failed);
    for (u32 level = 0; level <= UNOPTIMIZED; level++) {
        bool any = false;
        for (u32 seed = first; seed < first + count; seed++)
            any |= is_due(seed, level);
        if (any)
            run_level(level);
    }
    for (u32 i = 0; i < count; i++)
        ++*(batch->failed[i] ? &totals->failed : &totals->passed);
    cache_await_compiles(cache);
    folder_delete(cache);
}

/* Batches start at multiples of their size, so that a seed has the same width in any range. */
static void work(u32 worker)
{
    batch = shared_memory(sizeof *batch);
    totals = &all_totals[worker];
    u32 end = plan.first + plan.count;
    for (u32 first = plan.first, next; first < end; first = next) {
        next = (first / BATCH + 1) * BATCH;
        if (first / BATCH % plan.processes == worker)
            run_batch(first, (next < end ? next : end) - first);
    }
}

/* ---- The test ---- */

static u32 setting(const char *name, u32 otherwise)
{
    const char *value = getenv(name);
    char *rest;
    if (!value)
        return otherwise;
    unsigned long number = strtoul(value, &rest, 10);
    if (rest == value || *rest || number > INT32_MAX)
        test_fail("%s must be a number", name);
    return number;
}

static struct worker_totals summarize(void)
{
    struct worker_totals sum = {0};
    for (const struct worker_totals *part = all_totals; part < all_totals + plan.processes;
         part++) {
        sum.passed += part->passed;
        sum.failed += part->failed;
        sum.unoptimized += part->unoptimized;
        sum.vectorized += part->vectorized;
        sum.regrouped += part->regrouped;
        sum.coarsened += part->coarsened;
        sum.merged += part->merged;
        sum.optimistic += part->optimistic;
        sum.shuffled += part->shuffled;
        for (unsigned i = 0; i < MOST_REASONS && part->reasons[i].count; i++)
            count_reason(&sum, part->reasons[i].text, part->reasons[i].count);
    }
    printf("%u kernels from seed %u: %u passed, %u failed; %u also unoptimized; %u regrouped, %u "
           "coarsened, %u merged, %u optimistic, %u shuffled, "
           "%u vectorized",
           plan.count, plan.first, sum.passed, sum.failed, sum.unoptimized, sum.regrouped,
           sum.coarsened, sum.merged, sum.optimistic, sum.shuffled, sum.vectorized);
    for (unsigned i = 0; i < MOST_REASONS && sum.reasons[i].count; i++)
        printf("; %u not, as %s", sum.reasons[i].count, sum.reasons[i].text);
    printf("\n");
    return sum;
}

static void need_doubles(u32 unused)
{
    (void)unused;
    if (!device_has_extension("cl_khr_fp64"))
        test_skip("no doubles");
}

TEST(generated_kernels_give_the_bits_of_level_0)
{
    const char *disabled = getenv("TAILORCL_DISABLE");
    plan.first = setting("GENERATED_FIRST", 0);
    plan.count = setting("GENERATED_COUNT", QUICK_COUNT);
    plan.processes = setting("GENERATED_PROCESSES", 1);
    plan.level = setting("TAILORCL_ADAPTIVITY_LEVEL", 0);
    plan.has_width = getenv("TAILORCL_VECTOR_BITS");
    plan.expects_vectors = !disabled;
    REQUIRE(plan.processes >= 1 && plan.processes <= MOST_PROCESSES && plan.level <= 3);
    bool insists = !getenv("TAILORCL_VECTORIZE");
    scenario_finish("", need_doubles, 0);

    alarm(0); /* each kernel has its own limit */
    all_totals = shared_memory(plan.processes * sizeof *all_totals);
    struct scenario workers[MOST_PROCESSES];
    for (u32 i = 0; i < plan.processes; i++)
        workers[i] = scenario_start(text("%s TAILORCL_DISABLE%s%s",
                                         insists ? "TAILORCL_VECTORIZE=always" : "",
                                         disabled ? "=" : "", disabled ? disabled : ""),
                                    work, i);
    for (u32 i = 0; i < plan.processes; i++) {
        const char *why = scenario_await(workers[i]);
        if (why)
            test_complain("%s", why);
    }
    struct worker_totals sum = summarize();
    EXPECT_EQUAL(sum.passed, plan.count);
    if (plan.count >= QUICK_COUNT && (!plan.level || plan.level == 3) && !getenv("TAILORCL_TUNING"))
        EXPECT(sum.regrouped > 0);
    bool tried = sum.vectorized || sum.reasons[0].count;
    if (tried && insists && plan.count >= BATCH)
        EXPECT(sum.vectorized >= sum.passed * 2 / 3);
}

/* ---- Seeds that once failed ---- */

struct regression {
    u32 seed;
    u32 digest; /* of its source */
};

static u32 digest_of(u32 seed)
{
    struct recipe recipe;
    char *source = source_of(seed, 1, &recipe);
    u32 digest = 0;
    for (const char *c = source; *c; c++)
        digest = digest * 33 + (unsigned char)*c;
    free(source);
    return digest;
}

static void check_regression(struct regression regression, u32 level, const char *settings,
                             void (*body)(u32))
{
    if (digest_of(regression.seed) != regression.digest)
        test_fail("seed %u no longer gives the kernel that failed", regression.seed);
    plan = (struct run_plan){.first = regression.seed,
                             .count = 1,
                             .processes = 1,
                             .level = level,
                             .has_width = getenv("TAILORCL_VECTOR_BITS"),
                             .expects_vectors = true};
    all_totals = shared_memory(sizeof *all_totals);
    scenario_join(scenario_start(settings, body, 0));
    EXPECT_EQUAL(all_totals->passed, 1);
}

static void work_vectorized(u32 worker)
{
    work(worker);
    if (batch->is_cpu)
        EXPECT_EQUAL(totals->vectorized, 1);
}

/* Four of these have a barrier under a condition, and one chooses between masks. */
TEST(kernels_that_were_once_miscompiled_are_right)
{
    static const struct regression regressions[] = {
        {3819, 0xf2124ca4}, {4567, 0x16d2a4d2}, {4671, 0x3db1a68f},
        {5328, 0xe7bfcd2d}, {5236, 0xbe50f637},
    };
    scenario_finish("", need_doubles, 0);
    for (size_t i = 0; i < COUNT(regressions); i++)
        check_regression(regressions[i], 1, "TAILORCL_VECTORIZE=always", work_vectorized);
}

static void work_coarsened(u32 worker)
{
    work(worker);
    EXPECT_EQUAL(totals->coarsened, !batch->is_cpu);
}

/* NVIDIA's assembler gave one work-item of a thread the sum of another: see
 * compiler/targets/nvptx/workarounds.c. */
TEST(high_product_that_work_items_share_is_right)
{
    scenario_finish("", need_doubles, 0);
    check_regression((struct regression){7045, 0x390783cf}, 3, "TAILORCL_TUNING=items=4,adjacent",
                     work_coarsened);
}
