#include "specialize/learner.h"

#include <stdlib.h>

#include "specialize/policy.h"

/* A value that changes with every phase would use up the variants, and leave none for the values
 * that stay. */
enum {
    MAX_PHASES = 3
};

bool learner_init(struct learner *learner, const struct kernel_signature *kernel, unsigned allowed,
                  const struct recall *earlier)
{
    *learner = (struct learner){.earlier_runs = earlier->runs};
    slots_find(kernel, allowed, &learner->slots);
    learner->wants_timing = learner->slots.count > 0;
    learner->states = calloc(learner->slots.count + 1, sizeof *learner->states);
    for (unsigned i = 0; learner->states && i < learner->slots.count; i++) {
        const struct slot *slot = &learner->slots.at[i];
        const struct recalled_values *values = recall_slot(earlier, slot->arg, slot->offset);
        if (values)
            learner->states[i].earlier = *values;
    }
    return learner->states != NULL;
}

/* Closes the window. Returns the steady slots, and in `changed` those with a new steady value. */
static uint64_t close_window(struct learner *learner, uint64_t *changed)
{
    uint64_t steady = 0, value;
    for (unsigned i = 0; i < learner->slots.count; i++) {
        struct slot_state *state = &learner->states[i];
        if (policy_is_steady(tally_top(&state->window, &value), learner->window_launches)) {
            if (!state->phases || value != state->steady_value) {
                *changed |= UINT64_C(1) << i;
                state->phases++;
                state->steady_value = value;
            }
            if (state->phases <= MAX_PHASES)
                steady |= UINT64_C(1) << i;
        }
        tally_merge(&state->run, &state->window);
        state->window = (struct tally){0};
    }
    return steady;
}

static void review(struct learner *learner)
{
    uint64_t changed = 0, steady = slots_useful(&learner->slots, close_window(learner, &changed));
    /* Slots that drop out take nothing from the record of those that stay. */
    if (steady & (changed | ~learner->steady))
        learner->steady_launches = 0;
    learner->steady = steady;
    learner->steady_launches += learner->window_launches;
    learner->window_launches = 0;
    learner->reviews++;
    learner->wants_timing = true;

    struct decision decision = {false, "no value is the same in four launches out of five"};
    if (steady)
        decision = policy_decide(&(struct evidence){learner->steady_launches, learner->launch_ns,
                                                    learner->compile_ns, learner->earlier_runs});
    learner->chosen = decision.compile ? steady : 0;
    learner->verdict = decision.reason;
}

uint64_t learner_observe(struct learner *learner, const struct launch *launch, const char **reason)
{
    uint64_t values[MAX_SLOTS], recurring = 0, current = 0;
    if (!learner->slots.count)
        return 0;
    slots_read(&learner->slots, launch, values);
    for (unsigned i = 0; i < learner->slots.count; i++) {
        struct slot_state *state = &learner->states[i];
        tally_add(&state->window, values[i], 1);
        recurring |= (uint64_t)recalled_among(&state->earlier, values[i]) << i;
        current |= (uint64_t)(values[i] == state->steady_value) << i;
    }
    /* A launch that departs from the chosen values is an exception, or the start of a new phase;
     * neither is a reason for a variant with the values that happen to remain. */
    uint64_t chosen = learner->chosen & ~current ? 0 : learner->chosen;
    *reason = chosen & ~recurring ? learner->verdict : "an earlier run had these values too";

    learner->launches++;
    if (policy_review_due(++learner->window_launches, learner->reviews, learner->launch_ns))
        review(learner);
    return slots_useful(&learner->slots, recurring | chosen);
}

void learner_summarize(const struct learner *learner, struct recall *run)
{
    for (unsigned i = 0; i < learner->slots.count; i++) {
        struct tally whole = learner->states[i].run;
        uint64_t value;
        tally_merge(&whole, &learner->states[i].window);
        if (policy_is_steady(tally_top(&whole, &value), learner->launches))
            run->slots[run->slot_count++] = (struct recalled_values){
                learner->slots.at[i].arg, learner->slots.at[i].offset, 1, {value}};
    }
}
