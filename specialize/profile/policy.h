/* When values deserve a variant, and a variant deserves rivals. Pure functions: no clock, lock or
 * I/O. docs/specializations.md and docs/tuning.md outline the rules. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    /* Variants that one kernel may ask for in one run. */
    MAX_SHAPE_VARIANTS = 8,
    MAX_IMAGE_FACTS = 2, /* the combinations of formats and samplers that get variants */
    MAX_VALUE_VARIANTS = 6,
    /* After this many runs a search compiles only what a single run repays, so that it ends. */
    LEARNING_RUNS = 7,
};

/* ---- Values ---- */

struct evidence {
    uint64_t steady_launches; /* since the values in question last changed */
    uint64_t launch_ns;       /* 0 until a launch has been timed */
    uint64_t compile_ns;      /* 0 if unknown */
    uint64_t earlier_runs;
};

struct decision {
    bool compile;
    const char *reason;
};

/* Whether a value that `count` of `launches` had is the usual one. */
bool policy_is_steady(uint64_t count, uint64_t launches);

/* Whether a window of launches is long enough to be judged. `reviews` have gone before. */
bool policy_review_due(uint64_t launches, unsigned reviews, uint64_t launch_ns);

/* Whether values that have been steady in this run only have been so for long enough. Those that
 * were steady in an earlier run too need no such test. */
struct decision policy_decide(const struct evidence *evidence);

/* ---- What a compile is worth ---- */

/* What some launches, such as all of one kernel's, mean to the application. */
struct stake {
    double run_ns;       /* their time in one run */
    double share;        /* of the time of all its kernels */
    uint64_t compile_ns; /* of one variant; 0 if unknown */
};

/* The fractions of a launch's time that these typically save. */
#define GAIN_OF_SHAPE 0.5
#define GAIN_OF_VALUES 0.25
#define GAIN_OF_FUSION 0.5

double policy_compile_ns(uint64_t measured);
/* The same for a compile in the background, which also runs the target's assembler if it has one.
 */
uint64_t policy_background_compile_ns(uint64_t measured, bool assembles);
/* What one run would save, over the cost of a compile. Background jobs go in this order. */
double policy_worth(const struct stake *stake, double gain);
/* Whether the launches matter enough for a variant with their values. */
struct decision policy_values_pay(const struct stake *stake, uint64_t earlier_runs);

/* ---- Rivals ---- */

/* Of one search. */
struct expense {
    struct stake stake;
    double launch_ns;      /* 0 until a launch has been timed */
    double run_ns;         /* in this run's launches so far */
    double run_compile_ns; /* spent on rivals in this run */
    unsigned shared_cores; /* that the kernel and the compiler both run on; 0 for a GPU */
    bool has_watchdog;
    unsigned age;     /* runs that have had such launches, this one included */
    unsigned rounds;  /* that have been started */
    double last_gain; /* of the latest round, as a fraction of the time before it */
};

/* Whether its launches are long enough for their times to tell versions apart. */
bool policy_can_time(const struct expense *expense);
/* Whether even a much slower rival would end before the driver's watchdog kills it. */
bool policy_is_safe_to_race(bool has_watchdog, double launch_ns);
/* The fraction of the launches' time that the next round can be expected to save. */
double policy_gain_in_sight(const struct expense *expense);
/* How many rivals that gain would repay. */
unsigned policy_rivals_in_sight(const struct expense *expense);
/* Whether the generic kernel is worth compiling, to see that specializing has not lost.
 * It is thought to be `slowdown` times slower, and the launches have had `total_ns` in all runs. */
bool policy_checks_generic(const struct expense *expense, double slowdown, double total_ns);
/* How many more rivals may be compiled while the application runs. */
unsigned policy_affordable_in_run(const struct expense *expense);
/* The time that trials may lose in one run. The champion saves `saved_ns` in it. */
double policy_tolerable_loss(const struct expense *expense, double saved_ns);

/* A race some of whose rivals are still being compiled. */
struct wait_for_rivals {
    unsigned ready, late;
    uint64_t launches;     /* that it has waited for in this run */
    uint64_t run_launches; /* of a whole run; 0 if unknown */
    bool shares_cores;
};

bool policy_starts_without_late_rivals(const struct wait_for_rivals *wait);

/* ---- Exit ---- */

/* How long an application may wait at its exit for compiles that could not outlive it. */
uint64_t policy_exit_wait_ns(uint64_t lifetime_ns, uint64_t kernels_ns);
