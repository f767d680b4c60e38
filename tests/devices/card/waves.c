#include "tests/devices/card/waves.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/bytes.h"
#include "base/checked.h"

enum {
    STACK_BYTES = 512 << 10,
    GARBAGE = 0xcd,
    GUARD_BYTES = 256,
    WIDEST_WAVE = 64,
    POLLS_PER_PAUSE = 64,
};

enum state {
    DONE,
    AT_BARRIER,
    AT_MEETING,
    POLLING,
};

/* A stack on which work-items run. One that waits keeps it. */
struct fiber {
    void *resume[5]; /* for __builtin_setjmp(), which unlike swapcontext() makes no system call */
    bool started;
    enum state state;
    uint32_t id[3], linear_id;
    uint32_t turn, word; /* of its meeting, and what it offers there */
};

static struct {
    struct fiber fibers[CARD_MAX_GROUP_ITEMS], *current;
    void *scheduler[5];
    uint8_t *local, *stacks;
    void (*enter)(uint8_t *args);
    uint8_t *args;
    uint32_t group_id[3], wave_size, polls;
    /* Of the meeting that is being left. */
    uint32_t words[WIDEST_WAVE];
    uint64_t votes;
    struct {
        uint16_t header, setup, group[3], reserved;
        uint32_t grid[3];
    } packet;
} card;

static uint8_t *map_low(uintptr_t hint, size_t size)
{
    void *memory = mmap((void *)hint, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || (uintptr_t)memory + size > INT32_MAX)
        abort();
    return memory;
}

uint8_t *waves_local_memory(void)
{
    if (!card.local) {
        card.local =
            map_low(0x3f000000, 2 * CARD_LOCAL_BYTES); /* our padding is not the linker's */
        card.stacks = map_low(0x40000000, (size_t)CARD_MAX_GROUP_ITEMS * STACK_BYTES);
    }
    return card.local;
}

static void resume_at(void **to)
{
    __builtin_longjmp(to, 1);
}

/* A compiler that saw the callee would take registers and variables to outlast the call. */
static void (*volatile const jump)(void **to) = resume_at;

__attribute__((noinline)) static void pause_fiber(enum state state)
{
    card.current->state = state;
    if (!__builtin_setjmp(card.current->resume))
        jump(card.scheduler);
}

static void fiber_main(void)
{
    for (;;) {
        card.enter(card.args);
        pause_fiber(DONE);
    }
}

__attribute__((noinline)) static void start_fiber(struct fiber *fiber)
{
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = card.stacks + (fiber - card.fibers) * STACK_BYTES,
                                 .ss_size = STACK_BYTES};
    makecontext(&context, fiber_main, 0);
    card.current->started = true;
    setcontext(&context);
}

/* Runs a work-item until it waits or ends. Returns whether it waits. */
__attribute__((noinline)) static bool run_fiber(struct fiber *fiber)
{
    card.current = fiber;
    card.polls = 0;
    if (!__builtin_setjmp(card.scheduler)) {
        if (card.current->started)
            jump(card.current->resume);
        start_fiber(card.current);
    }
    return card.current->state != DONE;
}

static void place_of(size_t index, const uint32_t size[3], bool by_columns, uint32_t place[3])
{
    for (unsigned i = 0; i < 3; i++) {
        unsigned d = by_columns ? 2 - i : i;
        place[d] = index % size[d];
        index /= size[d];
    }
}

/* Lets the lanes at the wave's earliest meeting go on, unless a lane may still be on its way there.
 * Returns whether any lane has run. */
static bool advance_wave(struct fiber *first, struct fiber *end)
{
    uint32_t earliest = UINT32_MAX;
    bool polled = false;
    for (struct fiber *fiber = first; fiber < end; fiber++) {
        if (fiber->state == POLLING) {
            polled = true;
            run_fiber(fiber);
        } else if (fiber->state == AT_MEETING && fiber->turn < earliest) {
            earliest = fiber->turn;
        }
    }
    if (polled || earliest == UINT32_MAX)
        return polled;

    struct fiber *active[WIDEST_WAVE];
    size_t count = 0;
    memset(card.words, GARBAGE, sizeof card.words);
    card.votes = 0;
    for (struct fiber *fiber = first; fiber < end; fiber++) {
        if (fiber->state != AT_MEETING || fiber->turn != earliest)
            continue;
        unsigned lane = fiber->linear_id % card.wave_size;
        card.words[lane] = fiber->word;
        card.votes |= (uint64_t)(fiber->word != 0) << lane;
        active[count++] = fiber;
    }
    for (size_t i = 0; i < count; i++)
        run_fiber(active[i]);
    return true;
}

static bool advance_waves(struct fiber *end)
{
    bool any = false;
    for (struct fiber *first = card.fibers, *next = first; first < end; first = next) {
        uint32_t limit = (first->linear_id / card.wave_size + 1) * card.wave_size;
        while (next < end && next->linear_id < limit)
            next++;
        any |= advance_wave(first, next);
    }
    return any;
}

static void run_group(const uint32_t group[3], bool by_columns)
{
    struct fiber *end = card.fibers;
    for (uint32_t item = 0; item < group[0] * group[1] * group[2]; item++) {
        end->linear_id = item;
        place_of(item, group, by_columns, end->id);
        end += run_fiber(end);
    }
    for (bool any = true; any;) {
        while (advance_waves(end))
            continue;
        any = false;
        for (struct fiber *fiber = card.fibers; fiber < end; fiber++)
            any |= fiber->state == AT_BARRIER && run_fiber(fiber);
    }
}

bool waves_run(void (*enter)(uint8_t *args), uint8_t *args, const struct card_request *launch,
               uint32_t local_bytes, const struct card_kernel *kernel)
{
    uint8_t *local = waves_local_memory();
    card.enter = enter;
    card.args = args;
    card.wave_size = kernel->wave_size;
    for (unsigned d = 0; d < 3; d++) {
        card.packet.group[d] = launch->group[d];
        card.packet.grid[d] = launch->group[d] * launch->groups[d];
    }
    memset(local + local_bytes, GARBAGE, GUARD_BYTES);
    for (size_t i = 0; i < (size_t)launch->groups[0] * launch->groups[1] * launch->groups[2]; i++) {
        memset(local, GARBAGE, local_bytes);
        place_of(i, launch->groups, false, card.group_id);
        run_group(launch->group, kernel->walks_columns);
    }
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (local[local_bytes + i] != GARBAGE)
            return false;
    return true;
}

static void barrier(void)
{
    pause_fiber(AT_BARRIER);
}

static void poll_memory(void)
{
    if (++card.polls == POLLS_PER_PAUSE)
        pause_fiber(POLLING);
}

static void meet(uint32_t turn)
{
    card.current->turn = turn;
    pause_fiber(AT_MEETING);
}

/* The lanes that have just met do so again, each with its word. */
static void offer(uint32_t word)
{
    card.current->word = word;
    pause_fiber(AT_MEETING);
}

static uint32_t shuffle(uint32_t word, uint32_t lane)
{
    offer(word);
    return card.words[lane < card.wave_size ? lane : WIDEST_WAVE - 1];
}

static uint32_t permute(uint32_t address, uint32_t word)
{
    return shuffle(word, address / sizeof word % card.wave_size);
}

/* Only the lowest bit of LLVM's i1 is defined. */
static uint64_t ballot(uint32_t vote)
{
    offer(vote & 1);
    return card.votes;
}

typedef uint32_t four_words __attribute__((vector_size(16)));

static four_words ballot_in_words(uint32_t vote)
{
    return (four_words){(uint32_t)ballot(vote != 0)};
}

/* The meeting before it has done all that is needed. */
static void wave_barrier(void)
{
}

static void *dispatch_packet(void)
{
    return &card.packet;
}

#define IDS(dim)                         \
    static uint32_t item_id_##dim(void)  \
    {                                    \
        return card.current->id[dim];    \
    }                                    \
    static uint32_t group_id_##dim(void) \
    {                                    \
        return card.group_id[dim];       \
    }
IDS(0)
IDS(1)
IDS(2)

static uint64_t local_id(unsigned dim)
{
    return card.current->id[dim];
}

static uint64_t local_size(unsigned dim)
{
    return card.packet.group[dim];
}

static uint64_t group_id(unsigned dim)
{
    return card.group_id[dim];
}

static uint32_t wave_id(void)
{
    return card.current->linear_id / card.wave_size;
}

static uint32_t lane_id(void)
{
    return card.current->linear_id % card.wave_size;
}

static uint64_t global_offset(void)
{
    return 0;
}

void *function_named(const struct named_function *functions, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(functions[i].name, name) == 0)
            return functions[i].function;
    return NULL;
}

static void *exchange_named(const char *name)
{
    static const struct named_function functions[] = {
        {"llvm.amdgcn.ds.bpermute", permute},
        {"llvm.amdgcn.ballot.i32", ballot},
        {"llvm.amdgcn.ballot.i64", ballot},
        {"llvm.amdgcn.wave.barrier", wave_barrier},
        {"_Z17sub_group_shuffleij", shuffle},
        {"_Z16sub_group_balloti", ballot_in_words},
        {"_Z17sub_group_barrierj12memory_scope", wave_barrier},
    };
    return function_named(functions, COUNT_OF(functions), name);
}

bool waves_is_exchange(const char *name)
{
    return exchange_named(name);
}

void *waves_function(const char *name)
{
    static const struct named_function functions[] = {
        {"llvm.amdgcn.workitem.id.x", item_id_0},
        {"llvm.amdgcn.workgroup.id.x", group_id_0},
        {"llvm.amdgcn.workitem.id.y", item_id_1},
        {"llvm.amdgcn.workgroup.id.y", group_id_1},
        {"llvm.amdgcn.workitem.id.z", item_id_2},
        {"llvm.amdgcn.workgroup.id.z", group_id_2},
        {"llvm.amdgcn.s.barrier", barrier},
        {"llvm.amdgcn.dispatch.ptr", dispatch_packet},
        {"_Z12get_local_idj", local_id},
        {"_Z14get_local_sizej", local_size},
        {"_Z12get_group_idj", group_id},
        {"_Z17get_global_offsetj", global_offset},
        {"_Z16get_sub_group_idv", wave_id},
        {"_Z22get_sub_group_local_idv", lane_id},
        {"_Z7barrierj", barrier},
        {WAVES_MEET, meet},
        {WAVES_POLL, poll_memory},
    };
    void *function = function_named(functions, COUNT_OF(functions), name);
    return function ? function : exchange_named(name);
}
