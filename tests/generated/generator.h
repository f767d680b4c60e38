/* Random kernels with one right answer: no races, no undefined behaviour, and nothing that shows a
 * NaN's payload. A seed decides the source and the launch. */
#pragma once

#include <stdio.h>

#include "tests/support/test.h"

enum {
    MOST_ITEMS = 512,
    LARGEST_STRIDE = 19,
    INPUT_ELEMENTS = 1 << 14,
    MARGIN_BYTES = 1024,      /* before what a kernel writes in a region */
    REGION_BYTES = 80 * 1024, /* buffers `a` and `b` have two each */
    TALLY_WORDS = 4 * MOST_ITEMS,
};

enum overlap {
    OVERLAP_NONE,
    OVERLAP_SAME_BUFFER,
    OVERLAP_SUB_BUFFER, /* `b` is the second region of `a` */
};

/* The kernel "kSEED" takes, in order:
 *   in, floats, doubles   INPUT_ELEMENTS of 8 bytes each, only read; no signalling NaNs
 *   a, b                  which must not start with NaNs of either size
 *   tally                 TALLY_WORDS
 *   scratch               local, 8 bytes for each work-item
 *   n, m                  32 bits each
 *   given                 a struct of 16 bytes */
struct recipe {
    size_t local[3], global[3], offset[3];
    unsigned dims, group_items, items;
    enum overlap overlap;
    u32 n, m;
};

/* What a program needs once, before its kernels. */
extern const char generated_preamble[];

struct recipe generate_kernel(u32 seed, FILE *source);
