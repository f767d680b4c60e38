/* The model's candidates, and tunings as text. */
#include "specialize/autotune/candidates.h"
#include "tests/support/unit.h"

static const struct device gpu = {
    .info = {.max_group = {1024, 1024, 64},
             .group_multiple = 32,
             .unit_threads = 2048,
             .unit_registers = 65536},
    .target = {.max_group_items = 1024},
};
static const struct device cpu = {
    .info = {.max_group = {4096, 4096, 4096}, .group_multiple = 16},
    .target = {.max_group_items = 4096, .vectors.bytes = 64},
};

enum {
    FREE = TRAIT_REGROUPS | TRAIT_COARSENS | TRAIT_MERGES | TRAIT_NARROWS | TRAIT_VECTORS
};

/* A matrix product of n by n. */
static struct scene product(size_t n)
{
    return (struct scene){
        .device = &gpu,
        .compute_units = 132,
        .range = {.dims = 2, .global = {n, n, 1}, .group = {32, 8, 1}},
        .near_buffers = true,
        .traits = {.flags = FREE | TRAIT_LOOP,
                   .size = 40,
                   .work = 1e4f,
                   .loads = 2e3f,
                   .shared_loads = {1e3f, 1e3f}},
    };
}

static struct candidates found;

static uint32_t most_items_among_first(const struct scene *scene, unsigned count)
{
    uint32_t most = 1;
    candidates_find(scene, 0, &found);
    for (unsigned i = 0; i < count && i < found.count && found.at[i].promise > 1; i++) {
        struct geometry geometry = scene_geometry(scene, &found.at[i].tuning);
        most = size_max(most, (size_t)product_of(geometry.items) * geometry.merge);
    }
    return most;
}

TEST(threads_get_many_work_items_only_while_the_device_stays_full)
{
    struct scene large = product(4096), small = product(64);
    assert_int_equal(most_items_among_first(&large, 1), 32);
    assert_true(most_items_among_first(&small, 1) <= 2);
    small.compute_units = 1;
    assert_true(most_items_among_first(&small, 2) >= 8);
}

TEST(register_limits_are_the_steps_of_occupancy)
{
    struct scene scene = product(4096);
    scene.registers = 70; /* three groups of 256 */
    candidates_find(&scene, 2, &found);
    unsigned limits = 0;
    for (unsigned i = 0; i < found.count; i++)
        limits = found.at[i].tuning.registers ? limits << 8 | found.at[i].tuning.registers : limits;
    assert_int_equal(limits, 128 << 8 | 64);
}

TEST(a_launch_that_nearly_fits_the_device_gets_the_registers_to_fit)
{
    struct scene scene = product(1);
    scene.range =
        (struct range){.dims = 1, .global = {(size_t)132 * 4 * 256, 1, 1}, .group = {256, 1, 1}};
    scene.traits.flags = TRAIT_RARE_CASES | TRAIT_ROTATES;
    scene.registers = 70;
    candidates_find(&scene, 0, &found);
    assert_true(
        tuning_equal(&found.at[0].tuning,
                     &(struct tuning){.flags = TUNE_OPTIMISTIC | TUNE_SHUFFLES, .registers = 64}));
    assert_int_equal(found.count, 1);
    scene.traits.flags = 0;
    candidates_find(&scene, 0, &found);
    assert_true(tuning_equal(&found.at[0].tuning, &(struct tuning){.registers = 64}));

    /* A favourite does not keep out what promises more. */
    scene = product(4096);
    scene.traits.flags |= TRAIT_RARE_CASES;
    candidates_find(&scene, 0, &found);
    assert_true(found.count > 8);
}

TEST(a_launch_that_leaves_the_device_half_empty_gets_the_spare_registers)
{
    struct scene scene = product(1);
    scene.range =
        (struct range){.dims = 1, .global = {(size_t)132 * 2 * 256, 1, 1}, .group = {256, 1, 1}};
    scene.traits.flags = 0;
    scene.registers = 32;
    candidates_find(&scene, 0, &found);
    assert_true(tuning_equal(&found.at[0].tuning, &(struct tuning){.registers = 128}));
    scene.range.global[0] *= 4;
    candidates_find(&scene, 0, &found);
    assert_int_equal(found.count, 0);
}

TEST(a_kernel_that_reads_textures_gets_tall_tiles)
{
    struct scene scene = product(4096);
    scene.traits =
        (struct traits){.flags = FREE | TRAIT_TEXTURES, .size = 200, .work = 200, .loads = 25};
    candidates_find(&scene, 0, &found);
    assert_true(found.at[0].tuning.items[1] >= 4);
    for (unsigned i = 0; i < found.count; i++)
        assert_false(found.at[i].tuning.flags & TUNE_ADJACENT);
}

TEST(small_groups_are_packed_along_a_dimension_that_has_enough)
{
    struct scene scene = product(1);
    scene.range = (struct range){.dims = 2, .global = {8, 2048, 1}, .group = {8, 1, 1}};
    scene.traits.flags = TRAIT_PACKS | TRAIT_BARRIER;
    candidates_find(&scene, 0, &found);
    assert_int_equal(found.at[0].tuning.block[0], 8);
    assert_in_range(found.at[0].tuning.block[1], 4, 16);
}

TEST(warps_are_turned_to_where_addresses_are_close)
{
    struct scene scene = product(4096);
    scene.traits = (struct traits){.flags = FREE, .sectors = {64, 64}, .sectors_across = 8};
    candidates_find(&scene, 0, &found);
    assert_true(found.at[0].tuning.flags & TUNE_ACROSS);
    scene.traits = (struct traits){.flags = FREE, .sectors = {64, 8}};
    candidates_find(&scene, 0, &found);
    assert_in_range(found.at[0].tuning.block[0], 1, 4);
}

TEST(kernel_with_many_registers_and_its_own_layout_keeps_its_groups)
{
    struct scene scene = product(1024);
    scene.range.group[0] = 8;
    scene.range.group[1] = 16;
    scene.registers = 128;
    scene.traits.sectors[0] = scene.traits.sectors[1] = scene.traits.sectors_across = 6e4f;
    assert_int_equal(most_items_among_first(&scene, 1), 2);
    assert_int_equal(found.at[0].tuning.block[0], 0);

    scene.range.global[0] = scene.range.global[1] = 64;
    candidates_find(&scene, 0, &found);
    assert_true(tuning_equal(&found.at[0].tuning,
                             &(struct tuning){.block = {8, 4, 1}, .unroll = 8, .registers = 255}));
}

TEST(long_loop_is_unrolled_only_a_few_times)
{
    struct scene scene = product(4096);
    scene.traits.loop_size = 300;
    candidates_find(&scene, 1, &found);
    unsigned most = 0;
    for (unsigned i = 0; i < found.count; i++)
        most = size_max(most, found.at[i].tuning.unroll);
    assert_int_equal(most, 4);
}

static void expect_possible(const struct scene *scene, const struct tuning *tuning)
{
    struct geometry geometry = scene_geometry(scene, tuning);
    uint32_t traits = scene->traits.flags;
    for (unsigned d = 0; d < 3; d++) {
        assert_in_range(geometry.threads[d], 1, scene->device->info.max_group[d]);
        assert_int_equal(geometry.threads[d] * geometry.items[d], geometry.block[d]);
    }
    assert_true(product_of(geometry.threads) <= scene->device->target.max_group_items);
    assert_true(!tuning->block[0] || traits & (TRAIT_REGROUPS | TRAIT_PACKS));
    assert_true(!tuning->items[0] || traits & TRAIT_COARSENS);
    assert_true(!tuning->merge || traits & TRAIT_MERGES);
    assert_true(!(tuning->flags & TUNE_NARROW) || scene->near_buffers);

    struct buffer text = {0};
    struct tuning parsed;
    tuning_format(tuning, &text);
    assert_true(tuning_parse(buffer_text(&text), &parsed) && tuning_equal(&parsed, tuning));
    buffer_finish(&text);
}

TEST(every_candidate_fits_its_kernel_and_device_and_has_a_text)
{
    static const size_t groups[] = {1, 3, 4, 8}, counts[] = {1, 1, 2, 7, 100, 4000};
    uint64_t seed = 7, total = 0;
    for (int i = 0; i < 3000; i++) {
        struct scene scene = product(1);
        scene.device = i % 2 ? &gpu : &cpu;
        scene.compute_units = 1 << random_below(&seed, 8);
        scene.range.dims = 1 + random_below(&seed, 3);
        for (unsigned d = 0; d < 3; d++) {
            bool used = d < scene.range.dims;
            scene.range.group[d] = used ? groups[random_below(&seed, 4)] << (d ? 0 : 4) : 1;
            scene.range.group[d] = d == 2 && used ? 1 : scene.range.group[d];
            scene.range.global[d] =
                scene.range.group[d] * (used ? counts[random_below(&seed, 6)] : 1);
        }
        scene.traits.flags = random_below(&seed, 128) | random_below(&seed, 2) * TRAIT_PACKS;
        scene.fixed_size = random_below(&seed, 2);
        scene.near_buffers = random_below(&seed, 2);
        scene.registers = random_below(&seed, 256);
        scene.lanes = random_below(&seed, 2) << (2 + random_below(&seed, 5));
        scene.rows = scene.lanes > 0;
        for (unsigned round = 0; round < SEARCH_ROUNDS; round++) {
            candidates_find(&scene, round, &found);
            for (unsigned j = 0; j < found.count; j++)
                expect_possible(&scene, &found.at[j].tuning);
            total += found.count;
            if (found.count)
                scene.leader = found.at[random_below(&seed, found.count)].tuning;
        }
    }
    assert_true(total > 30000);
}

TEST(text_that_is_no_tuning_is_refused)
{
    static const char *const wrong[] = {"items",     "items=",        "items=0",   "items=2x",
                                        "items=256", "items=1x1x1x1", "narrow=1",  "fast",
                                        ",",         "block=65536",   "unroll=-1", "unroll=2x2"};
    struct tuning tuning;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(tuning_parse(wrong[i], &tuning));
    assert_true(tuning_parse("block=512,items=1x4,narrow", &tuning));
    assert_true(tuning_equal(
        &tuning, &(struct tuning){.flags = TUNE_NARROW, .block = {512, 1, 1}, .items = {1, 4, 1}}));
}

int main(void)
{
    return RUN(CASE(threads_get_many_work_items_only_while_the_device_stays_full),
               CASE(register_limits_are_the_steps_of_occupancy),
               CASE(a_launch_that_nearly_fits_the_device_gets_the_registers_to_fit),
               CASE(a_launch_that_leaves_the_device_half_empty_gets_the_spare_registers),
               CASE(a_kernel_that_reads_textures_gets_tall_tiles),
               CASE(small_groups_are_packed_along_a_dimension_that_has_enough),
               CASE(warps_are_turned_to_where_addresses_are_close),
               CASE(kernel_with_many_registers_and_its_own_layout_keeps_its_groups),
               CASE(long_loop_is_unrolled_only_a_few_times),
               CASE(every_candidate_fits_its_kernel_and_device_and_has_a_text),
               CASE(text_that_is_no_tuning_is_refused));
}
