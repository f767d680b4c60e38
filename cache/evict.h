#pragma once

#include <stdint.h>

/* If the files under `folder` exceed `limit` bytes, removes the oldest until a tenth is free. */
void evict_oldest(const char *folder, uint64_t limit);
