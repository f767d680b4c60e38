/* How a queue's launches are cut into sequences, and how well those are predicted. */
#include "intercept/queue/sequences.h"

#include "tests/support/unit.h"

enum {
    CUT = 0 /* in place of a token */
};

static struct sequences all;
static const struct sequence *proven;
static unsigned forgotten, foreseen, mistaken; /* the last two count launches */

static void count_forgotten(struct sequences *sequences, struct sequence *sequence)
{
    (void)sequences, (void)sequence;
    forgotten++;
}

static void start(void)
{
    if (all.forget)
        sequences_finish(&all);
    all = (struct sequences){.forget = count_forgotten};
    forgotten = foreseen = mistaken = 0;
    proven = NULL;
}

static void feed(uint64_t token)
{
    if (token == CUT || sequences_end_before(&all, token)) {
        if (proven)
            *(proven->name == all.open.name ? &foreseen : &mistaken) += all.open.length;
        proven = NULL;
        sequences_cut(&all);
    }
    if (token == CUT)
        return;
    if (!all.open.length) {
        bool is_proven;
        const struct sequence *next = sequences_predict(&all, token, false, &is_proven);
        proven = is_proven ? next : NULL;
    }
    sequences_append(&all, token, NULL);
}

static void feed_run(uint64_t first, unsigned length)
{
    for (unsigned i = 0; i < length; i++)
        feed(first + i);
}

TEST(a_loop_of_any_length_settles_on_few_sequences)
{
    for (unsigned period = 1; period < 300; period++) {
        start();
        for (unsigned i = 0; i < 6000; i++)
            feed(1 + i % period);
        assert_in_range(all.count, 1, period / LONG_SEQUENCE + 3);
        assert_in_range(foreseen, 4500, 6000);
    }
}

TEST(sequences_that_begin_alike_are_told_apart_by_what_came_before)
{
    start();
    for (unsigned i = 0; i < 100; i++) {
        feed_run(1, i % 2 ? 5 : 9);
        feed(CUT);
        feed_run(50, 3);
        feed(CUT);
    }
    assert_in_range(foreseen, 900, 1000);
    assert_int_equal(mistaken, 0);
}

TEST(predictions_that_keep_failing_are_not_relied_on)
{
    uint64_t random = 1;
    start();
    for (unsigned i = 0; i < 4000; i++) {
        random = digest_add(random, i);
        feed_run(1, 2 + random % 6);
        feed(CUT);
    }
    assert_in_range(mistaken, 0, 4000 * 4 / 10);
}

TEST(the_oldest_sequences_make_room)
{
    start();
    for (unsigned i = 0; i < 3 * MAX_SEQUENCES; i++) {
        feed(1000 + i);
        feed(CUT);
        feed_run(1, 4);
        feed(CUT);
    }
    assert_int_equal(forgotten, 2 * MAX_SEQUENCES + 1);
    bool is_proven;
    assert_int_equal(sequences_predict(&all, 1, false, &is_proven)->length, 4);
}

static unsigned lead_for(uint64_t gap_us, uint64_t launch_us)
{
    struct sequence sequence = {.length = 30, .enqueue_ns = 30 * gap_us * 1000};
    uint64_t times[MAX_SEQUENCE];
    for (unsigned i = 0; i < MAX_SEQUENCE; i++)
        times[i] = launch_us * 1000;
    return sequence_lead(&sequence, times);
}

TEST(only_a_slow_application_with_long_kernels_gets_a_lead)
{
    assert_int_equal(lead_for(1, 50), 0);
    assert_int_equal(lead_for(40, 5), 0);
    assert_int_equal(lead_for(40, 1000), 1);
    assert_int_equal(lead_for(40, 200), 6);
}

int main(void)
{
    return RUN(CASE(a_loop_of_any_length_settles_on_few_sequences),
               CASE(sequences_that_begin_alike_are_told_apart_by_what_came_before),
               CASE(predictions_that_keep_failing_are_not_relied_on),
               CASE(the_oldest_sequences_make_room),
               CASE(only_a_slow_application_with_long_kernels_gets_a_lead));
}
