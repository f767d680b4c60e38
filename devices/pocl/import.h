/* Redirecting one import of a loaded library, by rewriting the slots that its relocations fill. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Has `library` alone call `function` in place of `name`. False if it does not import that name, or
 * its slot cannot be written. */
bool import_redirect(const struct link_map *library, const char *name, const void *function);
