/* The stated limits on what users bring. docs/troubleshooting.md lists those that they may meet. */
#pragma once

enum {
    MAX_SOURCE_BYTES = 64 << 20,
    MAX_OPTIONS_BYTES = 1 << 20,
    /* This limits a program binary, a SPIR-V module, a compiler's result, and any file that is
     * read. */
    MAX_BINARY_BYTES = 512 << 20,
    MAX_HISTORY_RECORD_BYTES = 1 << 20, /* past it, a kernel's update is dropped */
    MAX_HISTORY_BYTES = 128 << 20,
};
