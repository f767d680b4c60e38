#include "bench/harness/session.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_KERNELS = 64,
    MAX_BUFFERS = 32,
    MAX_REPETITIONS = 1000000
};

enum size {
    SIZE_TINY,
    SIZE_CPU,
    SIZE_GPU,
    SIZE_OF_DEVICE
};

struct choices {
    cl_device_type device_type; /* 0: a GPU if there is one, else a CPU */
    const char *source_path, *binary_path, *build_options;
    bool primed;
};

static const char *const size_names[] = {"tiny", "cpu", "gpu", NULL};
static const char *const device_names[] = {"cpu", "gpu", NULL};
static const char *const memory_names[] = {"buffers", "svm", "host", "pinned", NULL};

struct session session = {.warm_ups = 2, .repetitions = 10};

static enum size size = SIZE_OF_DEVICE;
static struct timespec started;
static struct {
    const char *name;
    cl_kernel kernel;
} kernels[MAX_KERNELS];
static cl_mem buffers[MAX_BUFFERS];
static void *svm_allocations[MAX_BUFFERS];
static int kernel_count, buffer_count, svm_count;
static FILE *report;
static char *report_members;
static size_t report_length;

void check_status(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        fail("error %d from %s", status, what);
}

static _Noreturn void exit_with_usage(FILE *out, const char *operand_help, int status)
{
    fprintf(out,
            "Usage: %s [OPTION...]%s\n"
            "  --device cpu|gpu     default: a GPU if there is one\n"
            "  --size tiny|cpu|gpu  default: that of the device\n"
            "  --reps N             timed repetitions\n"
            "  --warmups N          untimed repetitions before them\n"
            "  --primed             first run another program, so that the compiler is loaded\n"
            "  --source FILE        source or SPIR-V to use in place of the built-in %s.cl\n"
            "  --binary FILE        a program binary to load, which is saved if it is not there\n"
            "  --memory KIND        buffers (the default), svm, host or pinned\n"
            "  --profiled           read the time of each launch from its event\n"
            "  --options TEXT       for clBuildProgram\n",
            program_name, operand_help ? operand_help : "", program_name);
    exit(status);
}

static int parse_name(const char *option, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(optarg, names[i]) == 0)
            return i;
    fail("%s cannot be '%s'; see --help", option, optarg);
}

static int parse_count(const char *option, int least)
{
    char *end;
    long count = strtol(optarg, &end, 10);
    if (end == optarg || *end || count < least || count > MAX_REPETITIONS)
        fail("%s takes a number from %d to %d", option, least, MAX_REPETITIONS);
    return (int)count;
}

static struct choices parse_options(int argc, char **argv, const char *operand_help)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"size", required_argument, NULL, 's'},
        {"reps", required_argument, NULL, 'r'},   {"warmups", required_argument, NULL, 'w'},
        {"source", required_argument, NULL, 'f'}, {"binary", required_argument, NULL, 'b'},
        {"memory", required_argument, NULL, 'm'}, {"profiled", no_argument, NULL, 'e'},
        {"primed", no_argument, NULL, 'p'},       {"options", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},         {0}};
    struct choices choices = {.build_options = ""};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'd':
            choices.device_type =
                parse_name("--device", device_names) ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
            break;
        case 's':
            size = parse_name("--size", size_names);
            break;
        case 'r':
            session.repetitions = parse_count("--reps", 1);
            break;
        case 'w':
            session.warm_ups = parse_count("--warmups", 0);
            break;
        case 'f':
            choices.source_path = optarg;
            break;
        case 'b':
            choices.binary_path = optarg;
            break;
        case 'm':
            session.memory = parse_name("--memory", memory_names);
            break;
        case 'e':
            session.is_profiled = true;
            break;
        case 'o':
            choices.build_options = optarg;
            break;
        case 'p':
            choices.primed = true;
            break;
        case 'h':
            exit_with_usage(stdout, operand_help, EXIT_SUCCESS);
        default:
            exit_with_usage(stderr, operand_help, EXIT_TROUBLE);
        }
    }
    session.operands = argv + optind;
    if (session.operands[0] && !operand_help)
        exit_with_usage(stderr, operand_help, EXIT_TROUBLE);
    return choices;
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        fail("no OpenCL platform");
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    return NULL;
}

static cl_device_id choose_device(cl_device_type wanted)
{
    cl_device_type type = wanted ? wanted : CL_DEVICE_TYPE_GPU;
    cl_device_id device = find_device(type);
    if (!device && !wanted) {
        type = CL_DEVICE_TYPE_CPU;
        device = find_device(type);
    }
    if (!device)
        fail("no OpenCL platform has a %s", type == CL_DEVICE_TYPE_GPU ? "GPU" : "CPU");
    if (size == SIZE_OF_DEVICE)
        size = type == CL_DEVICE_TYPE_GPU ? SIZE_GPU : SIZE_CPU;
    return device;
}

static void report_setting(cl_device_id device)
{
    cl_platform_id platform;
    char name[256];
    report_text("benchmark", program_name);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    report_text("platform", name);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    report_text("device", name);
    report_text("size", size_names[size]);
}

static cl_program program_from_text(const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(session.context, 1, &source, NULL, &status);
    check_status(status, "clCreateProgramWithSource");
    return program;
}

static cl_program program_from_spirv(cl_device_id device, const void *module, size_t length)
{
    cl_platform_id platform;
    cl_int status;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    cl_program (*create)(cl_context, const void *, size_t, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    if (!create)
        fail("the platform takes no SPIR-V");
    cl_program program = create(session.context, module, length, &status);
    check_status(status, "clCreateProgramWithILKHR");
    return program;
}

/* The contents end with a NUL, and have room for SPIR-V's magic number. */
static char *read_file(const char *path, size_t *read)
{
    errno = 0;
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *contents = host_alloc(length + 1 + sizeof(cl_uint), 1);
    if (length <= 0 || fseek(file, 0, SEEK_SET) != 0 || fread(contents, length, 1, file) != 1)
        fail("cannot read %s: %s", path, errno ? strerror(errno) : "it is empty");
    fclose(file);
    contents[length] = '\0';
    *read = length;
    return contents;
}

static cl_program program_from_file(cl_device_id device, const char *path)
{
    static const cl_uint spirv_magic = 0x07230203;
    size_t length;
    const char *contents = read_file(path, &length);
    return memcmp(contents, &spirv_magic, sizeof spirv_magic) == 0
               ? program_from_spirv(device, contents, length)
               : program_from_text(contents);
}

static cl_program program_from_binary(cl_device_id device, const char *path)
{
    size_t length;
    cl_int status;
    const unsigned char *binary = (unsigned char *)read_file(path, &length);
    cl_program program =
        clCreateProgramWithBinary(session.context, 1, &device, &length, &binary, NULL, &status);
    check_status(status, "clCreateProgramWithBinary");
    return program;
}

static void save_binary(const char *path)
{
    size_t length;
    CHECK(clGetProgramInfo(session.program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL));
    void *binary = host_alloc(length, 1);
    CHECK(clGetProgramInfo(session.program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(binary, length, 1, file) != 1 || fclose(file) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
}

static void build_program(cl_device_id device, cl_program program, const char *options)
{
    session.program = program;
    cl_int status = clBuildProgram(session.program, 1, &device, options, NULL, NULL);
    if (status == CL_SUCCESS)
        return;

    size_t length;
    CHECK(clGetProgramBuildInfo(session.program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &length));
    char *log = host_alloc(length + 1, 1);
    CHECK(clGetProgramBuildInfo(session.program, device, CL_PROGRAM_BUILD_LOG, length, log, NULL));
    fail("error %d from clBuildProgram:\n%s", status, log);
}

static void prime(cl_device_id device)
{
    cl_int status;
    build_program(device,
                  program_from_text("kernel void primer(global float *x) { *x = sin(*x); }"), "");
    cl_kernel kernel = clCreateKernel(session.program, "primer", &status);
    check_status(status, "clCreateKernel");
    cl_mem buffer = session_buffer(CL_MEM_READ_WRITE, sizeof(float), NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clEnqueueTask(session.queue, kernel, 0, NULL, NULL));
    CHECK(clFinish(session.queue));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(session.program));
}

static void build_chosen_program(cl_device_id device, const struct choices *choices)
{
    const char *binary = choices->binary_path, *source = choices->source_path;
    if (binary && access(binary, F_OK) == 0) {
        build_program(device, program_from_binary(device, binary), choices->build_options);
        return;
    }
    build_program(device,
                  source ? program_from_file(device, source) : program_from_text(program_source),
                  choices->build_options);
    if (binary)
        save_binary(binary);
}

void session_start(int argc, char **argv, const char *operand_help)
{
    clock_gettime(CLOCK_MONOTONIC, &started);
    struct choices choices = parse_options(argc, argv, operand_help);
    report = open_memstream(&report_members, &report_length);
    if (!report)
        fail("no memory for the report");

    cl_device_id device = choose_device(choices.device_type);
    report_setting(device);
    cl_int status;
    session.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_status(status, "clCreateContext");
    session.queue = clCreateCommandQueue(
        session.context, device, session.is_profiled ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    check_status(status, "clCreateCommandQueue");
    if (choices.primed)
        prime(device);
    double start = elapsed_ms();
    build_chosen_program(device, &choices);
    report_number("build_ms", elapsed_ms() - start);
}

int session_finish(void)
{
    for (int i = 0; i < kernel_count; i++)
        CHECK(clReleaseKernel(kernels[i].kernel));
    for (int i = 0; i < buffer_count; i++)
        CHECK(clReleaseMemObject(buffers[i]));
    for (int i = 0; i < svm_count; i++)
        clSVMFree(session.context, svm_allocations[i]);
    CHECK(clReleaseProgram(session.program));
    CHECK(clReleaseCommandQueue(session.queue));
    CHECK(clReleaseContext(session.context));
    host_free_all();

    report_number("tolerance_used", tolerance_used());
    report_number("total_ms", elapsed_ms());
    fclose(report);
    bool correct = expectations_met();
    printf("{%s\"correct\": %s}\n", report_members, correct ? "true" : "false");
    free(report_members);
    return correct ? EXIT_SUCCESS : EXIT_WRONG_RESULT;
}

int sized(int tiny, int cpu, int gpu)
{
    const int values[] = {[SIZE_TINY] = tiny, [SIZE_CPU] = cpu, [SIZE_GPU] = gpu};
    return values[size];
}

cl_kernel session_kernel(const char *name)
{
    for (int i = 0; i < kernel_count; i++)
        if (strcmp(kernels[i].name, name) == 0)
            return kernels[i].kernel;
    if (kernel_count == MAX_KERNELS)
        fail("more than %d kernels", MAX_KERNELS);

    cl_int status;
    kernels[kernel_count].name = name;
    kernels[kernel_count].kernel = clCreateKernel(session.program, name, &status);
    if (status != CL_SUCCESS)
        fail("error %d from clCreateKernel for %s", status, name);
    return kernels[kernel_count++].kernel;
}

static cl_mem own(cl_mem object)
{
    if (buffer_count == MAX_BUFFERS)
        fail("more than %d buffers and images", MAX_BUFFERS);
    return buffers[buffer_count++] = object;
}

cl_mem session_buffer(cl_mem_flags flags, size_t bytes, void *host_pointer)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(session.context, flags, bytes, host_pointer, &status);
    check_status(status, "clCreateBuffer");
    return own(buffer);
}

cl_mem session_image(cl_channel_type type, size_t width, size_t height, size_t depth, void *pixels)
{
    const cl_image_format format = {CL_RGBA, type};
    const cl_image_desc shape = {.image_type =
                                     depth ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = width,
                                 .image_height = height,
                                 .image_depth = depth};
    cl_mem_flags flags = pixels ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    cl_int status;
    cl_mem image = clCreateImage(session.context, flags, &format, &shape, pixels, &status);
    check_status(status, "clCreateImage");
    return own(image);
}

void *session_svm(size_t bytes)
{
    if (svm_count == MAX_BUFFERS)
        fail("more than %d allocations", MAX_BUFFERS);
    void *address = clSVMAlloc(session.context, CL_MEM_READ_WRITE, bytes, 0);
    if (!address)
        fail("no shared virtual memory");
    return svm_allocations[svm_count++] = address;
}

bool session_has_svm(const void *address)
{
    for (int i = 0; i < svm_count; i++)
        if (svm_allocations[i] == address)
            return true;
    return false;
}

double elapsed_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - started.tv_sec) * 1e3 + (now.tv_nsec - started.tv_nsec) / 1e6;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, int count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void report_number(const char *name, double value)
{
    fprintf(report, "\"%s\": %.7g, ", name, value);
}

void report_text(const char *name, const char *text)
{
    fprintf(report, "\"%s\": \"", name);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\')
            fprintf(report, "\\u%04x", *c);
        else
            fputc(*c, report);
    }
    fputs("\", ", report);
}
