/* Reads, writes, copies and fills, plain and rectangular. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"

enum {
    BYTES = 1024,
    LARGEST_PATTERN = 128,
};

static const size_t corner[3] = {0};

static cl_mem small_buffer(void)
{
    return buffer_with(0, BYTES / sizeof(u32), NULL);
}

static void expect_bytes(cl_mem buffer, const uint8_t *want, size_t count, const char *when)
{
    uint8_t *got = allocate(count);
    CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count, got, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        if (got[i] != want[i])
            test_fail("%s: byte %zu is 0x%02x, want 0x%02x", when, i, got[i], want[i]);
    free(got);
}

DEVICE_TEST(blocking_write_frees_the_host_memory)
{
    enum {
        WORDS = 5 << 20 | 1
    };
    u32 *host = allocate(WORDS * sizeof(u32));
    fill(host, WORDS, 1);
    cl_mem buffer = upload(buffer_with(0, WORDS, NULL), host, WORDS);
    fill_untouched(host, WORDS);
    cl_mem copy = buffer_with(0, WORDS, NULL);
    CL(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, WORDS * sizeof(u32), 0, NULL, NULL));
    CL(clFinish(queue));
    fill(host, WORDS, 1);
    expect(copy, host, WORDS);
    CL(clReleaseMemObject(buffer));
    CL(clReleaseMemObject(copy));
    free(host);
}

DEVICE_TEST(write_takes_what_an_earlier_read_brought)
{
    static u32 start[SLOT_WORDS], staging[SLOT_WORDS];
    fill(start, SLOT_WORDS, 2);
    cl_mem from = upload(slot(0), start, SLOT_WORDS), to = wiped(1);
    CL(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, sizeof staging, staging, 0, NULL, NULL));
    CL(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, sizeof staging, staging, 0, NULL, NULL));
    expect(to, start, SLOT_WORDS);
}

DEVICE_TEST(fill_takes_every_pattern_size_and_copies_the_pattern)
{
    uint8_t model[BYTES], pattern[LARGEST_PATTERN];
    for (size_t size = 1; size <= LARGEST_PATTERN; size *= 2) {
        memset(model, 0, sizeof model);
        cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, BYTES / sizeof(u32), model);
        cl_event gate = closed_gate();
        for (size_t i = 0; i < size; i++)
            pattern[i] = i + 1;
        for (size_t i = size; i < 6 * size; i++)
            model[i] = pattern[i % size];
        CL(clEnqueueFillBuffer(queue, buffer, pattern, size, size, 5 * size, 1, &gate, NULL));
        memset(pattern, 0xff, sizeof pattern);
        CL(clSetUserEventStatus(gate, CL_COMPLETE));
        expect_bytes(buffer, model, BYTES, text("pattern of %zu", size));
        CL(clReleaseMemObject(buffer));
    }
}

/* A GPU's driver writes the first repeats, and doubles them by copying. */
DEVICE_TEST(a_large_fill_repeats_a_long_pattern_to_its_end)
{
    const u32 pattern[] = {1, 2, 3, 4};
    const size_t words = COUNT(pattern) * 100001, first = COUNT(pattern), all = words + 2 * first;
    u32 *model = allocate(all * sizeof *model);
    cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, all, model);
    for (size_t i = 0; i < words; i++)
        model[first + i] = pattern[i % COUNT(pattern)];
    CL(clEnqueueFillBuffer(queue, buffer, pattern, sizeof pattern, sizeof pattern,
                           words * sizeof *model, 0, NULL, NULL));
    expect(buffer, model, all);
}

DEVICE_TEST(bad_ranges_and_pointers_are_refused)
{
    static const size_t ranges[][2] = {
        {0, BYTES + 4}, {BYTES, 4}, {SIZE_MAX - 3, 8}, {8, SIZE_MAX - 3}};
    static uint8_t host[2 * BYTES];
    cl_mem a = small_buffer(), b = slot(0);
    for (size_t i = 0; i < COUNT(ranges); i++) {
        size_t at = ranges[i][0], size = ranges[i][1];
        FAILS(CL_INVALID_VALUE,
              clEnqueueReadBuffer(queue, a, CL_TRUE, at, size, host, 0, NULL, NULL));
        FAILS(CL_INVALID_VALUE,
              clEnqueueWriteBuffer(queue, a, CL_TRUE, at, size, host, 0, NULL, NULL));
        FAILS(CL_INVALID_VALUE, clEnqueueCopyBuffer(queue, a, b, at, 0, size, 0, NULL, NULL));
        FAILS(CL_INVALID_VALUE, clEnqueueCopyBuffer(queue, b, a, 0, at, size, 0, NULL, NULL));
        FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, host, 4, at, size, 0, NULL, NULL));
    }
    FAILS(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 4, NULL, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, a, CL_TRUE, 0, 4, NULL, 0, NULL, NULL));
    FAILS(CL_INVALID_MEM_OBJECT,
          clEnqueueReadBuffer(queue, NULL, CL_TRUE, 0, 4, host, 0, NULL, NULL));
    FAILS(CL_INVALID_MEM_OBJECT,
          clEnqueueCopyBuffer(queue, a, (cl_mem)queue, 0, 0, 4, 0, NULL, NULL));
}

DEVICE_TEST(bad_fill_patterns_are_refused)
{
    uint8_t pattern[2 * LARGEST_PATTERN] = {0};
    cl_mem a = small_buffer();
    FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, NULL, 4, 0, 4, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, pattern, 0, 0, 4, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, pattern, 3, 0, 6, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, pattern, 256, 0, 256, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, pattern, 4, 2, 4, 0, NULL, NULL));
    FAILS(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, a, pattern, 4, 0, 6, 0, NULL, NULL));
}

DEVICE_TEST(overlapping_copies_are_refused)
{
    size_t unit = sub_buffer_stride(1), bytes = unit * sizeof(u32);
    cl_mem a = slot(0), low = sub_buffer(a, 0, 0, 2 * unit),
           high = sub_buffer(a, 0, unit, 2 * unit);
    FAILS(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, a, a, 0, 15, 16, 0, NULL, NULL));
    FAILS(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, a, a, 15, 0, 16, 0, NULL, NULL));
    FAILS(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, low, high, bytes, 0, 4, 0, NULL, NULL));
    CL(clEnqueueCopyBuffer(queue, a, a, 0, 16, 16, 0, NULL, NULL));
    CL(clEnqueueCopyBuffer(queue, low, high, 0, 0, bytes, 0, NULL, NULL));
    CL(clFinish(queue));
}

static cl_int copy_columns(cl_mem buffer, size_t to_x, size_t to_y)
{
    size_t to[3] = {to_x, to_y, 0}, region[3] = {8, 4, 1};
    return clEnqueueCopyBufferRect(queue, buffer, buffer, corner, to, region, 16, 0, 16, 0, 0, NULL,
                                   NULL);
}

DEVICE_TEST(rectangles_may_interleave_but_not_overlap)
{
    uint8_t model[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        model[i] = i;
    cl_mem buffer = buffer_with(CL_MEM_COPY_HOST_PTR, BYTES / sizeof(u32), model);
    FAILS(CL_MEM_COPY_OVERLAP, copy_columns(buffer, 7, 0));
    FAILS(CL_MEM_COPY_OVERLAP, copy_columns(buffer, 0, 3));
    CL(copy_columns(buffer, 8, 0));
    for (size_t row = 0; row < 4; row++)
        memcpy(model + 16 * row + 8, model + 16 * row, 8);
    expect_bytes(buffer, model, BYTES, "after the copy");
}

DEVICE_TEST(bad_rectangles_are_refused)
{
    static const struct {
        size_t origin[3], region[3], row, slice;
    } bad[] = {
        {{0}, {0, 1, 1}, 0, 0},
        {{0}, {1, 0, 1}, 0, 0},
        {{0}, {1, 1, 0}, 0, 0},
        {{0}, {8, 2, 1}, 7, 0},
        {{0}, {8, 2, 2}, 8, 8},
        {{0}, {32, 33, 1}, 0, 0},
        {{1, 0, 0}, {32, 32, 1}, 0, 0},
        {{0, 0, 1}, {32, 32, 1}, 0, 0},
        {{0, SIZE_MAX / 16 + 1, 0}, {8, 1, 1}, 16, 0},
        {{0}, {8, 3, 1}, SIZE_MAX / 2 + 1, 0},
    };
    static uint8_t host[4 * BYTES];
    cl_mem a = small_buffer();
    for (size_t i = 0; i < COUNT(bad); i++) {
        const size_t *origin = bad[i].origin, *region = bad[i].region;
        size_t row = bad[i].row, slice = bad[i].slice;
        cl_int read = clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, corner, region, row, slice,
                                              0, 0, host, 0, NULL, NULL);
        cl_int write = clEnqueueWriteBufferRect(queue, a, CL_TRUE, origin, corner, region, row,
                                                slice, 0, 0, host, 0, NULL, NULL);
        cl_int copy = clEnqueueCopyBufferRect(queue, slot(0), a, corner, origin, region, 0, 0, row,
                                              slice, 0, NULL, NULL);
        if (read != CL_INVALID_VALUE || write != CL_INVALID_VALUE || copy != CL_INVALID_VALUE)
            test_complain("rectangle %zu: read gave %d, write %d, copy %d", i, read, write, copy);
    }
    FAILS(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, a, CL_TRUE, corner, corner, NULL, 0, 0,
                                                    0, 0, host, 0, NULL, NULL));
}

/* Random transfers on a buffer of each kind and a sub-buffer of each, against a host model. */

enum {
    ROOTS = 3,
    ROOT_BYTES = 8192,
    PART_BYTES = 4096, /* holds any random box */
    STEPS = 400,
};

struct buffer_view {
    cl_mem buffer;
    uint8_t *model;
    size_t size;
};

struct rectangle {
    size_t origin[3], row, slice;
};

struct transfer_walk {
    u64 random;
    struct buffer_view views[2 * ROOTS]; /* a root, then its sub-buffer */
    uint8_t host[ROOT_BYTES];            /* new random bytes at each step */
};

static size_t pick(struct transfer_walk *walk, size_t limit)
{
    return random_below(&walk->random, limit);
}

static struct rectangle random_box(struct transfer_walk *walk, const size_t region[3])
{
    struct rectangle box;
    for (size_t d = 0; d < 3; d++)
        box.origin[d] = pick(walk, 3);
    box.row = box.origin[0] + region[0] + pick(walk, 9);
    box.slice = box.row * (box.origin[1] + region[1] + pick(walk, 3));
    return box;
}

static size_t row_start(struct rectangle box, size_t y, size_t z)
{
    return box.origin[0] + (box.origin[1] + y) * box.row + (box.origin[2] + z) * box.slice;
}

static void copy_box(uint8_t *to, struct rectangle to_box, const uint8_t *from,
                     struct rectangle from_box, const size_t region[3])
{
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memcpy(to + row_start(to_box, y, z), from + row_start(from_box, y, z), region[0]);
}

static void rectangle_step(struct transfer_walk *walk, struct buffer_view a, struct buffer_view b)
{
    size_t region[3];
    region[0] = 1 + pick(walk, 40);
    region[1] = 1 + pick(walk, 6);
    region[2] = 1 + pick(walk, 4);
    struct rectangle p = random_box(walk, region), q = random_box(walk, region);
    uint8_t want[ROOT_BYTES];
    switch (pick(walk, 3)) {
    case 0:
        CL(clEnqueueWriteBufferRect(queue, a.buffer, CL_TRUE, p.origin, q.origin, region, p.row,
                                    p.slice, q.row, q.slice, walk->host, 0, NULL, NULL));
        copy_box(a.model, p, walk->host, q, region);
        break;
    case 1:
        CL(clEnqueueCopyBufferRect(queue, b.buffer, a.buffer, q.origin, p.origin, region, q.row,
                                   q.slice, p.row, p.slice, 0, NULL, NULL));
        copy_box(a.model, p, b.model, q, region);
        break;
    default:
        memcpy(want, walk->host, sizeof want);
        copy_box(want, q, a.model, p, region);
        CL(clEnqueueReadBufferRect(queue, a.buffer, CL_TRUE, p.origin, q.origin, region, p.row,
                                   p.slice, q.row, q.slice, walk->host, 0, NULL, NULL));
        REQUIRE(memcmp(walk->host, want, sizeof want) == 0);
    }
}

static void map_step(struct transfer_walk *walk, struct buffer_view a, size_t at, size_t size)
{
    static const cl_map_flags kinds[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags flags = kinds[pick(walk, COUNT(kinds))];
    void *mapped =
        CREATE(clEnqueueMapBuffer, queue, a.buffer, CL_TRUE, flags, at, size, 0, NULL, NULL);
    REQUIRE(flags == CL_MAP_WRITE_INVALIDATE_REGION || memcmp(mapped, a.model + at, size) == 0);
    if (flags != CL_MAP_READ)
        memcpy(a.model + at, memcpy(mapped, walk->host, size), size);
    CL(clEnqueueUnmapMemObject(queue, a.buffer, mapped, 0, NULL, NULL));
}

static void fill_step(struct transfer_walk *walk, struct buffer_view a, size_t at, size_t size)
{
    size_t pattern = (size_t)1 << pick(walk, 8);
    at -= at % pattern;
    size = size < pattern ? pattern : size - size % pattern;
    CL(clEnqueueFillBuffer(queue, a.buffer, walk->host, pattern, at, size, 0, NULL, NULL));
    for (size_t i = 0; i < size; i++)
        a.model[at + i] = walk->host[i % pattern];
}

static void random_step(struct transfer_walk *walk)
{
    size_t root = pick(walk, ROOTS), other = (root + 1 + pick(walk, ROOTS - 1)) % ROOTS;
    struct buffer_view a = walk->views[2 * root + pick(walk, 2)];
    struct buffer_view b = walk->views[2 * other + pick(walk, 2)];
    size_t size = 1 + pick(walk, pick(walk, 2) ? 64 : PART_BYTES);
    size_t at = pick(walk, a.size - size + 1), from = pick(walk, b.size - size + 1);
    for (size_t i = 0; i < ROOT_BYTES; i++)
        walk->host[i] = pick(walk, 256);
    switch (pick(walk, 7)) {
    case 0:
        CL(clEnqueueWriteBuffer(queue, a.buffer, CL_TRUE, at, size, walk->host, 0, NULL, NULL));
        memcpy(a.model + at, walk->host, size);
        break;
    case 1:
        CL(clEnqueueReadBuffer(queue, a.buffer, CL_TRUE, at, size, walk->host, 0, NULL, NULL));
        REQUIRE(memcmp(walk->host, a.model + at, size) == 0);
        break;
    case 2:
        CL(clEnqueueCopyBuffer(queue, b.buffer, a.buffer, from, at, size, 0, NULL, NULL));
        memcpy(a.model + at, b.model + from, size);
        break;
    case 3:
        fill_step(walk, a, at, size);
        break;
    case 4:
        map_step(walk, a, at, size);
        break;
    default:
        rectangle_step(walk, a, b);
    }
}

static void random_walk(u64 seed)
{
    static const cl_mem_flags kinds[ROOTS] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                              CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    struct transfer_walk walk = {.random = seed};
    size_t first = sub_buffer_stride(1);
    REQUIRE(first * sizeof(u32) + PART_BYTES <= ROOT_BYTES);
    for (size_t i = 0; i < ROOTS; i++) {
        cl_mem root = buffer_with(kinds[i], ROOT_BYTES / sizeof(u32), allocate(ROOT_BYTES));
        uint8_t *model = allocate(ROOT_BYTES);
        walk.views[2 * i] = (struct buffer_view){root, model, ROOT_BYTES};
        walk.views[2 * i + 1] =
            (struct buffer_view){sub_buffer(root, 0, first, PART_BYTES / sizeof(u32)),
                                 model + first * sizeof(u32), PART_BYTES};
    }
    for (int step = 1; step <= STEPS; step++) {
        random_step(&walk);
        for (size_t i = 0; step % 20 == 0 && i < COUNT(walk.views); i++)
            expect_bytes(walk.views[i].buffer, walk.views[i].model, walk.views[i].size,
                         text("seed %ju, step %d, view %zu", (uintmax_t)seed, step, i));
    }
    for (size_t i = 0; i < COUNT(walk.views); i++)
        CL(clReleaseMemObject(walk.views[i].buffer));
}

DEVICE_TEST(random_transfers_match_a_host_model)
{
    for (u64 seed = 1; seed <= 8; seed++)
        random_walk(seed);
}
