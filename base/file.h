/* Whole-file reads and writes, and folders. Failures return false with errno set. */
#pragma once

#include "base/bytes.h"

/* Appends the contents to `out`. Fails for more than MAX_BINARY_BYTES. */
bool file_read(const char *path, struct buffer *out);
bool file_read_fd(int fd, struct buffer *out);
bool file_write_fd(int fd, struct bytes contents);
bool file_write(const char *path, struct bytes contents);
/* "%p" in the path stands for the process id. */
bool file_write_for_process(const char *pattern, struct bytes contents);
/* Writes a private temporary file and renames it: readers see all of the file or none. */
bool file_replace(const char *path, const struct bytes *parts, size_t part_count);

/* Creates the folder and its missing parents with mode 0700. */
bool folder_create(const char *path);
/* Removes the folder and what it holds, as far as possible. Follows no link. */
void folder_remove(const char *path);

/* Moves a descriptor above 0, 1 and 2, which an application may have closed and may reuse.
 * Returns the descriptor to use from now on; -1 stays -1. */
int fd_above_stdio(int fd);
