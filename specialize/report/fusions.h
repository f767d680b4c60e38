/* The part of the report that lists fused kernels, and the launches that could not be fused. */
#pragma once

#include "base/json.h"

void report_fusions(struct json *json);
