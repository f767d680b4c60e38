#include "base/options.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"

const char *const log_level_names[] = {"off", "error", "warn", "info", "debug", NULL};
static const char *const jit_names[] = {"background", "eager", NULL};
static const char *const vectorize_names[] = {"auto", "always", NULL};
static const char *const vector_bits_names[] = {"128", "256", "512", NULL};
static const char *const level_names[] = {"0", "1", "2", "3", NULL};

const char *const specialization_names[SPEC_COUNT + 1] = {
#define NAME(constant, name, level) name,
    SPECIALIZATIONS(NAME)
#undef NAME
};

unsigned specializations_of_level(unsigned level)
{
    unsigned bits = 0;
#define ADD(constant, name, lowest) bits |= level >= (lowest) ? SPEC_BIT(constant) : 0;
    SPECIALIZATIONS(ADD)
#undef ADD
    return bits;
}

static struct options values = {
    .level = HIGHEST_LEVEL,
    .vector_bits = 2,
    .devices = "cuda,hip,level_zero,pocl",
    .cache_size = UINT64_C(2) << 30,
};

struct option {
    const char *variable;
    bool (*parse)(const struct option *option, const char *text);
    void *field;
    const char *const *choices;
};

/* Lower case, without white space. The caller frees it. */
static char *normalized(const char *text)
{
    char *copy = strdup(text), *end = copy;
    if (!copy)
        return NULL;
    for (; *text; text++)
        if (!isspace((unsigned char)*text))
            *end++ = (char)tolower((unsigned char)*text);
    *end = '\0';
    return copy;
}

static int index_of(const char *const *choices, const char *word)
{
    for (int i = 0; word && choices[i]; i++)
        if (strcmp(choices[i], word) == 0)
            return i;
    return -1;
}

static bool parse_choice(const struct option *option, const char *text)
{
    char *word = normalized(text);
    int index = index_of(option->choices, word);
    free(word);
    if (index >= 0)
        *(unsigned *)option->field = (unsigned)index;
    return index >= 0;
}

static bool parse_set(const struct option *option, const char *text)
{
    bool all_known = true;
    char *words = normalized(text);
    for (char *rest = words, *word; (word = strsep(&rest, ","));) {
        int index = index_of(option->choices, word);
        if (index >= 0)
            *(unsigned *)option->field |= 1u << index;
        else if (*word)
            all_known = false;
    }
    free(words);
    return all_known;
}

static bool set_string(const struct option *option, const char *value)
{
    if (value)
        *(const char **)option->field = value;
    return value != NULL;
}

static bool parse_list(const struct option *option, const char *text)
{
    return set_string(option, normalized(text));
}

/* Made absolute now, because the application may change folder later. */
static bool parse_path(const struct option *option, const char *text)
{
    char *folder = text[0] == '/' ? NULL : getcwd(NULL, 0);
    char *path = folder ? string_format("%s/%s", folder, text) : strdup(text);
    free(folder);
    return set_string(option, path);
}

static bool parse_size(const struct option *option, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1024) << 10 * (unit - units));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    end += toupper((unsigned char)*end) == 'B';
    if (end[strspn(end, " \r\n")] || !(size >= 0 && size < 0x1p63))
        return false;
    *(uint64_t *)option->field = (uint64_t)size;
    return true;
}

/* The log comes first, because it decides whether the others' mistakes are shown. */
static const struct option table[] = {
    {"TAILORCL_LOG", parse_choice, &values.log, log_level_names},
    {"TAILORCL_ADAPTIVITY_LEVEL", parse_choice, &values.level, level_names},
    {"TAILORCL_JIT", parse_choice, &values.jit, jit_names},
    {"TAILORCL_DISABLE", parse_set, &values.disabled, specialization_names},
    {"TAILORCL_VECTORIZE", parse_choice, &values.vectorize, vectorize_names},
    {"TAILORCL_VECTOR_BITS", parse_choice, &values.vector_bits, vector_bits_names},
    {"TAILORCL_DEVICES", parse_list, &values.devices, NULL},
    {"TAILORCL_CACHE_DIR", parse_path, &values.cache_dir, NULL},
    {"TAILORCL_CACHE_SIZE", parse_size, &values.cache_size, NULL},
    {"TAILORCL_REPORT", parse_path, &values.report, NULL},
    {"TAILORCL_DUMP_DIR", parse_path, &values.dump_dir, NULL},
};

/* Writes directly, because the log itself waits for the options. */
static void complain(const struct option *option, const char *text)
{
    if (values.log < LOG_LEVEL_WARN)
        return;
    struct buffer choices = {0};
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        buffer_printf(&choices, "%s%s", i ? ", " : "; choose from ", option->choices[i]);
    dprintf(STDERR_FILENO, "tailorcl: warn: %s=%s is not understood%s\n", option->variable, text,
            buffer_text(&choices));
    buffer_finish(&choices);
}

static const char *default_cache_dir(void)
{
    const char *xdg = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (xdg && xdg[0] == '/')
        return string_format("%s/tailorcl", xdg);
    return home && home[0] == '/' ? string_format("%s/.cache/tailorcl", home) : NULL;
}

static void read_options(void)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const char *text = secure_getenv(table[i].variable);
        if (text && *text && !table[i].parse(&table[i], text))
            complain(&table[i], text);
    }
    if (values.level > HIGHEST_LEVEL)
        values.level = HIGHEST_LEVEL;
    if (!values.cache_dir)
        values.cache_dir = default_cache_dir();
}

const struct options *options(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_options);
    return &values;
}
