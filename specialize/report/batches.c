#include "specialize/report/batches.h"

#include "base/checked.h"
#include "specialize/variants/plan_race.h"
#include "specialize/variants/table.h"

void report_plan(struct json *json, const char *name, unsigned plan)
{
    json_open(json, name, '[');
    for (enum specialization what = 0; what < SPEC_COUNT; what++)
        if (plan & SPEC_BIT(what))
            json_string(json, NULL, specialization_names[what]);
    json_close(json, ']');
}

static void write_duel(struct json *json, const struct duel_result *result)
{
    json_open(json, NULL, '{');
    report_plan(json, "challenger", result->plans[SIDE_CHALLENGER]);
    json_thousandths(json, "challenger_us", result->ns[SIDE_CHALLENGER]);
    report_plan(json, "champion", result->plans[SIDE_CHAMPION]);
    json_thousandths(json, "champion_us", result->ns[SIDE_CHAMPION]);
    if (result->is_won)
        json_true(json, "won");
    json_close(json, '}');
}

static void write_race(const struct plan_race *race, void *data)
{
    struct json *json = data;
    if (!race->planned[SPEC_BATCHES] && !race->flushed && !race->is_remembered)
        return;
    json_open(json, NULL, '{');
    json_string(json, "device", race->kernels[0]->device->info.name);
    json_open(json, "kernels", '[');
    for (size_t i = 0; i < race->length; i++)
        json_string(json, NULL, race->kernels[i]->name);
    json_close(json, ']');
    if (race->follows_wait)
        json_true(json, "follows_wait");
    json_integer(json, "repeats", race->repeats);
    json_open(json, "planned", '{');
    for (enum specialization what = 0; what < SPEC_COUNT; what++)
        if (race->planned[what])
            json_integer(json, specialization_names[what], race->planned[what]);
    json_close(json, '}');
    json_integer(json, "flushed", race->flushed);
    report_plan(json, "champion", race->champion);
    if (race->gain)
        json_thousandths(json, "gain", race->gain);
    if (race->is_remembered)
        json_true(json, "remembered");
    json_open(json, "duels", '[');
    for (size_t i = race->result_count - size_min(race->result_count, REPORTED_DUELS);
         i < race->result_count; i++)
        write_duel(json, &race->results[i % REPORTED_DUELS]);
    json_close(json, ']');
    json_close(json, '}');
}

void report_batches(struct json *json)
{
    json_open(json, "batches", '[');
    plan_races_each(write_race, json);
    json_close(json, ']');
}
