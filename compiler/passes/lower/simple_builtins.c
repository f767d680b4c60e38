/* Turns the built-in functions that are an instruction or two into those instructions, for every
 * type, width and address space. The optimizer then sees through them, and most kernels need no
 * library.
 * Needs: nothing.
 * Safe because each has one right answer, or (mad, mul24) OpenCL lets us choose one. */
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/passes/lower/lower.h"

struct builtin_call {
    const struct pass_state *state;
    LLVMBuilderRef b;
    const struct builtin *builtin;
    LLVMValueRef instruction;
    LLVMTypeRef type;
    LLVMValueRef args[3];
    unsigned count;
};

/* Each of these returns NULL to leave the call to the target's library. */

static LLVMValueRef same_intrinsic(struct builtin_call *call)
{
    /* Without the instruction, LLVM would call the host's C library. */
    if (builtin_is(call->builtin, "fma") && !call->state->target->fused_multiply_add)
        return NULL;
    char name[sizeof "llvm." + sizeof call->builtin->name];
    stpcpy(stpcpy(name, "llvm."), call->builtin->name);
    LLVMValueRef result = ir_intrinsic(call->b, name, call->args, call->count);
    shim_copy_fast_math(result, call->instruction);
    return result;
}

static LLVMValueRef square_root(struct builtin_call *call)
{
    LLVMValueRef root = same_intrinsic(call);
    if (ir_is_single(call->type) && !call->state->settings.exact_divide) {
        LLVMValueRef ulps = LLVMConstReal(ir_element(call->type), 3);
        ir_set_metadata(root, "fpmath", ir_node(ir_context(root), &ulps, 1));
    }
    return root;
}

/* PoCL's and NVIDIA's libraries give some zeros of these functions another sign than OpenCL
 * prescribes. The call stays, and its result is corrected. */
static LLVMValueRef sign_zeros(struct builtin_call *call)
{
    LLVMBuilderRef b = call->b;
    LLVMValueRef x = call->args[0], zero = LLVMConstNull(call->type), sign = x;
    LLVMValueRef result = LLVMInstructionClone(call->instruction);
    LLVMInsertIntoBuilder(b, result);
    if (builtin_among(call->builtin, "tanpi tgamma")) {
        LLVMValueRef pairs = LLVMBuildFMul(b, ir_intrinsic(b, "llvm.trunc", &x, 1),
                                           LLVMConstReal(call->type, 0.5), "");
        LLVMValueRef is_odd =
            LLVMBuildFCmp(b, LLVMRealONE, pairs, ir_intrinsic(b, "llvm.trunc", &pairs, 1), "");
        sign = LLVMBuildSelect(b, is_odd, LLVMBuildFNeg(b, x, ""), x, "");
    } else if (builtin_is(call->builtin, "cospi")) {
        sign = zero;
    } else if (builtin_is(call->builtin, "fract")) {
        /* Only zeros and infinities keep their sign, and only they equal their double. */
        LLVMValueRef keeps = LLVMBuildFCmp(b, LLVMRealOEQ, LLVMBuildFAdd(b, x, x, ""), x, "");
        sign = LLVMBuildSelect(b, keeps, x, zero, "");
    }
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOEQ, result, zero, ""),
                           ir_intrinsic(b, "llvm.copysign", (LLVMValueRef[]){zero, sign}, 2),
                           result, "");
}

static LLVMValueRef multiply_add(struct builtin_call *call)
{
    LLVMValueRef result = ir_intrinsic(call->b, "llvm.fmuladd", call->args, 3);
    shim_copy_fast_math(result, call->instruction);
    return result;
}

static LLVMValueRef extreme(struct builtin_call *call, bool greatest, LLVMValueRef x,
                            LLVMValueRef y)
{
    static const char *const names[2][2] = {{"llvm.smin", "llvm.smax"}, {"llvm.umin", "llvm.umax"}};
    LLVMValueRef args[] = {x, ir_broadcast(call->b, y, call->type)};
    return ir_intrinsic(call->b, names[builtin_is_unsigned(call->builtin)][greatest], args, 2);
}

static LLVMValueRef integer_extreme(struct builtin_call *call)
{
    if (!ir_is_integer(call->type))
        return NULL;
    bool greatest = !builtin_is(call->builtin, "min");
    LLVMValueRef result = extreme(call, greatest, call->args[0], call->args[1]);
    return call->count == 3 ? extreme(call, false, result, call->args[2]) : result;
}

/* The intrinsics' flag says whether the edge case is poison. */
static LLVMValueRef total_intrinsic(struct builtin_call *call, const char *name)
{
    LLVMValueRef no = LLVMConstNull(LLVMInt1TypeInContext(call->state->unit->context));
    return ir_intrinsic(call->b, name, (LLVMValueRef[]){call->args[0], no}, 2);
}

static LLVMValueRef absolute(struct builtin_call *call)
{
    return builtin_is_unsigned(call->builtin) ? call->args[0] : total_intrinsic(call, "llvm.abs");
}

static LLVMValueRef count_bits(struct builtin_call *call)
{
    if (builtin_is(call->builtin, "popcount"))
        return ir_intrinsic(call->b, "llvm.ctpop", call->args, 1);
    return total_intrinsic(call, builtin_is(call->builtin, "clz") ? "llvm.ctlz" : "llvm.cttz");
}

static LLVMValueRef rotate(struct builtin_call *call)
{
    LLVMValueRef args[] = {call->args[0], call->args[0], call->args[1]};
    return ir_intrinsic(call->b, "llvm.fshl", args, 3);
}

static LLVMValueRef add_third(struct builtin_call *call, LLVMValueRef product)
{
    return call->count == 3 ? LLVMBuildAdd(call->b, product, call->args[2], "") : product;
}

static LLVMValueRef multiply_24(struct builtin_call *call)
{
    return add_third(call, LLVMBuildMul(call->b, call->args[0], call->args[1], ""));
}

static LLVMValueRef multiply_high(struct builtin_call *call)
{
    LLVMBuilderRef b = call->b;
    unsigned bits = ir_element_bits(call->type);
    LLVMTypeRef wide = ir_integers_like(ir_element(call->type), 2 * bits);
    bool is_signed = !builtin_is_unsigned(call->builtin);
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < ir_lanes(call->type); i++) {
        LLVMValueRef x = LLVMBuildIntCast2(b, ir_lane(b, call->args[0], i), wide, is_signed, "");
        LLVMValueRef y = LLVMBuildIntCast2(b, ir_lane(b, call->args[1], i), wide, is_signed, "");
        LLVMValueRef high = LLVMBuildLShr(b, LLVMBuildMul(b, x, y, ""), ir_integer(wide, bits), "");
        result = ir_with_lane(b, result, i, LLVMBuildTrunc(b, high, ir_element(call->type), ""));
    }
    return add_third(call, result);
}

static LLVMValueRef choose_lanes(struct builtin_call *call)
{
    LLVMValueRef test = call->args[2];
    LLVMValueRef second = LLVMBuildICmp(call->b, ir_is_vector(call->type) ? LLVMIntSLT : LLVMIntNE,
                                        test, LLVMConstNull(LLVMTypeOf(test)), "");
    return LLVMBuildSelect(call->b, second, call->args[1], call->args[0], "");
}

static LLVMValueRef choose_bits(struct builtin_call *call)
{
    LLVMBuilderRef b = call->b;
    LLVMTypeRef integers = ir_integers_like(call->type, ir_element_bits(call->type));
    LLVMValueRef bits[3];
    for (unsigned i = 0; i < 3; i++)
        bits[i] = LLVMBuildBitCast(b, call->args[i], integers, "");
    LLVMValueRef changes = LLVMBuildAnd(b, LLVMBuildXor(b, bits[0], bits[1], ""), bits[2], "");
    return LLVMBuildBitCast(b, LLVMBuildXor(b, bits[0], changes, ""), call->type, "");
}

static LLVMValueRef shuffle_by_constant(struct builtin_call *call)
{
    LLVMValueRef mask = call->args[call->count - 1], picks[16];
    unsigned lanes = ir_lanes(call->type);
    unsigned choices = (call->count - 1) * ir_lanes(LLVMTypeOf(call->args[0]));
    if (!LLVMIsAConstant(mask))
        return NULL;
    for (unsigned i = 0; i < lanes; i++) {
        LLVMValueRef pick = LLVMIsAConstantInt(ir_lane(call->b, mask, i));
        if (!pick)
            return NULL;
        picks[i] = ir_int32(ir_context(mask), LLVMConstIntGetZExtValue(pick) % choices);
    }
    return LLVMBuildShuffleVector(call->b, call->args[0], call->args[call->count - 2],
                                  LLVMConstVector(picks, lanes), "");
}

static LLVMValueRef shuffle(struct builtin_call *call)
{
    LLVMBuilderRef b = call->b;
    LLVMValueRef result = shuffle_by_constant(call);
    if (result)
        return result;
    LLVMValueRef x = call->args[0], y = call->args[call->count - 2];
    LLVMValueRef mask = call->args[call->count - 1];
    LLVMTypeRef number = ir_element(LLVMTypeOf(mask));
    unsigned lanes = ir_lanes(LLVMTypeOf(x));
    result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < ir_lanes(call->type); i++) {
        LLVMValueRef choice = ir_lane(b, mask, i);
        LLVMValueRef lane = LLVMBuildAnd(b, choice, ir_integer(number, lanes - 1), "");
        LLVMValueRef source = LLVMBuildAnd(b, choice, ir_integer(number, lanes), "");
        LLVMValueRef value = LLVMBuildSelect(b, LLVMBuildIsNull(b, source, ""),
                                             LLVMBuildExtractElement(b, x, lane, ""),
                                             LLVMBuildExtractElement(b, y, lane, ""), "");
        result = ir_with_lane(b, result, i, value);
    }
    return result;
}

/* `args` are the offset and the pointer. */
static LLVMValueRef vector_address(struct builtin_call *call, LLVMTypeRef type,
                                   const LLVMValueRef *args)
{
    LLVMValueRef index =
        LLVMBuildMul(call->b, args[0], ir_integer(LLVMTypeOf(args[0]), ir_lanes(type)), "");
    return LLVMBuildInBoundsGEP2(call->b, ir_element(type), args[1], &index, 1, "");
}

static LLVMValueRef load_vector(struct builtin_call *call)
{
    LLVMValueRef load =
        LLVMBuildLoad2(call->b, call->type, vector_address(call, call->type, call->args), "");
    LLVMSetAlignment(load, ir_element_bits(call->type) / 8);
    return load;
}

static LLVMValueRef store_vector(struct builtin_call *call)
{
    LLVMTypeRef type = LLVMTypeOf(call->args[0]);
    LLVMValueRef store =
        LLVMBuildStore(call->b, call->args[0], vector_address(call, type, call->args + 1));
    LLVMSetAlignment(store, ir_element_bits(type) / 8);
    return store;
}

static LLVMValueRef do_nothing(struct builtin_call *call)
{
    return call->args[0];
}

static const struct {
    const char *names;
    LLVMValueRef (*build)(struct builtin_call *call);
} lowerings[] = {
    {"fabs copysign floor ceil trunc rint fma", same_intrinsic},
    {"sqrt", square_root},
    {"sinpi cospi tanpi atanpi tgamma fract", sign_zeros},
    {"mad", multiply_add},
    {"min max clamp", integer_extreme},
    {"abs", absolute},
    {"clz ctz popcount", count_bits},
    {"rotate", rotate},
    {"mul24 mad24", multiply_24},
    {"mul_hi mad_hi", multiply_high},
    {"select", choose_lanes},
    {"bitselect", choose_bits},
    {"shuffle shuffle2", shuffle},
    {"vload2 vload3 vload4 vload8 vload16", load_vector},
    {"vstore2 vstore3 vstore4 vstore8 vstore16", store_vector},
    {"prefetch", do_nothing},
};

void lower_simple_builtins(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        if (builtin.kind != BUILTIN_PLAIN)
            continue;
        struct builtin_call call = {.state = state,
                                    .b = unit_before(state->unit, instruction),
                                    .builtin = &builtin,
                                    .instruction = instruction,
                                    .type = LLVMTypeOf(instruction)};
        for (; call.count < LLVMGetNumArgOperands(instruction) && call.count < 3; call.count++)
            call.args[call.count] = LLVMGetOperand(instruction, call.count);

        LLVMValueRef result = NULL;
        for (size_t i = 0; i < COUNT_OF(lowerings) && !result; i++)
            if (builtin_among(&builtin, lowerings[i].names))
                result = lowerings[i].build(&call);
        if (result)
            ir_replace(instruction, result);
    }
}
