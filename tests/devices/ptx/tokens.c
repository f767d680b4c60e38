#include "tests/devices/ptx/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void tokens_fail(const struct tokens *tokens, const char *reason)
{
    violation("PTX: %s, at: %.*s", reason, (int)strcspn(tokens->start, "\n"), tokens->start);
}

static bool is_line_table_entry(const char *text)
{
    static const char *const directives[] = {".loc\t", ".file\t", ".section\t.debug_"};
    for (size_t i = 0; i < sizeof directives / sizeof *directives; i++)
        if (strncmp(text, directives[i], strlen(directives[i])) == 0)
            return true;
    return false;
}

static const char *skip_blanks_and_comments(const char *text)
{
    for (;;) {
        if (isspace((unsigned char)*text))
            text++;
        else if (strncmp(text, "//", 2) == 0 || is_line_table_entry(text))
            text = strchrnul(text, '\n');
        else if (strncmp(text, "/*", 2) == 0 && strstr(text, "*/"))
            text = strstr(text, "*/") + 2;
        else
            return text;
    }
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || (c && strchr("_$%.", c));
}

static void advance(struct tokens *tokens)
{
    const char *start = skip_blanks_and_comments(tokens->rest), *end = start + (*start != 0);
    if (is_in_word(*start) || *start == '-')
        while (is_in_word(*end))
            end++;
    tokens->start = start;
    tokens->rest = end;
    if (end - start >= MAX_WORD)
        tokens_fail(tokens, "the word is too long");
    *(char *)mempcpy(tokens->current.text, start, end - start) = 0;
}

void tokens_init(struct tokens *tokens, const char *text)
{
    *tokens = (struct tokens){.rest = text};
    advance(tokens);
}

bool tokens_at(const struct tokens *tokens, const char *text)
{
    return strcmp(tokens->current.text, text) == 0;
}

bool tokens_at_number(const struct tokens *tokens)
{
    return isdigit((unsigned char)*tokens->start) || *tokens->start == '-';
}

struct word tokens_take(struct tokens *tokens)
{
    struct word word = tokens->current;
    if (!*word.text)
        tokens_fail(tokens, "the text ends too soon");
    advance(tokens);
    return word;
}

uint64_t tokens_take_number(struct tokens *tokens)
{
    const char *text = tokens->current.text;
    bool is_real = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    char *end;
    uint64_t number = is_real ? strtoull(text + 2, &end, 16) : strtoull(text, &end, 0);
    if (end == text || (*end && strcmp(end, "U") != 0))
        tokens_fail(tokens, "expected a number");
    advance(tokens);
    return number;
}

bool tokens_accept(struct tokens *tokens, const char *text)
{
    bool is_there = tokens_at(tokens, text);
    if (is_there)
        advance(tokens);
    return is_there;
}

void tokens_expect(struct tokens *tokens, const char *text)
{
    if (!tokens_accept(tokens, text))
        tokens_fail(tokens, string_format("expected '%s'", text));
}
