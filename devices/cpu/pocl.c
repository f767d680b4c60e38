/* A worker is a native kernel that serves a pool until the work runs out. One native kernel for
 * each core and launch would be many times slower than PoCL's own launch. */
#include "devices/cpu/pocl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/log.h"
#include "base/thread.h"
#include "devices/cpu/icd_library.h"
#include "devices/cpu/threads.h"

static const char library_name[] = "libpocl.so.2";

static struct {
    struct cpu_device cpu;
    const cl_icd_dispatch *cl;
    cl_device_id id;
    cl_context context; /* never released, nor are its queues */
} pocl;

#define QUERY(name, field) pocl.cl->clGetDeviceInfo(pocl.id, name, sizeof(field), &(field), NULL)

/* ---- Starting PoCL ---- */

static bool is_pocls_handler(const struct sigaction *action)
{
    Dl_info found;
    return dladdr((void *)action->sa_sigaction, &found) && found.dli_fname &&
           (strstr(found.dli_fname, "libpocl") || strstr(found.dli_fname, "libLLVM"));
}

/* PoCL starts its threads in its first clGetDeviceIDs, and there it installs its own and LLVM's
 * signal handlers, and a stack for them. Our code needs none of those. Tested by
 * signal_handlers_and_mask_stay_as_they_were. */
static cl_int start_pocl_unnoticed(cl_platform_id platform)
{
    struct sigaction before[NSIG] = {0}, after;
    stack_t stack;
    sigset_t mask = signals_hold();
    sigaltstack(NULL, &stack);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    cl_int err = pocl.cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &pocl.id, NULL);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0 && is_pocls_handler(&after))
            sigaction(number, &before[number], NULL);
    sigaltstack(&stack, NULL);
    signals_resume(&mask);
    return err;
}

static void take_description(struct cpu_device *cpu)
{
    struct device_info *info = &cpu->base.info;
    size_t most_items = cpu->base.target.max_group_items;
    QUERY(CL_DEVICE_NAME, info->name);
    QUERY(CL_DEVICE_VENDOR, info->vendor);
    QUERY(CL_DEVICE_VENDOR_ID, info->vendor_id);
    QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units);
    QUERY(CL_DEVICE_MAX_CLOCK_FREQUENCY, info->clock_mhz);
    QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, info->memory);
    QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_allocation);
    QUERY(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, info->cache_size);
    QUERY(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, info->cache_line);
    QUERY(CL_DEVICE_LOCAL_MEM_SIZE, info->local_memory);
    QUERY(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, info->max_constant_buffer);
    QUERY(CL_DEVICE_MAX_PARAMETER_SIZE, info->max_parameter_bytes);
    QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, most_items);
    most_items = size_min(most_items, cpu->base.target.max_group_items);
    cpu->base.target.max_group_items = (uint32_t)most_items;
    for (size_t d = 0; d < COUNT_OF(info->max_group); d++)
        info->max_group[d] = most_items;
}

/* Only the driver that has a thread for each compute unit can be divided into single units. The
 * others run a native kernel on the thread that enqueues it, or one at a time. */
static bool has_usable_threads(void)
{
    cl_uint units = pocl.cpu.base.info.compute_units, parts = 0;
    cl_device_exec_capabilities kinds = 0;
    QUERY(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, parts);
    QUERY(CL_DEVICE_EXECUTION_CAPABILITIES, kinds);
    return units > 1 && parts >= units && kinds & CL_EXEC_NATIVE_KERNEL &&
           thread_default_stack() >= WORKER_STACK_BYTES;
}

/* With this variable PoCL binds each thread to a processor, whatever the process's affinity is. */
static bool binds_its_threads(void)
{
    const char *value = getenv("POCL_AFFINITY");
    return value && *value == '1';
}

/* ---- Workers ---- */

/* PoCL hands out compute units in order, so a first sub-device skips those before the partition. */
static cl_device_id sub_device_for(const struct partition *partition)
{
    cl_device_partition_property request[5] = {CL_DEVICE_PARTITION_BY_COUNTS};
    cl_device_id parts[2];
    cl_uint count = 0;
    if (partition->first_unit)
        request[++count] = partition->first_unit;
    request[++count] = partition->pool.seat_count;
    if (pocl.cl->clCreateSubDevices(pocl.id, request, count, parts, NULL))
        return NULL;
    if (count > 1)
        pocl.cl->clReleaseDevice(parts[0]);
    return parts[count - 1];
}

static cl_command_queue create_queue(const struct partition *partition)
{
    cl_device_id id = partition == pocl.cpu.whole ? pocl.id : sub_device_for(partition);
    if (!pocl.context)
        pocl.context = pocl.cl->clCreateContext(NULL, 1, &pocl.id, NULL, NULL, NULL);
    cl_command_queue queue =
        id && pocl.context ? pocl.cl->clCreateCommandQueue(
                                 pocl.context, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL)
                           : NULL;
    if (!queue)
        log_warn("PoCL gives no queue, so kernels run on threads of our own");
    return queue;
}

/* Returns NULL if there can be none. */
static cl_command_queue queue_of(struct partition *partition)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char none;
    if (!partition->driver_data) {
        pthread_mutex_lock(&lock);
        void *queue = partition->driver_data ? partition->driver_data : create_queue(partition);
        partition->driver_data = queue ? queue : &none;
        pthread_mutex_unlock(&lock);
    }
    return partition->driver_data == &none ? NULL : partition->driver_data;
}

static void CL_CALLBACK serve(void *pool)
{
    pool_serve(*(struct pool **)pool, true);
}

static bool summon(struct pool *pool)
{
    cl_command_queue queue = queue_of(CONTAINER_OF(pool, struct partition, pool));
    if (!queue || pocl.cl->clEnqueueNativeKernel(queue, serve, &pool, sizeof(struct pool *), 0,
                                                 NULL, NULL, 0, NULL, NULL))
        return threads_summon(pool);
    pocl.cl->clFlush(queue);
    return true;
}

/* ---- The driver ---- */

/* An application that has loaded PoCL as a platform may rely on its signal handlers. PoCL does not
 * start if it cannot make its cache folder, which we have no use for. */
static size_t pocl_enumerate(struct device **devices, size_t capacity)
{
    bool is_ours_alone = !dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD);
    cl_platform_id platform = capacity ? icd_library_open(library_name, "PoCL") : NULL;
    if (!platform)
        return 0;
    pocl.cl = icd_api(platform);
    pocl.cpu.base.driver = &pocl_driver;
    threads_note_affinity();
    cpu_device_describe(&pocl.cpu);
    cl_int err = is_ours_alone
                     ? start_pocl_unnoticed(platform)
                     : pocl.cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &pocl.id, NULL);
    if (!err)
        take_description(&pocl.cpu);

    bool lends_threads = !err && has_usable_threads();
    pocl.cpu.summon = lends_threads ? summon : threads_summon;
    if (lends_threads && binds_its_threads())
        pocl.cpu.width = pocl.cpu.base.info.compute_units;
    if (err)
        log_warn("PoCL does not start (error %d), so kernels run on threads of our own", err);
    else if (!lends_threads)
        log_debug("PoCL has no threads to lend, so kernels run on threads of our own");
    if (!cpu_device_complete(&pocl.cpu))
        return 0;
    devices[0] = &pocl.cpu.base;
    return 1;
}

const struct driver pocl_driver = {
    .name = "pocl", .enumerate = pocl_enumerate, CPU_DRIVER_FUNCTIONS};
