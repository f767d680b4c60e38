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
     "`background` waits for the compiler only if no code can run a launch. `eager`, for tests, "
     "always waits for code that assumes all that the level allows. Even secret arguments are then "
     "compiled into cached code."},
    {"BACKGROUND", AT(background), OPTION_CHOICE, SCOPE_PROCESS, "idle", background_names,
     "`always` starts [background compiles](cache.md#background-compiles) at once, and finishes "
     "them all. That fills a cache sooner, and slows other work."},
    {"DISABLE", AT(disabled), OPTION_SET, SCOPE_KERNEL, NULL, specialization_names,
     "[Specializations](specializations.md) to leave out, comma-separated."},
    {"SEARCH", AT(search), OPTION_CHOICE, SCOPE_PROCESS, "pruned", search_names,
     "`exhaustive` [times](tuning.md#the-search) every known tuning, whatever that costs. `off` "
     "times nothing, not even batches."},
    {"TUNING", AT(tuning), OPTION_TUNING, SCOPE_KERNEL, NULL, NULL,
     "A [tuning](tuning.md#tunings) to force, such as `items=4x4,narrow`."},
    {"PLAN", AT(plan), OPTION_SET, SCOPE_PROCESS, NULL, plan_names,
     "A [plan](batches.md#plans) to force in tests, such as `fusion,graph`. `batches` alone only "
     "collects the launches."},
    {"VECTORIZE", AT(vectorize), OPTION_CHOICE, SCOPE_PROCESS, "auto", vectorize_names,
     "`always`, for tests, vectorizes even where that looks slower."},
    {"VECTOR_BITS", AT(vector_bits), OPTION_CHOICE, SCOPE_PROCESS, "512", vector_bits_names,
     "The widest CPU registers to plan for: `128`, `256` or `512`."},
    {"DEVICES", AT(devices), OPTION_LIST, SCOPE_PROCESS, "cuda,hip,level_zero,pocl,threads",
     driver_names,
     "[Drivers](devices.md) to use, in this order. Only the first CPU driver that works is used."},
    {"PLATFORM", AT(hidden), OPTION_CHOICE, SCOPE_VARIABLE, "listed", platform_names,
     "`hidden` lists TailorCL only under `tailorcl run`."},
    {"CACHE_DIR", AT(cache_dir), OPTION_PATH, SCOPE_PROCESS, NULL, NULL,
     "The [cache](cache.md); by default `tailorcl` in `$XDG_CACHE_HOME` or `~/.cache`."},
    {"CACHE_BASE", AT(cache_base), OPTION_PATH, SCOPE_PROCESS, NULL, NULL,
     "A [read-only cache](cache.md#tuning-once-for-many-machines) under that one."},
    {"CACHE_SIZE", AT(cache_size), OPTION_SIZE, SCOPE_PROCESS, "2G", NULL,
     "The limit on cached code, in `B`, `K`, `M`, `G` or `T` (powers of 1,024). The entries used "
     "longest ago go first. The history may take a sixteenth more."},
    {"COMPILE_TIME", AT(compile_ns), OPTION_DURATION, SCOPE_PROCESS, "10m", NULL,
     "The limit on one compile, in seconds or with `ms`, `m` or `h`. A variant that the kernel can "
     "do without gets a quarter."},
    {"COMPILE_MEMORY", AT(compile_memory), OPTION_MEMORY, SCOPE_PROCESS, "8G", NULL,
     "The limit on one compiler's memory; at least `64M`."},
    {"REPORT", AT(report), OPTION_OUTPUT_FILE, SCOPE_PROCESS, NULL, NULL,
     "A file for the [report](report.md). `%p` stands for the process id."},
    {"TRACE", AT(trace), OPTION_OUTPUT_FILE, SCOPE_PROCESS, NULL, NULL,
     "A file for a trace of compiles and the first 500,000 launches, which Perfetto opens. Tracing "
     "slows short launches. `%p` stands for the process id."},
    {"PERF_MAP", AT(perf_map), OPTION_CHOICE, SCOPE_PROCESS, "off", switch_names,
     "`on` names the CPU's kernels in `/tmp/perf-PID.map`, and keeps their code loaded."},
    {"LOG", AT(log), OPTION_CHOICE, SCOPE_PROCESS, "off", log_level_names,
     "How much to [log](#the-log)."},
    {"DUMP_DIR", AT(dump_dir), OPTION_OUTPUT_FOLDER, SCOPE_PROCESS, NULL, NULL,
     "A folder for [IR and target code](#dumps)."},
    {"SETTINGS", AT(settings), OPTION_PATH, SCOPE_VARIABLE, NULL, NULL,
     "A settings file to read in place of the usual two, or `/dev/null`."},
    {"TOOLSET", AT(toolset), OPTION_TEXT, SCOPE_PROCESS, NULL, NULL,
     "The name of a [toolset](#toolsets) in the settings file."},
    {"COMPILER", AT(compiler), OPTION_PROGRAM, SCOPE_TOOLSET, NULL, NULL,
     "The `libexec/tailorcl/tailorcl-jit` of another installation of this release."},
    {"FLAGS", AT(flags), OPTION_TEXT, SCOPE_TOOLSET, NULL, NULL,
     "More flags for `clang -cc1`, after the application's options."},
    {"PASSES", AT(passes), OPTION_TEXT, SCOPE_TOOLSET, NULL, NULL,
     "An `opt -passes` pipeline, run on each variant after its facts are applied. If it fails, the "
     "generic kernel runs."},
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
