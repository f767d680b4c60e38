/* Slots: the pieces of a launch whose values are watched. They are the three global sizes, and each
 * argument that steers the kernel; a large one is split in words, so that a struct's constant
 * fields can be wired while its time step changes. A set of slots is a bit mask. */
#pragma once

#include "devices/device.h"
#include "specialize/key.h"
#include "specialize/signature.h"

enum {
    MAX_SLOTS = 64,
    SLOT_GLOBAL_SIZE = 0xffff, /* in place of an argument's index; the offset is the dimension */
};

struct slot {
    uint16_t arg, offset, size;
    uint64_t mask;
};

struct slots {
    unsigned count;
    uint64_t global_size; /* the set of those three, if they are allowed */
    bool global_size_is_read;
    struct slot at[MAX_SLOTS];
};

void slots_find(const struct kernel_signature *kernel, unsigned allowed, struct slots *slots);
void slots_read(const struct slots *slots, const struct launch *launch, uint64_t *values);

/* What is left of a set once the parts that would buy nothing are dropped. */
uint64_t slots_useful(const struct slots *slots, uint64_t set);
/* Adds the set's values in this launch to a key. */
void slots_wire(const struct slots *slots, uint64_t set, const struct launch *launch,
                struct buffer *key);
uint64_t slots_wired_by(const struct slots *slots, const struct variant_key *key);

/* Counts the commonest values of a slot, in fixed space. A count is never too high. */
enum {
    TALLY_SIZE = 4
};

struct tally {
    uint64_t values[TALLY_SIZE], counts[TALLY_SIZE];
};

void tally_add(struct tally *tally, uint64_t value, uint64_t count);
void tally_merge(struct tally *into, const struct tally *from);
/* Returns the highest count. */
uint64_t tally_top(const struct tally *tally, uint64_t *value);
