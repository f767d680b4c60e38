/* One cache for many processes, folders and users. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/trouble/trouble.h"

enum {
    RANKS = 16
};

static void solve(void)
{
    for (u32 base = 1; base <= 2; base++)
        two_shapes(base);
}

/* Under mpirun this program is a rank. The library is opened by name, so that the test needs only
 * Open MPI's run-time package. */
__attribute__((constructor)) static void be_a_rank(void)
{
    if (!getenv("OMPI_COMM_WORLD_RANK"))
        return;
    void *mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    REQUIRE(mpi);
    int (*init)(void *, void *) = dlsym(mpi, "MPI_Init");
    int (*finalize)(void) = dlsym(mpi, "MPI_Finalize");
    int (*barrier)(void *) = dlsym(mpi, "MPI_Barrier");
    REQUIRE(init(NULL, NULL) == 0 && barrier(dlsym(mpi, "ompi_mpi_comm_world")) == 0);
    solve();
    exit(finalize());
}

static void start_ranks(u32 count)
{
    int status;
    char *self = realpath("/proc/self/exe", NULL);
    pid_t pid = fork();
    if (pid == 0) {
        /* Open MPI 5 ignores this variable. As a flag it would leave it without an interface. */
        setenv("OMPI_MCA_oob_tcp_if_include", "lo", 1);
        execlp("mpirun.openmpi", "mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to",
               "none", "--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1", "-np",
               text("%u", count), self, NULL);
        _exit(127);
    }
    free(self);
    REQUIRE(waitpid(pid, &status, 0) == pid && WIFEXITED(status));
    if (WEXITSTATUS(status) == 127)
        test_skip("Open MPI is not installed");
    EXPECT_EQUAL(WEXITSTATUS(status), 0);
}

/* Runs an MPI job on an empty cache. Returns the compiles of all ranks together. */
static u64 run_job(u32 ranks)
{
    glob_t reports;
    u64 compiles = 0, launches = 0;
    folder_delete(scenario_cache());
    scenario_finish(text(LEVEL(1) "TAILORCL_REPORT=job-%u-%%p.json", ranks), start_ranks, ranks);
    REQUIRE(glob(text("job-%u-*.json", ranks), 0, NULL, &reports) == 0);
    /* mpirun may leave one too: its hwloc asks OpenCL for devices. */
    for (size_t i = 0; i < reports.gl_pathc; i++) {
        struct report *report = report_read(reports.gl_pathv[i]);
        u64 own = report_counter(report, "launches");
        EXPECT_COUNTER(report, "specialized_launches", own / 2, own);
        launches += own;
        compiles += report_counter(report, "compiles");
    }
    globfree(&reports);
    EXPECT_EQUAL(launches, 4 * ranks);
    return compiles;
}

TEST(ranks_of_an_mpi_job_compile_each_variant_about_once)
{
    u64 alone = run_job(1), together = run_job(RANKS);
    printf("compiles: %ju for one rank, %ju for %d\n", (uintmax_t)alone, (uintmax_t)together,
           RANKS);
    EXPECT(alone > 0 && 2 * together <= 3 * alone);
}

/* ---- Claims ---- */

static void lose_the_holder(int signal)
{
    struct scenario holder =
        scenario_start(LEVEL(1) "TAILORCL_DUMP_DIR=dumps", build_and_run_line, 1);
    const char *claims = text("%s/claims", scenario_cache());
    EVENTUALLY(compilers_signal(WORKER, 0) > 0 && folder_walk(claims, NULL).files == 1);
    /* Each would clear up after the other: a supervisor gives up its claim when its application
     * ends, and an application that loses its supervisor starts another. */
    REQUIRE(kill(holder.pid, SIGSTOP) == 0 && waitpid(holder.pid, NULL, WUNTRACED) == holder.pid);
    EXPECT_EQUAL(compilers_signal(SUPERVISOR, signal), 1);
    kill(holder.pid, SIGKILL);
    scenario_await(holder);
    EXPECT(folder_walk(claims, NULL).files == 1);
    scenario_join(scenario_start(LEVEL(1) "TAILORCL_COMPILE_TIME=1m", build_and_run_line, 1));
    compilers_signal(SUPERVISOR, SIGKILL);
    compilers_await_none();
}

static void block_dump(const char *path)
{
    if (strstr(path, ".cl"))
        REQUIRE(unlink(path) == 0 && mkfifo(path, 0600) == 0);
}

/* The claim's holder is kept busy by writing a dump into a pipe that nobody reads. */
TEST(holder_that_is_killed_or_stopped_blocks_nobody)
{
    scenario_finish(LEVEL(1) "TAILORCL_DUMP_DIR=dumps", build_and_run_line, 1);
    compilers_await_none();
    folder_walk("dumps", block_dump);
    for (int stopped = 0; stopped < 2; stopped++) {
        folder_delete(scenario_cache());
        lose_the_holder(stopped ? SIGSTOP : SIGKILL);
    }
}

/* ---- Folders ---- */

/* A folder is named by a number, whose last digit is the BASE of its header. */
static void build_in_own_folder(u32 folder)
{
    REQUIRE(chdir(text("%u", folder)) == 0);
    line(compile("#include \"base.h\"\n" LINE_KERNEL, "-I ."), 3, folder % 10);
}

TEST(folders_share_a_build_if_their_headers_agree_and_never_otherwise)
{
    static const u32 folders[] = {1, 11, 2, 1, 2}, compiles[] = {2, 0, 2, 0, 0};
    for (size_t i = 0; i < COUNT(folders); i++) {
        folder_make(text("%u", folders[i]));
        write_text(text("%u/base.h", folders[i]), text("#define BASE %u\n", folders[i] % 10));
        EXPECT_COUNTER(scenario_run(LEVEL(1), build_in_own_folder, folders[i]), "compiles",
                       compiles[i], compiles[i]);
    }
}

/* ---- History ---- */

static void launch_in_groups_of(u32 group)
{
    cl_kernel k = compile(line_source(1), NULL);
    set_buffer(k, 0, wiped(0));
    SET(k, 1, group);
    run(k, N, group);
    expect_line(slot(0), group, 1);
}

static void launch_in_all_groups(u32 count)
{
    for (u32 i = 0; i < count; i++)
        launch_in_groups_of(8u << i);
}

/* Without the history, only the first launch's variant would be looked for before it is needed. */
TEST(history_has_what_each_of_several_processes_wrote_at_once)
{
    struct scenario writers[4];
    for (u32 i = 0; i < COUNT(writers); i++)
        writers[i] = scenario_start(LEVEL(1), launch_in_groups_of, 8u << i);
    for (size_t i = 0; i < COUNT(writers); i++)
        scenario_join(writers[i]);
    struct report *report = scenario_run(LEVEL(1), launch_in_all_groups, COUNT(writers));
    EXPECT_LAUNCHES(report, "k", "@level=1 @origin=cache", 4, 4);
    EXPECT_CONTAINS(report_variant_text(report, "k", "reason"), "earlier run");
    EXPECT_COUNTER(report, "compiles", 0, 0);
}

/* ---- A prepared cache ---- */

static u64 fingerprint;

static void add_to_fingerprint(const char *path)
{
    struct stat info;
    REQUIRE(stat(path, &info) == 0);
    fingerprint += info.st_ino ^ (u64)info.st_ctim.tv_nsec;
}

static u64 fingerprint_of(const char *folder)
{
    fingerprint = 0;
    folder_walk(folder, add_to_fingerprint);
    return fingerprint;
}

TEST(prepared_cache_gives_code_and_history_and_is_never_written)
{
#define LAYERED LEVEL(1) "TAILORCL_CACHE_BASE=base"
    scenario_finish(LEVEL(1), two_shapes, 1);
    compilers_await_none();
    REQUIRE(rename(scenario_cache(), "base") == 0);
    u64 before = fingerprint_of("base");
    for (int run = 0; run < 2; run++) {
        struct report *report = scenario_run(LAYERED, two_shapes, 1);
        EXPECT_COUNTER(report, "compiles", 0, 0);
        EXPECT_COUNTER(report, "specialized_launches", 2, 2);
        EXPECT_CONTAINS(report_variant_text(report, "k", "reason"), "earlier run");
    }
    EXPECT_EQUAL(cache_code_size(scenario_cache()).files, 0);
    EXPECT_COUNTER(scenario_run(LAYERED, build_and_run_line, 2), "compiles", 2, 2);
    EXPECT_COUNTER(scenario_run(LAYERED, build_and_run_line, 2), "compiles", 0, 0);
    EXPECT(fingerprint_of("base") == before);

    REQUIRE(chmod("base", 0777) == 0);
    EXPECT_COUNTER(scenario_run(LAYERED, build_and_run_line, 1), "cache_hits", 0, 0);
}

/* ---- Other users ---- */

static void open_to_the_group(const char *path)
{
    REQUIRE(chmod(path, 0660) == 0);
}

static void give_away(const char *path)
{
    if (chown(path, geteuid() + 1, (gid_t)-1) != 0)
        test_skip("only root can give a file away");
}

static void expect_entries_refused(void (*taint)(const char *path))
{
    scenario_finish(LEVEL(1), build_and_run_line, 1);
    folder_walk(text("%s/code", scenario_cache()), taint);
    EXPECT_COUNTER(scenario_run(LEVEL(1), build_and_run_line, 1), "cache_hits", 0, 0);
    EXPECT_COUNTER(scenario_run(LEVEL(1), build_and_run_line, 1), "compiles", 0, 0);
}

TEST(entries_that_others_can_write_are_made_again)
{
    expect_entries_refused(open_to_the_group);
}

TEST(entries_of_another_user_are_made_again)
{
    expect_entries_refused(give_away);
}

TEST(folder_that_others_can_write_gets_a_private_one_within)
{
    struct stat info;
    const char *private = text("%s/user-%u", scenario_cache(), geteuid());
    scenario_finish(LEVEL(1), build_and_run_line, 1);
    REQUIRE(chmod(scenario_cache(), 01777) == 0);
    EXPECT_COUNTER(scenario_run(LEVEL(1), build_and_run_line, 1), "cache_hits", 0, 0);
    EXPECT_COUNTER(scenario_run(LEVEL(1), build_and_run_line, 1), "compiles", 0, 0);
    REQUIRE(stat(private, &info) == 0);
    EXPECT_EQUAL(info.st_mode & 0777, 0700);

    REQUIRE(chmod(private, 0777) == 0);
    EXPECT_COUNTER(scenario_run(LEVEL(1), build_and_run_line, 1), "cache_hits", 0, 0);
}
