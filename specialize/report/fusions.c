#include "specialize/report/fusions.h"

#include "specialize/fusion/ledger.h"
#include "specialize/variants/table.h"

void report_fusions(struct json *json)
{
    json_open(json, "fusions", '[');
    for (const struct fusion_entry *entry = ledger_entries(); entry; entry = entry->next) {
        json_open(json, NULL, '{');
        json_string(json, "device", entry->kernels[0]->device->info.name);
        json_open(json, "kernels", '[');
        for (size_t i = 0; i < entry->count; i++)
            json_string(json, NULL, entry->kernels[i]->name);
        json_close(json, ']');
        if (*entry->obstacle) {
            json_string(json, "not_fused", entry->obstacle);
        } else {
            json_string(json, "origin", entry->origin == ORIGIN_CACHE ? "cache" : "compiled");
            json_integer(json, "dead_stores", entry->dead_stores);
            json_integer(json, "launches", entry->launches);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}
