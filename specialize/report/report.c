#include "specialize/report/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/options.h"
#include "cache/folder.h"
#include "devices/image.h"
#include "protocol/idioms.h"
#include "specialize/client/activity.h"
#include "specialize/report/batches.h"
#include "specialize/report/fusions.h"
#include "specialize/report/searches.h"
#include "specialize/variants/next_run.h"

enum {
    REPORT_FORMAT = 1
};

static void write_triple(struct json *json, const char *name, uint64_t x, uint64_t y, uint64_t z)
{
    json_open(json, name, '[');
    json_integer(json, NULL, x);
    json_integer(json, NULL, y);
    json_integer(json, NULL, z);
    json_close(json, ']');
}

/* Bytes that are not assumed show as dots. */
static void write_value(struct json *json, const char *name, const struct variant_key *key,
                        unsigned arg)
{
    struct buffer hex = {0};
    if (!memchr(key_value_mask(key, arg), 0xff, key->args[arg].value_size))
        return;
    for (size_t i = 0; i < key->args[arg].value_size; i++) {
        if (key_value_mask(key, arg)[i] == 0xff)
            buffer_printf(&hex, "%02x", key_value(key, arg)[i]);
        else
            buffer_printf(&hex, "..");
    }
    json_string(json, name, buffer_text(&hex));
    buffer_finish(&hex);
}

static void write_mask(struct json *json, const char *name, const struct variant_key *key,
                       unsigned arg)
{
    struct buffer hex = {0};
    for (size_t i = 0; i < key->args[arg].value_size; i++)
        buffer_printf(&hex, "%02x", key_value_mask(key, arg)[i]);
    json_string(json, name, buffer_text(&hex));
    buffer_finish(&hex);
}

static void write_image(struct json *json, const char *name, const struct arg_facts *facts)
{
    static const char *const modes[] = {"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT",
                                        "MIRRORED_REPEAT"};
    struct buffer text = {0};
    unsigned mode = (facts->sampler & SAMPLER_ADDRESS_MASK) / 2;
    if (facts->image_format)
        image_name_format(facts->image_format, &text);
    else if (mode < COUNT_OF(modes))
        buffer_printf(&text, "%sCL_ADDRESS_%s,CL_FILTER_%s",
                      facts->sampler & SAMPLER_NORMALIZED ? "normalized," : "", modes[mode],
                      facts->sampler & SAMPLER_LINEAR ? "LINEAR" : "NEAREST");
    json_string(json, name, buffer_text(&text));
    buffer_finish(&text);
}

static void write_argument_facts(struct json *json, const struct variant_key *key,
                                 enum specialization what)
{
    json_open(json, specialization_names[what], what == SPEC_NO_ALIAS ? '[' : '{');
    for (unsigned i = 0; i < key->arg_count; i++) {
        const struct arg_facts *facts = &key->args[i];
        char index[16];
        snprintf(index, sizeof index, "%u", i);
        if (what == SPEC_NO_ALIAS && facts->no_alias)
            json_integer(json, NULL, i);
        else if (what == SPEC_LOCAL_SIZES && facts->local_size)
            json_integer(json, index, facts->local_size);
        else if (what == SPEC_ALIGNMENT && facts->alignment)
            json_integer(json, index, facts->alignment);
        else if (what == SPEC_IMAGES && (facts->image_format || facts->sampler))
            write_image(json, index, facts);
        else if (what == SPEC_VALUES && facts->value_size)
            write_value(json, index, key, i);
        else if (what == SPEC_PATTERNS && facts->value_size)
            write_mask(json, index, key, i);
    }
    json_close(json, what == SPEC_NO_ALIAS ? ']' : '}');
}

static void write_assumption(struct json *json, const struct variant_key *key,
                             enum specialization what)
{
    const char *name = specialization_names[what];
    switch (what) {
    case SPEC_GROUP_SIZE:
        write_triple(json, name, key->group[0], key->group[1], key->group[2]);
        break;
    case SPEC_GLOBAL_SIZE:
        write_triple(json, name, key->global[0], key->global[1], key->global[2]);
        break;
    case SPEC_LOCAL_SIZES:
    case SPEC_ALIGNMENT:
    case SPEC_NO_ALIAS:
    case SPEC_VALUES:
    case SPEC_PATTERNS:
    case SPEC_IMAGES:
        write_argument_facts(json, key, what);
        break;
    default:
        json_true(json, name);
    }
}

/* Whether it has lost to the variant before it. */
static bool variant_is_retired(const struct variant *variant)
{
    for (const struct tuner *tuner = variant->set->tuners; tuner; tuner = tuner->next)
        if (tuner->subject == variant &&
            tuner->search.entrants[tuner->search.standing.champion].kind != ENTRANT_TUNED)
            return true;
    return false;
}

static const char *origin_name(const struct variant *variant)
{
    if (variant->origin != ORIGIN_NONE)
        return variant->origin == ORIGIN_CACHE ? "cache" : "compiled";
    if (variant->state == VARIANT_FAILED)
        return "failed";
    return variant->state == VARIANT_PENDING || variant->requested ? "pending" : NULL;
}

static void write_idioms(struct json *json, unsigned idioms)
{
    if (!idioms)
        return;
    json_open(json, "idioms", '[');
    for (enum idiom idiom = 0; idiom < IDIOM_COUNT; idiom++)
        if (idioms & IDIOM_BIT(idiom))
            json_string(json, NULL, idiom_texts[idiom]);
    json_close(json, ']');
}

static void write_variant(struct json *json, const struct variant *variant)
{
    json_open(json, NULL, '{');
    report_id(json, "id", variant);
    json_integer(json, "level", key_level(variant->key));
    json_string(json, "origin", origin_name(variant));
    json_string(json, "reason", variant->reason);
    json_integer(json, "launches", variant->launches);
    if (variant_chained_launches(variant))
        json_integer(json, "chained_launches", variant_chained_launches(variant));
    if (variant->backward_launches)
        json_integer(json, "backward_launches", variant->backward_launches);
    json_thousandths(json, "compile_ms", variant->compile_ns / 1000);
    if (variant->timed_launches)
        json_thousandths(json, "launch_us", variant_launch_ns(variant));
    if (variant->key->flags & KEY_PADDED)
        json_true(json, "padded");
    if (variant->key->pack_count && !(variant->key->flags & KEY_TUNED) && variant->tuning.block[0])
        json_integer(json, "packed", variant->key->pack_count);
    if (variant->key->flags & KEY_TUNED)
        report_tuning(json, &variant->tuning);
    if (variant_is_retired(variant))
        json_true(json, "retired");
    if (variant->is_unloaded)
        json_true(json, "unloaded");
    json_open(json, "assumed", '{');
    for (enum specialization what = 0; what < SPEC_COUNT; what++)
        if (key_assumes(variant->key, what))
            write_assumption(json, variant->key, what);
    json_close(json, '}');
    json_open(json, "applied", '[');
    for (enum specialization what = 0; what < SPEC_COUNT; what++)
        if (variant->applied & SPEC_BIT(what))
            json_string(json, NULL, specialization_names[what]);
    json_close(json, ']');
    write_idioms(json, variant->idioms);
    json_integer(json, "generic_accesses", variant->generic_accesses);
    if (variant->lanes) {
        json_integer(json, "lanes", variant->lanes);
        json_integer(json, "rows", variant->rows);
    } else if (variant->traits.vector_loops) {
        json_integer(json, "vector_loops", variant->traits.vector_loops);
    } else if (*variant->not_vectorized) {
        json_string(json, "not_vectorized", variant->not_vectorized);
    }
    json_close(json, '}');
}

static const char *why_no_values(const struct value_profiler *profiler, enum specialization what)
{
    uint64_t arguments =
        profiler->watch_list.count - __builtin_popcountll(profiler->watch_list.global_size);
    if (!arguments && what == SPEC_VALUES)
        return "no argument is used as a size, stride, count or switch";
    if (!profiler->watch_list.count)
        return "the kernel would make no use of it";
    if (profiler->withheld && what == SPEC_VALUES)
        return "an argument is too large to be a size or a count, and may be a secret";
    if (profiler->verdict && !profiler->chosen)
        return profiler->verdict;
    return profiler->chosen ? "it changes between launches"
                            : "too few launches, and no earlier run had the same";
}

/* NULL if nothing stood in its way. `assumed` has what any variant assumed. */
static const char *why_not(const struct variant_set *set, enum specialization what,
                           unsigned assumed)
{
    if (BATCH_SPECS & SPEC_BIT(what))
        return NULL;
    if (options()->disabled & SPEC_BIT(what))
        return "TAILORCL_DISABLE names it";
    if (!(set->allowed & SPEC_BIT(what)))
        return "TAILORCL_ADAPTIVITY_LEVEL is too low";
    if (set->why_not[what] || assumed & SPEC_BIT(what))
        return set->why_not[what];
    switch (what) {
    case SPEC_LOCAL_SIZES:
        return "the kernel has no local argument";
    case SPEC_ALIGNMENT:
    case SPEC_NO_ALIAS:
        return "the kernel has no buffer argument";
    case SPEC_READ_ONLY:
    case SPEC_ACCUMULATE:
        return "it needs no_alias";
    case SPEC_VECTORIZE:
        return set->device->target.vectors.bytes ? "it needs group_size"
                                                 : "the device runs work-items in lanes by itself";
    case SPEC_PATTERNS:
        return "no integer that controls the kernel changes within bounds, or it has run too "
               "little";
    case SPEC_IMAGES:
        return "the kernel has no image or sampler argument";
    case SPEC_CHAINS:
        return set->device->info.class == DEVICE_CPU
                   ? "no launch was queued beside another that uses the same elements"
                   : "it is only for CPUs";
    case SPEC_TUNING:
        return "no rival has run: see the searches";
    case SPEC_VALUES:
    case SPEC_GLOBAL_SIZE:
        return set->why_no_values ? set->why_no_values : why_no_values(&set->profiler, what);
    default:
        return "no variant with it could be compiled";
    }
}

static void write_arguments(struct json *json, const struct buffer *texts)
{
    json_open(json, "arguments", '[');
    for (size_t at = 0; at < texts->size;) {
        const char *name = (const char *)texts->data + at, *type = strchr(name, 0) + 1;
        json_open(json, NULL, '{');
        json_string(json, "name", name);
        json_string(json, "type", type);
        json_close(json, '}');
        at += strlen(name) + strlen(type) + 2;
    }
    json_close(json, ']');
}

static void write_kernel(struct json *json, const struct variant_set *set)
{
    unsigned assumed = 0;
    json_open(json, NULL, '{');
    json_string(json, "name", set->name);
    json_string(json, "device", set->device->info.name);
    json_string(json, "program", hash_format(set->program).text);
    json_integer(json, "launches", set->launches);
    write_arguments(json, &set->arguments);
    json_open(json, "variants", '[');
    for (const struct variant *variant = set->variants; variant; variant = variant->next) {
        if (!origin_name(variant) || !(variant->wanted || variant->launches || variant->requested))
            continue;
        write_variant(json, variant);
        assumed |= variant->state == VARIANT_FAILED ? 0 : variant->key->assumed;
        assumed |= variant->key->flags & KEY_TUNED ? SPEC_BIT(SPEC_TUNING) : 0;
        assumed |= variant_chained_launches(variant) ? SPEC_BIT(SPEC_CHAINS) : 0;
    }
    json_close(json, ']');
    report_patterns(json, &set->profiler);
    report_searches(json, set);
    json_open(json, "not_assumed", '[');
    for (enum specialization what = 0; what < SPEC_COUNT; what++) {
        const char *why = why_not(set, what, assumed);
        if (!why)
            continue;
        json_open(json, NULL, '{');
        json_string(json, "what", specialization_names[what]);
        json_string(json, "why", why);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

struct totals {
    struct json *json;
    uint64_t launches, specialized, races;
};

static void write_and_count(struct variant_set *set, void *data)
{
    struct totals *totals = data;
    totals->launches += set->launches;
    for (const struct variant *variant = set->variants; variant; variant = variant->next)
        totals->specialized += variant->key->assumed ? variant->launches : 0;
    for (const struct tuner *tuner = set->tuners; tuner; tuner = tuner->next)
        totals->races += tuner->has_raced || ((tuner->launches || tuner->is_foreseen) &&
                                              tuner->search.standing.phase == SEARCH_RACING);
    if (set->launches)
        write_kernel(totals->json, set);
}

static void write_lines(struct json *json, const char *text)
{
    char *copy = strdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            json_string(json, NULL, line);
    free(copy);
}

static void write_leftovers(struct json *json)
{
    struct leftovers left = next_run_leftovers();
    json_integer(json, "jobs_at_exit", left.jobs);
    json_integer(json, "exit_allowance_ms", left.allowance_ns / 1000000);
    json_integer(json, "exit_wait_ms", left.waited_ns / 1000000);
}

static void write_report(struct json *json)
{
    struct totals totals = {.json = json};
    json_open(json, NULL, '{');
    json_integer(json, "format", REPORT_FORMAT);
    json_string(json, "version", TAILORCL_VERSION);
    json_integer(json, "level", options()->level);
    json_open(json, "bad_settings", '[');
    write_lines(json, options_complaints());
    write_lines(json, cache_complaint(CACHE_OWN));
    write_lines(json, cache_complaint(CACHE_BASE));
    json_close(json, ']');
    json_open(json, "kernels", '[');
    variant_sets_each(write_and_count, &totals);
    json_close(json, ']');
    report_batches(json);
    report_fusions(json);
    json_integer(json, "launches", totals.launches);
    json_integer(json, "specialized_launches", totals.specialized);
    json_integer(json, "races", totals.races);
    json_integer(json, "compiles", counters.compiles);
    json_integer(json, "cache_hits", counters.cache_hits);
    write_leftovers(json);
    json_close(json, '}');
}

void report_write(void)
{
    const char *path = options()->report;
    struct json json = {0};
    if (!path)
        return;
    write_report(&json);
    if (json.text.failed || !file_write_for_process(path, buffer_bytes(&json.text)))
        log_error("cannot write the report %s: %m", path);
    buffer_finish(&json.text);
}
