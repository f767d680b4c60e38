/* Which of a process's time counts as repeated work. */
#include <search.h>
#include <stdlib.h>

#include "cli/timeline.h"
#include "tests/support/unit.h"

static const char set_up, step, sum; /* kernels */
static struct timeline timeline;
static uint64_t now = 1;

static void restart(void)
{
    tdestroy(timeline.steps, free);
    timeline = (struct timeline){0};
}

/* The host works for a time, and then launches the kernel, which takes 1. */
static bool launch(const char *kernel, uint64_t host_time)
{
    timeline_enter(&timeline, ACTIVITY_CALLING, now += host_time);
    timeline_leave(&timeline, ACTIVITY_CALLING, now += 1);
    return timeline_note_launch(&timeline, kernel);
}

static void finish(uint64_t time)
{
    timeline_enter(&timeline, ACTIVITY_WAITING, now);
    timeline_leave(&timeline, ACTIVITY_WAITING, now += time);
    timeline_note_wait(&timeline, true);
}

TEST(set_up_first_pass_and_ending_are_not_repeated)
{
    restart();
    launch(&set_up, 5000);
    finish(3000);
    /* The second launch is the first in which the kernel follows itself. */
    for (int i = 0; i < 11; i++) {
        assert_int_equal(launch(&step, 9), i > 1);
        finish(i ? 100 : 700);
    }
    launch(&sum, 2000);
    finish(400);

    assert_int_equal(timeline_repeated_work(&timeline).ns, 9 * 110);
    assert_int_equal(timeline_repeated_work(&timeline).call_ns, 9 * 101);
}

TEST(one_wait_at_the_end_is_shared_among_the_launches)
{
    restart();
    for (int i = 0; i < 8; i++)
        launch(&step, 0);
    finish(800);
    finish(5000); /* as in reading the results */
    assert_int_equal(timeline_repeated_work(&timeline).ns, 6 + 600);
}

TEST(a_slow_first_pass_counts_at_the_pace_of_the_later_ones)
{
    restart();
    for (int pass = 0; pass < 5; pass++) {
        for (int i = 0; i < 4; i++)
            launch(&step, pass ? 9 : 999);
        launch(&sum, 9);
    }
    launch(&set_up, 5000);
    /* Two launches of the first pass repeat, and all later ones but one. */
    assert_int_equal(timeline.all.ns, 2 * 1000 + 19 * 10);
    assert_in_range(timeline_repeated_work(&timeline).ns, 21 * 10 - 1, 21 * 10);
}

TEST(time_around_a_new_program_is_not_repeated)
{
    restart();
    for (int i = 0; i < 3; i++)
        launch(&step, 9);
    timeline_note_news(&timeline);
    assert_false(launch(&step, 9000));
    assert_true(launch(&step, 9));
    assert_int_equal(timeline_repeated_work(&timeline).ns, 20);
}

TEST(threads_that_wait_together_count_once)
{
    restart();
    launch(&step, 0);
    launch(&step, 0);
    finish(0);
    launch(&step, 0);
    timeline_enter(&timeline, ACTIVITY_WAITING, now);
    finish(100);
    timeline_leave(&timeline, ACTIVITY_WAITING, now);
    assert_int_equal(timeline_repeated_work(&timeline).ns, 101);
}

int main(void)
{
    return RUN(CASE(set_up_first_pass_and_ending_are_not_repeated),
               CASE(one_wait_at_the_end_is_shared_among_the_launches),
               CASE(a_slow_first_pass_counts_at_the_pace_of_the_later_ones),
               CASE(time_around_a_new_program_is_not_repeated),
               CASE(threads_that_wait_together_count_once));
}
