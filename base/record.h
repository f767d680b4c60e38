/* Tagged records: the encoding of compiler messages, cache entries, history and program binaries.
 *
 * A record is a sequence of fields: a 32-bit tag, a 32-bit size, the contents, and then one to
 * eight zero bytes up to a multiple of eight. Numbers are little-endian. So contents are aligned
 * and end like a C string, and a reader can use them in place. A tag may repeat, contents may be
 * another record, and readers skip the tags that they do not know. */
#pragma once

#include "base/bytes.h"

void record_put(struct buffer *out, uint32_t tag, struct bytes contents);
void record_put_number(struct buffer *out, uint32_t tag, uint64_t number);
/* NULL writes nothing. */
void record_put_string(struct buffer *out, uint32_t tag, const char *text);
/* What is written between the two calls becomes the field's contents. */
size_t record_open(struct buffer *out, uint32_t tag);
void record_close(struct buffer *out, size_t opened);

/* Takes the next field with this tag off the front of `rest`. False at the end, or at damage. */
bool record_next(struct bytes *rest, uint32_t tag, struct bytes *contents);
size_t record_count(struct bytes record, uint32_t tag);

/* The first field with this tag. A missing one reads as empty, 0 or "". */
struct bytes record_get(struct bytes record, uint32_t tag);
uint64_t record_get_number(struct bytes record, uint32_t tag);
const char *record_get_string(struct bytes record, uint32_t tag);
/* False, leaving `out` alone, unless the field has exactly `size` bytes. */
bool record_get_exact(struct bytes record, uint32_t tag, void *out, size_t size);
