/* Reports as the library writes them (docs/report.md), read and added up. Whatever a file lacks, or
 * has with the wrong type, reads as empty or 0. */
#pragma once

#include <json-c/json.h>

#include "base/bytes.h"

/* Zero-initialized means empty. */
struct report_data {
    json_object *root; /* the first file, with the other files' kernels and counts added */
    size_t processes, failed_variants, pending_variants;
};

/* Reads a report and merges it in. Returns false after printing the reason if it cannot. */
bool report_add(struct report_data *report, const char *path);
void report_finish(struct report_data *report);

/* Parses a file. Returns NULL after printing the reason if it cannot. */
json_object *json_read(const char *path);

/* These accept NULL. */
json_object *member(json_object *object, const char *name);
const char *text_of(json_object *value);
const char *member_text(json_object *object, const char *name);
/* The result is finite and never negative. */
double member_number(json_object *object, const char *name);
size_t length_of(json_object *array);

/* Takes the element at `*index` and moves that on. False past the end. */
bool next_element(json_object *array, size_t *index, json_object **element);

/* Adds to a member, which may be new, and rounds it to a whole number. */
void member_add(json_object *object, const char *name, double more);

/* The two platforms of a comparison. Its figures for the first have "stock_" before their names. */
enum side {
    SIDE_STOCK,
    SIDE_OWN,
    SIDES,
};

struct member_name {
    char text[32];
};

struct member_name member_of_side(enum side side, const char *name);
