#include "icd/build_options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "base/limits.h"
#include "base/status.h"

enum {
    COMPILE = 1 << STAGE_COMPILE,
    LINK = 1 << STAGE_LINK,
    NUMBER = 4,   /* takes a number, after "=" or as the next word */
    WORD = 8,     /* takes any value, in the same ways */
    DROPPED = 16, /* accepted, but not passed to the compiler */
};

static const struct {
    const char *name;
    unsigned traits;
} known[] = {
    {"-w", COMPILE},
    {"-Werror", COMPILE},
    {"-g", COMPILE},
    {"-cl-std=CL1.0", COMPILE},
    {"-cl-std=CL1.1", COMPILE},
    {"-cl-std=CL1.2", COMPILE},
    {"-cl-std=CL2.0", COMPILE},
    {"-cl-std=CL3.0", COMPILE},
    {"-cl-std=CLC++", COMPILE},
    {"-cl-std=CLC++1.0", COMPILE},
    {"-cl-std=CLC++2021", COMPILE},
    {"-cl-single-precision-constant", COMPILE},
    {"-cl-fp32-correctly-rounded-divide-sqrt", COMPILE},
    {"-cl-opt-disable", COMPILE},
    {"-cl-mad-enable", COMPILE},
    {"-cl-denorms-are-zero", COMPILE | LINK},
    {"-cl-no-signed-zeros", COMPILE | LINK},
    {"-cl-unsafe-math-optimizations", COMPILE | LINK},
    {"-cl-finite-math-only", COMPILE | LINK},
    {"-cl-fast-relaxed-math", COMPILE | LINK},
    {"-cl-strict-aliasing", COMPILE | DROPPED},
    {"-cl-kernel-arg-info", COMPILE | DROPPED},
    {"-cl-uniform-work-group-size", COMPILE},
    {"-cl-no-subgroup-ifp", COMPILE | LINK | DROPPED},
    {"-cl-no-signed-zeroes", LINK | DROPPED}, /* as the 1.2 specification spells it */
    {"-create-library", LINK | DROPPED},
    {"-enable-link-options", LINK | DROPPED},
    /* NVIDIA's options. They change no result, so every device accepts them. */
    {"-cl-nv-verbose", COMPILE},
    {"-cl-nv-maxrregcount", COMPILE | NUMBER},
    {"-cl-nv-opt-level", COMPILE | NUMBER},
    {"-cl-nv-arch", COMPILE | WORD | DROPPED},
    {"-cl-nv-cstd", COMPILE | WORD | DROPPED},
    {"-cl-nv-disable-load-sel-transform", COMPILE | DROPPED},
    {"-cl-nv-opt-disable", COMPILE | DROPPED},
    {"-cl-nv-revert-unroll", COMPILE | DROPPED},
    {"-cl-nv-use-sust-p", COMPILE | DROPPED},
    {"-nv-debug-info", COMPILE | DROPPED},
    {"-nv-force-sampler-handle", COMPILE | DROPPED},
    {"-nv-force-surface-handle", COMPILE | DROPPED},
    {"-nv-force-texture-handle", COMPILE | DROPPED},
    {"-nv-line-info", COMPILE},
    {"-nv-m64", COMPILE | DROPPED},
    {"-nv-program-source-dir", COMPILE | WORD | DROPPED},
    {"-nv-use-200772613", COMPILE | DROPPED},
    {"-nv-use-channel-order", COMPILE | NUMBER | DROPPED},
    /* DPC++ gives Intel's GPUs these hints on registers. */
    {"-ze-intel-enable-auto-large-GRF-mode", COMPILE | LINK | DROPPED},
    {"-ze-opt-large-register-file", COMPILE | LINK | DROPPED},
};

/* Returns the traits of the option whose name is the first `length` characters, or 0. */
static unsigned traits_of_name(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strlen(known[i].name) == length && memcmp(known[i].name, name, length) == 0)
            return known[i].traits;
    return 0;
}

static bool is_number(const char *text)
{
    return *text && strlen(text) < 6 && text[strspn(text, "0123456789")] == '\0';
}

static unsigned traits_of(const char *word)
{
    if ((strncmp(word, "-D", 2) == 0 || strncmp(word, "-U", 2) == 0) && word[2])
        return ascii_is_letter(word[2]) || word[2] == '_' ? COMPILE : 0;
    if (strncmp(word, "-I", 2) == 0 && word[2])
        return COMPILE;
    const char *equals = strchrnul(word, '=');
    unsigned traits = traits_of_name(word, equals - word);
    if (!(traits & (NUMBER | WORD)))
        return traits_of_name(word, strlen(word));
    return *equals && equals[1] && (traits & WORD || is_number(equals + 1)) ? traits : 0;
}

/* Copies the next word from `*text` to `*out`, unterminated, and moves both on. `*text` is at its
 * start. False if a quote is left open. */
static bool copy_word(const char **text, char **out)
{
    const char *in = *text;
    char quote = 0;
    for (; *in && (quote || !ascii_is_space(*in)); in++) {
        bool at_start = in == *text || (in == *text + 2 && strncmp(*text, "-I", 2) == 0);
        if (in[0] == '\\' && in[1] == '"')
            *(*out)++ = *++in;
        else if (*in == quote)
            quote = 0;
        else if (!quote && (*in == '"' || (*in == '\'' && at_start)))
            quote = *in;
        else
            *(*out)++ = *in;
    }
    *text = in;
    return !quote;
}

static bool skip_space(const char **text)
{
    while (ascii_is_space(**text))
        (*text)++;
    return **text != '\0';
}

/* Copies an option, joined with its value if that is a word of its own. */
static bool copy_option(const char **text, char **out)
{
    char *start = *out;
    bool closed = copy_word(text, out);
    **out = '\0';
    bool takes_value = traits_of_name(start, *out - start) & (NUMBER | WORD);
    bool takes_suffix = *out - start == 2 && start[0] == '-' && strchr("DUI", start[1]);
    if (closed && (takes_value || takes_suffix) && skip_space(text)) {
        if (takes_value)
            *(*out)++ = '=';
        closed = copy_word(text, out);
    }
    *(*out)++ = '\0';
    /* NVIDIA's OpenCL takes the language's name in lower case too. */
    if (strncmp(start, "-cl-std=cl", strlen("-cl-std=cl")) == 0)
        memcpy(start + strlen("-cl-std="), (char[]){'C', 'L'}, 2);
    return closed;
}

__attribute__((format(printf, 2, 3))) static cl_int refuse(struct build_options *options,
                                                           const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(options->refusal, sizeof options->refusal, format, args);
    va_end(args);
    return reject(CL_INVALID_BUILD_OPTIONS, "%s", options->refusal);
}

cl_int build_options_parse(const char *text, enum build_stage stage, struct build_options *options)
{
    text = text ? text : "";
    size_t size = strnlen(text, MAX_OPTIONS_BYTES + 1) + 1;
    *options = (struct build_options){0};
    if (size - 1 > MAX_OPTIONS_BYTES)
        return refuse(options, "the options are beyond the limit of %d MiB",
                      MAX_OPTIONS_BYTES >> 20);
    *options = (struct build_options){.list = calloc(size / 2 + 1, sizeof *options->list),
                                      .words = malloc(size)};
    if (!options->list || !options->words)
        return CL_OUT_OF_HOST_MEMORY;

    bool enable_link_options = false;
    for (char *out = options->words; skip_space(&text);) {
        const char *option = out;
        if (!copy_option(&text, &out))
            return refuse(options, "a quote is not closed in option '%.200s'", option);
        unsigned traits = traits_of(option);
        if (!(traits & 1u << stage))
            return refuse(options, "'%.200s' is not a valid %s option", option,
                          stage == STAGE_LINK ? "linker" : "compiler");
        if (!(traits & DROPPED))
            options->list[options->count++] = option;
        options->create_library |= strcmp(option, "-create-library") == 0;
        options->argument_info |= strcmp(option, "-cl-kernel-arg-info") == 0;
        enable_link_options |= strcmp(option, "-enable-link-options") == 0;
    }
    if (enable_link_options && !options->create_library)
        return refuse(options, "-enable-link-options needs -create-library");
    return CL_SUCCESS;
}

void build_options_finish(struct build_options *options)
{
    free((void *)options->list);
    free(options->words);
}
