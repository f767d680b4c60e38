/* Reading TAILORCL_REPORT. On a reference platform a report is NULL, and expectations of it pass.
 *
 * A pattern selects variants. All its terms, separated by spaces, must hold:
 *   ids32                 this is assumed
 *   group_size=[32,1,1]   ... with this value, as JSON without spaces or outer quotes
 *   values.3=07000000     ... of argument 3; without "=", whatever the value
 *   no_alias.0            the list holds argument 0
 *   @origin=cache         a field of the variant itself, as in @level=1 or @applied.ids32
 *   !ids32                the term does not hold
 * A kernel name of NULL stands for all kernels.
 *
 * Asking for a kernel that the report lacks fails the case. So does a counter, list, field or fixed
 * word that no report has: report_fields.c lists them, and is where a new field is added. */
#pragma once

#include "tests/support/test.h"

struct report;

#define NO_LIMIT UINT64_MAX

/* Reads a report, and checks that it is strict JSON, has every field, and that its counts add
 * up. */
struct report *report_read(const char *path);

u64 report_counter(const struct report *report, const char *name);
u64 report_launches(const struct report *report, const char *kernel, const char *pattern);
u64 report_variants(const struct report *report, const char *kernel, const char *pattern);
/* Counts the matching entries of another of a kernel's lists, such as "searches". All the pattern's
 * terms start with @. */
u64 report_entries(const struct report *report, const char *kernel, const char *list,
                   const char *pattern);
/* A field of the first of the kernel's variants that has it, or NULL. */
const char *report_variant_text(const struct report *report, const char *kernel, const char *name);
/* Adds up a field of the entries of "batches", as in "flushed" or "planned.graph". One that is no
 * number, such as "champion.graph", counts as 1 where it is present. */
u64 report_batches(const struct report *report, const char *path);
/* The same for "fusions". */
u64 report_fusions(const struct report *report, const char *path);
/* Why the specialization `what` was not assumed, or NULL if the report gives no reason. */
const char *report_why_not(const struct report *report, const char *kernel, const char *what);

void report_expect(const struct report *report, u64 got, u64 least, u64 most, const char *what,
                   int line);

#define EXPECT_COUNTER(report, name, least, most)                                             \
    ({                                                                                        \
        __auto_type counted_ = report;                                                        \
        report_expect(counted_, report_counter(counted_, name), least, most, name, __LINE__); \
    })
#define EXPECT_LAUNCHES(...) EXPECT_TOTAL(report_launches, __VA_ARGS__)
#define EXPECT_VARIANTS(...) EXPECT_TOTAL(report_variants, __VA_ARGS__)
#define EXPECT_ENTRIES(report, kernel, list, pattern, least, most)                          \
    ({                                                                                      \
        __auto_type listed_ = report;                                                       \
        report_expect(listed_, report_entries(listed_, kernel, list, pattern), least, most, \
                      pattern, __LINE__);                                                   \
    })
#define EXPECT_TOTAL(total, report, kernel, pattern, least, most)                         \
    ({                                                                                    \
        __auto_type counted_ = report;                                                    \
        const char *pattern_ = pattern;                                                   \
        report_expect(counted_, total(counted_, kernel, pattern_), least, most, pattern_, \
                      __LINE__);                                                          \
    })

/* The term for a 32-bit argument folded to `value`. */
const char *folded(unsigned argument, u32 value);
