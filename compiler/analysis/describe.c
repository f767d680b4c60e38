#include "compiler/analysis/describe.h"

#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "compiler/analysis/control_arguments.h"
#include "compiler/analysis/fusible.h"
#include "compiler/analysis/grouping.h"

static const char *arg_text(LLVMValueRef kernel, const char *kind, unsigned param)
{
    return ir_node_text(ir_metadata(kernel, kind), param);
}

enum arg_kind describe_arg_kind(LLVMValueRef kernel, unsigned param)
{
    LLVMValueRef value = LLVMGetParam(kernel, param);
    if (!ir_is_pointer(value) || ir_byval_type(kernel, param))
        return ARG_VALUE;
    const char *type = arg_text(kernel, "kernel_arg_base_type", param);
    if (strcmp(type, "sampler_t") == 0)
        return ARG_SAMPLER;
    if (starts_with(type, "image") && !strchr(type, '*'))
        return ARG_IMAGE;
    return ir_space(value) == SPACE_LOCAL ? ARG_LOCAL : ARG_BUFFER;
}

bool describe_required_group(LLVMValueRef kernel, uint32_t group[3])
{
    LLVMValueRef node = ir_metadata(kernel, "reqd_work_group_size");
    for (unsigned i = 0; i < 3; i++)
        group[i] = ir_node_number(node, i);
    return node;
}

uint32_t describe_required_sub_group(LLVMValueRef kernel)
{
    return ir_node_number(ir_metadata(kernel, "intel_reqd_sub_group_size"), 0);
}

/* Program binaries hold this name. */
static const char shuffles_kind[] = "tailorcl.shuffles";

void describe_note_shuffles(LLVMValueRef kernel)
{
    ir_set_metadata(kernel, shuffles_kind, ir_node(ir_context(kernel), NULL, 0));
}

uint32_t describe_wanted_sub_group(LLVMValueRef kernel)
{
    enum {
        FOR_SHUFFLES = 16
    };
    uint32_t required = describe_required_sub_group(kernel);
    return required ? required : ir_metadata(kernel, shuffles_kind) ? FOR_SHUFFLES : 0;
}

/* Has the holder and the offset of each field. Program binaries hold this name. */
static const char fields_kind[] = "tailorcl.fields";

void describe_note_field(LLVMValueRef kernel, unsigned holder, uint32_t offset)
{
    LLVMValueRef place[] = {ir_int32(ir_context(kernel), holder),
                            ir_int32(ir_context(kernel), offset)};
    ir_extend_metadata(kernel, fields_kind, place, COUNT_OF(place));
}

unsigned describe_field_count(LLVMValueRef kernel)
{
    LLVMValueRef node = ir_metadata(kernel, fields_kind);
    return node ? LLVMGetMDNodeNumOperands(node) / 2 : 0;
}

static void describe_field(LLVMValueRef kernel, unsigned param, struct arg_signature *arg)
{
    unsigned count = describe_field_count(kernel), from_end = LLVMCountParams(kernel) - param;
    arg->is_field = from_end <= count;
    if (arg->is_field) {
        arg->holder = ir_node_number(ir_metadata(kernel, fields_kind), 2 * (count - from_end));
        arg->field_offset =
            ir_node_number(ir_metadata(kernel, fields_kind), 2 * (count - from_end) + 1);
    }
}

static void describe_qualifiers(LLVMValueRef kernel, unsigned param, struct arg_signature *arg)
{
    switch (ir_node_number(ir_metadata(kernel, "kernel_arg_addr_space"), param)) {
    case SPACE_GLOBAL:
        arg->address_qualifier = CL_KERNEL_ARG_ADDRESS_GLOBAL;
        break;
    case SPACE_CONSTANT:
        arg->address_qualifier = CL_KERNEL_ARG_ADDRESS_CONSTANT;
        break;
    case SPACE_LOCAL:
        arg->address_qualifier = CL_KERNEL_ARG_ADDRESS_LOCAL;
        break;
    default:
        arg->address_qualifier = CL_KERNEL_ARG_ADDRESS_PRIVATE;
    }

    const char *access = arg_text(kernel, "kernel_arg_access_qual", param);
    arg->access_qualifier = strcmp(access, "read_only") == 0    ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                            : strcmp(access, "write_only") == 0 ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                            : strcmp(access, "read_write") == 0 ? CL_KERNEL_ARG_ACCESS_READ_WRITE
                                                                : CL_KERNEL_ARG_ACCESS_NONE;

    const char *type = arg_text(kernel, "kernel_arg_type_qual", param);
    arg->type_qualifier = (strstr(type, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                          (strstr(type, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                          (strstr(type, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

bool describe_is_union(LLVMTypeRef type)
{
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && starts_with(name, "union.");
}

struct masks {
    LLVMValueRef kernel;
    unsigned param;
    uint8_t *defined, *control, *integers;
};

/* Marks the bytes of each scalar in `type`, which is at `offset` in the argument. A union counts as
 * one scalar, and not as an integer: the padding of one member may be the data of another. A
 * pointer is not marked, so it is never folded or stored. */
static void mark_fields(const struct masks *masks, LLVMTypeRef type, size_t offset)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(masks->kernel));
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMStructTypeKind && !describe_is_union(type)) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            mark_fields(masks, LLVMStructGetTypeAtIndex(type, i),
                        offset + LLVMOffsetOfElement(layout, type, i));
    } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        size_t count = kind == LLVMArrayTypeKind ? LLVMGetArrayLength(type) : ir_lanes(type);
        for (size_t i = 0; i < count; i++)
            mark_fields(masks, element, offset + i * LLVMABISizeOfType(layout, element));
    } else if (kind != LLVMPointerTypeKind) {
        size_t size = LLVMStoreSizeOfType(layout, type);
        memset(masks->defined + offset, 0xff, size);
        if (kind != LLVMIntegerTypeKind)
            return;
        memset(masks->integers + offset, 0xff, size);
        if (is_control_argument(masks->kernel, masks->param, offset, size))
            memset(masks->control + offset, 0xff, size);
    }
}

/* The masks are in one allocation, which starts at `defined`. */
static void describe_value(LLVMValueRef kernel, unsigned param, struct arg_signature *arg)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
    LLVMTypeRef type = ir_byval_type(kernel, param);
    if (!type)
        type = LLVMTypeOf(LLVMGetParam(kernel, param));
    arg->size = LLVMABISizeOfType(layout, type);

    uint8_t *defined = allocate(arg->size, 3), *control = defined + arg->size;
    uint8_t *integers = control + arg->size;
    mark_fields(&(struct masks){kernel, param, defined, control, integers}, type, 0);
    arg->defined = defined;
    arg->control = control;
    arg->integers = integers;
}

static void describe_arg(const struct summary *summary, LLVMValueRef kernel, unsigned param,
                         struct arg_signature *arg)
{
    LLVMValueRef value = LLVMGetParam(kernel, param);
    arg->kind = describe_arg_kind(kernel, param);
    arg->name = arg_text(kernel, "kernel_arg_name", param);
    arg->type_name = arg_text(kernel, "kernel_arg_type", param);
    describe_qualifiers(kernel, param, arg);
    switch (arg->kind) {
    case ARG_VALUE:
        describe_value(kernel, param, arg);
        break;
    case ARG_BUFFER:
        arg->written = summary->hidden_pointers || pointer_is_written(value);
        describe_field(kernel, param, arg);
        break;
    case ARG_LOCAL:
        arg->alignment = ir_param_alignment(kernel, param);
        break;
    case ARG_IMAGE:
        arg->written = arg->access_qualifier != CL_KERNEL_ARG_ACCESS_READ_ONLY;
        break;
    case ARG_SAMPLER:
        break;
    }
}

static void describe_type_hint(LLVMValueRef hint, struct buffer *out)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(hint, 0));
    unsigned bits = ir_element_bits(type);
    const char *name = bits == 16 ? "half" : bits == 32 ? "float" : "double";
    if (ir_is_integer(type))
        name = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
    bool is_unsigned = ir_is_integer(type) && !ir_node_number(hint, 1);
    buffer_printf(out, "%svec_type_hint(%s%s", out->size ? " " : "", is_unsigned ? "u" : "", name);
    if (ir_is_vector(type))
        buffer_printf(out, "%u", ir_lanes(type));
    buffer_printf(out, ")");
}

static void describe_attributes(LLVMValueRef kernel, struct buffer *out)
{
    static const char *const sizes[] = {"reqd_work_group_size", "work_group_size_hint"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        LLVMValueRef node = ir_metadata(kernel, sizes[i]);
        if (node)
            buffer_printf(out, "%s%s(%u,%u,%u)", out->size ? " " : "", sizes[i],
                          (unsigned)ir_node_number(node, 0), (unsigned)ir_node_number(node, 1),
                          (unsigned)ir_node_number(node, 2));
    }
    LLVMValueRef hint = ir_metadata(kernel, "vec_type_hint");
    if (hint)
        describe_type_hint(hint, out);
    if (describe_required_sub_group(kernel))
        buffer_printf(out, "%sintel_reqd_sub_group_size(%u)", out->size ? " " : "",
                      describe_required_sub_group(kernel));
}

static uint64_t local_size(const struct summary *summary, LLVMTargetDataRef layout)
{
    uint64_t size = 0;
    for (size_t i = 0; i < summary->locals.count; i++) {
        LLVMValueRef variable = summary->locals.items[i];
        size = size_align(size, size_max(LLVMGetAlignment(variable), 1)) +
               LLVMABISizeOfType(layout, LLVMGlobalGetValueType(variable));
    }
    return size;
}

static enum uneven_groups uneven_groups_of(const struct summary *summary, LLVMValueRef kernel)
{
    static const char name[] = "uniform-work-group-size";
    LLVMAttributeRef uniform =
        LLVMGetStringAttributeAtIndex(kernel, IR_FUNCTION, name, strlen(name));
    unsigned length;
    if (!uniform || !starts_with(LLVMGetStringAttributeValue(uniform, &length), "false"))
        return UNEVEN_REFUSED;
    return summary->asks_about_whole_range || ir_metadata(kernel, "reqd_work_group_size")
               ? UNEVEN_NEEDS_HELPER
               : UNEVEN_UNSEEN;
}

void describe_kernel(struct summaries *summaries, LLVMValueRef kernel, LLVMValueRef flat,
                     struct kernel_signature *signature)
{
    const struct summary *summary = summary_of(summaries, kernel);
    const struct summary *of_flat = summary_of(summaries, flat);
    struct grouping grouping = grouping_of(summaries, kernel);
    struct buffer attributes = {0};
    describe_attributes(kernel, &attributes);
    *signature = (struct kernel_signature){
        .name = ir_name(kernel),
        .attributes = (const char *)attributes.data,
        .required_sub_group = describe_required_sub_group(kernel),
        .wanted_sub_group = describe_wanted_sub_group(kernel),
        .local_size = local_size(summary, LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel))),
        .private_size = summary->private_size,
        .reads_global_size = summary->reads_global_size,
        .prints = summary->prints,
        .uses_variables = summary->uses_variables,
        .uneven_groups = uneven_groups_of(summary, kernel),
        .blind_to_groups = grouping_is_blind(grouping),
        .may_fuse = !of_flat->hidden_pointers && !fusible_find_obstacle(summaries, kernel) &&
                    (summary->reads_global_size || !fusible_has_loop(flat)),
        .hidden_pointers = of_flat->hidden_pointers ? of_flat->hidden_pointers : "",
        .arg_count = LLVMCountParams(kernel),
    };
    describe_required_group(kernel, signature->required_group);
    /* There is room for one more argument, which describe_section_helper() adds. */
    signature->args = allocate(signature->arg_count + 1, sizeof *signature->args);
    for (unsigned i = 0; i < signature->arg_count; i++)
        describe_arg(of_flat, flat, i, &signature->args[i]);
}

void describe_finish(struct kernel_signature *signature)
{
    for (unsigned i = 0; i < signature->arg_count; i++)
        free((void *)signature->args[i].defined);
    free(signature->args);
    free((void *)signature->attributes);
}

void describe_section_helper(const struct kernel_signature *kernel, struct buffer *out)
{
    uint8_t all[sizeof(struct whole_range)], none[sizeof all] = {0};
    struct buffer name = {0};
    memset(all, 0xff, sizeof all);
    buffer_printf(&name, "%s" SECTION_SUFFIX, kernel->name);

    struct kernel_signature helper = *kernel;
    helper.name = buffer_text(&name);
    helper.blind_to_groups = false;
    memset(helper.required_group, 0, sizeof helper.required_group);
    helper.args[helper.arg_count++] = (struct arg_signature){
        .kind = ARG_VALUE, .size = sizeof all, .defined = all, .control = none, .name = "range"};
    signature_encode(&helper, out);
    buffer_finish(&name);
}
