/* Linking, and what makes a module an executable. */
#include <llvm-c/Linker.h>
#include <string.h>

#include "base/record.h"
#include "specialize/compiler/analysis/builtin.h"
#include "specialize/compiler/analysis/describe.h"
#include "specialize/compiler/analysis/strings.h"
#include "specialize/compiler/frontend/frontend.h"
#include "specialize/compiler/frontend/settings.h"

static LLVMModuleRef read_input(struct unit *unit, struct bytes bitcode)
{
    LLVMModuleRef module = unit_read(unit, bitcode);
    if (!module)
        return NULL;
    if (!starts_with(LLVMGetTarget(module), "spir64"))
        unit_fail(unit, "the binary holds IR for '%s'", LLVMGetTarget(module));
    else if (unit_verify(unit, module))
        return module;
    LLVMDisposeModule(module);
    return NULL;
}

bool frontend_link(const struct job *job, struct unit *unit)
{
    for (size_t i = 0; i < job->input_count; i++) {
        LLVMModuleRef input = read_input(unit, job->inputs[i]);
        if (!input)
            return false;
        if (!unit->module)
            unit->module = input;
        else if (LLVMLinkModules2(unit->module, input))
            return unit_fail(unit, "the programs cannot be linked");
    }
    if (!unit->module)
        return unit_fail(unit, "there is nothing to link");
    settings_record(job, unit);
    return true;
}

/* Functions that no kernel reaches may use what is undefined. */
static bool drop_unreachable(struct unit *unit)
{
    FOR_EACH_FUNCTION (function, unit->module) {
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function,
                           is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
    }
    FOR_EACH_GLOBAL (variable, unit->module) {
        if (!LLVMIsDeclaration(variable))
            LLVMSetLinkage(variable, LLVMInternalLinkage);
    }
    return unit_run_passes(unit, "globaldce", NULL);
}

static void check_definitions(struct unit *unit)
{
    FOR_EACH_FUNCTION (function, unit->module) {
        struct builtin builtin = builtin_of(function);
        if (LLVMIsDeclaration(function) && builtin.kind == BUILTIN_NONE &&
            !LLVMGetIntrinsicID(function))
            unit_fail(unit, "undefined function '%s'",
                      *builtin.name ? builtin.name : ir_name(function));
    }
    FOR_EACH_GLOBAL (variable, unit->module) {
        if (LLVMIsDeclaration(variable))
            unit_fail(unit, "undefined variable '%s'", ir_name(variable));
        else if (ir_space(variable) == SPACE_GLOBAL && !LLVMIsGlobalConstant(variable))
            unit_fail(unit, "program-scope variable '%s' must be in the constant address space",
                      ir_name(variable));
    }
}

bool frontend_finish_executable(struct unit *unit, struct buffer *result)
{
    if (!drop_unreachable(unit))
        return false;
    check_definitions(unit);

    struct summaries summaries = {0};
    FOR_EACH_FUNCTION (function, unit->module) {
        if (!is_kernel(function))
            continue;
        LLVMValueRef recursive = summary_of(&summaries, function)->recursive;
        if (recursive)
            unit_fail(unit, "kernel '%s' reaches recursive function '%s'", ir_name(function),
                      ir_name(recursive));
        if (unit->failed)
            continue;
        size_t opened = record_open(result, RESULT_KERNEL);
        describe_kernel(&summaries, function, result);
        record_close(result, opened);
    }
    summaries_finish(&summaries);
    if (!unit->failed)
        strings_publish(unit->module, result);
    return !unit->failed;
}
