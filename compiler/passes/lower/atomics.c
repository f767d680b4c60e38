/* Turns atomic functions and fences into LLVM's instructions. A fence for one work-group is marked
 * "single thread", which is what a group is on a CPU; GPU targets read it as the group's scope.
 * Needs: an inlined kernel, so that orders and scopes are constants where they can be.
 * Safe because orders are only ever strengthened, by explicit fences that every target obeys. */
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/passes/lower/lower.h"

/* As in opencl-c-base.h. */
enum {
    LOCAL_MEM_FENCE = 1,
    ORDER_RELAXED = 0,
    ORDER_ACQUIRE = 2,
    ORDER_RELEASE = 3,
    SCOPE_WORK_ITEM = 0,
    SCOPE_WORK_GROUP = 1,
    SCOPE_SUB_GROUP = 4,
};

static const char plain_fence_mark[] = "tailorcl.plain";

struct ordering {
    bool releases, acquires, total;
    bool in_group;
};

static bool is_number(LLVMValueRef value, unsigned number)
{
    return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) == number;
}

static bool is_within_group(LLVMValueRef scope)
{
    return is_number(scope, SCOPE_WORK_ITEM) || is_number(scope, SCOPE_WORK_GROUP) ||
           is_number(scope, SCOPE_SUB_GROUP);
}

/* Reads `order_count` orders from argument `first` on, and the scope that may follow them. */
static struct ordering explicit_ordering(LLVMValueRef call, unsigned first, unsigned order_count)
{
    struct ordering ordering = {0};
    for (unsigned i = first; i < first + order_count; i++) {
        LLVMValueRef order = LLVMGetOperand(call, i);
        if (is_number(order, ORDER_RELAXED))
            continue;
        ordering.releases |= !is_number(order, ORDER_ACQUIRE);
        ordering.acquires |= !is_number(order, ORDER_RELEASE);
    }
    ordering.total = ordering.releases && ordering.acquires;
    ordering.in_group = first + order_count < LLVMGetNumArgOperands(call) &&
                        is_within_group(LLVMGetOperand(call, first + order_count));
    return ordering;
}

static LLVMValueRef build_fence(LLVMBuilderRef b, bool total, bool in_group)
{
    return LLVMBuildFence(
        b, total ? LLVMAtomicOrderingSequentiallyConsistent : LLVMAtomicOrderingAcquireRelease,
        in_group, "");
}

static void lower_fence(LLVMBuilderRef b, const struct builtin *builtin, LLVMValueRef call)
{
    /* Programs count on mem_fence() to publish global memory to other groups. */
    struct ordering ordering = {.releases = true};
    bool is_explicit = builtin_is(builtin, "atomic_work_item_fence");
    bool is_local = is_number(LLVMGetOperand(call, 0), LOCAL_MEM_FENCE);
    if (is_explicit)
        ordering = explicit_ordering(call, 1, 1);
    if (!ordering.releases && !ordering.acquires)
        return;
    LLVMValueRef fence = build_fence(b, ordering.total, ordering.in_group || is_local);
    if (!is_explicit)
        ir_set_metadata(fence, plain_fence_mark, ir_node(ir_context(call), NULL, 0));
}

bool is_plain_fence(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMFence) && ir_metadata(instruction, plain_fence_mark);
}

/* Updates and swaps are sequentially consistent only so that LLVM moves no access across them,
 * which locks written for OpenCL 1.2 rely on. That costs no instruction on any target. */
static LLVMValueRef build_update(LLVMBuilderRef b, LLVMAtomicRMWBinOp operation,
                                 LLVMValueRef pointer, LLVMValueRef operand)
{
    LLVMTypeRef type = LLVMTypeOf(operand), bits = ir_integers_like(type, ir_element_bits(type));
    LLVMValueRef old =
        LLVMBuildAtomicRMW(b, operation, pointer, LLVMBuildBitCast(b, operand, bits, ""),
                           LLVMAtomicOrderingSequentiallyConsistent, false);
    return LLVMBuildBitCast(b, old, type, "");
}

static LLVMValueRef build_swap(LLVMBuilderRef b, LLVMValueRef pointer, LLVMValueRef expected,
                               LLVMValueRef desired)
{
    LLVMTypeRef bits = ir_integers_like(LLVMTypeOf(desired), ir_element_bits(LLVMTypeOf(desired)));
    return LLVMBuildAtomicCmpXchg(
        b, pointer, LLVMBuildBitCast(b, expected, bits, ""), LLVMBuildBitCast(b, desired, bits, ""),
        LLVMAtomicOrderingSequentiallyConsistent, LLVMAtomicOrderingSequentiallyConsistent, false);
}

static LLVMValueRef compare_exchange(LLVMBuilderRef b, LLVMValueRef call)
{
    LLVMValueRef expected = LLVMGetOperand(call, 1), desired = LLVMGetOperand(call, 2);
    LLVMValueRef pair = build_swap(b, LLVMGetOperand(call, 0),
                                   LLVMBuildLoad2(b, LLVMTypeOf(desired), expected, ""), desired);
    LLVMValueRef swapped = LLVMBuildExtractValue(b, pair, 1, "");
    /* After a success this stores the same value again, which only other work-items could tell. */
    if (ir_space(expected) != SPACE_PRIVATE)
        LLVMPositionBuilderBefore(b, shim_if_then(LLVMBuildNot(b, swapped, ""), call));
    LLVMValueRef found = LLVMBuildExtractValue(b, pair, 0, "");
    LLVMBuildStore(b, LLVMBuildBitCast(b, found, LLVMTypeOf(desired), ""), expected);
    LLVMPositionBuilderBefore(b, call);
    return swapped;
}

static LLVMValueRef make_volatile(LLVMValueRef access)
{
    LLVMSetVolatile(access, true);
    return access;
}

static const struct {
    const char *name;
    LLVMAtomicRMWBinOp of_signed, of_unsigned;
} updates[] = {
    {"add", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
    {"inc", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
    {"sub", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
    {"dec", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
    {"and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd},
    {"or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr},
    {"xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor},
    {"min", LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin},
    {"max", LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax},
    {"xchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
    {"exchange", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
};

/* `name` is what follows "atomic_", "atom_" or "atomic_fetch_". Returns NULL if it is unknown. */
static LLVMValueRef build_operation(LLVMBuilderRef b, const char *name, bool is_unsigned,
                                    LLVMValueRef call)
{
    LLVMValueRef pointer = LLVMGetOperand(call, 0);
    LLVMTypeRef type = LLVMTypeOf(call);
    if (starts_with(name, "load"))
        return make_volatile(LLVMBuildLoad2(b, type, pointer, ""));
    if (starts_with(name, "store") || starts_with(name, "init"))
        return make_volatile(LLVMBuildStore(b, LLVMGetOperand(call, 1), pointer));
    if (starts_with(name, "flag_clear"))
        return make_volatile(LLVMBuildStore(b, ir_int32(ir_context(call), 0), pointer));
    if (starts_with(name, "flag_test_and_set"))
        return LLVMBuildIsNotNull(
            b, build_update(b, LLVMAtomicRMWBinOpXchg, pointer, ir_int32(ir_context(call), 1)), "");
    if (starts_with(name, "compare_exchange"))
        return compare_exchange(b, call);
    if (starts_with(name, "cmpxchg"))
        return LLVMBuildExtractValue(
            b, build_swap(b, pointer, LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)), 0, "");

    for (size_t i = 0; i < COUNT_OF(updates); i++)
        if (starts_with(name, updates[i].name))
            return build_update(
                b, is_unsigned ? updates[i].of_unsigned : updates[i].of_signed, pointer,
                LLVMGetNumArgOperands(call) > 1 ? LLVMGetOperand(call, 1) : ir_integer(type, 1));
    return NULL;
}

static struct ordering ordering_of(const struct builtin *builtin, LLVMValueRef call)
{
    if (!strstr(builtin->params, "_Atomic") || builtin_is(builtin, "atomic_init"))
        return (struct ordering){0};
    if (!strstr(builtin->name, "_explicit"))
        return (struct ordering){.releases = true, .acquires = true, .total = true};
    if (builtin_among(builtin, "atomic_compare_exchange*"))
        return explicit_ordering(call, 3, 2);
    return explicit_ordering(call, builtin_among(builtin, "atomic_load* atomic_flag*") ? 1 : 2, 1);
}

static void lower_operation(LLVMBuilderRef b, const struct builtin *builtin, LLVMValueRef call)
{
    const char *name = strchr(builtin->name, '_') + 1;
    if (starts_with(name, "fetch_"))
        name += strlen("fetch_");
    struct ordering ordering = ordering_of(builtin, call);
    bool in_group = ordering.in_group || ir_space(LLVMGetOperand(call, 0)) == SPACE_LOCAL;

    if (ordering.releases)
        build_fence(b, false, in_group);
    LLVMValueRef result = build_operation(b, name, builtin_is_unsigned(builtin), call);
    if (ordering.acquires)
        build_fence(b, ordering.total && result && ir_is(result, LLVMStore), in_group);
    if (result)
        ir_replace(call, result);
}

/* Targets treat any barrier that has a scope as one that other groups must see, so a scope within
 * the group is dropped. Barriers from SPIR-V always have a scope. */
static void drop_scope_of_group(struct unit *unit, LLVMValueRef call)
{
    LLVMValueRef flags = LLVMGetOperand(call, 0);
    if (LLVMGetNumArgOperands(call) < 2 ||
        !(is_number(flags, LOCAL_MEM_FENCE) || is_within_group(LLVMGetOperand(call, 1))))
        return;
    LLVMValueRef plain =
        ir_call(unit_before(unit, call), "_Z7barrierj", LLVMTypeOf(call), &flags, 1);
    ir_add_attribute(ir_callee(plain), IR_FUNCTION, "convergent", 0);
    LLVMInstructionEraseFromParent(call);
}

void lower_atomics(struct pass_state *state)
{
    bool frees_variables = false;
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        frees_variables |= builtin_among(&builtin, "atomic_compare_exchange*");
        if (builtin_is(&builtin, "work_group_barrier"))
            drop_scope_of_group(state->unit, instruction);
        if (builtin.kind != BUILTIN_ATOMIC)
            continue;
        LLVMBuilderRef b = unit_before(state->unit, instruction);
        if (strstr(builtin.name, "_fence")) {
            lower_fence(b, &builtin, instruction);
            LLVMInstructionEraseFromParent(instruction);
        } else {
            lower_operation(b, &builtin, instruction);
        }
    }
    /* A loop is seen to be a retry only once its expected value is in a register. */
    if (frees_variables)
        pass_run_llvm(state, "function(sroa,simplifycfg)");
}
