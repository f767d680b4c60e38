/* Keeps a tile that rotates through a warp in registers. Each lane loads its first element before
 * the loop, passes it on by shuffles after each trip, and stores its last one afterwards. That
 * takes the place of the loop's local loads and stores, their addresses, and its fences.
 * Needs: a simplified kernel, whose local fences are meetings.
 * Safe because of a test before the loop: that the whole warp is there, with the same tile and
 * number of trips, and that each lane starts at its own element. In each trip the lanes then have
 * different elements, and lane i + step has the one that lane i needs next. A warp that fails the
 * test runs a copy of the loop as it was. */
#include <stdlib.h>

#include "compiler/analysis/rotations.h"
#include "compiler/targets/nvptx/nvptx.h"

/* Until dead words are gone, a shuffle is a call of this, which LLVM may delete. */
static const char pass_on_name[] = "tailorcl.pass.on";

struct rewriting {
    struct unit *unit;
    struct rotation rotation;
    LLVMTypeRef word;
    LLVMValueRef lane, trips;
    LLVMValueRef elements[MOST_ROTATING_WORDS];  /* a private variable for each array */
    LLVMValueRef originals[MOST_ROTATING_WORDS]; /* likewise, for what the lane has loaded */
};

/* ---- Values before and after the loop ---- */

/* Builds a value of the loop outside it: as in the first trip, or else for that position. */
static LLVMValueRef build_outside(const struct rewriting *r, LLVMValueRef value,
                                  LLVMValueRef position)
{
    struct shim_loop *loop = r->rotation.loop;
    if (position && value == r->rotation.position)
        return LLVMBuildIntCast2(r->unit->builder, position, LLVMTypeOf(value), false, "");
    if (shim_loop_invariant(loop, value))
        return value;
    if (ir_is(value, LLVMPHI))
        return ir_incoming(value, shim_loop_preheader(loop));
    LLVMValueRef operands[2];
    for (unsigned i = 0; i < ir_input_count(value); i++)
        operands[i] = build_outside(r, LLVMGetOperand(value, i), position);
    LLVMValueRef copy = ir_copy(r->unit->builder, value, operands);
    shim_drop_poison_flags(copy);
    return copy;
}

static LLVMValueRef build_element(const struct rewriting *r, const struct rotating_array *array,
                                  LLVMValueRef position)
{
    LLVMValueRef index = build_outside(r, array->index, position);
    LLVMTypeRef type = LLVMArrayType(LLVMInt8TypeInContext(r->unit->context), array->stride);
    return LLVMBuildGEP2(r->unit->builder, type, array->base, &index, 1, "");
}

static void copy_words(const struct rewriting *r, LLVMValueRef to, LLVMValueRef from,
                       uint32_t words)
{
    LLVMBuilderRef b = r->unit->builder;
    for (; words; words &= words - 1) {
        uint64_t offset = sizeof(uint32_t) * __builtin_ctz(words);
        LLVMValueRef word = LLVMBuildLoad2(b, r->word, ir_byte_offset(b, from, offset), "");
        LLVMBuildStore(b, word, ir_byte_offset(b, to, offset));
    }
}

/* ---- The test ---- */

struct test {
    LLVMValueRef members, holds;
    struct value_map is_compared;
};

static void require(const struct rewriting *r, struct test *test, LLVMIntPredicate relation,
                    LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = r->unit->builder;
    y = LLVMBuildIntCast2(b, y, LLVMTypeOf(x), false, "");
    test->holds = LLVMBuildAnd(b, test->holds, LLVMBuildICmp(b, relation, x, y, ""), "");
}

static void require_uniform(const struct rewriting *r, struct test *test, LLVMValueRef value)
{
    LLVMBuilderRef b = r->unit->builder;
    if (!LLVMIsAInstruction(value) || value_map_get(&test->is_compared, value))
        return;
    value_map_put(&test->is_compared, value, value);
    if (ir_is_pointer(value))
        value = LLVMBuildPtrToInt(b, value, r->word, "");
    LLVMValueRef low = LLVMBuildIntCast2(b, value, r->word, false, "");
    require(r, test, LLVMIntEQ, value,
            nvptx_build_shuffle(b, low, LLVMConstNull(r->word), test->members));
}

static void require_tile(const struct rewriting *r, struct test *test,
                         const struct rotating_array *array)
{
    struct shim_loop *loop = r->rotation.loop;
    LLVMBuilderRef b = r->unit->builder;
    require_uniform(r, test, array->base);
    for (LLVMValueRef at = array->index; at != r->rotation.position;
         at = rotation_moving_term(loop, at)) {
        LLVMValueRef fixed = rotation_fixed_term(loop, at);
        if (fixed)
            require_uniform(r, test, fixed);
        if (ir_is(at, LLVMOr))
            require(r, test, LLVMIntEQ,
                    LLVMBuildAnd(b, fixed, ir_integer(LLVMTypeOf(at), ROTATION_LANES - 1), ""),
                    LLVMConstNull(r->word));
    }
    if (array->is_always_accessed)
        return;
    uint64_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(r->unit->module),
                                      LLVMGlobalGetValueType(array->base));
    require(r, test, LLVMIntULT, build_outside(r, array->index, r->lane),
            ir_integer(r->word, size / array->stride));
}

static LLVMValueRef build_test(const struct rewriting *r)
{
    LLVMBuilderRef b = r->unit->builder;
    struct test test = {nvptx_build_members(b, r->unit->context),
                        ir_integer(LLVMInt1TypeInContext(r->unit->context), true),
                        {0}};
    require(r, &test, LLVMIntEQ, build_outside(r, r->rotation.position, NULL), r->lane);
    require_uniform(r, &test, r->trips);
    for (unsigned i = 0; i < r->rotation.array_count; i++)
        require_tile(r, &test, &r->rotation.arrays[i]);
    value_map_finish(&test.is_compared);
    LLVMValueRef votes = nvptx_build_ballot(b, LLVMBuildFreeze(b, test.holds, ""), test.members);
    return LLVMBuildICmp(b, LLVMIntEQ, votes, LLVMConstAllOnes(r->word), "");
}

/* ---- The loop ---- */

static void use_private_elements(const struct rewriting *r)
{
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(r->rotation.loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            uint32_t offset;
            int array = rotation_array_of(&r->rotation, instruction, &offset);
            if (array >= 0) {
                LLVMSetOperand(
                    instruction, ir_is(instruction, LLVMStore),
                    ir_byte_offset(unit_before(r->unit, instruction), r->elements[array], offset));
                LLVMSetVolatile(instruction, false);
                LLVMSetAlignment(instruction, sizeof(uint32_t));
                ir_set_metadata(instruction, "alias.scope", NULL);
                ir_set_metadata(instruction, "noalias", NULL);
            } else if (nvptx_is_part_of_meeting(instruction) && !LLVMGetFirstUse(instruction)) {
                LLVMValueRef members = LLVMGetOperand(instruction, 0);
                LLVMInstructionEraseFromParent(instruction);
                LLVMInstructionEraseFromParent(members);
            }
        }
    }
}

/* Builds the position of the lane after that many trips. */
static LLVMValueRef build_position(const struct rewriting *r, LLVMValueRef trips)
{
    LLVMBuilderRef b = r->unit->builder;
    LLVMValueRef steps = LLVMBuildMul(b, LLVMBuildIntCast2(b, trips, r->word, false, ""),
                                      ir_integer(r->word, r->rotation.step), "");
    return LLVMBuildAnd(b, LLVMBuildAdd(b, r->lane, steps, ""),
                        ir_integer(r->word, ROTATION_LANES - 1), "");
}

static void pass_elements_on(const struct rewriting *r)
{
    LLVMBuilderRef b = r->unit->builder;
    LLVMValueRef source = build_position(r, ir_integer(r->word, 1));
    for (unsigned i = 0; i < r->rotation.array_count; i++) {
        for (uint32_t words = r->rotation.arrays[i].words; words; words &= words - 1) {
            LLVMValueRef place =
                ir_byte_offset(b, r->elements[i], sizeof(uint32_t) * __builtin_ctz(words));
            LLVMValueRef args[] = {LLVMBuildLoad2(b, r->word, place, ""), source};
            LLVMValueRef next = ir_call(b, pass_on_name, r->word, args, COUNT_OF(args));
            shim_mark_pure(ir_callee(next));
            ir_add_attribute(ir_callee(next), IR_FUNCTION, "convergent", 0);
            LLVMBuildStore(b, next, place);
        }
    }
}

/* Copies the loop, and makes the preheader choose. Returns the block that starts the original. */
static LLVMBasicBlockRef add_plain_copy(const struct rewriting *r, LLVMValueRef test,
                                        LLVMBasicBlockRef latch)
{
    struct shim_loop *loop = r->rotation.loop;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(test);
    size_t count = 1;
    while (shim_loop_block(loop, count - 1))
        count++;
    LLVMBasicBlockRef *blocks = allocate(2 * count, sizeof *blocks), *copies = blocks + count;
    LLVMBasicBlockRef start = blocks[0] = shim_split_block(LLVMGetBasicBlockTerminator(before));
    for (size_t i = 1; i < count; i++)
        blocks[i] = shim_loop_block(loop, i - 1);
    shim_clone_blocks(blocks, count, copies);
    for (size_t i = 1; i < count; i++)
        if (blocks[i] == latch)
            shim_keep_rolled(LLVMGetBasicBlockTerminator(copies[i]));
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    LLVMPositionBuilderAtEnd(r->unit->builder, before);
    shim_mark_rarely_taken(LLVMBuildCondBr(r->unit->builder, test, start, copies[0]), 1);
    free(blocks);
    return start;
}

/* A word that no lane has stored may belong to another warp, so only one that has changed is
 * stored. Lane `last` has loaded it. */
static void store_changed_words(const struct rewriting *r, unsigned number, LLVMValueRef last,
                                LLVMValueRef before)
{
    const struct rotating_array *array = &r->rotation.arrays[number];
    for (uint32_t words = array->written & ~array->always_written; words; words &= words - 1) {
        LLVMBuilderRef b = unit_before(r->unit, before);
        uint64_t offset = sizeof(uint32_t) * __builtin_ctz(words);
        LLVMValueRef now =
            LLVMBuildLoad2(b, r->word, ir_byte_offset(b, r->elements[number], offset), "");
        LLVMValueRef first =
            LLVMBuildLoad2(b, r->word, ir_byte_offset(b, r->originals[number], offset), "");
        first = nvptx_build_shuffle(b, first, last, LLVMConstAllOnes(r->word));
        LLVMValueRef differs = LLVMBuildFreeze(b, LLVMBuildICmp(b, LLVMIntNE, now, first, ""), "");
        unit_before(r->unit, shim_if_then(differs, before));
        LLVMBuildStore(b, now, ir_byte_offset(b, build_element(r, array, last), offset));
    }
}

static void rewrite(struct rewriting *r, struct shim_analysis *analysis)
{
    struct unit *unit = r->unit;
    const struct rotation *rotation = &r->rotation;
    LLVMBasicBlockRef after = shim_loop_exit(rotation->loop, 0);
    LLVMValueRef end = LLVMGetUser(LLVMGetFirstUse(LLVMBasicBlockAsValue(after)));
    r->trips = shim_loop_build_count(analysis, rotation->loop);
    LLVMBuilderRef b =
        unit_before(unit, LLVMGetBasicBlockTerminator(shim_loop_preheader(rotation->loop)));
    r->lane = ir_call(b, "llvm.nvvm.read.ptx.sreg.laneid", r->word, NULL, 0);
    LLVMValueRef test = build_test(r), all = LLVMConstAllOnes(r->word);
    LLVMBasicBlockRef start = add_plain_copy(r, test, LLVMGetInstructionParent(end));

    nvptx_build_meeting(unit_before(unit, LLVMGetBasicBlockTerminator(start)), all);
    for (unsigned i = 0; i < rotation->array_count; i++) {
        const struct rotating_array *array = &rotation->arrays[i];
        LLVMTypeRef type = LLVMArrayType(r->word, array->stride / sizeof(uint32_t));
        r->elements[i] = ir_variable(b, type);
        r->originals[i] = ir_variable(b, type);
        copy_words(r, r->elements[i], build_element(r, array, r->lane), array->words);
        copy_words(r, r->originals[i], r->elements[i], array->written);
    }
    use_private_elements(r);
    unit_before(unit, end);
    pass_elements_on(r);

    LLVMValueRef done = shim_if_then(test, ir_first_after_phis(after));
    unit_before(unit, done);
    LLVMValueRef last = build_position(r, r->trips);
    for (unsigned i = 0; i < rotation->array_count; i++) {
        const struct rotating_array *array = &rotation->arrays[i];
        copy_words(r, build_element(r, array, last), r->elements[i], array->always_written);
    }
    for (unsigned i = 0; i < rotation->array_count; i++)
        store_changed_words(r, i, last, done);
    nvptx_build_meeting(unit_before(unit, done), all);
}

static void select_shuffles(struct pass_state *state)
{
    pass_run_llvm(state, "function(sroa,scalarizer,instcombine,adce,jump-threading,simplifycfg,"
                         "early-cse,instcombine,adce)");
    FOR_EACH_INSTRUCTION (call, state->kernel) {
        if (!ir_calls(call, pass_on_name))
            continue;
        LLVMValueRef word = LLVMGetOperand(call, 0);
        if (!LLVMIsUndef(word))
            word = nvptx_build_shuffle(unit_before(state->unit, call), word,
                                       LLVMGetOperand(call, 1), LLVMConstAllOnes(LLVMTypeOf(word)));
        ir_replace(call, word);
    }
}

void nvptx_shuffle_rotating_tiles(struct pass_state *state)
{
    struct rewriting r = {state->unit, .word = LLVMInt32TypeInContext(state->unit->context)};
    struct value_list headers = {0};
    if (state->idioms & (IDIOM_BIT(IDIOM_KEEPS_STEP) | IDIOM_BIT(IDIOM_WARP_FENCE)) &&
        state->grouping.has_local_memory) {
        pass_run_llvm(state, "function(loop-simplify,lcssa)");
        struct shim_analysis *analysis = shim_analysis_create(state->kernel);
        struct shim_loop *loop;
        for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++)
            if (rotation_find(analysis, loop, nvptx_is_part_of_meeting, &r.rotation))
                value_list_add(&headers, LLVMBasicBlockAsValue(shim_loop_block(loop, 0)));
        shim_analysis_destroy(analysis);
    }
    state->traits.flags |= headers.count ? TRAIT_ROTATES : 0;
    if (!headers.count)
        state->tuning.flags &= ~TUNE_SHUFFLES;
    bool is_wanted = state->tuning.flags & TUNE_SHUFFLES;
    pass_note_idiom(state, is_wanted ? IDIOM_SHUFFLED_TILE : IDIOM_ROTATING_TILE, headers.count);

    for (size_t i = 0; is_wanted && i < headers.count; i++) {
        struct shim_analysis *analysis = shim_analysis_create(state->kernel);
        struct shim_loop *loop = shim_loop_of(analysis, LLVMValueAsBasicBlock(headers.items[i]));
        if (rotation_find(analysis, loop, nvptx_is_part_of_meeting, &r.rotation))
            rewrite(&r, analysis);
        shim_analysis_destroy(analysis);
    }
    if (is_wanted)
        select_shuffles(state);
    value_list_finish(&headers);
}
