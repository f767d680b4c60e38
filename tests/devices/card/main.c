/* The card: serves one mock until that closes its socket. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/checked.h"
#include "tests/devices/card/program.h"

static void program_destroy(struct card_program *program)
{
    program->kind->finish(program);
    unit_finish(&program->unit);
    free(program);
}

/* A GPU does this for floats only. */
static void flush_subnormals(bool flushes)
{
#ifdef __x86_64__
    const unsigned both_ways = 0x8040, others = __builtin_ia32_stmxcsr() & ~both_ways;
    __builtin_ia32_ldmxcsr(others | (flushes ? both_ways : 0));
#else
    (void)flushes;
#endif
}

static bool serve(const struct card_request *request, uint8_t *contents)
{
    struct card_program *program = (struct card_program *)request->program;
    bool loads = request->order == CARD_LOAD_AMDGPU || request->order == CARD_LOAD_SPIRV;
    bool done = true;
    if (loads) {
        const struct program_kind *kind =
            request->order == CARD_LOAD_AMDGPU ? &amdgpu_kind : &spirv_kind;
        program = allocate(1, kind->size);
        program->kind = kind;
        program->kernel.flushes_subnormals = request->flushes_subnormals;
        unit_init(&program->unit);
        done = kind->load(program, (struct bytes){contents, request->size});
    } else if (request->order == CARD_LAUNCH) {
        flush_subnormals(request->flushes_subnormals);
        done = program->kind->launch(program, request, contents);
        flush_subnormals(false);
    }

    struct card_reply reply = {.program = (uintptr_t)program};
    if (!done)
        snprintf(reply.complaint, sizeof reply.complaint, "%s", buffer_text(&program->unit.log));
    bool sent = card_send(CARD_SOCKET_FD, &reply, sizeof reply) &&
                card_send(CARD_SOCKET_FD, &program->kernel, loads ? sizeof program->kernel : 0);
    if (request->order == CARD_UNLOAD || (loads && !done))
        program_destroy(program);
    return sent;
}

int main(int argc, char **argv)
{
    void *memory = argc == 2 ? (void *)strtoull(argv[1], NULL, 16) : NULL;
    if (!memory ||
        mmap(memory, CARD_ADDRESSES, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED_NOREPLACE | MAP_NORESERVE, CARD_MEMORY_FD, 0) != memory) {
        fputs("test-card runs kernels for the mock drivers, which start it.\n", stderr);
        return 2;
    }
    /* Stop being the application's child: it may wait for all of its children. */
    if (fork() > 0)
        _exit(0);
    signal(SIGCHLD, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fcntl(CARD_SOCKET_FD, F_SETFD, FD_CLOEXEC);

    struct card_request request;
    for (bool open = true; open && card_receive(CARD_SOCKET_FD, &request, sizeof request);) {
        uint8_t *contents = aligned_alloc(128, size_align(request.size + 1, 128));
        open = contents && card_receive(CARD_SOCKET_FD, contents, request.size) &&
               serve(&request, contents);
        free(contents);
    }
    _exit(0);
}
