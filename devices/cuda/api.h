/* The part of the CUDA driver API that we use, declared here so that no toolkit is needed to build.
 * tests/devices/cuda_declarations.c compares all of it with cuda.h, by expanding the same lists. */
#pragma once

#include <stddef.h>

/* prefix in cuda.h, rest of the name, value */
#define CUDA_CONSTANTS(X)                                          \
    X(CUDA_, SUCCESS, 0)                                           \
    X(CUDA_, ERROR_INVALID_VALUE, 1)                               \
    X(CUDA_, ERROR_OUT_OF_MEMORY, 2)                               \
    X(CUDA_, ERROR_DEINITIALIZED, 4)                               \
    X(CUDA_, ERROR_NOT_FOUND, 500)                                 \
    X(CUDA_, ERROR_NOT_READY, 600)                                 \
    X(CU_, DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
    X(CU_, DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                    \
    X(CU_, DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                     \
    X(CU_, DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)        \
    X(CU_, DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 9)              \
    X(CU_, DEVICE_ATTRIBUTE_WARP_SIZE, 10)                         \
    X(CU_, DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12)           \
    X(CU_, DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                        \
    X(CU_, DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14)                 \
    X(CU_, DEVICE_ATTRIBUTE_GPU_OVERLAP, 15)                       \
    X(CU_, DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
    X(CU_, DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17)               \
    X(CU_, DEVICE_ATTRIBUTE_INTEGRATED, 18)                        \
    X(CU_, DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                      \
    X(CU_, DEVICE_ATTRIBUTE_ECC_ENABLED, 32)                       \
    X(CU_, DEVICE_ATTRIBUTE_PCI_BUS_ID, 33)                        \
    X(CU_, DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 34)                     \
    X(CU_, DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                     \
    X(CU_, DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)    \
    X(CU_, DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 40)                \
    X(CU_, DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41)                \
    X(CU_, DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 50)                     \
    X(CU_, DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 51)           \
    X(CU_, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
    X(CU_, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
    X(CU_, DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)  \
    X(CU_, DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)         \
    X(CU_, DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_, COMPUTEMODE_DEFAULT, 0)                                 \
    X(CU_, FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
    X(CU_, FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
    X(CU_, FUNC_ATTRIBUTE_NUM_REGS, 4)                             \
    X(CU_, FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
    X(CU_, STREAM_NON_BLOCKING, 1)                                 \
    X(CU_, EVENT_DISABLE_TIMING, 2)                                \
    X(CU_, MEM_ATTACH_GLOBAL, 1)                                   \
    X(CU_, MEMHOSTALLOC_PORTABLE, 1)                               \
    X(CU_, MEMHOSTALLOC_DEVICEMAP, 2)                              \
    X(CU_, MEMORYTYPE_HOST, 1)                                     \
    X(CU_, MEMORYTYPE_DEVICE, 2)                                   \
    X(CU_, MEMORYTYPE_ARRAY, 3)                                    \
    X(CU_, DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, 24)           \
    X(CU_, DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH, 27)   \
    X(CU_, DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS, 29)  \
    X(CU_, DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH, 58)           \
    X(CU_, DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH, 63)   \
    X(CU_, DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS, 65)  \
    X(CU_, STREAM_CAPTURE_MODE_RELAXED, 2)                         \
    X(CU_, AD_FORMAT_UNSIGNED_INT8, 1)                             \
    X(CU_, AD_FORMAT_UNSIGNED_INT16, 2)                            \
    X(CU_, AD_FORMAT_UNSIGNED_INT32, 3)                            \
    X(CU_, AD_FORMAT_SIGNED_INT8, 8)                               \
    X(CU_, AD_FORMAT_SIGNED_INT16, 9)                              \
    X(CU_, AD_FORMAT_SIGNED_INT32, 10)                             \
    X(CU_, AD_FORMAT_HALF, 16)                                     \
    X(CU_, AD_FORMAT_FLOAT, 32)                                    \
    X(CUDA_, ARRAY3D_LAYERED, 1)                                   \
    X(CUDA_, ARRAY3D_SURFACE_LDST, 2)                              \
    X(CU_, RESOURCE_TYPE_ARRAY, 0)                                 \
    X(CU_, RESOURCE_TYPE_PITCH2D, 3)                               \
    X(CU_, TR_ADDRESS_MODE_WRAP, 0)                                \
    X(CU_, TR_ADDRESS_MODE_CLAMP, 1)                               \
    X(CU_, TR_ADDRESS_MODE_BORDER, 3)                              \
    X(CU_, TR_FILTER_MODE_POINT, 0)                                \
    X(CU_, TR_FILTER_MODE_LINEAR, 1)                               \
    X(CU_, TRSF_READ_AS_INTEGER, 1)                                \
    X(CU_, TRSF_NORMALIZED_COORDINATES, 2)                         \
    X(CU_, JIT_ERROR_LOG_BUFFER, 5)                                \
    X(CU_, JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
    X(CU_, JIT_INPUT_PTX, 1)

/* our name, name in cuda.h */
#define CUDA_MEMCPY3D_FIELDS(X) \
    X(from.x, srcXInBytes)      \
    X(from.y, srcY)             \
    X(from.z, srcZ)             \
    X(from.type, srcMemoryType) \
    X(from.host, srcHost)       \
    X(from.device, srcDevice)   \
    X(from.array, srcArray)     \
    X(from.pitch, srcPitch)     \
    X(from.height, srcHeight)   \
    X(to.x, dstXInBytes)        \
    X(to.height, dstHeight)     \
    X(width, WidthInBytes)      \
    X(height, Height)           \
    X(depth, Depth)

#define CUDA_ARRAY_DESC_FIELDS(X) \
    X(width, Width)               \
    X(height, Height) X(depth, Depth) X(format, Format) X(channels, NumChannels) X(flags, Flags)

#define CUDA_RESOURCE_DESC_FIELDS(X)          \
    X(type, resType)                          \
    X(array, res.array.hArray)                \
    X(rows.address, res.pitch2D.devPtr)       \
    X(rows.format, res.pitch2D.format)        \
    X(rows.channels, res.pitch2D.numChannels) \
    X(rows.width, res.pitch2D.width)          \
    X(rows.height, res.pitch2D.height) X(rows.pitch, res.pitch2D.pitchInBytes) X(flags, flags)

#define CUDA_TEXTURE_DESC_FIELDS(X) X(addressing, addressMode) X(filter, filterMode) X(flags, flags)

#define CUDA_KERNEL_CALL_FIELDS(X) \
    X(kernel, func)                \
    X(groups[0], gridDimX)         \
    X(group[0], blockDimX)         \
    X(local_bytes, sharedMemBytes) X(parameters, kernelParams) X(extra, extra)

/* field, exported name, parameters. The unsuffixed exports are an older ABI. */
#define CUDA_SYMBOLS(X)                                                                         \
    X(init, cuInit, (unsigned))                                                                 \
    X(driver_version, cuDriverGetVersion, (int *))                                              \
    X(error_name, cuGetErrorName, (nv_enum, const char **))                                     \
    X(device_count, cuDeviceGetCount, (int *))                                                  \
    X(device_get, cuDeviceGet, (int *, int))                                                    \
    X(device_name, cuDeviceGetName, (char *, int, int))                                         \
    X(device_uuid, cuDeviceGetUuid, (nv_uuid *, int))                                           \
    X(device_attribute, cuDeviceGetAttribute, (int *, nv_enum, int))                            \
    X(device_memory, cuDeviceTotalMem_v2, (size_t *, int))                                      \
    X(context_create, cuCtxCreate_v2, (nv_context *, unsigned, int))                            \
    X(context_destroy, cuCtxDestroy_v2, (nv_context))                                           \
    X(context_push, cuCtxPushCurrent_v2, (nv_context))                                          \
    X(context_pop, cuCtxPopCurrent_v2, (nv_context *))                                          \
    X(context_current, cuCtxGetCurrent, (nv_context *))                                         \
    X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (nv_enum *))                    \
    X(context_synchronize, cuCtxSynchronize, (void))                                            \
    X(mem_alloc, cuMemAlloc_v2, (nv_address *, size_t))                                         \
    X(mem_alloc_managed, cuMemAllocManaged, (nv_address *, size_t, unsigned))                   \
    X(mem_free, cuMemFree_v2, (nv_address))                                                     \
    X(host_alloc, cuMemHostAlloc, (void **, size_t, unsigned))                                  \
    X(host_free, cuMemFreeHost, (void *))                                                       \
    X(host_address, cuMemHostGetDevicePointer_v2, (nv_address *, void *, unsigned))             \
    X(copy_to_device, cuMemcpyHtoDAsync_v2, (nv_address, const void *, size_t, nv_stream))      \
    X(copy_to_host, cuMemcpyDtoHAsync_v2, (void *, nv_address, size_t, nv_stream))              \
    X(copy_on_device, cuMemcpyDtoDAsync_v2, (nv_address, nv_address, size_t, nv_stream))        \
    X(copy_3d, cuMemcpy3DAsync_v2, (const nv_memcpy3d *, nv_stream))                            \
    X(set_8, cuMemsetD8Async, (nv_address, unsigned char, size_t, nv_stream))                   \
    X(set_16, cuMemsetD16Async, (nv_address, unsigned short, size_t, nv_stream))                \
    X(set_32, cuMemsetD32Async, (nv_address, unsigned, size_t, nv_stream))                      \
    X(set_32_2d, cuMemsetD2D32Async, (nv_address, size_t, unsigned, size_t, size_t, nv_stream)) \
    X(array_create, cuArray3DCreate_v2, (nv_array *, const nv_array_desc *))                    \
    X(array_destroy, cuArrayDestroy, (nv_array))                                                \
    X(texture_create, cuTexObjectCreate,                                                        \
      (nv_object *, const nv_resource_desc *, const nv_texture_desc *,                          \
       const struct CUDA_RESOURCE_VIEW_DESC_st *))                                              \
    X(texture_destroy, cuTexObjectDestroy, (nv_object))                                         \
    X(surface_create, cuSurfObjectCreate, (nv_object *, const nv_resource_desc *))              \
    X(surface_destroy, cuSurfObjectDestroy, (nv_object))                                        \
    X(link_create, cuLinkCreate_v2, (unsigned, nv_enum *, void **, nv_link *))                  \
    X(link_add, cuLinkAddData_v2,                                                               \
      (nv_link, nv_enum, void *, size_t, const char *, unsigned, nv_enum *, void **))           \
    X(link_complete, cuLinkComplete, (nv_link, void **, size_t *))                              \
    X(link_destroy, cuLinkDestroy, (nv_link))                                                   \
    X(module_load, cuModuleLoadData, (nv_module *, const void *))                               \
    X(module_unload, cuModuleUnload, (nv_module))                                               \
    X(module_function, cuModuleGetFunction, (nv_function *, nv_module, const char *))           \
    X(module_global, cuModuleGetGlobal_v2, (nv_address *, size_t *, nv_module, const char *))   \
    X(function_attribute, cuFuncGetAttribute, (int *, nv_enum, nv_function))                    \
    X(function_set_attribute, cuFuncSetAttribute, (nv_function, nv_enum, int))                  \
    X(launch, cuLaunchKernel,                                                                   \
      (nv_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
       nv_stream, void **, void **))                                                            \
    X(stream_create, cuStreamCreate, (nv_stream *, unsigned))                                   \
    X(stream_destroy, cuStreamDestroy_v2, (nv_stream))                                          \
    X(stream_synchronize, cuStreamSynchronize, (nv_stream))                                     \
    X(stream_query, cuStreamQuery, (nv_stream))                                                 \
    X(stream_wait, cuStreamWaitEvent, (nv_stream, nv_event, unsigned))                          \
    X(event_create, cuEventCreate, (nv_event *, unsigned))                                      \
    X(event_destroy, cuEventDestroy_v2, (nv_event))                                             \
    X(event_record, cuEventRecord, (nv_event, nv_stream))                                       \
    X(event_query, cuEventQuery, (nv_event))                                                    \
    X(event_synchronize, cuEventSynchronize, (nv_event))                                        \
    X(event_elapsed, cuEventElapsedTime, (float *, nv_event, nv_event))

/* A driver that lacks one of these, as those before CUDA 11.4 do, gets no graphs. */
#define CUDA_GRAPH_SYMBOLS(X)                                                             \
    X(graph_create, cuGraphCreate, (nv_graph *, unsigned))                                \
    X(graph_destroy, cuGraphDestroy, (nv_graph))                                          \
    X(graph_add_kernel, cuGraphAddKernelNode,                                             \
      (nv_graph_node *, nv_graph, const nv_graph_node *, size_t, const nv_kernel_call *)) \
    X(graph_instantiate, cuGraphInstantiateWithFlags,                                     \
      (nv_graph_exec *, nv_graph, unsigned long long))                                    \
    X(graph_set_kernel, cuGraphExecKernelNodeSetParams,                                   \
      (nv_graph_exec, nv_graph_node, const nv_kernel_call *))                             \
    X(graph_launch, cuGraphLaunch, (nv_graph_exec, nv_stream))                            \
    X(graph_exec_destroy, cuGraphExecDestroy, (nv_graph_exec))

/* These came with CUDA 12.3. */
#define CUDA_EDGE_CONSTANTS(X) \
    X(CU_, GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1) X(CU_, GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)
#define CUDA_EDGE_SYMBOLS(X)                      \
    X(graph_add_edges, cuGraphAddDependencies_v2, \
      (nv_graph, const nv_graph_node *, const nv_graph_node *, const nv_edge *, size_t))
#define CUDA_EDGE_FIELDS(X) X(from_port, from_port) X(to_port, to_port) X(type, type)

enum {
#define CONSTANT(prefix, name, value) NV_##name = (value),
    CUDA_CONSTANTS(CONSTANT) CUDA_EDGE_CONSTANTS(CONSTANT)
#undef CONSTANT
};

typedef unsigned nv_enum, nv_result;
typedef unsigned long long nv_address, nv_object;
typedef struct CUctx_st *nv_context;
typedef struct CUstream_st *nv_stream;
typedef struct CUevent_st *nv_event;
typedef struct CUmod_st *nv_module;
typedef struct CUfunc_st *nv_function;
typedef struct CUlinkState_st *nv_link;
typedef struct CUarray_st *nv_array;
typedef struct CUgraph_st *nv_graph;
typedef struct CUgraphNode_st *nv_graph_node;
typedef struct CUgraphExec_st *nv_graph_exec;
struct CUDA_RESOURCE_VIEW_DESC_st;

struct nv_copy_end {
    size_t x, y, z, level;
    nv_enum type;
    const void *host;
    nv_address device;
    nv_array array;
    void *reserved;
    size_t pitch, height;
};

struct nv_memcpy3d {
    struct nv_copy_end from, to;
    size_t width, height, depth;
};

struct nv_array_desc {
    size_t width, height, depth;
    nv_enum format;
    unsigned channels, flags;
};

struct nv_resource_desc {
    nv_enum type;
    union {
        nv_array array;
        struct {
            nv_address address;
            nv_enum format;
            unsigned channels;
            size_t width, height, pitch;
        } rows;
        int unused[32];
    };
    unsigned flags;
};

struct nv_texture_desc {
    nv_enum addressing[3], filter;
    unsigned flags;
    int unused[21]; /* mipmaps, and a border colour of 0 */
};

struct nv_kernel_call {
    nv_function kernel;
    unsigned groups[3], group[3], local_bytes;
    void **parameters, **extra;
};

struct nv_edge {
    unsigned char from_port, to_port, type, unused[5];
};

/* When cuda.h is included too, as in the test, the prototypes use its structs. The layouts of ours
 * are then compared with them field by field. */
#ifdef CUDA_VERSION
typedef CUuuid nv_uuid;
typedef CUDA_MEMCPY3D nv_memcpy3d;
typedef CUDA_ARRAY3D_DESCRIPTOR nv_array_desc;
typedef CUDA_RESOURCE_DESC nv_resource_desc;
typedef CUDA_TEXTURE_DESC nv_texture_desc;
#if CUDA_VERSION >= 12000
typedef CUDA_KERNEL_NODE_PARAMS_v1 nv_kernel_call;
#else
typedef CUDA_KERNEL_NODE_PARAMS nv_kernel_call;
#endif
#else
typedef struct nv_kernel_call nv_kernel_call;
typedef struct {
    char bytes[16];
} nv_uuid;
typedef struct nv_memcpy3d nv_memcpy3d;
typedef struct nv_array_desc nv_array_desc;
typedef struct nv_resource_desc nv_resource_desc;
typedef struct nv_texture_desc nv_texture_desc;
#endif

#if defined CUDA_VERSION && CUDA_VERSION >= 12030
typedef CUgraphEdgeData nv_edge;
#else
typedef struct nv_edge nv_edge;
#endif

struct cuda_api {
#define FIELD(field, symbol, parameters) nv_result(*field) parameters; /* NOLINT: a declarator */
    CUDA_SYMBOLS(FIELD)
    CUDA_GRAPH_SYMBOLS(FIELD)
    CUDA_EDGE_SYMBOLS(FIELD)
#undef FIELD
};
