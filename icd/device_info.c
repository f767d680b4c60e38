/* clGetDeviceInfo. */
#include "icd/newer_names.h"
#include "icd/query.h"
#include "icd/steering.h"
#include "icd/usm.h"
#include "protocol/spirv.h"
#include "protocol/spirv_features.h"

/* Answers that are the same for every device. Zeros stand for the optional features that we lack.
 */
#define FIXED(name, type, value)  \
    {                             \
        name, sizeof(type), value \
    }

#define EVERY_ORDER_AND_SCOPE                                             \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |    \
     CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | \
     CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)

#define QUEUE_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

#define FLOAT_ATOMICS                                                              \
    (CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT | \
     CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT)

static const struct {
    cl_device_info name;
    unsigned size;
    cl_ulong value;
} fixed[] = {
    FIXED(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    FIXED(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    FIXED(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),
    FIXED(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, 128),
    FIXED(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    FIXED(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 16),
    FIXED(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    FIXED(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_command_queue_properties, QUEUE_PROPERTIES),
    FIXED(CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR, cl_command_queue_properties,
          QUEUE_PROPERTIES),
    FIXED(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, cl_command_queue_properties, 0),
    FIXED(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR, cl_bitfield,
          CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
              CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR),
    FIXED(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, PRINTF_CAPACITY),
    FIXED(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_device_atomic_capabilities,
          EVERY_ORDER_AND_SCOPE),
    FIXED(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_device_atomic_capabilities,
          EVERY_ORDER_AND_SCOPE | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    FIXED(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0),
    FIXED(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    FIXED(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    FIXED(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    FIXED(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, MAX_VARIABLE_SIZE),
    FIXED(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, MAX_VARIABLES_SIZE),
    FIXED(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities, 0),
    FIXED(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties, 0),
    FIXED(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
    FIXED(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
    FIXED(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, 0),
    FIXED(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, 0),
    FIXED(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE),
    FIXED(CL_DEVICE_MAX_PIPE_ARGS, cl_uint, 0),
    FIXED(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
    FIXED(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint, 0),
    FIXED(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE),
    FIXED(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, cl_version, CL_MAKE_VERSION(1, 0, 0)),
    FIXED(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
          cl_device_integer_dot_product_capabilities_khr,
          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
              CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR),
    FIXED(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, FLOAT_ATOMICS),
    FIXED(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, FLOAT_ATOMICS),
    FIXED(CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, cl_bitfield, 0),
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0, 0},
};

/* Each function below answers one group of queries, and returns this for any other. */
enum {
    NOT_HERE = 1
};

static cl_int answer_fixed(const struct device_info *info, cl_device_info name, struct query query)
{
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (fixed[i].name == name)
            return answer(query, &fixed[i].value, fixed[i].size); /* little-endian */
    for (size_t i = 0; i < info->attribute_count; i++)
        if (info->attributes[i].name == name)
            return ANSWER(cl_uint, info->attributes[i].value);
    return NOT_HERE;
}

static cl_int answer_by_driver(struct device *device, cl_device_info name, struct query query)
{
    struct buffer value = {0};
    if (!device->driver->query || !device->driver->query(device, name, &value))
        return NOT_HERE;
    return answer_bytes_and_finish(query, &value);
}

static cl_int answer_extensions(const struct device *device, cl_version version, struct query query)
{
    const struct device_info *info = &device->info;
    static const char of_runtime[] =
        "cl_khr_command_buffer cl_khr_suggested_local_work_size "
        "cl_intel_unified_shared_memory " CL_TAILORCL_STEERING_EXTENSION_NAME;
    struct buffer all = {0};
    buffer_printf(&all, "%s%s%s%s %s", device->target.features,
                  info->images.format_count ? " cl_khr_image2d_from_buffer" : "",
                  info->identity.has_uuids ? " cl_khr_device_uuid" : "",
                  info->identity.has_pci_address ? " cl_khr_pci_bus_info" : "", of_runtime);
    cl_int err =
        all.failed ? CL_OUT_OF_HOST_MEMORY : answer_names(query, buffer_text(&all), "cl_", version);
    buffer_finish(&all);
    return err;
}

static cl_int answer_spirv_versions(const struct target *target, bool as_text, struct query query)
{
    struct buffer list = {0};
    unsigned count = target_has(target, "cl_khr_il_program") ? SPIRV_LATEST_MINOR + 1 : 0;
    for (unsigned minor = 0; minor < count; minor++) {
        cl_name_version entry = {CL_MAKE_VERSION(1, minor, 0), "SPIR-V"};
        if (as_text)
            buffer_printf(&list, "%sSPIR-V_1.%u", minor ? " " : "", minor);
        else
            buffer_append(&list, &entry, sizeof entry);
    }
    return as_text ? answer_text_and_finish(query, &list) : answer_bytes_and_finish(query, &list);
}

/* The answer is an array of numbers for capabilities, and else of pointers to names. */
static cl_int answer_spirv_support(const struct target *target, cl_device_info name,
                                   struct query query)
{
    if (!target_has(target, "cl_khr_spirv_queries"))
        return NOT_HERE;
    const struct spirv_feature *feature =
        name == CL_DEVICE_SPIRV_CAPABILITIES_KHR ? spirv_capabilities
        : name == CL_DEVICE_SPIRV_EXTENSIONS_KHR ? spirv_extensions
                                                 : spirv_instruction_sets;
    struct buffer list = {0};
    for (; feature->name; feature++) {
        if (!spirv_is_supported(feature, target))
            continue;
        if (name == CL_DEVICE_SPIRV_CAPABILITIES_KHR)
            buffer_append(&list, &feature->number, sizeof feature->number);
        else
            buffer_append(&list, &feature->name, sizeof feature->name);
    }
    return answer_bytes_and_finish(query, &list);
}

/* Applications read the leading number to refuse old drivers, and use the whole text to tell when
 * their cached binaries are stale. So it has the vendor's version first, and then ours. */
static cl_int answer_driver_version(const struct device_info *info, struct query query)
{
    if (!*info->driver_version)
        return answer_string(query, TAILORCL_VERSION);
    struct buffer text = {0};
    buffer_printf(&text, "%s (" OUR_NAME " " TAILORCL_VERSION ")", info->driver_version);
    return answer_text_and_finish(query, &text);
}

/* cl_khr_pci_bus_info and cl_khr_device_uuid. Only Windows has LUIDs. */
static cl_int answer_card(const struct device_identity *card, cl_device_info name,
                          struct query query)
{
    if (name == CL_DEVICE_PCI_BUS_INFO_KHR && card->has_pci_address)
        return answer(query, &card->pci_address, sizeof card->pci_address);
    if (!card->has_uuids)
        return NOT_HERE;
    switch (name) {
    case CL_DEVICE_UUID_KHR:
        return answer(query, card->uuid, sizeof card->uuid);
    case CL_DRIVER_UUID_KHR:
        return answer(query, card->driver_uuid, sizeof card->driver_uuid);
    case CL_DEVICE_LUID_VALID_KHR:
        return ANSWER(cl_bool, CL_FALSE);
    case CL_DEVICE_LUID_KHR:
        return answer(query, (cl_uchar[CL_LUID_SIZE_KHR]){0}, CL_LUID_SIZE_KHR);
    case CL_DEVICE_NODE_MASK_KHR:
        return ANSWER(cl_uint, 0);
    default:
        return NOT_HERE;
    }
}

static cl_int answer_identity(const struct device *device, cl_device_info name, struct query query)
{
    static const cl_name_version languages[] = {
        {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
        {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
        {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
        {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
    };
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, device_class_type(device->info.class));
    case CL_DEVICE_NAME:
        return answer_string(query, device->info.name);
    case CL_DEVICE_VENDOR:
        return answer_string(query, device->info.vendor);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, device->info.vendor_id);
    case CL_DEVICE_PLATFORM:
        return ANSWER(cl_platform_id, &the_platform);
    case CL_DRIVER_VERSION:
        return answer_driver_version(&device->info, query);
    case CL_DEVICE_PROFILE:
        return answer_string(query, "FULL_PROFILE");
    case CL_DEVICE_VERSION:
        return answer_string(query, OUR_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION:
        return answer_string(query, "OpenCL C 1.2 " OUR_NAME);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer(query, languages, sizeof languages);
    case CL_DEVICE_OPENCL_C_FEATURES:
        return answer_names(query, device->target.features, "__opencl_c_",
                            CL_MAKE_VERSION(3, 0, 0));
    case CL_DEVICE_EXTENSIONS:
        return answer_extensions(device, 0, query);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return answer_extensions(device, CL_MAKE_VERSION(1, 0, 0), query);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
        return answer_string(query, "v0000-01-01-00"); /* none */
    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_ILS_WITH_VERSION:
        return answer_spirv_versions(&device->target, name == CL_DEVICE_IL_VERSION, query);
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR:
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR:
        return answer_spirv_support(&device->target, name, query);
    case CL_DEVICE_BUILT_IN_KERNELS:
        return answer_string(query, "");
    default:
        return NOT_HERE;
    }
}

static cl_int answer_sub_group_sizes(const struct target *target, struct query query)
{
    size_t sizes[8], count = 0;
    for (unsigned power = 0; power < COUNT_OF(sizes); power++)
        if (target_has_sub_group_size(target, 1u << power))
            sizes[count++] = (size_t)1 << power;
    return answer(query, sizes, count * sizeof *sizes);
}

static cl_int answer_execution(const struct device *device, cl_device_info name, struct query query)
{
    const struct device_info *info = &device->info;
    switch (name) {
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return ANSWER(cl_uint, info->clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer(query, info->max_group, sizeof info->max_group);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, device->target.max_group_items);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ANSWER(size_t, info->group_multiple);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        return ANSWER(size_t, info->max_parameter_bytes);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
        return ANSWER(size_t, info->timer_resolution);
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
        return ANSWER(cl_device_integer_dot_product_acceleration_properties_khr, CL_FALSE);
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return ANSWER(cl_device_fp_config, info->single_fp);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return ANSWER(cl_device_fp_config, info->double_fp);
    case CL_DEVICE_HALF_FP_CONFIG:
        return ANSWER(cl_device_fp_config,
                      target_has(&device->target, "cl_khr_fp16")
                          ? CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA
                          : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
        return ANSWER(cl_uint, target_has(&device->target, "cl_khr_fp16") ? 2 : 0);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return ANSWER(cl_uint,
                      device->target.max_group_items / target_smallest_sub_group(&device->target));
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
        return ANSWER(cl_bool, target_has(&device->target, "cl_khr_subgroups"));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        return answer_sub_group_sizes(&device->target, query);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
        return ANSWER(cl_uint, size_max(1, size_min(info->vector_bytes, 16)));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
        return ANSWER(cl_uint, size_max(1, size_min(info->vector_bytes / 2, 16)));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return ANSWER(cl_uint, size_max(1, info->vector_bytes / 4));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
        return ANSWER(cl_uint, size_max(1, info->vector_bytes / 8));
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
        return ANSWER(cl_uint, info->double_fp ? size_max(1, info->vector_bytes / 8) : 0);
    default:
        return NOT_HERE;
    }
}

static cl_int answer_memory(const struct device_info *info, cl_device_info name, struct query query)
{
    switch (name) {
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, info->memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, info->max_allocation);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return ANSWER(cl_ulong, info->cache_size);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
        return ANSWER(cl_uint, info->cache_line);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: /* so that any sub-buffer can hold an image */
        return ANSWER(cl_uint, size_max(info->base_alignment, info->images.base_alignment) * 8);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
        return ANSWER(cl_ulong, info->max_constant_buffer);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, info->local_memory);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return ANSWER(cl_device_local_mem_type,
                      info->dedicated_local_memory ? CL_LOCAL : CL_GLOBAL);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
        return ANSWER(cl_bool, info->error_correction);
    case CL_DEVICE_SVM_CAPABILITIES:
        return ANSWER(cl_device_svm_capabilities, info->svm);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
        return ANSWER(cl_device_unified_shared_memory_capabilities_intel,
                      usm_capabilities(info, name));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, info->shares_host_memory);
    default:
        return NOT_HERE;
    }
}

static cl_int answer_images(const struct image_limits *images, cl_device_info name,
                            struct query query)
{
    bool supported = images->format_count > 0;
    switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
        return ANSWER(cl_bool, supported);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
        return ANSWER(cl_uint, supported ? 128 : 0);
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: /* in pixels, of which the smallest has one byte */
        return ANSWER(cl_uint, images->pitch_alignment);
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
        return ANSWER(cl_uint, images->base_alignment);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
        return ANSWER(cl_uint, supported ? 64 : 0);
    case CL_DEVICE_MAX_SAMPLERS:
        return ANSWER(cl_uint, supported ? 16 : 0);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return ANSWER(size_t, images->size_2d[name - CL_DEVICE_IMAGE2D_MAX_WIDTH]);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
        return ANSWER(size_t, images->size_3d[name - CL_DEVICE_IMAGE3D_MAX_WIDTH]);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
        return ANSWER(size_t, images->buffer_pixels);
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
        return ANSWER(size_t, images->layers);
    default:
        return NOT_HERE;
    }
}

static cl_int answer_partitioning(cl_device_id device, cl_device_info name, struct query query)
{
    static const cl_device_partition_property ways[] = {CL_DEVICE_PARTITION_EQUALLY,
                                                        CL_DEVICE_PARTITION_BY_COUNTS};
    bool divisible = device->backend->driver->partition_create && device->compute_units > 1;
    switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, device->compute_units);
    case CL_DEVICE_PARENT_DEVICE:
        return ANSWER(cl_device_id, device->parent);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return ANSWER(cl_uint, divisible ? device->compute_units : 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
        return divisible ? answer(query, ways, sizeof ways)
                         : ANSWER(cl_device_partition_property, 0);
    case CL_DEVICE_PARTITION_TYPE:
        return answer(query, device->partition_type, device->partition_type_size);
    case CL_DEVICE_REFERENCE_COUNT:
        return ANSWER(cl_uint, user_reference_count(device));
    default:
        return NOT_HERE;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                       size_t *size_ret)
{
    struct query query = {capacity, value, size_ret};
    TRY(check_object(device, OBJECT_DEVICE));
    const struct device *backend = device->backend;
    cl_int err = answer_identity(backend, name, query);
    if (err == NOT_HERE)
        err = answer_card(&backend->info.identity, name, query);
    if (err == NOT_HERE)
        err = answer_execution(backend, name, query);
    if (err == NOT_HERE)
        err = answer_memory(&backend->info, name, query);
    if (err == NOT_HERE)
        err = answer_images(&backend->info.images, name, query);
    if (err == NOT_HERE)
        err = answer_partitioning(device, name, query);
    if (err == NOT_HERE)
        err = answer_fixed(&backend->info, name, query);
    if (err == NOT_HERE)
        err = answer_by_driver(device->backend, name, query);
    return err == NOT_HERE ? UNKNOWN_QUERY(name) : err;
}
