#include "protocol/idioms.h"

const char *const idiom_texts[IDIOM_COUNT] = {
    [IDIOM_VOLATILE_REALS] = "volatile private floating-point variables: kept in registers",
    [IDIOM_VOLATILE_LOCAL] = "volatile local memory that barriers order: made ordinary memory",
    [IDIOM_LOCAL_ATOMICS] = "atomics on local memory: made plain operations",
    [IDIOM_SWAP_ADDITION] = "a compare-and-swap loop that adds floats: made one addition",
    [IDIOM_SHARED_UPDATE] = "atomic updates of one address: combined into one for each vector",
    [IDIOM_WARP_CODE] = "code for warps: left alone, as work-items may exchange values in local "
                        "memory without a barrier",
    [IDIOM_WAITING] = "a lock or a flag: left alone, as a loop may be waiting for another "
                      "work-item",
    [IDIOM_GRID_STRIDE] =
        "a grid-stride loop: flattened, so that each core takes a stretch of memory",
    [IDIOM_OTHER_RETRY] =
        "a compare-and-swap loop: left alone, as it does something other than add one float",
    [IDIOM_NO_ATOMIC_ADDITION] = "a compare-and-swap loop that adds floats: left alone, as the "
                                 "device has no such addition for that memory",
    [IDIOM_WARP_FENCE] = "fences for local memory: made meetings of a warp, which cost less",
    [IDIOM_LOCAL_SIGNALS] =
        "fences for local memory: left alone, as warps may signal to each other",
    [IDIOM_KEEPS_STEP] =
        "code that may count on a warp running in step: each work-item keeps its thread",
    [IDIOM_GROUPS_WAIT] =
        "a loop that may wait for another group: not tuned, as all groups must fit on the device",
    [IDIOM_UNSEEN_FENCE] =
        "fences for global memory whose order no work-item can see: made meetings of a warp",
    [IDIOM_ROTATING_TILE] = "a tile that rotates through a warp: left in local memory, as this "
                            "variant lacks the tuning `shuffles`",
    [IDIOM_SHUFFLED_TILE] =
        "a tile that rotates through a warp: kept in registers, and passed on by shuffles",
    [IDIOM_WARP_BARRIER] = "barriers that order only the first warp, as at the end of a reduction: "
                           "the other warps do not wait",
};
