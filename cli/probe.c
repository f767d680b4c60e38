#include "cli/probe.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/selection.h"

enum {
    MOST = 64, /* devices or platforms */
    ITEMS = 1024,
    GROUP = 64,
};

static const char source[] = "kernel void probe(global float *y, int n) {\n"
                             "    int i = get_global_id(0);\n"
                             "    float sum = 0;\n"
                             "    for (int j = 0; j < n; j++)\n"
                             "        sum += floor(sqrt((float)(i * i)) + 0.5f);\n"
                             "    y[i] = sum;\n"
                             "}\n";

static const cl_icd_dispatch *api_of(const void *handle)
{
    return *(const cl_icd_dispatch *const *)handle;
}

static bool went_well(cl_int status, const char *step)
{
    if (status)
        printf("because\t%s gave error %d\n", step, status);
    return status == CL_SUCCESS;
}

/* The process is about to end, so nothing is released. */
static bool launch_on(cl_device_id device)
{
    const cl_icd_dispatch *cl = api_of(device);
    static float got[ITEMS];
    size_t items = ITEMS, group = GROUP;
    cl_int status, turns = 3;
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (!went_well(status, "creating a context"))
        return false;
    cl_command_queue queue = cl->clCreateCommandQueue(context, device, 0, &status);
    cl_mem buffer = queue ? cl->clCreateBuffer(context, 0, sizeof got, NULL, &status) : NULL;
    cl_program program =
        buffer ? cl->clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, &status)
               : NULL;
    if (!went_well(status, "creating a queue and a buffer") ||
        !went_well(cl->clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building a program"))
        return false;
    cl_kernel kernel = cl->clCreateKernel(program, "probe", &status);
    if (!status)
        status = cl->clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (!status)
        status = cl->clSetKernelArg(kernel, 1, sizeof turns, &turns);
    if (!status)
        status = cl->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
    if (!status)
        status = cl->clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL);
    for (int i = 0; !status && i < ITEMS; i++) {
        if (got[i] != (float)(turns * i)) {
            printf("because\tthe kernel gave %g in place of %d\n", got[i], turns * i);
            return false;
        }
    }
    return went_well(status, "launching a kernel");
}

int probe_devices(void)
{
    char *path = selection_own_library();
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    clIcdGetPlatformIDsKHR_fn list = library ? dlsym(library, "clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform;
    cl_device_id devices[MOST];
    cl_uint count = 0;
    if (!list || list(1, &platform, NULL)) {
        printf("because\t%s\nfails\tthe library\n", list ? "it has no platform" : dlerror());
        return EXIT_SUCCESS;
    }
    api_of(platform)->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST, devices, &count);
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        char name[256] = "";
        api_of(platform)->clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        bool works = launch_on(devices[i]);
        printf("%s\t%s\n", works ? "works" : "fails", name);
    }
    return EXIT_SUCCESS;
}

int probe_loader(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    cl_api_clGetPlatformIDs list = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
    struct link_map *map;
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    if (!list || dlinfo(loader, RTLD_DI_LINKMAP, &map) != 0)
        return EXIT_SUCCESS;
    printf("loader\t%s\n", map->l_name);
    list(MOST, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST; i++) {
        char name[256] = "";
        api_of(platforms[i])
            ->clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        printf("platform\t%s\n", name);
    }
    return EXIT_SUCCESS;
}
