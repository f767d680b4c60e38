#include "protocol/signature.h"

#include <stdlib.h>

#include "base/record.h"

enum kernel_tag {
    KERNEL_NAME = 1,
    KERNEL_ATTRIBUTES,
    KERNEL_REQUIRED_GROUP,
    KERNEL_LOCAL_SIZE,
    KERNEL_PRIVATE_SIZE,
    KERNEL_READS_GLOBAL_SIZE,
    KERNEL_PRINTS,
    KERNEL_HIDDEN_POINTERS,
    KERNEL_ARG,
    KERNEL_BLIND_TO_GROUPS,
    KERNEL_USES_VARIABLES,
    KERNEL_UNEVEN_GROUPS,
    KERNEL_RETIRED, /* stored binaries may have this tag */
    KERNEL_REQUIRED_SUB_GROUP,
    KERNEL_WANTED_SUB_GROUP,
    KERNEL_MAY_FUSE,
};

enum param_tag {
    PARAM_KIND = 1,
    PARAM_SIZE,
    PARAM_ALIGNMENT,
    PARAM_WRITTEN,
    PARAM_DEFINED,
    PARAM_CONTROL,
    PARAM_NAME,
    PARAM_TYPE_NAME,
    PARAM_ADDRESS_QUALIFIER,
    PARAM_ACCESS_QUALIFIER,
    PARAM_TYPE_QUALIFIER,
    PARAM_INTEGERS,
    PARAM_HOLDER, /* its index plus 1 */
    PARAM_FIELD_OFFSET,
};

static void encode_arg(const struct arg_signature *arg, struct buffer *out)
{
    size_t opened = record_open(out, KERNEL_ARG);
    record_put_number(out, PARAM_KIND, arg->kind);
    record_put_number(out, PARAM_SIZE, arg->size);
    record_put_number(out, PARAM_ALIGNMENT, arg->alignment);
    record_put_number(out, PARAM_WRITTEN, arg->written);
    if (arg->kind == ARG_VALUE) {
        record_put(out, PARAM_DEFINED, (struct bytes){arg->defined, arg->size});
        record_put(out, PARAM_CONTROL, (struct bytes){arg->control, arg->size});
        if (arg->integers)
            record_put(out, PARAM_INTEGERS, (struct bytes){arg->integers, arg->size});
    }
    if (arg->is_field) {
        record_put_number(out, PARAM_HOLDER, arg->holder + 1);
        record_put_number(out, PARAM_FIELD_OFFSET, arg->field_offset);
    }
    record_put_string(out, PARAM_NAME, arg->name);
    record_put_string(out, PARAM_TYPE_NAME, arg->type_name);
    record_put_number(out, PARAM_ADDRESS_QUALIFIER, arg->address_qualifier);
    record_put_number(out, PARAM_ACCESS_QUALIFIER, arg->access_qualifier);
    record_put_number(out, PARAM_TYPE_QUALIFIER, arg->type_qualifier);
    record_close(out, opened);
}

void signature_encode(const struct kernel_signature *signature, struct buffer *out)
{
    record_put_string(out, KERNEL_NAME, signature->name);
    record_put_string(out, KERNEL_ATTRIBUTES, signature->attributes);
    record_put(out, KERNEL_REQUIRED_GROUP,
               (struct bytes){(const uint8_t *)signature->required_group,
                              sizeof signature->required_group});
    record_put_number(out, KERNEL_REQUIRED_SUB_GROUP, signature->required_sub_group);
    record_put_number(out, KERNEL_WANTED_SUB_GROUP, signature->wanted_sub_group);
    record_put_number(out, KERNEL_LOCAL_SIZE, signature->local_size);
    record_put_number(out, KERNEL_PRIVATE_SIZE, signature->private_size);
    record_put_number(out, KERNEL_READS_GLOBAL_SIZE, signature->reads_global_size);
    record_put_number(out, KERNEL_PRINTS, signature->prints);
    record_put_number(out, KERNEL_USES_VARIABLES, signature->uses_variables);
    record_put_number(out, KERNEL_UNEVEN_GROUPS, signature->uneven_groups);
    record_put_number(out, KERNEL_MAY_FUSE, signature->may_fuse);
    record_put_number(out, KERNEL_BLIND_TO_GROUPS, signature->blind_to_groups);
    record_put_string(out, KERNEL_HIDDEN_POINTERS, signature->hidden_pointers);
    for (uint32_t i = 0; i < signature->arg_count; i++)
        encode_arg(&signature->args[i], out);
}

static bool decode_arg(struct bytes record, struct arg_signature *arg)
{
    struct bytes defined = record_get(record, PARAM_DEFINED);
    struct bytes control = record_get(record, PARAM_CONTROL);
    struct bytes integers = record_get(record, PARAM_INTEGERS);
    uint64_t kind = record_get_number(record, PARAM_KIND);
    uint64_t holder = record_get_number(record, PARAM_HOLDER);
    *arg = (struct arg_signature){
        .kind = (enum arg_kind)kind,
        .size = record_get_number(record, PARAM_SIZE),
        .alignment = record_get_number(record, PARAM_ALIGNMENT),
        .written = record_get_number(record, PARAM_WRITTEN),
        .defined = defined.data,
        .control = control.data,
        .is_field = holder != 0,
        .holder = holder ? holder - 1 : 0,
        .field_offset = record_get_number(record, PARAM_FIELD_OFFSET),
        .name = record_get_string(record, PARAM_NAME),
        .type_name = record_get_string(record, PARAM_TYPE_NAME),
        .address_qualifier = record_get_number(record, PARAM_ADDRESS_QUALIFIER),
        .access_qualifier = record_get_number(record, PARAM_ACCESS_QUALIFIER),
        .type_qualifier = record_get_number(record, PARAM_TYPE_QUALIFIER),
    };
    arg->integers = integers.size == arg->size ? integers.data : NULL;
    return kind <= ARG_SAMPLER &&
           (kind != ARG_VALUE || (defined.size == arg->size && control.size == arg->size));
}

/* Whether the last argument so far, if it is a field, lies within an earlier one. */
static bool field_is_valid(const struct kernel_signature *signature)
{
    const struct arg_signature *arg = &signature->args[signature->arg_count - 1];
    if (!arg->is_field)
        return true;
    return arg->kind == ARG_BUFFER && arg->holder < signature->arg_count &&
           signature->args[arg->holder].kind == ARG_VALUE &&
           range_fits(arg->field_offset, sizeof(void *), signature->args[arg->holder].size);
}

bool signature_decode(struct bytes record, struct kernel_signature *signature)
{
    *signature = (struct kernel_signature){
        .name = record_get_string(record, KERNEL_NAME),
        .attributes = record_get_string(record, KERNEL_ATTRIBUTES),
        .required_sub_group = record_get_number(record, KERNEL_REQUIRED_SUB_GROUP),
        .wanted_sub_group = record_get_number(record, KERNEL_WANTED_SUB_GROUP),
        .local_size = record_get_number(record, KERNEL_LOCAL_SIZE),
        .private_size = record_get_number(record, KERNEL_PRIVATE_SIZE),
        .reads_global_size = record_get_number(record, KERNEL_READS_GLOBAL_SIZE),
        .prints = record_get_number(record, KERNEL_PRINTS),
        .uses_variables = record_get_number(record, KERNEL_USES_VARIABLES),
        .uneven_groups = (enum uneven_groups)record_get_number(record, KERNEL_UNEVEN_GROUPS),
        .may_fuse = record_get_number(record, KERNEL_MAY_FUSE),
        .blind_to_groups = record_get_number(record, KERNEL_BLIND_TO_GROUPS),
        .hidden_pointers = record_get_string(record, KERNEL_HIDDEN_POINTERS),
        .args = calloc(record_count(record, KERNEL_ARG) + 1, sizeof *signature->args),
    };
    bool ok = signature->args &&
              record_get_exact(record, KERNEL_REQUIRED_GROUP, signature->required_group,
                               sizeof signature->required_group);
    for (struct bytes arg; ok && record_next(&record, KERNEL_ARG, &arg);)
        ok = decode_arg(arg, &signature->args[signature->arg_count++]) && field_is_valid(signature);
    if (!ok)
        signature_finish(signature);
    return ok;
}

void signature_finish(struct kernel_signature *signature)
{
    free(signature->args);
    signature->args = NULL;
    signature->arg_count = 0;
}
