#include "tests/support/scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/cache.h"

enum {
    LIMIT_MS = 180000,
    POLL_MS = 2,
};

/* Shared with the parent, so that they outlive a crash and need no descriptor. */
struct scenario_notes {
    char why[2048];
    char step[160];
};

static struct scenario_notes *own_notes; /* NULL outside a scenario */

const char *scenario_cache(void)
{
    return text("%s/cache", test_folder());
}

const char *scenario_report_path(pid_t pid)
{
    return text("%s/report-%d.json", test_folder(), (int)pid);
}

const char *with_library(const char *path)
{
    const char *vendors = text("%s/vendors", test_folder());
    folder_make(vendors);
    write_text(text("%s/only.icd", vendors), text("%s\n", path));
    return text(" OCL_ICD_VENDORS=%s/ ", vendors);
}

static const char *idle_file(void)
{
    return text("%s/idle", test_folder());
}

const char *on_mock_machine(const char *settings)
{
    const char *library = with_library(text("%s/lib/libtailorcl-mock.so", test_prefix()));
    return text("%s MOCK_IDLE_FILE=%s %s", library, idle_file(), settings);
}

void mock_idle_processors(unsigned count)
{
    write_text(idle_file(), text("%u", count));
}

static void apply_settings(const char *settings)
{
    char *words = strdup(settings);
    REQUIRE(words);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        const char *name = strsep(&word, "=");
        if (*name)
            REQUIRE((word ? setenv(name, word, 1) : unsetenv(name)) == 0);
    }
    free(words);
}

static void start_from_defaults(void)
{
    static const int caught_by_cmocka[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
    for (size_t i = 0; i < COUNT(caught_by_cmocka); i++)
        signal(caught_by_cmocka[i], SIG_DFL);
    apply_settings("TAILORCL_ADAPTIVITY_LEVEL TAILORCL_JIT TAILORCL_DISABLE TAILORCL_CACHE_SIZE");
    /* Races depend on timings, and tests count launches and compiles. */
    apply_settings("TAILORCL_SEARCH=off");
    /* Other tests keep the processors busy, and scenarios are too short to earn any compiles. */
    apply_settings("TAILORCL_BACKGROUND=always");
    setenv("TAILORCL_CACHE_DIR", scenario_cache(), 1);
    setenv("TAILORCL_REPORT", text("%s/report-%%p.json", test_folder()), 1);
}

struct scenario scenario_start(const char *settings, void (*body)(u32), u32 value)
{
    struct scenario_notes *notes =
        mmap(NULL, sizeof *notes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(notes != MAP_FAILED);
    fflush(NULL);
    pid_t pid = fork();
    REQUIRE(pid >= 0);
    if (pid > 0)
        return (struct scenario){pid, notes};

    bool outermost = !own_notes;
    own_notes = notes;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (outermost)
        start_from_defaults();
    apply_settings(settings);
    body(value);
    exit(SCENARIO_PASSED);
}

/* Waits for the process. Returns false, having killed it, if the time runs out. */
static bool await_exit(pid_t pid, int *status)
{
    for (int waited = 0; waited < LIMIT_MS; waited += POLL_MS) {
        pid_t done = waitpid(pid, status, WNOHANG);
        REQUIRE(done >= 0);
        if (done == pid)
            return true;
        sleep_ms(POLL_MS);
    }
    kill(pid, SIGKILL);
    waitpid(pid, status, 0);
    return false;
}

/* Says why a scenario did not pass. */
static const char *why_it_ended(int status, const struct scenario_notes *notes)
{
    if (WIFSIGNALED(status))
        return text("died: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == SCENARIO_FAILED || WEXITSTATUS(status) == SCENARIO_SKIPPED)
        return text("%s", notes->why);
    return text("exited with status %d", WEXITSTATUS(status));
}

static bool ended_with(int status, enum scenario_verdict verdict)
{
    return WIFEXITED(status) && WEXITSTATUS(status) == (int)verdict;
}

const char *scenario_await(struct scenario scenario)
{
    int status;
    REQUIRE(waitpid(scenario.pid, &status, 0) == scenario.pid);
    const char *why =
        ended_with(status, SCENARIO_PASSED) ? NULL : why_it_ended(status, scenario.notes);
    munmap(scenario.notes, sizeof *scenario.notes);
    return why;
}

void scenario_join(struct scenario scenario)
{
    int status;
    bool in_time = await_exit(scenario.pid, &status);
    struct scenario_notes notes = *scenario.notes;
    munmap(scenario.notes, sizeof notes);

    if (ended_with(status, SCENARIO_PASSED))
        return;
    const char *why = in_time ? why_it_ended(status, &notes) : "timed out";
    if (ended_with(status, SCENARIO_SKIPPED))
        test_skip(why);
    test_fail(notes.step[0] ? "%s [last step: %s]" : "%s%s", why, notes.step);
}

void scenario_finish(const char *settings, void (*body)(u32), u32 value)
{
    scenario_join(scenario_start(settings, body, value));
    cache_await_compiles(scenario_cache());
}

struct report *scenario_run(const char *settings, void (*body)(u32), u32 value)
{
    struct scenario scenario = scenario_start(settings, body, value);
    scenario_join(scenario);
    cache_await_compiles(scenario_cache());
    return report_read(scenario_report_path(scenario.pid));
}

void scenario_note_step(const char *step, int launch)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    snprintf(own_notes->step, sizeof own_notes->step, "launch %d of %s", launch, step);
    pthread_mutex_unlock(&lock);
}

void scenario_leave(enum scenario_verdict verdict, const char *why)
{
    if (!own_notes)
        return;
    snprintf(own_notes->why, sizeof own_notes->why, "%s", why);
    _exit(verdict);
}

bool driver_has_graphs(void)
{
    const char *driver = getenv("TAILORCL_DEVICES");
    return driver && strcmp(driver, "cuda") == 0;
}

bool driver_is_for_gpus(void)
{
    const char *driver = getenv("TAILORCL_DEVICES");
    return driver && strstr("cuda hip level_zero", driver);
}
