/* Moves `local` variables to dynamic memory if they exceed what a kernel may declare. See
 * devices/cuda/local_memory.h.
 * Needs: optimization is over, since it can tell variables apart but not parts of one array. */
#include "compiler/targets/nvptx/nvptx.h"
#include "devices/cuda/local_memory.h"

static size_t alignment_of(LLVMValueRef variable)
{
    return LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(LLVMGetGlobalParent(variable)),
                                          variable);
}

static size_t end_of(LLVMValueRef variable, size_t start)
{
    return start + LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(variable)),
                                     LLVMGlobalGetValueType(variable));
}

static void move(struct unit *unit, LLVMValueRef variable, LLVMValueRef memory, size_t start)
{
    LLVMReplaceAllUsesWith(variable, ir_byte_offset(unit->builder, memory, start));
    LLVMDeleteGlobal(variable);
}

static LLVMValueRef add_bytes(struct unit *unit, size_t count, const char *name,
                              enum address_space space)
{
    LLVMTypeRef type = LLVMArrayType(LLVMInt8TypeInContext(unit->context), count);
    return LLVMAddGlobalInAddressSpace(unit->module, type, name, space);
}

void nvptx_add_note(struct unit *unit, const char *name, size_t size)
{
    LLVMValueRef note = add_bytes(unit, size, name, SPACE_GLOBAL);
    LLVMSetInitializer(note, LLVMConstNull(LLVMGlobalGetValueType(note)));
}

void nvptx_move_local_variables(struct pass_state *state)
{
    struct unit *unit = state->unit;
    size_t declared = 0, strictest = MOVED_LOCAL_UNIT;
    LLVMValueRef of_arguments = NULL;
    FOR_EACH_GLOBAL (variable, unit->module) {
        if (ir_space(variable) != SPACE_LOCAL)
            continue;
        if (LLVMIsDeclaration(variable))
            of_arguments = variable;
        declared = end_of(variable, size_align(declared, alignment_of(variable)));
        strictest = size_max(strictest, alignment_of(variable));
    }
    if (declared <= STATIC_LOCAL_LIMIT)
        return;

    LLVMValueRef memory = add_bytes(unit, 0, "all_local_memory", SPACE_LOCAL);
    LLVMSetAlignment(memory, strictest);
    size_t end = 0;
    /* In this order there are hardly any gaps. */
    for (size_t alignment = strictest; alignment; alignment /= 2) {
        FOR_EACH_GLOBAL (variable, unit->module) {
            if (ir_space(variable) != SPACE_LOCAL || LLVMIsDeclaration(variable) ||
                alignment_of(variable) != alignment)
                continue;
            size_t start = size_align(end, alignment);
            end = end_of(variable, start);
            move(unit, variable, memory, start);
        }
    }
    end = size_align(end, MOVED_LOCAL_UNIT);
    if (of_arguments)
        move(unit, of_arguments, memory, end);
    nvptx_add_note(unit, MOVED_LOCAL_SYMBOL, end / MOVED_LOCAL_UNIT);
}
