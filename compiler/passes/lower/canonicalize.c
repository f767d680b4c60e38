#include "compiler/passes/lower/lower.h"

/* Inlining makes the summary more exact: a pointer that seemed hidden may now be in plain sight. */
void summarize_kernel(struct pass_state *state)
{
    struct summaries summaries = {0};
    const struct summary *summary = summary_of(&summaries, state->kernel);
    state->has_barrier = summary->has_barrier;
    state->communicates = summary->communicates;
    state->hidden_pointers = summary->hidden_pointers;
    state->hidden_constants = summary->hidden_constants;
    summaries_finish(&summaries);
}

static bool is_section(const struct pass_state *state)
{
    return state->is_section;
}

static bool prints(const struct pass_state *state)
{
    return state->prints;
}

static bool uses_variables(const struct pass_state *state)
{
    return state->uses_variables;
}

static bool optimizes_for_cpu(const struct pass_state *state)
{
    return !state->capabilities->is_gpu && !state->settings.unoptimized;
}

const struct pass canonicalize_passes[] = {
    /* These three come before inlining, which folds constants. */
    {"allow-infinities", .run = allow_infinities},
    {"safe-division", .on_function = make_division_safe},
    {"define-float-to-integer", .on_function = define_float_to_integer},
    {"inline", .run = inline_callees},
    {"hoist-queries", .run = hoist_queries},
    {"lower-sub-groups", .run = lower_sub_groups},
    {"infer-spaces", .run = infer_spaces_in_kernels},
    {"tag-generic-pointers", .run = tag_generic_pointers},
    {"answer-from-whole-range", .run = answer_from_whole_range, .when = is_section},
    {"lower-printf", .run = lower_printf, .when = prints},
    {"lower-variables", .run = lower_variables, .when = uses_variables},
    {"summarize", .run = summarize_kernel},
    {"lower-images", .run = lower_images},
    {"lower-simple-builtins", .on_function = lower_simple_builtins},
    {"lower-bit-fields", .on_function = lower_bit_fields},
    {"lower-integer-dots", .on_function = lower_integer_dots},
    {"lower-conversions", .on_function = lower_conversions},
    {"let-hashes-wrap", .on_function = let_hashes_wrap},
    {"use-fast-math", .on_function = use_fast_math},
    {"decide-contraction", .on_function = canonicalize_contraction},
    {"drop-fast-math", .run = drop_fast_math},
    {"lower-atomics", .run = lower_atomics},
    {"relax-volatile-reals", .run = relax_volatile_reals, .when = optimizes_for_cpu},
    {"copy-written-structs", .run = copy_written_structs},
    {"separate-memory", .run = separate_memory},
    {0},
};
