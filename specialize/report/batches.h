#pragma once

#include "base/json.h"

/* Writes the list of the sequences that were collected as batches. */
void report_batches(struct json *json);
/* Writes the names of a plan's SPEC_BITs as a list. */
void report_plan(struct json *json, const char *name, unsigned plan);
