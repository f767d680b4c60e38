#include "specialize/policy.h"

enum {
    FIRST_WINDOW = 8,
    WINDOW_DOUBLINGS = 7,
    SHORTEST_WINDOW = 4,
    WINDOW_NS = 100000000, /* ends a window of slow launches early */
    TYPICAL_COMPILE_NS = 200000000,
};

/* What wired values typically save of a launch, and how many more launches to expect for each one
 * seen. Together: compile once the kernel has run for as long as a compile takes. */
static const double expected_saving = 0.25, expected_launches_per_seen = 4;

/* An application that has been run twice has had its chance to pass the test. Asking more of it
 * keeps noise in the timing from starting a compile in some later run. */
static const double settled_margin = 4;

bool policy_is_steady(uint64_t count, uint64_t launches)
{
    return count * 5 > launches * 4;
}

bool policy_review_due(uint64_t launches, unsigned reviews, uint64_t launch_ns)
{
    unsigned doublings = reviews < WINDOW_DOUBLINGS ? reviews : WINDOW_DOUBLINGS;
    return launches >= (uint64_t)FIRST_WINDOW << doublings ||
           (launches >= SHORTEST_WINDOW && launches * launch_ns >= WINDOW_NS);
}

struct decision policy_decide(const struct evidence *evidence)
{
    if (!evidence->launch_ns)
        return (struct decision){false, "no launch has been timed yet"};
    double cost = evidence->compile_ns ? (double)evidence->compile_ns : TYPICAL_COMPILE_NS;
    double saving = (double)evidence->steady_launches * expected_launches_per_seen *
                    (double)evidence->launch_ns * expected_saving;
    if (saving < cost * (evidence->earlier_runs >= 2 ? settled_margin : 1))
        return (struct decision){false, "too few launches with these values to repay a compile"};
    return (struct decision){true, "these values are steady, and enough launches can be expected"};
}
