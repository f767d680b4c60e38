/* The table of options. It yields their parser, their defaults and their reference in the manual:
 * after changing it, run scripts/update-docs. */
#include "base/options.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/application.h"
#include "base/log.h"
#include "base/settings.h"

const char *const log_level_names[] = {"off", "error", "warn", "info", "debug", NULL};
static const char *const platform_names[] = {"listed", "hidden", NULL};
static const char *const jit_names[] = {"background", "eager", NULL};
static const char *const background_names[] = {"idle", "always", NULL};
static const char *const search_names[] = {"pruned", "exhaustive", "off", NULL};
static const char *const vectorize_names[] = {"auto", "always", NULL};
static const char *const plan_names[] = {"batches",          "graph", "branches", "fusion",
                                         "dependent_launch", NULL};
static const char *const vector_bits_names[] = {"128", "256", "512", NULL};
static const char *const switch_names[] = {"off", "on", NULL};
static const char *const level_names[] = {"0", "1", "2", "3", NULL};
static const char *const driver_names[] = {"cuda", "hip", "level_zero", "pocl", "threads", NULL};

const char *const specialization_names[SPEC_COUNT + 1] = {
#define NAME(constant, name, level) name,
    SPECIALIZATIONS(NAME)
#undef NAME
};

unsigned specializations_of_level(unsigned level)
{
    unsigned bits = 0;
#define ADD(constant, name, lowest) bits |= level >= (lowest) ? SPEC_BIT(constant) : 0;
    SPECIALIZATIONS(ADD)
#undef ADD
    return bits;
}

#define AT(field) offsetof(struct options, field)

const struct option_spec option_table[] = {
    {"ADAPTIVITY_LEVEL", AT(level), OPTION_CHOICE, SCOPE_KERNEL, "3", level_names,
     "How much to specialize: see [Levels](#levels)."},
    {"JIT", AT(jit), OPTION_CHOICE, SCOPE_PROCESS, "background", jit_names,
     "`background`: a launch waits for the compiler only if no code can run it. `eager`: every "
     "launch assumes all that the level allows, every value included, and waits for that code. It "
     "is meant for tests: even a key that is passed as an argument is then compiled into cached "
     "code. The [limits on variants](architecture.md#policy) hold in both."},
    {"BACKGROUND", AT(background), OPTION_CHOICE, SCOPE_PROCESS, "idle", background_names,
     "`idle`: [background compiles](cache.md#background-compiles) take only idle processors, and "
     "little time after the application has ended. `always`: they start at once and all are "
     "finished. That prepares a cache in fewer runs, and slows whatever else is running."},
    {"DISABLE", AT(disabled), OPTION_SET, SCOPE_KERNEL, NULL, specialization_names,
     "Specializations to leave out, comma-separated. The names are under [Levels](#levels)."},
    {"SEARCH", AT(search), OPTION_CHOICE, SCOPE_PROCESS, "pruned", search_names,
     "`exhaustive` [times](tuning.md#the-search) every version that the model knows, whatever that "
     "costs, and not only the few that promise most. `off` times none, and so retires none, at any "
     "level."},
    {"TUNING", AT(tuning), OPTION_TUNING, SCOPE_KERNEL, NULL, NULL,
     "A [tuning](tuning.md#tunings), such as `items=4x4,narrow`, for every launch in place of a "
     "search. Launches wait for its code."},
    {"PLAN", AT(plan), OPTION_SET, SCOPE_PROCESS, NULL, plan_names,
     "A [plan](batches.md#plans), such as `fusion,graph`, for every sequence of launches that "
     "repeats, in place of timing them. `batches` alone only holds the launches back. It is meant "
     "for tests."},
    {"VECTORIZE", AT(vectorize), OPTION_CHOICE, SCOPE_PROCESS, "auto", vectorize_names,
     "`always` [vectorizes](vectorizer.md) a kernel on a CPU even where that is expected to be "
     "slower. It is meant for tests."},
    {"VECTOR_BITS", AT(vector_bits), OPTION_CHOICE, SCOPE_PROCESS, "512", vector_bits_names,
     "The widest CPU registers to plan for: `128`, `256` or `512`."},
    {"DEVICES", AT(devices), OPTION_LIST, SCOPE_PROCESS, "cuda,hip,level_zero,pocl,threads",
     driver_names,
     "[Drivers](devices.md) to use, comma-separated. Their devices are listed in this order. Of "
     "`pocl` and `threads`, only the first that has a device is used."},
    {"PLATFORM", AT(hidden), OPTION_CHOICE, SCOPE_VARIABLE, "listed", platform_names,
     "`hidden`: ICD loaders do not list TailorCL, although it is [installed](installation.md). "
     "`tailorcl run` overrides it."},
    {"CACHE_DIR", AT(cache_dir), OPTION_PATH, SCOPE_PROCESS, NULL, NULL,
     "Where code and launch history are kept; by default `$XDG_CACHE_HOME/tailorcl`, or "
     "`~/.cache/tailorcl`. Processes may share it, and it is safe to delete. If it cannot be "
     "written, every run compiles what it lacks."},
    {"CACHE_BASE", AT(cache_base), OPTION_PATH, SCOPE_PROCESS, NULL, NULL,
     "A [prepared cache](cache.md#a-prepared-cache) under that one. It is read, and never "
     "written."},
    {"CACHE_SIZE", AT(cache_size), OPTION_SIZE, SCOPE_PROCESS, "2G", NULL,
     "The limit on cached code, with the unit `B`, `K`, `M`, `G` or `T` (powers of 1,024). A "
     "number of bytes from 1M up needs no unit. The entries used longest ago go first."},
    {"COMPILE_TIME", AT(compile_ns), OPTION_DURATION, SCOPE_PROCESS, "10m", NULL,
     "The [limit](troubleshooting.md#when-a-compile-fails) on one compile, in seconds or with "
     "`ms`, `m` or `h`. A variant that the kernel can do without gets a quarter of it."},
    {"COMPILE_MEMORY", AT(compile_memory), OPTION_MEMORY, SCOPE_PROCESS, "8G", NULL,
     "The limit on the memory of one compiler process, in the same form. It is at least `64M`."},
    {"REPORT", AT(report), OPTION_OUTPUT_FILE, SCOPE_PROCESS, NULL, NULL,
     "A file for [the report](#the-report). `%p` stands for the process id."},
    {"TRACE", AT(trace), OPTION_OUTPUT_FILE, SCOPE_PROCESS, NULL, NULL,
     "A file for a [trace](command.md#run) of launches and compiles, which Perfetto opens. `%p` "
     "stands for the process id."},
    {"PERF_MAP", AT(perf_map), OPTION_CHOICE, SCOPE_PROCESS, "off", switch_names,
     "`on` names the CPU's kernels for `perf`, in `/tmp/perf-PID.map`. The file is left for `perf "
     "report`, and code is never unloaded."},
    {"LOG", AT(log), OPTION_CHOICE, SCOPE_PROCESS, "off", log_level_names,
     "How much to [log](#the-log)."},
    {"DUMP_DIR", AT(dump_dir), OPTION_OUTPUT_FOLDER, SCOPE_PROCESS, NULL, NULL,
     "A folder for [IR and target code](#dumps)."},
    {"SETTINGS", AT(settings), OPTION_PATH, SCOPE_VARIABLE, NULL, NULL,
     "A [settings file](#the-settings-file) to read in place of the usual two. `/dev/null` reads "
     "none."},
    {"TOOLSET", AT(toolset), OPTION_TEXT, SCOPE_PROCESS, NULL, NULL,
     "The name of a [toolset](#toolsets) in the settings file."},
    {"COMPILER", AT(compiler), OPTION_PROGRAM, SCOPE_TOOLSET, NULL, NULL,
     "Which Clang and LLVM: the `libexec/tailorcl/tailorcl-jit` of another installation of this "
     "release."},
    {"FLAGS", AT(flags), OPTION_TEXT, SCOPE_TOOLSET, NULL, NULL,
     "More flags for Clang's front end, `clang -cc1`, separated by spaces. They follow the "
     "application's options."},
    {"PASSES", AT(passes), OPTION_TEXT, SCOPE_TOOLSET, NULL, NULL,
     "A pipeline as `opt -passes` takes it. It runs on each specialized variant, after the facts "
     "have been folded in and before the target's own passes. If it fails, the generic kernel "
     "runs."},
};

const size_t option_count = COUNT_OF(option_table);

static struct settings settings;
static struct options values;

static struct audience this_application(const char *kernel)
{
    return (struct audience){application_executable(), application_script(), kernel, NULL};
}

static void read_options(void)
{
    settings_gather(&settings, this_application(NULL));
    settings_resolve(&settings, this_application(NULL), &values);
    /* Written directly, because the log itself waits for the options. */
    const char *line = buffer_text(&settings.complaints);
    for (const char *end; values.log >= LOG_LEVEL_WARN && (end = strchr(line, '\n'));
         line = end + 1)
        dprintf(STDERR_FILENO, "tailorcl: warn: %.*s\n", (int)(end - line), line);
}

const struct options *options(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_options);
    return &values;
}

struct options options_for_kernel(const char *name)
{
    struct options own = *options();
    settings_resolve(&settings, this_application(name), &own);
    return own;
}

const char *options_complaints(void)
{
    options();
    return buffer_text(&settings.complaints);
}
