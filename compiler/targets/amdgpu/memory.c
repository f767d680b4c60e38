/* AMDGPU's address spaces and memory model.
 *
 * Programs are laid out with 64-bit pointers whose NULL is 0. AMDGPU's private and local pointers
 * have 32 bits, and 0 is a valid address. Its flat pointers are as the program expects, so they are
 * used instead, and LLVM narrows each access again whose origin it can see. */
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/llvm/machine.h"
#include "compiler/targets/amdgpu/amdgpu.h"

/* This prefix identifies variables of local memory once their pointers have become flat. */
static const char local_prefix[] = "local_";

static bool is_local_pointer(LLVMValueRef value)
{
    return ir_is_pointer(value) && ir_space(value) == SPACE_LOCAL;
}

/* Whether the instruction shows the size of a `local` pointer, or the bits of one. */
static bool exposes_local_pointer(LLVMValueRef instruction)
{
    LLVMTypeRef laid_out = ir_address(instruction)          ? ir_access_type(instruction)
                           : ir_is(instruction, LLVMAlloca) ? LLVMGetAllocatedType(instruction)
                           : ir_is(instruction, LLVMGetElementPtr)
                               ? LLVMGetGEPSourceElementType(instruction)
                               : NULL;
    if (laid_out && ir_holds_pointer(laid_out, 1 << SPACE_LOCAL))
        return true;
    if (ir_is(instruction, LLVMIntToPtr))
        return is_local_pointer(instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (is_local_pointer(operand) &&
            (LLVMIsAConstantPointerNull(operand) || ir_is(instruction, LLVMPtrToInt)))
            return true;
    }
    return false;
}

static bool exposes_local_pointers(LLVMModuleRef module)
{
    FOR_EACH_GLOBAL (variable, module) {
        if (ir_holds_pointer(LLVMGlobalGetValueType(variable), 1 << SPACE_LOCAL))
            return true;
    }
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_INSTRUCTION (instruction, function) {
            if (exposes_local_pointer(instruction))
                return true;
        }
    }
    return false;
}

/* ROCm's library spells out the space of every pointer, and has all its functions for flat ones.
 * Those that are left by now take one pointer, as their last parameter. */
static void requalify_pointers(LLVMModuleRef module, const unsigned *spaces)
{
    FOR_EACH_FUNCTION (function, module) {
        struct builtin builtin = builtin_of(function);
        const char *name = ir_name(function), *pointer = strchr(builtin.params, 'P');
        if (builtin.kind != BUILTIN_PLAIN || !pointer)
            continue;
        bool qualified = starts_with(pointer, "PU3AS");
        unsigned space = qualified ? pointer[strlen("PU3AS")] - '0' : SPACE_PRIVATE;
        struct buffer renamed = {0};
        buffer_printf(&renamed, "next%.*sPU3AS%u%s", (int)(pointer - name), name,
                      spaces[space % SPACE_COUNT], pointer + (qualified ? strlen("PU3AS1") : 1));
        builtin_redirect(function, buffer_text(&renamed));
        buffer_finish(&renamed);
    }
    /* The renaming takes two steps, because one function's new name may be another's old one. */
    FOR_EACH_FUNCTION (function, module) {
        if (!LLVMIsDeclaration(function) || !starts_with(ir_name(function), "next_Z"))
            continue;
        char *name = string_format("%s", ir_name(function) + strlen("next"));
        ir_rename(function, name);
        free(name);
    }
}

void amdgpu_remap_pointers(struct pass_state *state)
{
    LLVMModuleRef module = state->unit->module;
    const unsigned spaces[SPACE_COUNT] = {
        [SPACE_PRIVATE] = AMDGPU_FLAT,
        [SPACE_GLOBAL] = AMDGPU_GLOBAL,
        [SPACE_CONSTANT] = AMDGPU_CONSTANT,
        [SPACE_LOCAL] = exposes_local_pointers(module) ? AMDGPU_FLAT : AMDGPU_LOCAL,
        [SPACE_GENERIC] = AMDGPU_FLAT,
    };
    FOR_EACH_GLOBAL (variable, module)
        ir_rename(variable, ir_space(variable) == SPACE_LOCAL ? local_prefix : "variable_");
    shim_remap_address_spaces(module, spaces, SPACE_COUNT);
    state->kernel = LLVMGetNamedFunction(module, TARGET_ENTRY);
    requalify_pointers(module, spaces);
}

static void place_local_variable(LLVMModuleRef module, LLVMValueRef flat)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(flat);
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(module, type, "lds_", AMDGPU_LOCAL);
    LLVMSetAlignment(variable, LLVMGetAlignment(flat));
    if (!LLVMIsDeclaration(flat)) {
        LLVMSetInitializer(variable, LLVMGetUndef(type));
        LLVMSetLinkage(variable, LLVMInternalLinkage);
    }
    LLVMReplaceAllUsesWith(flat, LLVMConstAddrSpaceCast(variable, LLVMTypeOf(flat)));
    LLVMDeleteGlobal(flat);
}

/* Lifetime markers let variables share stack space, but only if they name the alloca itself. */
static void move_lifetime(struct unit *unit, LLVMValueRef mark, LLVMValueRef variable)
{
    LLVMTypeRef type = LLVMTypeOf(variable);
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(unit->module, LLVMGetIntrinsicID(ir_callee(mark)), &type, 1);
    ir_call_function(unit_before(unit, mark), function,
                     (LLVMValueRef[]){LLVMGetOperand(mark, 0), variable}, 2);
    LLVMInstructionEraseFromParent(mark);
}

static void place_private_variable(struct unit *unit, LLVMValueRef flat)
{
    LLVMBuilderRef b = unit_before(unit, flat);
    LLVMValueRef variable =
        LLVMBuildArrayAlloca(b, LLVMGetAllocatedType(flat), LLVMGetOperand(flat, 0), "");
    LLVMSetAlignment(variable, LLVMGetAlignment(flat));
    FOR_EACH_USE (use, flat) {
        if (ir_calls(LLVMGetUser(use), "llvm.lifetime."))
            move_lifetime(unit, LLVMGetUser(use), variable);
    }
    LLVMValueRef after = flat;
    while (ir_is(after, LLVMAlloca))
        after = LLVMGetNextInstruction(after);
    ir_replace(flat,
               LLVMBuildAddrSpaceCast(unit_before(unit, after), variable, LLVMTypeOf(flat), ""));
}

/* A kernel reads structs where the runtime has put its arguments. They are never written. */
static void place_struct_arguments(struct pass_state *state)
{
    struct unit *unit = state->unit;
    LLVMValueRef old = state->kernel;
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *types = allocate(count, sizeof *types);
    for (unsigned i = 0; i < count; i++)
        types[i] = ir_byval_type(old, i) ? LLVMPointerTypeInContext(unit->context, AMDGPU_CONSTANT)
                                         : LLVMTypeOf(LLVMGetParam(old, i));
    LLVMValueRef kernel = state->kernel = ir_change_params(old, types, count);
    free(types);

    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = ir_byval_type(old, i);
        if (!type)
            continue;
        LLVMAddAttributeAtIndex(
            kernel, i + 1,
            LLVMCreateTypeAttribute(unit->context, ir_attribute_kind("byref"), type));
        ir_add_attribute(kernel, i + 1, "align", size_max(ir_param_alignment(old, i), 1));
        LLVMValueRef param = LLVMGetParam(old, i);
        LLVMReplaceAllUsesWith(
            param, LLVMBuildAddrSpaceCast(unit_before(unit, ir_body_start(kernel)),
                                          LLVMGetParam(kernel, i), LLVMTypeOf(param), ""));
    }
    LLVMDeleteFunction(old);
}

void amdgpu_place_variables(struct pass_state *state)
{
    struct unit *unit = state->unit;
    FOR_EACH_GLOBAL (variable, unit->module) {
        if (starts_with(ir_name(variable), local_prefix) && ir_space(variable) != SPACE_LOCAL)
            place_local_variable(unit->module, variable);
    }
    struct value_list variables = {0};
    FOR_EACH_FUNCTION (function, unit->module) {
        FOR_EACH_INSTRUCTION (instruction, function) {
            if (ir_is(instruction, LLVMAlloca))
                value_list_add(&variables, instruction);
        }
    }
    for (size_t i = 0; i < variables.count; i++)
        place_private_variable(unit, variables.items[i]);
    value_list_finish(&variables);
    place_struct_arguments(state);
}

static const char group_scope[] = "workgroup", device_scope[] = "agent";

static bool is_atomic(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMAtomicRMW) || ir_is(instruction, LLVMAtomicCmpXchg);
}

/* The intrinsic only makes work-items meet; the fences make each see what the others wrote. */
void amdgpu_build_barrier(struct unit *unit, const char *intrinsic, const char *scope)
{
    LLVMBuilderRef b = unit->builder;
    machine_set_scope(LLVMBuildFence(b, LLVMAtomicOrderingRelease, false, ""), scope);
    ir_call(b, intrinsic, LLVMVoidTypeInContext(unit->context), NULL, 0);
    machine_set_scope(LLVMBuildFence(b, LLVMAtomicOrderingAcquire, false, ""), scope);
}

/* LLVM drops the instruction where the largest group is one wave. */
static void lower_barrier(struct unit *unit, LLVMValueRef call, const char *scope)
{
    unit_before(unit, call);
    amdgpu_build_barrier(unit, "llvm.amdgcn.s.barrier", scope);
    LLVMInstructionEraseFromParent(call);
}

void amdgpu_lower_synchronization(struct pass_state *state)
{
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        if (ir_is(instruction, LLVMFence))
            machine_set_scope(instruction, shim_is_single_thread_fence(instruction) ? group_scope
                                                                                    : device_scope);
        else if (is_atomic(instruction))
            machine_set_scope(instruction, device_scope);
        else if (builtin_among(&builtin, "barrier work_group_barrier"))
            lower_barrier(state->unit, instruction,
                          strstr(builtin.params, "memory_scope") ? device_scope : group_scope);
    }
}

/* Atomics were sequentially consistent only to keep the optimizer from moving accesses across them.
 * The code generator would flush caches around each. The order that a program asks for is in its
 * fences. */
void amdgpu_relax_atomics(struct pass_state *state)
{
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (is_atomic(instruction))
            machine_relax(instruction);
    }
}
