/* The options: the TAILORCL_* variables over the settings files, read once. base/options.c has
 * their table. A value that is not understood is reported and left out. */
#pragma once

#include <stdint.h>

#include "base/specialization.h"

enum jit_mode {
    JIT_BACKGROUND,
    JIT_EAGER,
};

enum background_mode {
    BACKGROUND_IDLE,
    BACKGROUND_ALWAYS,
};

enum vectorize_mode {
    VECTORIZE_AUTO,
    VECTORIZE_ALWAYS,
};

enum search_mode {
    SEARCH_PRUNED,
    SEARCH_EXHAUSTIVE,
    SEARCH_OFF,
};

/* Paths are absolute. Text and paths that are not set are NULL. */
struct options {
    unsigned log;        /* enum log_level */
    unsigned level;      /* 0 to HIGHEST_LEVEL */
    unsigned jit;        /* enum jit_mode */
    unsigned background; /* enum background_mode */
    unsigned disabled;   /* SPEC_BITs */
    unsigned vectorize;  /* enum vectorize_mode */
    unsigned search;     /* enum search_mode */
    const char *tuning;
    unsigned plan;         /* SPEC_BITs, shifted right by SPEC_BATCHES */
    unsigned vector_bits;  /* the widest vectors have 128 << vector_bits bits */
    unsigned hidden;       /* 1 if loaders are to see no platform */
    const char *devices;   /* driver names, comma-separated, in lower case and without spaces */
    const char *cache_dir; /* NULL when there is nowhere to keep a cache */
    const char *cache_base;
    uint64_t cache_size;
    uint64_t compile_ns, compile_memory;
    const char *report, *trace;
    unsigned perf_map; /* 0 or 1 */
    const char *dump_dir;
    const char *settings;
    const char *toolset;
    const char *compiler, *flags, *passes; /* the toolset's */
};

const struct options *options(void);
/* Returns the options with the settings' sections for this kernel applied. */
struct options options_for_kernel(const char *name);

/* A line for each setting that was not understood or cannot work. They are logged as warnings. */
const char *options_complaints(void);

extern const char *const log_level_names[];
