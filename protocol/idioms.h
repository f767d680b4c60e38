/* The idioms of hand-tuned kernels that the compiler knows. It returns those that it has found as a
 * set of bits, and the report puts them into words. idioms.c says what becomes of each. */
#pragma once

enum idiom {
    IDIOM_VOLATILE_REALS,
    IDIOM_VOLATILE_LOCAL,
    IDIOM_LOCAL_ATOMICS,
    IDIOM_SWAP_ADDITION,
    IDIOM_SHARED_UPDATE,
    IDIOM_WARP_CODE,
    IDIOM_WAITING,
    IDIOM_GRID_STRIDE,
    IDIOM_OTHER_RETRY,
    IDIOM_NO_ATOMIC_ADDITION,
    IDIOM_WARP_FENCE,
    IDIOM_LOCAL_SIGNALS,
    IDIOM_KEEPS_STEP,
    IDIOM_GROUPS_WAIT,
    IDIOM_UNSEEN_FENCE,
    IDIOM_ROTATING_TILE,
    IDIOM_SHUFFLED_TILE,
    IDIOM_WARP_BARRIER,
    IDIOM_COUNT,
};

#define IDIOM_BIT(idiom) (1u << (idiom))

/* What was found and what became of it, for users. */
extern const char *const idiom_texts[IDIOM_COUNT];
