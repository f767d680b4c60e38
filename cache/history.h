/* The launch history: one record for each application and kernel, in CACHE/history.sqlite.
 * Trouble with it is logged and reads as an empty history. */
#pragma once

#include "base/hash.h"

/* Appends this application's record for `kernel`, if there is one. */
void history_read(struct hash kernel, struct buffer *record);

/* Replaces the record by what `merge` makes of the stored one, atomically among processes. */
void history_update(struct hash kernel,
                    void (*merge)(struct bytes stored, void *data, struct buffer *merged),
                    void *data);
