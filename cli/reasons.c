#include "cli/reasons.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/figures.h"

enum {
    MOST_BRIEF_VALUES = 3
};

static char *text_in(struct buffer *buffer)
{
    buffer_printf(buffer, "%s", "");
    return required(buffer->failed ? NULL : buffer->data);
}

static void separate(struct buffer *out, const char *separator)
{
    buffer_printf(out, "%s", out->size ? separator : "");
}

/* ---- Arguments and values ---- */

/* Arguments are given by their index, as text. NULL if the report does not describe them. */
static json_object *argument_of(json_object *kernel, const char *index)
{
    json_object *argument;
    size_t at = strtoul(index, NULL, 10);
    return next_element(member(kernel, "arguments"), &at, &argument) ? argument : NULL;
}

static void append_argument(struct buffer *out, json_object *kernel, const char *index)
{
    const char *name = member_text(argument_of(kernel, index), "name");
    buffer_printf(out, *name ? "%s" : "#%s", *name ? name : index);
}

/* Whole words of 4 or 8 bytes are shown as numbers. Only eager mode and the application fold others
 * than integers. */
static void append_value(struct buffer *out, const char *hex, const char *type)
{
    size_t digits = strlen(hex);
    if ((digits != 8 && digits != 16) || hex[strspn(hex, "0123456789abcdef")] ||
        (*type && strchr("2348", strchr(type, 0)[-1]))) {
        buffer_printf(out, "bytes %s", hex);
        return;
    }
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {__builtin_bswap64(strtoull(hex, NULL, 16)) >> (digits == 8 ? 32 : 0)};
    int64_t number = digits == 8 && *type != 'u' ? (int32_t)value.bits : (int64_t)value.bits;
    if (strcmp(type, "float") == 0 || strcmp(type, "double") == 0)
        buffer_printf(out, "%g", digits == 8 ? value.narrow : value.wide);
    else if (number > -(INT64_C(1) << 32) && number < INT64_C(1) << 32)
        buffer_printf(out, "%s%s", number < 0 ? "-" : "", figure_whole((double)llabs(number)).text);
    else
        buffer_printf(out, "0x%jx", (uintmax_t)value.bits);
}

static void append_folded(struct buffer *out, json_object *kernel, const char *index,
                          const char *link, json_object *value)
{
    append_argument(out, kernel, index);
    buffer_printf(out, "%s", link);
    append_value(out, text_of(value), member_text(argument_of(kernel, index), "type"));
}

static json_object *values_of(json_object *variant)
{
    json_object *values = member(member(variant, "assumed"), "values");
    return json_object_is_type(values, json_type_object) ? values : NULL;
}

/* ---- What a variant assumes ---- */

static void append_fact(struct buffer *out, json_object *kernel, const char *name,
                        json_object *fact)
{
    bool is_size = strcmp(name, "group_size") == 0 || strcmp(name, "global_size") == 0;
    json_object *element;
    separate(out, ", ");
    buffer_printf(out, "%s", name);
    for (size_t i = 0; next_element(fact, &i, &element);) {
        const char *text = element ? json_object_get_string(element) : "";
        buffer_printf(out, is_size && i > 1 ? "x" : " ");
        if (is_size)
            buffer_printf(out, "%s", text);
        else
            append_argument(out, kernel, text);
    }
    if (!json_object_is_type(fact, json_type_object))
        return;
    json_object_object_foreach(fact, index, value)
    {
        buffer_printf(out, " ");
        if (strcmp(name, "values") == 0) {
            append_folded(out, kernel, index, "=", value);
        } else {
            append_argument(out, kernel, index);
            buffer_printf(out, "=%s", value ? json_object_get_string(value) : "");
        }
    }
}

static double items_at_once(json_object *variant)
{
    return member_number(variant, "lanes") * member_number(variant, "rows");
}

char *reasons_assumed(json_object *kernel, json_object *variant)
{
    struct buffer text = {0};
    json_object *assumed = member(variant, "assumed");
    if (json_object_is_type(assumed, json_type_object)) {
        json_object_object_foreach(assumed, name, fact) append_fact(&text, kernel, name, fact);
    }
    if (!text.size)
        buffer_printf(&text, "nothing: it is the generic kernel");
    if (items_at_once(variant))
        buffer_printf(&text, "; runs %.0f work-items at once", items_at_once(variant));
    if (member_number(variant, "vector_loops"))
        buffer_printf(&text, "; has %.0f vectorized loops", member_number(variant, "vector_loops"));
    if (member_number(variant, "packed"))
        buffer_printf(&text, "; packs %.0f groups into a block", member_number(variant, "packed"));
    if (*member_text(variant, "tuning"))
        buffer_printf(&text, "; tuned as %s", member_text(variant, "tuning"));
    return text_in(&text);
}

/* ---- Why ---- */

/* Whether the report has a pattern for the argument, and all of it was constant. */
static bool was_constant(json_object *kernel, const char *index)
{
    json_object *watched;
    bool any = false, all = true;
    for (size_t i = 0; next_element(member(kernel, "patterns"), &i, &watched);) {
        if (!member(watched, "argument") ||
            member_number(watched, "argument") != strtod(index, NULL))
            continue;
        any = true;
        all &= strcmp(member_text(watched, "pattern"), "constant") == 0;
    }
    return any && all;
}

/* The launches that are known to have had the value: those of all variants that fold it. */
static double launches_with(json_object *kernel, const char *index, json_object *value)
{
    json_object *variant;
    double launches = 0;
    for (size_t i = 0; next_element(member(kernel, "variants"), &i, &variant);)
        if (json_object_equal(member(values_of(variant), index), value))
            launches += member_number(variant, "launches");
    return launches && was_constant(kernel, index) ? member_number(kernel, "launches") : launches;
}

/* Appends up to `most` of the folded values, as in "n was 1,024 and m was 3 in every launch". */
static void append_seen(struct buffer *out, json_object *kernel, json_object *variant, size_t most)
{
    double all = member_number(kernel, "launches"), fewest = all;
    size_t shown = 0,
           count = values_of(variant) ? json_object_object_length(values_of(variant)) : 0;
    if (!count || !member_number(variant, "launches"))
        return;
    json_object_object_foreach(values_of(variant), index, value)
    {
        if (shown == most)
            break;
        buffer_printf(out, "%s", !shown++ ? "" : shown == count || shown == most ? " and " : ", ");
        append_folded(out, kernel, index, " was ", value);
        double launches = launches_with(kernel, index, value);
        fewest = launches < fewest ? launches : fewest;
    }
    if (fewest >= all)
        buffer_printf(out, " in every launch");
    else
        buffer_printf(out, " in at least %s of %s launches", figure_whole(fewest).text,
                      figure_whole(all).text);
}

char *reasons_because(json_object *kernel, json_object *variant)
{
    struct buffer text = {0};
    append_seen(&text, kernel, variant, SIZE_MAX);
    separate(&text, "; ");
    buffer_printf(&text, "%s", member_text(variant, "reason"));
    return text_in(&text);
}

static bool has_applied(json_object *variant, const char *specialization)
{
    json_object *name;
    for (size_t i = 0; next_element(member(variant, "applied"), &i, &name);)
        if (strcmp(text_of(name), specialization) == 0)
            return true;
    return false;
}

char *reasons_in_brief(json_object *kernel, json_object *variant)
{
    struct buffer text = {0};
    append_seen(&text, kernel, variant, MOST_BRIEF_VALUES);
    if (items_at_once(variant)) {
        separate(&text, "; ");
        buffer_printf(&text, "%.0f work-items run at once", items_at_once(variant));
    }
    if (member_number(variant, "vector_loops")) {
        separate(&text, "; ");
        buffer_printf(&text, "its loops are vectorized");
    }
    if (*member_text(variant, "tuning")) {
        separate(&text, "; ");
        buffer_printf(&text, "tuned by timing");
    }
    if (!text.size && variant)
        buffer_printf(&text, "%s",
                      has_applied(variant, "no_alias")  ? "its buffers do not overlap"
                      : member_number(variant, "level") ? "compiled for the shape of its launches"
                                                        : "not specialized");
    return text_in(&text);
}

size_t reasons_append_changing(json_object *kernel, json_object *variant, struct buffer *out)
{
    json_object *watched;
    size_t count = 0;
    double last = -1;
    for (size_t i = 0; next_element(member(kernel, "patterns"), &i, &watched);) {
        char index[24];
        double argument = member_number(watched, "argument");
        snprintf(index, sizeof index, "%.0f", argument);
        const char *pattern = member_text(watched, "pattern");
        if (!member(watched, "argument") || argument == last || member(values_of(variant), index) ||
            strcmp(pattern, "constant") == 0 || strcmp(pattern, "few") == 0)
            continue;
        buffer_printf(out, "%s", count++ ? ", " : "");
        append_argument(out, kernel, index);
        last = argument;
    }
    return count;
}
