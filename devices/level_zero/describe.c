/* From Level Zero's properties of a device to ours. */
#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "devices/image.h"
#include "devices/level_zero/driver.h"

enum {
    INTEL_VENDOR_ID = 0x8086,
    MOST_ENTRIES = 16, /* of a list of memories, caches or queue groups */
    MOST_EXTENSIONS = 128,
    OWN_ARGUMENT_BYTES = 128,
    WIDEST_WAVE = 32,
};

/* Everything that is asked about one device. */
struct ze_properties {
    ze_api_version_t version;
    ze_driver_properties_t driver;
    ze_device_properties_t device;
    ze_device_compute_properties_t compute;
    ze_device_module_properties_t module;
    ze_device_memory_properties_t memories[MOST_ENTRIES];
    ze_device_cache_properties_t caches[MOST_ENTRIES];
    ze_command_queue_group_properties_t groups[MOST_ENTRIES];
    uint32_t memory_count, cache_count, group_count;
};

static bool ask(const struct ze_device *device, struct ze_properties *all)
{
    *all = (struct ze_properties){
        .driver.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
        /* With this type, the timer's resolution is in ticks per second. */
        .device.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
        .compute.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
        .module.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
    };
    for (unsigned i = 0; i < MOST_ENTRIES; i++) {
        all->memories[i].stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
        all->caches[i].stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES;
        all->groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    }
    ze_device_handle_t handle = device->handle;
    return !ze.DriverGetApiVersion(device->driver, &all->version) &&
           all->version >= ZE_API_VERSION_1_2 &&
           !ze.DriverGetProperties(device->driver, &all->driver) &&
           !ze.DeviceGetProperties(handle, &all->device) &&
           !ze.DeviceGetComputeProperties(handle, &all->compute) &&
           !ze.DeviceGetModuleProperties(handle, &all->module) &&
           !ZE_LIST(DeviceGetMemoryProperties, handle, &all->memory_count, all->memories) &&
           !ZE_LIST(DeviceGetCacheProperties, handle, &all->cache_count, all->caches) &&
           !ZE_LIST(DeviceGetCommandQueueGroupProperties, handle, &all->group_count, all->groups);
}

static bool has_extension(ze_driver_handle_t driver, const char *name)
{
    ze_driver_extension_properties_t extensions[MOST_EXTENSIONS];
    uint32_t count;
    if (ZE_LIST(DriverGetExtensionProperties, driver, &count, extensions))
        return false;
    while (count && strcmp(extensions[count - 1].name, name) != 0)
        count--;
    return count;
}

/* Finds a queue group that can both compute and copy, since one command list carries all of a
 * queue's commands. */
static bool choose_queue_group(struct ze_device *device, const struct ze_properties *all)
{
    const ze_command_queue_group_property_flags_t needed =
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    for (device->queue_group = 0; device->queue_group < all->group_count; device->queue_group++) {
        const ze_command_queue_group_properties_t *group = &all->groups[device->queue_group];
        if ((group->flags & needed) == needed &&
            group->maxMemoryFillPatternSize >= sizeof((struct fill *)0)->pattern)
            return true;
    }
    return false;
}

static cl_device_fp_config fp_config(ze_device_fp_flags_t flags)
{
    return (flags & ZE_DEVICE_FP_FLAG_DENORM ? CL_FP_DENORM : 0) |
           (flags & ZE_DEVICE_FP_FLAG_INF_NAN ? CL_FP_INF_NAN : 0) |
           (flags & ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST ? CL_FP_ROUND_TO_NEAREST : 0) |
           (flags & ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO ? CL_FP_ROUND_TO_ZERO : 0) |
           (flags & ZE_DEVICE_FP_FLAG_ROUND_TO_INF ? CL_FP_ROUND_TO_INF : 0) |
           (flags & ZE_DEVICE_FP_FLAG_FMA ? CL_FP_FMA : 0);
}

static void describe_memory(struct ze_device *device, const struct ze_properties *all)
{
    struct device_info *info = &device->base.info;
    info->memory = all->memories[0].totalSize; /* the one that allocations come from */
    for (uint32_t i = 0; i < all->cache_count; i++)
        info->cache_size = size_max(info->cache_size, all->caches[i].cacheSize);
    device->usual_allocation = info->max_allocation = all->device.maxMemAllocSize;
    /* An integrated GPU shares the host's memory, so one buffer may take only half of it. */
    bool is_integrated = all->device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    if (has_extension(device->driver, ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME))
        info->max_allocation =
            size_max(info->max_allocation, info->memory / 8 * (is_integrated ? 4 : 7));
    info->max_constant_buffer = device->usual_allocation;
}

/* Returns 0 if the driver does not tell. Headers before version 1.5 lack the declarations. */
static uint32_t ip_version(const struct ze_device *device)
{
    enum {
        STRUCTURE_TYPE_DEVICE_IP_VERSION = 0x1000f
    };
    struct {
        uint32_t stype;
        const void *next;
        uint32_t version;
    } answer = {.stype = STRUCTURE_TYPE_DEVICE_IP_VERSION};
    ze_device_properties_t card = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &answer};
    if (has_extension(device->driver, "ZE_extension_device_ip_version"))
        ze.DeviceGetProperties(device->handle, &card);
    return answer.version;
}

/* cl_intel_device_attribute_query. DPC++ builds no program for an Intel GPU that lacks it. */
static void describe_attributes(struct ze_device *device, const ze_device_properties_t *card)
{
    const struct device_attribute attributes[] = {
        {CL_DEVICE_IP_VERSION_INTEL, ip_version(device)},
        {CL_DEVICE_ID_INTEL, card->deviceId},
        {CL_DEVICE_NUM_SLICES_INTEL, card->numSlices},
        {CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, card->numSubslicesPerSlice},
        {CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, card->numEUsPerSubslice},
        {CL_DEVICE_NUM_THREADS_PER_EU_INTEL, card->numThreadsPerEU},
    };
    memcpy(device->base.info.attributes, attributes, sizeof attributes);
    device->base.info.attribute_count = COUNT_OF(attributes);
}

/* The capabilities are instructions for dot products and matrices, which our kernels cannot use. */
bool ze_query(struct device *device, cl_device_info name, struct buffer *answer)
{
    (void)device;
    if (name != CL_DEVICE_FEATURE_CAPABILITIES_INTEL)
        return false;
    buffer_append(answer, &(cl_bitfield){0}, sizeof(cl_bitfield));
    return true;
}

static void describe_info(struct ze_device *device, const struct ze_properties *all)
{
    const ze_device_properties_t *card = &all->device;
    const ze_device_compute_properties_t *compute = &all->compute;
    struct device_info *info = &device->base.info;
    *info = (struct device_info){
        .class = DEVICE_GPU,
        .vendor_id = card->vendorId,
        /* Execution units, as Intel's OpenCL counts. */
        .compute_units = card->numSlices * card->numSubslicesPerSlice * card->numEUsPerSubslice,
        .clock_mhz = card->coreClockRate,
        .max_group = {compute->maxGroupSizeX, compute->maxGroupSizeY, compute->maxGroupSizeZ},
        .max_grid = {compute->maxGroupCountX, compute->maxGroupCountY, compute->maxGroupCountZ},
        .group_multiple = 1,
        .local_memory = compute->maxSharedLocalMemory,
        .cache_line = 64,
        .base_alignment = 128,
        .max_parameter_bytes = all->module.maxArgumentsSize - OWN_ARGUMENT_BYTES,
        .timer_resolution = size_max(1000000000 / card->timerResolution, 1),
        .single_fp = fp_config(all->module.fp32flags) |
                     (all->module.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT
                          ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                          : 0),
        .double_fp =
            all->module.flags & ZE_DEVICE_MODULE_FLAG_FP64 ? fp_config(all->module.fp64flags) : 0,
        .error_correction = card->flags & ZE_DEVICE_PROPERTY_FLAG_ECC,
        .dedicated_local_memory = true,
        .has_host_atomics = false, /* they abort the process on Ponte Vecchio */
        .identity.has_uuids = true,
    };
    snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof card->name - 1, card->name);
    snprintf(info->vendor, sizeof info->vendor,
             card->vendorId == INTEL_VENDOR_ID ? "Intel(R) Corporation" : "Vendor %#x",
             card->vendorId);
    for (uint32_t i = 0; i < compute->numSubGroupSizes && i < ZE_SUBGROUPSIZE_COUNT; i++)
        info->group_multiple = size_max(info->group_multiple, compute->subGroupSizes[i]);
    memcpy(info->identity.uuid, card->uuid.id, sizeof info->identity.uuid);
    memcpy(info->identity.driver_uuid, all->driver.uuid.id, sizeof info->identity.driver_uuid);
    describe_memory(device, all);
    describe_attributes(device, card);
    image_set_plain_limits(info);
}

/* Ballots and shuffles need SPIR-V 1.3. Intel's older drivers take those although they claim 1.2.
 */
static uint32_t wave_sizes(const struct ze_properties *all)
{
    uint32_t sizes = 0;
    for (uint32_t i = 0; i < all->compute.numSubGroupSizes && i < ZE_SUBGROUPSIZE_COUNT; i++) {
        uint32_t size = all->compute.subGroupSizes[i];
        sizes |= size > 1 && size <= WIDEST_WAVE && !(size & (size - 1)) ? size : 0;
    }
    bool takes_them = all->device.vendorId == INTEL_VENDOR_ID ||
                      all->module.spirvVersionSupported >= ZE_MAKE_VERSION(1, 3);
    return takes_them ? sizes : 0;
}

static bool has_feature(const struct ze_properties *all, const char *name)
{
    const ze_device_fp_flags_t of_halves = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                           ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
                                           ZE_DEVICE_FP_FLAG_FMA;
    ze_device_module_flags_t flags = all->module.flags;
    if (strstr(name, "fp64"))
        return flags & ZE_DEVICE_MODULE_FLAG_FP64;
    if (strstr(name, "fp16"))
        return flags & ZE_DEVICE_MODULE_FLAG_FP16 &&
               (all->module.fp16flags & of_halves) == of_halves;
    if (strstr(name, "khr_int64_"))
        return flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
    /* Level Zero does not say whether sub-groups progress independently. They do not on cards whose
     * execution units are fused in pairs, and all of those have waves of 8. */
    if (strcmp(name, "cl_khr_subgroups") == 0)
        return all->device.vendorId == INTEL_VENDOR_ID && wave_sizes(all) && !(wave_sizes(all) & 8);
    return wave_sizes(all) || !list_has_word(SUB_GROUP_FEATURES, name);
}

static void list_features(struct ze_device *device, const struct ze_properties *all)
{
    char most[] = INTEL_FEATURES, *end = device->features;
    for (char *rest = most, *name; (name = strsep(&rest, " "));) {
        if (has_feature(all, name))
            end += sprintf(end, end == device->features ? "%s" : " %s", name);
    }
}

static void describe_target(struct ze_device *device, const struct ze_properties *all)
{
    list_features(device, all);
    /* These two strings are part of the cache key of native code. */
    snprintf(device->processor, sizeof device->processor, "%04x:%04x", all->device.vendorId,
             all->device.deviceId);
    snprintf(device->identity, sizeof device->identity, "Level Zero %#x, buffers of %u bits",
             all->driver.driverVersion, ze_has_large_buffers(device) ? 64 : 32);
    device->base.target = (struct target){
        .kind = TARGET_SPIRV,
        .processor = device->processor,
        .library = "",
        .identity = device->identity,
        .features = device->features,
        .max_group_items = all->compute.maxTotalGroupSize,
        .fused_multiply_add = true,
        .wave_sizes = wave_sizes(all),
    };
}

bool ze_describe(struct ze_device *device)
{
    struct ze_properties all;
    const char *lack = !ask(device, &all)                      ? "version 1.2 of the interface"
                       : all.device.type != ZE_DEVICE_TYPE_GPU ? "the type of a GPU"
                       : all.module.spirvVersionSupported < ZE_MAKE_VERSION(1, 2) ? "SPIR-V 1.2"
                       : !choose_queue_group(device, &all) ? "a queue for all kinds of command"
                       : !all.memory_count || !all.device.timerResolution ? "memory or a timer"
                                                                          : NULL;
    if (lack) {
        log_info("Level Zero device '%.100s' is left out: it lacks %s", all.device.name, lack);
        return false;
    }
    unsigned bits = size_min(all.device.timestampValidBits, all.device.kernelTimestampValidBits);
    device->tick_mask = bits && bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    device->ticks_per_second = all.device.timerResolution;
    describe_info(device, &all);
    describe_target(device, &all);
    return true;
}
