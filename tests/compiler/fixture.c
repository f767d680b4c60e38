#include "tests/compiler/fixture.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "devices/named_target.h"

static const char features[] =
    "cl_khr_fp64 __opencl_c_fp64 __opencl_c_int64 cl_khr_int64_base_atomics "
    "cl_khr_int64_extended_atomics cl_khr_global_int32_base_atomics "
    "cl_khr_local_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_extended_atomics "
    "cl_nv_pragma_unroll __opencl_c_atomic_order_acq_rel __opencl_c_atomic_scope_device";

enum {
    MAX_CASES = 64
};

static struct CMUnitTest cases[MAX_CASES];
static size_t case_count;

static struct buffer owned; /* pointers to free when the test ends */
static char *folder;
static bool lacked_ptxas;

static void *own(void *memory)
{
    buffer_append(&owned, &memory, sizeof memory);
    return memory;
}

static int clean_up(__attribute__((unused)) void **state)
{
    if (folder)
        folder_remove(folder);
    folder = NULL;
    for (size_t i = 0; i < owned.size / sizeof(void *); i++)
        free(((void **)owned.data)[i]);
    buffer_finish(&owned);
    return 0;
}

static int shut_down(__attribute__((unused)) void **state)
{
    return 0;
}

static void run_case(void **body)
{
    void (*run)(void) = *body;
    lacked_ptxas = false;
    run();
    if (lacked_ptxas)
        skip();
}

void fixture_register(const char *name, void (*body)(void))
{
    if (case_count == MAX_CASES)
        abort();
    cases[case_count++] = (struct CMUnitTest){
        .name = name, .test_func = run_case, .teardown_func = clean_up, .initial_state = body};
}

int main(void)
{
    return _cmocka_run_group_tests(program_invocation_short_name, cases, case_count, NULL,
                                   shut_down);
}

static const char *toolkit_file(const char *relative)
{
    const char *root = getenv("CUDA_PATH");
    const char *path = own(string_format("%s/%s", root ? root : "/usr/local/cuda", relative));
    return access(path, R_OK) == 0 ? path : "";
}

struct target gpu(void)
{
    return (struct target){.kind = TARGET_NVPTX,
                           .processor = "sm_90",
                           .library = toolkit_file("nvvm/libdevice/libdevice.10.bc"),
                           .identity = "",
                           .features = features,
                           .max_group_items = 1024,
                           .fused_multiply_add = true};
}

struct target cpu(void)
{
    struct target target = gpu();
    target.kind = TARGET_CPU;
    target.processor = "";
    target.library = "";
    target.max_group_items = 4096;
    target.vectors = (struct vector_unit){32, 16, false, ""};
    return target;
}

struct target target_named(const char *name)
{
    struct target target;
    assert_true(target_by_name(name, &target));
    if (!run_job(source_job(target, "", NULL)).ok)
        skip();
    return target;
}

struct target amd(const char *processor)
{
    return target_named(own(string_format("amdgcn:%s", processor)));
}

const char *test_folder(void)
{
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = own(string_format("%s/tailorcl-test-XXXXXX", parent ? parent : P_tmpdir));
        assert_non_null(mkdtemp(folder));
    }
    return folder;
}

const char *write_test_file(const char *name, const char *text)
{
    const char *path = own(string_format("%s/%s", test_folder(), name));
    assert_true(file_write(path, bytes_of_string(text)));
    return path;
}

const char *read_dump(const char *ending)
{
    struct buffer text = {0};
    assert_true(file_read(own(string_format("%s/dump%s", test_folder(), ending)), &text));
    return own(text.data);
}

struct job_outcome run_job(struct job job)
{
    struct buffer result = {0};
    bool ok = compile_job_verifying(&job, &result);
    own(result.data);
    return (struct job_outcome){ok, buffer_bytes(&result),
                                record_get_string(buffer_bytes(&result), RESULT_LOG)};
}

struct job source_job(struct target target, const char *source, const char *options)
{
    struct job job = {.kind = JOB_COMPILE,
                      .target = target,
                      .executable = true,
                      .source = bytes_of_string(source),
                      .folder = test_folder(),
                      .dump_stem = ""};
    char *rest = own(strdup(options ? options : ""));
    job.options = own(calloc(strlen(rest) + 1, sizeof *job.options));
    for (char *option; (option = strtok_r(rest, " ", &rest));)
        job.options[job.option_count++] = option;
    return job;
}

static struct job_outcome expect_success(struct job_outcome outcome)
{
    if (!outcome.ok)
        fail_msg("%s", outcome.log);
    return outcome;
}

struct job_outcome build(struct target target, const char *source, const char *options)
{
    return expect_success(run_job(source_job(target, source, options)));
}

struct kernel_signature signature_of(struct job_outcome program, const char *kernel)
{
    struct kernel_signature signature = {0};
    for (struct bytes record; record_next(&program.result, RESULT_KERNEL, &record);) {
        assert_true(signature_decode(record, &signature));
        own(signature.args);
        if (strcmp(signature.name, kernel) == 0)
            return signature;
    }
    fail_msg("there is no kernel '%s'", kernel);
    return signature;
}

static const struct variant_key *make_key(const struct kernel_signature *signature,
                                          const struct test_launch *launch)
{
    struct buffer buffer = {0};
    key_start(&buffer, signature->arg_count);
    for (unsigned i = 0; i < signature->arg_count && i < COUNT_OF(launch->folded); i++)
        if (launch->folded[i].value && launch->assumed & BIT(VALUES))
            key_fold(&buffer, i, launch->folded[i].value,
                     launch->folded[i].mask ? launch->folded[i].mask : signature->args[i].defined,
                     signature->args[i].size);

    struct tuning tuning;
    assert_true(tuning_parse(launch->tuning ? launch->tuning : "", &tuning));
    key_tune(&buffer, &tuning);
    struct variant_key *key = own(key_in(&buffer));
    key->assumed = launch->assumed;
    key->flags |= launch->flags;
    if (key_assumes(key, SPEC_GROUP_SIZE)) {
        key->group[0] = launch->group_items ? launch->group_items : 64;
        key->group[1] = key->group[2] = 1;
        key->dims = 1;
    }
    if (launch->group_rows) {
        key->group[1] = launch->group_rows;
        key->dims = 2;
    }
    if (key_assumes(key, SPEC_VECTORIZE))
        key->buffer_bits = 31;
    if (key_assumes(key, SPEC_GLOBAL_SIZE))
        memcpy(key->global, (uint64_t[]){1024, 1, 1}, sizeof key->global);
    for (unsigned i = 0; i < signature->arg_count; i++) {
        bool is_buffer = signature->args[i].kind == ARG_BUFFER;
        if (signature->args[i].kind == ARG_LOCAL && key_assumes(key, SPEC_LOCAL_SIZES))
            key->args[i].local_size = 100;
        if (is_buffer && key_assumes(key, SPEC_ALIGNMENT))
            key->args[i].alignment = 128;
        if (is_buffer && key_assumes(key, SPEC_NO_ALIAS))
            key->args[i].no_alias = true;
    }
    return key;
}

/* Every kernel for sm_90 begins with the same block, which would hide what a test looks for. */
static const char *without_prologue(const char *code)
{
    const char *start = strstr(code, "\t{\n\t.reg .pred %early_p;");
    return start ? own(string_format("%.*s%s", (int)(start - code), code, strchr(start, '}') + 1))
                 : code;
}

struct compiled compile_for(struct target target, const char *source, struct test_launch launch)
{
    struct job_outcome program = build(target, source, launch.options);
    struct kernel_signature signature = signature_of(program, "k");
    struct bytes ir = record_get(program.result, RESULT_IR);
    const char *stem = own(string_format("%s/dump", test_folder()));
    struct job_outcome variant =
        expect_success(run_job((struct job){.kind = JOB_VARIANT,
                                            .target = target,
                                            .inputs = &ir,
                                            .input_count = 1,
                                            .kernel = "k",
                                            .key = make_key(&signature, &launch),
                                            .dump_stem = stem,
                                            .assembler = launch.assembler}));
    const char *text = target.kind == TARGET_AMDGPU
                           ? read_dump(".s")
                           : without_prologue(record_get_string(variant.result, RESULT_CODE));
    return (struct compiled){.text = text,
                             .code = record_get(variant.result, RESULT_CODE),
                             .native = record_get(variant.result, RESULT_NATIVE),
                             .applied = record_get_number(variant.result, RESULT_APPLIED)};
}

struct compiled compile(const char *source, unsigned assumed)
{
    return compile_for(gpu(), source, (struct test_launch){.assumed = assumed});
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

const char *find_ptxas(void)
{
    const char *ptxas = toolkit_file("bin/ptxas");
    if (!*ptxas)
        skip();
    return ptxas;
}

void expect_to_assemble(const char *ptx)
{
    const char *ptxas = toolkit_file("bin/ptxas");
    lacked_ptxas = !*ptxas;
    if (lacked_ptxas)
        return;
    const char *args[] = {ptxas,
                          "-arch=sm_90",
                          "-O0",
                          "-o",
                          write_test_file("code.cubin", ""),
                          write_test_file("code.ptx", ptx),
                          NULL};
    pid_t child;
    int status = -1;
    assert_int_equal(posix_spawn(&child, ptxas, NULL, NULL, (char **)args, environ), 0);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

void expect_presence(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "%s\n'%s' is %s\n", text, part, wanted ? "missing" : "there");
    _fail(file, line);
}
