/* When a compile is worth its cost. */
#include "specialize/profile/policy.h"
#include "base/bytes.h"
#include "tests/support/unit.h"

enum {
    MILLISECOND = 1000000,
};

/* A kernel that is all of its application, and runs for a second in launches of 1 ms. */
static const struct expense hot = {
    .stake = {.run_ns = 1e9, .share = 1, .compile_ns = 100 * MILLISECOND},
    .launch_ns = 1e6,
    .run_ns = 1e9,
    .age = 1,
};

TEST(every_decision_has_a_reason)
{
    for (uint64_t launches = 0; launches < 1000; launches += 100)
        for (uint64_t ns = 0; ns <= MILLISECOND; ns += MILLISECOND)
            assert_non_null(policy_decide(&(struct evidence){launches, ns, 0, 0}).reason);
}

TEST(compiles_within_a_run_take_no_longer_than_the_kernel_has)
{
    struct expense e = hot;
    assert_int_equal(policy_affordable_in_run(&e), 10);
    e.run_compile_ns = 7e8;
    assert_int_equal(policy_affordable_in_run(&e), 3);
    e.shared_cores = 2;
    assert_int_equal(policy_affordable_in_run(&e), 0);
}

TEST(rivals_go_to_kernels_that_hold_the_time)
{
    struct expense e = hot;
    assert_true(policy_rivals_in_sight(&e) > 8);
    e.stake.share = 0.07;
    assert_int_equal(policy_rivals_in_sight(&e), 3);
    e.stake.share = 0.01;
    assert_int_equal(policy_rivals_in_sight(&e), 0);

    e = hot;
    e.launch_ns = 2e3;
    assert_int_equal(policy_rivals_in_sight(&e), 0);
    e.launch_ns = e.stake.run_ns = 2e5;
    assert_int_equal(policy_rivals_in_sight(&e), 0);
}

TEST(short_launches_get_rivals_only_if_they_are_many)
{
    struct expense e = hot;
    e.launch_ns = 7e3;
    assert_true(policy_rivals_in_sight(&e) > 0);
    e.stake.run_ns = 500 * e.launch_ns;
    assert_false(policy_can_time(&e));
}

TEST(few_late_rivals_hold_up_a_race_for_a_quarter_of_a_run)
{
    assert_true(policy_starts_without_late_rivals(&(struct wait_for_rivals){5, 1, 26, 100, false}));
    static const struct wait_for_rivals goes_on[] = {{5, 1, 25, 100, false},
                                                     {3, 3, 90, 100, false},
                                                     {5, 1, 90, 0, false},
                                                     {5, 1, 90, 100, true}};
    for (size_t i = 0; i < COUNT_OF(goes_on); i++)
        assert_false(policy_starts_without_late_rivals(&goes_on[i]));
}

TEST(search_stops_when_its_rounds_bring_nothing)
{
    struct expense e = hot;
    e.stake.share = 0.3;
    e.rounds = 2;
    assert_int_equal(policy_rivals_in_sight(&e), 0);
    e.last_gain = 0.3;
    assert_true(policy_rivals_in_sight(&e) > 8);
}

TEST(old_search_compiles_only_what_one_run_repays)
{
    struct expense e = hot;
    e.stake.run_ns = 2e8;
    e.age = LEARNING_RUNS;
    assert_true(policy_rivals_in_sight(&e) > 8);
    e.age++;
    assert_int_equal(policy_rivals_in_sight(&e), 0);
    e.stake.run_ns = 1e10;
    assert_true(policy_rivals_in_sight(&e) > 8);
}

TEST(no_rival_runs_where_a_slow_one_could_trip_a_watchdog)
{
    struct expense e = hot;
    e.has_watchdog = true;
    assert_true(policy_rivals_in_sight(&e) > 0);
    e.launch_ns = 3e8;
    assert_int_equal(policy_rivals_in_sight(&e), 0);
    assert_false(policy_checks_generic(&e, 1, 1e12));
    e.has_watchdog = false;
    assert_true(policy_rivals_in_sight(&e) > 0);
    assert_true(policy_checks_generic(&e, 1, 1e12));
}

TEST(values_need_a_share_that_noise_cannot_give_later)
{
    struct stake stake = {.run_ns = 3e7, .share = 0.03, .compile_ns = 100 * MILLISECOND};
    assert_true(policy_values_pay(&stake, 1).compile);
    assert_false(policy_values_pay(&stake, LEARNING_RUNS).compile);
    stake.share = 0.01;
    assert_false(policy_values_pay(&stake, 1).compile);
    stake = (struct stake){.run_ns = 1e5, .share = 1, .compile_ns = 100 * MILLISECOND};
    assert_false(policy_values_pay(&stake, 1).compile);
}

TEST(exit_waits_only_for_kernels_that_count)
{
    assert_int_equal(policy_exit_wait_ns(100 * MILLISECOND, MILLISECOND), 0);
    assert_int_equal(policy_exit_wait_ns(100 * MILLISECOND, 50 * MILLISECOND), 500 * MILLISECOND);
    assert_int_equal(policy_exit_wait_ns(40e9, 10e9), 2e9);
}

int main(void)
{
    return RUN(CASE(every_decision_has_a_reason),
               CASE(compiles_within_a_run_take_no_longer_than_the_kernel_has),
               CASE(rivals_go_to_kernels_that_hold_the_time),
               CASE(short_launches_get_rivals_only_if_they_are_many),
               CASE(few_late_rivals_hold_up_a_race_for_a_quarter_of_a_run),
               CASE(search_stops_when_its_rounds_bring_nothing),
               CASE(old_search_compiles_only_what_one_run_repays),
               CASE(no_rival_runs_where_a_slow_one_could_trip_a_watchdog),
               CASE(values_need_a_share_that_noise_cannot_give_later),
               CASE(exit_waits_only_for_kernels_that_count));
}
