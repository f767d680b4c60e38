#include "cli/timeline.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

static void share_wait(struct repeats *repeats, double ns_for_each)
{
    uint64_t share = (uint64_t)(ns_for_each * (double)repeats->unfinished);
    repeats->ns += share;
    repeats->call_ns += share;
}

static void advance(struct timeline *timeline, uint64_t now)
{
    uint64_t passed = timeline->now ? now - timeline->now : 0;
    timeline->now = now;
    if (timeline->threads[ACTIVITY_WAITING] && timeline->unfinished) {
        double ns_for_each = (double)passed / (double)timeline->unfinished;
        share_wait(&timeline->all, ns_for_each);
        share_wait(&timeline->latest_stretch, ns_for_each);
        share_wait(&timeline->longest_stretch, ns_for_each);
        return;
    }
    timeline->undecided_ns += passed;
    if (timeline->threads[ACTIVITY_WAITING] || timeline->threads[ACTIVITY_CALLING])
        timeline->undecided_call_ns += passed;
}

void timeline_enter(struct timeline *timeline, enum activity activity, uint64_t now)
{
    advance(timeline, now);
    timeline->threads[activity]++;
}

void timeline_leave(struct timeline *timeline, enum activity activity, uint64_t now)
{
    advance(timeline, now);
    timeline->threads[activity]--;
}

struct step {
    const void *from, *to;
};

static int compare_steps(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct step));
}

/* Returns whether the step has been taken before. */
static bool take_step(struct timeline *timeline, const void *kernel)
{
    struct step step = {timeline->last_kernel, kernel}, *kept;
    timeline->last_kernel = kernel;
    if (tfind(&step, &timeline->steps, compare_steps))
        return true;
    if ((kept = malloc(sizeof *kept))) {
        *kept = step;
        if (!tsearch(kept, &timeline->steps, compare_steps))
            free(kept);
    }
    return false;
}

static void forget_unfinished(struct timeline *timeline)
{
    timeline->unfinished = timeline->all.unfinished = 0;
    timeline->latest_stretch.unfinished = timeline->longest_stretch.unfinished = 0;
}

static void add_launch(const struct timeline *timeline, struct repeats *repeats)
{
    repeats->ns += timeline->undecided_ns;
    repeats->call_ns += timeline->undecided_call_ns;
    repeats->launches++;
    repeats->unfinished++;
}

static struct repeats longest_stretch(const struct timeline *timeline)
{
    return timeline->latest_stretch.launches > timeline->longest_stretch.launches
               ? timeline->latest_stretch
               : timeline->longest_stretch;
}

bool timeline_note_launch(struct timeline *timeline, const void *kernel)
{
    bool repeats = take_step(timeline, kernel) && !timeline->has_news;
    if (timeline->has_waited)
        forget_unfinished(timeline);
    timeline->unfinished++;
    if (repeats) {
        add_launch(timeline, &timeline->all);
        add_launch(timeline, &timeline->latest_stretch);
    } else {
        timeline->longest_stretch = longest_stretch(timeline);
        timeline->latest_stretch = (struct repeats){0};
    }
    timeline->undecided_ns = timeline->undecided_call_ns = 0;
    timeline->has_news = timeline->has_waited = false;
    return repeats;
}

void timeline_note_news(struct timeline *timeline)
{
    timeline->has_news = true;
}

void timeline_note_wait(struct timeline *timeline, bool for_all)
{
    timeline->has_waited = true;
    if (for_all)
        forget_unfinished(timeline);
}

struct repeats timeline_repeated_work(const struct timeline *timeline)
{
    struct repeats work = timeline->all, stretch = longest_stretch(timeline);
    if (2 * stretch.launches <= work.launches)
        return work;
    /* The other repeats may be of shorter kernels, so the pace can only lower their time. */
    double scale = (double)work.launches / (double)stretch.launches;
    work.ns = size_min(work.ns, (uint64_t)(scale * (double)stretch.ns));
    work.call_ns = size_min(work.call_ns, (uint64_t)(scale * (double)stretch.call_ns));
    return work;
}
