#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/describe.h"
#include "tests/compiler/opt/opt.h"

/* IR that is written by hand has no metadata with the names of its types. */
static const char *type_name_of(LLVMTypeRef type)
{
    unsigned bits = ir_is_vector(type) ? 0 : ir_element_bits(type);
    if (ir_is_integer(type))
        return bits == 32 ? "int" : bits == 64 ? "long" : "";
    return bits == 32 ? "float" : bits == 64 ? "double" : "";
}

static bool keep_only(struct launch_facts *facts, const char *specializations)
{
    struct launch_facts named = {0};
    bool known = launch_facts_read(&named, "disable", specializations);
    facts->disabled |= ~named.disabled;
    return known;
}

static bool mark_overlapping(struct variant_key *key, const char *indices)
{
    for (char *end; *indices; indices = end + (*end == ',')) {
        unsigned long arg = strtoul(indices, &end, 10);
        if (end == indices || arg >= key->arg_count)
            return false;
        key->args[arg].no_alias = 0;
    }
    return true;
}

/* The bytes are in the order of their addresses, and ".." stands for one that is not known. */
static bool fold_bytes(const struct kernel_signature *kernel, const char *text, struct buffer *key)
{
    char *hex;
    unsigned long arg = strtoul(text, &hex, 10);
    if (*hex++ != '=' || arg >= kernel->arg_count || strlen(hex) != 2ul * kernel->args[arg].size)
        return false;
    size_t size = kernel->args[arg].size;
    uint8_t *value = allocate(size, 2), *mask = value + size;
    for (size_t i = 0; i < size; i++, hex += 2) {
        value[i] = strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        mask[i] = isxdigit((unsigned char)*hex) ? kernel->args[arg].defined[i] : 0;
    }
    key_fold(key, arg, value, mask, size);
    free(value);
    return true;
}

static bool state_images(const struct kernel_signature *kernel, const char *list,
                         struct variant_key *key)
{
    for (char *end; *list; list = end + (*end == ',')) {
        unsigned long arg = strtoul(list, &end, 10);
        if (*end != '=' || arg >= key->arg_count)
            return false;
        struct arg_facts *facts = &key->args[arg];
        *(kernel->args[arg].kind == ARG_SAMPLER ? &facts->sampler : &facts->image_format) =
            strtoul(end + 1, &end, 16);
        key->assumed |= SPEC_BIT(SPEC_IMAGES);
    }
    return true;
}

static bool add_table(char *text, struct buffer *key)
{
    uint32_t words[MAX_TABLE_BYTES / sizeof(uint32_t)];
    size_t count = 0, arg = strtoul(text, &text, 10);
    while (*text == (count ? ',' : '=') && count < COUNT_OF(words))
        words[count++] = strtoul(text + 1, &text, 0);
    if (*text || key_in(key)->flags & KEY_TUNED)
        return false;
    key_add_table(key, arg, (struct bytes){(uint8_t *)words, count * sizeof *words},
                  (struct hash){0});
    key_tune(key, &(struct tuning){.flags = TUNE_TABLES});
    return true;
}

static bool derive(const struct key_options *options, const struct kernel_signature *kernel,
                   const struct target *target, struct unit *unit, struct buffer *key)
{
    struct launch_facts facts = options->facts;
    struct buffer fault = {0};
    if (options->assume && !keep_only(&facts, options->assume))
        unit_fail(unit, "--assume %s names an unknown specialization", options->assume);
    else if (!launch_facts_key(&facts, kernel, target, key, &fault))
        unit_fail(unit, "%s", buffer_text(&fault));
    else if (options->overlap && !mark_overlapping(key_in(key), options->overlap))
        unit_fail(unit, "--overlap %s is not a list of arguments' indices", options->overlap);
    else if (options->images && !state_images(kernel, options->images, key_in(key)))
        unit_fail(unit, "--images %s does not suit the arguments", options->images);
    else if (options->bytes && !fold_bytes(kernel, options->bytes, key))
        unit_fail(unit, "--bytes %s does not suit any argument", options->bytes);
    else if (options->table && !add_table((char *)options->table, key))
        unit_fail(unit, "--table %s is not understood, or comes with --tuning", options->table);
    else
        key_in(key)->flags |= options->flags;
    buffer_finish(&fault);
    return !unit->failed;
}

bool key_from_options(const struct key_options *options, const struct job *job, struct unit *unit,
                      struct buffer *key)
{
    const char *suffix = strstr(job->kernel, SECTION_SUFFIX);
    char *name = strndup(job->kernel, suffix ? (size_t)(suffix - job->kernel) : SIZE_MAX);
    LLVMValueRef kernel = name ? LLVMGetNamedFunction(unit->module, name) : NULL;
    free(name);
    if (!kernel || !is_kernel(kernel))
        return unit_fail(unit, "the file has no kernel '%s'", job->kernel);

    struct summaries summaries = {0};
    struct kernel_signature signature;
    describe_kernel(&summaries, kernel, kernel, &signature);
    for (unsigned i = 0; i < signature.arg_count; i++) {
        LLVMValueRef param = LLVMGetParam(kernel, i);
        if (!*signature.args[i].type_name)
            signature.args[i].type_name = type_name_of(LLVMTypeOf(param));
        if (!*signature.args[i].name)
            signature.args[i].name = ir_name(param);
    }
    if (options->trusts_pointers)
        signature.hidden_pointers = "";
    signature.arg_count += suffix != NULL; /* the helper's struct whole_range */
    bool made = derive(options, &signature, &job->target, unit, key);
    describe_finish(&signature);
    summaries_finish(&summaries);
    return made;
}
