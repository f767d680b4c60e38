/* The cost model, which chooses the tile. A block costs the cycles for which its instructions keep
 * the core busy. An innermost loop costs at least the latency of its longest loop-carried
 * dependence chain. Wider tiles hide that latency and share loads between rows, until they run out
 * of registers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/passes/optimize/optimize.h"
#include "compiler/vectorize/prices.h"
#include "compiler/vectorize/steps.h"
#include "compiler/workgroup/marks.h"

enum {
    USUAL_TRIPS = 32,

    CACHE_WAYS = 8, /* of the first-level cache */
    CACHE_WAY_BYTES = 4096,

    MOST_REGISTERS_A_VALUE = 8,
    CHAINS_FOLLOWED = 16,
    SPELT_OUT_DEPTH = 4,
    LANE_BY_LANE_OVERHEAD = 2,
    MASK_LATENCY = 6,
    GATHER_LATENCY = 30,
    LINE_FETCH = 8,
    /* Code generation takes long for a tile of several registers whose instructions, each run once,
     * cost more than this. Only a tuning gets such a tile. */
    LARGEST_WIDE_CODE = 1500,
    VECTOR_OVERHEAD = 3, /* of the loop over a group */
};

/* A tile of several registers is worth its longer compile only if it costs at most this share of a
 * narrower one. */
static const double worthwhile_share = 0.93;

struct estimate {
    const struct vector_plan *plan;
    struct shapes shapes;
    struct bundles bundles;
    double *chains;  /* for each header of an innermost loop */
    double *weights; /* how often each block runs */
    bool widened;
};

static double cost_of_function(const struct vector_plan *plan, LLVMValueRef function,
                               const struct tile *tile, enum viewpoint viewpoint);

/* ---- Instructions ---- */

/* Programs often spell out an operation on a short vector for each component, and LLVM puts it
 * together again. Returns among how many components the instruction's cost is then shared. */
static unsigned components_sharing(LLVMValueRef instruction)
{
    if (is_pick(instruction))
        return 1;
    if (ir_is(instruction, LLVMExtractElement))
        return ir_lanes(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    for (unsigned step = 0; step < SPELT_OUT_DEPTH; step++) {
        if (ir_is(instruction, LLVMInsertElement))
            return ir_lanes(LLVMTypeOf(instruction));
        if (!is_lane_type(LLVMTypeOf(instruction)) || shim_touches_memory(instruction) ||
            !ir_has_one_use(instruction))
            break;
        instruction = LLVMGetUser(LLVMGetFirstUse(instruction));
    }
    return 1;
}

static double scalar_cost(const struct estimate *e, LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (callee && !LLVMIsDeclaration(callee))
        return cost_of_function(e->plan, callee, NULL, VIEW_CALLEE);
    return ir_address(instruction) ? price_of_access(&e->plan->processor, instruction)
                                   : price_of_operation(&e->plan->processor, instruction, 1) /
                                         components_sharing(instruction);
}

/* Each vector of a group does the whole of a sweep before the next one starts. If it takes only a
 * part of each cache line, the line is fetched again for the others. */
static double cost_of_refetching(const struct estimate *e, const struct bundle *bundle,
                                 struct pattern pattern)
{
    double stretch = (double)bundle_sweep(bundle, pattern, &e->shapes, e->plan->group);
    double taken = (double)pattern.stride * e->shapes.tile.lanes;
    return stretch ? LINE_FETCH * fmax(0, fmin(stretch, CACHE_LINE) - taken) / CACHE_LINE : 0;
}

/* Lanes that lie a multiple of a page apart compete for one set of the cache. If there are more of
 * them than it has ways, each trip of a loop evicts the lines that the next one needs. */
static double cost_of_conflicts(const struct estimate *e, const struct flow_block *block,
                                LLVMValueRef access)
{
    struct shape shape = shape_of(&e->shapes, ir_address(access));
    if (!block->loop || !shape.has_stride || !shape.stride)
        return 0;
    uint64_t power = size_min(UINT64_C(1) << __builtin_ctzll(shape.stride), CACHE_WAY_BYTES);
    unsigned lanes = e->shapes.tile.lanes;
    return lanes * power > (uint64_t)CACHE_WAYS * CACHE_WAY_BYTES ? lanes * LINE_FETCH / 2.0 : 0;
}

static double vector_cost(const struct estimate *e, const struct flow_block *block,
                          LLVMValueRef instruction)
{
    const struct vector_unit *processor = &e->plan->processor;
    struct tile tile = e->shapes.tile, of_callees = tile_for_callees(tile);
    struct shape shape = shape_of(&e->shapes, instruction);
    unsigned rows = shape.per_row ? tile.rows : 1;
    struct bundle bundle;
    struct pattern pattern;
    if (LLVMIsATerminatorInst(instruction)) {
        LLVMTypeRef bit = LLVMInt1TypeInContext(ir_context(instruction));
        return 0.5 + (block->divergent ? 2 * registers_for(processor, bit, tile_width(tile)) : 0);
    }
    if (ir_is(instruction, LLVMPHI))
        return block->is_join
                   ? registers_for(processor, LLVMTypeOf(instruction), tile_width(tile)) / 2
                   : 0;
    if (shape.bits)
        return rows * scalar_cost(e, instruction);
    if (runs_lane_by_lane(&e->shapes, instruction))
        return tile_width(tile) * (scalar_cost(e, instruction) + LANE_BY_LANE_OVERHEAD);
    if (takes_lanes(ir_callee(instruction)))
        return cost_of_function(e->plan, ir_callee(instruction), &of_callees, VIEW_CALLEE);
    if (!ir_address(instruction))
        return price_of_operation(processor, instruction, rows * tile.lanes);
    if (!bundle_at(&e->bundles, &e->shapes, instruction, &bundle, &pattern))
        return 0;
    return rows *
           (price_of_bundle(processor, &bundle, pattern, tile.lanes, !block->converged) +
            cost_of_refetching(e, &bundle, pattern) + cost_of_conflicts(e, block, instruction));
}

/* ---- Loops ---- */

static unsigned loop_end(const struct flow *flow, unsigned header)
{
    unsigned end = header;
    while (end < flow->count &&
           shim_loop_contains(flow->blocks[header].loop, flow->blocks[end].block))
        end++;
    return end;
}

static bool is_innermost_header(const struct flow_block *block)
{
    return block->is_header && shim_loop_is_innermost(block->loop);
}

/* Returns the latency of the dependence chain from a phi of the header back to that phi. */
static double chain_through(const struct flow *flow, unsigned header, LLVMValueRef phi)
{
    struct value_map arrivals = {0}; /* cycles, plus 1 */
    unsigned end = loop_end(flow, header);
    value_map_put(&arrivals, phi, (void *)1);
    for (unsigned i = header; i < end; i++) {
        FOR_EACH_IN_BLOCK (instruction, flow->blocks[i].block) {
            uintptr_t ready = 0;
            for (unsigned j = 0; j < ir_input_count(instruction); j++)
                ready = size_max(
                    ready, (uintptr_t)value_map_get(&arrivals, LLVMGetOperand(instruction, j)));
            if (ready && !(i == header && ir_is(instruction, LLVMPHI)))
                value_map_put(&arrivals, instruction,
                              (void *)(ready + (uintptr_t)latency_of(instruction)));
        }
    }
    LLVMValueRef next = ir_incoming(phi, flow->blocks[end - 1].block);
    double cycles = next ? (double)(uintptr_t)value_map_get(&arrivals, next) - 1 : 0;
    value_map_finish(&arrivals);
    return cycles;
}

static double longest_chain(const struct flow *flow, unsigned header)
{
    double longest = 0;
    LLVMValueRef phi = LLVMGetFirstInstruction(flow->blocks[header].block);
    for (unsigned i = 0; i < CHAINS_FOLLOWED && ir_is(phi, LLVMPHI); i++) {
        longest = fmax(longest, chain_through(flow, header, phi));
        phi = LLVMGetNextInstruction(phi);
    }
    return longest;
}

static double registers_held(const struct estimate *e, LLVMValueRef value)
{
    struct shape shape = shape_of(&e->shapes, value);
    struct tile tile = e->shapes.tile;
    return shape.bits ? 0
                      : registers_for(&e->plan->processor, LLVMTypeOf(value),
                                      shape.per_row ? tile_width(tile) : tile.lanes);
}

/* Each register that the loop's own state lacks costs a store and a load on every trip. */
static double cost_of_spills(const struct estimate *e, const struct flow_block *header)
{
    double held = 0, widest = 0;
    FOR_EACH_IN_BLOCK (instruction, header->block) {
        if (ir_is(instruction, LLVMPHI))
            held += registers_held(e, instruction);
        widest = fmax(widest, registers_held(e, instruction));
    }
    return 1.5 * fmax(0, held + 2 * widest - e->plan->processor.registers);
}

/* ---- Functions ---- */

static bool leads_to_loop(const struct flow *flow, const struct flow_block *block)
{
    return block->successor_count == 1 && flow->blocks[block->successors[0]].is_header &&
           &flow->blocks[block->successors[0]] > block;
}

/* Whether a branch depends on more than ids and arguments. */
static bool follows_data(const struct estimate *e, const struct flow_block *block)
{
    if (!e->widened || !block->divergent)
        return false;
    LLVMValueRef test = LLVMGetCondition(LLVMGetBasicBlockTerminator(block->block));
    return !(ir_is(test, LLVMICmp) && shape_of(&e->shapes, LLVMGetOperand(test, 0)).bits &&
             shape_of(&e->shapes, LLVMGetOperand(test, 1)).bits);
}

static bool loop_gathers(const struct estimate *e, unsigned header)
{
    const struct flow *flow = &e->shapes.flow;
    for (unsigned i = header, end = loop_end(flow, header); i < end; i++) {
        FOR_EACH_IN_BLOCK (instruction, flow->blocks[i].block) {
            if (ir_is(instruction, LLVMLoad) && ir_space(ir_address(instruction)) == SPACE_GLOBAL &&
                !shape_of(&e->shapes, ir_address(instruction)).has_stride)
                return true;
        }
    }
    return false;
}

/* Estimates how much longer a vector stays in a divergent loop than one work-item does: it stays
 * until its last lane leaves. Lanes that walk lists of their own differ more than lanes that
 * iterate on neighbouring numbers. */
static double overstay(const struct estimate *e, unsigned header)
{
    const struct flow *flow = &e->shapes.flow;
    unsigned end = loop_end(flow, header);
    for (const struct flow_block *block = &flow->blocks[header]; block < &flow->blocks[end];
         block++)
        if (follows_data(e, block) && (block->successors[0] >= end || block->successors[1] >= end))
            return 1 + (loop_gathers(e, header) ? 0.5 : 0.2) * log2(tile_width(e->shapes.tile));
    return 1;
}

/* How often a block runs for each time that its parent does. A vector goes everywhere that one of
 * its lanes does. */
static double share_of(const struct estimate *e, unsigned index)
{
    const struct flow *flow = &e->shapes.flow;
    const struct flow_block *block = &flow->blocks[index], *parent = &flow->blocks[block->parent];
    if (block->is_header) {
        unsigned trips = shim_loop_most_trips(flow->analysis, block->loop);

        return (double)(trips && trips < 8 * USUAL_TRIPS ? trips : USUAL_TRIPS) *
               overstay(e, index);
    }
    if (block->is_rare)
        return 0;
    if (parent->successor_count < 2 || !ir_has_one_use(LLVMBasicBlockAsValue(block->block)) ||
        parent->loop != flow->blocks[parent->successors[0]].loop ||
        parent->loop != flow->blocks[parent->successors[1]].loop)
        return 1;
    if (mark_of(LLVMGetCondition(LLVMGetBasicBlockTerminator(parent->block))) == MARK_ALL_LANES)
        return index == parent->successors[0] ? 0.95 : 0.05;
    return leads_to_loop(flow, block) ? 1 : follows_data(e, parent) ? 0.8 : 0.5;
}

static void weigh_blocks(struct estimate *e)
{
    const struct flow *flow = &e->shapes.flow;
    e->weights[0] = 1;
    for (unsigned i = 1; i < flow->count; i++) {
        unsigned parent = flow->blocks[i].parent;
        if (flow->blocks[parent].is_header &&
            !shim_loop_contains(flow->blocks[parent].loop, flow->blocks[i].block))
            e->weights[i] = e->weights[flow->blocks[parent].parent];
        else
            e->weights[i] = e->weights[parent] * share_of(e, i);
    }
}

static double cost_of_blocks(const struct estimate *e, unsigned first, unsigned end)
{
    double total = 0;
    for (unsigned i = first; i < end; i++) {
        const struct flow_block *block = &e->shapes.flow.blocks[i];
        FOR_EACH_IN_BLOCK (instruction, block->block)
            total += e->weights[i] * (e->widened ? vector_cost(e, block, instruction)
                                                 : scalar_cost(e, instruction));
    }
    return total;
}

/* Returns the cost for a whole vector, or without a tile for one work-item. */
static double total_cost(struct estimate *e, const struct tile *tile)
{
    const struct flow *flow = &e->shapes.flow;
    e->widened = tile;
    if (tile)
        shapes_analyze(&e->shapes, *tile);
    weigh_blocks(e);
    double total = 0;
    for (unsigned i = 0, end; i < flow->count; i = end) {
        const struct flow_block *block = &flow->blocks[i];
        end = is_innermost_header(block) ? loop_end(flow, i) : i + 1;
        double busy = cost_of_blocks(e, i, end), waiting = e->weights[i] * e->chains[i];
        if (tile && is_innermost_header(block)) {
            busy += e->weights[i] * cost_of_spills(e, block);
            if (flow_loop_diverges(flow, block))
                waiting += e->weights[i] * (loop_gathers(e, i) ? GATHER_LATENCY : MASK_LATENCY);
        }
        total += fmax(busy, waiting) + 0.25 * fmin(busy, waiting);
    }
    return total;
}

static bool estimate_init(struct estimate *e, const struct vector_plan *plan, LLVMValueRef function,
                          enum viewpoint viewpoint)
{
    *e = (struct estimate){.plan = plan};
    if (shapes_init(&e->shapes, function, viewpoint))
        return false;
    const struct flow *flow = &e->shapes.flow;
    bundles_init(&e->bundles, &e->shapes, plan->buffer_reach);
    e->chains = allocate(flow->count, sizeof *e->chains);
    e->weights = allocate(flow->count, sizeof *e->weights);
    for (unsigned i = 0; i < flow->count; i++)
        if (is_innermost_header(&flow->blocks[i]))
            e->chains[i] = longest_chain(flow, i);
    return true;
}

static void estimate_finish(struct estimate *e)
{
    free(e->weights);
    free(e->chains);
    bundles_finish(&e->bundles);
    shapes_finish(&e->shapes);
}

/* Callees are priced once for each width. */
static double cost_of_function(const struct vector_plan *plan, LLVMValueRef function,
                               const struct tile *tile, enum viewpoint viewpoint)
{
    char name[32];
    snprintf(name, sizeof name, "tailorcl.cost.%u", tile ? tile_width(*tile) : 1);
    LLVMValueRef known = ir_metadata(function, name);
    if (known && viewpoint == VIEW_CALLEE)
        return (double)ir_node_number(known, 0);
    struct estimate e;
    double cost = estimate_init(&e, plan, function, viewpoint) ? total_cost(&e, tile) : 0;
    estimate_finish(&e);
    LLVMValueRef number =
        ir_integer(LLVMInt64TypeInContext(plan->unit->context), (uint64_t)fmin(cost, 0x1p60));
    if (viewpoint == VIEW_CALLEE)
        ir_set_metadata(function, name, ir_node(plan->unit->context, &number, 1));
    return cost;
}

double cost_of_scalars(const struct vector_plan *plan, LLVMValueRef kernel)
{
    return cost_of_function(plan, kernel, NULL, VIEW_KERNEL);
}

/* ---- Tiles ---- */

static bool tile_fits(const struct vector_plan *plan, struct tile tile)
{
    uint32_t length = plan->group[tile.lane_dim], native = plan->processor.bytes / sizeof(float);
    if (tile.lane_dim == tile.row_dim || plan->group[tile.row_dim] % tile.rows)
        return false;
    /* Without rows, their dimension makes no difference. */
    if (tile.rows == 1 && tile.row_dim != (tile.lane_dim + 1) % 3)
        return false;
    if (length % tile.lanes)
        return tile.lanes <= native && 2 * length > tile.lanes && length % native;
    return 2 * tile.lanes >= native || length % (2 * tile.lanes);
}

static double cost_for_each_item(struct estimate *e, struct tile tile)
{
    double length = e->plan->group[tile.lane_dim];
    double occupied = length / (ceil(length / tile.lanes) * tile.lanes);
    return (total_cost(e, &tile) + VECTOR_OVERHEAD) / tile_width(tile) / occupied;
}

static double best_of_width(struct estimate *e, unsigned width, struct tile *best)
{
    double least = INFINITY;
    for (unsigned dims = 0; dims < 9; dims++) {
        for (unsigned rows = 1; rows <= MAX_ROWS && width / rows >= FEWEST_LANES; rows *= 2) {
            struct tile tile = {dims / 3, dims % 3, width / rows, rows};
            bool wanted = !e->plan->wanted_rows || rows == e->plan->wanted_rows;
            double cost =
                wanted && tile_fits(e->plan, tile) ? cost_for_each_item(e, tile) : INFINITY;
            if (cost < least * 0.99) {
                least = cost;
                *best = tile;
            }
        }
    }
    return least;
}

/* Returns the widest tile that can pay. Without a loop, the processor overlaps one vector with the
 * next by itself, and its prefetcher does best when one cache line at a time is asked for. */
static unsigned widest_useful(const struct estimate *e)
{
    unsigned bytes = e->plan->processor.bytes;
    size_t element = 1;
    for (size_t i = 0; i < e->bundles.count; i++)
        element = size_max(element, size_min(e->bundles.all[i].size, sizeof(float)));
    if (shim_loop_at(e->shapes.flow.analysis, 0))
        return MOST_REGISTERS_A_VALUE * bytes / sizeof(float);
    return bytes / element;
}

static bool is_bulky(struct estimate *e, struct tile tile)
{
    shapes_analyze(&e->shapes, tile);
    for (unsigned i = 0; i < e->shapes.flow.count; i++)
        e->weights[i] = 1;
    return cost_of_blocks(e, 0, e->shapes.flow.count) > LARGEST_WIDE_CODE;
}

double choose_tile(struct vector_plan *plan, LLVMValueRef kernel, unsigned widest)
{
    unsigned native = plan->processor.bytes / sizeof(float);

    struct estimate e;
    double least = INFINITY;
    bool ready = estimate_init(&e, plan, kernel, VIEW_KERNEL);
    unsigned wanted = plan->wanted_lanes * plan->wanted_rows;
    if (ready && wanted && wanted <= widest)
        least = best_of_width(&e, wanted, &plan->tile);
    if (isinf(least))
        plan->wanted_lanes = plan->wanted_rows = 0;
    widest = ready && isinf(least) ? size_min(size_min(widest, MAX_WIDTH), widest_useful(&e)) : 0;
    for (unsigned width = FEWEST_LANES; width <= widest; width *= 2) {
        struct tile tile;
        double cost = best_of_width(&e, width, &tile);
        if (width > native ? cost < least * worthwhile_share && !is_bulky(&e, tile)
                           : cost < least) {
            least = cost;
            plan->tile = tile;
        } else if (width > native) {
            break;
        }
    }
    estimate_finish(&e);
    return least;
}
