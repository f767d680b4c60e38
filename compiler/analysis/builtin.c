#include "compiler/analysis/builtin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    enum builtin_kind kind;
    const char *names;
} families[] = {
    {BUILTIN_WORK_ITEM, "get_global_id get_local_id get_group_id get_global_size get_local_size "
                        "get_num_groups get_global_offset get_work_dim get_enqueued_local_size "
                        "get_global_linear_id get_local_linear_id"},
    {BUILTIN_BARRIER, "barrier work_group_barrier async_work_group_copy "
                      "async_work_group_strided_copy wait_group_events"},
    {BUILTIN_ATOMIC, "atomic_* atom_* mem_fence read_mem_fence write_mem_fence"},
    {BUILTIN_SUB_GROUP, "tailorcl_lanes tailorcl_meet tailorcl_mailboxes tailorcl_has_waves "
                        "tailorcl_shuffle tailorcl_ballot"},
    {BUILTIN_IMAGE, "read_image* write_image* get_image_*"},
    {BUILTIN_PLAIN,
     "get_fence bitfield_* bit_reverse dot_* __spirv_SDot* __spirv_UDot* __spirv_SUDot* "
     "convert_* vload* vstore* native_* half_* abs abs_diff acos acosh acospi add_sat all any asin "
     "asinh asinpi atan atan2 atan2pi atanh atanpi bitselect cbrt ceil clamp clz copysign cos cosh "
     "cospi cross ctz degrees distance dot erf erfc exp exp10 exp2 expm1 fabs fast_distance "
     "fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb "
     "isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan "
     "isnormal isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 "
     "logb mad mad24 mad_hi mad_sat max maxmag min minmag mix modf mul24 mul_hi nan nextafter "
     "normalize popcount pow pown powr prefetch radians remainder remquo rhadd rint rootn rotate "
     "round rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step "
     "sub_sat tan tanh tanpi tgamma trunc upsample"},
};

struct builtin builtin_of(LLVMValueRef function)
{
    struct builtin builtin = {.params = ""};
    if (!function || !LLVMIsDeclaration(function))
        return builtin;
    const char *mangled = ir_name(function);
    if (strcmp(mangled, "printf") == 0)
        builtin.kind = BUILTIN_PRINTF;
    else if (strcmp(mangled, "__translate_sampler_initializer") == 0)
        builtin.kind = BUILTIN_IMAGE;
    if (!starts_with(mangled, "_Z"))
        return builtin;

    char *name;
    size_t length = strtoul(mangled + 2, &name, 10);
    if (length >= sizeof builtin.name || length > strlen(name))
        return builtin;
    memcpy(builtin.name, name, length);
    builtin.params = name + length;
    for (size_t i = 0; i < COUNT_OF(families) && builtin.kind == BUILTIN_NONE; i++)
        if (builtin_among(&builtin, families[i].names))
            builtin.kind = families[i].kind;
    return builtin;
}

bool builtin_is(const struct builtin *builtin, const char *name)
{
    return strcmp(builtin->name, name) == 0;
}

bool builtin_among(const struct builtin *builtin, const char *names)
{
    while (*names) {
        const char *name = builtin->name;
        while (*name && *name == *names)
            name++, names++;
        if (*names == '*' || (!*name && (*names == ' ' || !*names)))
            return true;
        names = strchrnul(names, ' ');
        names += *names == ' ';
    }
    return false;
}

bool builtin_is_unsigned(const struct builtin *builtin)
{
    const char *type = builtin->params;
    for (;;) {
        if (starts_with(type, "U3AS"))
            type += strlen("U3AS1");
        else if (starts_with(type, "U7_Atomic"))
            type += strlen("U7_Atomic");
        else if (starts_with(type, "Dv"))
            type += strspn(type, "Dv0123456789_");
        else if (*type && strchr("PVK", *type))
            type++;
        else
            return *type && strchr("htjm", *type);
    }
}

bool builtin_writes(const struct builtin *builtin, unsigned arg)
{
    if (builtin->kind == BUILTIN_PRINTF)
        return false;
    if (builtin_among(builtin, "async_work_group_*"))
        return arg == 0;
    return !builtin_among(builtin, "vload* prefetch read_image* get_image_* get_fence");
}

bool builtin_asks_about_whole_range(const struct builtin *builtin)
{
    return builtin_among(builtin, "get_global_size get_global_offset get_global_linear_id "
                                  "get_group_id get_num_groups get_enqueued_local_size");
}

void builtin_redirect(LLVMValueRef function, const char *mangled)
{
    LLVMValueRef existing = LLVMGetNamedFunction(LLVMGetGlobalParent(function), mangled);
    if (!existing) {
        ir_rename(function, mangled);
    } else if (existing != function) {
        LLVMReplaceAllUsesWith(function, existing);
        LLVMDeleteFunction(function);
    }
}

void builtin_substitute(LLVMValueRef function, const char *name)
{
    struct buffer mangled = {0};
    buffer_printf(&mangled, "_Z%zu%s%s", strlen(name), name, builtin_of(function).params);
    builtin_redirect(function, buffer_text(&mangled));
    buffer_finish(&mangled);
}

void requalify_builtins(LLVMModuleRef module, enum address_space space, const char *qualifier)
{
    char old[16];
    snprintf(old, sizeof old, "U3AS%d", space);
    FOR_EACH_FUNCTION (function, module) {
        const char *name = ir_name(function), *found = strstr(name, old);
        if (!found || builtin_of(function).kind == BUILTIN_NONE)
            continue;
        struct buffer renamed = {0};
        buffer_printf(&renamed, "%.*s%s%s", (int)(found - name), name, qualifier,
                      found + strlen(old));
        builtin_redirect(function, buffer_text(&renamed));
        buffer_finish(&renamed);
    }
}
