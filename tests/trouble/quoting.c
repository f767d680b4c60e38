/* Names, paths and options from users stay text wherever they go. */
#include <string.h>
#include <unistd.h>

#include "tests/trouble/trouble.h"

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
