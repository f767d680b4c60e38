/* Makes each thread do several work-items, instruction by instruction. A value is computed once for
 * all the work-items that agree on the ids that it depends on, so they share loads and the control
 * of loops. Where they may part, they go through the region one after the other. If a guard at the
 * start stops only some of them, the thread runs the original code for each.
 * Needs: no barrier in a region, and no work-item that waits for another in any other way.
 * Safe because each work-item's instructions keep their order, all pass a barrier together, and
 * between barriers the accesses of different work-items may interleave. A shared access has the
 * same address and value for all. */
#include <stdlib.h>

#include "specialize/compiler/tune/dependence.h"
#include "specialize/compiler/tune/tune.h"

#define AS_VALUE LLVMBasicBlockAsValue

/* An instruction whose operands are still those of the original. */
struct pending {
    LLVMValueRef original, copy;
    unsigned item;
};

struct coarsening {
    struct dependence d;
    LLVMBuilderRef b;
    const uint32_t *items;
    unsigned count;
    struct value_map copies; /* for each instruction and block, an array of `count` */
    struct value_map starts; /* the same for the entry of a region: where each item forks */
    struct value_map joins;  /* and where it has come through */
    struct buffer pending;
    LLVMBasicBlockRef one_by_one; /* NULL until a guard needs it */
};

static LLVMValueRef *row_of(const struct coarsening *c, struct value_map *map, LLVMValueRef key)
{
    LLVMValueRef *row = value_map_get(map, key);
    if (!row)
        value_map_put(map, key, row = allocate(c->count, sizeof *row));
    return row;
}

static LLVMValueRef copy_of(const struct coarsening *c, LLVMValueRef value, unsigned item)
{
    LLVMValueRef *row = value_map_get(&c->copies, value);
    return row ? row[item] : value;
}

static LLVMBasicBlockRef block_in(const struct value_map *map, LLVMBasicBlockRef key, unsigned item)
{
    return LLVMValueAsBasicBlock(((LLVMValueRef *)value_map_get(map, AS_VALUE(key)))[item]);
}

static unsigned stride_of(const uint32_t items[3], unsigned dim)
{
    return (dim > 0 ? items[0] : 1) * (dim > 1 ? items[1] : 1);
}

static unsigned coordinate(const struct coarsening *c, unsigned item, unsigned dim)
{
    return item / stride_of(c->items, dim) % c->items[dim];
}

/* The first item that has the same value of all that depends on these sources. */
static unsigned representative(const struct coarsening *c, unsigned item, unsigned sources)
{
    unsigned first = 0;
    for (unsigned dim = 0; dim < 3; dim++)
        if (sources & SOURCE_BIT(SOURCE_ITEM, dim))
            first += coordinate(c, item, dim) * stride_of(c->items, dim);
    return first;
}

/* 3 unless the instruction stands for an item's number. */
static unsigned item_dimension(LLVMValueRef instruction)
{
    unsigned dim = 0;
    while (dim < 3 && source_of(instruction) != SOURCE_BIT(SOURCE_ITEM, dim))
        dim++;
    return dim;
}

static LLVMValueRef emit(struct coarsening *c, LLVMValueRef instruction, unsigned item)
{
    unsigned dim = item_dimension(instruction);
    if (dim < 3)
        return ir_integer(LLVMTypeOf(instruction), coordinate(c, item, dim));
    struct pending pending = {instruction, NULL, item};
    if (ir_is(instruction, LLVMPHI))
        pending.copy = LLVMBuildPhi(c->b, LLVMTypeOf(instruction), "");
    else
        LLVMInsertIntoBuilder(c->b, pending.copy = LLVMInstructionClone(instruction));
    buffer_append(&c->pending, &pending, sizeof pending);
    return pending.copy;
}

static void emit_for_all(struct coarsening *c, LLVMValueRef instruction)
{
    LLVMValueRef *row = row_of(c, &c->copies, instruction);
    for (unsigned item = 0; item < c->count; item++) {
        unsigned first = representative(c, item, dependence_of(&c->d, instruction));
        row[item] = first < item ? row[first] : emit(c, instruction, item);
    }
}

/* ---- Regions and guards ---- */

static void emit_region(struct coarsening *c, const struct fork_region *region)
{
    LLVMValueRef *starts = row_of(c, &c->starts, AS_VALUE(region->entry));
    LLVMValueRef *joins = row_of(c, &c->joins, AS_VALUE(region->entry));
    for (unsigned item = 0; item < c->count; item++) {
        starts[item] = AS_VALUE(LLVMGetInsertBlock(c->b));
        emit(c, LLVMGetBasicBlockTerminator(region->entry), item);
        for (size_t i = 0; i < region->blocks.count; i++) {
            LLVMBasicBlockRef block = ir_new_block(c->b);
            row_of(c, &c->copies, region->blocks.items[i])[item] = AS_VALUE(block);
            LLVMPositionBuilderAtEnd(c->b, block);
            FOR_EACH_IN_BLOCK (instruction, LLVMValueAsBasicBlock(region->blocks.items[i]))
                row_of(c, &c->copies, instruction)[item] = emit(c, instruction, item);
        }
        LLVMBasicBlockRef join = ir_new_block(c->b);
        joins[item] = AS_VALUE(join);
        LLVMPositionBuilderAtEnd(c->b, join);
    }
    LLVMBuildBr(c->b, block_in(&c->copies, region->exit, 0));
}

static void emit_guard(struct coarsening *c, LLVMValueRef branch, LLVMBasicBlockRef passage)
{
    LLVMBuilderRef b = c->b;
    LLVMValueRef all = NULL, any = NULL;
    for (unsigned item = 0; item < c->count; item++) {
        if (representative(c, item, dependence_of(&c->d, branch)) != item)
            continue;
        LLVMValueRef passes = copy_of(c, LLVMGetCondition(branch), item);
        if (LLVMGetSuccessor(branch, 0) != passage)
            passes = LLVMBuildNot(b, passes, "");
        all = all ? LLVMBuildAnd(b, all, passes, "") : passes;
        any = any ? LLVMBuildOr(b, any, passes, "") : passes;
    }
    LLVMBasicBlockRef mixed = ir_new_block(b), none = ir_new_block(b);
    c->one_by_one = c->one_by_one ? c->one_by_one : ir_new_block(b);
    shim_mark_rarely_taken(LLVMBuildCondBr(b, all, block_in(&c->copies, passage, 0), mixed), 1);
    LLVMPositionBuilderAtEnd(b, mixed);
    LLVMBuildCondBr(b, any, c->one_by_one, none);
    LLVMPositionBuilderAtEnd(b, none);
    LLVMBuildRetVoid(b);
}

/* Where those that pass go, if the block ends with a guard that may part a thread's items. */
static LLVMBasicBlockRef passage_after(const struct coarsening *c, LLVMBasicBlockRef block)
{
    bool parts = dependence_of(&c->d, LLVMGetBasicBlockTerminator(block));
    return parts && !region_after(&c->d, block) && !region_around(&c->d, block)
               ? guard_passage(&c->d, block)
               : NULL;
}

static void emit_block(struct coarsening *c, LLVMBasicBlockRef block)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    LLVMPositionBuilderAtEnd(c->b, block_in(&c->copies, block, 0));
    FOR_EACH_IN_BLOCK (instruction, block) {
        if (instruction != end)
            emit_for_all(c, instruction);
    }
    if (region_after(&c->d, block))
        emit_region(c, region_after(&c->d, block));
    else if (passage_after(c, block))
        emit_guard(c, end, passage_after(c, block));
    else
        emit(c, end, 0);
}

/* ---- Operands ---- */

/* The region that the edges from a block belong to, or NULL. */
static const struct fork_region *region_of_edges(const struct coarsening *c, LLVMBasicBlockRef from)
{
    const struct fork_region *region = region_after(&c->d, from);
    return region ? region : region_around(&c->d, from);
}

static void add_edge(const struct coarsening *c, LLVMValueRef to, LLVMValueRef phi, unsigned edge,
                     unsigned item)
{
    LLVMValueRef value = copy_of(c, LLVMGetIncomingValue(phi, edge), item);
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, edge);
    from = block_in(region_after(&c->d, from) ? &c->starts : &c->copies, from, item);
    LLVMAddIncoming(to, &value, &from, 1);
}

/* An item's value is chosen where it leaves the region, and waits there for the last item. */
static void add_region_edge(const struct coarsening *c, const struct pending *p,
                            const struct fork_region *region)
{
    LLVMBasicBlockRef join = block_in(&c->joins, region->entry, p->item);
    LLVMBasicBlockRef last = block_in(&c->joins, region->entry, c->count - 1);
    if (ir_incoming(p->copy, last))
        return;
    LLVMPositionBuilderBefore(c->b, LLVMGetFirstInstruction(join));
    LLVMValueRef chosen = LLVMBuildPhi(c->b, LLVMTypeOf(p->copy), "");
    for (unsigned edge = 0; edge < LLVMCountIncoming(p->original); edge++)
        if (region_of_edges(c, LLVMGetIncomingBlock(p->original, edge)) == region)
            add_edge(c, chosen, p->original, edge, p->item);
    LLVMAddIncoming(p->copy, &chosen, &last, 1);
}

static void connect_phi(const struct coarsening *c, const struct pending *p)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(p->original);
    for (unsigned edge = 0; edge < LLVMCountIncoming(p->original); edge++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(p->original, edge);
        const struct fork_region *region = region_of_edges(c, from);
        if (region && region->exit == block)
            add_region_edge(c, p, region);
        else if (!passage_after(c, from) || passage_after(c, from) == block)
            add_edge(c, p->copy, p->original, edge, p->item);
    }
}

static void connect(const struct coarsening *c, const struct pending *p)
{
    if (ir_is(p->original, LLVMPHI)) {
        connect_phi(c, p);
        return;
    }
    const struct fork_region *region = region_of_edges(c, LLVMGetInstructionParent(p->original));
    for (int i = 0; i < LLVMGetNumOperands(p->original); i++) {
        LLVMValueRef operand = LLVMGetOperand(p->original, i);
        LLVMSetOperand(p->copy, i,
                       region && operand == AS_VALUE(region->exit)
                           ? AS_VALUE(block_in(&c->joins, region->entry, p->item))
                           : copy_of(c, operand, p->item));
    }
}

/* ---- The whole ---- */

static void run_one_by_one(struct coarsening *c)
{
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(c->d.analysis, i)); i++)
        shim_loop_forbid_unrolling(loop);
    LLVMPositionBuilderAtEnd(c->b, c->one_by_one);
    LLVMValueRef item = repeat_blocks(c->b, c->d.blocks, c->d.block_count, c->count);
    for (size_t i = 0; i < c->d.block_count; i++) {
        FOR_EACH_IN_BLOCK (instruction, c->d.blocks[i]) {
            unsigned dim = item_dimension(instruction);
            if (dim == 3)
                continue;
            LLVMTypeRef type = LLVMTypeOf(item);
            LLVMPositionBuilderBefore(c->b, instruction);
            LLVMValueRef rest =
                LLVMBuildUDiv(c->b, item, ir_integer(type, stride_of(c->items, dim)), "");
            ir_replace(instruction, LLVMBuildURem(c->b, rest, ir_integer(type, c->items[dim]), ""));
        }
    }
}

static void free_rows(struct value_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->entries[i].data);
    value_map_finish(map);
}

static void rebuild(struct coarsening *c)
{
    const struct dependence *d = &c->d;
    LLVMPositionBuilderAtEnd(c->b, d->blocks[0]);
    for (size_t i = 0; i < d->block_count; i++) {
        if (region_around(d, d->blocks[i]))
            continue;
        LLVMValueRef *row = row_of(c, &c->copies, AS_VALUE(d->blocks[i]));
        for (unsigned item = 0; item < c->count; item++)
            row[item] = item ? row[0] : AS_VALUE(ir_new_block(c->b));
    }
    for (size_t i = 0; i < d->block_count; i++)
        if (!region_around(d, d->blocks[i]))
            emit_block(c, d->blocks[i]);
    const struct pending *pending = (const struct pending *)c->pending.data;
    for (size_t i = 0; i < c->pending.size / sizeof *pending; i++)
        connect(c, &pending[i]);
    LLVMMoveBasicBlockBefore(block_in(&c->copies, d->blocks[0], 0), d->blocks[0]);
    if (c->one_by_one)
        run_one_by_one(c);
}

bool coarsen(struct variant *variant, const uint32_t items[3])
{
    struct coarsening c = {.b = variant->unit->builder, .items = items, .count = product_of(items)};
    unsigned sources = 0;
    for (unsigned dim = 0; dim < 3; dim++)
        sources |= items[dim] > 1 ? SOURCE_BIT(SOURCE_ITEM, dim) : 0;
    dependence_init(&c.d, variant->kernel, sources, !variant->grouping.cooperates);
    bool possible = dependence_keeps_together(&c.d, variant->backend->barrier);
    if (possible)
        rebuild(&c);
    possible &= !c.pending.failed;
    buffer_finish(&c.pending);
    free_rows(&c.copies);
    free_rows(&c.starts);
    free_rows(&c.joins);
    dependence_finish(&c.d);
    shim_remove_unreachable_blocks(variant->kernel);
    return possible;
}
