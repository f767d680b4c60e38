/* tailorcl cache: looking at the cache, and making it smaller. */
#include "cli/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/option.h"
#include "base/record.h"
#include "cache/entry.h"
#include "cache/evict.h"
#include "cache/folder.h"
#include "cache/history.h"
#include "cli/commands.h"
#include "cli/figures.h"
#include "protocol/job.h"
#include "specialize/profile/history_record.h"
#include "specialize/variants/plan_race.h"

const char *cache_in_use(void)
{
    warn_of_settings();
    const char *folder = cache_folder(CACHE_OWN);
    if (!folder)
        exit(fail("there is no cache; tailorcl doctor says why"));
    return folder;
}

struct entry_list cache_entries(const char *folder)
{
    struct entry_list list;
    required(entry_list_read(folder, &list) ? &list : NULL);
    return list;
}

static double age_of(const struct entry_file *file)
{
    double age = (double)time(NULL) - (double)file->used_ns / 1e9;
    return age < 1 ? 1 : age;
}

/* ---- Looking ---- */

struct census {
    bool lists;
    size_t applications, kernels;
    /* The rest describes the application whose rows are being counted. */
    char *name;
    size_t own_kernels, own_variants;
    uint64_t runs;
};

static void end_application(struct census *census)
{
    if (census->name && census->lists) {
        printf("%6ju %8zu %9zu  ", (uintmax_t)census->runs, census->own_kernels,
               census->own_variants);
        print_plainly(census->name);
        putchar('\n');
    }
    free(census->name);
    *census = (struct census){census->lists, census->applications, census->kernels, .name = NULL};
}

static void count_row(const struct history_row *row, void *data)
{
    struct census *census = data;
    struct history_record history;
    if (!census->name || strcmp(census->name, row->application) != 0) {
        end_application(census);
        census->name = required(strdup(row->application));
        census->applications++;
    }
    if (hash_equal(row->kernel, plan_races_record_name()))
        return;
    history_record_decode(row->record, &history);
    census->kernels++;
    census->own_kernels++;
    census->own_variants += history.key_count;
    census->runs = history.runs > census->runs ? history.runs : census->runs;
}

static bool count_history(struct census *census)
{
    bool read = history_each(count_row, census);
    end_application(census);
    if (!read)
        fail("the launch history cannot be read; TAILORCL_LOG=warn says why");
    return read;
}

static int show_stats(const struct arguments *arguments)
{
    const char *folder = cache_in_use(), *base = cache_folder(CACHE_BASE);
    struct entry_list list = cache_entries(folder);
    struct census census = {0};
    (void)arguments;
    printf("Folder   %s\nCode     %zu entries, %s of %s\n", folder, list.count,
           figure_bytes(list.size).text, figure_bytes(options()->cache_size).text);
    if (list.count)
        printf("Oldest   last used %s ago\n", figure_seconds(age_of(&list.files[0])).text);
    entry_list_finish(&list);
    bool read = count_history(&census);
    printf("History  %zu kernels of %zu applications\n", census.kernels, census.applications);
    if (base) {
        list = cache_entries(base);
        printf("Base     %s: %zu entries, %s\n", base, list.count, figure_bytes(list.size).text);
        entry_list_finish(&list);
    }
    return !read;
}

static void print_contents(const struct entry_file *file)
{
    struct buffer whole = {0};
    struct bytes contents;
    struct kernel_signature kernel;
    if (!file->named) {
        printf("unfinished");
    } else if (!file_read(file->path, &whole) ||
               !entry_decode(file->name, buffer_bytes(&whole), &contents)) {
        printf("damaged");
    } else if (record_count(contents, RESULT_IR)) {
        printf("program");
        for (struct bytes field;
             record_next(&contents, RESULT_KERNEL, &field) && signature_decode(field, &kernel);
             signature_finish(&kernel))
            printf(" %s", figure_name(kernel.name, 40).text);
    } else if (record_count(contents, RESULT_CODE)) {
        printf("variant, compiled in %s",
               figure_seconds((double)record_get_number(contents, RESULT_TIME) / 1e9).text);
    } else {
        printf("a driver's own code, or a note of a failed compile");
    }
    buffer_finish(&whole);
}

static int show_list(const struct arguments *arguments)
{
    const char *folder = cache_in_use();
    if (!arguments->values[0]) {
        printf("%6s %8s %9s  %s\n", "Runs", "Kernels", "Variants", "Application");
        return !count_history(&(struct census){.lists = true});
    }
    struct entry_list list = cache_entries(folder);
    printf("%-12s %10s %10s  %s\n", "Entry", "Size", "Last used", "Contents");
    for (size_t i = list.count; i--;) {
        const struct entry_file *file = &list.files[i];
        printf("%-12.12s %10s %10s  ", figure_name(strrchr(file->path, '/') + 1, 40).text,
               figure_bytes(file->size).text, figure_seconds(age_of(file)).text);
        print_contents(file);
        putchar('\n');
    }
    entry_list_finish(&list);
    return EXIT_SUCCESS;
}

/* ---- Removing ---- */

static bool read_quantity(enum option_type type, const char *text, uint64_t *quantity)
{
    struct option_spec form = {.type = type};
    struct option_value value = {*quantity, NULL};
    struct buffer valid = {0};
    bool understood = !text || option_read(&form, text, NULL, &value) == OPTION_UNDERSTOOD;
    option_describe_values(&form, &valid);
    if (!understood)
        fail("'%s' is not %s", text, buffer_text(&valid));
    buffer_finish(&valid);
    free(value.text);
    *quantity = value.number;
    return understood;
}

static int evict(const char *folder, uint64_t size, int64_t used_since_ns)
{
    struct eviction gone = evict_down_to(size, used_since_ns);
    struct entry_list left = cache_entries(folder);
    printf("Removed %zu entries, %s. %zu are left, %s.\n", gone.files,
           figure_bytes(gone.bytes).text, left.count, figure_bytes(left.size).text);
    bool done = left.size <= size && (!left.count || left.files[0].used_ns >= used_since_ns);
    entry_list_finish(&left);
    return done ? EXIT_SUCCESS : fail("some entries in %s could not be removed", folder);
}

static int prune(const struct arguments *arguments)
{
    const char *folder = cache_in_use();
    uint64_t size = options()->cache_size, age_ns = 0;
    if (!read_quantity(OPTION_SIZE, arguments->values[0], &size) ||
        !read_quantity(OPTION_AGE, arguments->values[1], &age_ns))
        return EXIT_USAGE;
    return evict(folder, size,
                 age_ns ? time(NULL) * INT64_C(1000000000) - (int64_t)age_ns : INT64_MIN);
}

/* Only what we wrote is removed: the folder may be one that holds other things too. */
static int clear(const struct arguments *arguments)
{
    const char *folder = cache_in_use();
    bool keeps_history = arguments->values[0];
    /* If the first try finds the database damaged, it removes the file, and the second succeeds. */
    bool cleared = keeps_history;
    for (int i = 0; i < 2 && !cleared; i++)
        cleared = history_clear();
    int status = evict(folder, 0, INT64_MIN);
    return cleared ? status : fail("the launch history in %s could not be cleared", folder);
}

const struct subcommand cache_stats_command = {
    "cache stats", "", "Shows where the cache is and how full", .run = show_stats};

const struct subcommand cache_list_command = {
    "cache list",
    "",
    "Lists the applications that have a launch history",
    .flags = {{"entries", NULL, .help = "Lists the code instead, latest used first."}},
    .run = show_list,
};

const struct subcommand cache_prune_command = {
    "cache prune",
    "",
    "Removes the code that was used longest ago",
    "It is safe while applications run.",
    {{"size", "SIZE",
      .help = "Leaves at most this much, such as 500M. The default is the cache's limit."},
     {"age", "TIME",
      .help = "Also removes all that has not been used for this long, such as 30d."}},
    .run = prune,
};

const struct subcommand cache_clear_command = {
    "cache clear",
    "",
    "Removes all code and the launch history",
    .flags = {{"code", NULL,
               .help = "Keeps the history, so that the same variants are compiled again."}},
    .run = clear,
};
