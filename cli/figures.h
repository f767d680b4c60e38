/* Figures and names as people read them. */
#pragma once

#include "base/bytes.h"

struct figure {
    char text[64];
};

/* With three significant digits and a unit. But for bytes, 0 stands for unknown and shows as a
 * dash. */
struct figure figure_bytes(uint64_t bytes);
struct figure figure_seconds(double seconds);
struct figure figure_ratio(double ratio);
struct figure figure_count(double count);
/* The start of a name that comes from a file, with nothing in it that a terminal would act on. */
struct figure figure_name(const char *name, size_t most);
/* All of such a text. */
void print_plainly(const char *text);
