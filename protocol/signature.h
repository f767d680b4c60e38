/* What the compiler tells the runtime about a kernel: its interface, and what it does with it. */
#pragma once

#include "base/bytes.h"
#include "devices/target.h"

struct arg_signature {
    enum arg_kind kind;
    uint32_t size;      /* ARG_VALUE: what clSetKernelArg must pass */
    uint32_t alignment; /* ARG_LOCAL: of the type pointed to */
    bool written;       /* ARG_BUFFER, ARG_IMAGE: the IR may write through it */

    /* ARG_BUFFER: the compiler has added it, for the pointer that is `field_offset` bytes into the
     * by-value struct of argument `holder`. Such arguments follow those of the source. */
    bool is_field;
    uint32_t holder, field_offset;

    /* ARG_VALUE: `size` bytes each, 0xff or 0, and alike within each scalar field or lane. */
    const uint8_t *defined;  /* not padding, a pointer, nor the fourth lane of a 3-vector */
    const uint8_t *control;  /* is used as a size, stride, count or switch */
    const uint8_t *integers; /* belongs to an integer; may be NULL */

    /* As clGetKernelArgInfo gives them. */
    const char *name, *type_name;
    uint32_t address_qualifier, access_qualifier, type_qualifier;
};

/* Program-scope variables are in one block, which starts zeroed. If the program has a helper of
 * this name, one work-item of it runs before any other kernel. */
#define INITIALIZER_NAME "tailorcl.initialize"
enum {
    VARIABLES_ALIGNMENT = 128,
    MAX_VARIABLE_SIZE = 1 << 27,
    MAX_VARIABLES_SIZE = 1 << 30, /* the total size; keys assume that it is below 2^31 */
};

/* A range that its group size does not divide is launched in sections: in each dimension the whole
 * groups, then the last one. So every launch that a key describes has uniform groups. */
enum uneven_groups {
    UNEVEN_REFUSED,
    UNEVEN_UNSEEN, /* the kernel cannot tell a section from the whole range */
    /* Sections run a helper, whose name has the kernel's and SECTION_SUFFIX. It requires no group
     * size, and its last argument is a struct whole_range. */
    UNEVEN_NEEDS_HELPER,
};

#define SECTION_SUFFIX ".section"

struct whole_range {
    uint64_t global[3], offset[3], group[3], groups[3];
};

struct kernel_signature {
    const char *name;
    const char *attributes;      /* CL_KERNEL_ATTRIBUTES */
    uint32_t required_group[3];  /* 0 if there is none */
    uint32_t required_sub_group; /* likewise */
    uint32_t wanted_sub_group;   /* for target_sub_group_size() */
    uint64_t local_size;         /* bytes of the `local` variables that it declares or reaches */
    uint64_t private_size;       /* an estimate */
    bool reads_global_size;      /* it reads the global size or the number of groups */
    bool prints, uses_variables;
    enum uneven_groups uneven_groups;
    bool blind_to_groups; /* any group size gives the same result */
    bool may_fuse;        /* nothing in its code is known to rule out fusion */
    /* Why some global access cannot be traced to an argument, for users; "" if all can. */
    const char *hidden_pointers;
    uint32_t arg_count;
    struct arg_signature *args;
};

/* Counts the arguments that the application sets. */
static inline uint32_t signature_declared_args(const struct kernel_signature *signature)
{
    uint32_t count = signature->arg_count;
    while (count && signature->args[count - 1].is_field)
        count--;
    return count;
}

/* Appends the fields of a record. */
void signature_encode(const struct kernel_signature *signature, struct buffer *out);
/* Strings and masks point into `record`. False if it is damaged or memory runs out. */
bool signature_decode(struct bytes record, struct kernel_signature *signature);
/* Frees `args` of a decoded signature. */
void signature_finish(struct kernel_signature *signature);
