/* The driver, its devices, memory and code. */
#include "tests/devices/level_zero.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"

const uintptr_t memory_base = UINT64_C(0x300000000000);

const char context_kind[] = "context", kernel_kind[] = "kernel";
static const char module_kind[] = "module", log_kind[] = "log";

/* A native binary is SPIR-V behind this header. */
struct native_header {
    char magic[6];
    bool addresses_large_buffers, flushes_subnormals;
};

static const char native_magic[6] = "ready";

struct _ze_module_handle_t {
    ze_context_handle_t context;
    unsigned kernels;
    size_t size; /* from the header on */
    _Alignas(8) struct native_header header;
    uint32_t words[];
};

static struct _ze_driver_handle_t {
    bool initialized;
    struct _ze_device_handle_t devices[2];
} driver = {.devices = {{0}, {1}}};

/* Returns the device's clock. Its low bits wrap a tenth of a second into each run. */
uint64_t timer_ticks(void)
{
    static uint64_t start;
    if (!start)
        start = clock_now();
    return (clock_now() - start) / TICK_NS + (UINT64_C(5) << TIMER_BITS) - 100000000 / TICK_NS;
}

static bool has_doubles(void)
{
    return setting_number("MOCK_DOUBLES", 1);
}

static bool has_halves(void)
{
    return setting_number("MOCK_HALVES", 1);
}

/* Intel's drivers take more than they claim. */
static bool is_intels(void)
{
    return setting_number("MOCK_INTEL", 1);
}

static bool has_waves_of_8(void)
{
    return setting_number("MOCK_WAVES_OF_8", 1);
}

/* With 0, the driver lacks the extension that tells it. */
static uint32_t ip_version(void)
{
    return setting_number("MOCK_IP_VERSION", 0);
}

/* ---- Properties ---- */

/* Says how many entries a list has, and whether the caller wants them. Intel's drivers up to 24.26
 * leave a count that is too high as it is, so the caller must not give one. */
static bool lists(uint32_t *count, const void *entries, uint32_t available)
{
    bool wanted = entries && *count;
    DEMAND(!wanted || *count <= available);
    *count = wanted ? *count : available;
    return wanted;
}

/* Keeps the head of the struct, which is the caller's. */
#define ANSWER(out, type, ...)                                             \
    ({                                                                     \
        LOCK();                                                            \
        DEMAND((out)->stype == ZE_STRUCTURE_TYPE_##type && !(out)->pNext); \
        *(out) = (__typeof__(*(out))){(out)->stype, NULL, __VA_ARGS__};    \
        ZE_RESULT_SUCCESS;                                                 \
    })

static ze_result_t init(ze_init_flags_t flags)
{
    timer_ticks();
    driver.initialized = flags == ZE_INIT_FLAG_GPU_ONLY && setting_number("MOCK_CARDS", 1) > 0;
    return driver.initialized ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t driver_get(uint32_t *count, ze_driver_handle_t *out)
{
    if (lists(count, out, driver.initialized))
        *out = &driver;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t driver_version(ze_driver_handle_t handle, ze_api_version_t *version)
{
    *version = ZE_API_VERSION_1_3;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t driver_properties(ze_driver_handle_t handle, ze_driver_properties_t *out)
{
    /* Newer loaders ask too, in their own way. */
    out->uuid.id[0] = 0xd1;
    out->driverVersion = setting_number("MOCK_VERSION", 1);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t driver_extensions(ze_driver_handle_t handle, uint32_t *count,
                                     ze_driver_extension_properties_t *out)
{
    static const ze_driver_extension_properties_t all[] = {
        {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_device_ip_version", ZE_MAKE_VERSION(1, 0)},
    };
    if (lists(count, out, 1 + (ip_version() != 0)))
        memcpy(out, all, *count * sizeof *all);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t device_get(ze_driver_handle_t handle, uint32_t *count, ze_device_handle_t *out)
{
    if (lists(count, out, size_min(setting_number("MOCK_CARDS", 1), COUNT_OF(driver.devices))))
        for (uint32_t i = 0; i < *count; i++)
            out[i] = &driver.devices[i];
    return ZE_RESULT_SUCCESS;
}

static ze_result_t device_properties(ze_device_handle_t device, ze_device_properties_t *out)
{
    struct {
        ze_base_properties_t base;
        uint32_t version;
    } *next = out->pNext;
    if (next) {
        DEMAND(next->base.stype == 0x1000f && ip_version());
        next->version = ip_version();
    }
    bool in_ticks = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *out = (ze_device_properties_t){
        .stype = out->stype,
        .pNext = out->pNext,
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = is_intels() ? 0x8086 : 0x1234,
        .deviceId = 0x0bd5,
        .uuid = {{0x86, 0x80, device->number}},
        .coreClockRate = 1600,
        .maxMemAllocSize = (uint64_t)USUAL_ALLOCATION_GIB << 30,
        .numThreadsPerEU = 8,
        .physicalEUSimdWidth = 8,
        .numEUsPerSubslice = 8,
        .numSubslicesPerSlice = 2,
        .numSlices = 1,
        .timerResolution = in_ticks ? 1000000000 / TICK_NS : TICK_NS,
        .timestampValidBits = 36,
        .kernelTimestampValidBits = TIMER_BITS,
        .name = "Mock for an Intel GPU",
    };
    return ZE_RESULT_SUCCESS;
}

static ze_result_t compute_properties(ze_device_handle_t device,
                                      ze_device_compute_properties_t *out)
{
    const uint32_t items = CARD_MAX_GROUP_ITEMS;
    return ANSWER(out, DEVICE_COMPUTE_PROPERTIES, items, items, items, items, UINT32_MAX,
                  UINT16_MAX, UINT16_MAX, CARD_LOCAL_BYTES, 2 + has_waves_of_8(), {32, 16, 8});
}

static ze_result_t module_properties(ze_device_handle_t device, ze_device_module_properties_t *out)
{
    const ze_device_fp_flags_t all = ZE_DEVICE_FP_FLAG_SOFT_FLOAT - 1;
    return ANSWER(out, DEVICE_MODULE_PROPERTIES, .spirvVersionSupported = ZE_MAKE_VERSION(1, 2),
                  .flags = ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
                           (has_doubles() ? ZE_DEVICE_MODULE_FLAG_FP64 : 0) |
                           (has_halves() ? ZE_DEVICE_MODULE_FLAG_FP16 : 0),
                  .fp16flags = has_halves() ? all : 0, .fp32flags = all,
                  .fp64flags = has_doubles() ? all : 0, .maxArgumentsSize = 2048);
}

/* The first group only copies. */
static ze_result_t queue_groups(ze_device_handle_t device, uint32_t *count,
                                ze_command_queue_group_properties_t *out)
{
    const ze_command_queue_group_property_flags_t copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (!lists(count, out, 2))
        return ZE_RESULT_SUCCESS;
    if (*count > 1)
        ANSWER(out + 1, COMMAND_QUEUE_GROUP_PROPERTIES,
               copy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, SIZE_MAX, 1);
    return ANSWER(out, COMMAND_QUEUE_GROUP_PROPERTIES, copy, 4, 1);
}

static ze_result_t memory_properties(ze_device_handle_t device, uint32_t *count,
                                     ze_device_memory_properties_t *out)
{
    return !lists(count, out, 1) ? ZE_RESULT_SUCCESS
                                 : ANSWER(out, DEVICE_MEMORY_PROPERTIES,
                                          .totalSize = (uint64_t)CARD_MEMORY_GIB << 30);
}

static ze_result_t cache_properties(ze_device_handle_t device, uint32_t *count,
                                    ze_device_cache_properties_t *out)
{
    return !lists(count, out, 1) ? ZE_RESULT_SUCCESS
                                 : ANSWER(out, DEVICE_CACHE_PROPERTIES, .cacheSize = 8 << 20);
}

/* Real drivers give the host's stamp by an unspecified clock, so the mock gives 0. */
static ze_result_t device_timestamps(ze_device_handle_t device, uint64_t *host, uint64_t *ticks)
{
    BEGIN();
    *host = 0;
    *ticks = timer_ticks() & ((UINT64_C(1) << 36) - 1);
    return ZE_RESULT_SUCCESS;
}

/* ---- Contexts and memory ---- */

static ze_result_t context_create(ze_driver_handle_t handle, const ze_context_desc_t *wanted,
                                  ze_context_handle_t *out)
{
    BEGIN();
    DEMAND(handle == &driver && wanted->stype == ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    *out = handle_create(context_kind, sizeof **out);
    return ZE_RESULT_SUCCESS;
}

ze_context_handle_t context_adopt(ze_context_handle_t context)
{
    ((ze_context_handle_t)handle_check(context, context_kind))->children++;
    return context;
}

static ze_result_t context_destroy(ze_context_handle_t context)
{
    LOCK();
    DEMAND(((ze_context_handle_t)handle_check(context, context_kind))->children == 0);
    handle_destroy(context, context_kind);
    if (card_is_lost())
        card_replace();
    return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate(ze_context_handle_t context,
                            const ze_relaxed_allocation_limits_exp_desc_t *limits, size_t size,
                            enum memory_kind kind, void **out)
{
    DEMAND(!limits || (limits->stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC &&
                       limits->flags == ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE));
    DEMAND(limits || size <= (size_t)USUAL_ALLOCATION_GIB << 30);
    if (!(*out = memory_allocate(size, kind, 0)))
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    context_adopt(context);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate_on_device(ze_context_handle_t context,
                                      const ze_device_mem_alloc_desc_t *wanted, size_t size,
                                      size_t alignment, ze_device_handle_t device, void **out)
{
    BEGIN();
    DEMAND(wanted->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC && alignment >= 128);
    return allocate(context, wanted->pNext, size, MEMORY_DEVICE, out);
}

static ze_result_t allocate_on_host(ze_context_handle_t context,
                                    const ze_host_mem_alloc_desc_t *wanted, size_t size,
                                    size_t alignment, void **out)
{
    BEGIN();
    DEMAND(wanted->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    return allocate(context, wanted->pNext, size, MEMORY_PINNED, out);
}

static ze_result_t allocate_shared(ze_context_handle_t context,
                                   const ze_device_mem_alloc_desc_t *on_device,
                                   const ze_host_mem_alloc_desc_t *on_host, size_t size,
                                   size_t alignment, ze_device_handle_t device, void **out)
{
    BEGIN();
    DEMAND(on_device->stype == ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC &&
           on_host->stype == ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC && device);
    return allocate(context, on_device->pNext, size, MEMORY_MANAGED, out);
}

/* It does not wait: a command that still needs the memory will find it gone. */
static ze_result_t free_memory(ze_context_handle_t context, void *address)
{
    LOCK();
    ((ze_context_handle_t)handle_check(context, context_kind))->children--;
    memory_free(address);
    return ZE_RESULT_SUCCESS;
}

/* ---- Code ---- */

static void check_module(const uint32_t *words, size_t count)
{
    enum {
        HEADER_WORDS = 5,
        CAPABILITY = 2 << 16 | 17,
        FLOAT16 = 9,
        FLOAT64 = 10,
    };
    DEMAND(count > HEADER_WORDS && words[0] == 0x07230203 &&
           words[1] <= (is_intels() ? 0x10300 : 0x10200));
    for (size_t at = HEADER_WORDS; at + 1 < count && words[at] == CAPABILITY; at += 2) {
        DEMAND(words[at + 1] != FLOAT16 || has_halves());
        DEMAND(words[at + 1] != FLOAT64 || has_doubles());
    }
}

static bool has_atomics(const uint32_t *words, size_t count)
{
    enum {
        HEADER_WORDS = 5,
        ATOMIC_EXCHANGE = 229,
        ATOMIC_XOR = 242,
    };
    for (size_t at = HEADER_WORDS; at < count; at += size_max(words[at] >> 16, 1))
        if ((words[at] & 0xffff) >= ATOMIC_EXCHANGE && (words[at] & 0xffff) <= ATOMIC_XOR)
            return true;
    return false;
}

static ze_result_t module_create(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_module_desc_t *wanted, ze_module_handle_t *out,
                                 ze_module_build_log_handle_t *log)
{
    BEGIN();
    DEMAND(wanted->stype == ZE_STRUCTURE_TYPE_MODULE_DESC && log);
    *log = handle_create(log_kind, 1);
    bool is_native = wanted->format == ZE_MODULE_FORMAT_NATIVE;
    size_t size = wanted->inputSize + (is_native ? 0 : sizeof(struct native_header));
    DEMAND(!is_native || memcmp(wanted->pInputModule, native_magic, sizeof native_magic) == 0);

    ze_module_handle_t module = *out = handle_create(module_kind, sizeof *module + size);
    module->context = context_adopt(context);
    module->size = size;
    memcpy((char *)module + offsetof(struct _ze_module_handle_t, header) + size - wanted->inputSize,
           wanted->pInputModule, wanted->inputSize);
    if (!is_native) {
        memcpy(module->header.magic, native_magic, sizeof native_magic);
        module->header.addresses_large_buffers =
            strstr(wanted->pBuildFlags, "-ze-opt-greater-than-4GB-buffer-required");
        module->header.flushes_subnormals = strstr(wanted->pBuildFlags, "-cl-denorms-are-zero");
        count("compiles");
    }
    check_module(module->words, (size - sizeof module->header) / 4);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t module_destroy(ze_module_handle_t module)
{
    LOCK();
    DEMAND(((ze_module_handle_t)handle_check(module, module_kind))->kernels == 0);
    module->context->children--;
    handle_destroy(module, module_kind);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t module_binary(ze_module_handle_t module, size_t *size, uint8_t *binary)
{
    BEGIN();
    handle_check(module, module_kind);
    DEMAND(!binary || *size >= module->size);
    if (binary)
        memcpy(binary, (char *)module + offsetof(struct _ze_module_handle_t, header), module->size);
    *size = module->size;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t log_destroy(ze_module_build_log_handle_t log)
{
    LOCK();
    handle_destroy(log, log_kind);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t kernel_create(ze_module_handle_t module, const ze_kernel_desc_t *wanted,
                                 ze_kernel_handle_t *out)
{
    BEGIN();
    ze_kernel_handle_t kernel = *out = handle_create(kernel_kind, sizeof *kernel);
    kernel->module = handle_check(module, module_kind);
    kernel->context = module->context;
    kernel->addresses_large_buffers = module->header.addresses_large_buffers;
    module->kernels++;
    struct bytes code = {(const uint8_t *)module->words, module->size - sizeof module->header};
    kernel->has_atomics = has_atomics(module->words, code.size / 4);
    kernel->program.kernel.flushes_subnormals = module->header.flushes_subnormals;
    card_load(CARD_LOAD_SPIRV, code, &kernel->program);
    DEMAND(kernel->program.kernel.wave_size != 8 || has_waves_of_8());
    DEMAND(wanted->stype == ZE_STRUCTURE_TYPE_KERNEL_DESC);
    DEMAND(strcmp(wanted->pKernelName, kernel->program.kernel.name) == 0);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t kernel_destroy(ze_kernel_handle_t kernel)
{
    LOCK();
    DEMAND(((ze_kernel_handle_t)handle_check(kernel, kernel_kind))->pending == 0);
    card_unload(&kernel->program);
    for (unsigned i = 0; i < kernel->program.kernel.arg_count; i++)
        free(kernel->values[i]);
    kernel->module->kernels--;
    handle_destroy(kernel, kernel_kind);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t kernel_properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *out)
{
    const struct card_kernel *code = &kernel->program.kernel;
    return ANSWER(out, KERNEL_PROPERTIES, .numKernelArgs = code->arg_count,
                  .maxNumSubgroups = code->max_group_items / code->wave_size,
                  .maxSubgroupSize = code->wave_size, .localMemSize = code->local_bytes);
}

static ze_result_t kernel_set_group(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z)
{
    BEGIN();
    memcpy(((ze_kernel_handle_t)handle_check(kernel, kernel_kind))->group, (uint32_t[]){x, y, z},
           sizeof kernel->group);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t kernel_set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                       const void *value)
{
    BEGIN();
    const struct card_kernel *code =
        &((ze_kernel_handle_t)handle_check(kernel, kernel_kind))->program.kernel;
    DEMAND(index < code->arg_count);
    const struct card_arg *arg = &code->args[index];
    DEMAND(arg->kind == CARD_ARG_LOCAL ? size && !value : size == arg->size);
    DEMAND(value || arg->kind != CARD_ARG_VALUE);
    uint64_t word = arg->kind == CARD_ARG_LOCAL ? size : 0;
    free(kernel->values[index]);
    DEMAND((kernel->values[index] = malloc(arg->size + 1)));
    memcpy(kernel->values[index], value ? value : &word, arg->size);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t kernel_set_indirect_access(ze_kernel_handle_t kernel,
                                              ze_kernel_indirect_access_flags_t flags)
{
    BEGIN();
    handle_check(kernel, kernel_kind);
    return ZE_RESULT_SUCCESS;
}

TABLE(Global, global, .pfnInit = init)
TABLE(Driver, driver, .pfnGet = driver_get, .pfnGetApiVersion = driver_version,
      .pfnGetProperties = driver_properties, .pfnGetExtensionProperties = driver_extensions)
TABLE(Device, device, .pfnGet = device_get, .pfnGetProperties = device_properties,
      .pfnGetComputeProperties = compute_properties, .pfnGetModuleProperties = module_properties,
      .pfnGetCommandQueueGroupProperties = queue_groups,
      .pfnGetMemoryProperties = memory_properties, .pfnGetCacheProperties = cache_properties,
      .pfnGetGlobalTimestamps = device_timestamps)
TABLE(Context, context, .pfnCreate = context_create, .pfnDestroy = context_destroy)
TABLE(Mem, mem, .pfnAllocDevice = allocate_on_device, .pfnAllocHost = allocate_on_host,
      .pfnAllocShared = allocate_shared, .pfnFree = free_memory)
TABLE(Module, module, .pfnCreate = module_create, .pfnDestroy = module_destroy,
      .pfnGetNativeBinary = module_binary)
TABLE(ModuleBuildLog, module_build_log, .pfnDestroy = log_destroy)
TABLE(Kernel, kernel, .pfnCreate = kernel_create, .pfnDestroy = kernel_destroy,
      .pfnGetProperties = kernel_properties, .pfnSetGroupSize = kernel_set_group,
      .pfnSetIndirectAccess = kernel_set_indirect_access,
      .pfnSetArgumentValue = kernel_set_argument)
