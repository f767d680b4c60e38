/* The model for GPUs. Its figures are rough speed-ups that kernels of each kind have shown, and
 * serve only to order the candidates. */
#include <math.h>

#include "specialize/autotune/candidates.h"

enum family {
    FAMILY_WIDE,   /* a thread's work-items are neighbours in a row, and load whole vectors */
    FAMILY_TALL,   /* a thread's work-items are mostly in a column */
    FAMILY_BLOCK,  /* only the block differs */
    FAMILY_TURNED, /* warps lie along another axis */
    FAMILY_MERGE,
    FAMILY_UNROLL,
    FAMILY_REGISTERS,
    FAMILY_REWRITING,
    FAMILY_OTHER,
};

enum {
    USUAL_THREADS = 128,     /* of a block */
    BUSY_UNIT_THREADS = 400, /* Enough threads to hide latency, if each has much to do. */
    LARGEST_CODE = 8000,     /* instructions, after coarsening */
    LARGEST_UNROLLED = 1600, /* A longer loop gains nothing, and is slow to compile. */
    SHORT_WORK = 150,        /* A work-item with less work mostly pays for its start. */
    MANY_LOADS = 12,
    /* A thread's registers beyond these are mostly needed again for each further work-item. */
    COMMON_REGISTERS = 48,
    MANY_REGISTERS = 96,
    MOST_REGISTERS = 255,
    MOST_ITEMS = 32,
    WIDEST_FOR_TEXTURES = 32, /* threads in a row of a block */
};

struct gpu_model {
    const struct scene *scene;
    struct candidates *out;
    float parting; /* the share of the work that is divergent */
    float reuse;   /* the share of the loads that neighbours have in common, in loops */
    bool is_flat, has_loop;
};

static bool has(const struct gpu_model *m, uint32_t any_of)
{
    return m->scene->traits.flags & any_of;
}

/* Returns the fraction of its peak speed that the device reaches with this tuning's threads, some
 * of which may be idle. */
static double fill_of(const struct scene *scene, const struct tuning *tuning)
{
    double occupied, blocks = scene_blocks(scene, tuning, &occupied) / scene->compute_units;
    struct geometry geometry = scene_geometry(scene, tuning);
    double threads = product_of(geometry.threads);
    double warp = (double)scene->device->info.group_multiple;
    /* A thread with many registers has much independent work of its own. */
    double busy = BUSY_UNIT_THREADS / (scene->registers > MANY_REGISTERS ? 2.0 : 1.0);
    return fmin(1, pow(blocks * threads / busy, 0.6)) * sqrt(fmin(1, blocks)) * occupied * threads /
           (ceil(threads / warp) * warp);
}

static bool would_spill(const struct scene *scene, uint32_t items)
{
    return !scene->leader.items[0] && scene->registers > COMMON_REGISTERS &&
           (scene->registers - COMMON_REGISTERS) * items > MOST_REGISTERS;
}

/* `gain` is the speed-up over the leader if both filled the device. */
static void offer(const struct gpu_model *m, struct tuning tuning, float gain, enum family family)
{
    const struct scene *scene = m->scene;
    struct geometry geometry = scene_geometry(scene, &tuning);
    uint32_t items = product_of(geometry.items);
    if (items > 1 && (!has(m, TRAIT_COARSENS) || items > MOST_ITEMS ||
                      scene->traits.size * items > LARGEST_CODE || would_spill(scene, items)))
        return;
    if ((tuning.block[0] && !has(m, TRAIT_REGROUPS | TRAIT_PACKS)) ||
        (tuning.merge > 1 && !has(m, TRAIT_MERGES)))
        return;
    tuning.flags &= ~TUNE_WARP;
    if (has(m, TRAIT_BARRIER) && product_of(geometry.threads) <= scene->device->info.group_multiple)
        tuning.flags |= TUNE_WARP;
    if (!has(m, TRAIT_NARROWS) || !scene->near_buffers)
        tuning.flags &= ~TUNE_NARROW;
    double fill = fill_of(scene, &tuning) / fill_of(scene, &scene->leader);
    candidates_add(m->out, scene, tuning, gain * (float)fill, family);
}

/* A block of about `threads`, `width` of them in a row, cut to the range. */
static struct tuning tile(const struct scene *scene, struct tuning tuning, const uint8_t items[3],
                          unsigned width, unsigned threads)
{
    for (unsigned d = 0; d < 3; d++) {
        const size_t *global = scene->range.global;
        tuning.items[d] = items[d] <= global[d] ? items[d] : 1;
        bool rest_is_flat = d == 0 && global[1] * global[2] < (size_t)items[1] * (threads / width);
        unsigned count =
            size_min(d || rest_is_flat ? threads : width, scene->device->info.max_group[d]);
        while (count > 1 && (size_t)count / 2 * tuning.items[d] >= global[d])
            count /= 2;
        tuning.block[d] = count * tuning.items[d];
        threads /= count;
    }
    return tuning;
}

/* ---- The first round: kinds of version ---- */

static const struct style {
    uint8_t items[3];
    bool adjacent;
    uint8_t width;
    /* Coarsening suits loops whose loads neighbours share, code with many loads such as a stencil,
     * and short code. */
    float with_reuse, with_many_loads, when_short;
} flat_styles[] =
    {
        {{2, 1, 1}, true, 128, 1.2f, 1.2f, 1.25f},   {{4, 1, 1}, true, 128, 1.5f, 1.4f, 1.2f},
        {{2, 1, 1}, false, 128, 1.45f, 1.0f, 1.15f}, {{4, 1, 1}, false, 128, 1.4f, 1.0f, 1.22f},
        {{8, 1, 1}, false, 128, 1.2f, 0.9f, 1.0f},   {{8, 1, 1}, true, 128, 1.0f, 1.1f, 0.9f},
},
  styles[] = {
      {{4, 8, 1}, true, 16, 4.5f, 2.4f, 0.9f},    {{4, 4, 1}, true, 16, 4.2f, 2.0f, 1.0f},
      {{2, 8, 1}, false, 8, 3.8f, 1.0f, 0.9f},    {{1, 8, 1}, false, 16, 2.6f, 1.5f, 1.1f},
      {{2, 4, 1}, true, 32, 2.5f, 2.1f, 1.3f},    {{2, 2, 1}, true, 32, 2.0f, 1.9f, 1.35f},
      {{1, 4, 1}, false, 128, 1.7f, 1.8f, 1.33f}, {{1, 2, 1}, false, 128, 1.4f, 1.3f, 1.2f},
      {{4, 2, 1}, true, 32, 2.2f, 1.7f, 1.1f},    {{4, 1, 1}, false, 32, 1.2f, 1.0f, 1.15f},
      {{4, 1, 1}, true, 32, 1.3f, 1.3f, 1.12f},   {{2, 4, 1}, false, 32, 2.0f, 1.2f, 1.1f},
      {{4, 4, 1}, false, 16, 2.4f, 1.0f, 0.9f},   {{1, 2, 2}, false, 32, 1.5f, 1.85f, 1.25f},
      {{1, 1, 4}, false, 32, 1.5f, 1.7f, 1.2f},
};

static float gain_of(const struct gpu_model *m, const struct style *style)
{
    const struct traits *traits = &m->scene->traits;
    float gain = m->reuse > 0.3f               ? style->with_reuse
                 : m->has_loop                 ? 1 + (style->when_short - 1) / 4
                 : traits->loads >= MANY_LOADS ? style->with_many_loads
                                               : style->when_short;
    if (m->reuse <= 0.3f && traits->work > 4 * SHORT_WORK && m->is_flat)
        gain = 0.9f;
    /* A thread runs divergent work-items one after the other, which is slower than a thread for
     * each. */
    return m->has_loop && m->parting > 0.5f ? 0.8f : gain;
}

static void offer_tiles(const struct gpu_model *m)
{
    const struct style *all = m->is_flat ? flat_styles : styles;
    for (size_t i = 0; i < (m->is_flat ? COUNT_OF(flat_styles) : COUNT_OF(styles)); i++) {
        const struct style *style = &all[i];
        /* Texture units want a warp's pixels side by side, and a block's close together. */
        bool has_textures = has(m, TRAIT_TEXTURES);
        if (style->items[2] > m->scene->range.global[2] || (has_textures && style->adjacent))
            continue;
        unsigned width = has_textures ? size_min(style->width, WIDEST_FOR_TEXTURES) : style->width;
        struct tuning tuning = {.flags = TUNE_NARROW | (style->adjacent ? TUNE_ADJACENT : 0)};
        bool is_light = style->items[0] * style->items[1] * style->items[2] <= 2;
        offer(m, tile(m->scene, tuning, style->items, width, USUAL_THREADS << is_light),
              gain_of(m, style), style->adjacent ? FAMILY_WIDE : FAMILY_TALL);
    }
}

static float share_of_loads(const struct traits *traits, unsigned dim)
{
    return traits->shared_loads[dim] / fmaxf(traits->loads, 1);
}

/* Code may count on which work-items share a warp, so warps stay whole. */
static void offer_shares_of_group(const struct gpu_model *m)
{
    const size_t *group = m->scene->range.group;
    size_t warp = m->scene->device->info.group_multiple;
    for (unsigned d = 0, below = 1; d < 3; below *= group[d++]) {
        for (unsigned items = 2; items <= 8; items *= 2) {
            struct tuning tuning = {.flags = TUNE_NARROW, .items = {1, 1, 1}};
            tuning.items[d] = items;
            float shared = share_of_loads(&m->scene->traits, d);
            if (group[d] % items == 0 && below * group[d] / items % warp == 0)
                offer(m, tuning, (1.15f + shared / 2) * (1 - m->parting / 4) - 0.02f * (float)items,
                      d ? FAMILY_TALL : FAMILY_WIDE);
        }
    }
}

/* A kernel that asks for its group may have a layout of its own, which other blocks would spoil.
 * These keep the group, and give a thread two neighbours that load the same. */
static void offer_pairs_in_group(const struct gpu_model *m)
{
    const struct scene *scene = m->scene;
    if (scene->traits.sectors_across <= 0 ||
        range_group_items(&scene->range) < 2 * scene->device->info.group_multiple)
        return;
    for (unsigned d = 0; d < 3; d++) {
        struct tuning tuning = {.flags = TUNE_NARROW | TUNE_ADJACENT, .items = {1, 1, 1}};
        tuning.items[d] = 2;
        if (share_of_loads(&scene->traits, d) > 0.3f && m->has_loop)
            offer(m, tuning, 1 + share_of_loads(&scene->traits, d), d ? FAMILY_TALL : FAMILY_WIDE);
    }
}

/* A range of a few warps for each compute unit waits for its loads. Each warp gets a block, which
 * keeps its place in the group, and all the registers that loads far ahead can use. */
static void offer_lone_warps(const struct gpu_model *m)
{
    const struct scene *scene = m->scene;
    const size_t *global = scene->range.global;
    if (global[0] * global[1] * global[2] > (size_t)USUAL_THREADS * scene->compute_units ||
        !m->has_loop)
        return;
    struct tuning tuning = {.unroll = 8, .registers = MOST_REGISTERS};
    size_t room = scene->device->info.group_multiple;
    for (unsigned d = 0; d < 3; d++) {
        tuning.block[d] = size_min(scene->range.group[d], room);
        room /= tuning.block[d];
    }
    offer(m, tuning, 1.3f, FAMILY_OTHER);
}

/* Several small groups in a block fill its warps, and a compute unit holds only so many blocks. */
static void offer_packs(const struct gpu_model *m)
{
    const struct scene *scene = m->scene;
    struct geometry alone = scene_geometry(scene, &(struct tuning){0});
    size_t warp = scene->device->info.group_multiple, items = product_of(alone.block);
    for (size_t threads = warp; threads <= USUAL_THREADS; threads *= 2) {
        size_t count = threads / items;
        unsigned d = last_dimension(alone.block);
        while (d < 3 && scene->range.global[d] / alone.block[d] < count)
            d++;
        if (count < 2 || d == 3)
            continue;
        struct tuning tuning = scene->leader;
        for (unsigned i = 0; i < 3; i++)
            tuning.block[i] = alone.block[i] * (i == d ? count : 1);
        offer(m, tuning,
              items > warp               ? 1.03f
              : threads == USUAL_THREADS ? 1.35f
                                         : 1.3f,
              FAMILY_BLOCK);
    }
}

/* Square warps diverge less. Small blocks spread a small range over all compute units, but lower
 * the occupancy of each. */
static void offer_blocks(const struct gpu_model *m)
{
    static const uint8_t single[3] = {1, 1, 1};
    const struct scene *scene = m->scene;
    size_t warp = scene->device->info.group_multiple, items = range_group_items(&scene->range);
    bool is_poor = items < 2 * warp || scene->range.group[0] < warp;
    for (unsigned threads = warp; threads <= 4 * USUAL_THREADS; threads *= 2) {
        float gain = is_poor && threads == USUAL_THREADS ? 1.3f : threads > items ? 1.0f : 0.98f;
        offer(m, tile(scene, scene->leader, single, warp, threads), gain, FAMILY_BLOCK);
    }
    if (!m->is_flat)
        offer(m, tile(scene, scene->leader, single, 8, USUAL_THREADS),
              m->has_loop && m->parting > 0.5f ? 1.1f : 0.95f, FAMILY_BLOCK);
}

/* Returns the gain from laying warps so that they touch these sectors; 0 if there is little. */
static float gain_of_turning(const struct traits *traits, float sectors)
{
    bool helps = sectors > 0 && sectors < 0.75f * traits->sectors[0];
    return helps ? fminf(traits->sectors[0] / sectors, 2.5f) : 0;
}

/* A warp is best laid along the ids whose addresses are closest. */
static void offer_turned_warps(const struct gpu_model *m)
{
    static const uint8_t single[3] = {1, 1, 1}, pair[3] = {1, 2, 1};
    const struct scene *scene = m->scene;
    const struct traits *traits = &scene->traits;
    unsigned warp = scene->device->info.group_multiple;
    struct tuning tuning = scene->leader;
    float gain = m->is_flat ? 0 : gain_of_turning(traits, traits->sectors[1]);
    for (unsigned width = 1; gain && width <= 4; width *= 4)
        offer(m, tile(scene, tuning, single, width, USUAL_THREADS), gain, FAMILY_TURNED);

    gain = gain_of_turning(traits, traits->sectors_across);
    if (!gain || scene->range.global[0] < 4 * scene->range.group[0])
        return;
    tuning.flags |= TUNE_ACROSS | TUNE_NARROW;
    offer(m, tile(scene, tuning, single, warp / 2, USUAL_THREADS), gain, FAMILY_TURNED);
    offer(
        m,
        tile(scene, tuning, share_of_loads(traits, 1) > 0.3f ? pair : single, warp, USUAL_THREADS),
        gain, FAMILY_TURNED);
}

/* ---- Every round: changes to the leader ---- */

/* Merging blocks saves their start-up, hoists what they all compute, and eases the pressure on the
 * cache. */
static void offer_merges(const struct gpu_model *m, float discount)
{
    struct tuning tuning = m->scene->leader;
    unsigned now = size_max(tuning.merge, 1);
    bool is_coarse = tuning.items[0];
    /* What long code hoists takes more registers than it is worth. */
    bool is_long = m->scene->traits.size > 2 * SHORT_WORK;
    for (unsigned merge = 1; merge <= 16; merge *= 2) {
        bool is_next = now == 1 ? merge == 4 : merge == 2 * now || 2 * merge == now;
        tuning.merge = merge;
        offer(m, tuning,
              is_long && now == 1     ? 0.9f
              : is_next && !is_coarse ? 1 + 0.2f * discount
              : merge == 2            ? 1.01f
                                      : 0.9f,
              FAMILY_MERGE);
    }
}

static void offer_unrolling(const struct gpu_model *m, float discount)
{
    static const struct {
        uint8_t copies;
        float gain;
    } factors[] = {{8, 0.3f}, {16, 0.25f}, {4, 0.27f}, {2, 0.02f}, {1, 0.01f}};
    struct tuning tuning = m->scene->leader;
    for (size_t i = 0; i < COUNT_OF(factors) && m->has_loop; i++) {
        tuning.unroll = factors[i].copies;
        if (m->scene->traits.loop_size * tuning.unroll <= LARGEST_UNROLLED)
            offer(m, tuning, 1 + factors[i].gain * discount, FAMILY_UNROLL);
    }
}

/* The leader's blocks on one compute unit. All are 0 if its registers are unknown. */
struct occupancy {
    unsigned blocks, most; /* that fit: with its registers, and with any */
    unsigned launched;     /* that the unit gets, at most */
    unsigned registers;    /* for each thread of a block that has the unit to itself */
};

static struct occupancy occupancy_of(const struct scene *scene)
{
    const struct device_info *device = &scene->device->info;
    struct geometry geometry = scene_geometry(scene, &scene->leader);
    unsigned threads = size_align(product_of(geometry.threads), device->group_multiple);
    if (!scene->registers || !device->unit_registers)
        return (struct occupancy){0};
    double occupied, blocks = scene_blocks(scene, &scene->leader, &occupied);
    struct occupancy o = {.most = device->unit_threads / threads,
                          .launched = (unsigned)fmin(ceil(blocks / scene->compute_units), 1e6),
                          .registers = device->unit_registers / threads};
    o.blocks = size_min(o.registers / size_align(scene->registers, 8), o.most);
    return o;
}

static uint8_t registers_for(struct occupancy occupancy, unsigned blocks)
{
    return size_min(occupancy.registers / blocks / 8 * 8, UINT8_MAX);
}

/* Whether a few registers less would let all blocks of the launch run at once. */
static bool nearly_fits(struct occupancy o)
{
    return o.blocks && o.launched == o.blocks + 1 && o.launched <= o.most;
}

/* Offers the register limits at which a compute unit holds one block more, and one block fewer. */
static void offer_registers(const struct gpu_model *m, unsigned round)
{
    struct occupancy o = occupancy_of(m->scene);
    struct tuning tuning = m->scene->leader;
    if (nearly_fits(o)) {
        tuning.registers = registers_for(o, o.launched);
        offer(m, tuning, 1.25f, FAMILY_REGISTERS);
    }
    /* The assembler has spared registers for blocks that this launch lacks. */
    if (o.blocks >= 2 * o.launched && o.launched && !tuning.registers &&
        m->scene->traits.loads >= MANY_LOADS) {
        tuning.registers = registers_for(o, o.launched);
        offer(m, tuning, 1.2f, FAMILY_REGISTERS);
    }
    for (unsigned more = 0; more < 2; more++) {
        bool is_urgent = more && m->scene->registers > MANY_REGISTERS;
        unsigned wanted =
            more ? o.blocks + size_max(o.blocks / 5, 1) : o.blocks - size_max(o.blocks / 4, 1);
        if (!o.blocks || !wanted || wanted > o.most || (round == 0 && !is_urgent))
            continue;
        tuning.registers = registers_for(o, wanted);
        offer(m, tuning, is_urgent ? 1.1f : 1.04f, FAMILY_REGISTERS);
    }
}

/* Optimism pays where maths is the bottleneck, which it seldom is in short code. Both rewritings
 * need a few more registers, which must not cost a block. They are offered together and apart. */
static void offer_rewritings(const struct gpu_model *m)
{
    static const uint16_t sets[] = {TUNE_OPTIMISTIC | TUNE_SHUFFLES, TUNE_OPTIMISTIC,
                                    TUNE_SHUFFLES};
    struct occupancy o = occupancy_of(m->scene);
    unsigned possible = (has(m, TRAIT_RARE_CASES) ? TUNE_OPTIMISTIC : 0) |
                        (has(m, TRAIT_ROTATES) ? TUNE_SHUFFLES : 0);
    float optimism = m->scene->traits.work > 4 * SHORT_WORK ? 1.3f : 1.05f;
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct tuning tuning = m->scene->leader;
        if (sets[i] & ~possible || sets[i] & tuning.flags)
            continue;
        tuning.flags |= sets[i];
        if (o.blocks && o.launched <= o.blocks + nearly_fits(o))
            tuning.registers = registers_for(o, o.launched);
        float gain =
            (sets[i] & TUNE_OPTIMISTIC ? optimism : 1) * (sets[i] & TUNE_SHUFFLES ? 1.25f : 1);
        unsigned place = m->out->count;
        offer(m, tuning, gain, FAMILY_REWRITING);
        if (sets[i] == possible && gain > 1.2f && m->out->count > place)
            m->out->favourite = m->out->at[place].tuning;
    }
    struct tuning plainer = m->scene->leader;
    plainer.flags &= ~TUNE_SHUFFLES;
    if (plainer.flags & TUNE_OPTIMISTIC)
        offer(m, plainer, 1.03f, FAMILY_REWRITING);
}

static void offer_other_tiles(const struct gpu_model *m)
{
    const struct scene *scene = m->scene;
    struct geometry now = scene_geometry(scene, &scene->leader);
    unsigned threads = product_of(now.threads);
    if (!has(m, TRAIT_REGROUPS) || product_of(now.items) == 1)
        return;
    for (unsigned d = 0; d < 2; d++) {
        for (unsigned doubles = 0; doubles < 2; doubles++) {
            uint8_t items[3] = {now.items[0], now.items[1], now.items[2]};
            items[d] = doubles ? 2 * items[d] : size_max(items[d] / 2, 1);
            float gain =
                doubles && (m->reuse > 0.3f || scene->traits.loads >= MANY_LOADS) ? 0.2f : 0.08f;
            offer(m, tile(scene, scene->leader, items, now.threads[0], threads),
                  1 + (d ? gain : 0.75f * gain), d ? FAMILY_TALL : FAMILY_WIDE);
        }
    }
    uint8_t items[3] = {now.items[0], now.items[1], now.items[2]};
    for (unsigned width = 8; width <= threads && !m->is_flat; width *= 2)
        offer(m, tile(scene, scene->leader, items, width, threads),
              width == (now.threads[0] == 32 ? 128 : 32) ? 1.1f : 0.99f, FAMILY_BLOCK);
    if (m->is_flat)
        offer(m, tile(scene, scene->leader, items, 2 * threads, 2 * threads), 1.03f, FAMILY_BLOCK);
    struct tuning tuning = scene->leader;
    tuning.flags ^= TUNE_ADJACENT;
    offer(m, tuning, 1.02f, FAMILY_WIDE);
}

void candidates_for_threads(const struct scene *scene, unsigned round, struct candidates *out)
{
    const struct traits *traits = &scene->traits;
    struct gpu_model m = {.scene = scene,
                          .out = out,
                          .parting = traits->serial_work / fmaxf(traits->work, 1),
                          .is_flat = scene->range.global[1] * scene->range.global[2] == 1,
                          .has_loop = traits->flags & TRAIT_LOOP};
    float shared = m.is_flat ? traits->shared_loads[0]
                             : fmaxf(traits->shared_loads[0], traits->shared_loads[1]);
    m.reuse = m.has_loop ? shared / fmaxf(traits->loads, 1) : 0;

    struct tuning other = scene->leader;
    other.flags ^= TUNE_NARROW;
    offer(&m, other, round || !(other.flags & TUNE_NARROW) ? 1.05f : 1.08f, FAMILY_OTHER);
    offer(&m, scene->leader, 1.2f, FAMILY_OTHER); /* with warp barriers, if it lacks them */
    offer_rewritings(&m);
    offer_merges(&m, round == 0 ? 1 : 0.5f);
    offer_unrolling(&m, round == 0 ? 0.5f : 1);
    if (round > 0)
        offer_other_tiles(&m);
    offer_registers(&m, round);
    /* The first round may have had only the traits of the code without its values. */
    if (scene->leader.items[0] || round > 1)
        return;
    if (has(&m, TRAIT_REGROUPS)) {
        offer_tiles(&m);
        offer_blocks(&m);
        offer_turned_warps(&m);
        offer_pairs_in_group(&m);
        offer_lone_warps(&m);
    } else {
        offer_shares_of_group(&m);
    }
    if (has(&m, TRAIT_PACKS))
        offer_packs(&m);
}
