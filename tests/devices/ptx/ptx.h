/* An interpreter for PTX, with which CUDA's mock runs kernels. Code that it does not know, and code
 * that breaks a rule as it runs, is a violation. The caller holds the mock's lock.
 *
 * It runs warps of 32, and stops at a misaligned or out-of-bounds access, or at a barrier or
 * shuffle that some of its lanes miss. It does not model NVIDIA's assembler, textures, the errors
 * of approximate instructions, weak memory ordering, lanes that run out of step, or groups and
 * streams that run at the same time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ptx_module;

struct ptx_launch {
    uint32_t groups[3], group[3];
    uint32_t dynamic_shared_bytes;
    void *const *parameters; /* points to each argument */
};

/* The text must have one kernel. Its variables are put in the memory of the card `device`. */
struct ptx_module *ptx_load(const char *text, int device);
void ptx_unload(struct ptx_module *module);

/* Returns the size of the shared variables that the module declares. */
size_t ptx_shared_bytes(const struct ptx_module *module);
bool ptx_has_entry(const struct ptx_module *module, const char *name);
/* Returns false if the module has no such variable. */
bool ptx_find_variable(const struct ptx_module *module, const char *name, uint64_t *address,
                       size_t *size);

/* Runs the kernel to its end. Returns false if it does not take groups of that size. */
bool ptx_run(const struct ptx_module *module, const struct ptx_launch *launch);
