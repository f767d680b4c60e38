/* Telling applications apart, so that each has its own launch history. */
#pragma once

#include "base/bytes.h"

/* The executable's path; for an interpreter, with the script that it runs. */
const char *application_name(void);

/* The same, for any command line: arguments that each end with a NUL. */
void application_describe(const char *executable, struct bytes command_line, struct buffer *name);
