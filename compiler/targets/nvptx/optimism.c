/* Computes a stretch of maths as if no operand were a rare case, tests that once, and computes the
 * stretch again as written if one was. A division spends six of its eight instructions on divisors
 * that are subnormal or huge; roots and the library's functions have such cases too.
 * Needs: optimization is over, and constants are hidden.
 * Safe because a stretch has no effects, and in the usual case gives the same bits: the full
 * instructions only scale their operands, and only in rare cases. */
#include <float.h>
#include <stdlib.h>

#include "compiler/targets/nvptx/nvptx.h"

/* In machine instructions. The test and its branch cost about five. */
enum {
    SAVED_BY_DIVISION = 4,
    SAVED_BY_CHOICE = 2,
    SAVED_BY_ROOT = 2,
    LEAST_SAVING = 8,
};

struct stretch {
    LLVMValueRef end;          /* the first instruction that needs the results to be right */
    struct value_list guessed; /* the shortcuts, and all that is computed from them, in order */
    struct value_map is_guessed;
    unsigned saving;
};

/* ---- Finding stretches ---- */

/* Returns the operand that a select nearly always takes, or NULL. LLVM may have made a select
 * without weights out of one that had some, so any with the same condition will tell. */
static LLVMValueRef usual_operand(LLVMValueRef select)
{
    LLVMValueRef condition = ir_is(select, LLVMSelect) ? LLVMGetOperand(select, 0) : NULL;
    if (!condition || !LLVMIsAInstruction(condition) || ir_is_vector(LLVMTypeOf(condition)))
        return NULL;
    FOR_EACH_USE (use, condition) {
        LLVMValueRef user = LLVMGetUser(use);
        for (unsigned side = 0; side < 2; side++)
            if (ir_is(user, LLVMSelect) && LLVMGetOperand(user, 0) == condition &&
                shim_is_rarely_taken(user, !side))
                return LLVMGetOperand(select, 1 + side);
    }
    return NULL;
}

/* Returns the name of the form of a root that takes no subnormals, or NULL. */
static const char *flushing_root(LLVMValueRef instruction)
{
    if (ir_calls(instruction, "llvm.nvvm.sqrt.approx.f") &&
        !ir_calls(instruction, "llvm.nvvm.sqrt.approx.ftz"))
        return "llvm.nvvm.sqrt.approx.ftz.f";
    if (ir_calls(instruction, "llvm.nvvm.rsqrt.approx.f") &&
        !ir_calls(instruction, "llvm.nvvm.rsqrt.approx.ftz"))
        return "llvm.nvvm.rsqrt.approx.ftz.f";
    return NULL;
}

static unsigned saving_of(const struct pass_state *state, LLVMValueRef instruction)
{
    bool is_bare = state->settings.relaxed_maths && state->settings.flush_denormals;
    if (nvptx_is_division(instruction))
        return is_bare ? 0 : SAVED_BY_DIVISION;
    return flushing_root(instruction)   ? SAVED_BY_ROOT
           : usual_operand(instruction) ? SAVED_BY_CHOICE
                                        : 0;
}

static bool only_computes(LLVMValueRef instruction)
{
    if (!ir_is(instruction, LLVMCall))
        return !shim_touches_memory(instruction) && shim_may_speculate(instruction);
    return ir_callee(instruction) && LLVMIsDeclaration(ir_callee(instruction)) &&
           !shim_touches_memory(instruction);
}

/* Ends before the first effect that depends on a shortcut, or at the end of the block. */
static struct stretch stretch_from(const struct pass_state *state, LLVMValueRef first)
{
    struct stretch stretch = {.end = first};
    for (; !LLVMIsATerminatorInst(stretch.end); stretch.end = LLVMGetNextInstruction(stretch.end)) {
        unsigned saving = saving_of(state, stretch.end);
        bool is_guessed = saving;
        for (unsigned i = 0; i < ir_input_count(stretch.end); i++)
            is_guessed |=
                value_map_get(&stretch.is_guessed, LLVMGetOperand(stretch.end, i)) != NULL;
        if (!is_guessed)
            continue;
        if (!only_computes(stretch.end))
            break;
        value_list_add(&stretch.guessed, stretch.end);
        value_map_put(&stretch.is_guessed, stretch.end, stretch.end);
        stretch.saving += saving;
    }
    return stretch;
}

/* ---- The second computation ---- */

static int registers_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return (int)ir_lanes(type) * (ir_element_bits(type) > 32 || ir_is_pointer(value) ? 2 : 1);
}

/* The second computation's inputs hold registers until the test. So it may start before the first
 * shortcut, and does so where its inputs are fewest. Returns its instructions, the last first. */
static struct value_list choose_repeated(const struct stretch *stretch)
{
    struct value_list repeated = {0};
    struct value_map needed = {0};
    LLVMBasicBlockRef block = LLVMGetInstructionParent(stretch->end);
    size_t guesses_left = stretch->guessed.count, best_count = 0;
    int registers = 0, fewest = 0;
    for (LLVMValueRef at = stretch->end; (at = LLVMGetPreviousInstruction(at));) {
        bool is_guessed = value_map_get(&stretch->is_guessed, at);
        bool is_needed = value_map_get(&needed, at);
        if (!is_guessed && (!is_needed || !only_computes(at)))
            continue;
        value_list_add(&repeated, at);
        guesses_left -= is_guessed;
        registers -= is_needed ? registers_of(at) : 0;
        for (unsigned i = 0; i < ir_input_count(at); i++) {
            LLVMValueRef input = LLVMGetOperand(at, i);
            if (!LLVMIsAInstruction(input) || LLVMGetInstructionParent(input) != block ||
                value_map_get(&needed, input))
                continue;
            value_map_put(&needed, input, input);
            registers += registers_of(input);
        }
        if (!guesses_left && (!best_count || registers < fewest)) {
            best_count = repeated.count;
            fewest = registers;
        }
    }
    value_map_finish(&needed);
    repeated.count = best_count;
    return repeated;
}

/* The inputs are hidden, or the assembler would reuse the first computation's values after all, and
 * keep them in registers. */
static void repeat_as_written(const struct pass_state *state, const struct value_list *repeated,
                              LLVMValueRef before, struct value_map *copies)
{
    LLVMValueRef zero = nvptx_build_zero(state, state->kernel);
    LLVMBuilderRef b = unit_before(state->unit, before);
    for (size_t n = repeated->count; n--;) {
        LLVMValueRef copy = LLVMInstructionClone(repeated->items[n]);
        for (unsigned i = 0; i < ir_input_count(copy); i++) {
            LLVMValueRef input = LLVMGetOperand(copy, i);
            if (LLVMIsAConstant(input))
                continue;
            if (!value_map_get(copies, input))
                value_map_put(copies, input,
                              ir_element_bits(LLVMTypeOf(input)) >= 32 ? nvptx_hide(b, input, zero)
                                                                       : input);
            LLVMSetOperand(copy, i, value_map_get(copies, input));
        }
        LLVMInsertIntoBuilder(b, copy);
        value_map_put(copies, repeated->items[n], copy);
    }
}

/* Gives the users after the stretch the value of whichever computation came last. */
static void merge_results(struct unit *unit, const struct stretch *stretch, LLVMValueRef rare_end,
                          const struct value_map *copies)
{
    LLVMBasicBlockRef from[] = {LLVMGetInstructionParent(stretch->guessed.items[0]),
                                LLVMGetInstructionParent(rare_end)};
    LLVMBuilderRef b = unit_before(unit, stretch->end);
    for (size_t n = 0; n < stretch->guessed.count; n++) {
        LLVMValueRef value = stretch->guessed.items[n], phi = NULL;
        struct value_list users = {0};
        FOR_EACH_USE (use, value) {
            if (!value_map_get(&stretch->is_guessed, LLVMGetUser(use)))
                value_list_add(&users, LLVMGetUser(use));
        }
        if (users.count) {
            phi = LLVMBuildPhi(b, LLVMTypeOf(value), "");
            LLVMAddIncoming(phi, (LLVMValueRef[]){value, value_map_get(copies, value)}, from, 2);
        }
        for (size_t u = 0; u < users.count; u++)
            for (int i = 0; i < LLVMGetNumOperands(users.items[u]); i++)
                if (LLVMGetOperand(users.items[u], i) == value)
                    LLVMSetOperand(users.items[u], i, phi);
        value_list_finish(&users);
    }
}

/* ---- The shortcuts and their test ---- */

static bool has_square_among(const struct value_list *divisors, LLVMValueRef divisor)
{
    for (size_t i = 0; i < divisors->count; i++) {
        LLVMValueRef other = divisors->items[i];
        if (ir_is(other, LLVMFMul) && LLVMGetOperand(other, 0) == divisor &&
            LLVMGetOperand(other, 1) == divisor)
            return true;
    }
    return false;
}

/* A divisor times its flushed reciprocal is about 1 in the usual case, and otherwise 0, infinite or
 * NaN. So one sum tests them all. A divisor whose square passes needs no test. */
static LLVMValueRef test_divisors(LLVMBuilderRef b, const struct stretch *stretch)
{
    struct value_list divisors = {0};
    for (size_t i = 0; i < stretch->guessed.count; i++) {
        LLVMValueRef value = stretch->guessed.items[i];
        if (nvptx_is_division(value) && !value_list_has(&divisors, LLVMGetOperand(value, 1)))
            value_list_add(&divisors, LLVMGetOperand(value, 1));
    }
    int count = 0;
    for (size_t i = 0; i < divisors.count; i++)
        count += !has_square_among(&divisors, divisors.items[i]);
    LLVMTypeRef real = LLVMFloatTypeInContext(ir_context(stretch->end));
    LLVMValueRef excess = LLVMConstReal(real, -count);
    for (size_t i = 0; i < divisors.count; i++) {
        LLVMValueRef divisor = divisors.items[i];
        if (!has_square_among(&divisors, divisor))
            excess = ir_intrinsic(
                b, "llvm.fma",
                (LLVMValueRef[]){divisor, nvptx_build_reciprocal(b, divisor), excess}, 3);
    }
    value_list_finish(&divisors);
    return LLVMBuildFCmp(b, LLVMRealOLT, ir_intrinsic(b, "llvm.fabs", &excess, 1),
                         LLVMConstReal(real, 0.5), "");
}

/* Builds the test of whether all cases were the usual ones. */
static LLVMValueRef build_test(LLVMBuilderRef b, const struct stretch *stretch)
{
    LLVMValueRef all = test_divisors(b, stretch);
    for (size_t i = 0; i < stretch->guessed.count; i++) {
        LLVMValueRef value = stretch->guessed.items[i], usual = usual_operand(value), test = NULL;
        if (usual) {
            test = LLVMGetOperand(value, 0);
            test = usual == LLVMGetOperand(value, 1) ? test : LLVMBuildNot(b, test, "");
        } else if (flushing_root(value)) {
            LLVMValueRef x = LLVMGetOperand(value, 0);
            test = LLVMBuildFCmp(b, LLVMRealUGE, ir_intrinsic(b, "llvm.fabs", &x, 1),
                                 LLVMConstReal(LLVMTypeOf(x), FLT_MIN), "");
        }
        all = test ? LLVMBuildAnd(b, all, test, "") : all;
    }
    return LLVMBuildFreeze(b, all, "");
}

/* Returns NULL if the instruction has none. */
static LLVMValueRef build_shortcut(LLVMBuilderRef b, LLVMValueRef instruction)
{
    LLVMValueRef x = LLVMGetOperand(instruction, 0);
    if (nvptx_is_division(instruction))
        return LLVMBuildFMul(b, x, nvptx_build_reciprocal(b, LLVMGetOperand(instruction, 1)), "");
    if (flushing_root(instruction))
        return ir_call(b, flushing_root(instruction), LLVMTypeOf(x), &x, 1);
    return usual_operand(instruction);
}

/* The replaced instructions stay for now, since one select may have the weights for another. */
static void take_shortcuts(const struct pass_state *state, const struct stretch *stretch)
{
    struct unit *unit = state->unit;
    struct value_list repeated = choose_repeated(stretch);
    struct value_map copies = {0};
    LLVMValueRef unknown = LLVMGetPoison(LLVMInt1TypeInContext(unit->context));
    LLVMValueRef rare_end = shim_if_then(unknown, stretch->end);
    LLVMValueRef branch =
        LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(stretch->guessed.items[0]));
    repeat_as_written(state, &repeated, rare_end, &copies);
    merge_results(unit, stretch, rare_end, &copies);
    value_map_finish(&copies);
    value_list_finish(&repeated);

    LLVMBuilderRef b = unit_before(unit, branch);
    LLVMSetCondition(branch, LLVMBuildNot(b, build_test(b, stretch), ""));
    shim_mark_rarely_taken(branch, 0);
    for (size_t i = 0; i < stretch->guessed.count; i++) {
        LLVMValueRef old = stretch->guessed.items[i];
        LLVMValueRef shortcut = build_shortcut(unit_before(unit, old), old);
        if (shortcut)
            LLVMReplaceAllUsesWith(old, shortcut);
    }
}

void nvptx_assume_usual_cases(struct pass_state *state)
{
    bool is_wanted = state->tuning.flags & TUNE_OPTIMISTIC, found = false;
    if (is_wanted)
        pass_run_llvm(state, "function(early-cse)");
    struct value_list starts = {0};
    FOR_EACH_BLOCK (block, state->kernel)
        value_list_add(&starts, LLVMGetFirstInstruction(block));
    for (size_t i = 0; i < starts.count; i++) {
        for (LLVMValueRef first = starts.items[i]; !LLVMIsATerminatorInst(first);) {
            struct stretch stretch = stretch_from(state, first);
            found |= stretch.saving >= LEAST_SAVING;
            if (is_wanted && stretch.saving >= LEAST_SAVING)
                take_shortcuts(state, &stretch);
            first = stretch.end;
            value_list_finish(&stretch.guessed);
            value_map_finish(&stretch.is_guessed);
        }
    }
    value_list_finish(&starts);
    state->traits.flags |= found ? TRAIT_RARE_CASES : 0;
    if (!found)
        state->tuning.flags &= ~TUNE_OPTIMISTIC;
    else if (is_wanted)
        pass_run_llvm(state, "function(early-cse,instsimplify,adce)");
}
