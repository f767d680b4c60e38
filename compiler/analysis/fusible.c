#include "compiler/analysis/fusible.h"

#include "compiler/analysis/describe.h"
#include "compiler/analysis/grouping.h"

enum {
    /* In instructions. A larger kernel spends its time computing, and is slow to compile. */
    LARGEST_FUSIBLE = 3000
};

const char *fusible_find_obstacle(struct summaries *summaries, LLVMValueRef kernel)
{
    const struct summary *summary = summary_of(summaries, kernel);
    if (summary->inlined_size > LARGEST_FUSIBLE)
        return "it is too large";
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        enum arg_kind kind = describe_arg_kind(kernel, i);
        if (kind != ARG_BUFFER && kind != ARG_VALUE)
            return "it has an image, a sampler or local memory";
    }
    struct grouping grouping = grouping_of(summaries, kernel);
    if (summary->communicates || grouping.cooperates)
        return "its work-items may communicate";
    if (summary->prints || summary->uses_variables || grouping.is_bound)
        return "it prints, or has program-scope variables or assembly";
    return NULL;
}

bool fusible_has_loop(LLVMValueRef kernel)
{
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    bool found = shim_loop_at(analysis, 0);
    shim_analysis_destroy(analysis);
    return found;
}
