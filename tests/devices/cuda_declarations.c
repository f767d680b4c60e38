/* Compares devices/cuda/api.h with NVIDIA's own header, where the toolkit is installed. */
#ifdef HAS_CUDA_HEADERS
/* Declares every version of each function under its exported name. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#endif

#include "devices/cuda/api.h"
#include "tests/support/unit.h"

#ifdef CUDA_VERSION

TEST(constants_have_the_values_of_cuda_h)
{
#define COMPARE(prefix, name, value) assert_int_equal(prefix##name, NV_##name);
    CUDA_CONSTANTS(COMPARE)
#if CUDA_VERSION >= 12030
    CUDA_EDGE_CONSTANTS(COMPARE)
#endif
#undef COMPARE
}

TEST(functions_have_the_types_of_cuda_h)
{
    struct cuda_api api;
#define COMPARE(field, symbol, parameters)                                           \
    if (!__builtin_types_compatible_p(__typeof__(api.field), __typeof__(&(symbol)))) \
        fail_msg("%s is declared wrongly", #symbol);
    CUDA_SYMBOLS(COMPARE)
    CUDA_GRAPH_SYMBOLS(COMPARE)
#if CUDA_VERSION >= 12030
    CUDA_EDGE_SYMBOLS(COMPARE)
#endif
#undef COMPARE
}

#define SAME_FIELD(our_type, ours, their_type, theirs)                        \
    assert_int_equal(offsetof(our_type, ours), offsetof(their_type, theirs)); \
    assert_int_equal(sizeof((our_type *)0)->ours, sizeof((their_type *)0)->theirs);

TEST(structs_have_the_layouts_of_cuda_h)
{
    assert_int_equal(sizeof(struct nv_memcpy3d), sizeof(CUDA_MEMCPY3D));
#define COMPARE(ours, theirs) SAME_FIELD(struct nv_memcpy3d, ours, CUDA_MEMCPY3D, theirs)
    CUDA_MEMCPY3D_FIELDS(COMPARE)
#undef COMPARE
    assert_int_equal(sizeof(struct nv_array_desc), sizeof(CUDA_ARRAY3D_DESCRIPTOR));
#define COMPARE(ours, theirs) \
    SAME_FIELD(struct nv_array_desc, ours, CUDA_ARRAY3D_DESCRIPTOR, theirs)
    CUDA_ARRAY_DESC_FIELDS(COMPARE)
#undef COMPARE
    assert_int_equal(sizeof(struct nv_resource_desc), sizeof(CUDA_RESOURCE_DESC));
#define COMPARE(ours, theirs) SAME_FIELD(struct nv_resource_desc, ours, CUDA_RESOURCE_DESC, theirs)
    CUDA_RESOURCE_DESC_FIELDS(COMPARE)
#undef COMPARE
    assert_int_equal(sizeof(struct nv_texture_desc), sizeof(CUDA_TEXTURE_DESC));
#define COMPARE(ours, theirs) SAME_FIELD(struct nv_texture_desc, ours, CUDA_TEXTURE_DESC, theirs)
    CUDA_TEXTURE_DESC_FIELDS(COMPARE)
#undef COMPARE
    assert_int_equal(sizeof(struct nv_kernel_call), sizeof(nv_kernel_call));
#define COMPARE(ours, theirs) SAME_FIELD(struct nv_kernel_call, ours, nv_kernel_call, theirs)
    CUDA_KERNEL_CALL_FIELDS(COMPARE)
#undef COMPARE
    assert_int_equal(sizeof(struct nv_edge), sizeof(nv_edge));
#define COMPARE(ours, theirs) SAME_FIELD(struct nv_edge, ours, nv_edge, theirs)
    CUDA_EDGE_FIELDS(COMPARE)
#undef COMPARE
}

int main(void)
{
    return RUN(CASE(constants_have_the_values_of_cuda_h), CASE(functions_have_the_types_of_cuda_h),
               CASE(structs_have_the_layouts_of_cuda_h));
}

#else

int main(void)
{
    print_message("skipped: there is no cuda.h\n");
    return 77;
}

#endif
