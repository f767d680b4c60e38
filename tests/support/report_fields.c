#include "tests/support/report_fields.h"

#include <string.h>

#include "base/specialization.h"
#include "tests/support/test.h"

#define WORD(constant, name, level) name " "
#define SPECIALIZATION_NAMES SPECIALIZATIONS(WORD)

/* docs/report.md describes these. Lists of names are separated by spaces. */
static const struct field {
    const char *list, *names;
    const char *values;  /* NULL if it may have any */
    const char *members; /* the names of its members or elements; NULL if it has none */
} fields[] = {
    {"variants", .names = "id reason launches compile_ms launch_us tuning generic_accesses lanes "
                          "vector_loops chained_launches "
                          "rows not_vectorized idioms packed backward_launches"},
    {"variants", "level", .values = "0 1 2 3"},
    {"variants", "origin", .values = "compiled cache pending failed"},
    {"variants", "padded retired unloaded", .values = "true"},
    {"variants", "assumed applied", .members = SPECIALIZATION_NAMES},
    {"arguments", .names = "name type"},
    {"patterns", .names = "argument offset dimension"},
    {"patterns", "pattern", .values = "constant few linear irregular"},
    {"searches", .names = "subject compute_units launches runs launch_us noise entrants"},
    {"searches", "phase", .values = "resting racing settled"},
    {"batches", .names = "device kernels follows_wait repeats flushed gain remembered duels"},
    {"batches", "planned champion", .members = SPECIALIZATION_NAMES},
    {"fusions", .names = "device kernels not_fused dead_stores launches"},
    {"fusions", "origin", .values = "compiled cache"},
    {"not_assumed", "what", .values = SPECIALIZATION_NAMES},
    {"not_assumed", .names = "why"},
};

/* The members of "assumed" that say something of each argument, by its index. */
static const char by_argument[] = "local_sizes alignment no_alias images values patterns";

static bool is_among(const char *word, const char *words)
{
    for (char *rest = strdupa(words), *each; *word && (each = strsep(&rest, " "));)
        if (strcmp(each, word) == 0)
            return true;
    return false;
}

static bool is_index(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

bool report_knows_list(const char *list)
{
    for (size_t i = 0; i < COUNT(fields); i++)
        if (strcmp(fields[i].list, list) == 0)
            return true;
    return false;
}

void report_require_list(const char *list)
{
    if (!report_knows_list(list))
        test_fail("tests/support/report_fields.c knows no list \"%s\" in a report", list);
}

static bool has_member(const struct field *field, const char *name, char *path)
{
    const char *member = strsep(&path, ".");
    if (!field->members || !is_among(member, field->members))
        return false;
    return !path ||
           (strcmp(name, "assumed") == 0 && is_among(member, by_argument) && is_index(path));
}

void report_require_field(const char *list, const char *path, const char *value)
{
    char *rest = strdupa(path);
    const char *name = strsep(&rest, ".");
    const struct field *field = NULL;
    for (size_t i = 0; i < COUNT(fields); i++)
        if (strcmp(fields[i].list, list) == 0 && is_among(name, fields[i].names))
            field = &fields[i];
    if (!field || (rest && !has_member(field, name, rest)))
        test_fail("tests/support/report_fields.c knows no field \"%s\" in a report's %s", path,
                  list);
    if (value && field->values && !is_among(value, field->values))
        test_fail("the field \"%s\" is one of %s, and never \"%s\"", path, field->values, value);
}
