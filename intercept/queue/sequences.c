#include "intercept/queue/sequences.h"

#include <stdlib.h>

#include "base/checked.h"

enum {
    MOST_TRUST = 8,
    LEAST_TRUST = -4,
    COST_OF_MISTAKE = 2,
    NEIGHBOURS = 8,
    /* A device may as well be idle for this long as have launches go out one by one. */
    LEAST_LED_NS = 50000,
};

/* What a loop has left after a full sequence may be short. Otherwise the cuts would wander round.
 */
bool sequences_end_before(const struct sequences *all, uint64_t token)
{
    unsigned length = all->open.length;
    if (length < (all->earlier_length == MAX_SEQUENCE ? 1 : LONG_SEQUENCE))
        return false;
    if (length == MAX_SEQUENCE || (length >= LONG_SEQUENCE && all->open.tokens[0] == token))
        return true;
    for (unsigned i = 0; i < all->count; i++)
        if (all->known[i]->length >= LONG_SEQUENCE && all->known[i]->tokens[0] == token)
            return true;
    return false;
}

/* A context that is new takes the place of one of its neighbours: that which was used longest ago.
 */
static struct sequence_context *context_for(struct sequences *all, uint64_t key)
{
    struct sequence_context *oldest = NULL;
    for (unsigned i = 0; i < NEIGHBOURS; i++) {
        struct sequence_context *each = &all->contexts[(key + i) % SEQUENCE_CONTEXTS];
        if (each->key == key)
            return each;
        if (!oldest || each->last_used < oldest->last_used)
            oldest = each;
    }
    *oldest = (struct sequence_context){.key = key};
    return oldest;
}

static struct sequence *latest_like(const struct sequences *all, uint64_t token, bool follows_wait)
{
    struct sequence *latest = NULL;
    for (unsigned i = 0; i < all->count; i++) {
        struct sequence *each = all->known[i];
        if (each->tokens[0] == token && each->follows_wait == follows_wait &&
            (!latest || each->last_seen > latest->last_seen))
            latest = each;
    }
    return latest;
}

struct sequence *sequences_predict(struct sequences *all, uint64_t token, bool follows_wait,
                                   bool *is_proven)
{
    all->open.follows_wait = follows_wait;
    all->open.name = digest_add(token, follows_wait);
    struct sequence_context *context = all->context = context_for(
        all, digest_add(digest_add(all->open.name, all->earlier_names[0]), all->earlier_names[1]));
    context->last_used = all->ended + 1;
    *is_proven = false;
    if (!context->name)
        return latest_like(all, token, follows_wait);
    struct sequence *next = all->known[context->index];
    *is_proven = context->trust > 0;
    return context->trust >= 0 && next->name == context->name ? next : NULL;
}

void sequences_append(struct sequences *all, uint64_t token, struct variant_set *kernel)
{
    struct sequence *open = &all->open;
    open->name = digest_add(open->name, token);
    open->kernels[open->length] = kernel;
    open->tokens[open->length++] = token;
}

void sequences_distrust(struct sequences *all)
{
    if (all->context->trust > LEAST_TRUST)
        all->context->trust -= COST_OF_MISTAKE;
}

/* Returns the index of the open sequence among the known ones, or MAX_SEQUENCES if memory is short.
 * A new one takes the place of the one that was seen longest ago. */
static unsigned learn(struct sequences *all, bool *was_known)
{
    unsigned oldest = 0;
    for (unsigned i = 0; i < all->count; i++) {
        if ((*was_known = all->known[i]->name == all->open.name))
            return i;
        if (all->known[i]->last_seen < all->known[oldest]->last_seen)
            oldest = i;
    }
    if (all->count == MAX_SEQUENCES)
        all->forget(all, all->known[oldest]);
    else if ((all->known[all->count] = malloc(sizeof **all->known)))
        oldest = all->count++;
    else
        return MAX_SEQUENCES;
    *all->known[oldest] = all->open;
    return oldest;
}

static void note_outcome(struct sequences *all, unsigned index, bool was_known)
{
    struct sequence_context *context = all->context;
    if (!context->name)
        context->trust = was_known;
    else if (context->name == all->open.name)
        context->trust += context->trust < MOST_TRUST;
    else
        sequences_distrust(all);
    if (!context->name || context->name == all->open.name || context->trust < 0) {
        context->name = all->open.name;
        context->index = index;
    }
}

void sequences_cut(struct sequences *all)
{
    if (!all->open.length)
        return;
    bool was_known = false;
    unsigned index = learn(all, &was_known);
    if (index < MAX_SEQUENCES) {
        all->known[index]->last_seen = ++all->ended;
        note_outcome(all, index, was_known);
    }
    all->earlier_names[1] = all->earlier_names[0];
    all->earlier_names[0] = all->open.name;
    all->earlier_length = all->open.length;
    all->open.length = 0;
}

void sequences_finish(struct sequences *all)
{
    for (unsigned i = 0; i < all->count; i++) {
        all->forget(all, all->known[i]);
        free(all->known[i]);
    }
}

unsigned sequence_lead(const struct sequence *sequence, const uint64_t *launch_ns)
{
    uint64_t gap = sequence->enqueue_ns / sequence->length, backlog = 0;
    for (unsigned i = 0; i + 1 < sequence->length; i++) {
        if (gap * (sequence->length - 1 - i) <= backlog + launch_ns[i] / 2 + (i ? 0 : LEAST_LED_NS))
            return i;
        backlog = size_max(backlog + launch_ns[i], gap) - gap;
    }
    return 0;
}
