/* Runs a warp. Its lanes go in step. Where a branch parts them, one side runs and then the other,
 * and they go on together from the branch's post-dominator. */
#include <string.h>

#include "tests/devices/ptx/warp.h"

enum {
    TURN = 10000, /* instructions; a warp may be waiting in a loop for another */
    GARBAGE = 0x0bad0bad,
};

/* ---- Branches and calls ---- */

static struct path *running_path(const struct warp *warp)
{
    return &ITEMS(struct path, warp->paths)[ITEM_COUNT(struct path, warp->paths) - 1];
}

static void drop_path(struct warp *warp)
{
    buffer_truncate(&warp->paths, warp->paths.size - sizeof(struct path));
}

static void branch(struct warp *warp, const struct instruction *instruction, uint32_t taken)
{
    struct path *path = running_path(warp);
    uint32_t others = path->lanes & warp->live & ~taken;
    if (!others) {
        path->next = instruction->target;
        return;
    }
    struct path jumping = {path->function, instruction->target, instruction->rejoin, taken, NULL,
                           false};
    struct path staying = {path->function, path->next, instruction->rejoin, others, NULL, false};
    path->next = instruction->rejoin;
    if (path->rejoin == instruction->rejoin && !path->call)
        drop_path(warp); /* or a loop would add one in each round */
    APPEND(struct path, warp->paths, jumping);
    APPEND(struct path, warp->paths, staying);
}

/* Copies between a callee's parameters or results and the variables that the call lists. */
static void pass(struct warp *warp, uint32_t lanes, const struct operand *list,
                 struct buffer variables, bool to_callee)
{
    DEMAND(list->count == ITEM_COUNT(struct variable, variables));
    for (unsigned i = 0; i < list->count; i++) {
        const struct variable *variable = &ITEMS(struct variable, variables)[i];
        DEMAND(list->parts[i].kind == OPERAND_NUMBER);
        FOR_EACH_LANE (lane, lanes) {
            char *callers = local_memory_of(warp, lane) + list->parts[i].number;
            char *callees = local_memory_of(warp, lane) + variable->address;
            memcpy(to_callee ? callees : callers, to_callee ? callers : callees, variable->size);
        }
    }
}

static void call(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    const struct function *callee =
        &ITEMS(struct function, warp->group->module->functions)[instruction->target];
    if (!callee->code.size)
        instruction_fail(instruction, "the function is not defined");
    for (const struct path *path = ITEMS(struct path, warp->paths); path <= running_path(warp);
         path++)
        if (path->function == callee)
            instruction_fail(instruction, "recursion");
    pass(warp, lanes, &instruction->operands[1], callee->parameters, true);
    APPEND(struct path, warp->paths,
           {callee, 0, ITEM_COUNT(struct instruction, callee->code), lanes, instruction, false});
}

static void end_path(struct warp *warp)
{
    const struct path *path = running_path(warp);
    if (path->call)
        pass(warp, path->lanes, &path->call->operands[0], path->function->results, false);
    drop_path(warp);
    if (!warp->paths.size)
        warp->state = WARP_ENDED;
}

/* ---- Barriers and exchanges between lanes ---- */

static bool is_about_to_return(const struct path *path)
{
    const struct instruction *code = ITEMS(struct instruction, path->function->code);
    return path->next < ITEM_COUNT(struct instruction, path->function->code) &&
           code[path->next].opcode == OP_RET && !code[path->next].is_guarded;
}

/* Returns the other lanes that still have work to do. A lane is where the last of its paths is. */
static uint32_t lanes_elsewhere(const struct warp *warp, uint32_t here)
{
    uint32_t busy = 0;
    for (const struct path *path = ITEMS(struct path, warp->paths); path <= running_path(warp);
         path++)
        busy = is_about_to_return(path) ? busy & ~path->lanes : busy | path->lanes;
    return busy & warp->live & ~here;
}

static uint32_t mask_of(const struct warp *warp, const struct instruction *instruction,
                        unsigned lane)
{
    const struct operand *mask = &instruction->operands[instruction->operand_count - 1];
    return mask->kind == OPERAND_REGISTER ? warp->registers[mask->index][lane] : mask->number;
}

/* Returns the lanes that take part with this one. The last operand must name the lane itself, and
 * no lane that is elsewhere in the code. */
static uint32_t members_of(const struct warp *warp, const struct instruction *instruction,
                           uint32_t lanes, unsigned lane)
{
    uint32_t members = mask_of(warp, instruction, lane);
    if (!(members >> lane & 1) || members & lanes_elsewhere(warp, lanes))
        instruction_fail(instruction, "the member mask does not match the lanes that are here");
    return members & lanes;
}

static uint32_t lanes_awaited(const struct warp *warp, const struct instruction *barrier,
                              uint32_t lanes)
{
    uint32_t awaited = barrier->modifiers & MOD_WARP ? 0 : UINT32_MAX;
    FOR_EACH_LANE (lane, awaited ? 0 : lanes) {
        if (!(mask_of(warp, barrier, lane) >> lane & 1))
            instruction_fail(barrier, "the member mask does not match the lanes that are here");
        awaited |= mask_of(warp, barrier, lane);
    }
    return awaited & lanes_elsewhere(warp, lanes);
}

static bool waits_at(const struct path *path, const struct instruction *barrier)
{
    return path->is_waiting &&
           &ITEMS(struct instruction, path->function->code)[path->next] == barrier;
}

/* Lets a path with some of those lanes run in place of this one, which comes to its barrier again
 * later. Returns false if all of them are waiting, at a barrier or for paths to rejoin them. */
static bool yield_to(struct warp *warp, uint32_t lanes)
{
    struct path *last = running_path(warp);
    uint32_t later = last->lanes;
    for (struct path *path = last; path-- > ITEMS(struct path, warp->paths); later |= path->lanes) {
        if (path->lanes & later || !(path->lanes & lanes) || path->is_waiting)
            continue;
        struct path chosen = *path;
        last->next--;
        last->is_waiting = true;
        memmove(path, path + 1, (size_t)(last - path) * sizeof *path);
        *last = chosen;
        return true;
    }
    return false;
}

/* From compute capability 7.0, the parts of a warp may come to a barrier one after the other. */
static void barrier(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    struct path *first = ITEMS(struct path, warp->paths), *last = running_path(warp);
    uint32_t missing = lanes_awaited(warp, instruction, lanes);
    last->is_waiting = false;
    for (const struct path *path = first; path < last; path++)
        missing &= waits_at(path, instruction) ? ~path->lanes : UINT32_MAX;
    if (missing && !(warp->group->module->schedules_lanes && yield_to(warp, missing)))
        instruction_fail(instruction, "only part of a warp is at the barrier");
    if (missing)
        return;
    for (struct path *path = first; path < last; path++) {
        if (waits_at(path, instruction)) {
            path->is_waiting = false;
            path->next++;
        }
    }
    if (!(instruction->modifiers & MOD_WARP))
        warp->state = WARP_AT_BARRIER;
}

static uint32_t lanes_where(const uint64_t predicates[LANES])
{
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes |= (predicates[lane] & 1) << lane;
    return lanes;
}

static void vote(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    uint64_t scratch[LANES];
    uint32_t ballot = lanes_where(operand_read(warp, &instruction->operands[1], scratch));
    FOR_EACH_LANE (lane, lanes)
        operand_write(warp, &instruction->operands[0], lane,
                      ballot & members_of(warp, instruction, lanes, lane));
}

static void shuffle(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    const struct operand *segments = &instruction->operands[3];
    if (segments->kind != OPERAND_NUMBER || segments->number != LANES - 1)
        instruction_fail(instruction, "unknown form of an instruction");
    uint64_t scratch[2][LANES], results[LANES] = {0};
    const uint64_t *values = operand_read(warp, &instruction->operands[1], scratch[0]);
    const uint64_t *sources = operand_read(warp, &instruction->operands[2], scratch[1]);
    FOR_EACH_LANE (lane, lanes) {
        unsigned source = sources[lane] % LANES;
        bool takes_part = members_of(warp, instruction, lanes, lane) >> source & 1;
        results[lane] = takes_part ? values[source] : GARBAGE;
    }
    FOR_EACH_LANE (lane, lanes)
        operand_write(warp, &instruction->operands[0], lane, results[lane]);
}

/* ---- Running ---- */

static void execute(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    switch (instruction->opcode) {
    case OP_BRA:
        branch(warp, instruction, lanes);
        break;
    case OP_CALL:
        call(warp, instruction, lanes);
        break;
    case OP_RET:
    case OP_EXIT:
        warp->live &= ~lanes;
        break;
    case OP_TRAP:
        instruction_fail(instruction, "the kernel has trapped");
    case OP_BAR:
        barrier(warp, instruction, lanes);
        break;
    case OP_FENCE:
        break;
    case OP_ACTIVEMASK:
        FOR_EACH_LANE (lane, lanes)
            operand_write(warp, &instruction->operands[0], lane, lanes);
        break;
    case OP_SHFL:
        shuffle(warp, instruction, lanes);
        break;
    case OP_VOTE:
        vote(warp, instruction, lanes);
        break;
    case OP_LD:
    case OP_ST:
        run_load_or_store(warp, instruction, lanes);
        break;
    case OP_ATOM:
        run_atomic(warp, instruction, lanes);
        break;
    default:
        run_computation(warp, instruction, lanes);
    }
}

void warp_run(struct warp *warp)
{
    for (unsigned step = 0; step < TURN && warp->state == WARP_RUNNING; step++) {
        struct path *path = running_path(warp);
        uint32_t lanes = path->lanes & warp->live;
        if (!lanes || path->next == path->rejoin) {
            end_path(warp);
            continue;
        }
        DEMAND(path->next < ITEM_COUNT(struct instruction, path->function->code));
        const struct instruction *instruction =
            &ITEMS(struct instruction, path->function->code)[path->next++];
        if (instruction->is_guarded) {
            uint32_t set = lanes_where(warp->registers[instruction->guard]);
            lanes &= instruction->guard_is_negated ? ~set : set;
        }
        if (lanes)
            execute(warp, instruction, lanes);
    }
}
