#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/pipeline/fusion.h"
#include "tests/compiler/opt/opt.h"

enum {
    MOST_ARGUMENTS = 16
};

struct parsed_member {
    char name[64];
    struct binding bindings[MOST_ARGUMENTS];
    struct buffer key;
};

/* An argument is the index of a parameter, with ! if it is dead. =N gives its value, and needs no
 * parameter. */
static const char *parse_argument(const char *text, unsigned index, LLVMValueRef kernel,
                                  struct parsed_member *member)
{
    char *end;
    member->bindings[index].param = strtoul(text, &end, 10);
    if (end == text)
        member->bindings[index].param = UNBOUND;
    member->bindings[index].is_dead = *end == '!';
    end += *end == '!';
    if (*end == '=') {
        uint64_t value = strtoull(end + 1, &end, 10), mask = UINT64_MAX;
        key_fold(&member->key, index, &value, (const uint8_t *)&mask,
                 ir_element_bits(LLVMTypeOf(LLVMGetParam(kernel, index))) / 8);
    }
    return end + (*end == ',');
}

/* Reads NAME(ARGUMENT,...), and then perhaps /N for another global size. Returns NULL if it cannot.
 */
static const char *parse_member(const char *text, const struct range *range, LLVMModuleRef module,
                                struct parsed_member *member)
{
    int length = 0;
    sscanf(text, " %63[a-z_0-9](%n", member->name, &length);
    LLVMValueRef kernel = length ? LLVMGetNamedFunction(module, member->name) : NULL;
    if (!kernel || LLVMCountParams(kernel) > MOST_ARGUMENTS)
        return NULL;
    text += length;
    key_start(&member->key, LLVMCountParams(kernel));
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        text = parse_argument(text, i, kernel, member);
    if (*text++ != ')')
        return NULL;

    struct variant_key *key = key_in(&member->key);
    key_fold_global_size(&member->key, range->global);
    key->dims = range->dims;
    for (unsigned d = 0; d < 3; d++)
        key->group[d] = range->group[d];
    if (*text == '/')
        key->global[0] = strtoul(text + 1, (char **)&text, 10);
    return text;
}

bool fuse_from_options(const char *text, struct key_options *options, struct job *job,
                       struct unit *unit, struct pass_controls controls)
{
    struct parsed_member *parsed = allocate(MAX_FUSED, sizeof *parsed);
    struct job_member members[MAX_FUSED];
    size_t count = 0;
    for (; text && *text && count < MAX_FUSED; count++) {
        struct parsed_member *member = &parsed[count];
        text = parse_member(text, &options->facts.range, unit->module, member);
        members[count] =
            (struct job_member){0, member->name, key_in(&member->key), member->bindings};
    }

    struct buffer bitcode = {0};
    struct fusion_outcome outcome = {0};
    unit_write_bitcode(unit, &bitcode);
    struct bytes input = buffer_bytes(&bitcode);
    struct job fusing = *job;
    fusing.inputs = &input;
    fusing.members = members;
    fusing.member_count = job->member_count = count;
    LLVMDisposeModule(unit->module);
    unit->module = NULL;
    if (!text || *text || !count)
        unit_fail(unit, "--fuse is not a list of the file's kernels with their arguments");
    else if (fuse_members(&fusing, unit, controls, &outcome))
        printf("; %zu can be fused: %s\n; range %u,%u,%u\n", outcome.count,
               outcome.obstacle ? outcome.obstacle : "all", (unsigned)outcome.global[0],
               (unsigned)outcome.global[1], (unsigned)outcome.global[2]);
    options->facts.global_dims = 0;
    for (size_t i = 0; i < count; i++)
        buffer_finish(&parsed[i].key);
    free(parsed);
    buffer_finish(&bitcode);
    return !unit->failed && !outcome.obstacle;
}
