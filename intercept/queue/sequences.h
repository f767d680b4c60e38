/* Finds the sequences of launches that a queue repeats, and predicts the next.
 *
 * A launch is known by a token, which leaves out its arguments. The queue's tokens are cut into
 * sequences wherever the application needs its launches to have gone out. A long run is also cut
 * before a token that begins a known sequence, so that a loop is cut in the same places each time
 * round. The cuts never depend on the predictions, or on what is done with them. */
#pragma once

#include "devices/device.h"

enum {
    LONG_SEQUENCE = 32,
    MAX_SEQUENCE = MAX_GRAPH_LAUNCHES,
    MAX_SEQUENCES = 64,
    SEQUENCE_CONTEXTS = 128,
};

struct sequence {
    uint64_t name; /* a digest of the next three */
    /* The device was idle at its start, so holding it back costs more than it does elsewhere. */
    bool follows_wait;
    unsigned length;
    uint64_t tokens[MAX_SEQUENCE];
    struct variant_set *kernels[MAX_SEQUENCE];
    uint64_t last_seen;

    /* These are the owner's, and start as zeros. */
    struct plan_race *race;
    void *rewriter_state;
    uint64_t enqueue_ns; /* the least time that the application has taken to enqueue it */
    unsigned lead;       /* how many of its launches go out at once, to keep the device busy */
    bool had_sample;     /* a search timed a launch of its last repeat, and is likely to again */
};

/* What came after two sequences and a first token. */
struct sequence_context {
    uint64_t key, name, last_used;
    unsigned index; /* where the sequence of that name was */
    int trust;      /* rises when it comes again, and falls when another does */
};

/* Starts as zeros, but for `forget`. */
struct sequences {
    void (*forget)(struct sequences *all, struct sequence *sequence); /* before it is dropped */
    struct sequence open;             /* the launches since the last cut */
    struct sequence_context *context; /* of the open one */
    uint64_t earlier_names[2], ended;
    unsigned earlier_length, count;
    struct sequence *known[MAX_SEQUENCES];
    struct sequence_context contexts[SEQUENCE_CONTEXTS];
};

/* A quick digest of words, for where a collision costs only time. */
static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 29;
}

/* Whether the open sequence is to be cut before this token. */
bool sequences_end_before(const struct sequences *all, uint64_t token);
/* Begins a sequence, with none open. Returns what it is likely to be, or NULL. That lasts until the
 * next cut. `is_proven` says that the same prediction has been right before. */
struct sequence *sequences_predict(struct sequences *all, uint64_t token, bool follows_wait,
                                   bool *is_proven);
void sequences_append(struct sequences *all, uint64_t token, struct variant_set *kernel);
/* Counts against the open sequence's prediction, although that may yet come true. */
void sequences_distrust(struct sequences *all);
void sequences_cut(struct sequences *all);
void sequences_finish(struct sequences *all);

/* After a wait the device has nothing to do. If the application is slow to enqueue, the first
 * launches go out at once: as many as keep the device busy while the rest are collected. Returns 0
 * if the device is the quicker of the two throughout. */
unsigned sequence_lead(const struct sequence *sequence, const uint64_t *launch_ns);
