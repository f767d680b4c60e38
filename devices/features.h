/* Lists for the `features` of struct target. */
#pragma once

/* The OpenCL C extensions and features that every target has. */
#define COMMON_FEATURES                                                                     \
    "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "                       \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                 \
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics "                        \
    "cl_khr_int64_extended_atomics cl_khr_fp64 __opencl_c_fp64 __opencl_c_int64 "           \
    "cl_ext_cxx_for_opencl __opencl_c_generic_address_space "                               \
    "__opencl_c_program_scope_global_variables __opencl_c_work_group_collective_functions " \
    "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst "                      \
    "__opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices "                   \
    "__opencl_c_subgroups cl_khr_extended_bit_ops cl_khr_integer_dot_product "              \
    "__opencl_c_integer_dot_product_input_4x8bit "                                          \
    "__opencl_c_integer_dot_product_input_4x8bit_packed cl_ext_float_atomics "              \
    "__opencl_c_ext_fp32_global_atomic_add __opencl_c_ext_fp32_global_atomic_min_max "      \
    "__opencl_c_ext_fp32_local_atomic_add __opencl_c_ext_fp32_local_atomic_min_max "        \
    "__opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_global_atomic_min_max "      \
    "__opencl_c_ext_fp64_local_atomic_add __opencl_c_ext_fp64_local_atomic_min_max"
/* For targets whose sub-groups can have several work-items. Programs take these extensions for a
 * sign that sub-groups are worth using. */
#define SUB_GROUP_FEATURES                                                                    \
    "cl_khr_subgroup_extended_types cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_vote " \
    "cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroup_rotate "        \
    "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce "                \
    "cl_intel_required_subgroup_size"
/* This one also promises that sub-groups make progress independently of each other. */
#define WARP_FEATURES "cl_khr_subgroups " SUB_GROUP_FEATURES
#define SPIRV_FEATURES                                                                     \
    "cl_khr_il_program cl_khr_spirv_no_integer_wrap_decoration cl_khr_spirv_linkonce_odr " \
    "cl_khr_spirv_queries"
#define IMAGE_FEATURES                                                     \
    "cl_khr_3d_image_writes __opencl_c_3d_image_writes __opencl_c_images " \
    "__opencl_c_read_write_images"
/* The most that a Level Zero device has. */
#define INTEL_FEATURES                                   \
    COMMON_FEATURES " " IMAGE_FEATURES " " WARP_FEATURES \
                    " cl_khr_fp16 cl_intel_device_attribute_query"
