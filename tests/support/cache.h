/* What tests know of the cache folder's layout. */
#pragma once

#include "tests/support/host.h"

/* Returns when no compile for this cache is pending. One may outlive its application. */
void cache_await_compiles(const char *cache);
struct folder_size cache_code_size(const char *cache);
