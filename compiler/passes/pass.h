/* Passes, the tables that list them, and the runner. docs/architecture.md lists the stages, and
 * docs/contributing.md the steps that add a pass. */
#pragma once

#include "compiler/analysis/build_settings.h"
#include "compiler/analysis/grouping.h"
#include "compiler/workgroup/grid.h"
#include "compiler/workgroup/tile.h"
#include "devices/cpu_code.h"
#include "protocol/idioms.h"
#include "protocol/key.h"

/* What passes may know about a kind of target. `struct target` describes the particular device. */
struct capabilities {
    bool is_gpu;                  /* the hardware runs work-items as threads of its own */
    bool fuses_across_statements; /* the vendor's compiler does so, and programs expect it */
    bool saturates_conversions;   /* from floating point to integer, in hardware */
    const char *image_library;    /* the data file that has the image functions */

    /* The rest is for GPUs. Budgets are in instructions after unrolling. The one for arrays is
     * larger, because a private array stays in registers only if its loops are unrolled. */
    const char *barrier; /* the function that barriers are lowered to */
    unsigned warp_size;  /* 0 unless a cheaper barrier can be asked for within one warp */
    bool has_waves;      /* it lowers the exchanges that builtins/sub_groups.cl asks for */
    bool limits_registers;
    unsigned rewritings; /* the tuning_flags that the target's own passes carry out */
    unsigned unroll_budget, array_unroll_budget;
};

/* What the runner does besides running passes. Zero-initialized means nothing. */
struct pass_controls {
    bool verify;           /* check the IR after each pass */
    const char *skip;      /* the names of passes to leave out, separated by spaces; may be NULL */
    const char *dump_stem; /* the path of dumps, less their endings; NULL or "" for none */
};

/* All that a pass is given. */
struct pass_state {
    struct unit *unit; /* holds the module, and the log of errors */
    const struct target *target;
    const struct capabilities *capabilities; /* NULL in the front end */
    const struct variant_key *key;           /* NULL in the front end, and while canonicalizing */
    const char *name;                        /* the kernel's in the source, for the log */
    struct pass_controls controls;

    /* Why a pass has given up, or NULL. The runner then leaves the tables, up to the caller that
     * has another way to go on. Unlike an error, this does not fail the job. */
    const char *declined;

    /* The front end's state. */
    struct {
        const char *const *options; /* the build options */
        size_t option_count;
        bool had_generic_pointers, has_pointer_fields;
        uint64_t variables_size;
    } program;

    /* What the user has asked for. */
    struct build_settings settings;
    const char *extra_passes; /* the toolset's, as for `opt -passes`; may be NULL */
    bool always_vectorize;    /* even where the cost model expects no gain */

    /* The kernel, and what is known about it. */
    LLVMValueRef kernel; /* named TARGET_ENTRY; a pass that changes its type replaces it */
    unsigned arg_count;  /* of its own parameters, which come before any that passes append */
    /* See summary.h. */
    bool prints, uses_variables, has_barrier, communicates, hidden_pointers, hidden_constants;
    bool listens;    /* see exchanges.h; fold_tables() sets it, while fences are in sight */
    bool is_section; /* it is the helper of UNEVEN_NEEDS_HELPER */
    bool is_fused;   /* it is made of kernels that have been canonicalized and prepared */
    unsigned generic_accesses; /* those whose address space could not be inferred */
    bool tags_pointers;        /* generic pointers carry their address space at run time */
    struct grouping grouping;
    unsigned wave_size; /* the width of the waves that the kernel must run in, or 0 for any */
    /* With TUNE_WARP: if not 0, a barrier is only for its aligned run of this many lanes. */
    unsigned barrier_lanes;

    /* Facts from the key that take effect when the target lowers the kernel. */
    struct grid_facts grid;
    bool local_sizes_known;

    /* What is reported to the runtime. */
    unsigned applied;     /* SPEC_BITs of the specializations that changed something */
    unsigned idioms;      /* IDIOM_BITs of those that were found */
    struct tuning tuning; /* as wanted; from fit-tuning on, as much of it as is carried out */
    struct traits traits;

    /* The vectorizer's state. Costs are in cycles for each work-item. */
    struct {
        struct tile tile;
        unsigned widest;        /* the most lanes that the kernel's size and private memory allow */
        double cost_as_written; /* before its short vectors were split */
        double discount;        /* the share of the split code's cost that the original had */
        double cost;            /* with `tile` */
        bool reshaped;          /* the code has changed since `tile` was chosen */
        const char *obstacle;   /* why the kernel is not vectorized, for users */
    } vectors;
    /* On a CPU: a function with the kernel's parameters that does a whole group, or NULL. */
    LLVMValueRef group_function;
    struct cpu_code_header cpu_needs; /* what the driver must provide for the code */
    struct footprint_access footprint[FOOTPRINT_MOST_ACCESSES];
    LLVMValueRef group_counter; /* GRID_STRIDE_GROUPS or NULL, once the module is final */

    LLVMTargetMachineRef machine; /* owned; NULL where another compiler generates the code */
    void *toolchain;              /* the target's own */
};

/* A row of a table. A row without a name ends the table. */
struct pass {
    const char *name;

    /* What it does: one of these four. It fails by unit_fail(), and gives up by `declined`. */
    void (*run)(struct pass_state *state);
    void (*on_function)(struct pass_state *state, LLVMValueRef function); /* each with a body */
    const char *llvm;         /* LLVM's passes, as for `opt -passes` */
    const struct pass *table; /* a table of further passes; if there is a `run`, that runs it */

    /* It runs only if the key assumes all these SPEC_BITs, and `when`, if any, returns true. */
    bool (*when)(const struct pass_state *state);
    unsigned assumes;

    bool hides_key;   /* its result must be the same for all variants, so it sees no key */
    const char *dump; /* the ending of a dump of the IR that is written after it */
};

/* These return false if a pass has failed or declined. Each pass's time is logged as debug. */
bool pass_run(struct pass_state *state, const struct pass *pass);
bool passes_run(struct pass_state *state, const struct pass *table);

/* Runs LLVM's passes with the target's cost model, if there is one. */
void pass_run_llvm(struct pass_state *state, const char *pipeline);
/* Logs the time since `start`, which is from clock_now(). */
void pass_log_time(const struct pass_state *state, const char *what, uint64_t start);

bool pass_dumps(const struct pass_state *state);
/* Writes a file at the dump stem, if there is one. */
void pass_dump(const struct pass_state *state, const char *ending, struct bytes contents);
void pass_dump_ir(const struct pass_state *state, const char *ending);

static inline void pass_note_applied(struct pass_state *state, enum specialization what,
                                     bool changed)
{
    state->applied |= changed ? SPEC_BIT(what) : 0;
}

static inline void pass_note_idiom(struct pass_state *state, enum idiom idiom, bool found)
{
    state->idioms |= found ? IDIOM_BIT(idiom) : 0;
}

/* Conditions that several tables use. */
bool is_optimized(const struct pass_state *state);
bool has_relaxed_maths(const struct pass_state *state);
