#pragma once

#include "intercept/program/program.h"

struct kernel_arg {
    bool is_set;
    bool is_constant;    /* ARG_VALUE: the application wants its value compiled in */
    size_t value_offset; /* ARG_VALUE: within the kernel's `values` */
    union {
        cl_mem mem; /* not retained, as the specification has it; may be NULL for a buffer */
        size_t local_size;
        uint32_t sampler;
    };
    const void *shared; /* ARG_BUFFER: a pointer into shared virtual memory, in place of `mem` */
    bool may_stray;     /* `shared` need not lead into an allocation */
};

/* The kernel on one back end. All NULL if the program is not built for it. */
struct kernel_part {
    struct build *build;
    const struct kernel_signature *signature;
    struct variant_set *variants;
    struct device_mem *variables;
};

/* The application sets arguments from one thread at a time, so there is no lock. */
struct _cl_kernel {
    struct object base;
    cl_program program;                       /* retained; owns what the parts point to */
    const struct kernel_signature *signature; /* of any part: they agree on the arguments */
    cl_uint declared_args;                    /* those that the application sets */
    struct kernel_arg *args;
    uint8_t *values;
    size_t values_size;
    struct buffer reachable;                      /* the pointers of CL_KERNEL_EXEC_INFO_SVM_PTRS */
    const struct variant *_Atomic latest_variant; /* any thread may launch; NULL before the first */
    struct kernel_part parts[];                   /* by slot */
};

/* These two return the errors of clCreateKernel. */
cl_int kernel_create(cl_program program, const char *name, cl_kernel *out);
cl_int kernel_clone(cl_kernel kernel, cl_kernel *out);
/* Creates one of the helper kernels that the compiler added to the build, for that part's device
 * alone. */
cl_int kernel_create_helper(cl_program program, struct program_part *part, size_t index,
                            cl_kernel *out);

/* Finds the helper kernel that runs the sections of a kernel with UNEVEN_NEEDS_HELPER. */
cl_int kernel_section_helper(cl_kernel kernel, unsigned slot, struct kernel_part *out);
size_t kernel_max_group_items(const struct kernel_part *part, const struct device *device);

/* Bytes of local memory, with the arguments as they are set now. */
cl_ulong kernel_local_size(cl_kernel kernel, const struct kernel_part *part);
