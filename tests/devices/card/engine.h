/* An OpenCL platform that runs SPIR-V kernels for the card. It is PoCL, or else Intel's CPU runtime
 * if MOCK_ENGINE is the path of that library. */
#pragma once

#include <CL/cl.h>

#include "tests/devices/card/program.h"

struct engine_kernel {
    cl_program program;
    cl_kernel kernel;
};

/* Whether the engine takes a module as the driver got it, so that none of our code translates it.
 */
bool engine_takes_spirv(void);
/* Whether MOCK_ENGINE asks it to run even those kernels that the card could run itself. */
bool engine_is_demanded(void);

/* `code` is SPIR-V if the engine takes that, and else bitcode. */
bool engine_load(struct engine_kernel *loaded, struct card_program *program, struct bytes code);
bool engine_launch(const struct engine_kernel *loaded, struct card_program *program,
                   const struct card_request *request, const uint8_t *args);
void engine_finish(struct engine_kernel *loaded);
