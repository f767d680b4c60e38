#include "base/tuning.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct tuning) == 16, "stored keys and searches have this layout");

static const struct part {
    const char *name;
    uint16_t flag;
    uint8_t offset, size, count;
} parts[] = {
#define NUMBERS(name, field, count)                                                           \
    {                                                                                         \
        name, 0, offsetof(struct tuning, field), sizeof((struct tuning *)0)->field / (count), \
            count                                                                             \
    }
    NUMBERS("block", block, 3),
    NUMBERS("items", items, 3),
    {.name = "adjacent", .flag = TUNE_ADJACENT},
    {.name = "across", .flag = TUNE_ACROSS},
    NUMBERS("merge", merge, 1),
    NUMBERS("lanes", lanes, 1),
    NUMBERS("rows", rows, 1),
    {.name = "columns", .flag = TUNE_COLUMNS},
    {.name = "scalar", .flag = TUNE_SCALAR},
    NUMBERS("unroll", unroll, 1),
    NUMBERS("registers", registers, 1),
    {.name = "narrow", .flag = TUNE_NARROW},
    {.name = "tables", .flag = TUNE_TABLES},
    {.name = "warp", .flag = TUNE_WARP},
    {.name = "shuffles", .flag = TUNE_SHUFFLES},
    {.name = "optimistic", .flag = TUNE_OPTIMISTIC},
#undef NUMBERS
};

static unsigned number_of(const struct tuning *tuning, const struct part *part, unsigned index)
{
    uint16_t number = 0;
    memcpy(&number, (const char *)tuning + part->offset + (size_t)index * part->size, part->size);
    return number;
}

void tuning_format(const struct tuning *tuning, struct buffer *out)
{
    const char *comma = "";
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (part->flag ? !(tuning->flags & part->flag) : !number_of(tuning, part, 0))
            continue;
        buffer_printf(out, "%s%s", comma, part->name);
        unsigned count = part->count;
        while (count > 1 && number_of(tuning, part, count - 1) <= 1)
            count--;
        for (unsigned i = 0; i < count; i++)
            buffer_printf(out, "%c%u", i ? 'x' : '=', number_of(tuning, part, i));
        comma = ",";
    }
}

/* Sizes that are left out are 1. Returns the rest of the text, or NULL. */
static const char *parse_numbers(const char *text, const struct part *part, struct tuning *tuning)
{
    for (unsigned i = 0; i < part->count; i++) {
        unsigned long number = 1;
        if (*text == (i ? 'x' : '=') && text[1] >= '1' && text[1] <= '9')
            number = strtoul(text + 1, (char **)&text, 10);
        else if (i == 0)
            return NULL;
        if (number >> 8 * part->size)
            return NULL;
        memcpy((char *)tuning + part->offset + (size_t)i * part->size, &number, part->size);
    }
    return text;
}

bool tuning_parse(const char *text, struct tuning *tuning)
{
    *tuning = (struct tuning){0};
    while (*text) {
        size_t length = strcspn(text, "=,");
        const struct part *part = parts;
        while (strlen(part->name) != length || strncmp(part->name, text, length) != 0)
            if (++part == parts + COUNT_OF(parts))
                return false;
        tuning->flags |= part->flag;
        text = parse_numbers(text + length, part, tuning);
        if (!text || (*text && *text++ != ','))
            return false;
    }
    return true;
}
