#include "specialize/profile/policy.h"

#include <math.h>

enum {
    FIRST_WINDOW = 8,
    WINDOW_DOUBLINGS = 7,
    SHORTEST_WINDOW = 4,
    WINDOW_NS = 100000000, /* ends a window of slow launches early */
    TYPICAL_COMPILE_NS = 200000000,
    ASSEMBLER_START_NS = 60000000,
    /* Shorter launches are bound by the cost of launching, on a GPU and on a CPU. */
    SHORTEST_RIVALLED_NS = 10000,
    SHORTEST_RIVALLED_ON_CORES_NS = 100000,
    /* An empty launch on a GPU is timed at about 4.5 us. Those little longer than that count if
     * they are many, since a batch of them does not wait for the host. */
    SHORTEST_FREQUENT_NS = 6000,
    FREQUENT_LAUNCHES = 1000, /* in one run */
    /* A watchdog allows about 2 s, and a bad rival can be 20 times slower than the champion. */
    LONGEST_WATCHED_NS = 100000000,
    LEAST_CHECKED_NS = 50000000,  /* in all, before the generic kernel is compiled for comparison */
    UNNOTICED_LOSS_NS = 10000000, /* in one run, over all kernels */
    LEAST_EXIT_WAIT_NS = 500000000,
};

/* For each launch seen, this many more are expected. With GAIN_OF_VALUES it means: compile once the
 * kernel has run for as long as a compile takes. */
static const double expected_launches_per_seen = 4;

/* An application that has been run a few times has had its chance to pass a test. The test is then
 * this much stricter, so that noise in the timing does not start a compile in some later run. */
static const double settled_margin = 4;

/* A compile that delays nothing is repaid by the runs to come, of which this many are expected. */
static const double expected_runs = 1000;

/* Each compile must be expected to save this much of the time of all the application's kernels. */
static const double least_saving = 0.005;

/* What a first round of rivals typically saves, on a GPU and on a CPU. */
static const double first_gain = 0.25, first_gain_on_cores = 0.15;
/* A later round is expected to bring half of what the one before did. If that brought nothing, the
 * hope that is left shrinks by this factor with each round. */
static const double fading = 5;
static const double gain_of_check = 0.05;

/* Beside the launches, compiles may take as long as those have; on cores that both use, this share
 * of each. */
static const double share_of_a_core = 0.1;

/* Of the launches' time, on a GPU and on a CPU, whose runs vary by more than that anyway. */
static const double tolerable_loss = 0.02, tolerable_loss_on_cores = 0.05;

/* ---- Values ---- */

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
    double cost = policy_compile_ns(evidence->compile_ns);
    double saving = (double)evidence->steady_launches * expected_launches_per_seen *
                    (double)evidence->launch_ns * GAIN_OF_VALUES;
    if (saving < cost * (evidence->earlier_runs >= 2 ? settled_margin : 1))
        return (struct decision){false, "too few launches with these values to repay a compile"};
    return (struct decision){true, "these values are steady, and enough launches can be expected"};
}

/* ---- What a compile is worth ---- */

double policy_compile_ns(uint64_t measured)
{
    return measured ? (double)measured : TYPICAL_COMPILE_NS;
}

uint64_t policy_background_compile_ns(uint64_t measured, bool assembles)
{
    uint64_t ns = (uint64_t)policy_compile_ns(measured);
    return assembles ? ns * 3 / 2 + ASSEMBLER_START_NS : ns;
}

double policy_worth(const struct stake *stake, double gain)
{
    return gain * stake->run_ns / policy_compile_ns(stake->compile_ns);
}

struct decision policy_values_pay(const struct stake *stake, uint64_t earlier_runs)
{
    double gain = GAIN_OF_VALUES / (earlier_runs >= LEARNING_RUNS / 2 ? settled_margin : 1);
    if (gain * stake->share < least_saving)
        return (struct decision){false, "the kernel has too small a share of the kernels' time"};
    if (policy_worth(stake, gain) * expected_runs < 1)
        return (struct decision){false, "the kernel runs too briefly to repay a compile"};
    return (struct decision){true, "the kernel's time repays a compile"};
}

/* ---- Rivals ---- */

bool policy_can_time(const struct expense *e)
{
    if (e->shared_cores)
        return e->launch_ns >= SHORTEST_RIVALLED_ON_CORES_NS;
    bool is_frequent = e->stake.run_ns >= FREQUENT_LAUNCHES * e->launch_ns;
    return e->launch_ns >= (is_frequent ? SHORTEST_FREQUENT_NS : SHORTEST_RIVALLED_NS);
}

bool policy_is_safe_to_race(bool has_watchdog, double launch_ns)
{
    return !has_watchdog || launch_ns <= LONGEST_WATCHED_NS;
}

double policy_gain_in_sight(const struct expense *e)
{
    double hope = (e->shared_cores ? first_gain_on_cores : first_gain) / pow(fading, e->rounds);
    return hope + (e->rounds ? fmax(0, e->last_gain) / 2 : 0);
}

static unsigned compiles_repaid(const struct expense *e, double gain)
{
    if (!policy_can_time(e) || !policy_is_safe_to_race(e->has_watchdog, e->launch_ns))
        return 0;
    double repaid = policy_worth(&e->stake, gain) * (e->age <= LEARNING_RUNS ? expected_runs : 1);
    return (unsigned)fmin(fmin(repaid, gain * e->stake.share / least_saving), UINT16_MAX);
}

unsigned policy_rivals_in_sight(const struct expense *e)
{
    return compiles_repaid(e, policy_gain_in_sight(e));
}

/* One trial of the generic kernel must not cost more than a tenth of the time so far. */
bool policy_checks_generic(const struct expense *e, double slowdown, double total_ns)
{
    return compiles_repaid(e, gain_of_check) && total_ns >= LEAST_CHECKED_NS &&
           (slowdown - 1) * e->launch_ns <= 0.1 * total_ns;
}

unsigned policy_affordable_in_run(const struct expense *e)
{
    double share = e->shared_cores ? fmin(1, share_of_a_core * e->shared_cores) : 1;
    double allowance = e->run_ns * share - e->run_compile_ns;
    return (unsigned)fmax(0, fmin(allowance / policy_compile_ns(e->stake.compile_ns), UINT16_MAX));
}

double policy_tolerable_loss(const struct expense *e, double saved_ns)
{
    return (e->shared_cores ? tolerable_loss_on_cores : tolerable_loss) * e->stake.run_ns +
           UNNOTICED_LOSS_NS * e->stake.share + saved_ns / 2;
}

/* On shared cores, compiles get no processor while the launches last, so lateness says nothing. */
bool policy_starts_without_late_rivals(const struct wait_for_rivals *wait)
{
    return !wait->shares_cores && wait->late < wait->ready && wait->run_launches >= FIRST_WINDOW &&
           wait->launches > wait->run_launches / 4;
}

/* ---- Exit ---- */

/* A twentieth of the run, or enough for a few compiles. Nothing if the kernels hardly count. */
uint64_t policy_exit_wait_ns(uint64_t lifetime_ns, uint64_t kernels_ns)
{
    if (kernels_ns < lifetime_ns / 50)
        return 0;
    return lifetime_ns / 20 > LEAST_EXIT_WAIT_NS ? lifetime_ns / 20 : LEAST_EXIT_WAIT_NS;
}
