#include "specialize/variants/facts.h"

#include <string.h>

static bool is_memory(const struct launch_arg *arg)
{
    return (arg->kind == ARG_BUFFER || arg->kind == ARG_IMAGE) && arg->mem;
}

static bool ids_fit_32_bits(const struct range *range, const struct device_info *device)
{
    for (unsigned d = 0; d < 3; d++) {
        if (!range_fits(range->offset[d], range->global[d], INT32_MAX))
            return false;
        if (range->global[d] > device->max_grid[d] &&
            range->global[d] / range->group[d] > device->max_grid[d])
            return false;
    }
    return true;
}

static uint8_t alignment_class(uint64_t address)
{
    return address % 128 == 0 ? 128 : address % 16 == 0 ? 16 : 0;
}

/* Sets `no_alias` of each buffer, by the addresses that the kernel will receive: those of the whole
 * allocation, for a pointer into shared virtual memory. Returns whether all of them have it. */
static bool mark_disjoint(const struct kernel_signature *kernel, const struct launch *launch,
                          struct variant_key *key)
{
    bool all = true;
    for (unsigned i = 0; i < kernel->arg_count; i++) {
        key->args[i].no_alias = launch->args[i].kind == ARG_BUFFER;
        if (!is_memory(&launch->args[i]))
            continue;
        const struct device_mem *a = launch->args[i].mem;
        for (unsigned j = 0; j < i; j++) {
            if (!is_memory(&launch->args[j]) ||
                !(kernel->args[i].written || kernel->args[j].written))
                continue;
            const struct device_mem *b = launch->args[j].mem;
            if (ranges_overlap(a->address, a->size, b->address, b->size)) {
                key->args[i].no_alias = key->args[j].no_alias = 0;
                all = false;
            }
        }
    }
    return all;
}

static void derive_range(const struct range *range, const struct device_info *device,
                         unsigned allowed, struct variant_key *key, const char **why_not)
{
    key->assumed |= allowed & SPEC_BIT(SPEC_GROUP_SIZE);
    if (key_assumes(key, SPEC_GROUP_SIZE)) {
        key->dims = range->dims;
        for (unsigned d = 0; d < 3; d++)
            key->group[d] = (uint32_t)range->group[d];
    }

    if (ids_fit_32_bits(range, device))
        key->assumed |= allowed & SPEC_BIT(SPEC_IDS32);
    else
        why_not[SPEC_IDS32] = "a launch has ids of 2^31 or more, or more groups than one grid";

    if ((range->offset[0] | range->offset[1] | range->offset[2]) == 0)
        key->assumed |= allowed & SPEC_BIT(SPEC_ZERO_OFFSET);
    else
        why_not[SPEC_ZERO_OFFSET] = "a launch has a global offset";
}

static void derive_arguments(const struct kernel_signature *kernel, const struct launch *launch,
                             unsigned allowed, struct variant_key *key, const char **why_not)
{
    if (*kernel->hidden_pointers)
        why_not[SPEC_NO_ALIAS] = kernel->hidden_pointers;
    else if (allowed & SPEC_BIT(SPEC_NO_ALIAS) && !mark_disjoint(kernel, launch, key))
        why_not[SPEC_NO_ALIAS] = "in a launch, a buffer that is written overlaps another argument";

    for (unsigned i = 0; i < kernel->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        struct arg_facts *facts = &key->args[i];
        if (arg->kind == ARG_LOCAL && allowed & SPEC_BIT(SPEC_LOCAL_SIZES)) {
            facts->local_size = (uint32_t)arg->size;
            key->assumed |= SPEC_BIT(SPEC_LOCAL_SIZES);
        }
        if (arg->kind == ARG_BUFFER && allowed & SPEC_BIT(SPEC_ALIGNMENT)) {
            facts->alignment = alignment_class(launch_arg_address(arg));
            if (facts->alignment)
                key->assumed |= SPEC_BIT(SPEC_ALIGNMENT);
            else
                why_not[SPEC_ALIGNMENT] = "in a launch, a buffer is not aligned to 16 bytes";
        }
        if (facts->no_alias)
            key->assumed |= allowed & (SPEC_BIT(SPEC_NO_ALIAS) | SPEC_BIT(SPEC_READ_ONLY) |
                                       SPEC_BIT(SPEC_ACCUMULATE));
    }
}

static void derive_images(const struct launch *launch, struct variant_key *key)
{
    for (unsigned i = 0; i < key->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        key->args[i].image_format = arg->kind == ARG_IMAGE ? arg->image_format : 0;
        key->args[i].sampler = arg->kind == ARG_SAMPLER ? (uint8_t)arg->sampler : 0;
        if (key->args[i].image_format || key->args[i].sampler)
            key->assumed |= SPEC_BIT(SPEC_IMAGES);
    }
}

/* Packing groups into a warp is sure to pay if there are still warps enough to hide latency. Even
 * if the groups take different paths, no more instructions are issued than before. */
static void derive_packing(const struct launch *launch, const struct device_info *device,
                           struct variant_key *key)
{
    const unsigned busy_unit_threads = 512, least_blocks = 8; /* the last one may be half empty */
    const size_t *global = launch->range.global;
    size_t count = device->group_multiple / product_of(key->group);
    if (count < 2 || (double)global[0] * (double)global[1] * (double)global[2] <
                         (double)launch->compute_units * busy_unit_threads)
        return;
    for (unsigned d = last_dimension(key->group); d < 3 && !key->pack_count; d++) {
        if (global[d] / key->group[d] < least_blocks * count ||
            key->group[d] * count > device->max_group[d])
            continue;
        key->pack_count = count;
        key->pack_dim = d;
    }
}

/* The margin is for the idle lanes beside an access at a buffer's end. */
static uint32_t buffer_bits(const struct launch *launch, size_t count)
{
    const uint64_t margin = 1 << 20;
    uint64_t sizes = INT32_MAX;
    for (size_t i = 0; i < count; i++)
        if (is_memory(&launch->args[i]))
            sizes |= launch->args[i].mem->size + margin;
    return 64 - __builtin_clzll(sizes);
}

void facts_derive(const struct kernel_signature *kernel, const struct device_info *device,
                  const struct launch *launch, unsigned allowed, struct buffer *out,
                  const char *why_not[SPEC_COUNT])
{
    key_start(out, kernel->arg_count);
    struct variant_key *key = key_in(out);
    if (!key)
        return;
    derive_range(&launch->range, device, allowed, key, why_not);
    derive_arguments(kernel, launch, allowed, key, why_not);
    if (allowed & SPEC_BIT(SPEC_IMAGES))
        derive_images(launch, key);
    if (device->vector_bytes && key_assumes(key, SPEC_GROUP_SIZE) &&
        allowed & SPEC_BIT(SPEC_VECTORIZE)) {
        key->assumed |= SPEC_BIT(SPEC_VECTORIZE);
        key->buffer_bits = buffer_bits(launch, kernel->arg_count);
    }
    if (launch->padded_group[0] && (key->assumed & REGROUPING_SPECS) == REGROUPING_SPECS) {
        key->flags |= KEY_PADDED;
        memcpy(key->group, launch->padded_group, sizeof key->group);
    }
    if (device->class == DEVICE_GPU && allowed & SPEC_BIT(SPEC_TUNING) &&
        (key->assumed & REGROUPING_SPECS) == REGROUPING_SPECS)
        derive_packing(launch, device, key);
}

static bool value_matches(const struct variant_key *key, unsigned arg, const uint8_t *actual)
{
    const uint8_t *value = key_value(key, arg), *mask = key_value_mask(key, arg);
    unsigned difference = 0;
    for (size_t i = 0; i < key->args[arg].value_size; i++)
        difference |= (actual[i] ^ value[i]) & mask[i];
    return difference == 0;
}

bool key_holds(const struct variant_key *key, const struct variant_key *facts,
               const struct launch *launch)
{
    if (key->assumed & ~(facts->assumed | VALUE_SPECS))
        return false;
    if (key_assumes(key, SPEC_GROUP_SIZE) &&
        (key->dims != facts->dims || memcmp(key->group, facts->group, sizeof key->group) != 0))
        return false;
    if (key_assumes(key, SPEC_GROUP_SIZE) &&
        ((key->flags ^ facts->flags) & KEY_PADDED || key->pack_count != facts->pack_count ||
         key->pack_dim != facts->pack_dim))
        return false;
    if (key_assumes(key, SPEC_VECTORIZE) && key->buffer_bits != facts->buffer_bits)
        return false;
    if (key_assumes(key, SPEC_GLOBAL_SIZE))
        for (unsigned d = 0; d < 3; d++)
            if (key->global[d] != launch->range.global[d])
                return false;
    for (unsigned i = 0; i < key->arg_count; i++) {
        const struct arg_facts *assumed = &key->args[i], *actual = &facts->args[i];
        if (assumed->alignment > actual->alignment || assumed->no_alias > actual->no_alias)
            return false;
        if (key_assumes(key, SPEC_LOCAL_SIZES) && assumed->local_size != actual->local_size)
            return false;
        if (key_assumes(key, SPEC_IMAGES) &&
            (assumed->image_format != actual->image_format || assumed->sampler != actual->sampler))
            return false;
        if (assumed->value_size && !value_matches(key, i, launch->args[i].value))
            return false;
    }
    return true;
}

bool launch_has_near_buffers(const struct launch *launch)
{
    return buffer_bits(launch, launch->arg_count) == 31;
}

uint64_t launch_data_bytes(const struct launch *launch)
{
    uint64_t total = 0;
    for (size_t i = 0; i < launch->arg_count; i++) {
        const struct launch_arg *arg = &launch->args[i];
        total += arg->kind == ARG_BUFFER && arg->mem ? arg->mem->size : 0;
    }
    return total;
}

bool key_serves_too(const struct variant_key *rival, const struct variant_key *subject,
                    const struct launch *launch)
{
    return rival == subject || !(key_tuning(rival).flags & TUNE_NARROW) ||
           launch_has_near_buffers(launch);
}

bool geometry_apply(const struct variant_key *key, const struct tuning *tuning,
                    const struct device_info *device, struct range *range)
{
    if (!tuning_regroups(tuning) && !(key->flags & KEY_PADDED))
        return true;
    struct geometry geometry = tuning_geometry(tuning, key->group);
    for (unsigned d = 0; d < 3; d++) {
        size_t covered = (size_t)geometry.block[d] * (d == 0 ? geometry.merge : 1);
        size_t blocks = (range->global[d] + covered - 1) / covered;
        if (blocks * covered > INT32_MAX || blocks > device->max_grid[d] ||
            geometry.threads[d] > device->max_group[d])
            return false;
        range->offset[d] = d < range->dims ? range->offset[d] << 32 | range->global[d] : 0;
        range->group[d] = geometry.threads[d];
        range->global[d] = blocks * geometry.threads[d];
    }
    return true;
}

bool key_suits(const struct variant_key *key, const struct kernel_signature *kernel,
               unsigned allowed)
{
    if (key->assumed & ~allowed || key->flags & KEY_TUNED || key->arg_count != kernel->arg_count)
        return false;
    for (unsigned i = 0; i < key->arg_count; i++) {
        uint32_t size = key->args[i].value_size;
        if (size && (kernel->args[i].kind != ARG_VALUE || kernel->args[i].size != size))
            return false;
    }
    return true;
}

unsigned key_shape_rank(const struct variant_key *key)
{
    unsigned rank = (unsigned)__builtin_popcount(key->assumed & ~VALUE_SPECS);
    for (unsigned i = 0; i < key->arg_count; i++)
        rank += key->args[i].no_alias + (key->args[i].alignment >= 16) +
                (key->args[i].alignment >= 128);
    return rank;
}

unsigned key_rank(const struct variant_key *key)
{
    unsigned folded = key_assumes(key, SPEC_GLOBAL_SIZE);
    for (unsigned i = 0; i < key->arg_count; i++)
        for (size_t j = 0; j < key->args[i].value_size; j++)
            folded += key_value_mask(key, i)[j] != 0;
    return key_shape_rank(key) << 16 | (unsigned)size_min(folded, 0xffff);
}

bool key_folds_whole(const struct variant_key *key, const struct kernel_signature *kernel,
                     unsigned arg)
{
    size_t size = key->args[arg].value_size;
    return size && memcmp(key_value_mask(key, arg), kernel->args[arg].defined, size) == 0;
}

uint64_t key_image_digest(const struct variant_key *key)
{
    uint64_t digest = 0;
    for (unsigned i = 0; i < key->arg_count; i++)
        digest = digest * 257 + key->args[i].image_format + key->args[i].sampler;
    return 2 * digest + 1;
}

void key_drop_images(struct variant_key *key)
{
    key->assumed &= ~SPEC_BIT(SPEC_IMAGES);
    for (unsigned i = 0; i < key->arg_count; i++)
        key->args[i].image_format = key->args[i].sampler = 0;
}

void key_without_values(const struct variant_key *key, struct buffer *out)
{
    buffer_append(out, key, sizeof *key + key->arg_count * sizeof key->args[0]);
    struct variant_key *shape = key_in(out);
    if (!shape)
        return;
    shape->size = (uint32_t)out->size;
    shape->assumed &= ~VALUE_SPECS;
    memset(shape->global, 0, sizeof shape->global);
    for (unsigned i = 0; i < shape->arg_count; i++)
        shape->args[i].value_size = shape->args[i].value_offset = 0;
}
