/* Takes short vectors and copies of memory apart. A float4 then becomes four vectors, each with one
 * component of every work-item, and no lane is wasted on a component that nobody uses. */
#include "compiler/analysis/scopes.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/vectorize/steps.h"

enum {
    LONGEST_UNROLLED_COPY = 32, /* elements */
    USUAL_ELEMENT = 4,
};

/* LLVM's scalarizer leaves casts between a vector and a number alone. */
static void expand_cast(struct unit *unit, LLVMValueRef cast)
{
    LLVMValueRef x = LLVMGetOperand(cast, 0);
    LLVMTypeRef from = LLVMTypeOf(x), to = LLVMTypeOf(cast);
    LLVMTypeRef vector = ir_is_vector(from) ? from : to, number = ir_is_vector(from) ? to : from;
    unsigned bits = ir_element_bits(vector);
    if (ir_is_vector(from) == ir_is_vector(to) || !bits || !ir_element_bits(number))
        return;
    LLVMBuilderRef b = unit_before(unit, cast);
    LLVMTypeRef whole = ir_integers_like(number, ir_element_bits(number));
    LLVMTypeRef part = ir_integers_like(number, bits);
    LLVMValueRef result = vector == from ? LLVMConstNull(whole) : LLVMGetPoison(to);
    for (unsigned i = 0; i < ir_lanes(vector); i++) {
        LLVMValueRef shift = ir_integer(whole, (uint64_t)i * bits), lane;
        if (vector == from) {
            lane = LLVMBuildZExtOrBitCast(b, LLVMBuildBitCast(b, ir_lane(b, x, i), part, ""), whole,
                                          "");
            result = LLVMBuildOr(b, result, LLVMBuildShl(b, lane, shift, ""), "");
        } else {
            lane = LLVMBuildLShr(b, LLVMBuildBitCast(b, x, whole, ""), shift, "");
            lane =
                LLVMBuildBitCast(b, LLVMBuildTruncOrBitCast(b, lane, part, ""), ir_element(to), "");
            result = ir_with_lane(b, result, i, lane);
        }
    }
    ir_replace(cast, LLVMBuildBitCast(b, result, to, ""));
}

static void expand_freeze(struct unit *unit, LLVMValueRef freeze)
{
    LLVMBuilderRef b = unit_before(unit, freeze);
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(freeze));
    for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(freeze)); i++)
        result = ir_with_lane(b, result, i,
                              LLVMBuildFreeze(b, ir_lane(b, LLVMGetOperand(freeze, 0), i), ""));
    ir_replace(freeze, result);
}

/* LLVM 15's scalarizer remembers the element addresses of a pointer whatever the vector's type.
 * Tested by one_address_may_hold_vectors_of_several_types. */
static void give_own_address(struct unit *unit, LLVMValueRef access)
{
    LLVMValueRef zero = ir_int32(unit->context, 0);
    LLVMSetOperand(access, ir_is(access, LLVMStore),
                   LLVMBuildGEP2(unit_before(unit, access), LLVMInt8TypeInContext(unit->context),
                                 ir_address(access), &zero, 1, ""));
}

/* Returns the element size of the private array that the pointer leads into, so that private.c sees
 * accesses of one size. */
static unsigned element_size_at(LLVMValueRef pointer, unsigned otherwise)
{
    LLVMValueRef origins[MAX_ORIGINS];
    if (!ir_is_pointer(pointer) || find_origins(pointer, origins) != 1 ||
        !LLVMIsAAllocaInst(origins[0]))
        return otherwise;
    LLVMTypeRef type = LLVMGetAllocatedType(origins[0]);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
           (LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMCountStructElementTypes(type)))
        type = LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetElementType(type)
                                                          : LLVMStructGetTypeAtIndex(type, 0);
    unsigned size = ir_element_bits(type) / 8;
    return size == 1 || size == 2 || size == 4 || size == 8 ? size : otherwise;
}

static unsigned argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef align =
        LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    return align ? LLVMGetEnumAttributeValue(align) : 1;
}

/* Returns an element of what a call of memcpy or memset is to write. */
static LLVMValueRef read_element(LLVMBuilderRef b, LLVMValueRef call, LLVMTypeRef type,
                                 LLVMValueRef index)
{
    LLVMValueRef source = LLVMGetOperand(call, 1);
    if (!ir_is_pointer(source))
        return LLVMBuildMul(b, LLVMBuildZExtOrBitCast(b, source, type, ""),
                            ir_integer(type, UINT64_MAX / 0xff), "");
    LLVMValueRef value =
        LLVMBuildLoad2(b, type, LLVMBuildInBoundsGEP2(b, type, source, &index, 1, ""), "");
    LLVMSetAlignment(value, size_min(ir_element_bits(type) / 8, argument_alignment(call, 1)));
    return value;
}

static void write_element(LLVMBuilderRef b, LLVMValueRef call, LLVMValueRef value,
                          LLVMValueRef index)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMValueRef to = LLVMBuildInBoundsGEP2(b, type, LLVMGetOperand(call, 0), &index, 1, "");
    LLVMSetAlignment(LLVMBuildStore(b, value, to),
                     size_min(ir_element_bits(type) / 8, argument_alignment(call, 0)));
}

/* All loads come first, so that they can form one bundle, and the stores another. */
static void copy_unrolled(struct unit *unit, LLVMValueRef call, LLVMTypeRef type, uint64_t count)
{
    LLVMBuilderRef b = unit_before(unit, call);
    LLVMTypeRef i64 = LLVMInt64TypeInContext(unit->context);
    LLVMValueRef values[LONGEST_UNROLLED_COPY];
    for (uint64_t i = 0; i < count; i++)
        values[i] = read_element(b, call, type, ir_integer(i64, i));
    for (uint64_t i = 0; i < count; i++)
        write_element(b, call, values[i], ir_integer(i64, i));
}

static void copy_in_loop(struct unit *unit, LLVMValueRef call, LLVMTypeRef type, uint64_t count)
{
    LLVMTypeRef i64 = LLVMInt64TypeInContext(unit->context);
    LLVMBasicBlockRef from[] = {LLVMGetInstructionParent(call), shim_split_block(call)};
    LLVMBasicBlockRef after = shim_split_block(LLVMGetNextInstruction(call));
    LLVMBuilderRef b = unit_before(unit, call);
    LLVMValueRef index = LLVMBuildPhi(b, i64, "");
    write_element(b, call, read_element(b, call, type, index), index);
    LLVMValueRef next = LLVMBuildNUWAdd(b, index, ir_integer(i64, 1), "");
    LLVMAddIncoming(index, (LLVMValueRef[]){ir_integer(i64, 0), next}, from, 2);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(from[1]));
    LLVMPositionBuilderAtEnd(b, from[1]);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, next, ir_integer(i64, count), ""), after,
                    from[1]);
}

static void expand_copy(struct unit *unit, LLVMValueRef call)
{
    LLVMValueRef length = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
    if (!length || !LLVMIsNull(LLVMGetOperand(call, 3)))
        return;
    uint64_t bytes = LLVMConstIntGetZExtValue(length);
    unsigned size = element_size_at(LLVMGetOperand(call, 0),
                                    element_size_at(LLVMGetOperand(call, 1), USUAL_ELEMENT));
    while (bytes % size)
        size /= 2;
    LLVMTypeRef type = LLVMIntTypeInContext(unit->context, 8 * size);
    if (bytes / size > LONGEST_UNROLLED_COPY)
        copy_in_loop(unit, call, type, bytes / size);
    else
        copy_unrolled(unit, call, type, bytes / size);
    LLVMInstructionEraseFromParent(call);
}

static void expand(struct unit *unit, LLVMValueRef instruction)
{
    if (ir_is(instruction, LLVMBitCast))
        expand_cast(unit, instruction);
    else if (ir_is(instruction, LLVMFreeze) && ir_is_vector(LLVMTypeOf(instruction)))
        expand_freeze(unit, instruction);
    else if (ir_is_plain_access(instruction) && ir_is_vector(ir_access_type(instruction)))
        give_own_address(unit, instruction);
    else if (ir_calls(instruction, "llvm.memcpy.p") || ir_calls(instruction, "llvm.memset.p"))
        expand_copy(unit, instruction);
    else if (ir_calls(instruction, "llvm.lifetime.") || ir_calls(instruction, "llvm.assume"))
        LLVMInstructionEraseFromParent(instruction);
}

static void expand_all(struct unit *unit, LLVMValueRef function)
{
    struct value_list all = {0};
    FOR_EACH_INSTRUCTION (instruction, function)
        value_list_add(&all, instruction);
    for (size_t i = 0; i < all.count; i++)
        expand(unit, all.items[i]);
    value_list_finish(&all);
}

bool reduce_to_scalars(struct unit *unit)
{
    bool picks = false;
    FOR_EACH_FUNCTION (function, unit->module) {
        expand_all(unit, function);
        picks |= expand_picks(unit, function);
    }
    unit_set_option(unit, "scalarize-load-store", "1");
    if (!unit_run_passes(unit, "function(scalarizer,instsimplify)", NULL))
        return false;
    if (picks) {
        FOR_EACH_FUNCTION (function, unit->module)
            fold_choices(unit, function);
    }
    /* Conditions that are cheap to compute are joined into one, and so into one mask. */
    return unit_run_passes(unit,
                           "function(early-cse<memssa>,adce,"
                           "simplifycfg<bonus-inst-threshold=8>,loop-mssa(licm))",
                           NULL);
}
