/* Keys, seeds and passwords reach no file under the default settings, and sizes are remembered. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

/* Launches that seemed long would be raced, some of them without their values. */
#define DEFAULTS "TAILORCL_SEARCH TAILORCL_TRACE=trace-%p.json MOCK_LAUNCH_US=20"

enum {
    RUNS = 4,
    LAUNCHES = 24,
    SIDE = 16, /* of the matrices */
};

static const cl_uint4 key = {{0x9f3c71a5, 0x5be2d847, 0xc46a19f3, 0x7d85b32e}};

static const char source[] = SOURCE(
    kernel void table(global uint *out, global const uint *sbox, uint n, uint4 key) {
        uint i = get_global_id(0);
        if (i < n)
            out[i] = sbox[(i ^ key.x) & 255] ^ sbox[key.y >> 24] ^ sbox[(uchar)(i + key.z)] ^
                     sbox[rotate(key.w, i) % 251];
    }

    typedef struct { uint key[4], length; uchar state[256]; } stream;
    void schedule(stream *s) {
        for (uint i = 0, j = 0; i < s->length; i++) {
            j = (j + s->state[i] + s->key[i % 4]) % 256;
            s->state[i] = s->state[j];
        }
    }
    kernel void stream_cipher(global uint *out, global const uint *sbox, uint n, uint4 key) {
        stream s = {{key.x, key.y, key.z, key.w}, n};
        for (uint i = 0; i < 256; i++)
            s.state[i] = sbox[i];
        schedule(&s);
        out[get_global_id(0)] = s.state[get_global_id(0)];
    }

    kernel void generator(global uint *out, global const uint *in, uint n, uint4 seed) {
        uint state = (seed.x ? seed.x : 1) + get_global_id(0), power = 1;
        state = state * 1664525 + 1013904223;
        for (uint exponent = seed.y, base = state; exponent; exponent >>= 1, base *= base)
            if (exponent & 1)
                power *= base;
        out[get_global_id(0)] = in[state % n] + power;
    }

    kernel void guess(global uint *out, global const uint *in, uint n, uint4 hash) {
        uint i = get_global_id(0), mixed = (i * 0x9e3779b1) ^ i >> 7;
        if (i < n && (mixed == hash.x || mixed < hash.y || in[i] == hash.z))
            out[i] = 1;
    }

    kernel void product(global uint *out, global const uint *in, uint n, uint4 key) {
        uint row = get_global_id(0) / n, column = get_global_id(0) % n, sum = 0;
        for (uint k = 0; k < n; k++)
            sum += in[row * n + k] * in[k * n + column];
        out[row * n + column] = sum;
    });

static const char *const kernels[] = {"table", "stream_cipher", "generator", "guess", "product"};

static void use_all(u32 n)
{
    u32 in[N];
    fill(in, N, 1);
    for (size_t i = 0; i < COUNT(kernels); i++) {
        cl_kernel k = kernel_of(source, kernels[i]);
        set_buffer(k, 0, wiped(0));
        set_buffer(k, 1, upload(slot(1), in, N));
        SET(k, 2, n);
        SET(k, 3, key);
        for (int launch = 0; launch < LAUNCHES; launch++)
            run(k, N, GROUP);
    }
}

static void expect_no_key(const char *path)
{
    size_t size;
    const char *contents = read_file(path, &size);
    for (size_t i = 0; i < COUNT(key.s); i++) {
        u32 word = key.s[i], swapped = __builtin_bswap32(word);
        const char *const spellings[] = {text("%08x", word),    text("%08X", word),
                                         text("%08x", swapped), text("%08X", swapped),
                                         text("%u", word),      text("%d", (int)word)};
        bool found = memmem(contents, size, &word, sizeof word) ||
                     memmem(contents, size, &swapped, sizeof swapped);
        for (size_t j = 0; j < COUNT(spellings); j++)
            found |= memmem(contents, size, spellings[j], strlen(spellings[j])) != NULL;
        if (found)
            test_complain("%s holds word %zu of the key", path, i);
    }
}

TEST(keys_reach_no_file_and_sizes_are_folded)
{
    const struct report *report = NULL;
    for (int i = 0; i < RUNS; i++)
        report = scenario_run(on_mock_machine(DEFAULTS), use_all, SIDE);
    EXPECT_LAUNCHES(report, "product", folded(2, SIDE), LAUNCHES, LAUNCHES);
    EXPECT_VARIANTS(report, NULL, "values.3", 0, 0);

    setenv("TAILORCL_CACHE_DIR", scenario_cache(), 1);
    REQUIRE(system(text("'%s/bin/tailorcl' cache export exported >/dev/null", test_prefix())) == 0);
    /* A report and a trace for each run, the export and the history. */
    EXPECT(folder_walk(test_folder(), expect_no_key).files >= 2 * RUNS + 2);
}

/* A modulus steers the kernel as a size does, and only its value tells it from one. */
static void reduce_twice(u32 unused)
{
    (void)unused;
    cl_kernel k = compile(
        "kernel void k(global uint *p, uint modulus) { p[get_global_id(0)] %= modulus; }", "");
    set_buffer(k, 0, wiped(0));
    SET(k, 1, key.s[1]);
    for (int launch = 0; launch < 10 * LAUNCHES; launch++) {
        enqueue(k, N, 0, NULL);
        enqueue(k, N, 0, NULL);
        CL(clFinish(queue));
    }
}

TEST(keys_reach_no_fused_code)
{
    const struct report *report = scenario_run(
        "TAILORCL_SEARCH=off TAILORCL_PLAN=fusion TAILORCL_DUMP_DIR=dumps", reduce_twice, 0);
    EXPECT(report_fusions(report, "launches") > 0);
    EXPECT(folder_walk(test_folder(), expect_no_key).files > 0);
}
