/* Trouble around the library costs time, never the answer, and the host process stays as it was. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/compilers.h"
#include "tests/support/rig.h"
#include "tests/support/scenario.h"

static void expect_answer(const char *source, const char *options, u32 answer)
{
    cl_kernel k = compile(source, options);
    set_buffer(k, 0, wiped(0));
    run(k, 1, 1);
    expect(slot(0), &answer, 1);
}

static void answer(u32 value)
{
    expect_answer(text("kernel void k(global int *o) { o[0] = %u; }", value), NULL, value);
}

static void expect_specialized(const char *settings, void (*body)(u32), u64 launches)
{
    EXPECT_COUNTER(scenario_run(settings, body, 42), "specialized_launches", launches, launches);
}

static void include_from_odd_folder(u32 value)
{
    folder_make("my dir-g");
    write_text("my dir-g/v.h", text("#define V %u\n", value));
    expect_answer("#include \"v.h\"\nkernel void k(global int *o) { o[0] = V; }", "-I \"my dir-g\"",
                  value);
}

TEST(quoted_folder_may_hold_a_space_and_an_option)
{
    expect_specialized("", include_from_odd_folder, 1);
}

static void empty_file(const char *path)
{
    REQUIRE(truncate(path, 0) == 0);
}

static void halve_file(const char *path)
{
    size_t bytes;
    free(read_file(path, &bytes));
    REQUIRE(truncate(path, (off_t)(bytes / 2)) == 0);
}

static void garble_file(const char *path)
{
    size_t bytes;
    unsigned char *contents = read_file(path, &bytes);
    for (size_t at = bytes / 3; at < bytes; at += 97)
        contents[at] ^= 0x55;
    write_file(path, contents, bytes);
    free(contents);
}

static void expect_cache_to_heal(void (*damage)(const char *path))
{
    const char *settings = strdup(text(LEVEL(1) "XDG_CACHE_HOME=%s/xdg", current_directory()));
    expect_specialized(settings, answer, 1);
    EXPECT(folder_walk(scenario_cache(), damage).files + folder_walk("xdg", damage).files > 0);
    expect_specialized(settings, answer, 1);
    EXPECT_COUNTER(scenario_run(settings, answer, 42), "compiles", 0, 0);
    free((void *)settings);
}

TEST(emptied_cache_files_are_made_again)
{
    expect_cache_to_heal(empty_file);
}

TEST(halved_cache_files_are_made_again)
{
    expect_cache_to_heal(halve_file);
}

TEST(garbled_cache_files_are_made_again)
{
    expect_cache_to_heal(garble_file);
}

static void lose_the_cache(u32 value)
{
    answer(value);
    folder_delete(scenario_cache());
    answer(value + 1);
}

TEST(cache_may_vanish_during_a_run)
{
    expect_specialized("", lose_the_cache, 2);
}

TEST(kernels_run_with_nowhere_to_keep_a_cache)
{
    write_text("file", "");
    expect_specialized(text("TAILORCL_CACHE_DIR XDG_CACHE_HOME HOME=%s/file", current_directory()),
                       answer, 1);
    expect_specialized("TAILORCL_CACHE_DIR XDG_CACHE_HOME HOME", answer, 1);
}

static void load_damaged_binaries(u32 value)
{
    size_t whole;
    const unsigned char *real = binary_of(build(program_from(line_source(1)), NULL), &whole);
    const unsigned char *binaries[] = {allocate(64), real};
    size_t sizes[] = {64, whole / 2};
    for (size_t i = 0; i < COUNT(sizes); i++)
        CREATE_FAILS(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &sizes[i],
                     &binaries[i], NULL);
    answer(value);
}

TEST(damaged_binaries_are_refused_and_work_goes_on)
{
    expect_specialized("", load_damaged_binaries, 1);
}

static void ignore_children(u32 value)
{
    signal(SIGCHLD, SIG_IGN);
    answer(value);
}

TEST(host_may_ignore_its_children)
{
    expect_specialized("", ignore_children, 1);
}

static void on_signal(int number)
{
    (void)number;
}

static void compare_signals(u32 value)
{
    struct sigaction before[NSIG] = {0}, after;
    sigset_t mask_before, mask_after;
    signal(SIGINT, on_signal);
    signal(SIGFPE, on_signal);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    sigprocmask(SIG_SETMASK, NULL, &mask_before);
    answer(value);
    sigprocmask(SIG_SETMASK, NULL, &mask_after);
    /* The C library adds a flag of its own whenever a handler is put back. */
    const unsigned flags =
        SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER | SA_RESETHAND | SA_NOCLDWAIT;
    for (int number = 1; number < NSIG; number++) {
        if (sigaction(number, NULL, &after) != 0)
            continue;
        if (after.sa_handler != before[number].sa_handler ||
            (after.sa_flags ^ before[number].sa_flags) & flags)
            test_complain("the handler of signal %d changed", number);
        EXPECT_EQUAL(sigismember(&mask_after, number), sigismember(&mask_before, number));
    }
}

TEST(signal_handlers_and_mask_stay_as_they_were)
{
    expect_specialized("", compare_signals, 1);
}

/* The signal would end the process if a thread of the library's took it. */
static void wait_for_own_signal(u32 value)
{
    sigset_t wanted;
    int got = 0;
    answer(value);
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &wanted, NULL) == 0 && kill(getpid(), SIGUSR1) == 0);
    sleep_ms(20);
    EXPECT(sigwait(&wanted, &got) == 0 && got == SIGUSR1);
}

TEST(signals_reach_only_the_hosts_threads)
{
    expect_specialized("", wait_for_own_signal, 1);
}

static void load_llvm(u32 version)
{
    if (dlopen(text("libLLVM-%u.so.1", version), RTLD_NOW | RTLD_GLOBAL) ||
        dlopen(text("libLLVM.so.%u.1", version), RTLD_NOW | RTLD_GLOBAL))
        answer(42);
    else
        scenario_leave(SCENARIO_PASSED, "");
}

TEST(host_may_load_any_llvm_globally)
{
    unsigned tried = 0;
    for (u32 version = 13; version <= 21; version++) {
        struct scenario scenario = scenario_start("", load_llvm, version);
        scenario_join(scenario);
        const char *path = scenario_report_path(scenario.pid);
        if (access(path, F_OK) != 0)
            continue;
        tried++;
        EXPECT_COUNTER(report_read(path), "specialized_launches", 1, 1);
    }
    if (tried < 2)
        test_skip("no second version of LLVM is installed");
}

/* Any step may give an error, but success must be real. */
static void try_in_child(u32 value)
{
    const char *source = text("kernel void k(global int *o) { o[0] = %u; }", value);
    cl_int status;
    u32 got = 0;
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_command_queue on = own ? clCreateCommandQueue(own, device, 0, &status) : NULL;
    cl_mem out = on ? clCreateBuffer(own, 0, sizeof got, NULL, &status) : NULL;
    cl_program program = out ? clCreateProgramWithSource(own, 1, &source, NULL, &status) : NULL;
    if (!program || clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS)
        return;
    cl_kernel k = clCreateKernel(program, "k", &status);
    if (k && !clSetKernelArg(k, 0, sizeof out, &out) && !clEnqueueTask(on, k, 0, NULL, NULL) &&
        !clEnqueueReadBuffer(on, out, CL_TRUE, 0, sizeof got, &got, 0, NULL, NULL))
        EXPECT_EQUAL(got, value);
}

static void try_inherited_objects(u32 value)
{
    u32 got = 0;
    if (!clEnqueueReadBuffer(queue, slot(0), CL_TRUE, 0, sizeof got, &got, 0, NULL, NULL))
        EXPECT_EQUAL(got, value);
    clFinish(queue);
    clReleaseMemObject(slot(0));
    clReleaseCommandQueue(queue);
}

static void fork_after_use(u32 value)
{
    answer(value);
    scenario_join(scenario_start("", try_in_child, value));
    scenario_join(scenario_start("", try_inherited_objects, value));
    answer(value + 1);
}

TEST(forked_child_gets_the_answer_or_an_error_and_the_parent_goes_on)
{
    expect_specialized("", fork_after_use, 2);
}

static void wait_for_all_children(u32 value)
{
    answer(value);
    EXPECT(wait(NULL) < 0 && errno == ECHILD);
}

TEST(application_that_waits_for_all_its_children_has_none_of_ours)
{
    expect_specialized("", wait_for_all_children, 1);
}

static void kill_the_compiler(u32 value)
{
    answer(value);
    EXPECT(compilers_signal(SUPERVISOR, SIGKILL) > 0);
    cl_kernel k = compile(line_source(value), NULL);
    EXPECT(compilers_signal(SUPERVISOR, SIGKILL) > 0);
    line(k, 3, value);
}

TEST(compiler_that_was_killed_is_started_again)
{
    expect_specialized("", kill_the_compiler, 2);
}

static void kill_a_background_compile(u32 value)
{
    cl_kernel k = compile(line_source(value), NULL);
    line(k, 3, value);
    for (int i = 0; i < 5; i++) {
        wiped(0);
        run(k, N, GROUP / 2);
        expect_line(slot(0), 3, value);
        compilers_signal(SUPERVISOR, SIGKILL);
    }
}

TEST(killed_background_compile_costs_no_answer_and_leaves_no_lock)
{
    EXPECT_COUNTER(scenario_run("", kill_a_background_compile, 42), "launches", 6, 6);
    expect_specialized(EAGER LEVEL(1), kill_a_background_compile, 6);
}

static void close_the_pipe(u32 value)
{
    int ends[2];
    char byte;
    REQUIRE(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
    answer(value);
    REQUIRE(close(ends[1]) == 0 && close(STDOUT_FILENO) == 0);
    EXPECT_EQUAL(read(ends[0], &byte, 1), 0);
}

TEST(compiler_keeps_none_of_the_hosts_pipes_open)
{
    expect_specialized("", close_the_pipe, 1);
}

static void exit_with_blocked_work(u32 value)
{
    cl_kernel k = compile(line_source(value), NULL);
    cl_event gate = closed_gate();
    line(k, 3, value);
    enqueue(k, N, GROUP, NULL);
    enqueue(k, N, GROUP, &gate);
    CL(clFlush(queue));
}

TEST(host_may_exit_with_work_in_its_queue)
{
    EXPECT_COUNTER(scenario_run("", exit_with_blocked_work, 42), "launches", 2, 3);
}
