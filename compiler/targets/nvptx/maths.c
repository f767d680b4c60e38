/* Approximate instructions, and how they give the same bits in every variant.
 *
 * LLVM sees them only as calls that it cannot fold. ptxas does fold them, with exact arithmetic, so
 * after optimization each operand that it could find to be constant is combined with the launch
 * block's zero. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/analysis/scopes.h"
#include "compiler/targets/gpu_arguments.h"
#include "compiler/targets/nvptx/nvptx.h"

/* A division stays one call until optimization is over. */
static const char divide_name[] = "tailorcl.approx.divide";

enum {
    MAX_DEPTH = 12 /* of the search for a value's sources */
};

static bool is_loosely_specified(LLVMValueRef instruction)
{
    return ir_is_single(LLVMTypeOf(instruction)) && ir_metadata(instruction, "fpmath");
}

/* Returns NULL unless the divisor is a constant whose reciprocal is a normal number, or a choice
 * between two such constants. */
static LLVMValueRef reciprocal_of(LLVMBuilderRef b, LLVMValueRef divisor)
{
    LLVMBool inexact;
    if (ir_is(divisor, LLVMSelect) && LLVMIsAConstantFP(LLVMGetOperand(divisor, 1)) &&
        LLVMIsAConstantFP(LLVMGetOperand(divisor, 2))) {
        LLVMValueRef first = reciprocal_of(b, LLVMGetOperand(divisor, 1)),
                     second = reciprocal_of(b, LLVMGetOperand(divisor, 2));
        return first && second ? LLVMBuildSelect(b, LLVMGetOperand(divisor, 0), first, second, "")
                               : NULL;
    }
    if (!LLVMIsAConstantFP(divisor))
        return NULL;
    float reciprocal = 1 / (float)LLVMConstRealGetDouble(divisor, &inexact);
    return isnormal(reciprocal) ? LLVMConstReal(LLVMTypeOf(divisor), reciprocal) : NULL;
}

static LLVMValueRef build_divide(const struct pass_state *state, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = state->unit->builder;
    LLVMValueRef reciprocal = reciprocal_of(b, y);
    if (reciprocal)
        return LLVMBuildFMul(b, x, reciprocal, "");
    LLVMValueRef quotient = ir_call(b, divide_name, LLVMTypeOf(x), (LLVMValueRef[]){x, y}, 2);
    shim_mark_pure(ir_callee(quotient));
    return quotient;
}

bool nvptx_is_division(LLVMValueRef value)
{
    return ir_calls(value, divide_name);
}

static LLVMValueRef build_root(const struct pass_state *state, LLVMValueRef x)
{
    return ir_call(state->unit->builder,
                   state->settings.flush_denormals ? "llvm.nvvm.sqrt.approx.ftz.f"
                                                   : "llvm.nvvm.sqrt.approx.f",
                   LLVMTypeOf(x), &x, 1);
}

void nvptx_choose_approximations(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        bool divides = ir_is(instruction, LLVMFDiv);
        if ((!divides && !ir_calls(instruction, "llvm.sqrt.")) ||
            !is_loosely_specified(instruction))
            continue;
        LLVMBuilderRef b = unit_before(state->unit, instruction);
        LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(instruction));
        for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(instruction)); i++) {
            LLVMValueRef x = ir_lane(b, LLVMGetOperand(instruction, 0), i);
            LLVMValueRef lane =
                divides ? build_divide(state, x, ir_lane(b, LLVMGetOperand(instruction, 1), i))
                        : build_root(state, x);
            result = ir_with_lane(b, result, i, lane);
        }
        ir_replace(instruction, result);
    }
}

void nvptx_substitute_half_functions(struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        struct builtin builtin = builtin_of(function);
        if (builtin_among(&builtin, "half_sin half_cos half_tan half_log* half_powr"))
            builtin_substitute(function, builtin.name + strlen("half_"));
    }
}

static bool is_approximate(LLVMValueRef instruction)
{
    if (!ir_is(instruction, LLVMCall))
        return false;
    LLVMValueRef callee = ir_callee(instruction);
    if (callee)
        return LLVMIsDeclaration(callee) && strstr(ir_name(callee), ".approx.");
    /* libdevice writes some as assembly, with one operand. */
    const char *text = shim_assembly_text(instruction);
    return text && strstr(text, ".approx.") && LLVMGetNumArgOperands(instruction) == 1;
}

static bool loads_from_arguments(LLVMValueRef load)
{
    LLVMValueRef origins[MAX_ORIGINS];
    size_t count = find_origins(ir_address(load), origins);
    for (size_t i = 0; i < count; i++)
        if (LLVMIsAAllocaInst(origins[i]) ||
            (LLVMIsAGlobalVariable(origins[i]) && LLVMIsGlobalConstant(origins[i])))
            return false;
    return count > 0;
}

static bool is_unknowable(struct value_map *known, LLVMValueRef value, unsigned depth);

/* A vector may have constants in some lanes only. */
static bool lane_is_unknowable(struct value_map *known, LLVMValueRef vector, unsigned lane,
                               unsigned depth)
{
    if (!LLVMIsAInstruction(vector) || depth > MAX_DEPTH)
        return is_unknowable(known, vector, depth);
    if (ir_is(vector, LLVMInsertElement) && LLVMIsAConstantInt(LLVMGetOperand(vector, 2)))
        return LLVMConstIntGetZExtValue(LLVMGetOperand(vector, 2)) == lane
                   ? is_unknowable(known, LLVMGetOperand(vector, 1), depth + 1)
                   : lane_is_unknowable(known, LLVMGetOperand(vector, 0), lane, depth + 1);
    if (ir_is(vector, LLVMShuffleVector)) {
        int source = LLVMGetMaskValue(vector, lane);
        unsigned lanes = ir_lanes(LLVMTypeOf(LLVMGetOperand(vector, 0)));
        return source >= 0 && lane_is_unknowable(known, LLVMGetOperand(vector, source / lanes),
                                                 source % lanes, depth + 1);
    }
    if (LLVMIsABinaryOperator(vector))
        return lane_is_unknowable(known, LLVMGetOperand(vector, 0), lane, depth + 1) ||
               lane_is_unknowable(known, LLVMGetOperand(vector, 1), lane, depth + 1);
    return is_unknowable(known, vector, depth);
}

static bool judge(struct value_map *known, LLVMValueRef value, unsigned depth)
{
    if (ir_is(value, LLVMLoad))
        return loads_from_arguments(value);
    if (ir_calls(value, "llvm.nvvm.read.ptx.sreg.") || is_approximate(value))
        return true;
    LLVMValueRef lane = ir_is(value, LLVMExtractElement) ? LLVMGetOperand(value, 1) : NULL;
    if (lane && LLVMIsAConstantInt(lane) &&
        LLVMConstIntGetZExtValue(lane) < ir_lanes(LLVMTypeOf(LLVMGetOperand(value, 0))))
        return lane_is_unknowable(known, LLVMGetOperand(value, 0), LLVMConstIntGetZExtValue(lane),
                                  depth + 1);
    bool chooses = ir_is(value, LLVMPHI) || ir_is(value, LLVMSelect);
    bool is_lane = ir_is(value, LLVMInsertElement) || ir_is(value, LLVMShuffleVector);
    for (int i = ir_is(value, LLVMSelect); i < LLVMGetNumOperands(value); i++)
        if (is_unknowable(known, LLVMGetOperand(value, i), depth + 1) != (chooses || is_lane))
            return !(chooses || is_lane);
    return chooses || is_lane;
}

/* Whether no compiler can know the value on any path: it depends on an argument, an id or memory
 * that is not the work-item's own. In doubt, and in cycles, the answer is no. */
static bool is_unknowable(struct value_map *known, LLVMValueRef value, unsigned depth)
{
    static char yes, no;
    if (LLVMIsAArgument(value))
        return true;
    if (!LLVMIsAInstruction(value) || depth > MAX_DEPTH)
        return false;
    if (!value_map_get(known, value)) {
        value_map_put(known, value, &no);
        value_map_put(known, value, judge(known, value, depth) ? &yes : &no);
    }
    return value_map_get(known, value) == &yes;
}

/* A function that stays out of line has no launch block, so it takes the high bits of the size of
 * dynamic local memory. */
LLVMValueRef nvptx_build_zero(const struct pass_state *state, LLVMValueRef function)
{
    struct unit *unit = state->unit;
    LLVMBuilderRef b = unit_before(unit, ir_body_start(function));
    if (function == state->kernel)
        return gpu_load_launch(unit, function, offsetof(struct launch_block, zero), 32);
    LLVMTypeRef type = LLVMFunctionType(LLVMInt32TypeInContext(unit->context), NULL, 0, false);
    char text[] = "{ .reg .b32 t; mov.u32 t, %dynamic_smem_size; shr.u32 $0, t, 30; }";
    char constraints[] = "=r";
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         false, false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(b, type, code, NULL, 0, "");
}

LLVMValueRef nvptx_hide(LLVMBuilderRef b, LLVMValueRef value, LLVMValueRef zero)
{
    LLVMTypeRef type = LLVMTypeOf(value), bits = ir_integers_like(type, ir_element_bits(type));
    zero = ir_broadcast(b, LLVMBuildIntCast2(b, zero, ir_element(bits), false, ""), bits);
    return LLVMBuildBitCast(b, LLVMBuildXor(b, LLVMBuildBitCast(b, value, bits, ""), zero, ""),
                            type, "");
}

void nvptx_hide_constants(struct pass_state *state, LLVMValueRef function)
{
    struct value_map known = {0};
    LLVMValueRef zero = NULL;
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (!is_approximate(instruction))
            continue;
        /* Of a division, only the divisor goes through the approximation. */
        unsigned last = LLVMGetNumArgOperands(instruction) - 1;
        LLVMValueRef operand = LLVMGetOperand(instruction, last);
        LLVMTypeRef type = LLVMTypeOf(operand);
        if (!ir_element_bits(type) || is_unknowable(&known, operand, 0))
            continue;
        if (!zero)
            zero = nvptx_build_zero(state, function);
        LLVMSetOperand(instruction, last,
                       nvptx_hide(unit_before(state->unit, instruction), operand, zero));
    }
    value_map_finish(&known);
}

LLVMValueRef nvptx_build_assembly(LLVMBuilderRef b, const char *text, const char *constraints,
                                  LLVMValueRef *args, unsigned count)
{
    LLVMTypeRef types[] = {LLVMTypeOf(args[0]), LLVMTypeOf(args[0]), LLVMTypeOf(args[0])};
    LLVMTypeRef type = LLVMFunctionType(types[0], types, count, false);
    LLVMValueRef code =
        LLVMGetInlineAsm(type, (char *)text, strlen(text), (char *)constraints, strlen(constraints),
                         false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(b, type, code, args, count, "");
    shim_mark_pure_call(call);
    return call;
}

LLVMValueRef nvptx_build_reciprocal(LLVMBuilderRef b, LLVMValueRef divisor)
{
    return ir_call(b, "llvm.nvvm.rcp.approx.ftz.f", LLVMTypeOf(divisor), &divisor, 1);
}

/* Scales both operands if the divisor or its reciprocal is subnormal, as div.full and div.approx
 * do. Those are not used, because the assembler merges their last product with a following one by a
 * power of two, which changes a subnormal result in the variants that know that factor. */
static LLVMValueRef select_divide(const struct pass_state *state, LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(state->unit, call);
    LLVMValueRef x = LLVMGetOperand(call, 0), y = LLVMGetOperand(call, 1);
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef size = ir_intrinsic(b, "llvm.fabs", &y, 1), scale = LLVMConstReal(type, 1);
    if (!state->settings.flush_denormals)
        scale = LLVMBuildSelect(
            b, LLVMBuildFCmp(b, LLVMRealOLT, size, LLVMConstReal(type, 0x1p-126), ""),
            LLVMConstReal(type, 0x1p24), scale, "");
    if (!state->settings.relaxed_maths)
        scale = LLVMBuildSelect(
            b, LLVMBuildFCmp(b, LLVMRealOGT, size, LLVMConstReal(type, 0x1p126), ""),
            LLVMConstReal(type, 0.25), scale, "");
    LLVMValueRef reciprocal = nvptx_build_reciprocal(b, LLVMBuildFMul(b, y, scale, ""));
    return LLVMBuildFMul(b, LLVMBuildFMul(b, x, scale, ""), reciprocal, "");
}

/* cvt saturates by itself, but gives 0 for NaN only between 32-bit types. LLVM's plain conversion
 * becomes cvt too, unless the code generator first finds a shortcut that is right only in range. */
static LLVMValueRef select_conversion(const struct pass_state *state, LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(state->unit, call);
    LLVMValueRef x = LLVMGetOperand(call, 0);
    LLVMTypeRef type = LLVMTypeOf(call);
    bool from_double = ir_element_bits(LLVMTypeOf(x)) == 64, to_long = ir_element_bits(type) == 64;
    char name[32];
    snprintf(name, sizeof name, "llvm.nvvm.%c2%s%s.rz", from_double ? 'd' : 'f',
             ir_calls(call, "llvm.fptoui.") ? "u" : "", to_long ? "ll" : "i");
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef lane = ir_lane(b, x, i);
        if (!from_double)
            lane = LLVMBuildFPCast(b, lane, LLVMFloatTypeInContext(state->unit->context), "");
        result = ir_with_lane(b, result, i, ir_call(b, name, ir_element(type), &lane, 1));
    }
    if (!from_double && !to_long)
        return result;
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, x, x, ""), LLVMConstNull(type), result,
                           "");
}

void nvptx_select_maths(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (nvptx_is_division(instruction))
            ir_replace(instruction, select_divide(state, instruction));
        else if ((ir_calls(instruction, "llvm.fptosi.sat.") ||
                  ir_calls(instruction, "llvm.fptoui.sat.")) &&
                 ir_element_bits(LLVMTypeOf(instruction)) >= 32 &&
                 !LLVMIsAConstant(LLVMGetOperand(instruction, 0)))
            ir_replace(instruction, select_conversion(state, instruction));
    }
}
