/* tailorcl report, and its two plain forms. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/account.h"
#include "cli/commands.h"
#include "cli/figures.h"

/* ---- As text ---- */

enum {
    WIDTH = 100
};

/* Prints the text after a heading, in lines that are indented as far as that is long. */
static void print_wrapped(const char *heading, const char *text)
{
    size_t indent = strlen(heading), column = indent;
    char *copy = required(strdup(text));
    fputs(heading, stdout);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (column > indent && column + 1 + strlen(word) > WIDTH) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            column += (size_t)printf(" ");
        }
        print_plainly(word);
        column += strlen(word);
    }
    putchar('\n');
    free(copy);
}

static void print_lines(const char *heading, const struct buffer *lines)
{
    const char *rest = buffer_text(lines);
    for (char *line; (line = lines_next(&rest)); free(line))
        print_wrapped(heading, line);
}

static void print_detail(const char *label, const char *text)
{
    char heading[96];
    snprintf(heading, sizeof heading, "    %-12s ", label);
    print_wrapped(heading, text);
}

static void print_variant(const struct variant_account *variant)
{
    printf("  %s: level %.0f, %s, %s launches",
           figure_name(member_text(variant->json, "id"), 12).text,
           member_number(variant->json, "level"),
           figure_name(member_text(variant->json, "origin"), 12).text,
           figure_whole(variant->launches).text);
    if (variant->launch_seconds)
        printf(" of %s", figure_seconds(variant->launch_seconds).text);
    if (variant->compile_seconds)
        printf(", %s to compile", figure_seconds(variant->compile_seconds).text);
    putchar('\n');
    print_detail("because", variant->because);
    print_detail("assumes", variant->assumptions);
    if (*member_text(variant->json, "not_vectorized"))
        print_detail("is scalar", member_text(variant->json, "not_vectorized"));
    json_object *idiom;
    for (size_t i = 0; next_element(member(variant->json, "idioms"), &i, &idiom);)
        print_detail("found", text_of(idiom));
    if (variant->gain)
        printf("    %-12s %s over %s\n", "gains", figure_ratio(variant->gain).text,
               variant->gain_over);
}

static void print_kernel(const struct kernel_account *kernel)
{
    json_object *refusal, *refusals = member(kernel->json, "not_assumed");
    putchar('\n');
    print_plainly(kernel->label);
    printf(" of program %.8s on ", figure_name(member_text(kernel->json, "program"), 32).text);
    print_plainly(member_text(kernel->json, "device"));
    putchar('\n');
    for (size_t i = 0; i < kernel->variant_count; i++)
        print_variant(&kernel->variants[i]);
    if (kernel->rivals)
        printf("  %zu more were asked for and did not run\n", kernel->rivals);
    if (length_of(refusals))
        puts("  Not assumed:");
    for (size_t i = 0; next_element(refusals, &i, &refusal);)
        print_detail(figure_name(member_text(refusal, "what"), 20).text,
                     member_text(refusal, "why"));
}

static void print_verdict(const struct account *account)
{
    const struct verdict *verdict = &account->verdict;
    struct figure stock = figure_name(member_text(account->comparison, "stock_platform"), 30);
    int width = strlen(stock.text) > 9 ? (int)strlen(stock.text) : 9;
    print_wrapped("", verdict->sentence);
    print_lines("", &verdict->notes);
    printf("\n%-33s %*s %9s %7s\n", "", width, stock.text, "TailorCL", "Gain");
    for (enum run_row row = 0; row < RUN_ROWS; row++) {
        int indent = run_row_names[row].is_part ? 2 : 0;
        if (verdict_has_row(verdict, row))
            printf("%*s%-*s %*s %9s %7s\n", indent, "", 33 - indent, run_row_names[row].label,
                   width, figure_seconds(verdict->seconds[row][SIDE_STOCK]).text,
                   figure_seconds(verdict->seconds[row][SIDE_OWN]).text,
                   figure_ratio(verdict_gain(verdict, row)).text);
    }
    putchar('\n');
}

/* The middle of a long name is left out, since names often differ only in their ends. */
static void print_label(const char *label)
{
    enum {
        START = 20,
        END = 12
    };
    size_t length = strlen(label);
    const char *end = length > START + END ? label + length - END : "";
    while ((*end & 0xc0) == 0x80)
        end++;
    int printed = printf("%s%s", figure_name(label, *end ? START : START + END).text,
                         figure_name(end, END).text);
    printf("%*s", START + END - printed, "");
}

/* The only baseline here is the stock platform. */
static void print_kernel_times(const struct account *account, size_t count)
{
    printf("%-32s %6s %10s %9s", "Kernel", "Share", "Launches", "Time");
    printf(account->comparison ? " %9s %7s\n" : "\n", "Stock", "Gain");
    for (const struct kernel_account *kernel = account->kernels; kernel < account->kernels + count;
         kernel++) {
        print_label(kernel->label);
        printf(" %6s %10s %9s", figure_share(kernel->share).text,
               figure_whole(kernel->launches).text, figure_seconds(kernel->seconds).text);
        if (account->comparison)
            printf(" %9s %7s", figure_seconds(kernel->stock_seconds).text,
                   figure_ratio(kernel->stock_seconds ? kernel->gain : 0).text);
        putchar('\n');
        if (kernel < account->kernels + account->leading_count && *kernel->summary)
            print_wrapped("    ", kernel->summary);
    }
    if (count < account->kernel_count)
        printf("and %zu more\n", account->kernel_count - count);
    putchar('\n');
}

/* Those that have a plan. The gain is over launches that go out one by one. */
static void print_batches(json_object *batches)
{
    json_object *batch, *first, *part;
    bool has_heading = false;
    for (size_t i = 0; next_element(batches, &i, &batch);) {
        json_object *kernels = member(batch, "kernels"), *plan = member(batch, "champion");
        if (!length_of(plan) || !next_element(kernels, &(size_t){0}, &first))
            continue;
        if (!has_heading)
            printf("%-32s %6s %10s %9s  %s\n", "Batch that begins with", "Length", "Repeats",
                   "Gain", "Plan");
        has_heading = true;
        print_label(text_of(first));
        printf(" %6zu %10s %9s ", length_of(kernels),
               figure_whole(member_number(batch, "repeats")).text,
               figure_ratio(member_number(batch, "gain")).text);
        for (size_t j = 0; next_element(plan, &j, &part);)
            printf(" %s", figure_name(text_of(part), 20).text);
        putchar('\n');
    }
    if (has_heading)
        putchar('\n');
}

void account_print(const struct account *account, enum detail detail)
{
    json_object *line, *bad_settings = member(account->root, "bad_settings");
    struct buffer lines = {0};
    if (account->comparison)
        print_verdict(account);
    for (size_t i = 0; next_element(bad_settings, &i, &line);) {
        printf("Bad setting: ");
        print_plainly(text_of(line));
        printf(i < length_of(bad_settings) ? "\n" : "\n\n");
    }
    if (account->kernel_count)
        print_kernel_times(account, detail == DETAIL_LEADING ? account->leading_count
                                                             : account->kernel_count);
    if (detail != DETAIL_LEADING)
        print_batches(member(account->root, "batches"));
    account_advise(account, &lines);
    if (lines.size) {
        puts("What would gain more:");
        print_lines("  - ", &lines);
        putchar('\n');
    }
    buffer_truncate(&lines, 0);
    account_summarize(account, &lines);
    fputs(buffer_text(&lines), stdout);
    buffer_finish(&lines);
    for (size_t i = 0; detail == DETAIL_VARIANTS && i < account->kernel_count; i++)
        print_kernel(&account->kernels[i]);
}

/* ---- As JSON ---- */

static void write_known(struct json *json, const char *name, double value)
{
    if (value > 0 && value < 1e15)
        json_thousandths(json, name, (uint64_t)(1000 * value + 0.5));
}

static void write_gain(struct json *json, double gain, const char *over, double break_even)
{
    write_known(json, "gain", gain);
    if (gain)
        json_string(json, "gain_over", over);
    if (break_even && break_even < 1e18)
        json_integer(json, "break_even_launches", (uint64_t)break_even);
}

static void copy_text(struct json *json, json_object *from, const char *name)
{
    json_string(json, name, member_text(from, name));
}

static void write_variant(struct json *json, const struct variant_account *variant)
{
    json_open(json, NULL, '{');
    copy_text(json, variant->json, "id");
    json_integer(json, "level", (uint64_t)member_number(variant->json, "level"));
    copy_text(json, variant->json, "origin");
    copy_text(json, variant->json, "reason");
    json_string(json, "because", variant->because);
    json_string(json, "assumes", variant->assumptions);
    json_integer(json, "launches", (uint64_t)variant->launches);
    write_known(json, "launch_us", 1e6 * variant->launch_seconds);
    write_known(json, "compile_ms", 1e3 * variant->compile_seconds);
    write_gain(json, variant->gain, variant->gain_over, variant->break_even);
    json_close(json, '}');
}

static void write_kernel(struct json *json, const struct kernel_account *kernel)
{
    json_object *refusal;
    json_open(json, NULL, '{');
    copy_text(json, kernel->json, "name");
    json_string(json, "label", kernel->label);
    copy_text(json, kernel->json, "program");
    copy_text(json, kernel->json, "device");
    json_integer(json, "launches", (uint64_t)kernel->launches);
    write_known(json, "time_ms", 1e3 * kernel->seconds);
    write_known(json, "stock_time_ms", 1e3 * kernel->stock_seconds);
    write_known(json, "compile_ms", 1e3 * kernel->compile_seconds);
    write_gain(json, kernel->gain, kernel->gain_over, kernel->break_even);
    json_open(json, "variants", '[');
    for (size_t i = 0; i < kernel->variant_count; i++)
        write_variant(json, &kernel->variants[i]);
    json_close(json, ']');
    json_open(json, "not_assumed", '{');
    for (size_t i = 0; next_element(member(kernel->json, "not_assumed"), &i, &refusal);)
        json_string(json, member_text(refusal, "what"), member_text(refusal, "why"));
    json_close(json, '}');
    json_close(json, '}');
}

static void write_lines(struct json *json, const char *name, const struct buffer *lines)
{
    const char *rest = buffer_text(lines);
    json_open(json, name, '[');
    for (char *line; (line = lines_next(&rest)); free(line))
        json_string(json, NULL, line);
    json_close(json, ']');
}

static void write_verdict(struct json *json, const struct verdict *verdict)
{
    json_string(json, "verdict", verdict->sentence);
    write_lines(json, "notes", &verdict->notes);
    if (verdict->output_differs)
        json_true(json, "output_differs");
    write_known(json, "long_gain", verdict->long_gain);
    write_known(json, "break_even_runs", verdict->break_even_runs);
    for (enum side side = 0; side < SIDES; side++) {
        json_open(json, member_of_side(side, "times_ms").text, '{');
        for (enum run_row row = 0; row < RUN_ROWS; row++)
            write_known(json, run_row_names[row].field, 1e3 * verdict->seconds[row][side]);
        json_close(json, '}');
    }
}

void account_write_json(const struct account *account, struct buffer *out)
{
    struct json json = {0};
    struct buffer advice = {0};
    json_object *line;
    json_open(&json, NULL, '{');
    json_integer(&json, "account_format", 1);
    write_known(&json, "process_ms", member_number(account->comparison, "us") / 1e3);
    write_known(&json, "stock_process_ms", member_number(account->comparison, "stock_us") / 1e3);
    if (account->comparison)
        write_verdict(&json, &account->verdict);
    account_advise(account, &advice);
    write_lines(&json, "advice", &advice);
    buffer_finish(&advice);
    json_open(&json, "bad_settings", '[');
    for (size_t i = 0; next_element(member(account->root, "bad_settings"), &i, &line);)
        json_string(&json, NULL, text_of(line));
    json_close(&json, ']');
    json_open(&json, "kernels", '[');
    for (size_t i = 0; i < account->kernel_count; i++)
        write_kernel(&json, &account->kernels[i]);
    json_close(&json, ']');
    json_close(&json, '}');
    *out = json.text;
}

/* ---- The command ---- */

enum {
    BRIEF,
    JSON,
    HTML
};

static int show(const struct account *account, const struct arguments *arguments)
{
    const char *page = arguments->values[HTML];
    struct buffer text = {0};
    int status = EXIT_SUCCESS;
    if (page) {
        account_write_page(account, &text);
        if (text.failed || !file_write(page, buffer_bytes(&text)))
            status = fail("cannot write %s: %m", page);
        buffer_finish(&text);
    }
    if (arguments->values[JSON]) {
        account_write_json(account, &text);
        fputs(required(text.failed ? NULL : text.data), stdout);
        buffer_finish(&text);
    } else if (!page) {
        account_print(account, arguments->values[BRIEF] ? DETAIL_KERNELS : DETAIL_VARIANTS);
    }
    return status;
}

static int report_on(const struct arguments *arguments)
{
    struct report_data report = {0};
    int status = EXIT_SUCCESS;
    if (arguments->values[HTML] && !may_overwrite(arguments->values[HTML], '<', "a web page"))
        return EXIT_USAGE;
    for (char **path = arguments->operands; *path && !status; path++)
        status = !report_add(&report, *path);
    if (!status) {
        struct account account = account_of(&report);
        status = show(&account, arguments);
        account_finish(&account);
    }
    report_finish(&report);
    return status;
}

const struct subcommand report_command = {
    "report",
    "FILE...",
    "Explains a run: where the time goes, why, and what would gain more",
    "FILE comes from tailorcl run --report FILE or tailorcl compare --save FILE. Several, such as "
    "those of the ranks of a job, are shown together.",
    {[BRIEF] = {"brief", NULL, .help = "Leaves out each kernel's variants."},
     [JSON] = {"json", NULL, .help = "Writes the figures as JSON."},
     [HTML] = {"html", "PAGE", .help = "Writes one self-contained web page with charts."}},
    .run = report_on,
};
