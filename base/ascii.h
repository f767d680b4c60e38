/* Letters and white space as ASCII has them, whatever locale the application has set. */
#pragma once

#include <stdbool.h>

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static inline bool ascii_is_letter(char c)
{
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

/* Whether `text` starts with `prefix`, in any letter case. */
static inline bool ascii_starts_with(const char *text, const char *prefix)
{
    while (*prefix && ascii_lower(*text) == ascii_lower(*prefix))
        text++, prefix++;
    return !*prefix;
}

static inline bool ascii_equal(const char *a, const char *b)
{
    return ascii_starts_with(a, b) && ascii_starts_with(b, a);
}
