/* The stated limits: what is within one works, and what is past one is refused with a reason. Text
 * from users stays text wherever it goes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

#define AWKWARD "';--\"$(touch${IFS}ran)`touch${IFS}ran`%s%n*[a]\\"

static void use_awkward_text(u32 base)
{
    folder_make(AWKWARD);
    write_text(AWKWARD "/base.h", text("#define BASE %u\n", base));
    open_device();
    REQUIRE(chdir(AWKWARD) == 0);
    /* An assembler label is the only way to such a name. */
    cl_program program =
        build(program_from("#include \"base.h\"\n"
                           "kernel void k(global uint *, uint) __asm__(\"../k'\");\n" LINE_KERNEL),
              "-I . -DUNUSED=$(touch${IFS}ran);`touch${IFS}ran`");
    cl_kernel k;
    CL(clCreateKernelsInProgram(program, 1, &k, NULL));
    line(k, 3, base);
}

static void refuse_traces(const char *path)
{
    if (strcmp(strrchr(path, '/'), "/ran") == 0 || strncmp(path, "./k", 3) == 0)
        test_complain("%s was made", path);
}

TEST(names_paths_and_options_stay_text)
{
    for (int run = 0; run < 2; run++) {
        struct report *report =
            scenario_run(LEVEL(1) "TAILORCL_CACHE_DIR=c" AWKWARD, use_awkward_text, 1);
        EXPECT_COUNTER(report, "specialized_launches", 1, 1);
        EXPECT_COUNTER(report, "compiles", run ? 0 : 2, run ? 0 : 2);
    }
    scenario_finish(LEVEL(1) "TAILORCL_DUMP_DIR=d" AWKWARD, use_awkward_text, 1);
    EXPECT(folder_walk("d" AWKWARD, NULL).files >= 6);
    folder_walk(".", refuse_traces);
}
