/* A kernel may declare only 48 KiB of shared memory, however much the card has. One with more
 * `local` variables has them at the start of its dynamic memory instead, ahead of its arguments.
 * Its module then has an array of this name, with a byte for each unit of that memory. */
#pragma once

#define MOVED_LOCAL_SYMBOL "tailored_local"

enum {
    STATIC_LOCAL_LIMIT = 48 << 10,
    MOVED_LOCAL_UNIT = 128,
    /* Not advertised, but kept for the gaps that align variables and arguments. */
    LOCAL_PADDING = 1024,
};
