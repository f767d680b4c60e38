/* The name of a kernel in PTX, which is what profilers show. It is that of the C++ function
 * tailored::KERNEL(), which no word of PTX can clash with: the prefix, the length of the kernel's
 * name, that name, and the suffix. */
#pragma once

#define CUDA_ENTRY_PREFIX "_ZN8tailored"
#define CUDA_ENTRY_SUFFIX "Ev"

enum {
    CUDA_ENTRY_KERNEL_MAX = 200, /* a longer name is cut */
    CUDA_ENTRY_SIZE = CUDA_ENTRY_KERNEL_MAX + 32,
};
