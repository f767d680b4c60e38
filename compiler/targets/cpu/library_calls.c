/* Restates calls of built-in functions, of any width and address space, by calls of the library's
 * functions, which take no pointers and, but for the geometric ones, no vectors.
 * Needs: no later pass adds such a call.
 * Safe because OpenCL defines the vector forms lane by lane. */
#include <stdio.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/targets/cpu/library.h"
#include "compiler/vectorize/lanewise.h"

enum {
    MAX_ARGS = 3
};

struct builtin_call {
    struct unit *unit;
    LLVMBuilderRef b;
    const struct builtin *builtin;
    LLVMTypeRef type;
    LLVMValueRef args[MAX_ARGS];
    unsigned count;
};

/* Declares the library's function that has this name, without the width that some names state, and
 * these mangled parameters. */
static LLVMValueRef declare(struct unit *unit, const char *name, const char *params,
                            LLVMTypeRef type)
{
    int stem = (int)(starts_with(name, "convert_") ? strcspn(name, "123468") : strlen(name));
    const char *rest = name + stem + strspn(name + stem, "123468");
    struct buffer mangled = {0};
    buffer_printf(&mangled, "_Z%zu" CPU_LIBRARY_PREFIX "%.*s%s%s",
                  strlen(CPU_LIBRARY_PREFIX) + stem + strlen(rest), stem, name, rest, params);
    LLVMValueRef function = LLVMGetNamedFunction(unit->module, buffer_text(&mangled));
    if (!function) {
        function = LLVMAddFunction(unit->module, buffer_text(&mangled), type);
        shim_mark_pure(function);
    }
    buffer_finish(&mangled);
    return function;
}

/* Turns the first `count` mangled parameters into their elements: "Dv4_fS_i" into "ffi". Among
 * those that are not pointers, a substitution always repeats the parameter before it. */
static void mangle_elements(const char *params, unsigned count, char elements[MAX_ARGS + 1])
{
    for (unsigned i = 0; i < count && *params; i++) {
        bool repeats = *params == 'S' && i > 0;
        if (repeats || starts_with(params, "Dv"))
            params += strspn(params, "SDv0123456789") + strlen("_");
        elements[i] = *(repeats ? &elements[i - 1] : params++);
    }
}

LLVMValueRef cpu_call_library(struct unit *unit, const char *name, const char *params,
                              LLVMTypeRef type, const LLVMValueRef *args)
{
    LLVMTypeRef types[MAX_ARGS];
    unsigned count = strlen(params);
    for (unsigned i = 0; i < count; i++)
        types[i] = ir_element(LLVMTypeOf(args[i]));
    LLVMValueRef scalar =
        declare(unit, name, params, LLVMFunctionType(ir_element(type), types, count, false));
    return lanewise_call(unit, scalar, args, ir_lanes(type));
}

/* Passes only the first `count` arguments. */
static LLVMValueRef call_on_lanes(const struct builtin_call *call, const char *name, unsigned count,
                                  LLVMTypeRef type)
{
    char params[MAX_ARGS + 1] = "";
    mangle_elements(call->builtin->params, count, params);
    return cpu_call_library(call->unit, name, params, type, call->args);
}

static LLVMValueRef lane_by_lane(struct builtin_call *call)
{
    return call_on_lanes(call, call->builtin->name, call->count, call->type);
}

static LLVMValueRef geometric(struct builtin_call *call)
{
    LLVMTypeRef types[MAX_ARGS];
    for (unsigned i = 0; i < call->count; i++)
        types[i] = LLVMTypeOf(call->args[i]);
    LLVMValueRef function = declare(call->unit, call->builtin->name, call->builtin->params,
                                    LLVMFunctionType(call->type, types, call->count, false));
    return ir_call_function(call->b, function, call->args, call->count);
}

/* Truth is 1 in a scalar, and all ones in a vector's lane. */
static LLVMValueRef relation(struct builtin_call *call)
{
    LLVMValueRef truth =
        call_on_lanes(call, call->builtin->name, call->count, ir_integers_like(call->type, 32));
    return LLVMBuildIntCast2(call->b, LLVMBuildIsNotNull(call->b, truth, ""), call->type,
                             ir_is_vector(call->type), "");
}

/* The library has a function for each of the two results. */
static LLVMValueRef two_results(struct builtin_call *call)
{
    char name[sizeof call->builtin->name + sizeof "_second"];
    snprintf(name, sizeof name, "%s_second", call->builtin->name);
    unsigned inputs = call->count - 1;
    LLVMTypeRef type = builtin_among(call->builtin, "frexp lgamma_r remquo")
                           ? ir_integers_like(call->type, 32)
                           : call->type;
    LLVMValueRef first = call_on_lanes(call, call->builtin->name, inputs, call->type);
    LLVMValueRef store =
        LLVMBuildStore(call->b, call_on_lanes(call, name, inputs, type), call->args[inputs]);
    LLVMSetAlignment(store, ir_element_bits(type) / 8);
    return first;
}

static LLVMValueRef saturating(struct builtin_call *call)
{
    char name[sizeof "llvm.sadd.sat"];
    snprintf(name, sizeof name, "llvm.%c%.3s.sat", builtin_is_unsigned(call->builtin) ? 'u' : 's',
             call->builtin->name);
    return ir_intrinsic(call->b, name, call->args, 2);
}

static LLVMValueRef test_signs(struct builtin_call *call)
{
    LLVMBuilderRef b = call->b;
    LLVMTypeRef type = LLVMTypeOf(call->args[0]);
    LLVMValueRef signs =
        LLVMBuildBitCast(b, LLVMBuildICmp(b, LLVMIntSLT, call->args[0], LLVMConstNull(type), ""),
                         LLVMIntTypeInContext(call->unit->context, ir_lanes(type)), "");
    if (builtin_is(call->builtin, "all"))
        signs = LLVMBuildIsNull(b, LLVMBuildNot(b, signs, ""), "");
    return LLVMBuildZExt(b, LLVMBuildIsNotNull(b, signs, ""), call->type, "");
}

/* The last two arguments are the offset and the pointer. The aligned forms pad a 3-vector. */
static LLVMValueRef address_of_halves(struct builtin_call *call, LLVMTypeRef bits)
{
    LLVMValueRef offset = call->args[call->count - 2];
    unsigned stride = ir_lanes(bits);
    stride += stride == 3 && builtin_among(call->builtin, "vloada_* vstorea_*");
    LLVMValueRef index = LLVMBuildMul(call->b, offset, ir_integer(LLVMTypeOf(offset), stride), "");
    return LLVMBuildInBoundsGEP2(call->b, ir_element(bits), call->args[call->count - 1], &index, 1,
                                 "");
}

static LLVMValueRef load_halves(struct builtin_call *call)
{
    LLVMTypeRef bits = ir_integers_like(call->type, 16);
    LLVMValueRef load = LLVMBuildLoad2(call->b, bits, address_of_halves(call, bits), "");
    LLVMSetAlignment(load, sizeof(uint16_t));
    return cpu_call_library(call->unit, "from_half", "t", call->type, &load);
}

static LLVMValueRef store_halves(struct builtin_call *call)
{
    const char *mode = strstr(call->builtin->name, "_rt");
    char name[sizeof "to_half_rte"];
    snprintf(name, sizeof name, "to_half%s", mode ? mode : "_rte");
    LLVMTypeRef bits = ir_integers_like(LLVMTypeOf(call->args[0]), 16);
    LLVMValueRef halves = call_on_lanes(call, name, 1, bits);
    LLVMValueRef store = LLVMBuildStore(call->b, halves, address_of_halves(call, bits));
    LLVMSetAlignment(store, sizeof(uint16_t));
    return store;
}

static const struct {
    const char *names;
    LLVMValueRef (*build)(struct builtin_call *call);
} families[] = {
    {"cross dot distance length normalize fast_*", geometric},
    {"is* signbit", relation},
    {"fract frexp lgamma_r modf remquo sincos", two_results},
    {"add_sat sub_sat", saturating},
    {"any all", test_signs},
    {"vload*", load_halves},
    {"vstore*", store_halves},
    {"*", lane_by_lane},
};

static void restate(struct unit *unit, const struct builtin *builtin, LLVMValueRef instruction)
{
    struct builtin_call call = {.unit = unit,
                                .b = unit_before(unit, instruction),
                                .builtin = builtin,
                                .type = LLVMTypeOf(instruction)};
    for (; call.count < LLVMGetNumArgOperands(instruction) && call.count < MAX_ARGS; call.count++)
        call.args[call.count] = LLVMGetOperand(instruction, call.count);
    size_t family = 0;
    while (!builtin_among(builtin, families[family].names))
        family++;
    ir_replace(instruction, families[family].build(&call));
}

void cpu_restate_builtins(struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        struct builtin builtin = builtin_of(function);
        if (builtin.kind != BUILTIN_PLAIN)
            continue;
        FOR_EACH_USE (use, function)
            restate(state->unit, &builtin, LLVMGetUser(use));
        LLVMDeleteFunction(function);
    }
}
