#include "compiler/passes/pass.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

static bool may_go_on(const struct pass_state *state)
{
    return !state->unit->failed && !state->declined;
}

static bool is_wanted(const struct pass_state *state, const struct pass *pass)
{
    if (state->controls.skip && list_has_word(state->controls.skip, pass->name))
        return false;
    if (pass->assumes && pass->assumes & ~state->key->assumed)
        return false;
    return !pass->when || pass->when(state);
}

static void carry_out(struct pass_state *state, const struct pass *pass)
{
    if (pass->run) {
        pass->run(state);
    } else if (pass->on_function) {
        FOR_EACH_FUNCTION (function, state->unit->module) {
            if (!LLVMIsDeclaration(function) && may_go_on(state))
                pass->on_function(state, function);
        }
    } else if (pass->llvm) {
        pass_run_llvm(state, pass->llvm);
    } else {
        passes_run(state, pass->table);
    }
}

bool pass_run(struct pass_state *state, const struct pass *pass)
{
    if (!may_go_on(state) || !is_wanted(state, pass))
        return may_go_on(state);

    const struct variant_key *key = state->key;
    uint64_t start = clock_now();
    state->key = pass->hides_key ? NULL : key;
    carry_out(state, pass);
    state->key = key;
    pass_log_time(state, pass->name, start);

    if (may_go_on(state) && state->controls.verify &&
        !unit_verify(state->unit, state->unit->module))
        unit_fail(state->unit, "the pass '%s' has left invalid IR", pass->name);
    if (may_go_on(state) && pass->dump)
        pass_dump_ir(state, pass->dump);
    return may_go_on(state);
}

bool passes_run(struct pass_state *state, const struct pass *table)
{
    while (table->name && pass_run(state, table))
        table++;
    return may_go_on(state);
}

void pass_run_llvm(struct pass_state *state, const char *pipeline)
{
    unit_run_passes(state->unit, pipeline, state->machine);
}

void pass_log_time(const struct pass_state *state, const char *what, uint64_t start)
{
    log_debug("%s: %s took %.3f ms", state->name, what, (double)(clock_now() - start) / 1e6);
}

bool pass_dumps(const struct pass_state *state)
{
    return state->controls.dump_stem && *state->controls.dump_stem;
}

void pass_dump(const struct pass_state *state, const char *ending, struct bytes contents)
{
    char *path =
        pass_dumps(state) ? string_format("%s%s", state->controls.dump_stem, ending) : NULL;
    if (path)
        file_write(path, contents);
    free(path);
}

void pass_dump_ir(const struct pass_state *state, const char *ending)
{
    if (!pass_dumps(state))
        return;
    char *text = LLVMPrintModuleToString(state->unit->module);
    pass_dump(state, ending, bytes_of_string(text));
    LLVMDisposeMessage(text);
}

bool is_optimized(const struct pass_state *state)
{
    return !state->settings.unoptimized;
}

bool has_relaxed_maths(const struct pass_state *state)
{
    return state->settings.relaxed_maths;
}
