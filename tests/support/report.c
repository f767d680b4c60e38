#include "tests/support/report.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/host.h"
#include "tests/support/report_fields.h"

struct report {
    json_object *root;
    char *path;
};

#define FOR_EACH(item, array)                                                          \
    for (size_t item##_at = 0; item##_at < json_object_array_length(array) &&          \
                               ((item) = json_object_array_get_idx(array, item##_at)); \
         item##_at++)

static json_object *field(json_object *object, const char *name, json_type type)
{
    json_object *value = json_object_object_get(object, name);
    if (!json_object_is_type(value, type))
        test_fail("the report lacks the %s \"%s\" in %s", json_type_to_name(type), name,
                  json_object_to_json_string(object));
    return value;
}

static u64 number(json_object *object, const char *name)
{
    return json_object_get_uint64(field(object, name, json_type_int));
}

static const char *string(json_object *object, const char *name)
{
    return json_object_get_string(field(object, name, json_type_string));
}

static const char *plain(json_object *value)
{
    if (json_object_is_type(value, json_type_string))
        return json_object_get_string(value);
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
}

static json_object *member(json_object *parent, const char *name)
{
    json_object *item;
    if (!json_object_is_type(parent, json_type_array))
        return json_object_object_get(parent, name);
    FOR_EACH(item, parent)
    {
        if (strcmp(plain(item), name) == 0)
            return item;
    }
    return NULL;
}

/* One term of a pattern. */
struct pattern_term {
    bool negated;
    char path[128];    /* from the entry, as in "assumed.values.3" */
    const char *value; /* NULL if any will do */
};

static struct pattern_term term_read(char *word)
{
    struct pattern_term term = {.negated = *word == '!'};
    word += term.negated;
    const char *path = strsep(&word, "=");
    snprintf(term.path, sizeof term.path, "%s%s", *path == '@' ? "" : "assumed.",
             path + (*path == '@'));
    term.value = word;
    return term;
}

static json_object *descend(json_object *entry, char *path)
{
    for (const char *name; entry && (name = strsep(&path, "."));)
        entry = member(entry, name);
    return entry;
}

static bool term_holds(struct pattern_term term, json_object *entry)
{
    entry = descend(entry, term.path);
    return term.negated != (entry && (!term.value || strcmp(plain(entry), term.value) == 0));
}

static bool matches(json_object *entry, const char *pattern)
{
    for (char *rest = strdupa(pattern), *word; (word = strsep(&rest, " "));)
        if (*word && !term_holds(term_read(word), entry))
            return false;
    return true;
}

/* Checks every term by itself, because matching stops at the first that fails, and there may be no
 * entry to match at all. */
static void require_pattern(const char *list, const char *pattern)
{
    report_require_list(list);
    for (char *rest = strdupa(pattern), *word; (word = strsep(&rest, " "));) {
        if (!*word)
            continue;
        struct pattern_term term = term_read(word);
        report_require_field(list, term.path, term.value);
    }
}

static bool is_named(json_object *kernel, const char *name)
{
    return !name || strcmp(string(kernel, "name"), name) == 0;
}

/* Returns all the report's kernels, having checked that `name` is among them. */
static json_object *kernels_with(const struct report *report, const char *name)
{
    json_object *kernels = field(report->root, "kernels", json_type_array), *kernel;
    FOR_EACH(kernel, kernels)
    {
        if (is_named(kernel, name))
            return kernels;
    }
    if (name)
        test_fail("no kernel \"%s\" was launched; see %s", name, report->path);
    return kernels;
}

/* Adds up a field of the matching entries, or counts them if `summed` is NULL. */
static u64 total(const struct report *report, const char *name, const char *list,
                 const char *pattern, const char *summed)
{
    json_object *kernel, *variant;
    u64 sum = 0;
    require_pattern(list, pattern);
    if (!report)
        return 0;
    json_object *kernels = kernels_with(report, name);
    FOR_EACH(kernel, kernels)
    {
        FOR_EACH(variant, field(kernel, list, json_type_array))
        {
            if (is_named(kernel, name) && matches(variant, pattern))
                sum += summed ? number(variant, summed) : 1;
        }
    }
    return sum;
}

u64 report_counter(const struct report *report, const char *name)
{
    return report ? number(report->root, name) : 0;
}

u64 report_launches(const struct report *report, const char *kernel, const char *pattern)
{
    return total(report, kernel, "variants", pattern, "launches");
}

u64 report_variants(const struct report *report, const char *kernel, const char *pattern)
{
    return report_entries(report, kernel, "variants", pattern);
}

u64 report_entries(const struct report *report, const char *kernel, const char *list,
                   const char *pattern)
{
    return total(report, kernel, list, pattern, NULL);
}

const char *report_variant_text(const struct report *report, const char *kernel, const char *name)
{
    json_object *entry, *variant;
    report_require_field("variants", name, NULL);
    if (!report)
        return NULL;
    json_object *kernels = kernels_with(report, kernel);
    FOR_EACH(entry, kernels)
    {
        FOR_EACH(variant, field(entry, "variants", json_type_array))
        {
            if (is_named(entry, kernel) && member(variant, name))
                return plain(member(variant, name));
        }
    }
    return NULL;
}

static u64 sum_of_list(const struct report *report, const char *list, const char *path)
{
    json_object *entry;
    u64 sum = 0;
    report_require_field(list, path, NULL);
    if (!report)
        return 0;
    json_object *entries = field(report->root, list, json_type_array);
    FOR_EACH(entry, entries)
    {
        json_object *value = descend(entry, strdupa(path));
        sum += json_object_is_type(value, json_type_int) ? json_object_get_uint64(value)
                                                         : value != NULL;
    }
    return sum;
}

u64 report_batches(const struct report *report, const char *path)
{
    return sum_of_list(report, "batches", path);
}

u64 report_fusions(const struct report *report, const char *path)
{
    return sum_of_list(report, "fusions", path);
}

const char *report_why_not(const struct report *report, const char *kernel, const char *what)
{
    json_object *entry, *item;
    report_require_field("not_assumed", "what", what);
    if (!report)
        return "a reference platform assumes nothing";
    json_object *kernels = kernels_with(report, kernel);
    FOR_EACH(entry, kernels)
    {
        FOR_EACH(item, field(entry, "not_assumed", json_type_array))
        {
            if (is_named(entry, kernel) && strcmp(string(item, "what"), what) == 0)
                return string(item, "why");
        }
    }
    return NULL;
}

static void check_variant(json_object *variant)
{
    EXPECT(*string(variant, "id") && *string(variant, "reason"));
    field(variant, "origin", json_type_string);
    field(variant, "applied", json_type_array);
    bool assumes = json_object_object_length(field(variant, "assumed", json_type_object)) > 0;
    bool has_values = matches(variant, "values") || matches(variant, "global_size");
    bool is_adaptive = matches(variant, "@tuning") || matches(variant, "patterns");
    EXPECT_EQUAL(number(variant, "level"), is_adaptive ? 3 : has_values ? 2 : assumes);
}

/* A field that the library renames must not live on in the tests under its old name. */
static void check_names(json_object *entry, const char *list)
{
    json_object_object_foreach(entry, name, value) report_require_field(list, name, plain(value));
}

static void check_kernel(json_object *kernel)
{
    json_object *variant;
    u64 launches = 0;
    EXPECT(*string(kernel, "name") && *string(kernel, "device") && *string(kernel, "program"));
    field(kernel, "not_assumed", json_type_array);
    FOR_EACH(variant, field(kernel, "variants", json_type_array))
    {
        check_variant(variant);
        launches += number(variant, "launches");
    }
    EXPECT_EQUAL(number(kernel, "launches"), launches);
    json_object_object_foreach(kernel, list, entries)
    {
        for (size_t i = 0; report_knows_list(list) && i < json_object_array_length(entries); i++)
            check_names(json_object_array_get_idx(entries, i), list);
    }
}

static json_object *parse(const char *path)
{
    size_t bytes;
    char *contents = read_file(path, &bytes);
    json_tokener *tokener = json_tokener_new();
    /* When strict, json-c 0.18 refuses every character beyond ASCII. */
    int strictness = json_c_version_num() >> 8 == 18 ? 0 : JSON_TOKENER_STRICT;
    json_tokener_set_flags(tokener, strictness | JSON_TOKENER_VALIDATE_UTF8);
    json_object *root = json_tokener_parse_ex(tokener, contents, (int)bytes + 1);
    if (!root)
        test_fail("%s: %s", path, json_tokener_error_desc(json_tokener_get_error(tokener)));
    json_tokener_free(tokener);
    free(contents);
    return root;
}

struct report *report_read(const char *path)
{
    if (test_on_reference())
        return NULL;
    struct report *report = allocate(sizeof *report);
    report->path = strdup(path);
    report->root = parse(path);

    json_object *kernel;
    EXPECT_EQUAL(number(report->root, "format"), 1);
    field(report->root, "bad_settings", json_type_array);
    EXPECT_TEXT(string(report->root, "version"), TAILORCL_VERSION);
    FOR_EACH(kernel, field(report->root, "kernels", json_type_array))
    {
        check_kernel(kernel);
    }
    EXPECT_EQUAL(report_counter(report, "launches"), report_launches(report, NULL, ""));
    EXPECT_EQUAL(report_counter(report, "specialized_launches"),
                 report_launches(report, NULL, "!@level=0"));
    return report;
}

void report_expect(const struct report *report, u64 got, u64 least, u64 most, const char *what,
                   int line)
{
    if (report && (got < least || got > most))
        test_complain("line %d: %ju of \"%s\", want %ju %s; see %s", line, (uintmax_t)got, what,
                      (uintmax_t)least,
                      most == NO_LIMIT ? "or more" : text("to %ju", (uintmax_t)most), report->path);
}

const char *folded(unsigned argument, u32 value)
{
    uint8_t bytes[sizeof value];
    memcpy(bytes, &value, sizeof value);
    return text("values.%u=%02x%02x%02x%02x", argument, bytes[0], bytes[1], bytes[2], bytes[3]);
}
