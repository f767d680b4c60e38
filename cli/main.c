/* The tailorcl command. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/self.h"
#include "cli/compile.h"

static const char usage[] =
    "usage: tailorcl run APP [ARGS...]   run an OpenCL program on TailorCL\n"
    "       tailorcl compile --help      compile a kernel for a GPU that need not be there\n"
    "       tailorcl --help | --version\n";

/* As shells report them. */
enum {
    EXIT_USAGE = 2,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* The Khronos loader reads OCL_ICD_FILENAMES and then the folder; ocl-icd reads only the folder,
 * and finds the library that it names by the usual search. Some loaders need the final slash. */
static bool select_tailorcl(void)
{
    char *vendors = self_path(1, TAILORCL_VENDORS "/"), *folder = self_path(1, "lib");
    const char *before = getenv("LD_LIBRARY_PATH");
    char *search = folder && before && *before ? string_format("%s:%s", before, folder) : NULL;
    bool ok = vendors && folder && setenv("OCL_ICD_VENDORS", vendors, 1) == 0 &&
              unsetenv("OCL_ICD_FILENAMES") == 0 &&
              setenv("LD_LIBRARY_PATH", search ? search : folder, 1) == 0;
    free(search);
    free(folder);
    free(vendors);
    return ok;
}

/* The application replaces this process, so signals and the exit status are its own. */
static int run(char **command)
{
    if (!select_tailorcl()) {
        perror("tailorcl: cannot set up the environment");
        return EXIT_CANNOT_RUN;
    }
    execvp(command[0], command);
    int error = errno;
    fprintf(stderr, "tailorcl: cannot run %s: %s\n", command[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    if (strcmp(verb, "--help") == 0 || strcmp(verb, "-h") == 0)
        return fputs(usage, stdout) < 0;
    if (strcmp(verb, "--version") == 0)
        return puts("TailorCL " TAILORCL_VERSION) < 0;
    if (strcmp(verb, "compile") == 0)
        return compile_command(argc - 1, argv + 1);
    int first = argc > 2 && strcmp(argv[2], "--") == 0 ? 3 : 2;
    if (strcmp(verb, "run") == 0 && argc > first)
        return run(argv + first);
    fputs(usage, stderr);
    return EXIT_USAGE;
}
