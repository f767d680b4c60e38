/* What every program begins and ends with: options, the device, the built kernels, and one line
 * of JSON. A failed OpenCL call ends the process. */
#pragma once

#include <CL/cl.h>

#include "bench/harness/host.h"

/* The build defines these from the program's .cl file. */
extern const char program_name[];
extern const char program_source[];

enum memory_kind {
    MEMORY_BUFFERS,
    MEMORY_SVM,
    MEMORY_HOST,   /* CL_MEM_USE_HOST_PTR */
    MEMORY_PINNED, /* CL_MEM_ALLOC_HOST_PTR */
};

struct session {
    cl_context context;
    cl_command_queue queue; /* in order */
    cl_program program;
    int warm_ups, repetitions;
    enum memory_kind memory;
    bool is_profiled; /* the queue is, and each launch has an event */
    char **operands;  /* what follows the options; ends with NULL */
};

extern struct session session;

#define CHECK(call) check_status(call, #call)
void check_status(cl_int status, const char *what);

/* `operand_help` describes the operands in the usage text; NULL if the program takes none. */
void session_start(int argc, char **argv, const char *operand_help);
/* Prints the JSON line, releases everything and returns the exit status. */
int session_finish(void);

/* Picks the value for the problem size in use. */
int sized(int tiny, int cpu, int gpu);
/* Returns the same object for the same name. The session owns it. */
cl_kernel session_kernel(const char *name);
/* These create memory that the session owns. */
cl_mem session_buffer(cl_mem_flags flags, size_t bytes, void *host_pointer);
/* The image is RGBA, and 2-D if `depth` is 0. Kernels can write it if there are no `pixels`. */
cl_mem session_image(cl_channel_type type, size_t width, size_t height, size_t depth, void *pixels);
void *session_svm(size_t bytes);
bool session_has_svm(const void *address);

/* Returns the milliseconds since session_start. */
double elapsed_ms(void);
/* Returns the median of the values, and sorts them in place. */
double median(double *values, int count);

/* Each adds a member to the JSON line. */
void report_number(const char *name, double value);
void report_text(const char *name, const char *text);
