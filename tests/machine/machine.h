/* A mock machine, for tests of decisions that depend on measured times or on idle processors. On a
 * real machine those differ from run to run.
 *
 * The mock is the library and the compiler process, linked from the product's own objects with a
 * few calls led elsewhere. Kernels are still compiled and run. A scenario selects it with
 * on_mock_machine(), and describes it with these variables:
 *
 *   MOCK_LAUNCH_US   The time that a launch on a CPU is said to take. A GPU's steady times stay.
 *   MOCK_FOLDED_US   The same for a variant with folded values or tables, if that differs.
 *   MOCK_SPANS_US    The times that a repeat of a sequence is said to take, on any device: plainly,
 *                    as a graph and as branches, separated by commas.
 *   MOCK_AWAIT       What each launch first waits for: "compiles", for all of the library's
 *                    background work, or "loads", for all but the compiles.
 *   MOCK_COMPILE_MS  The time that a compile is said to take. Without this the real compiler
 *                    process is used, and the rest have no effect.
 *   MOCK_CONTAINER   If it is set, the compiler process is killed as its application ends.
 *   MOCK_IDLE_FILE   A file that holds the number of idle processors. Until it exists, the real
 *                    number counts. Each such file has its own allowance for background compiles.
 */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* Declares __wrap_NAME, which the linker calls in place of NAME, and __real_NAME, which is the
 * original. tests.cmake takes the names from these lines. */
#define MOCKED(name) __typeof__(name) __real_##name, __wrap_##name

/* 0 if the variable is not set. */
static inline uint64_t mock_number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}
