/* JOB_COMPILE: compiles OpenCL C and C++ for OpenCL with Clang, and runs the passes that every new
 * object gets. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/record.h"
#include "compiler/analysis/build_settings.h"
#include "compiler/frontend/files.h"
#include "compiler/frontend/frontend.h"
#include "compiler/passes/lower/lower.h"

static const char *const fixed_args[] = {
    ("-triple=" SPIR_TRIPLE),
    /* Not -O0, which marks all functions as not to be optimized and drops inline ones. */
    "-O2",
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-discard-value-names",
    "-fno-builtin",
    "-cl-kernel-arg-info",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    ("-isystem" FILES_INCLUDE),
    ("-I" FILES_PROGRAM),
    ("-fmacro-prefix-map=" FILES_PROGRAM "/="),
    "-ferror-limit",
    "50",
    /* Only marks what FP_CONTRACT allows; the contraction pass decides. */
    "-ffp-contract=fast",
    /* Kernels pun types and pass uninitialized values, and must behave alike in all variants. */
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    /* Other platforms accept these. */
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-function-pointer-types",
    "-U__IMAGE_SUPPORT__",
    "-D__OPENCL_VERSION__=300",
};

/* Prefixes of the options that Clang takes as they are. Others are settings, or mean nothing. */
static const char *const clang_options[] = {
    "-D",
    "-U",
    "-I",
    "-w",
    "-Werror",
    "-cl-single-precision-constant",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-uniform-work-group-size",
    "-nv-line-info", /* see add_flag() */
};

static const char lenient_standard[] = "-cl-std=CL3.0", line_info[] = "-nv-line-info";

/* Arguments are collected in a buffer, each with its NUL. */
static void add_arg(struct buffer *args, const char *prefix, const char *rest, const char *suffix)
{
    buffer_printf(args, "%s%s%s%c", prefix, rest, suffix, '\0');
}

/* Clang warns of a pragma that enables an extension it has not heard of, unless this came first. */
static void introduce_extension(struct buffer *preamble, const char *name)
{
    buffer_printf(preamble, "#pragma OPENCL EXTENSION %s : begin\n", name);
    buffer_printf(preamble, "#pragma OPENCL EXTENSION %s : end\n", name);
}

/* Such a feature has its macro wherever its extension has. */
static bool is_part_of_extension(const char *feature)
{
    return starts_with(feature, "__opencl_c_ext_") ||
           starts_with(feature, "__opencl_c_integer_dot_product_");
}

static void add_features(struct buffer *args, struct buffer *preamble, const char *features,
                         bool has_feature_macros)
{
    add_arg(args, "-cl-ext=-all", "", "");
    char *copy = memcpy(allocate(strlen(features) + 1, 1), features, strlen(features));
    char *rest = copy;
    for (char *name; (name = strtok_r(rest, " ", &rest));) {
        if (clang_knows_extension(name))
            add_arg(args, "-cl-ext=+", name, "");
        else if (has_feature_macros || !starts_with(name, "__opencl_c_") ||
                 is_part_of_extension(name))
            add_arg(args, "-D", name, "=1");
        if (!clang_knows_extension(name) && starts_with(name, "cl_"))
            introduce_extension(preamble, name);
        if (strcmp(name, "__opencl_c_images") == 0)
            add_arg(args, "-D__IMAGE_SUPPORT__=1", "", "");
    }
    free(copy);
}

/* Returns the job's last -cl-std option, or NULL. */
static const char *requested_standard(const struct job *job)
{
    const char *standard = NULL;
    for (size_t i = 0; i < job->option_count; i++)
        if (starts_with(job->options[i], "-cl-std="))
            standard = job->options[i];
    return standard;
}

static bool is_cxx_standard(const char *standard)
{
    return starts_with(standard, "-cl-std=CLC++");
}

/* Programs for NVIDIA's OpenCL choose their inline PTX by these macros, and spell it `asm`, which
 * elsewhere is a name like any other. Without -cl-std, NVIDIA's language version is 3.0. */
static void add_nvidia_dialect(struct buffer *args, bool names_a_c_version)
{
    static const char *const macros[] = {
        "__NVPTX__",
        "__PTX__",
        "__NV_64_BIT_POINTERS",
        "__NV_HAVE_VEC3",
        "__NV_CL_C_VERSION_1_0=100",
        "__NV_CL_C_VERSION_1_1=110",
        "__NV_CL_C_VERSION_1_2=120",
        "__NV_CL_C_VERSION_2_0=200",
        "__NV_CL_C_VERSION_3_0=300",
    };
    add_arg(args, "-fgnu-keywords", "", "");
    add_arg(args, "-D__NV_CL_C_VERSION=", names_a_c_version ? "__OPENCL_C_VERSION__" : "300", "");
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        add_arg(args, "-D", macros[i], "");
}

/* NVIDIA's option asks for line tables, which only its profilers read. They name the source's dump
 * if there is one, since the source itself is no file. */
static void add_flag(const struct job *job, struct buffer *args, const char *flag, size_t length)
{
    if (length != strlen(line_info) || strncmp(flag, line_info, length) != 0) {
        buffer_printf(args, "%.*s%c", (int)length, flag, '\0');
    } else if (job->target.kind == TARGET_NVPTX) {
        add_arg(args, "-debug-info-kind=line-directives-only", "", "");
        if (job->dump_stem && *job->dump_stem)
            add_arg(args, "-fdebug-prefix-map=" FILES_SOURCE "=", job->dump_stem, ".cl");
    }
}

static void collect_args(const struct job *job, const char *standard, struct buffer *args,
                         struct buffer *preamble)
{
    for (size_t i = 0; i < COUNT_OF(fixed_args); i++)
        add_arg(args, fixed_args[i], "", "");
    add_arg(args, standard, "", "");
    bool is_cxx = is_cxx_standard(standard);
    add_arg(args, is_cxx ? "-xclcpp" : "-xcl", "", "");
    /* Nothing could see the effects of a destructor that ran as the program is released. */
    if (is_cxx)
        add_arg(args, "-fno-c++-static-destructors", "", "");
    add_features(args, preamble, job->target.features,
                 list_has_word("-cl-std=CL3.0 -cl-std=CLC++2021", standard));
    /* A lenient build still looks like one of OpenCL C 1.2, to the program and to the runtime. */
    if (standard == lenient_standard) {
        add_arg(args, "-cl-uniform-work-group-size", "", "");
        buffer_printf(preamble, "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 120\n");
    }
    if (target_has(&job->target, "cl_nv_compiler_options"))
        add_nvidia_dialect(args, requested_standard(job) && !is_cxx);
    for (size_t i = 0; i < job->option_count; i++)
        for (size_t j = 0; j < COUNT_OF(clang_options); j++)
            if (starts_with(job->options[i], clang_options[j]))
                add_flag(job, args, job->options[i], strlen(job->options[i]));
    for (const char *flag = job->clang_flags; flag && *(flag += strspn(flag, " \t"));
         flag += strcspn(flag, " \t"))
        add_flag(job, args, flag, strcspn(flag, " \t"));
    add_arg(args, "-I.", "", "");
    add_arg(args, FILES_SOURCE, "", "");
}

struct caller {
    struct files *files;
    struct buffer *log;
};

static enum clang_entry look_up(void *caller, const char *path, const char **text, size_t *size)
{
    return files_look_up(((struct caller *)caller)->files, path, text, size);
}

/* Appends Clang's messages to the log, without the name of the folder that exists only in
 * memory. */
static void append_log(void *caller, const char *text)
{
    static const char hidden[] = FILES_PROGRAM "/";
    struct buffer *log = ((struct caller *)caller)->log;
    for (const char *found; (found = strstr(text, hidden)); text = found + strlen(hidden))
        buffer_append(log, text, found - text);
    buffer_append(log, text, strlen(text));
}

static void run_clang(const struct job *job, const char *standard, struct unit *unit,
                      struct files *files, struct buffer *result)
{
    struct buffer text = {0}, preamble = {0};
    collect_args(job, standard, &text, &preamble);
    const char **args = allocate(text.size, sizeof *args);
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += strlen(buffer_text(&text) + at) + 1)
        args[count++] = buffer_text(&text) + at;

    struct caller caller = {files, &unit->log};
    struct clang_run run = {args,       count, buffer_text(&preamble), &caller, look_up,
                            append_log, false};
    if (!text.failed && !preamble.failed)
        unit->module = clang_compile(&run, unit->context);
    if (run.read_clock)
        record_put_number(result, RESULT_FLEETING, 1);
    free(args);
    buffer_finish(&preamble);
    buffer_finish(&text);
}

/* Returns a copy of the job with one more flag for Clang, whose text `flags` holds. */
static struct job with_flag(const struct job *job, const char *flag, struct buffer *flags)
{
    struct job changed = *job;
    buffer_printf(flags, "%s %s", flag, job->clang_flags ? job->clang_flags : "");
    changed.clang_flags = buffer_text(flags);
    return changed;
}

/* An extension's functions are declared unasked, and FFTs have tables named bit_reverse. A program
 * that takes such a name for itself is compiled without the extension. */
static void attempt(const struct job *job, const char *standard, struct unit *unit,
                    struct files *files, struct buffer *result)
{
    run_clang(job, standard, unit, files, result);
    const char *log = buffer_text(&unit->log);
    if (unit->module || (!strstr(log, "redefinition of 'bit_reverse' as") &&
                         !strstr(log, "redefinition of 'bitfield_")))
        return;
    struct buffer flags = {0};
    struct job without = with_flag(job, "-Ucl_khr_extended_bit_ops", &flags);
    buffer_truncate(&unit->log, 0);
    run_clang(&without, standard, unit, files, result);
    buffer_finish(&flags);
}

static size_t count_errors(const char *log)
{
    size_t count = 0;
    for (; (log = strstr(log, "error: ")); log++)
        count++;
    return count;
}

/* Without -cl-std, NVIDIA's OpenCL takes unqualified pointers for generic ones, and has the rest of
 * OpenCL C 3.0 too. Only a program that is not valid OpenCL C 1.2 gets here, so no valid one
 * changes. If it fails again, the log keeps the attempt that came closer. */
static void retry_leniently(const struct job *job, struct unit *unit, struct files *files,
                            struct buffer *result)
{
    struct buffer discarded = unit->log;
    unit->log = (struct buffer){0};
    attempt(job, lenient_standard, unit, files, result);
    if (!unit->module &&
        count_errors(buffer_text(&unit->log)) >= count_errors(buffer_text(&discarded))) {
        struct buffer strict = discarded;
        discarded = unit->log;
        unit->log = strict;
    }
    buffer_finish(&discarded);
}

/* A program may want only the functions of 3.0, such as those of sub-groups. Generic pointers can
 * break it: Clang takes a parameter that is written as an array for a private pointer. */
static void retry_without_generic_space(const struct job *job, struct unit *unit,
                                        struct files *files, struct buffer *result)
{
    struct buffer flags = {0};
    struct job without = with_flag(job, "-cl-ext=-__opencl_c_generic_address_space", &flags);
    retry_leniently(&without, unit, files, result);
    buffer_finish(&flags);
}

static bool compile_source(const struct job *job, struct pass_state *state, struct buffer *result)
{
    struct unit *unit = state->unit;
    struct files *files = files_create(job, result);
    if (!files)
        return unit_fail(unit, "opencl-c-base.h is missing from the installation");
    const char *standard = requested_standard(job);
    attempt(job, standard ? standard : "-cl-std=CL1.2", unit, files, result);
    if (!unit->module && !standard)
        retry_leniently(job, unit, files, result);
    if (!unit->module && !standard)
        retry_without_generic_space(job, unit, files, result);
    files_destroy(files);
    if (!unit->module)
        return false;
    shim_make_handles_pointers(unit->module);
    /* Older Clangs give C++ for OpenCL the uniform groups of OpenCL C 1.2. */
    if (standard && is_cxx_standard(standard)) {
        FOR_EACH_FUNCTION (function, unit->module)
            frontend_allow_uneven_groups(state, function);
    }
    return true;
}

/* C99 wants an external definition of each inline function, and kernels rarely have one. */
static void define_inline_function(__attribute__((unused)) struct pass_state *state,
                                   LLVMValueRef function)
{
    if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
        LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
}

const struct pass object_passes[] = {
    {"define-inline-functions", .on_function = define_inline_function},
    {"mark-contractions", .on_function = mark_expression_contractions},
    {"clear-variables", .on_function = frontend_clear_variables},
    {"promote-variables", .llvm = "function(sroa,simplifycfg)"},
    {0},
};

struct pass_state frontend_state(const struct job *job, struct unit *unit,
                                 struct pass_controls controls)
{
    return (struct pass_state){
        .unit = unit,
        .target = &job->target,
        .name = "program",
        .controls = controls,
        .program = {.options = job->options, .option_count = job->option_count},
    };
}

bool frontend_compile(const struct job *job, struct pass_state *state, struct buffer *result)
{
    struct unit *unit = state->unit;
    uint64_t start = clock_now();
    if (spirv_is_module(job->source) ? !frontend_translate(state, job->source)
                                     : !compile_source(job, state, result))
        return false;
    pass_log_time(state, "reading the source", start);

    LLVMSetSourceFileName(unit->module, "", 0);
    build_settings_record(job, unit);
    return passes_run(state, object_passes);
}
