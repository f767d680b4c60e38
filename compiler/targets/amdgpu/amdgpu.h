/* The parts of the AMDGPU target. */
#pragma once

#include "compiler/targets/backend.h"

extern const struct backend amdgpu_backend;

#define AMDGPU_TRIPLE "amdgcn-amd-amdhsa"

enum amdgpu_space {
    AMDGPU_FLAT = 0,
    AMDGPU_GLOBAL = 1,
    AMDGPU_LOCAL = 3,
    AMDGPU_CONSTANT = 4,
    AMDGPU_PRIVATE = 5,
};

/* What a target's name, such as "gfx90a:sramecc+:xnack-", stands for on this machine. */
struct amdgpu_toolchain {
    char processor[16], features[64];
    unsigned version; /* 9010 for gfx90a */
    unsigned wave;    /* work-items */
    char *libraries;  /* the folder of ROCm's device libraries; owned */
    char *linker;     /* owned */
};

/* toolchain.c */
/* Returns false after logging what to install. The toolchain must be finished either way. */
bool amdgpu_toolchain_init(struct amdgpu_toolchain *toolchain, struct unit *unit,
                           const struct target *target);
void amdgpu_toolchain_finish(struct amdgpu_toolchain *toolchain);
/* Creates the target machine, and gives the unit's module its triple and data layout. */
LLVMTargetMachineRef amdgpu_machine_create(const struct amdgpu_toolchain *toolchain,
                                           const struct target *target, struct unit *unit);

/* generate.c */
/* Appends an object file or assembly text. The module is of no use afterwards. */
bool amdgpu_generate(struct unit *unit, LLVMTargetMachineRef machine, LLVMModuleRef module,
                     LLVMCodeGenFileType type, struct buffer *out);

/* memory.c */
/* These give pointers and variables AMDGPU's address spaces. The data layout must be set between
 * the two. */
void amdgpu_remap_pointers(struct pass_state *state);
void amdgpu_place_variables(struct pass_state *state);
/* Lowers barriers, and gives fences and atomics their scopes. */
void amdgpu_lower_synchronization(struct pass_state *state);
/* Builds a barrier's intrinsic between fences of that scope. */
void amdgpu_build_barrier(struct unit *unit, const char *intrinsic, const char *scope);
/* Makes atomics monotonic. It must run after optimization. */
void amdgpu_relax_atomics(struct pass_state *state);

/* waves.c */
/* Lowers the shuffles, ballots and meetings of sub-groups. */
void amdgpu_lower_waves(struct pass_state *state);
/* Builds empty inline assembly whose result is its operand's register, which LLVM cannot see
 * through. If it is pinned, LLVM neither moves it nor merges it with another. */
LLVMValueRef amdgpu_pass_through_register(struct unit *unit, LLVMValueRef value, bool is_pinned);

/* library.c */
/* Makes divisions and roots exact, so that none is approximate in one variant and exact in
 * another. */
void amdgpu_canonicalize_maths(struct pass_state *state, LLVMValueRef function);
/* Makes each operation on halves round as it does when LLVM folds it. It must run after
 * optimization. */
void amdgpu_round_halves(struct pass_state *state, LLVMValueRef function);
/* Links and inlines the built-in functions that are still called. */
void amdgpu_link_builtins(struct pass_state *state);
