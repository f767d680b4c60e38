/* The driver table: all that the runtime knows of a back end.
 *
 * Arguments are valid; checking them is icd/'s job. Every function may be called from any thread,
 * but commands for one stream come one at a time. Work that is submitted never waits for the
 * application, so every wait here ends. Each driver embeds the structs below at the start of its
 * own. */
#pragma once

#include <CL/cl_ext.h>

#include "base/bytes.h"
#include "devices/features.h"
#include "devices/target.h"

struct device_attribute {
    cl_device_info name;
    cl_uint value;
};

struct image_limits {
    size_t size_2d[2], size_3d[3], buffer_pixels, layers;
    cl_uint pitch_alignment, base_alignment; /* of a 2-D image of a buffer, in bytes */
    const cl_image_format *formats;
    size_t format_count; /* 0: no images */
};

/* A CPU runs kernels on the application's own processors. A GPU is a separate processor. */
enum device_class {
    DEVICE_CPU,
    DEVICE_GPU,
};

static inline cl_device_type device_class_type(enum device_class class)
{
    return class == DEVICE_GPU ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
}

/* What tells one card from another of its model, in other interfaces too. */
struct device_identity {
    bool has_uuids, has_pci_address;
    cl_uchar uuid[CL_UUID_SIZE_KHR], driver_uuid[CL_UUID_SIZE_KHR];
    cl_device_pci_bus_info_khr pci_address;
};

struct device_info {
    enum device_class class;
    char name[256], vendor[256];
    char driver_version[32]; /* of the vendor's driver, as its users know it; "" if unknown */
    struct device_identity identity;
    cl_uint vendor_id, compute_units, clock_mhz;
    size_t max_group[3];                  /* the limit on their product is in the target */
    size_t max_grid[3];                   /* groups in one hardware launch */
    cl_uint unit_threads, unit_registers; /* per compute unit of a GPU; 0 if unknown */
    size_t group_multiple;                /* group sizes that waste no lanes */
    cl_ulong memory, max_allocation, cache_size, local_memory, max_constant_buffer;
    cl_uint cache_line, base_alignment; /* in bytes */
    cl_uint vector_bytes;               /* native vector size; 0 for scalar hardware */
    size_t max_parameter_bytes, timer_resolution;
    cl_device_fp_config single_fp, double_fp;
    bool error_correction, dedicated_local_memory;
    bool shares_host_memory; /* buffers can live at a host address */
    bool has_watchdog;       /* the driver says that it ends kernels that run for some seconds */
    bool has_host_atomics;   /* kernels may use atomics on `host_visible` memory */
    bool exceeds_max_allocation; /* a buffer may be as large as `memory`, whatever we advertise */
    bool takes_word_origins;     /* a sub-buffer may start at any word, whatever we advertise */
    cl_device_svm_capabilities svm;
    struct image_limits images;
    struct device_attribute attributes[16]; /* answers to the vendor's own queries */
    size_t attribute_count;
};

static inline cl_ulong device_largest_buffer(const struct device_info *info)
{
    return info->exceeds_max_allocation ? info->memory : info->max_allocation;
}

static inline cl_uint device_origin_alignment(const struct device_info *info)
{
    return info->takes_word_origins ? sizeof(cl_uint) : info->base_alignment;
}

struct device {
    const struct driver *driver;
    struct device_info info;
    struct target target;
    /* A program that does the work of code_finalize() and needs no device, or NULL. */
    const char *assembler;
    bool has_graphs, has_dependent_launch; /* see struct graph */
    _Atomic unsigned context_count;        /* of OpenCL contexts, those that have gone too */
    _Atomic bool ran_backwards;            /* the latest launch that filled the cache did */
};

/* An image, seen as bytes. Rows or layers that it lacks count as one. The layers of an array are
 * its slices, also for an array of one dimension. */
struct image_layout {
    cl_mem_object_type type;
    cl_image_format format;
    size_t pixel_size;
    size_t extent[3]; /* pixels, rows, slices */
    size_t row_pitch, slice_pitch;
};

static inline bool image_is_array(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

struct mem_request {
    size_t size;
    /* Devices that share host memory use this in place, and others ignore it. May be NULL. */
    void *host;
    bool host_visible; /* must have a host address even on a GPU, where it is then pinned */
    bool migrates;     /* with `host_visible`: the driver may move pages to whoever uses them */
    /* Asks for shared virtual memory: the host can use the buffer's `address` too. On a GPU the
     * host may have a separate copy at that address, which copies treat as ordinary host memory. If
     * `host` is given, it is the pinned memory of another GPU of the same driver, to be used in
     * place. */
    bool shared;
    const struct image_layout *image;
};

struct device_mem {
    struct device *device;
    uint64_t address; /* as kernels see it; ranges that do not overlap cannot alias */
    size_t size;
    void *host; /* NULL if the host cannot reach it */
};

struct copy_end {
    struct device_mem *mem; /* never a view; NULL for host memory, which one end may be */
    void *host;
    size_t offset, row_pitch, slice_pitch; /* an image's pitches are those of its layout */
};

struct copy {
    struct copy_end from, to;
    size_t region[3]; /* bytes, rows, slices */
};

struct fill {
    struct device_mem *mem; /* a buffer, not a view */
    size_t offset, size, pattern_size;
    uint8_t pattern[128];
};

/* The bits of an OpenCL C sampler_t. */
enum sampler_bits {
    SAMPLER_NORMALIZED = 0x01,
    SAMPLER_ADDRESS_MASK = 0x0e, /* twice the offset from CL_ADDRESS_NONE */
    SAMPLER_NEAREST = 0x10,
    SAMPLER_LINEAR = 0x20,
};

struct launch_arg {
    enum arg_kind kind;
    uint32_t alignment; /* ARG_LOCAL */
    size_t size;        /* ARG_VALUE, ARG_LOCAL */
    union {
        const void *value;
        struct device_mem *mem; /* NULL is a valid buffer */
        uint32_t sampler;
    };
    /* ARG_BUFFER: of a pointer into shared memory. Unless it is 0, `mem` need not be the driver's:
     * only its address and size count. */
    size_t offset;
    struct bytes table;   /* ARG_BUFFER: its first bytes, if known; only to select a variant */
    uint8_t image_format; /* ARG_IMAGE: its image_format_code(); 0 if it is one pixel wide */
    bool is_constant;     /* ARG_VALUE: the application has marked it; drivers ignore that */
};

static inline uint64_t launch_arg_address(const struct launch_arg *arg)
{
    return arg->mem ? arg->mem->address + arg->offset : 0;
}

/* Unused dimensions have size 1 and offset 0. */
struct range {
    cl_uint dims;
    size_t global[3], group[3], offset[3];
    bool group_is_ours; /* the application gave no group size, so we chose it */
};

static inline size_t range_group_items(const struct range *range)
{
    return range->group[0] * range->group[1] * range->group[2];
}

/* One loaded variant. */
struct function {
    struct device *device;
    size_t max_group_items;
    unsigned registers;                /* of a thread; 0 if unknown */
    bool may_wait;                     /* the driver knows that it may wait for what others write */
    bool can_run_backwards;            /* set by the runtime, before the first launch */
    _Atomic uint64_t chained_launches; /* those that the driver has interleaved with others */
};

/* What to launch instead if the driver refuses a tuned variant. */
struct fallback {
    struct function *function; /* NULL if there is none */
    struct range range;
    _Atomic bool *was_needed; /* set once it has taken the tuned variant's place */
};

struct launch {
    struct function *function;
    struct range range;
    struct fallback fallback; /* drivers ignore it */
    struct launch_arg *args;  /* the kernel's own, then those that devices/target.h adds */
    size_t arg_count;
    bool is_indirect; /* it may use shared memory that is not among its arguments */
    bool may_chain;   /* the driver may interleave it with its neighbours, which changes its time */
    bool runs_backwards; /* its last groups are to start first, if the function allows that */

    /* These three help to select a variant. Drivers ignore them. */
    cl_uint compute_units;
    bool has_constants;
    uint32_t padded_group[3]; /* a better group size, if any will do and the range may be padded */
};

enum {
    MAX_GRAPH_LAUNCHES = 64 /* so that a word can hold a set of them */
};

static inline uint64_t launch_bit(size_t index)
{
    return UINT64_C(1) << index;
}

/* Launches that are submitted as one command. Each starts after the earlier ones in its `after`.
 * HIP's graphs and Level Zero's command lists are not used for this: updating one must leave its
 * earlier launches alone, and only a card could show that it does. */
struct graph {
    size_t count;
    const struct launch *launches[MAX_GRAPH_LAUNCHES];
    uint64_t after[MAX_GRAPH_LAUNCHES];
    /* These launches may take their place on the device before those have ended, and wait there. */
    uint64_t early;
};

/* With the last two, nothing has been submitted. */
enum graph_result {
    GRAPH_REPLAYED,
    GRAPH_BUILT,     /* which took long, and will not be needed for the next like it */
    GRAPH_POSTPONED, /* building has taken too much time of late */
    GRAPH_REFUSED,
};

/* A stream runs its commands in order, and starts them without a flush. */
struct stream {
    struct device *device;
    bool is_profiled; /* set by its owner, if most of its commands are going to be timed */
};

/* A fence marks the end of the one command that it is submitted with. */
struct fence {
    struct stream *stream;
    bool timed;
};

/* A partition is a subset of a device's compute units. It shares the device's memory and
 * functions. */
struct partition;

enum patience {
    WAIT_URGENTLY,  /* the application is waiting: spinning is worth it */
    WAIT_PATIENTLY, /* leave the processor to the application */
};

/* The result of a launch that failed before any part of it had started, so that another function
 * may take its place. Applications never see it. */
enum {
    LAUNCH_REFUSED = CL_INVALID_KERNEL
};

struct driver {
    const char *name;
    enum device_class class; /* of all its devices */
    bool needs_toolchain;    /* compiling for its devices needs tools that a machine may lack */

    /* Lists the driver's devices, and is called once. A missing library or card means no
     * devices. */
    size_t (*enumerate)(struct device **devices, size_t capacity);
    /* Optional. Appends the answer to a vendor's query that is not among the device's attributes;
     * false if it is none of this driver's. */
    bool (*query)(struct device *device, cl_device_info name, struct buffer *answer);
    /* Opening and closing are reference-counted. All later functions need an open device. */
    cl_int (*open)(struct device *device);
    void (*close)(struct device *device);

    cl_int (*mem_create)(struct device *device, const struct mem_request *request,
                         struct device_mem **out);
    /* Makes a view of part of a buffer, for use as a kernel argument. The view is an image if the
     * request has a layout. */
    cl_int (*mem_view)(struct device_mem *parent, size_t origin, const struct mem_request *request,
                       struct device_mem **out);
    /* No command may still be using the memory. */
    void (*mem_destroy)(struct device_mem *mem);

    /* Optional. Turns the compiler's output into a form that loads faster, for the cache. */
    cl_int (*code_finalize)(struct device *device, struct bytes code, struct buffer *native);
    /* Optional. Does now what would make the first code_finalize() slower than the others. */
    void (*code_warm_up)(struct device *device);
    cl_int (*function_load)(struct device *device, struct bytes code, struct function **out);
    void (*function_unload)(struct function *function);
    /* Optional. Tells profilers what a function is, before its first launch. */
    void (*function_name)(struct function *function, const char *kernel, const char *variant);

    /* `partition` is NULL for the whole device. */
    cl_int (*stream_create)(struct device *device, struct partition *partition,
                            struct stream **out);
    void (*stream_destroy)(struct stream *stream);
    /* May be called while another thread submits. */
    cl_int (*stream_finish)(struct stream *stream);
    /* Later commands wait for a submitted fence of another stream of this device. */
    cl_int (*stream_wait)(struct stream *stream, struct fence *fence);

    /* These submit one command. `fence` is an unused fence, or NULL. The description need only live
     * during the call, but the host memory of a copy must live until the copy has ended. */
    cl_int (*copy)(struct stream *stream, const struct copy *copy, struct fence *fence);
    cl_int (*fill)(struct stream *stream, const struct fill *fill, struct fence *fence);
    cl_int (*launch)(struct stream *stream, const struct launch *launch, struct fence *fence);
    cl_int (*marker)(struct stream *stream, struct fence *fence);
    /* Only for a device that has graphs. */
    enum graph_result (*launch_graph)(struct stream *stream, const struct graph *graph);
    /* Optional. Says now whether a launch that is to be submitted later is past a limit. */
    cl_int (*launch_check)(const struct launch *launch);

    cl_int (*fence_create)(struct stream *stream, bool timed, struct fence **out);
    void (*fence_destroy)(struct fence *fence);
    /* Returns CL_COMPLETE, CL_SUBMITTED or an error. */
    cl_int (*fence_poll)(struct fence *fence);
    cl_int (*fence_wait)(struct fence *fence, enum patience patience);
    /* Gives the start and end of a completed, timed command, in nanoseconds. Calls for one stream
     * must not overlap. Converting to the time base of clock_now() may be slow, so unless `dated`
     * is set only the difference of the two times has meaning. */
    cl_int (*fence_times)(struct fence *fence, bool dated, uint64_t times[2]);

    /* Optional, and needs no open device. Makes `count` disjoint partitions of the given numbers of
     * compute units, within `parent` or the whole device. */
    cl_int (*partition_create)(struct device *device, struct partition *parent,
                               const cl_uint *units, size_t count, struct partition **out);
    void (*partition_destroy)(struct partition *partition);
};

/* Lists the drivers that TAILORCL_DEVICES names, in its order. Returns how many there are. */
enum {
    MAX_DRIVERS = 5
};
size_t drivers_selected(const struct driver *drivers[MAX_DRIVERS]);
/* Returns NULL if this build has no such driver. */
const struct driver *driver_named(const char *name, size_t length);

static inline struct copy copy_linear(struct copy_end from, struct copy_end to, size_t size)
{
    from.row_pitch = from.slice_pitch = to.row_pitch = to.slice_pitch = size;
    return (struct copy){from, to, {size, 1, 1}};
}

/* Whether the slice pitch at either end is not a multiple of the row pitch. OpenCL allows that for
 * host memory, and drivers do not. */
static inline bool copy_has_odd_slices(const struct copy *copy)
{
    return copy->from.slice_pitch % copy->from.row_pitch ||
           copy->to.slice_pitch % copy->to.row_pitch;
}

/* Returns one row (`dim` 1) of a copy that has one slice, or one slice (`dim` 2) of any copy. */
static inline struct copy copy_part(const struct copy *copy, unsigned dim, size_t index)
{
    struct copy part = *copy;
    part.region[dim] = 1;
    part.from.offset += index * (dim == 1 ? part.from.row_pitch : part.from.slice_pitch);
    part.to.offset += index * (dim == 1 ? part.to.row_pitch : part.to.slice_pitch);
    part.from.slice_pitch = part.from.row_pitch * part.region[1];
    part.to.slice_pitch = part.to.row_pitch * part.region[1];
    return part;
}
