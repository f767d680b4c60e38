/* Fuzz targets for the parsers of bytes and text from outside, in one libFuzzer program.
 * FUZZ_TARGET names one; without it the program lists them. FUZZ_SEED names a file for a valid
 * first input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/record.h"
#include "base/settings.h"
#include "cache/entry.h"
#include "icd/build_options.h"
#include "intercept/commands/printf.h"
#include "protocol/channel.h"
#include "protocol/job.h"
#include "protocol/spirv.h"
#include "specialize/client/binary.h"
#include "specialize/profile/history_record.h"
#include "specialize/variants/facts.h"

#define CHECK(condition) ((condition) ? (void)0 : abort())

/* Reads every byte, so that the sanitizer checks its bounds. */
static void touch(struct bytes bytes)
{
    hash_bytes(bytes);
}

/* ---- Build options ---- */

static void seed_options(struct buffer *out)
{
    buffer_printf(out, "-I \"my dir-g\" -D S(x)=#x -DC='c' -DT=\\\"a\\\" -cl-std=CL1.2 -w "
                       "-cl-nv-maxrregcount 32 -I'b c'");
}

static void fuzz_options(struct bytes input)
{
    char *text = strndup((const char *)input.data, input.size);
    for (enum build_stage stage = STAGE_COMPILE; stage <= STAGE_LINK; stage++) {
        struct build_options options;
        if (build_options_parse(text, stage, &options) == CL_SUCCESS)
            for (size_t i = 0; i < options.count; i++)
                CHECK(options.list[i][0] == '-' && strlen(options.list[i]) <= input.size);
        build_options_finish(&options);
    }
    free(text);
}

/* ---- Program binaries ---- */

static void seed_binary(struct buffer *out)
{
    binary_encode(&(struct binary){.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                                   .ir = bytes_of_string("bitcode")},
                  out);
}

static void decode_binary(struct bytes input)
{
    struct binary binary, again;
    struct buffer encoded = {0};
    if (binary_decode(input, &binary))
        return;
    binary_encode(&binary, &encoded);
    CHECK(!binary_decode(buffer_bytes(&encoded), &again) && bytes_equal(binary.ir, again.ir));
    buffer_finish(&encoded);
}

/* Tries the input as it is, and with a valid size and checksum, to reach the code
 * behind those checks. */
static void fuzz_binary(struct bytes input)
{
    enum {
        SIZE = 16,
        CHECKSUM = 24,
        RECORD = 40
    };
    decode_binary(input);
    if (input.size < RECORD)
        return;
    uint8_t *repaired = memcpy(malloc(input.size), input.data, input.size);
    struct bytes record = {repaired + RECORD, input.size - RECORD};
    memcpy(repaired + SIZE, &record.size, sizeof record.size);
    struct hash checksum = hash_chain(hash_bytes((struct bytes){repaired, CHECKSUM}), record);
    memcpy(repaired + CHECKSUM, &checksum, sizeof checksum);
    decode_binary((struct bytes){repaired, input.size});
    free(repaired);
}

/* ---- SPIR-V, as far as the library reads it ---- */

static void seed_spirv(struct buffer *out)
{
#define INSTRUCTION(opcode, ...) \
    (1 + COUNT_OF(((uint32_t[]){__VA_ARGS__}))) << 16 | (opcode), __VA_ARGS__
    const uint32_t header[] = {0x07230203, 0x10000, 0, 8, 0};
    const uint32_t body[] = {
        INSTRUCTION(SPIRV_CAPABILITY, 6),
        INSTRUCTION(SPIRV_MEMORY_MODEL, 2, 2),
        INSTRUCTION(SPIRV_DECORATE, 2, 1, 0),
        INSTRUCTION(SPIRV_DECORATE, 4, 1, 1),
        INSTRUCTION(SPIRV_TYPE_INT, 1, 64, 0),
        INSTRUCTION(SPIRV_SPEC_CONSTANT, 1, 2, 7, 0),
        INSTRUCTION(SPIRV_SPEC_CONSTANT_TRUE, 3, 4),
    };
    buffer_append(out, header, sizeof header);
    buffer_append(out, body, sizeof body);
}

static void fuzz_spirv(struct bytes input)
{
    struct buffer module = {0};
    if (!spirv_accept(input, &module)) {
        for (uint32_t id = 0; id < 4; id++) {
            size_t size = spirv_constant_size(buffer_bytes(&module), id);
            void *value = size ? calloc(1, size) : NULL;
            if (value)
                spirv_set_constant(&module, id, value);
            free(value);
        }
        for (struct spirv_instruction at = {0}; spirv_next(buffer_bytes(&module), &at);)
            touch((struct bytes){(const uint8_t *)at.operands, at.count * sizeof *at.operands});
    }
    buffer_finish(&module);
}

/* ---- Cache entries ---- */

static void seed_entry(struct buffer *out)
{
    static const uint8_t mask[4] = {0xff, 0xff, 0xff, 0xff};
    struct arg_signature args[] = {
        {.kind = ARG_BUFFER, .name = "out"},
        {.kind = ARG_VALUE, .size = sizeof mask, .defined = mask, .control = mask},
    };
    size_t opened = record_open(out, RESULT_KERNEL);
    signature_encode(&(struct kernel_signature){.name = "k", .arg_count = 2, .args = args}, out);
    record_close(out, opened);
    record_put_string(out, RESULT_STRING, "%d");
}

static void read_signatures(struct bytes result)
{
    struct kernel_signature kernel;
    for (struct bytes field; record_next(&result, RESULT_KERNEL, &field);) {
        struct buffer encoded = {0};
        if (!signature_decode(field, &kernel))
            continue;
        signature_encode(&kernel, &encoded);
        signature_finish(&kernel);
        CHECK(signature_decode(buffer_bytes(&encoded), &kernel));
        signature_finish(&kernel);
        buffer_finish(&encoded);
    }
}

static void fuzz_entry(struct bytes input)
{
    struct hash name = {{1}}, other = {{2}};
    struct buffer file = {0};
    struct bytes contents;
    CHECK(!entry_decode(name, input, &contents) || contents.size < input.size);
    entry_encode(name, input, &file);
    CHECK(!entry_decode(other, buffer_bytes(&file), &contents));
    CHECK(entry_decode(name, buffer_bytes(&file), &contents) && bytes_equal(contents, input));
    buffer_finish(&file);
    read_signatures(input);
}

/* ---- Compiler messages and history, both of which hold keys ---- */

static struct variant_key *seed_key(struct buffer *out)
{
    key_start(out, 2);
    key_fold(out, 1, "\7\0\0\0", (const uint8_t *)"\xff\xff\xff\xff", 4);
    key_tune(out, &(struct tuning){.merge = 2});
    return key_in(out);
}

static void read_key(const struct variant_key *key)
{
    key_rank(key);
    key_tuning(key);
    for (unsigned i = 0; i < key->arg_count; i++)
        touch((struct bytes){key_value(key, i), key->args[i].value_size});
}

static void seed_message(struct buffer *out)
{
    struct buffer key = {0};
    const struct variant_key *seed = seed_key(&key);
    const struct binding bindings[] = {{0, 1}, {UNBOUND, 0}};
    job_encode(&(struct job){.kind = JOB_VARIANT,
                             .options = (const char *[]){"-DN=1"},
                             .option_count = 1,
                             .headers = &(struct job_header){"a.h", bytes_of_string("int a;")},
                             .header_count = 1,
                             .inputs = &(struct bytes){(const uint8_t *)"ir", 2},
                             .input_count = 1,
                             .kernel = "k",
                             .key = seed,
                             .members = &(struct job_member){0, "m", seed, bindings},
                             .member_count = 1},
               out);
    buffer_finish(&key);
}

/* Sizes that are large and allowed would only make the run slow. */
static void receive_as_reply(struct bytes input)
{
    int ends[2];
    uint64_t size = 0;
    struct buffer result = {0};
    for (size_t at = 0; !size && at + sizeof size <= input.size; at += sizeof size)
        memcpy(&size, input.data + at, sizeof size);
    if (size > 1 << 16 && size < 1 << 30)
        return;
    CHECK(socket_pair(SOCK_STREAM, ends) && file_write_fd(ends[1], input) && close(ends[1]) == 0);
    bool received = reply_receive(ends[0], UINT64_MAX, &result) == REPLY_RECEIVED;
    CHECK(result.size == (received ? size : 0));
    close(ends[0]);
    buffer_finish(&result);
}

static void fuzz_message(struct bytes input)
{
    struct job job;
    struct buffer encoded = {0};
    receive_as_reply(input);
    if (!job_decode(input, &job))
        return;
    if (job.key)
        read_key(job.key);
    job_encode(&job, &encoded);
    job_finish(&job);
    CHECK(job_decode(buffer_bytes(&encoded), &job));
    job_finish(&job);
    buffer_finish(&encoded);
}

static void seed_history(struct buffer *out)
{
    struct buffer key = {0};
    history_record_encode(&(struct history_record){.runs = 1,
                                                   .watched_count = 1,
                                                   .watched = {{1, 0, 1, {7}}},
                                                   .key_count = 1,
                                                   .keys = {seed_key(&key)}},
                          out);
    buffer_finish(&key);
}

static void fuzz_history(struct bytes input)
{
    struct history_record run, earlier;
    struct buffer merged = {0};
    size_t half = input.size / 16 * 8;
    history_record_decode(input, &run);
    history_record_decode((struct bytes){input.data + half, input.size - half}, &earlier);
    history_record_absorb(&run, &earlier);
    for (size_t i = 0; i < run.key_count; i++)
        read_key(run.keys[i]);
    history_record_encode(&run, &merged);
    history_record_decode(buffer_bytes(&merged), &earlier);
    CHECK(earlier.runs == run.runs && earlier.key_count == run.key_count);
    buffer_finish(&merged);
}

/* ---- Settings ---- */

static void seed_settings(struct buffer *out)
{
    buffer_printf(out, "\xef\xbb\xbf# a\r\nlog = warn\ncache_size = 1.5G\ncompile_time = 90s\n"
                       "cache_dir = \"~/c d\" ; e\ndevices = pocl,cuda\n"
                       "[application *.py kernel \"k*\"]\ndisable = ids32, values\ntuning = "
                       "block=64x4,items=2x2,narrow\n[toolset t]\nflags = -w\n");
}

static void fuzz_settings(struct bytes input)
{
    struct settings settings = {0};
    struct options options;
    char *variable = string_format("TAILORCL_%.*s", (int)input.size, input.data);
    settings_add_defaults(&settings);
    settings_add_text(&settings, "/a/b", input);
    settings_add_variables(&settings, (char *[]){variable, NULL});
    settings_resolve(&settings, (struct audience){"/bin/python", "/a.py", "k", "t"}, &options);
    CHECK(options.level <= HIGHEST_LEVEL && options.disabled < SPEC_BIT(SPEC_COUNT));
    CHECK(options.compile_ns && (!options.cache_dir || options.cache_dir[0] == '/'));
    touch(bytes_of_string(options.devices));
    if (options.tuning)
        tuning_parse(options.tuning, &(struct tuning){0});
    settings_finish(&settings);
    free(variable);
}

/* ---- What a kernel's printf leaves: a format, a NUL, and the records ---- */

static void seed_printf(struct buffer *out)
{
    static const struct {
        uint32_t kind;
        uint16_t element_size, element_count;
        uint64_t elements;
    } arguments[] = {
        {PRINTF_STRING, 4, 1, 0},
        {PRINTF_FLOAT, 2, 4, 0xfe00fc008001be00},
        {PRINTF_FLOAT, 4, 2, 0xbfc000007f800000},
        {PRINTF_FLOAT, 8, 1, 0xbff8000000000000},
        {PRINTF_INTEGER, 8, 1, UINT64_MAX},
        {PRINTF_INTEGER, 1, 3, 0x80ff71},
    };
    static const uint32_t header[] = {8 + sizeof arguments, 0};
    buffer_printf(out, "%%s %%v4hg %%-8.3v2hlf %%a %%#lx %%v3hhd");
    buffer_append(out, "", 1);
    buffer_append(out, header, sizeof header);
    buffer_append(out, arguments, sizeof arguments);
}

static void fuzz_printf(struct bytes input)
{
    static struct printf_buffer records;
    struct buffer text = {0};
    char *format = strndup((const char *)input.data, input.size);
    size_t skip = size_min(strlen(format) + 1, input.size);
    records.used = input.size - skip;
    memcpy(records.records, input.data + skip, records.used);
    printf_format(&records, (const char *[]){format}, 1, &text);
    printf_rewind(&records);
    buffer_finish(&text);
    free(format);
}

/* ---- The program ---- */

static const struct target_entry {
    const char *name;
    void (*seed)(struct buffer *out);
    void (*run)(struct bytes input);
} targets[] = {
    {"options", seed_options, fuzz_options}, {"binary", seed_binary, fuzz_binary},
    {"entry", seed_entry, fuzz_entry},       {"message", seed_message, fuzz_message},
    {"history", seed_history, fuzz_history}, {"settings", seed_settings, fuzz_settings},
    {"printf", seed_printf, fuzz_printf},    {"spirv", seed_spirv, fuzz_spirv},
};

static const struct target_entry *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET"), *seed_path = getenv("FUZZ_SEED");
    struct buffer seed = {0};
    (void)argc, (void)argv;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!name)
            puts(targets[i].name);
        else if (strcmp(name, targets[i].name) == 0)
            chosen = &targets[i];
    }
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    chosen->seed(&seed);
    CHECK(!seed_path || file_write(seed_path, buffer_bytes(&seed)));
    buffer_finish(&seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((struct bytes){data, size});
    return 0;
}
