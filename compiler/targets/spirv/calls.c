/* Rewrites calls into the form that the SPIR-V translator can handle.
 *
 * Pointers in SPIR-V have a pointee type, which the translator deduces from how they are made. For
 * OpenCL C's own functions, version 15 asks the opaque pointer itself and crashes. So those that
 * take a pointer are called by the names of SPIR-V's instructions, one lane at a time. */
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/targets/spirv/spirv.h"

/* Numbers from SPIR-V's specification. */
enum {
    SCOPE_DEVICE = 1,
    SCOPE_WORKGROUP = 2,
    SCOPE_SUBGROUP = 3,
    SEQUENTIALLY_CONSISTENT = 0x10,
    WORKGROUP_MEMORY = 0x100,
    CROSS_WORKGROUP_MEMORY = 0x200,
    ORDERS_ALL_MEMORY = SEQUENTIALLY_CONSISTENT | WORKGROUP_MEMORY | CROSS_WORKGROUP_MEMORY,
};

static const char *mangle_scalar(LLVMTypeRef type, bool is_signed)
{
    static const char *const integers[2][4] = {{"h", "t", "j", "m"}, {"c", "s", "i", "l"}};
    unsigned bits = ir_element_bits(type);
    if (ir_is_integer(type))
        return integers[is_signed][__builtin_ctz(bits / 8)];
    return bits == 16 ? "Dh" : bits == 32 ? "f" : "d";
}

static LLVMValueRef call_named(LLVMBuilderRef b, struct buffer *name, LLVMTypeRef result,
                               LLVMValueRef *args, unsigned count)
{
    LLVMValueRef call = ir_call(b, buffer_text(name), result, args, count);
    buffer_finish(name);
    return call;
}

LLVMValueRef spirv_call(LLVMBuilderRef b, const char *name, bool is_signed, LLVMTypeRef result,
                        LLVMValueRef *args, unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    struct buffer mangled = {0};
    buffer_printf(&mangled, "_Z%zu%s", strlen(name), name);
    if (ir_is_vector(type))
        buffer_printf(&mangled, "Dv%u_", ir_lanes(type));
    for (unsigned i = 0; i < count; i++)
        buffer_printf(&mangled, "%s",
                      i && ir_is_vector(type) ? "S_" : mangle_scalar(type, is_signed));
    LLVMValueRef call = call_named(b, &mangled, result, args, count);
    shim_mark_pure(ir_callee(call));
    return call;
}

LLVMValueRef spirv_typed_pointer(LLVMBuilderRef b, LLVMValueRef pointer, LLVMTypeRef type)
{
    /* A constant index would be folded away. */
    LLVMValueRef index = LLVMBuildFreeze(b, ir_int32(ir_context(pointer), 0), "");
    LLVMValueRef typed = LLVMBuildGEP2(b, type, pointer, &index, 1, "");
    ir_replace(index, LLVMGetOperand(index, 0));
    return typed;
}

/* Calls an instruction of OpenCL's extended set. One of the arguments points to a `pointee`. */
static LLVMValueRef call_instruction(LLVMBuilderRef b, const char *name, LLVMTypeRef result,
                                     LLVMValueRef *args, unsigned count, LLVMTypeRef pointee)
{
    static const char prefix[] = "__spirv_ocl_";
    struct buffer mangled = {0};
    buffer_printf(&mangled, "_Z%zu%s%s", strlen(prefix) + strlen(name), prefix, name);
    for (unsigned i = 0; i < count; i++) {
        bool is_pointer = ir_is_pointer(args[i]);
        if (is_pointer)
            buffer_printf(&mangled, ir_space(args[i]) ? "PU3AS%d" : "P", ir_space(args[i]));
        buffer_printf(&mangled, "%s",
                      mangle_scalar(is_pointer ? pointee : LLVMTypeOf(args[i]), true));
    }
    return call_named(b, &mangled, result, args, count);
}

/* Lowers a function that stores a second result through its last parameter. */
static LLVMValueRef lower_two_results(LLVMBuilderRef b, const struct builtin *builtin,
                                      LLVMValueRef call)
{
    unsigned inputs = LLVMGetNumArgOperands(call) - 1;
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMTypeRef other =
        builtin_among(builtin, "frexp lgamma_r remquo") ? ir_integers_like(type, 32) : type;
    LLVMValueRef slot = ir_variable(b, ir_element(other));
    LLVMValueRef firsts = LLVMGetPoison(type), seconds = LLVMGetPoison(other);
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        LLVMValueRef args[3];
        for (unsigned i = 0; i < inputs; i++)
            args[i] = ir_lane(b, LLVMGetOperand(call, i), lane);
        args[inputs] = slot;
        firsts = ir_with_lane(b, firsts, lane,
                              call_instruction(b, builtin->name, ir_element(type), args, inputs + 1,
                                               ir_element(other)));
        seconds = ir_with_lane(b, seconds, lane, LLVMBuildLoad2(b, ir_element(other), slot, ""));
    }
    LLVMBuildStore(b, seconds, LLVMGetOperand(call, inputs));
    return firsts;
}

/* Returns SPIR-V's number for the rounding mode in a function's name. Rounding to nearest even is
 * 0. */
static unsigned rounding_of(const char *name)
{
    return strstr(name, "_rtz") ? 1 : strstr(name, "_rtp") ? 2 : strstr(name, "_rtn") ? 3 : 0;
}

/* Lowers vload_half and vstore_half, of all widths and alignments. */
static LLVMValueRef lower_halves(LLVMBuilderRef b, const struct builtin *builtin, LLVMValueRef call)
{
    bool stores = starts_with(builtin->name, "vstore");
    LLVMContextRef context = ir_context(call);
    LLVMValueRef values = stores ? LLVMGetOperand(call, 0) : LLVMGetPoison(LLVMTypeOf(call));
    LLVMValueRef offset = LLVMGetOperand(call, stores);
    LLVMTypeRef half = LLVMHalfTypeInContext(context), size = LLVMTypeOf(offset);
    unsigned lanes = ir_lanes(LLVMTypeOf(values));
    unsigned step = lanes + (lanes == 3 && strstr(builtin->name, "a_half"));
    LLVMValueRef first = LLVMBuildMul(b, offset, ir_integer(size, step), "");
    LLVMValueRef pointer = spirv_typed_pointer(b, LLVMGetOperand(call, stores + 1), half);
    for (unsigned lane = 0; lane < lanes; lane++) {
        LLVMValueRef args[] = {ir_lane(b, values, lane),
                               LLVMBuildAdd(b, first, ir_integer(size, lane), ""), pointer,
                               ir_int32(context, rounding_of(builtin->name))};
        if (stores)
            call_instruction(b, "vstore_half_r", LLVMTypeOf(call), args, 4, half);
        else
            values = ir_with_lane(
                b, values, lane,
                call_instruction(b, "vload_half_Rfloat", LLVMTypeOf(args[0]), args + 1, 2, half));
    }
    return stores ? NULL : values;
}

static void lower_fence(LLVMBuilderRef b, LLVMValueRef fence)
{
    LLVMContextRef context = ir_context(fence);
    LLVMValueRef args[] = {
        ir_int32(context, shim_is_single_thread_fence(fence) ? SCOPE_WORKGROUP : SCOPE_DEVICE),
        ir_int32(context, ORDERS_ALL_MEMORY)};
    ir_call(b, "_Z21__spirv_MemoryBarrierii", LLVMTypeOf(fence), args, 2);
}

/* Lowers a shuffle, a ballot or a meeting of builtins/sub_groups.cl. No wave has more than 32
 * lanes. */
static LLVMValueRef lower_exchange(LLVMBuilderRef b, const struct builtin *builtin,
                                   LLVMValueRef call)
{
    LLVMContextRef context = ir_context(call);
    LLVMValueRef scope = ir_int32(context, SCOPE_SUBGROUP);
    if (builtin_is(builtin, "tailorcl_shuffle")) {
        LLVMValueRef args[] = {scope, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)};
        return ir_call(b, "_Z30__spirv_GroupNonUniformShuffleijj", LLVMTypeOf(call), args, 3);
    }
    if (builtin_is(builtin, "tailorcl_ballot")) {
        LLVMValueRef args[] = {scope, LLVMBuildIsNotNull(b, LLVMGetOperand(call, 0), "")};
        LLVMValueRef words = ir_call(b, "_Z29__spirv_GroupNonUniformBallotib",
                                     LLVMVectorType(LLVMTypeOf(scope), 4), args, 2);
        return LLVMBuildZExt(b, ir_lane(b, words, 0), LLVMTypeOf(call), "");
    }
    LLVMValueRef args[] = {scope, scope, ir_int32(context, ORDERS_ALL_MEMORY)};
    ir_call(b, "_Z22__spirv_ControlBarrieriii", LLVMTypeOf(call), args, 3);
    return NULL;
}

/* SPIR-V 1.2 chooses only between scalars, or lane by lane. */
static LLVMValueRef choose(LLVMBuilderRef b, LLVMValueRef condition, LLVMValueRef yes,
                           LLVMValueRef no)
{
    LLVMTypeRef type = LLVMTypeOf(yes);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind)
        return LLVMBuildSelect(b, ir_broadcast(b, condition, ir_integers_like(type, 1)), yes, no,
                               "");
    LLVMValueRef whole = LLVMGetUndef(type);
    unsigned count =
        kind == LLVMStructTypeKind ? LLVMCountStructElementTypes(type) : LLVMGetArrayLength(type);
    for (unsigned i = 0; i < count; i++)
        whole = LLVMBuildInsertValue(b, whole,
                                     choose(b, condition, LLVMBuildExtractValue(b, yes, i, ""),
                                            LLVMBuildExtractValue(b, no, i, "")),
                                     i, "");
    return whole;
}

void spirv_lower_calls(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        LLVMBuilderRef b = unit_before(state->unit, instruction);
        LLVMValueRef result = NULL;
        if (ir_is(instruction, LLVMFence))
            lower_fence(b, instruction);
        else if (ir_is(instruction, LLVMSelect))
            result = choose(b, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1),
                            LLVMGetOperand(instruction, 2));
        else if (ir_is(instruction, LLVMFreeze)) /* SPIR-V 1.2 has no poison */
            result = LLVMGetOperand(instruction, 0);
        else if (builtin.kind == BUILTIN_SUB_GROUP)
            result = lower_exchange(b, &builtin, instruction);
        else if (builtin_among(&builtin, "fract frexp lgamma_r modf remquo sincos"))
            result = lower_two_results(b, &builtin, instruction);
        else if (builtin_among(&builtin, "vload_half* vloada_half* vstore_half* vstorea_half*"))
            result = lower_halves(b, &builtin, instruction);
        else
            continue;
        if (result)
            LLVMReplaceAllUsesWith(instruction, result);
        LLVMInstructionEraseFromParent(instruction);
    }
}

static void type_operands(struct unit *unit, LLVMValueRef instruction, LLVMTypeRef byte)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!ir_is_pointer(operand))
            continue;
        LLVMValueRef place = ir_is(instruction, LLVMPHI)
                                 ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(instruction, i))
                                 : instruction;
        LLVMSetOperand(instruction, i,
                       spirv_typed_pointer(unit_before(unit, place), operand, byte));
    }
}

/* Version 15 crashes on a cycle of phis and selects whose type it has not found yet. So all that
 * meet there point to bytes. Tested by only_ambiguous_accesses_stay_generic. */
void spirv_type_pointers(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMPHI) || ir_is(instruction, LLVMSelect) ||
            ir_is(instruction, LLVMICmp))
            type_operands(state->unit, instruction, LLVMInt8TypeInContext(state->unit->context));
    }
}
