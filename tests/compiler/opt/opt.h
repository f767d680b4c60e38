/* tailorcl-opt: runs named passes on one file, and prints the IR or analyses of it.
 * docs/contributing.md describes its use.
 *
 * A new analysis gets a printer in analyses.c, and a test in tests/compiler/ir/analyses/. */
#pragma once

#include "cli/launch_facts.h"
#include "compiler/pipeline/compilation.h"

/* key.c: the options that describe a launch. Those of `tailorcl compile` give the key of an
 * ordinary launch, and the others change that key. */
struct key_options {
    struct launch_facts facts;
    const char *assume;   /* the only specializations to keep, or NULL */
    const char *overlap;  /* the indices of the buffers that overlap, or NULL */
    const char *table;    /* "INDEX=N,...", or NULL */
    const char *images;   /* "INDEX=HEX,...", or NULL */
    const char *bytes;    /* "INDEX=HEX", or NULL */
    unsigned flags;       /* key_flags */
    bool trusts_pointers; /* the key is derived as if the kernel hid no pointer */
};

/* Builds the key for the job's kernel in the unit's module. Returns false after logging why not. */
bool key_from_options(const struct key_options *options, const struct job *job, struct unit *unit,
                      struct buffer *key);

/* fusion.c: replaces the unit's module by one whose kernel is fused from the launches of --fuse,
 * and prints the outcome. Returns whether there is such a kernel. */
bool fuse_from_options(const char *text, struct key_options *options, struct job *job,
                       struct unit *unit, struct pass_controls controls);

/* analyses.c: what --print can show about a kernel. A row without a name ends the table. */
struct printer {
    const char *name;
    void (*print)(struct pass_state *state);
};

extern const struct printer printers[];
