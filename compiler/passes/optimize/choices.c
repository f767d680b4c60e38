/* Picking a component of a short vector by an index, as shuffle() does, becomes a tree of selects.
 * Sorting networks compute such an index from a comparison and a direction. The tests of its bits
 * are then functions of those two, and most of the tree folds away.
 * Needs: nothing.
 * Safe because an index beyond the vector gave poison, and now gives some component. */
#include <stdlib.h>

#include "compiler/passes/optimize/optimize.h"
#include "compiler/workgroup/shapes.h"

enum {
    MOST_COMPONENTS = 16,
    MOST_CONDITIONS = 2,
};

bool is_pick(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMExtractElement) &&
           !LLVMIsAConstant(LLVMGetOperand(instruction, 1));
}

static void expand_pick(struct unit *unit, LLVMValueRef pick)
{
    LLVMBuilderRef b = unit_before(unit, pick);
    LLVMValueRef vector = LLVMGetOperand(pick, 0), index = LLVMGetOperand(pick, 1);
    LLVMValueRef parts[MOST_COMPONENTS] = {0};
    unsigned count = ir_lanes(LLVMTypeOf(vector));
    for (unsigned i = 0; i < count; i++)
        parts[i] = ir_lane(b, vector, i);
    for (unsigned bit = 1; bit < count; bit *= 2) {
        LLVMValueRef is_set = LLVMBuildIsNotNull(
            b, LLVMBuildAnd(b, index, ir_integer(LLVMTypeOf(index), bit), ""), "");
        for (unsigned i = 0; i + bit < count; i += 2 * bit)
            parts[i] = LLVMBuildSelect(b, is_set, parts[i + bit], parts[i], "");
    }
    ir_replace(pick, parts[0]);
}

bool expand_picks(struct unit *unit, LLVMValueRef function)
{
    bool any = false;
    FOR_EACH_INSTRUCTION (pick, function) {
        if (!is_pick(pick) || ir_lanes(LLVMTypeOf(LLVMGetOperand(pick, 0))) > MOST_COMPONENTS ||
            ir_element_bits(LLVMTypeOf(LLVMGetOperand(pick, 1))) < 8)
            continue;
        expand_pick(unit, pick);
        any = true;
    }
    return any;
}

/* An integer that a few conditions decide. Bit i of an index into `values` is condition i. */
struct choice {
    unsigned count;
    LLVMValueRef conditions[MOST_CONDITIONS];
    LLVMValueRef values[1 << MOST_CONDITIONS]; /* constants; NULL if the integer is no such one */
};

static struct choice choice_of(const struct value_map *known, LLVMValueRef value)
{
    const struct choice *choice = value_map_get(known, value);
    LLVMTypeRef bit = LLVMInt1TypeInContext(ir_context(value));
    if (choice)
        return *choice;
    if (LLVMIsAConstantInt(value))
        return (struct choice){.values = {value}};
    if (LLVMTypeOf(value) == bit)
        return (struct choice){1, {value}, {ir_integer(bit, false), ir_integer(bit, true)}};
    return (struct choice){0};
}

/* Recognizes a single bit of any number, and its sign spread over all bits. */
static struct choice choice_by_bit(LLVMBuilderRef b, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef operand = LLVMIsAConstantInt(LLVMGetOperand(instruction, 1)), set = NULL;
    uint64_t number = operand ? LLVMConstIntGetZExtValue(operand) : 0;
    if (ir_is(instruction, LLVMAnd) && __builtin_popcountll(number) == 1)
        set = operand;
    else if (ir_is(instruction, LLVMAShr) && number + 1 == ir_element_bits(type))
        set = LLVMConstAllOnes(type);
    else if (ir_is(instruction, LLVMLShr) && number + 1 == ir_element_bits(type))
        set = ir_integer(type, 1);
    if (!set)
        return (struct choice){0};
    return (struct choice){1, {LLVMBuildIsNotNull(b, instruction, "")}, {LLVMConstNull(type), set}};
}

static unsigned place_of(const struct choice *choice, LLVMValueRef condition)
{
    unsigned place = 0;
    while (place < choice->count && choice->conditions[place] != condition)
        place++;
    return place;
}

/* Returns false if `whole` has no room for the conditions of `part`. */
static bool add_conditions(struct choice *whole, const struct choice *part)
{
    for (unsigned i = 0; i < part->count; i++) {
        unsigned place = place_of(whole, part->conditions[i]);
        if (place == MOST_CONDITIONS)
            return false;
        whole->conditions[place] = part->conditions[i];
        whole->count += place == whole->count;
    }
    return true;
}

/* Returns the value of `part` where the conditions of `whole` are the bits of `index`. */
static LLVMValueRef value_at(const struct choice *part, const struct choice *whole, unsigned index)
{
    unsigned own = 0;
    for (unsigned i = 0; i < part->count; i++)
        own |= (index >> place_of(whole, part->conditions[i]) & 1) << i;
    return part->values[own];
}

/* The builder folds an operation on constants, and inserts nothing. */
static LLVMValueRef evaluate(LLVMBuilderRef b, LLVMValueRef instruction, const LLVMValueRef *x)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMSelect)
        return LLVMBuildSelect(b, x[0], x[1], x[2], "");
    if (opcode == LLVMICmp)
        return LLVMBuildICmp(b, LLVMGetICmpPredicate(instruction), x[0], x[1], "");
    return x[1] ? LLVMBuildBinOp(b, opcode, x[0], x[1], "")
                : LLVMBuildCast(b, opcode, x[0], LLVMTypeOf(instruction), "");
}

static struct choice derive(LLVMBuilderRef b, const struct value_map *known,
                            LLVMValueRef instruction)
{
    struct choice operands[3], result = {0};
    unsigned count = ir_input_count(instruction);
    for (unsigned i = 0; i < count; i++) {
        operands[i] = choice_of(known, LLVMGetOperand(instruction, i));
        /* A select is not poison just because the condition of the side that it drops is. */
        bool may_be_dropped = ir_is(instruction, LLVMSelect) && i > 0 && operands[i].count;
        if (!operands[i].values[0] || may_be_dropped || !add_conditions(&result, &operands[i]))
            return LLVMIsABinaryOperator(instruction) ? choice_by_bit(b, instruction)
                                                      : (struct choice){0};
    }
    for (unsigned index = 0; index < 1u << result.count; index++) {
        LLVMValueRef constants[3] = {0};
        for (unsigned i = 0; i < count; i++)
            constants[i] = value_at(&operands[i], &result, index);
        if (!(result.values[index] = LLVMIsAConstantInt(evaluate(b, instruction, constants))))
            return (struct choice){0};
    }
    return result;
}

/* Builds the function of `count` conditions whose truth table is the bits of `table`, as an
 * exclusive or of products. */
static LLVMValueRef build_truth(LLVMBuilderRef b, LLVMTypeRef bit, const LLVMValueRef *conditions,
                                unsigned count, unsigned table)
{
    if (!count)
        return ir_integer(bit, table);
    unsigned half = 1u << (count - 1), all = (1u << half) - 1;
    unsigned without = table & all, change = without ^ table >> half;
    LLVMValueRef rest = build_truth(b, bit, conditions, count - 1, without);
    if (!change)
        return rest;
    LLVMValueRef term = conditions[count - 1];
    if (change != all)
        term = LLVMBuildAnd(b, term, build_truth(b, bit, conditions, count - 1, change), "");
    return without ? LLVMBuildXor(b, term, rest, "") : term;
}

static void replace_comparison(LLVMBuilderRef b, LLVMValueRef comparison,
                               const struct choice *choice)
{
    unsigned table = 0;
    for (unsigned index = 0; index < 1u << choice->count; index++)
        table |= (unsigned)!LLVMIsNull(choice->values[index]) << index;
    LLVMReplaceAllUsesWith(comparison, build_truth(b, LLVMTypeOf(comparison), choice->conditions,
                                                   choice->count, table));
}

static bool computes_integer(LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!is_lane_type(type) || !ir_is_integer(type) || ir_element_bits(type) > 64)
        return false;
    return ir_is(instruction, LLVMICmp) ||
           (ir_element_bits(type) > 1 &&
            (LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
             ir_is(instruction, LLVMSelect)));
}

void fold_choices(struct unit *unit, LLVMValueRef function)
{
    struct value_list integers = {0};
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (computes_integer(instruction))
            value_list_add(&integers, instruction);
    }
    struct choice *choices = allocate(integers.count, sizeof *choices);
    struct value_map known = {0};
    for (size_t i = 0; i < integers.count; i++) {
        LLVMValueRef instruction = integers.items[i];
        LLVMBuilderRef b = unit_before(unit, LLVMGetNextInstruction(instruction));
        choices[i] = derive(b, &known, instruction);
        if (choices[i].values[0] && ir_is(instruction, LLVMICmp))
            replace_comparison(b, instruction, &choices[i]);
        else if (choices[i].values[0])
            value_map_put(&known, instruction, &choices[i]);
    }
    value_map_finish(&known);
    free(choices);
    value_list_finish(&integers);
}

void select_picks(struct pass_state *state)
{
    bool any = false;
    FOR_EACH_FUNCTION (function, state->unit->module)
        any |= expand_picks(state->unit, function);
    if (!any)
        return;
    pass_run_llvm(state, "function(scalarizer,instsimplify,early-cse<memssa>)");
    FOR_EACH_FUNCTION (function, state->unit->module)
        fold_choices(state->unit, function);
    pass_run_llvm(state, "function(early-cse<memssa>,adce,instcombine,loop-mssa(licm))");
}
