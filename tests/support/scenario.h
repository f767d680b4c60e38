/* A scenario is one run of an application: a forked process with its own settings and a time limit.
 * The process that starts one must not have used OpenCL. The scenarios of a case share a cache. */
#pragma once

#include <sys/types.h>

#include "tests/support/report.h"

#define EAGER " TAILORCL_JIT=eager "
#define BACKGROUND " TAILORCL_JIT=background "
#define LEVEL(number) " TAILORCL_ADAPTIVITY_LEVEL=" #number " "

/* Exit codes. None is 0, so a stray exit(0) is not a pass. */
enum scenario_verdict {
    SCENARIO_PASSED = 70,
    SCENARIO_FAILED,
    SCENARIO_SKIPPED,
};

struct scenario {
    pid_t pid;
    struct scenario_notes *notes;
};

/* `settings` are separated by spaces: NAME=VALUE sets a variable and NAME removes it. They apply
 * over the product's defaults, but with TAILORCL_SEARCH=off; within a scenario, over that
 * scenario's settings. */
struct scenario scenario_start(const char *settings, void (*body)(u32), u32 value);
/* Waits. A failure or a skip becomes the caller's. */
void scenario_join(struct scenario scenario);
/* Waits without a time limit, and returns why the scenario did not pass, or NULL. */
const char *scenario_await(struct scenario scenario);
/* Starts, joins, and waits for the compiles that the scenario left behind. */
void scenario_finish(const char *settings, void (*body)(u32), u32 value);
/* As scenario_finish(), and returns the scenario's report. */
struct report *scenario_run(const char *settings, void (*body)(u32), u32 value);

/* Settings under which a scenario uses this library. */
const char *with_library(const char *path);
/* Adds to the settings those that select the mock machine of tests/machine/machine.h. */
const char *on_mock_machine(const char *settings);
void mock_idle_processors(unsigned count);

/* Whether the driver that TAILORCL_DEVICES selects can submit a batch as a graph, and whether its
 * devices are GPUs. */
bool driver_has_graphs(void);
bool driver_is_for_gpus(void);

const char *scenario_cache(void);
const char *scenario_report_path(pid_t pid);

/* Says what the scenario is doing, for the message if it fails or dies. */
void scenario_note_step(const char *step, int launch);
/* Ends the calling scenario without exit handlers. Outside a scenario it returns. */
void scenario_leave(enum scenario_verdict verdict, const char *why);
