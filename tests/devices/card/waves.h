/* A GPU, as far as IR sees it: work-items, waves, local memory and barriers. Groups run one after
 * the other, and so do the work-items of a group from one barrier or exchange to the next. */
#pragma once

#include "tests/devices/card/protocol.h"

/* CARD_LOCAL_BYTES of it. Like private memory, it has addresses that fit 32 bits. */
uint8_t *waves_local_memory(void);

/* Calls `enter` for each work-item. False if local memory was written beyond `local_bytes`. */
bool waves_run(void (*enter)(uint8_t *args), uint8_t *args, const struct card_request *launch,
               uint32_t local_bytes, const struct card_kernel *kernel);

/* Whether the function is a shuffle, a ballot or a barrier of a wave. Each call of one must follow
 * a call of WAVES_MEET(turn). Of a wave's lanes that wait there, those with the lowest turn go on
 * together, and are the active ones. */
bool waves_is_exchange(const char *name);
#define WAVES_MEET "card.meet"
/* A loop that may wait for another wave calls this, which lets the others run now and then. */
#define WAVES_POLL "card.poll"

/* The function that stands for one of AMD's intrinsics, or for one of OpenCL C's functions about
 * work-items; NULL if there is none. */
void *waves_function(const char *name);
/* Likewise, for AMD's arithmetic. */
void *arithmetic_function(const char *name);

struct named_function {
    const char *name;
    void *function;
};

void *function_named(const struct named_function *functions, size_t count, const char *name);
