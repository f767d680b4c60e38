/* The stated limits: what is within one works, and what is past it is refused by name. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limits.h"
#include "tests/trouble/trouble.h"

static char *padded(const char *start, size_t size)
{
    char *whole = allocate(size);
    snprintf(whole, size + 1, "%-*s", (int)size, start);
    return whole;
}

static void pass_each_limit(u32 base)
{
    int saved = redirect_output(STDERR_FILENO, "log");
    const char *pieces[] = {padded(line_source(base), MAX_SOURCE_BYTES), " "};
    open_device();
    CREATE_FAILS(CL_OUT_OF_RESOURCES, clCreateProgramWithSource, context, 2, pieces, NULL);
    line(compile(pieces[0], padded("-w", MAX_OPTIONS_BYTES)), 3, base);

    FAILS(CL_INVALID_BUILD_OPTIONS,
          clBuildProgram(program_from(line_source(base)), 0, NULL,
                         padded("-w", MAX_OPTIONS_BYTES + 1), NULL, NULL));
    /* It must be refused unread. */
    size_t size = MAX_BINARY_BYTES + 1;
    const unsigned char *binary = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CREATE_FAILS(CL_OUT_OF_RESOURCES, clCreateProgramWithBinary, context, 1, &device, &size,
                 &binary, NULL);
    restore_output(STDERR_FILENO, saved);
}

TEST(source_options_and_binaries_have_limits_that_are_named)
{
    scenario_finish(LEVEL(1) "TAILORCL_LOG=warn", pass_each_limit, 1);
    const char *log = read_file("log", NULL);
    EXPECT_CONTAINS(log, "the source is beyond the limit of 64 MiB");
    EXPECT_CONTAINS(log, "the options are beyond the limit of 1 MiB");
    EXPECT_CONTAINS(log, "the binary is beyond the limit of 512 MiB");
}
