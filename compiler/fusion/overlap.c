/* Proves that members exchange data only within a work-item.
 * Safe because conditions are ignored, and a use of a buffer that has no formula counts as one of
 * the whole buffer, so no access is taken to be smaller than it is. */
#include <stdlib.h>

#include "compiler/fusion/fusion.h"
#include "compiler/workgroup/footprint.h"

enum {
    SEARCH_BUDGET = 1000, /* differences of ids that are tried for one pair of accesses */
    MOST_ACCESSES = 1024,
};

/* ---- Two accesses ---- */

/* One id: what it adds to an offset, and how far two work-items can differ in it. */
struct axis {
    int64_t step, span;
};

struct search {
    struct axis axes[ID_COUNT]; /* the largest step first */
    unsigned count;
    int budget;
};

static int by_falling_step(const void *a, const void *b)
{
    int64_t first = ((const struct axis *)a)->step, second = ((const struct axis *)b)->step;
    return (first < second) - (first > second);
}

/* Whether two work-items that differ in the ids from `first` on, or `differ` already, can have
 * offsets that are from `low` to `high` apart. Those ids can make up at most `reach` bytes. */
static bool may_be_apart_by(struct search *search, unsigned first, int64_t reach, int64_t low,
                            int64_t high, bool differ)
{
    if (low > reach || high < -reach)
        return false;
    if (first == search->count)
        return differ;
    struct axis axis = search->axes[first];
    if (!axis.step)
        return true;
    reach -= axis.step * axis.span;
    int64_t from = (low - reach) / axis.step, to = (high + reach) / axis.step;
    for (int64_t d = from < -axis.span ? -axis.span : from; d <= to && d <= axis.span; d++)
        if (--search->budget < 0 || may_be_apart_by(search, first + 1, reach, low - d * axis.step,
                                                    high - d * axis.step, differ || d))
            return true;
    return false;
}

bool accesses_may_meet(const struct fusion *fusion, const struct access *a, const struct access *b)
{
    struct search search = {.budget = SEARCH_BUDGET};
    int64_t distance = (int64_t)b->steps[ID_NONE] - a->steps[ID_NONE], reach = 0;
    if (!a->size || !b->size)
        return true;
    for (unsigned id = ID_LOCAL; id < ID_COUNT; id++) {
        unsigned d = (id - ID_LOCAL) % 3;
        uint64_t size = id < ID_GROUP ? fusion->group[d] : fusion->global[d] / fusion->group[d];
        struct axis axis = {llabs(a->steps[id]), (int64_t)size - 1};
        if (!axis.span)
            continue;
        reach += axis.step * axis.span;
        /* Offsets are known only modulo 2^32. */
        if (a->steps[id] != b->steps[id] ||
            reach + llabs(distance) + a->size + b->size > UINT32_MAX)
            return true;
        search.axes[search.count++] = axis;
    }
    qsort(search.axes, search.count, sizeof *search.axes, by_falling_step);
    return may_be_apart_by(&search, 0, reach, distance - a->size + 1, distance + b->size - 1,
                           false);
}

/* ---- A member's accesses ---- */

/* Returns false unless the offset depends on nothing but the ids. */
static bool find_steps(LLVMValueRef buffer, struct access *access)
{
    LLVMValueRef instruction = access->instruction;
    LLVMTargetDataRef data =
        LLVMGetModuleDataLayout(LLVMGetGlobalParent(LLVMGetParamParent(buffer)));
    struct address address = address_of(data, ir_address(instruction), NEAR_REACH);
    struct footprint_access formula;
    if (!footprint_expand(buffer, &address, NULL, &formula))
        return false;
    for (unsigned i = 0; i < formula.term_count; i++) {
        const struct footprint_term *term = &formula.terms[i];
        if (term->variable_count)
            return false;
        access->steps[term->id] = (int32_t)((uint32_t)access->steps[term->id] + term->factor);
    }
    access->size = LLVMStoreSizeOfType(data, ir_access_type(instruction));
    return true;
}

static void note_buffer(struct fusion *fusion, LLVMValueRef buffer, struct binding binding)
{
    struct value_list list = {0};
    size_t before = fusion->accesses.size;
    bool is_known = footprint_list_accesses(buffer, &list);
    for (size_t i = 0; is_known && i < list.count; i++) {
        struct access access = {list.items[i], fusion->count, binding,
                                .writes = ir_is(list.items[i], LLVMStore)};
        is_known = find_steps(buffer, &access);
        buffer_append(&fusion->accesses, &access, sizeof access);
    }
    value_list_finish(&list);
    if (is_known || fusion->accesses.failed)
        return;
    struct access whole = {NULL, fusion->count, binding,
                           .writes = pointer_is_written_or_escapes(buffer)};
    buffer_truncate(&fusion->accesses, before);
    buffer_append(&fusion->accesses, &whole, sizeof whole);
}

/* The range may have grown, so earlier pairs are checked again. */
const char *fusion_check_next(struct fusion *fusion)
{
    const struct member *member = &fusion->members[fusion->count];
    for (unsigned i = 0; i < LLVMCountParams(member->function); i++) {
        LLVMValueRef param = LLVMGetParam(member->function, i);
        if (footprint_is_buffer(param))
            note_buffer(fusion, param, member->job->bindings[i]);
    }
    size_t count;
    const struct access *all = fusion_accesses(fusion, &count);
    if (fusion->accesses.failed || count > MOST_ACCESSES)
        return "there are too many accesses";
    for (const struct access *b = all; b < all + count; b++)
        for (const struct access *a = all; a->member < b->member; a++)
            if (a->binding.param == b->binding.param && (a->writes || b->writes) &&
                accesses_may_meet(fusion, a, b))
                return "a work-item may touch what another one writes in a neighbouring launch";
    return NULL;
}
