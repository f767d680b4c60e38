#include "cli/report_data.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "cli/command.h"

enum {
    NEWEST_FORMAT = 1
};

json_object *member(json_object *object, const char *name)
{
    json_object *value = NULL;
    json_object_object_get_ex(object, name, &value);
    return value;
}

const char *text_of(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

const char *member_text(json_object *object, const char *name)
{
    return text_of(member(object, name));
}

double member_number(json_object *object, const char *name)
{
    double number = json_object_get_double(member(object, name));
    return number > 0 && number < 1e18 ? number : 0;
}

size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

bool next_element(json_object *array, size_t *index, json_object **element)
{
    if (*index >= length_of(array))
        return false;
    *element = json_object_array_get_idx(array, (*index)++);
    return true;
}

void member_add(json_object *object, const char *name, double more)
{
    json_object_object_add(
        object, name, json_object_new_int64((int64_t)(member_number(object, name) + more + 0.5)));
}

struct member_name member_of_side(enum side side, const char *name)
{
    struct member_name whole;
    snprintf(whole.text, sizeof whole.text, "%s%s", side == SIDE_STOCK ? "stock_" : "", name);
    return whole;
}

json_object *json_read(const char *path)
{
    struct buffer text = {0};
    enum json_tokener_error error;
    json_object *root = NULL;
    bool read = file_read(path, &text);
    size_t mark = strncmp(buffer_text(&text), "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (!read)
        fail("cannot read %s: %m", path);
    else if (!(root = json_tokener_parse_verbose(buffer_text(&text) + mark, &error)))
        fail("%s is not JSON: %s", path, json_tokener_error_desc(error));
    buffer_finish(&text);
    return root;
}

/* The ranks of a job all have the same settings, so each line is kept once. */
static void merge_bad_settings(json_object *into, json_object *other)
{
    json_object *line, *known, *lines = member(into, "bad_settings");
    if (!json_object_is_type(lines, json_type_array))
        json_object_object_add(into, "bad_settings", lines = required(json_object_new_array()));
    for (size_t i = 0; next_element(member(other, "bad_settings"), &i, &line);) {
        bool is_new = true;
        for (size_t j = 0; is_new && next_element(lines, &j, &known);)
            is_new = !json_object_equal(line, known);
        if (is_new)
            json_object_array_add(lines, json_object_get(line));
    }
}

static void merge(json_object *into, json_object *other)
{
    static const char *const counts[] = {
        "launches", "specialized_launches", "compiles",          "cache_hits",
        "races",    "jobs_at_exit",         "exit_allowance_ms", "exit_wait_ms"};
    json_object *kernel;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        member_add(into, counts[i], member_number(other, counts[i]));
    for (size_t i = 0; next_element(member(other, "kernels"), &i, &kernel);)
        json_object_array_add(member(into, "kernels"), json_object_get(kernel));
    for (size_t i = 0; json_object_is_type(member(into, "batches"), json_type_array) &&
                       next_element(member(other, "batches"), &i, &kernel);)
        json_object_array_add(member(into, "batches"), json_object_get(kernel));
    merge_bad_settings(into, other);
}

bool report_add(struct report_data *report, const char *path)
{
    json_object *root = json_read(path), *kernel, *variant;
    if (!root)
        return false;
    double format = member_number(root, "format");
    if (!format || format > NEWEST_FORMAT ||
        !json_object_is_type(member(root, "kernels"), json_type_array)) {
        json_object_put(root);
        return !fail("%s is %s", path,
                     format > NEWEST_FORMAT ? "from a newer TailorCL" : "not a report");
    }
    for (size_t k = 0; next_element(member(root, "kernels"), &k, &kernel);) {
        for (size_t v = 0; next_element(member(kernel, "variants"), &v, &variant);) {
            report->failed_variants += strcmp(member_text(variant, "origin"), "failed") == 0;
            report->pending_variants += strcmp(member_text(variant, "origin"), "pending") == 0;
        }
    }
    if (report->processes++) {
        merge(report->root, root);
        json_object_put(root);
    } else {
        report->root = root;
    }
    return true;
}

void report_finish(struct report_data *report)
{
    json_object_put(report->root);
    *report = (struct report_data){0};
}
