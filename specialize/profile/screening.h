/* Keeps secrets out of the history, and out of the code and the reports that come from it.
 *
 * An argument is watched only if the compiler has seen the kernel use it as a size, stride, count
 * or switch. A key or a seed can pass for one of those, so its value must also look like one. */
#pragma once

#include "specialize/profile/history_record.h"

/* Returns those of a launch's watched values that are too large to be a size or a count. */
uint64_t screen_values(const struct watch_list *watch_list, const struct launch *launch,
                       const uint64_t *values);
/* Whether each of the bytes that `mask` selects in a value argument belongs to such a number. */
bool screen_passes_argument(const struct launch *launch, size_t index, const uint8_t *mask);

/* Removes from a record that was stored without screening all that this release would not have
 * stored: values, the keys that fold them, and the searches about those keys. */
void screen_history(const struct watch_list *watch_list, struct history_record *history);
