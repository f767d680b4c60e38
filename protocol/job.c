#include "protocol/job.h"

#include <stdlib.h>

#include "base/record.h"

enum job_tag {
    TAG_KIND = 1,
    TAG_TARGET_KIND,
    TAG_PROCESSOR,
    TAG_LIBRARY,
    TAG_IDENTITY,
    TAG_FEATURES,
    TAG_MAX_GROUP_ITEMS,
    TAG_FUSED_MULTIPLY_ADD,
    TAG_EXECUTABLE,
    TAG_OPTION,
    TAG_SOURCE,
    TAG_FOLDER,
    TAG_HEADER_NAME,
    TAG_HEADER_TEXT,
    TAG_INPUT,
    TAG_KERNEL,
    TAG_KEY,
    TAG_ENTRY,
    TAG_DUMP_STEM,
    TAG_VECTOR_BYTES,
    TAG_VECTOR_REGISTERS,
    TAG_VECTOR_PREDICATED,
    TAG_VECTOR_FEATURES,
    TAG_INSISTS,
    TAG_CODE_VERSION,
    TAG_COMPUTE_UNITS,
    TAG_CLANG_FLAGS,
    TAG_PASSES,
    TAG_ASSEMBLER,
    TAG_IN_BACKGROUND,
    TAG_WORTH,
    TAG_EXPECTED,
    TAG_ALLOWANCE,
    TAG_WAITS,
    TAG_EXPENDABLE,
    TAG_MEMBER, /* a record of TAG_INPUT, which is a number here, TAG_KERNEL, TAG_KEY and the next
                 */
    TAG_BINDINGS,
    TAG_WAVE_SIZES,
};

static void encode_member(const struct job_member *member, struct buffer *out)
{
    size_t opened = record_open(out, TAG_MEMBER);
    record_put_number(out, TAG_INPUT, member->input);
    record_put_string(out, TAG_KERNEL, member->kernel);
    record_put(out, TAG_KEY, key_bytes(member->key));
    record_put(out, TAG_BINDINGS,
               (struct bytes){(const uint8_t *)member->bindings,
                              member->key->arg_count * sizeof *member->bindings});
    record_close(out, opened);
}

void job_encode(const struct job *job, struct buffer *out)
{
    record_put_number(out, TAG_KIND, job->kind);
    record_put_number(out, TAG_TARGET_KIND, job->target.kind);
    record_put_string(out, TAG_PROCESSOR, job->target.processor);
    record_put_string(out, TAG_LIBRARY, job->target.library);
    record_put_string(out, TAG_IDENTITY, job->target.identity);
    record_put_string(out, TAG_FEATURES, job->target.features);
    record_put_number(out, TAG_MAX_GROUP_ITEMS, job->target.max_group_items);
    record_put_number(out, TAG_FUSED_MULTIPLY_ADD, job->target.fused_multiply_add);
    record_put_number(out, TAG_VECTOR_BYTES, job->target.vectors.bytes);
    record_put_number(out, TAG_VECTOR_REGISTERS, job->target.vectors.registers);
    record_put_number(out, TAG_VECTOR_PREDICATED, job->target.vectors.predicated);
    record_put_string(out, TAG_VECTOR_FEATURES, job->target.vectors.features);
    record_put_number(out, TAG_CODE_VERSION, job->target.code_version);
    record_put_number(out, TAG_WAVE_SIZES, job->target.wave_sizes);
    record_put_number(out, TAG_COMPUTE_UNITS, job->target.compute_units);
    record_put_number(out, TAG_INSISTS, job->insists);
    record_put_number(out, TAG_EXECUTABLE, job->executable);
    for (size_t i = 0; i < job->option_count; i++)
        record_put_string(out, TAG_OPTION, job->options[i]);
    record_put(out, TAG_SOURCE, job->source);
    record_put_string(out, TAG_FOLDER, job->folder);
    for (size_t i = 0; i < job->header_count; i++) {
        record_put_string(out, TAG_HEADER_NAME, job->headers[i].name);
        record_put(out, TAG_HEADER_TEXT, job->headers[i].text);
    }
    for (size_t i = 0; i < job->input_count; i++)
        record_put(out, TAG_INPUT, job->inputs[i]);
    record_put_string(out, TAG_KERNEL, job->kernel);
    if (job->key)
        record_put(out, TAG_KEY, key_bytes(job->key));
    for (size_t i = 0; i < job->member_count; i++)
        encode_member(&job->members[i], out);
    record_put_string(out, TAG_CLANG_FLAGS, job->clang_flags);
    record_put_string(out, TAG_PASSES, job->passes);
    record_put(out, TAG_ENTRY, hash_view(&job->entry));
    record_put_string(out, TAG_DUMP_STEM, job->dump_stem);
    record_put_string(out, TAG_ASSEMBLER, job->assembler);
    record_put_number(out, TAG_IN_BACKGROUND, job->in_background);
    record_put_number(out, TAG_WORTH, job->worth);
    record_put_number(out, TAG_EXPECTED, job->expected_ns);
    record_put_number(out, TAG_ALLOWANCE, job->allowance_ns);
    record_put_number(out, TAG_WAITS, job->waits);
    record_put_number(out, TAG_EXPENDABLE, job->is_expendable);
}

static bool decode_arrays(struct bytes record, struct job *job)
{
    job->options = calloc(record_count(record, TAG_OPTION) + 1, sizeof *job->options);
    job->headers = calloc(record_count(record, TAG_HEADER_NAME) + 1, sizeof *job->headers);
    job->inputs = calloc(record_count(record, TAG_INPUT) + 1, sizeof *job->inputs);
    if (!job->options || !job->headers || !job->inputs)
        return false;

    struct bytes rest, field, text;
    for (rest = record; record_next(&rest, TAG_OPTION, &field);)
        job->options[job->option_count++] = (const char *)field.data;
    for (rest = record; record_next(&rest, TAG_HEADER_NAME, &field);) {
        if (!record_next(&rest, TAG_HEADER_TEXT, &text))
            return false;
        job->headers[job->header_count++] = (struct job_header){(const char *)field.data, text};
    }
    for (rest = record; record_next(&rest, TAG_INPUT, &field);)
        job->inputs[job->input_count++] = field;
    return true;
}

static bool decode_members(struct bytes record, struct job *job)
{
    size_t count = record_count(record, TAG_MEMBER);
    if (count > MAX_FUSED || !(job->members = calloc(count + 1, sizeof *job->members)))
        return false;
    for (struct bytes field; record_next(&record, TAG_MEMBER, &field);) {
        struct bytes bindings = record_get(field, TAG_BINDINGS);
        struct job_member member = {
            record_get_number(field, TAG_INPUT), record_get_string(field, TAG_KERNEL),
            key_from_bytes(record_get(field, TAG_KEY)), (const struct binding *)bindings.data};
        if (member.input >= job->input_count || !member.key ||
            bindings.size != member.key->arg_count * sizeof *member.bindings)
            return false;
        job->members[job->member_count++] = member;
    }
    return true;
}

bool job_decode(struct bytes record, struct job *job)
{
    *job = (struct job){
        .kind = (enum job_kind)record_get_number(record, TAG_KIND),
        .target.kind = (enum target_kind)record_get_number(record, TAG_TARGET_KIND),
        .target.processor = record_get_string(record, TAG_PROCESSOR),
        .target.library = record_get_string(record, TAG_LIBRARY),
        .target.identity = record_get_string(record, TAG_IDENTITY),
        .target.features = record_get_string(record, TAG_FEATURES),
        .target.max_group_items = record_get_number(record, TAG_MAX_GROUP_ITEMS),
        .target.fused_multiply_add = record_get_number(record, TAG_FUSED_MULTIPLY_ADD),
        .target.vectors = {record_get_number(record, TAG_VECTOR_BYTES),
                           record_get_number(record, TAG_VECTOR_REGISTERS),
                           record_get_number(record, TAG_VECTOR_PREDICATED),
                           record_get_string(record, TAG_VECTOR_FEATURES)},
        .target.code_version = record_get_number(record, TAG_CODE_VERSION),
        .target.wave_sizes = record_get_number(record, TAG_WAVE_SIZES),
        .target.compute_units = record_get_number(record, TAG_COMPUTE_UNITS),
        .insists = record_get_number(record, TAG_INSISTS),
        .executable = record_get_number(record, TAG_EXECUTABLE),
        .source = record_get(record, TAG_SOURCE),
        .folder = record_get_string(record, TAG_FOLDER),
        .kernel = record_get_string(record, TAG_KERNEL),
        .key = key_from_bytes(record_get(record, TAG_KEY)),
        .clang_flags = record_get_string(record, TAG_CLANG_FLAGS),
        .passes = record_get_string(record, TAG_PASSES),
        .dump_stem = record_get_string(record, TAG_DUMP_STEM),
        .assembler = record_get_string(record, TAG_ASSEMBLER),
        .in_background = record_get_number(record, TAG_IN_BACKGROUND),
        .worth = record_get_number(record, TAG_WORTH),
        .expected_ns = record_get_number(record, TAG_EXPECTED),
        .allowance_ns = record_get_number(record, TAG_ALLOWANCE),
        .waits = record_get_number(record, TAG_WAITS),
        .is_expendable = record_get_number(record, TAG_EXPENDABLE),
    };
    bool ok =
        decode_arrays(record, job) && decode_members(record, job) && job->kind <= JOB_EXIT &&
        record_get_exact(record, TAG_ENTRY, &job->entry, sizeof job->entry) &&
        (job->kind != JOB_VARIANT || (job->key && (job->input_count == 1 || job->member_count)));
    if (!ok)
        job_finish(job);
    return ok;
}

void job_finish(struct job *job)
{
    free((void *)job->options);
    free(job->headers);
    free(job->inputs);
    free(job->members);
    *job = (struct job){0};
}

struct hash job_claim_name(const struct job *job)
{
    return job->in_background ? hash_chain(job->entry, bytes_of_string("background")) : job->entry;
}
