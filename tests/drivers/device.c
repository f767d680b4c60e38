/* The device's memory, the card's process, and the work that both stand-ins give them. */
#include <fcntl.h>
#include <search.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/thread.h"
#include "tests/drivers/stand_in.h"

enum {
    PAGE = 64 << 10,
    GARBAGE = 0xcd,
    SPARE_FD = 10, /* above those that the card is given */
};

static const char memory_kind[] = "memory";

struct allocation {
    char *start;
    size_t size;
    enum memory_kind kind;
    int device;
};

static struct {
    int file;
    char *mirror; /* where the stand-in reaches what is at memory_base for the card */
    size_t end, used;
    void *allocations; /* a search tree */
} memory;

static struct {
    int socket; /* 0 before it starts */
    unsigned number;
    bool lost;
} card;

static int move_up(int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, SPARE_FD);
    DEMAND(moved >= 0);
    close(fd);
    return moved;
}

static void memory_open(void)
{
    if (memory.mirror)
        return;
    memory.file = move_up(memfd_create("stand-in", MFD_CLOEXEC));
    DEMAND(ftruncate(memory.file, CARD_ADDRESSES) == 0);
    memory.mirror = mmap(NULL, CARD_ADDRESSES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                         memory.file, 0);
    DEMAND(memory.mirror != MAP_FAILED);
    DEMAND(mmap((void *)memory_base, CARD_ADDRESSES, PROT_NONE,
                MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, memory.file, 0) != MAP_FAILED);
}

static bool is_on_device(const void *address)
{
    return (uintptr_t)address - memory_base < CARD_ADDRESSES;
}

static char *reachable(const void *address)
{
    return is_on_device(address) ? memory.mirror + ((uintptr_t)address - memory_base)
                                 : (char *)address;
}

static int compare_ranges(const void *first, const void *second)
{
    const struct allocation *a = first, *b = second;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static struct allocation *allocation_at(const void *address)
{
    struct allocation **found = tfind(&(struct allocation){.start = (char *)address, .size = 1},
                                      &memory.allocations, compare_ranges);
    if (!found)
        violation("%p is in no allocation, or in one that has been freed", address);
    return *found;
}

size_t memory_available(void)
{
    return ((size_t)CARD_MEMORY_GIB << 30) - memory.used;
}

void *memory_allocate(size_t size, enum memory_kind kind, int device)
{
    DEMAND(size > 0);
    memory_open();
    if (size > memory_available() || size + 2 * PAGE > CARD_ADDRESSES - memory.end)
        return NULL;
    struct allocation *allocation = handle_create(memory_kind, sizeof *allocation);
    *allocation = (struct allocation){(char *)memory_base + memory.end + PAGE, size, kind, device};
    DEMAND(tsearch(allocation, &memory.allocations, compare_ranges));
    memory.end += PAGE + size_align(size, PAGE);
    memory.used += size;
    memset(reachable(allocation->start), GARBAGE, size_min(size, PAGE));
    if (kind == MEMORY_PINNED) {
        DEMAND(mprotect(allocation->start, size, PROT_READ | PROT_WRITE) == 0);
        count("pinned allocations");
    }
    return allocation->start;
}

void memory_free(void *address)
{
    struct allocation *allocation = allocation_at(address);
    DEMAND(allocation->start == address);
    if (allocation->kind == MEMORY_PINNED)
        mprotect(address, allocation->size, PROT_NONE);
    madvise(reachable(address), size_align(allocation->size, PAGE), MADV_REMOVE);
    memory.used -= allocation->size;
    tdelete(allocation, &memory.allocations, compare_ranges);
    handle_destroy(allocation, memory_kind);
}

enum memory_kind memory_kind_of(const void *address, size_t size)
{
    if (!is_on_device(address))
        return MEMORY_FOREIGN;
    const struct allocation *allocation = allocation_at(address);
    DEMAND(range_fits((const char *)address - allocation->start, size, allocation->size));
    return allocation->kind;
}

size_t memory_size_of(const void *address)
{
    return allocation_at(address)->size;
}

int memory_device_of(const void *address)
{
    return allocation_at(address)->device;
}

static void card_start(void)
{
    int ends[2];
    memory_open();
    DEMAND(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    card.socket = move_up(ends[0]);
    int theirs = move_up(ends[1]);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, theirs, CARD_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&files, memory.file, CARD_MEMORY_FD);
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

bool card_load(enum card_order order, struct bytes code, struct program *program,
               struct card_reply *reply)
{
    struct card_request request = {.order = order, .size = code.size};
    if (!card_ask(&request, code.data, reply, &program->kernel))
        violation("the card died of the code that it was to load");
    program->id = reply->program;
    program->card = card.number;
    return !*reply->complaint;
}

void card_unload(const struct program *program)
{
    struct card_reply reply;
    if (program->card == card.number)
        card_ask(&(struct card_request){.order = CARD_UNLOAD, .program = program->id}, NULL, &reply,
                 NULL);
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

struct work *work_create(void (*run)(struct work *work), size_t arg_bytes)
{
    struct work *work = calloc(1, sizeof *work + arg_bytes);
    DEMAND(work);
    work->run = run;
    return work;
}

static void check_copy(const struct copy_work *copy)
{
    DEMAND(copy->to && copy->from && copy->width && copy->rows);
    DEMAND(copy->width <= copy->to_pitch && copy->width <= copy->from_pitch);
    memory_kind_of(copy->to, (copy->rows - 1) * copy->to_pitch + copy->width);
    memory_kind_of(copy->from, (copy->rows - 1) * copy->from_pitch + copy->width);
    DEMAND(!ranges_overlap((size_t)copy->to, copy->width, (size_t)copy->from, copy->width));
}

static void run_copy(struct work *work)
{
    const struct copy_work *copy = &work->copy;
    check_copy(copy);
    for (size_t row = 0; !card.lost && row < copy->rows; row++)
        memcpy(reachable(copy->to) + row * copy->to_pitch,
               reachable(copy->from) + row * copy->from_pitch, copy->width);
}

struct work *work_copy(struct copy_work copy)
{
    check_copy(&copy);
    struct work *work = work_create(run_copy, 0);
    work->copy = copy;
    return work;
}

static void run_fill(struct work *work)
{
    size_t size = work->fill.size;
    char *to = reachable(work->fill.to);
    memory_kind_of(work->fill.to, size);
    memcpy(to, work->fill.pattern, work->fill.period);
    for (size_t done = work->fill.period; done < size; done *= 2)
        memcpy(to + done, to, size_min(done, size - done));
}

struct work *work_fill(void *to, size_t size, const void *pattern, size_t period)
{
    struct work *work = work_create(run_fill, 0);
    DEMAND(period && period <= sizeof work->fill.pattern && (period & (period - 1)) == 0);
    DEMAND(size && size % period == 0 && (uintptr_t)to % period == 0);
    DEMAND(memory_kind_of(to, size) != MEMORY_FOREIGN);
    work->fill.to = to;
    work->fill.size = size;
    work->fill.period = period;
    memcpy(work->fill.pattern, pattern, period);
    return work;
}

static void check_buffers(const struct work *work)
{
    const struct card_kernel *kernel = &work->launch.program->kernel;
    for (const struct card_arg *arg = kernel->args; arg < kernel->args + kernel->arg_count; arg++) {
        void *buffer = NULL;
        if (arg->kind == CARD_ARG_BUFFER)
            memcpy(&buffer, work->args + arg->offset, sizeof buffer);
        DEMAND(!buffer || memory_kind_of(buffer, 1) != MEMORY_FOREIGN);
    }
}

static void run_launch(struct work *work)
{
    struct card_reply reply = {0};
    check_buffers(work);
    DEMAND(work->launch.program->card == card.number);
    if (card_ask(&work->launch.request, work->args, &reply, NULL) && *reply.complaint)
        violation("%s", reply.complaint);
    count("launches");
}

struct work *work_launch(const struct program *program, const uint32_t groups[3],
                         const uint32_t group[3], uint32_t local_bytes, void *const *values)
{
    const struct card_kernel *kernel = &program->kernel;
    struct work *work = work_create(run_launch, kernel->arg_bytes);
    struct card_request *request = &work->launch.request;
    work->launch.program = program;
    *request = (struct card_request){.order = CARD_LAUNCH,
                                     .program = program->id,
                                     .local_bytes = local_bytes,
                                     .flushes_subnormals = kernel->flushes_subnormals,
                                     .size = kernel->arg_bytes};
    for (unsigned d = 0; d < 3; d++) {
        DEMAND(groups[d] && group[d] && (uint64_t)groups[d] * group[d] <= UINT32_MAX);
        DEMAND(!kernel->required_group[0] || group[d] == kernel->required_group[d]);
        request->groups[d] = groups[d];
        request->group[d] = group[d];
    }
    DEMAND((uint64_t)group[0] * group[1] * group[2] <= kernel->max_group_items);
    for (unsigned i = 0; i < kernel->arg_count; i++)
        memcpy(work->args + kernel->args[i].offset, values[i], kernel->args[i].size);
    check_buffers(work);
    return work;
}
