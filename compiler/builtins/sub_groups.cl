/* Sub-groups for all targets but NVIDIA's. Their size is that of the kernel that these functions are
 * inlined into. A sub-group of one work-item has nothing to exchange. Larger ones are the waves of
 * a GPU, or else go through local memory. */
#include "vectors.h"

/* lower_sub_groups() resolves these. All work-items that wait at one call of tailorcl_meet()
 * go on together, and reach their next before any others move. */
BUILTIN __attribute__((const)) uint tailorcl_lanes(void);
BUILTIN void tailorcl_meet(void);
BUILTIN __attribute__((const)) local ulong *tailorcl_mailboxes(void); /* one for each work-item */
BUILTIN __attribute__((const)) int tailorcl_has_waves(void);

/* A target with waves lowers these two, and tailorcl_meet(). They involve the lanes that are active.
 * What is read from any other lane is undefined. */
BUILTIN uint tailorcl_shuffle(uint word, uint lane);
BUILTIN ulong tailorcl_ballot(uint vote);

#define WARP tailorcl_lanes()
typedef ulong lane_set;

/* The front end inlines them all in the end. Until then they keep this library small. */
#define WARP_HELPER static __attribute__((overloadable, noinline))
#define WARP_UNROLL
/* The work-items that meet find each other, so they need not be named. */
#define WARP_PRESENT 0

static local ulong *mailbox_of(uint lane)
{
    return tailorcl_mailboxes() + (((uint)get_local_linear_id() & -WARP) | (lane & (WARP - 1)));
}

/* The first meeting gathers the work-items, and tells that all have read the last exchange. */
WARP_HELPER uint warp_shuffle(uint word, uint lane, lane_set members)
{
    if (WARP == 1)
        return word;
    if (tailorcl_has_waves())
        return tailorcl_shuffle(word, lane & (WARP - 1));
    tailorcl_meet();
    *mailbox_of(get_local_linear_id()) = word;
    tailorcl_meet();
    return *mailbox_of(lane);
}

WARP_HELPER lane_set warp_ballot(bool vote, lane_set members)
{
    if (WARP == 1)
        return vote;
    if (tailorcl_has_waves())
        return tailorcl_ballot(vote);
    tailorcl_meet();
    *mailbox_of(0) = 0;
    tailorcl_meet();
    atom_or(mailbox_of(0), (lane_set)vote << (get_local_linear_id() & (WARP - 1)));
    tailorcl_meet();
    return *mailbox_of(0);
}

static lane_set warp_active(void)
{
    return warp_ballot(true, 0);
}

static void warp_barrier(lane_set members)
{
    if (WARP > 1)
        tailorcl_meet();
}

#include "sub_groups.h"
