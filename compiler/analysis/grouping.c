#include "compiler/analysis/grouping.h"

#include "compiler/analysis/assembly.h"
#include "compiler/analysis/builtin.h"

static void note_declaration(struct grouping *grouping, LLVMValueRef function)
{
    struct builtin builtin = builtin_of(function);
    switch (builtin.kind) {
    case BUILTIN_PLAIN:
    case BUILTIN_ATOMIC:
    case BUILTIN_IMAGE:
        break;
    case BUILTIN_WORK_ITEM:
        grouping->sees_groups |= !builtin_among(&builtin, "get_global_* get_work_dim");
        break;
    case BUILTIN_SUB_GROUP: /* lower_sub_groups() adds what depends on their size */
        grouping->sees_groups = true;
        break;
    case BUILTIN_BARRIER:
        grouping->is_bound |= !builtin_among(&builtin, "barrier work_group_barrier");
        break;
    default:
        grouping->is_bound |= !LLVMGetIntrinsicID(function);
    }
}

struct grouping grouping_of(struct summaries *summaries, LLVMValueRef kernel)
{
    const struct summary *summary = summary_of(summaries, kernel);
    struct grouping grouping = {.has_local_memory = summary->locals.count > 0};
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMValueRef param = LLVMGetParam(kernel, i);
        grouping.has_local_memory |=
            ir_is_pointer(param) && ir_space(param) == SPACE_LOCAL && LLVMGetFirstUse(param);
    }
    grouping.cooperates = grouping.has_local_memory || summary->has_barrier;

    struct walk walk = {0};
    walk_add(&walk, kernel);
    for (LLVMValueRef function; (function = walk_next(&walk));) {
        if (LLVMIsDeclaration(function))
            note_declaration(&grouping, function);
        FOR_EACH_INSTRUCTION (instruction, function) {
            if (ir_callee(instruction))
                walk_add(&walk, ir_callee(instruction));
            else
                grouping.is_bound |=
                    ir_is(instruction, LLVMCall) && !assembly_only_computes(instruction);
        }
    }
    walk_finish(&walk);
    return grouping;
}
