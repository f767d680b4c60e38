/* Divides the time of a process into the work that it repeats, which a longer run has more of, and
 * the rest. It has no clock or lock.
 *
 * A launch is repeated work if its kernel has followed the same kernel before, and no new program
 * or kernel was created in between. It is charged the time since the launch before it. The time for
 * which the host then waits is shared among the launches that may be unfinished.
 *
 * The inner loops of a first pass repeat too, but on fresh memory and with code still loading. So
 * if most repeats are in one unbroken stretch, its pace stands for all of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum activity {
    ACTIVITY_CALLING, /* in a call that builds or launches */
    ACTIVITY_WAITING, /* in a call that copies or waits */
    ACTIVITIES,
};

struct repeats {
    uint64_t ns, call_ns;
    uint64_t launches, unfinished;
};

/* Zero-initialized means empty. */
struct timeline {
    struct repeats all, latest_stretch, longest_stretch;

    uint64_t now;
    unsigned threads[ACTIVITIES];             /* that are in such a call */
    uint64_t undecided_ns, undecided_call_ns; /* which the next launch will be charged */
    bool has_news;                            /* since the last launch */
    uint64_t unfinished;                      /* launches */
    bool has_waited;                          /* since the last launch */
    const void *last_kernel;
    void *steps; /* a tsearch tree of the pairs of kernels that have followed each other */
};

void timeline_enter(struct timeline *timeline, enum activity activity, uint64_t now);
void timeline_leave(struct timeline *timeline, enum activity activity, uint64_t now);

/* Returns whether the launch is repeated work. `kernel` only identifies it. */
bool timeline_note_launch(struct timeline *timeline, const void *kernel);
void timeline_note_news(struct timeline *timeline);
/* The host has waited for some launches, or with `for_all` for all that came before. */
void timeline_note_wait(struct timeline *timeline, bool for_all);

struct repeats timeline_repeated_work(const struct timeline *timeline);
