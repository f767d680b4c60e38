/* Finding ROCm's device libraries, from which kernels for AMD's GPUs get their built-in functions.
 */
#pragma once

/* The folders that have them, best first and separated by colons, for the caller to free; "" if
 * there is none. The compiler takes the first whose bitcode it can read. NULL when out of memory.
 */
char *hip_find_device_libraries(void);
