#include <getopt.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "compiler/frontend/frontend.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/pipeline/backends.h"
#include "devices/features.h"
#include "devices/named_target.h"
#include "tests/compiler/opt/opt.h"

enum {
    EXIT_USAGE = 2,
    EXIT_SKIPPED = 77, /* this machine lacks what the target needs */
    MAX_BUILD_OPTIONS = 32,
};

static const char usage[] =
    "usage: tailorcl-opt [OPTION...] FILE\n"
    "Runs passes on FILE. That is LLVM IR, or OpenCL C if it ends in .cl.\n\n"
    "  --passes LIST       passes and stages, in order; 'all' is every stage of a variant\n"
    "  --print LIST        what to print at the end: ir (the default), code, or analyses\n"
    "  --list              print the target's stages and passes, and the analyses\n"
    "  --skip NAME         leave out this pass, wherever it would run\n"
    "  --time              log each pass's time\n"
    "  --target TARGET     cpu, cpu:sse2, or as for `tailorcl compile`; by default nvptx:sm_80\n"
    "  --kernel NAME       the default is k\n"
    "  --fuse LAUNCHES     first make that kernel of these, as in 'f(0!,1,=64) g(2,0)/128': each\n"
    "                      argument's parameter, ! if it is dead, its value, and a global size\n"
    "  --options TEXT      build options, separated by spaces\n"
    "  --extra-passes TEXT LLVM's passes, as in a toolset\n\n"
    "The key is given by --group, --global, --local, --value, --disable and --tuning, as for\n"
    "`tailorcl compile`, and by these:\n"
    "  --assume LIST       disable all other specializations\n"
    "  --overlap LIST      the indices of the buffers that overlap\n"
    "  --bytes INDEX=HEX   an argument's bytes, with .. for each that is not known\n"
    "  --table INDEX=N,... the first words of a buffer\n"
    "  --images LIST       INDEX=HEX for the code of each image's format, or a sampler's bits\n"
    "  --fits-any-group    set KEY_FITS_ANY_GROUP\n"
    "  --trust-pointers    say that buffers are apart even if the kernel hides pointers\n";

struct request {
    const char *file, *target, *skip, *fuse;
    char *passes, *print;
    bool lists;
    const char *options[MAX_BUILD_OPTIONS];
    struct key_options key;
    struct job job;
};

struct session {
    struct request *request;
    struct unit unit;
    struct pass_state frontend;
    struct buffer key, bitcode;
    struct compilation compilation; /* has no job until a pass or an analysis needs the kernel */
    bool lacks_toolchain, ran_all;
};

/* ---- The command line ---- */

static bool take_build_options(struct request *request, char *text)
{
    request->job.options = request->options;
    for (char *option; (option = strtok_r(text, " ", &text));) {
        if (request->job.option_count == MAX_BUILD_OPTIONS)
            return false;
        request->options[request->job.option_count++] = option;
    }
    return true;
}

static bool take_option(struct request *request, int letter, const char *name)
{
    switch (letter) {
    case 'p':
        request->passes = optarg;
        break;
    case 'P':
        request->print = optarg;
        break;
    case 'l':
        request->lists = true;
        break;
    case 's':
        request->skip = optarg;
        break;
    case 't':
        request->target = optarg;
        break;
    case 'k':
        request->job.kernel = optarg;
        break;
    case 'F':
        request->fuse = optarg;
        break;
    case 'x':
        request->job.passes = optarg;
        break;
    case 'a':
        request->key.assume = optarg;
        break;
    case 'v':
        request->key.overlap = optarg;
        break;
    case 'I':
        request->key.images = optarg;
        break;
    case 'W':
        request->key.table = optarg;
        break;
    case 'b':
        request->key.bytes = optarg;
        break;
    case 'g':
        request->key.flags |= KEY_FITS_ANY_GROUP;
        break;
    case 'd':
        request->key.trusts_pointers = true;
        break;
    case 'T':
        return setenv("TAILORCL_LOG", "debug", true) == 0;
    case 'o':
        return take_build_options(request, optarg);
    case 'f':
        return launch_facts_read(&request->key.facts, name, optarg);
    default:
        return false;
    }
    return true;
}

/* The CPU is not this machine's, so that tests see the same one everywhere: it has AVX2, or as
 * "cpu:sse2" no fused multiply-add. */
static bool find_target(const char *name, struct target *target)
{
    bool is_old = strcmp(name, "cpu:sse2") == 0;
    if (strcmp(name, "cpu") != 0 && !is_old)
        return target_by_name(name, target);
    *target = (struct target){
        .kind = TARGET_CPU,
        .processor = "",
        .library = "",
        .identity = "",
        .features = COMMON_FEATURES " " IMAGE_FEATURES " cl_khr_fp16 " SUB_GROUP_FEATURES,
        .max_group_items = 4096,
        .fused_multiply_add = !is_old,
        .vectors = {.bytes = is_old ? 16 : 32, .registers = 16, .features = ""}};
    return true;
}

static bool parse(int argc, char **argv, struct request *request)
{
    static const struct option known[] = {
        {"passes", true, NULL, 'p'},
        {"print", true, NULL, 'P'},
        {"list", false, NULL, 'l'},
        {"skip", true, NULL, 's'},
        {"time", false, NULL, 'T'},
        {"target", true, NULL, 't'},
        {"kernel", true, NULL, 'k'},
        {"options", true, NULL, 'o'},
        {"extra-passes", true, NULL, 'x'},
        {"group", true, NULL, 'f'},
        {"global", true, NULL, 'f'},
        {"local", true, NULL, 'f'},
        {"value", true, NULL, 'f'},
        {"disable", true, NULL, 'f'},
        {"tuning", true, NULL, 'f'},
        {"assume", true, NULL, 'a'},
        {"overlap", true, NULL, 'v'},
        {"images", true, NULL, 'I'},
        {"table", true, NULL, 'W'},
        {"bytes", true, NULL, 'b'},
        {"fits-any-group", false, NULL, 'g'},
        {"trust-pointers", false, NULL, 'd'},
        {"fuse", true, NULL, 'F'},
        {0},
    };
    for (int letter, index = 0; (letter = getopt_long(argc, argv, "", known, &index)) != -1;)
        if (!take_option(request, letter, known[index].name))
            return false;
    request->file = argv[optind];
    return find_target(request->target, &request->job.target) && argc - optind == !request->lists;
}

/* ---- Tables ---- */

static const struct pass frontend_stages[] = {
    {"import", .table = import_passes},
    {"object", .table = object_passes},
    {"executable", .table = executable_passes},
    {0},
};

static const struct pass *find_pass(const struct pass *table, const char *name)
{
    for (const struct pass *found; table && table->name; table++) {
        if (strcmp(table->name, name) == 0)
            return table;
        if ((found = find_pass(table->table, name)))
            return found;
    }
    return NULL;
}

static void list_passes(const struct pass *table, int depth)
{
    for (; table && table->name; table++) {
        printf("%*s%s %s\n", 2 * depth, "", table->table && !table->run ? "table" : "pass",
               table->name);
        list_passes(table->table, depth + 1);
    }
}

static void list(const struct target *target)
{
    struct pass stages[STAGE_COUNT + 1];
    compilation_list_stages(backend_of(target->kind), stages);
    list_passes(frontend_stages, 0);
    list_passes(stages, 0);
    for (const struct printer *printer = printers; printer->name; printer++)
        printf("analysis %s\n", printer->name);
}

/* ---- Running ---- */

static void read_source(struct session *session, struct bytes text)
{
    struct job *job = &session->request->job;
    struct buffer unused = {0};
    job->source = text;
    if (frontend_compile(job, &session->frontend, &unused))
        frontend_finish_executable(&session->frontend, &unused);
    buffer_finish(&unused);
}

static void read_ir(struct session *session, struct bytes text)
{
    struct unit *unit = &session->unit;
    char *message = NULL;
    LLVMMemoryBufferRef memory = LLVMCreateMemoryBufferWithMemoryRangeCopy(
        (const char *)text.data, text.size, session->request->file);
    LLVMContextSetDiscardValueNames(unit->context, false);
    if (LLVMParseIRInContext(unit->context, memory, &unit->module, &message)) {
        unit_fail(unit, "%s", message);
        LLVMDisposeMessage(message);
        return;
    }
    LLVMSetTarget(unit->module, SPIR_TRIPLE);
    LLVMSetDataLayout(unit->module, SPIR_DATA_LAYOUT);
    if (session->request->job.option_count)
        build_settings_record(&session->request->job, unit);
    unit_verify(unit, unit->module);
}

/* Stores the program and reads it lazily, as a job does, so that other kernels are dropped. */
static void reload(struct session *session)
{
    struct unit *unit = &session->unit;
    unit_write_bitcode(unit, &session->bitcode);
    LLVMDisposeModule(unit->module);
    unit->module = unit_read_lazily(unit, buffer_bytes(&session->bitcode));
}

/* A test of a pass that takes any function needs no kernel of its own. */
static void add_empty_kernel(struct unit *unit, const char *name)
{
    FOR_EACH_FUNCTION(function, unit->module)
    {
        if (is_kernel(function))
            return;
    }
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), NULL, 0, false);
    LLVMValueRef kernel = LLVMAddFunction(unit->module, name, type);
    LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, kernel, ""));
    LLVMBuildRetVoid(unit->builder);
}

/* Returns the state of the kernel's compilation, which it starts if need be; NULL on failure. */
static struct pass_state *kernel_state(struct session *session)
{
    struct job *job = &session->request->job;
    struct compilation *compilation = &session->compilation;
    if (!compilation->job) {
        add_empty_kernel(&session->unit, job->kernel);
        if (!key_from_options(&session->request->key, job, &session->unit, &session->key))
            return NULL;
        job->key = key_in(&session->key);
        if (job->source.data)
            reload(session);
        if (session->unit.failed)
            return NULL;
        if (compilation_init(compilation, job, &session->unit, session->frontend.controls))
            summarize_kernel(&compilation->state);
        else
            session->lacks_toolchain = compilation->state.toolchain;
    }
    return session->unit.failed ? NULL : &compilation->state;
}

static void run(struct session *session, const char *name)
{
    const struct pass *pass = find_pass(frontend_stages, name);
    if (pass) {
        pass_run(&session->frontend, pass);
        return;
    }
    struct pass_state *state = kernel_state(session);
    if (!state || state->declined)
        return;
    if (strcmp(name, "all") == 0)
        session->ran_all = passes_run(state, session->compilation.stages);
    else if ((pass = find_pass(session->compilation.stages, name)))
        pass_run(state, pass);
    else
        unit_fail(&session->unit, "this target has no pass '%s'; see --list", name);
    if (state->declined)
        printf("declined: %s\n", state->declined);
}

static void print_code(struct session *session, struct pass_state *state)
{
    struct buffer code = {0};
    if (session->compilation.backend->emit(state, &code) && code.size)
        fwrite(code.data, 1, code.size, stdout);
    buffer_finish(&code);
}

static void print(struct session *session, const char *name)
{
    if (strcmp(name, "ir") == 0) {
        char *text = LLVMPrintModuleToString(session->unit.module);
        /* The first two lines have the file's name, which a test's patterns must not match. */
        const char *start = strstr(text, "target datalayout");
        fputs(start ? start : text, stdout);
        LLVMDisposeMessage(text);
        return;
    }
    struct pass_state *state = kernel_state(session);
    const struct printer *printer = printers;
    while (printer->name && strcmp(printer->name, name) != 0)
        printer++;
    if (!state)
        return;
    if (printer->name)
        printer->print(state);
    else if (strcmp(name, "code") != 0)
        unit_fail(&session->unit, "there is no analysis '%s'; see --list", name);
    else if (!session->ran_all)
        unit_fail(&session->unit, "--print code needs --passes all");
    else
        print_code(session, state);
}

static void for_each_name(struct session *session, char *names,
                          void (*act)(struct session *session, const char *name))
{
    for (char *name; names && !session->unit.failed && (name = strtok_r(names, ",", &names));)
        act(session, name);
}

static int process(struct request *request)
{
    struct session session = {.request = request};
    struct buffer text = {0};
    unit_init(&session.unit);
    session.frontend =
        frontend_state(&request->job, &session.unit,
                       (struct pass_controls){.verify = true, .skip = request->skip});
    const char *ending = strrchr(request->file, '.');
    if (!file_read(request->file, &text))
        unit_fail(&session.unit, "%s cannot be read", request->file);
    else if (ending && strcmp(ending, ".cl") == 0)
        read_source(&session, buffer_bytes(&text));
    else
        read_ir(&session, buffer_bytes(&text));
    session.unit.failed |= !session.unit.module; /* Clang has logged why */
    if (request->fuse && !session.unit.failed &&
        !fuse_from_options(request->fuse, &request->key, &request->job, &session.unit,
                           session.frontend.controls))
        request->passes = request->print = NULL;

    for_each_name(&session, request->passes, run);
    for_each_name(&session, request->print, print);
    fputs(buffer_text(&session.unit.log), stderr);
    int status = session.lacks_toolchain ? EXIT_SKIPPED
                 : session.unit.failed   ? EXIT_FAILURE
                                         : EXIT_SUCCESS;
    compilation_finish(&session.compilation);
    unit_finish(&session.unit);
    buffer_finish(&session.bitcode);
    buffer_finish(&session.key);
    buffer_finish(&text);
    return status;
}

int main(int argc, char **argv)
{
    struct request request = {.target = "nvptx:sm_80", .print = (char[]){"ir"}, .job.kernel = "k"};
    int status = EXIT_SUCCESS;
    if (!parse(argc, argv, &request)) {
        fputs(usage, stderr);
        status = EXIT_USAGE;
    } else if (request.lists) {
        list(&request.job.target);
    } else {
        status = process(&request);
    }
    launch_facts_finish(&request.key.facts);
    return status;
}
