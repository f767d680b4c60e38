/* What a test may ask of a mock. Each exports one `struct controls` named "mock".
 *
 * The environment says what it is to be:
 *   MOCK_CARDS        how many there are; 1
 *   MOCK_PACKED       1 to leave no gap after an allocation of a multiple of 64 KiB
 *   MOCK_ONE_PROGRAM  HIP, Level Zero: 1 to refuse the launch of any code but the first launched
 *   MOCK_PROCESSOR    HIP: the card's; gfx90a:sramecc+:xnack-
 *   MOCK_HIP          HIP: the major version; 6
 *   MOCK_DOUBLES      Level Zero: 0 for a card without them
 *   MOCK_ENGINE       Level Zero: "pocl", or the path of Intel's CPU runtime, to run the kernels
 *   MOCK_VERSION      Level Zero: the driver's; 1
 *   MOCK_CUDA         CUDA: the driver's version of CUDA; 12040
 *   MOCK_SM           CUDA: the card's compute capability; 86
 *   MOCK_EXCLUSIVE    CUDA: 1 for the exclusive-process compute mode
 *   MOCK_CONCURRENT   CUDA: 0 if the host may not use managed memory while kernels run
 *   MOCK_COHERENT     CUDA: 1 if the driver maps device memory for the host too
 *   MOCK_ASSEMBLE_MS  CUDA: how long the driver takes to assemble PTX; 0
 *   MOCK_LAG_MS       CUDA: how long an event takes to complete; 0 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct controls {
    /* Makes the nth call from now on fail, of those that can for want of resources. */
    void (*arm)(unsigned nth);
    /* Returns the name of the call that failed; NULL if there were too few. */
    const char *(*disarm)(void);
    /* The live handles of a kind such as "stream" or "memory", or a count of the mock's. */
    size_t (*count)(const char *name);
};
