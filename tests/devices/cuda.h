/* What the files of CUDA's mock share. The caller holds the mock's lock. */
#pragma once

#include "devices/cuda/api.h"
#include "tests/devices/mock.h"
#include "tests/devices/ptx/ptx.h"

#define DECLARE(field, symbol, parameters) \
    EXPORT nv_result symbol parameters; /* NOLINT: a declarator */
CUDA_SYMBOLS(DECLARE)
CUDA_GRAPH_SYMBOLS(DECLARE)
CUDA_EDGE_SYMBOLS(DECLARE)

/* For the calls that need a context. */
#define BEGIN() \
    LOCK();     \
    check_context()

void check_context(void);
/* Takes a live module or function. */
struct ptx_module *code_of(const void *module);
/* Whether its code begins by waiting for the kernel before, if its last parameter says so. */
bool can_wait(nv_function kernel);
nv_result check_kernel_call(const nv_kernel_call *call);
nv_result run_kernel_call(const nv_kernel_call *call);
