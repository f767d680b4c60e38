/* Gives every conversion from floating point to integer a value, and turns convert_T() into
 * instructions.
 * Needs: define_float_to_integer() runs before anything folds constants.
 * Safe because OpenCL leaves conversions out of range to the implementation. In LLVM they are
 * poison, which a variant would fold to something else than the hardware computes. The value
 * chosen is the hardware's where that is cheap: saturation on GPUs, the lowest integer on x86. */
#include <math.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/passes/lower/lower.h"

struct integer_type {
    LLVMTypeRef type;
    bool is_signed;
};

static uint64_t highest(struct integer_type integer)
{
    return UINT64_MAX >> (64 - ir_element_bits(integer.type) + integer.is_signed);
}

static uint64_t lowest(struct integer_type integer)
{
    return integer.is_signed ? ~highest(integer) : 0;
}

/* Returns the power of two just above the integer type's highest value. */
static LLVMValueRef limit_of(struct integer_type integer, LLVMTypeRef real)
{
    return LLVMConstReal(real, ldexp(1, (int)ir_element_bits(integer.type) - integer.is_signed));
}

static LLVMValueRef build_cast(LLVMBuilderRef b, LLVMValueRef x, struct integer_type to)
{
    return LLVMBuildCast(b, to.is_signed ? LLVMFPToSI : LLVMFPToUI, x, to.type, "");
}

static LLVMValueRef saturate_by_intrinsic(LLVMBuilderRef b, LLVMValueRef x, struct integer_type to)
{
    const char *name = to.is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    LLVMTypeRef types[] = {to.type, LLVMTypeOf(x)};
    return ir_overloaded_intrinsic(b, name, types, COUNT_OF(types), &x, 1);
}

static LLVMValueRef saturate_by_selects(LLVMBuilderRef b, LLVMValueRef x, struct integer_type to)
{
    LLVMTypeRef real = LLVMTypeOf(x);
    LLVMValueRef limit = limit_of(to, real);
    LLVMValueRef floor = to.is_signed ? LLVMBuildFNeg(b, limit, "") : LLVMConstNull(real);
    LLVMValueRef result = build_cast(b, x, to);
    result = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOGE, x, limit, ""),
                             ir_integer(to.type, highest(to)), result, "");
    result = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOLE, x, floor, ""),
                             ir_integer(to.type, lowest(to)), result, "");
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, x, x, ""), LLVMConstNull(to.type),
                           result, "");
}

static LLVMValueRef lowest_out_of_range(LLVMBuilderRef b, LLVMValueRef x, struct integer_type to)
{
    LLVMValueRef size = to.is_signed ? ir_intrinsic(b, "llvm.fabs", &x, 1) : x;
    LLVMValueRef fits = LLVMBuildFCmp(b, LLVMRealOLT, size, limit_of(to, LLVMTypeOf(x)), "");
    if (!to.is_signed)
        fits = LLVMBuildAnd(b, fits,
                            LLVMBuildFCmp(b, LLVMRealOGE, x, LLVMConstNull(LLVMTypeOf(x)), ""), "");
    return LLVMBuildSelect(b, fits, build_cast(b, x, to), ir_integer(to.type, lowest(to)), "");
}

static LLVMValueRef integer_to_integer(LLVMBuilderRef b, LLVMValueRef x, bool from_signed,
                                       struct integer_type to, bool saturate)
{
    struct integer_type from = {LLVMTypeOf(x), from_signed};
    if (saturate && (int64_t)lowest(from) < (int64_t)lowest(to))
        x = ir_intrinsic(b, "llvm.smax", (LLVMValueRef[]){x, ir_integer(from.type, lowest(to))}, 2);
    if (saturate && highest(from) > highest(to))
        x = ir_intrinsic(b, from_signed ? "llvm.smin" : "llvm.umin",
                         (LLVMValueRef[]){x, ir_integer(from.type, highest(to))}, 2);
    return LLVMBuildIntCast2(b, x, to.type, from_signed, "");
}

static LLVMValueRef float_to_integer(const struct pass_state *state, LLVMValueRef x,
                                     struct integer_type to, bool saturate)
{
    LLVMBuilderRef b = state->unit->builder;
    bool hardware_saturates = state->capabilities->saturates_conversions;
    unsigned bits = ir_element_bits(to.type);
    /* As on NVIDIA's OpenCL, a cast to 8 bits saturates at 16 and then wraps. */
    if (bits < 32) {
        struct integer_type wider = {ir_integers_like(to.type, hardware_saturates ? 2 * bits : 32),
                                     to.is_signed || !hardware_saturates};
        return integer_to_integer(b, float_to_integer(state, x, wider, saturate), wider.is_signed,
                                  to, saturate || (hardware_saturates && bits == 16));
    }
    if (hardware_saturates)
        return saturate_by_intrinsic(b, x, to);
    return (saturate ? saturate_by_selects : lowest_out_of_range)(b, x, to);
}

void define_float_to_integer(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (!ir_is(instruction, LLVMFPToSI) && !ir_is(instruction, LLVMFPToUI))
            continue;
        struct integer_type to = {LLVMTypeOf(instruction), ir_is(instruction, LLVMFPToSI)};
        unit_before(state->unit, instruction);
        ir_replace(instruction, float_to_integer(state, LLVMGetOperand(instruction, 0), to, false));
    }
}

static unsigned precision_of(LLVMTypeRef real)
{
    unsigned bits = ir_element_bits(real);
    return bits == 16 ? 11 : bits == 32 ? 24 : 53;
}

/* Returns NULL for a directed rounding that may be inexact, which is left to the target's
 * library. */
static LLVMValueRef to_float(LLVMBuilderRef b, const struct builtin *builtin, LLVMValueRef x,
                             LLVMTypeRef to)
{
    LLVMTypeRef from = LLVMTypeOf(x);
    bool directed = strstr(builtin->name, "_rt") && !strstr(builtin->name, "_rte");
    unsigned precision = ir_is_integer(from) ? ir_element_bits(from) : precision_of(from);
    if (directed && precision > precision_of(to))
        return NULL;
    if (!ir_is_integer(from))
        return LLVMBuildFPCast(b, x, to, "");
    return LLVMBuildCast(b, builtin_is_unsigned(builtin) ? LLVMUIToFP : LLVMSIToFP, x, to, "");
}

static LLVMValueRef convert(const struct pass_state *state, const struct builtin *builtin,
                            LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(state->unit, call);
    LLVMValueRef x = LLVMGetOperand(call, 0);
    if (!ir_is_integer(LLVMTypeOf(call)))
        return to_float(b, builtin, x, LLVMTypeOf(call));

    struct integer_type to = {LLVMTypeOf(call), !starts_with(builtin->name, "convert_u")};
    bool saturate = strstr(builtin->name, "_sat");
    if (ir_is_integer(LLVMTypeOf(x)))
        return integer_to_integer(b, x, !builtin_is_unsigned(builtin), to, saturate);
    const char *rounding = strstr(builtin->name, "_rte")   ? "llvm.rint"
                           : strstr(builtin->name, "_rtp") ? "llvm.ceil"
                           : strstr(builtin->name, "_rtn") ? "llvm.floor"
                                                           : NULL;
    saturate |= state->capabilities->saturates_conversions;
    return float_to_integer(state, rounding ? ir_intrinsic(b, rounding, &x, 1) : x, to, saturate);
}

void lower_conversions(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        LLVMValueRef result =
            starts_with(builtin.name, "convert_") ? convert(state, &builtin, instruction) : NULL;
        if (result)
            ir_replace(instruction, result);
    }
}
