/* The TAILORCL_* variables, read once. A value that makes no sense leaves the default. */
#pragma once

#include <stdint.h>

#include "base/specialization.h"

enum jit_mode {
    JIT_BACKGROUND,
    JIT_EAGER,
};

enum vectorize_mode {
    VECTORIZE_AUTO,
    VECTORIZE_ALWAYS,
};

struct options {
    unsigned log;          /* enum log_level */
    unsigned level;        /* 0 to HIGHEST_LEVEL */
    unsigned jit;          /* enum jit_mode */
    unsigned disabled;     /* SPEC_BITs */
    unsigned vectorize;    /* enum vectorize_mode */
    unsigned vector_bits;  /* 128 times 2 to this power, at most */
    const char *devices;   /* driver names, comma-separated, in lower case and without spaces */
    const char *cache_dir; /* absolute; NULL when there is nowhere to keep a cache */
    uint64_t cache_size;
    const char *report;   /* absolute, or NULL */
    const char *dump_dir; /* absolute, or NULL */
};

const struct options *options(void);

extern const char *const log_level_names[];
