/* Gives the hardware other groups than the launch has, and computes the kernel's ids from the
 * hardware's. A *block* of work-items takes the place of a group. Its threads are the hardware's
 * local ids, and several blocks along the first dimension may share one group id of the hardware.
 * Needs: work-item functions that are not lowered yet; a known group size, and ids that fit 32
 * bits. On a CPU, no offset.
 * Safe because each work-item still runs once and gets its own ids, and those beyond the range
 * return at once. A kernel whose work-items cooperate has whole groups in a block. The launch
 * passes the size of its range in the low half of the hardware's offset, and its own offset in the
 * high half: see geometry_apply(). */
#include "compiler/passes/tune/ids.h"
#include "compiler/passes/tune/tune.h"

struct regrouping {
    struct grid_target target; /* first */
    const struct pass_state *state;
    struct geometry geometry;
    LLVMTypeRef type;
    LLVMValueRef start[3], first[3], position[3]; /* of block, thread and work-item in the range */
    LLVMValueRef block[3], within[3], size[3]; /* the block's id, the id in it, the range's size */
    LLVMValueRef lead[3],
        item[3]; /* the id of the thread's first work-item, and this one's number */
};

static LLVMValueRef ask(const struct regrouping *r, enum query query, unsigned dim)
{
    struct unit *unit = r->target.unit;
    LLVMValueRef number = ir_int32(unit->context, dim);
    LLVMValueRef call = ir_call(unit->builder, grid_function(query),
                                LLVMInt64TypeInContext(unit->context), &number, 1);
    return LLVMBuildTruncOrBitCast(unit->builder, call, r->type, "");
}

static LLVMValueRef ask_offset(const struct regrouping *r, unsigned dim)
{
    LLVMBuilderRef b = r->target.unit->builder;
    if (!r->state->grid.bounds[QUERY_OFFSET][dim].high)
        return LLVMConstNull(r->type);
    LLVMValueRef both = grid_call(b, QUERY_OFFSET, dim);
    return LLVMBuildTruncOrBitCast(b, LLVMBuildLShr(b, both, ir_integer(LLVMTypeOf(both), 32), ""),
                                   r->type, "");
}

static LLVMValueRef multiply_add(const struct regrouping *r, LLVMValueRef x, uint32_t factor,
                                 LLVMValueRef y)
{
    LLVMBuilderRef b = r->target.unit->builder;
    LLVMValueRef product = LLVMBuildNSWMul(b, LLVMBuildZExtOrBitCast(b, x, r->type, ""),
                                           ir_integer(r->type, factor), "");
    return LLVMBuildNSWAdd(b, product, LLVMBuildZExtOrBitCast(b, y, r->type, ""), "");
}

/* Whether a thread's own work-items are neighbours, which gives them the most in common. Otherwise
 * neighbouring threads have neighbouring work-items, which serves coalescing and code that counts
 * on its warps. */
static bool items_are_adjacent(const struct regrouping *r, unsigned dim)
{
    return !r->state->grouping.cooperates && (dim > 0 || r->state->tuning.flags & TUNE_ADJACENT);
}

static void locate(struct regrouping *r, unsigned dim)
{
    LLVMBuilderRef b = r->target.unit->builder;
    const struct geometry *geometry = &r->geometry;
    struct bounds size = r->state->grid.bounds[QUERY_GLOBAL_SIZE][dim];
    uint32_t merge = dim == 0 ? geometry->merge : 1;
    LLVMValueRef thread = ask(r, QUERY_LOCAL_ID, dim), zero = LLVMConstNull(r->type);
    LLVMValueRef item = source_build(b, SOURCE_ITEM, dim, geometry->items[dim]);
    bool adjacent = items_are_adjacent(r, dim);
    LLVMValueRef first = multiply_add(r, thread, adjacent ? geometry->items[dim] : 1, zero);
    r->lead[dim] = first;
    r->item[dim] = item;
    uint32_t step = adjacent ? 1 : geometry->threads[dim];
    r->within[dim] = multiply_add(r, item, step, first);
    r->block[dim] = multiply_add(r, ask(r, QUERY_GROUP_ID, dim), merge,
                                 source_build(b, SOURCE_TURN, dim, merge));
    r->start[dim] = multiply_add(r, r->block[dim], geometry->block[dim], zero);
    r->first[dim] = LLVMBuildNSWAdd(b, r->start[dim], first, "");
    /* The work-item's number is added last, so that it folds with the constants that the kernel
     * adds. */
    r->position[dim] = multiply_add(r, item, step, r->first[dim]);
    r->size[dim] =
        size.low == size.high ? ir_integer(r->type, size.low) : ask(r, QUERY_OFFSET, dim);
}

/* Builds the test of whether a work-item is beyond the range. Returns NULL if none can be. */
static LLVMValueRef is_beyond(const struct regrouping *r, unsigned dim)
{
    const struct variant_key *key = r->state->key;
    struct bounds size = r->state->grid.bounds[QUERY_GLOBAL_SIZE][dim];
    uint64_t grain = size.low == size.high     ? size.low
                     : key->flags & KEY_PADDED ? 1
                                               : key->group[dim];
    uint32_t block = r->geometry.block[dim];
    if (grain % ((uint64_t)block * (dim == 0 ? r->geometry.merge : 1)) == 0)
        return NULL;
    /* The coarsest test that is exact is used: that of the block, of the thread or of the
     * work-item. */
    bool whole_threads = items_are_adjacent(r, dim) && grain % r->geometry.items[dim] == 0;
    LLVMValueRef tested = grain % block == 0 ? r->start[dim]
                          : whole_threads    ? r->first[dim]
                                             : r->position[dim];
    return LLVMBuildICmp(r->target.unit->builder, LLVMIntSGE, tested, r->size[dim], "");
}

/* A work-item's ids in one dimension. */
struct ids {
    LLVMValueRef local, group, global;
};

/* Neighbouring positions are the same work-item of neighbouring groups. */
static struct ids ids_across_groups(const struct regrouping *r)
{
    LLVMBuilderRef b = r->target.unit->builder;
    uint32_t items = r->state->key->group[0];
    LLVMValueRef size = ir_integer(r->type, items), groups = LLVMBuildUDiv(b, r->size[0], size, "");
    /* The last remainder changes no id in the range, but tells LLVM its bounds. */
    struct ids ids = {LLVMBuildURem(b, LLVMBuildUDiv(b, r->position[0], groups, ""), size, ""),
                      LLVMBuildURem(b, r->position[0], groups, ""), NULL};
    ids.global = multiply_add(r, ids.group, items, ids.local);
    return ids;
}

static struct ids ids_of(const struct regrouping *r, unsigned dim)
{
    LLVMBuilderRef b = r->target.unit->builder;
    uint32_t items = r->state->key->group[dim], block = r->geometry.block[dim];
    LLVMValueRef size = ir_integer(r->type, items), position = r->position[dim];
    if (dim == 0 && r->state->tuning.flags & TUNE_ACROSS)
        return ids_across_groups(r);
    if (block == items)
        return (struct ids){r->within[dim], r->block[dim], position};

    /* Where all of a thread's work-items are in one group, its id must not seem to depend on which
     * this is, or they could share nothing that follows from it. */
    bool in_one_group = items_are_adjacent(r, dim) && items % r->geometry.items[dim] == 0;
    LLVMValueRef start = block % items ? r->start[dim] : LLVMConstNull(r->type);
    LLVMValueRef place =
        LLVMBuildNSWAdd(b, start, in_one_group ? r->lead[dim] : r->within[dim], "");
    struct ids ids = {LLVMBuildURem(b, place, size, ""), LLVMBuildUDiv(b, place, size, ""),
                      position};
    if (in_one_group)
        ids.local = multiply_add(r, r->item[dim], 1, ids.local);
    if (block % items == 0)
        ids.group = multiply_add(r, r->block[dim], block / items, ids.group);
    return ids;
}

static LLVMValueRef add_offset(const struct regrouping *r, LLVMValueRef id, unsigned dim)
{
    LLVMValueRef offset = ask_offset(r, dim);
    return LLVMIsNull(offset) ? id : LLVMBuildNSWAdd(r->target.unit->builder, id, offset, "");
}

static LLVMValueRef answer(const struct grid_target *target, enum query query, unsigned dim)
{
    const struct regrouping *r = (const struct regrouping *)target;
    switch (query) {
    case QUERY_LOCAL_ID:
        return ids_of(r, dim).local;
    case QUERY_GROUP_ID:
        return ids_of(r, dim).group;
    case QUERY_GLOBAL_ID:
        return add_offset(r, ids_of(r, dim).global, dim);
    case QUERY_OFFSET:
        return ask_offset(r, dim);
    case QUERY_GROUP_COUNT:
        return LLVMBuildUDiv(target->unit->builder, r->size[dim],
                             ir_integer(r->type, r->state->key->group[dim]), "");
    default: /* the rest are constants */
        return r->size[dim];
    }
}

static struct grid_facts hardware_grid(const struct pass_state *state,
                                       const struct geometry *geometry)
{
    struct grid_facts grid;
    grid_init(&grid, state->target->max_group_items);
    grid_fix_group(&grid, geometry->threads);
    grid.in_one_piece = true;
    for (unsigned dim = 0; dim < 3; dim++) {
        struct bounds size = state->grid.bounds[QUERY_GLOBAL_SIZE][dim];
        uint64_t covered = (uint64_t)geometry->block[dim] * (dim == 0 ? geometry->merge : 1);
        uint64_t most = size_min((size.high + covered - 1) / covered, INT32_MAX / covered);
        grid_narrow(&grid, QUERY_GLOBAL_SIZE, dim, 1, size_max(most, 1) * geometry->threads[dim]);
        grid_narrow(&grid, QUERY_OFFSET, dim, 1,
                    state->grid.bounds[QUERY_OFFSET][dim].high << 32 | INT32_MAX);
    }
    return grid;
}

static void return_if(struct unit *unit, LLVMValueRef condition, LLVMValueRef before)
{
    LLVMValueRef end = shim_if_then(condition, before);
    LLVMBuildRetVoid(unit_before(unit, end));
    LLVMInstructionEraseFromParent(end);
}

void regroup(struct pass_state *state)
{
    struct unit *unit = state->unit;
    bool is_gpu = state->capabilities->is_gpu;
    struct regrouping r = {
        .target = {answer, is_gpu, unit, &state->grid, state->kernel, .answers_global = true},
        .state = state,
        .geometry = tuning_geometry(&state->tuning, state->key->group),
        .type = LLVMIntTypeInContext(unit->context, is_gpu ? 32 : 64),
    };
    struct value_list calls = grid_calls(state->kernel);

    /* The body may begin with one of the calls, and the answers go before it. */
    LLVMValueRef anchor =
        LLVMBuildFreeze(unit_before(unit, ir_body_start(state->kernel)), LLVMConstNull(r.type), "");
    LLVMBuilderRef b = unit_before(unit, anchor);
    LLVMValueRef beyond = NULL;
    for (unsigned dim = 0; dim < 3; dim++) {
        locate(&r, dim);
        LLVMValueRef test = is_beyond(&r, dim);
        beyond = beyond && test ? LLVMBuildOr(b, beyond, test, "") : beyond ? beyond : test;
    }
    grid_answer_calls(&r.target, &calls, anchor);
    if (beyond)
        return_if(unit, beyond, anchor);
    /* These assumptions let the kernel's own test of its ids fold. The pass "coarsen" drops
     * them. */
    for (unsigned dim = 0; dim < 3 && beyond; dim++) {
        if (r.geometry.items[dim] == 1)
            continue;
        b = unit_before(unit, anchor);
        LLVMValueRef inside = LLVMBuildICmp(b, LLVMIntSLT, r.position[dim], r.size[dim], "");
        ir_call(b, "llvm.assume", LLVMVoidTypeInContext(unit->context), &inside, 1);
    }

    /* One block must be done with local memory before the next begins. */
    if (r.geometry.merge > 1 && state->grouping.has_local_memory)
        grid_build_barrier(unit_before(unit, anchor));
    LLVMInstructionEraseFromParent(anchor);
    ir_set_metadata(state->kernel, "reqd_work_group_size", NULL);
    state->grid = hardware_grid(state, &r.geometry);
}
