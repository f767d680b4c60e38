/* Prints analyses, a line for each finding. Of the instructions, only those with names are shown.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/analysis/address.h"
#include "compiler/analysis/builtin.h"
#include "compiler/analysis/describe.h"
#include "compiler/analysis/exchanges.h"
#include "compiler/analysis/scopes.h"
#include "compiler/analysis/spaces.h"
#include "compiler/analysis/strings.h"
#include "compiler/analysis/waiting.h"
#include "compiler/passes/tune/dependence.h"
#include "compiler/vectorize/bundles.h"
#include "compiler/workgroup/carried.h"
#include "compiler/workgroup/marks.h"
#include "tests/compiler/opt/opt.h"

#define FOR_EACH_NAMED(item, function) FOR_EACH_INSTRUCTION(item, function) if (*ir_name(item))

static void print_flag(bool is_set, const char *name)
{
    if (is_set)
        printf(" %s", name);
}

#define PRINT_FLAG(owner, field) print_flag((owner).field, #field)

static void print_bits(unsigned bits, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        print_flag(bits >> i & 1, names[i]);
}

static void print_state(struct pass_state *state)
{
    static const char *const traits[] = {"regroups", "coarsens", "merges",  "barrier", "loop",
                                         "vectors",  "narrows",  "waits",   "packs",   "rare_cases",
                                         "reverses", "rotates",  "textures"};
    struct buffer tuning = {0};
    tuning_format(&state->tuning, &tuning);
    printf("kernel:");
    PRINT_FLAG(*state, has_barrier);
    PRINT_FLAG(*state, communicates);
    PRINT_FLAG(*state, hidden_pointers);
    printf("\napplied:");
    print_bits(state->applied, specialization_names, SPEC_COUNT);
    printf("\ntuning: %s\ntraits:", buffer_text(&tuning));
    print_bits(state->traits.flags, traits, COUNT_OF(traits));
    printf("\nloads: %g, shared %g %g %g\n", state->traits.loads, state->traits.shared_loads[0],
           state->traits.shared_loads[1], state->traits.shared_loads[2]);
    printf("sectors: %g %g, across %g\n", state->traits.sectors[0], state->traits.sectors[1],
           state->traits.sectors_across);
    printf("tile: %u rows of %u lanes\n", state->vectors.tile.rows, state->vectors.tile.lanes);
    printf("obstacle: %s\n", state->vectors.obstacle ? state->vectors.obstacle : "none");
    for (enum idiom idiom = 0; idiom < IDIOM_COUNT; idiom++)
        if (state->idioms & IDIOM_BIT(idiom))
            printf("idiom: %s\n", idiom_texts[idiom]);
    buffer_finish(&tuning);
}

static void print_grid(struct pass_state *state)
{
    static const char *const queries[QUERY_COUNT] = {"local id",  "local size", "group id",
                                                     "groups",    "offset",     "dims",
                                                     "global id", "global size"};
    for (unsigned query = 0; query < QUERY_COUNT; query++) {
        printf("%s:", queries[query]);
        for (unsigned dim = 0; dim < 3; dim++) {
            struct bounds bounds = state->grid.bounds[query][dim];
            printf(" %" PRIu64, bounds.low);
            if (bounds.high != bounds.low)
                printf("..");
            if (bounds.high != bounds.low && bounds.high <= INT64_MAX)
                printf("%" PRIu64, bounds.high);
        }
        printf("\n");
    }
}

static void print_settings(struct pass_state *state)
{
    printf("settings:");
    PRINT_FLAG(state->settings, flush_denormals);
    PRINT_FLAG(state->settings, relaxed_maths);
    PRINT_FLAG(state->settings, exact_divide);
    PRINT_FLAG(state->settings, unoptimized);
    printf("\nregisters: %u\n", state->settings.max_registers);
}

static void print_builtins(struct pass_state *state)
{
    static const char *const kinds[] = {"none",   "plain", "work-item", "barrier",
                                        "atomic", "image", "printf"};
    FOR_EACH_FUNCTION(function, state->unit->module)
    {
        struct builtin builtin = builtin_of(function);
        printf("%s: %s", ir_name(function), kinds[builtin.kind]);
        print_flag(builtin_is_unsigned(&builtin), "unsigned");
        printf("\n");
    }
}

static void print_summaries(struct pass_state *state)
{
    struct summaries summaries = {0};
    FOR_EACH_FUNCTION(function, state->unit->module)
    {
        if (LLVMIsDeclaration(function))
            continue;
        const struct summary *summary = summary_of(&summaries, function);
        printf("%s:", ir_name(function));
        PRINT_FLAG(*summary, prints);
        PRINT_FLAG(*summary, uses_variables);
        PRINT_FLAG(*summary, reads_global_size);
        PRINT_FLAG(*summary, has_barrier);
        PRINT_FLAG(*summary, communicates);
        PRINT_FLAG(*summary, has_queries);
        PRINT_FLAG(*summary, depends_on_launch);
        PRINT_FLAG(*summary, touches_buffers);
        PRINT_FLAG(*summary, hidden_pointers);
        PRINT_FLAG(*summary, hidden_constants);
        PRINT_FLAG(*summary, recursive);
        printf("\n");
    }
    summaries_finish(&summaries);
}

static void print_grouping(struct pass_state *state)
{
    printf("grouping:");
    PRINT_FLAG(state->grouping, sees_groups);
    PRINT_FLAG(state->grouping, cooperates);
    PRINT_FLAG(state->grouping, has_local_memory);
    PRINT_FLAG(state->grouping, is_bound);
    printf("\n");
}

static void print_mask(const char *name, const uint8_t *mask, size_t size)
{
    printf(" %s=", name);
    for (size_t i = 0; i < size; i++)
        putchar(mask[i] ? 'x' : '.');
}

static void print_signature(struct pass_state *state)
{
    static const char *const kinds[] = {"value", "buffer", "local", "image", "sampler"};
    struct summaries summaries = {0};
    struct kernel_signature signature;
    describe_kernel(&summaries, state->kernel, state->kernel, &signature);
    for (unsigned i = 0; i < signature.arg_count; i++) {
        const struct arg_signature *arg = &signature.args[i];
        printf("%u: %s", i, kinds[arg->kind]);
        PRINT_FLAG(*arg, written);
        if (arg->kind == ARG_VALUE) {
            print_mask("defined", arg->defined, arg->size);
            print_mask("control", arg->control, arg->size);
        }
        printf("\n");
    }
    describe_finish(&signature);
    summaries_finish(&summaries);
}

static void print_strings(struct pass_state *state)
{
    struct buffer result = {0};
    uint32_t index;
    strings_publish(state->unit->module, &result);
    FOR_EACH_GLOBAL(variable, state->unit->module)
    {
        if (string_index(variable, &index))
            printf("string %u: %s\n", index, string_text(variable));
    }
    buffer_finish(&result);
}

static void print_exchanges(struct pass_state *state)
{
    bool found = exchanges_without_barrier(state->kernel);
    printf("exchange: %s\n", found ? "without a barrier" : "none");
}

static void print_waiting(struct pass_state *state)
{
    printf("work-items: %s\n", items_may_wait(state->kernel) ? "may wait" : "never wait");
    printf("on a GPU: %s\n", items_may_wait_for_groups(state->kernel) ? "may wait for groups"
                             : items_may_keep_step(state->kernel)     ? "may keep step"
                                                                      : "free");
    printf("groups: %s\n", groups_may_wait(state->kernel) ? "may wait" : "never wait");
}

static void print_access(const struct footprint_access *access)
{
    static const char *const ids[ID_COUNT] = {"",        "*local0", "*local1", "*local2",
                                              "*group0", "*group1", "*group2"};
    printf("%s argument %u:", access->writes ? "writes" : "reads", access->argument);
    if (access->size)
        printf(" %u bytes at", access->size);
    print_flag(!access->size, "anywhere");
    for (unsigned i = 0; i < access->term_count; i++) {
        const struct footprint_term *term = &access->terms[i];
        printf(" %+d%s", (int32_t)term->factor, ids[term->id]);
        for (unsigned j = 0; j < term->variable_count; j++) {
            struct footprint_variable variable = term->variables[j];
            if (variable.source == VARIABLE_IN_CALL)
                printf("*call[%u]", variable.offset);
            else
                printf("*arg%u[%u]", variable.source - VARIABLE_IN_ARGUMENT, variable.offset);
        }
    }
    printf("\n");
}

static void print_cpu_needs(struct pass_state *state)
{
    printf("needs:");
    PRINT_FLAG(state->cpu_needs, may_wait);
    printf("\n");
    for (unsigned i = 0; i < state->cpu_needs.access_count; i++)
        print_access(&state->footprint[i]);
}

static unsigned any_space(__attribute__((unused)) struct spaces *spaces,
                          __attribute__((unused)) LLVMValueRef call)
{
    return ANY_SPACE;
}

static void print_spaces(struct pass_state *state)
{
    static const char *const names[] = {"private", "global",  "constant",
                                        "local",   "generic", "null"};
    struct spaces spaces = {.of_call = any_space};
    spaces_solve(&spaces, state->kernel, true);
    FOR_EACH_NAMED(instruction, state->kernel)
    {
        if (!is_generic(instruction))
            continue;
        printf("%s:", ir_name(instruction));
        print_bits(spaces_of(&spaces, instruction), names, COUNT_OF(names));
        printf("\n");
    }
    spaces_finish(&spaces);
}

static void print_origins(struct pass_state *state)
{
    FOR_EACH_NAMED(instruction, state->kernel)
    {
        LLVMValueRef origins[MAX_ORIGINS];
        if (!ir_is_pointer(instruction))
            continue;
        printf("%s:", ir_name(instruction));
        for (size_t i = find_origins(instruction, origins); i--;)
            printf(" %s", ir_name(origins[i]));
        printf("\n");
    }
}

static void print_addresses(struct pass_state *state)
{
    LLVMTargetDataRef data = LLVMGetModuleDataLayout(state->unit->module);
    FOR_EACH_NAMED(instruction, state->kernel)
    {
        if (!ir_is(instruction, LLVMGetElementPtr))
            continue;
        struct address address =
            address_of(data, instruction, reach_of(instruction, UNKNOWN_REACH));
        printf("%s = %s", ir_name(instruction), ir_name(address.root));
        for (unsigned i = 0; i < address.term_count; i++)
            printf(" + %" PRId64 " %s", (int64_t)address.terms[i].factor,
                   ir_name(address.terms[i].value));
        printf(" + %" PRId64 " in %u bits\n", address.constant, address.bits);
    }
}

static void print_dependence(struct pass_state *state)
{
    static const char *const ids[] = {"thread.x", "thread.y", "thread.z",
                                      "block.x",  "block.y",  "block.z"};
    struct dependence d;
    dependence_init(&d, state->kernel,
                    SOURCES_OF_KIND(SOURCE_THREAD) | SOURCES_OF_KIND(SOURCE_BLOCK), false);
    FOR_EACH_NAMED(instruction, state->kernel)
    {
        printf("%s:", ir_name(instruction));
        if (region_around(&d, LLVMGetInstructionParent(instruction)))
            printf(" divergent");
        else
            print_bits(dependence_of(&d, instruction), ids, COUNT_OF(ids));
        printf("\n");
    }
    dependence_finish(&d);
}

/* ---- The vectorizer's analyses, for one row of 8 lanes ---- */

static void with_shapes(struct pass_state *state, enum viewpoint viewpoint,
                        void (*print)(const struct shapes *shapes))
{
    struct shapes shapes;
    const char *obstacle = shapes_init(&shapes, state->kernel, viewpoint);
    if (obstacle) {
        printf("obstacle: %s\n", obstacle);
    } else {
        shapes_analyze(&shapes, (struct tile){.row_dim = 1, .lanes = 8, .rows = 1});
        print(&shapes);
    }
    shapes_finish(&shapes);
}

static void list_shapes(const struct shapes *shapes)
{
    FOR_EACH_NAMED(instruction, shapes->function)
    {
        struct shape shape = shape_of(shapes, instruction);
        printf("%s: ", ir_name(instruction));
        if (shape_is_uniform(shape))
            printf("uniform\n");
        else if (shape.has_stride)
            printf("stride %" PRId64 " in %u bits\n", shape.stride, shape.bits);
        else
            printf("varying\n");
    }
}

static void list_blocks(const struct shapes *shapes)
{
    for (unsigned i = 0; i < shapes->flow.count; i++) {
        const struct flow_block *block = &shapes->flow.blocks[i];
        printf("%s:", LLVMGetBasicBlockName(block->block));
        PRINT_FLAG(*block, converged);
        PRINT_FLAG(*block, divergent);
        PRINT_FLAG(*block, is_join);
        printf("\n");
    }
}

static void list_bundles(const struct shapes *shapes)
{
    static const char *const patterns[] = {"same", "adjacent", "dense", "spaced", "scattered"};
    struct bundles bundles;
    bundles_init(&bundles, shapes, NEAR_REACH);
    FOR_EACH_NAMED(instruction, shapes->function)
    {
        struct bundle bundle;
        struct pattern pattern;
        if (!ir_is_plain_access(instruction) ||
            !bundle_at(&bundles, shapes, instruction, &bundle, &pattern))
            continue;
        printf("%s:", patterns[pattern.kind]);
        for (unsigned i = 0; i < bundle.count; i++)
            printf(" %s", ir_name(bundle.members[i]->access));
        printf("\n");
    }
    bundles_finish(&bundles);
}

/* Barriers must be at the start of their blocks. */
static void list_carried(const struct shapes *shapes)
{
    static const char *const keeps[] = {"recomputed", "kept once", "kept for each vector"};
    LLVMBasicBlockRef *places = allocate(shapes->flow.count, sizeof *places);
    size_t count = 0;
    FOR_EACH_BLOCK(block, shapes->function)
    {
        if (!count || mark_of(LLVMGetFirstInstruction(block)) == MARK_BARRIER)
            places[count++] = block;
    }
    struct carried_set set = carried_find(shapes->function, shapes, places, count);
    for (size_t i = 0; i < set.count; i++)
        printf("%s: %s\n", ir_name(set.items[i].value), keeps[set.items[i].keep]);
    carried_finish(&set);
    free(places);
}

static void print_shapes(struct pass_state *state)
{
    with_shapes(state, VIEW_KERNEL, list_shapes);
}

static void print_flow(struct pass_state *state)
{
    with_shapes(state, VIEW_KERNEL, list_blocks);
}

static void print_bundles(struct pass_state *state)
{
    with_shapes(state, VIEW_KERNEL, list_bundles);
}

static void print_carried(struct pass_state *state)
{
    with_shapes(state, VIEW_VECTORS, list_carried);
}

const struct printer printers[] = {
    {"addresses", print_addresses},
    {"builtins", print_builtins},
    {"bundles", print_bundles},
    {"carried", print_carried},
    {"dependence", print_dependence},
    {"flow", print_flow},
    {"grid", print_grid},
    {"grouping", print_grouping},
    {"origins", print_origins},
    {"settings", print_settings},
    {"shapes", print_shapes},
    {"signature", print_signature},
    {"spaces", print_spaces},
    {"state", print_state},
    {"strings", print_strings},
    {"summaries", print_summaries},
    {"cpu-needs", print_cpu_needs},
    {"exchanges", print_exchanges},
    {"waiting", print_waiting},
    {0},
};
