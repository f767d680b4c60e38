/* A mock's side of card/protocol.h: it starts the card's process and talks to it. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"
#include "tests/devices/device.h"

static struct {
    int socket; /* 0 before it starts */
    unsigned number;
    bool lost;
} card;

static void card_start(void)
{
    int ends[2];
    DEMAND(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    card.socket = fd_move_up(ends[0]);
    int theirs = fd_move_up(ends[1]);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, theirs, CARD_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&files, memory_file(), CARD_MEMORY_FD);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, CARD_MEMORY_FD + 1);
    char address[24];
    snprintf(address, sizeof address, "%lx", (unsigned long)memory_base);
    pid_t child;
    DEMAND(posix_spawn(&child, CARD_PROGRAM, &files, NULL, (char *[]){CARD_PROGRAM, address, NULL},
                       environ) == 0);
    posix_spawn_file_actions_destroy(&files);
    close(theirs);
    waitpid(child, NULL, 0);
}

/* False if the card has died. No signal may cut a transfer short. */
static bool card_ask(const struct card_request *request, const void *contents,
                     struct card_reply *reply, struct card_kernel *kernel)
{
    if (!card.socket)
        card_start();
    sigset_t before = signals_hold();
    card.lost = card.lost || !card_send(card.socket, request, sizeof *request) ||
                !card_send(card.socket, contents, request->size) ||
                !card_receive(card.socket, reply, sizeof *reply) ||
                !card_receive(card.socket, kernel, kernel ? sizeof *kernel : 0);
    signals_resume(&before);
    return !card.lost;
}

void card_load(enum card_order order, struct bytes code, struct program *program)
{
    struct card_request request = {.order = order,
                                   .flushes_subnormals = program->kernel.flushes_subnormals,
                                   .size = code.size};
    struct card_reply reply = {0};
    if (!card_ask(&request, code.data, &reply, &program->kernel))
        violation("the card died of the code that it was to load");
    if (*reply.complaint)
        violation("%s", reply.complaint);
    program->id = reply.program;
    program->card = card.number;
}

void card_unload(const struct program *program)
{
    struct card_reply reply;
    if (program->card == card.number)
        card_ask(&(struct card_request){.order = CARD_UNLOAD, .program = program->id}, NULL, &reply,
                 NULL);
}

void card_launch(const struct program *program, const struct card_request *request,
                 const void *args)
{
    struct card_reply reply = {0};
    DEMAND(program->card == card.number);
    if (card_ask(request, args, &reply, NULL) && *reply.complaint)
        violation("%s", reply.complaint);
}

bool card_is_lost(void)
{
    return card.lost;
}

void card_replace(void)
{
    close(card.socket);
    card.socket = 0;
    card.lost = false;
    card.number++;
}
