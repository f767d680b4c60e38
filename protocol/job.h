/* Jobs for the compiler process, and their results. Both travel as records (base/record.h), and a
 * result's bytes are also its cache entry. Decoded structs point into the record. */
#pragma once

#include "base/hash.h"
#include "devices/target.h"
#include "protocol/key.h"
#include "protocol/signature.h"

enum job_kind {
    JOB_COMPILE, /* `source` to IR */
    JOB_LINK,    /* `inputs`, IR from earlier jobs of this or an older release, to one module */
    JOB_VARIANT, /* one kernel of the executable IR in `inputs[0]` to target code */
    JOB_EXIT,    /* no work: says that the application is ending */
};

struct job_header {
    const char *name;
    struct bytes text;
};

enum {
    MAX_FUSED = 64, /* launches in one fused kernel */
    UNBOUND = UINT16_MAX,
};

/* What a member gets for one of its arguments. */
struct binding {
    uint16_t param; /* of the fused kernel, or UNBOUND if the key has all of the value */
    /* 1 if nothing after the last member reads what this one stores through the argument. */
    uint16_t is_dead;
};

/* One of the launches that a fused kernel stands for. All have the same group size and no offset.
 * Buffers are smaller than 2^31 bytes, and those of different parameters overlap only if no member
 * writes either. */
struct job_member {
    size_t input;
    const char *kernel;
    const struct variant_key *key;  /* has the group size, the global size, and perhaps values */
    const struct binding *bindings; /* one for each argument */
};

struct job {
    struct target target;
    enum job_kind kind;

    bool insists; /* JOB_VARIANT: vectorize even where that is expected to be slower */
    /* JOB_COMPILE and JOB_LINK. An executable must define all that it uses, or find it among the
     * built-in functions, and its result describes its kernels. */
    bool executable;
    /* Checked build options, one each, with values joined: "-DN=1", "-Imy dir", "-cl-std=CL1.2". */
    const char **options;
    size_t option_count;

    /* JOB_COMPILE */
    struct bytes source;
    const char *folder;         /* what relative paths start from */
    struct job_header *headers; /* clCompileProgram's; found before any file */
    size_t header_count;

    /* JOB_LINK and JOB_VARIANT */
    struct bytes *inputs;
    size_t input_count;

    /* JOB_VARIANT */
    const char *kernel;
    const struct variant_key *key;
    /* If there are members, the kernel is not among the inputs: it is made by fusing them, `kernel`
     * is only a name for it, and `key` describes its parameters. */
    struct job_member *members;
    size_t member_count;

    /* The toolset's, or NULL. job_name() sets them. */
    const char *clang_flags; /* JOB_COMPILE */
    const char *passes;      /* JOB_VARIANT */

    /* These do not change the result. */
    struct hash entry;     /* where the compiler stores a successful result in the cache */
    const char *dump_stem; /* path, less its ending, for IR and target code; "" for no dumps */
    const char *assembler; /* JOB_VARIANT: the device's, for RESULT_NATIVE; NULL or "" for none */

    /* For the scheduler. These do not change the result either. */
    uint64_t worth; /* Higher goes first. 0 marks a guess, which is of no use after this run. */
    uint64_t expected_ns;  /* processor time */
    uint64_t allowance_ns; /* JOB_EXIT: processor time that background jobs may still use */
    bool waits;            /* JOB_EXIT: the application stays until the answer comes */
    bool in_background;
    bool is_expendable; /* a rival that is given up if it takes far longer than expected */
};

/* The name of the job's claim (cache/claim.h). A background job may wait long for a processor, so
 * it has a claim of its own, which holds up no application that needs the result now. */
struct hash job_claim_name(const struct job *job);

void job_encode(const struct job *job, struct buffer *out);
bool job_decode(struct bytes record, struct job *job);
/* Frees the arrays of a decoded job. */
void job_finish(struct job *job);

enum result_tag {
    RESULT_OK = 1,   /* number: 1 on success */
    RESULT_LOG,      /* string: the build log */
    RESULT_TIME,     /* number: nanoseconds of processor time that the job took */
    RESULT_IR,       /* bitcode; equal inputs give equal bytes */
    RESULT_KERNEL,   /* a kernel_signature; repeats */
    RESULT_STRING,   /* a string that printf records refer to; repeats, in order of index */
    RESULT_LOOKUP,   /* a record of lookup_tags for each path that the front end tried; repeats */
    RESULT_FLEETING, /* number: 1 if it must not be cached, as after __TIME__ */
    RESULT_CODE,     /* see enum target_kind */
    RESULT_APPLIED,  /* number: SPEC_BITs of the passes that changed something */
    RESULT_LANES,    /* number: the work-items in a row of a vector; 0 if it is not vectorized */
    RESULT_ROWS,     /* number */
    RESULT_NOT_VECTORIZED, /* string: why, if the key asked for it */
    RESULT_TUNING,         /* a struct tuning: as much of the key's as was carried out */
    RESULT_TRAITS,         /* a struct traits */
    RESULT_HELPER,    /* the kernel_signature of a kernel that is not the application's; repeats */
    RESULT_VARIABLES, /* number: bytes of the block of program-scope variables */
    RESULT_GENERIC_ACCESSES, /* number: accesses whose address space was not inferred */
    RESULT_NATIVE,           /* optional: RESULT_CODE, assembled; the driver may still refuse it */
    RESULT_DROPPED, /* number: 1 if there was no time for the job; the result has nothing else */
    RESULT_IDIOMS,  /* number: IDIOM_BITs */
    /* Unless all members can be fused, the result has no code, and these two in turn. The first is
     * a number, of the members in a row that can. The second says why the next one cannot join
     * them, or is "" at the end. The next row starts with that member, or after it if this row is
     * empty.
     */
    RESULT_FUSIBLE,
    RESULT_NOT_FUSED,
    RESULT_FUSED_RANGE, /* uint64_t[3]: the global size to launch the fused kernel with */
};

/* A cached result of JOB_COMPILE holds only while all its lookups turn out the same. */
enum lookup_tag {
    LOOKUP_PATH = 1, /* string; relative if the options or the source gave it so */
    LOOKUP_FOUND,    /* number: a lookup_outcome */
    LOOKUP_HASH,     /* LOOKUP_FILE: hash_bytes() of the contents */
};

enum lookup_outcome {
    LOOKUP_NOTHING,
    LOOKUP_FILE,
    LOOKUP_FOLDER,
};
