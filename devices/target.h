/* What a driver and the compiler agree on: the description of a target, and the way that compiled
 * kernels take their arguments.
 *
 * A module holds one kernel, named TARGET_ENTRY, or in PTX as devices/cuda/entry.h says. Every
 * variant of a kernel takes:
 *   1. the kernel's own arguments, in order. On GPU targets a `local` pointer is a 32-bit byte
 *      offset into the launch's dynamic local memory. On all targets a sampler is its 32 bits (enum
 *      sampler_bits), and an image is a global pointer to a struct image_descriptor, which stays
 *      the same for as long as the image lives. On NVPTX that names texture and surface objects,
 *      except for an image of a buffer, and is usually passed by value
 * (devices/cuda/descriptors.h); otherwise it has the address of the pixels;
 *   2. if the kernel prints, a global pointer to a struct printf_buffer;
 *   3. if it uses program-scope variables, a global pointer to their block;
 *   4. on SPIR-V, if it has `local` arguments, a pointer to the dynamic local memory;
 *   5. on GPU targets, a struct launch_block by value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/checked.h"

#define TARGET_ENTRY "tailored"

/* SPIR-V cannot say how floats are to be computed. A string in the module that starts with this
 * goes on with the options that the driver's compiler is to be given. With its NUL, it fits the
 * size. */
#define SPIRV_FLAGS_MARK "tailorcl options:"
#define SPIRV_FLAGS_SIZE 96

enum target_kind {
    TARGET_CPU,    /* code is as devices/cpu_code.h describes */
    TARGET_NVPTX,  /* code is PTX text */
    TARGET_AMDGPU, /* code is a linked code object */
    TARGET_SPIRV,  /* code is a SPIR-V module for OpenCL */
};

/* A processor's SIMD instructions. */
struct vector_unit {
    uint32_t bytes; /* of a register; 0 where the hardware runs work-items in lanes itself */
    uint32_t registers;
    bool predicated;      /* any access, a gather too, takes a mask at little cost */
    const char *features; /* LLVM's names for what gives it these, as in "+avx2,+fma" */
};

struct target {
    enum target_kind kind;
    /* The card's, even if LLVM is older: "sm_90", "gfx90a:xnack-". For a CPU and for SPIR-V it only
     * names cache entries. */
    const char *processor;
    /* The path of libdevice, or "" for none. Folders that may hold ROCm's device libraries, best
     * first, separated by colons. */
    const char *library;
    const char *identity; /* versions of the driver and of `library`; only names cache entries */
    const char *features; /* OpenCL C extensions and features, space-separated */
    uint32_t max_group_items;
    uint32_t compute_units;  /* for NVPTX */
    bool fused_multiply_add; /* the hardware has it */
    struct vector_unit vectors;
    /* The version of AMDGPU's code objects. For NVPTX, the newest PTX that the driver takes: 74 for
     * 7.4, or 0 for any. */
    uint32_t code_version;
    /* For AMDGPU and SPIR-V: the sum of the widths in which the hardware can run work-items, each a
     * power of two. With 0, sub-groups have one work-item. */
    uint32_t wave_sizes;
};

static inline bool target_has(const struct target *target, const char *feature)
{
    return list_has_word(target->features, feature);
}

/* Returns the sum of the sizes that sub-groups can have. */
static inline uint32_t target_sub_group_sizes(const struct target *target)
{
    return target->kind == TARGET_NVPTX ? 32
           : target->kind == TARGET_CPU ? 127
           : target->wave_sizes         ? target->wave_sizes
                                        : 1;
}

static inline uint32_t target_smallest_sub_group(const struct target *target)
{
    return target_sub_group_sizes(target) & -target_sub_group_sizes(target);
}

/* Whether a kernel may require sub-groups of that size. */
static inline bool target_has_sub_group_size(const struct target *target, uint32_t size)
{
    return target_sub_group_sizes(target) & size && !(size & (size - 1));
}

/* A sub-group is a run of work-items that are consecutive in their local linear id. Its size is the
 * same in all variants of a kernel. `wanted` is 0 if the kernel asks for none. */
static inline uint32_t target_sub_group_size(const struct target *target, uint32_t wanted)
{
    enum {
        USUAL_WAVE = 16 /* all of Intel's GPUs have it, and it spills less than 32 */
    };
    return target_has_sub_group_size(target, wanted) ? wanted
           : target->wave_sizes & USUAL_WAVE         ? USUAL_WAVE
                                                     : target_smallest_sub_group(target);
}

enum arg_kind {
    ARG_VALUE,  /* scalar, vector or struct */
    ARG_BUFFER, /* pointer to global or constant memory */
    ARG_LOCAL,
    ARG_IMAGE,
    ARG_SAMPLER,
};

/* What GPU hardware does not tell a kernel. A range with more groups than one hardware grid holds
 * is launched in pieces, each with its own `first_group`. In a launch that runs backwards, that
 * is the last group of the range. */
struct launch_block {
    uint64_t offset[3];
    uint32_t groups[3]; /* of the whole range */
    uint32_t first_group[3];
    uint32_t dims;
    uint32_t zero; /* 0, but no compiler knows: keeps approximate instructions from being folded */
};

enum {
    DYNAMIC_LOCAL_ALIGNMENT = 128 /* of the start of dynamic local memory */
};

/* Each `local` argument, in order, starts at this offset, given the end of the one before and the
 * alignment in its signature. */
static inline size_t local_argument_offset(size_t end_of_previous, size_t alignment)
{
    return size_align(end_of_previous, size_max(alignment, 16));
}

/* A printf call atomically adds its record's size to `used` and writes the record at the old value,
 * if it ends within PRINTF_CAPACITY; the call returns 0, or -1 when it does not. The buffer starts
 * zeroed, so a size of 0 ends the records.
 *
 * A record is a 32-bit size (of all of it, a multiple of 8), the 32-bit index of the format among
 * the program's strings, and the arguments. Each is a 32-bit printf_kind, a 16-bit element size, a
 * 16-bit element count, and the packed elements, padded to a multiple of 8. */
enum {
    PRINTF_CAPACITY = 1 << 20
};

enum printf_kind {
    PRINTF_INTEGER, /* pointers too */
    PRINTF_FLOAT,
    PRINTF_STRING, /* a 32-bit index among the program's strings; all ones if it is none of them */
};

struct printf_buffer {
    uint64_t used;
    uint8_t records[PRINTF_CAPACITY];
};
