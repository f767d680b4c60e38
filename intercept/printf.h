/* The host's half of a kernel's printf: formatting the records of devices/target.h. */
#pragma once

#include "base/bytes.h"
#include "devices/target.h"

void printf_clear(struct printf_buffer *buffer);

/* Appends the text of the records. Those that make no sense are left out: a faulty kernel can write
 * anything here. */
void printf_format(const struct printf_buffer *buffer, const char *const *strings,
                   size_t string_count, struct buffer *text);

/* Writes that text to standard output, and leaves the buffer clear. */
void printf_drain(struct printf_buffer *buffer, const char *const *strings, size_t string_count);
