/* What AMDGPU code is made with: LLVM's code generator, ROCm's device libraries and lld. The last
 * two are not ours, and are looked for on the machine. */
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compiler/llvm/filter.h"
#include "compiler/llvm/machine.h"
#include "compiler/targets/amdgpu/amdgpu.h"
#include "compiler/targets/generate.h"

enum {
    OLDEST_VERSION = 8000, /* earlier cards lack flat addressing of all memory, and HIP */
};

/* The processor is "gfx", a decimal number and two hexadecimal digits. Settings of the card may
 * follow, each as ":name+" or ":name-". */
static bool parse_name(struct amdgpu_toolchain *toolchain, const char *name)
{
    size_t length = strcspn(name, ":");
    if (!starts_with(name, "gfx") || length >= sizeof toolchain->processor)
        return false;
    memcpy(toolchain->processor, name, length);
    unsigned long digits = strtoul(name + strlen("gfx"), NULL, 16);
    unsigned major = (digits >> 12 & 0xf) * 10 + (digits >> 8 & 0xf);
    toolchain->version = major * 1000 + (digits >> 4 & 0xf) * 100 + (digits & 0xf);

    char *end = toolchain->features;
    end += sprintf(end, "+wavefrontsize%u", toolchain->wave);
    static const char *const settings[] = {":sramecc", ":xnack"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *found = strstr(name, settings[i]),
                   *sign = found ? found + strlen(settings[i]) : "";
        if (*sign == '+' || *sign == '-')
            end += sprintf(end, ",%c%s", *sign, settings[i] + 1);
    }
    return toolchain->version >= OLDEST_VERSION;
}

static LLVMTargetMachineRef create_machine(const char *processor, const char *features)
{
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    return LLVMCreateTargetMachine(LLVMGetTargetFromName("amdgcn"), AMDGPU_TRIPLE, processor,
                                   features, LLVMCodeGenLevelAggressive, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

static bool llvm_knows(const char *processor)
{
    LLVMTargetMachineRef machine = create_machine("", "");
    bool known = machine_knows_processor(machine, processor);
    LLVMDisposeTargetMachine(machine);
    return known;
}

static char *existing_file(int mode, char *path)
{
    if (path && access(path, mode) == 0)
        return path;
    free(path);
    return NULL;
}

/* Returns what is wrong with the folder's libraries, or NULL. */
static const char *judge_libraries(const char *folder, const char *processor)
{
    char *maths = existing_file(R_OK, string_format("%s/ocml.bc", folder));
    char *version = existing_file(
        R_OK, string_format("%s/oclc_isa_version_%s.bc", folder, processor + strlen("gfx")));
    const char *fault = !maths ? "there is no ocml.bc" : !version ? "too old for this card" : NULL;
    if (!fault) {
        struct unit trial;
        unit_init(&trial);
        trial.module = unit_read_library(&trial, maths);
        fault = trial.module ? NULL : "damaged, or made by a newer LLVM than ours";
        unit_finish(&trial);
    }
    free(version);
    free(maths);
    return fault;
}

static bool find_libraries(struct amdgpu_toolchain *toolchain, struct unit *unit,
                           const char *folders)
{
    struct buffer faults = {0};
    for (size_t length; *folders && !toolchain->libraries; folders += length + !!folders[length]) {
        length = strcspn(folders, ":");
        char *folder = memcpy(allocate(length + 1, 1), folders, length);
        const char *fault = judge_libraries(folder, toolchain->processor);
        if (fault) {
            buffer_printf(&faults, "\nnote: %s: %s", folder, fault);
            free(folder);
        } else {
            toolchain->libraries = folder;
        }
    }
    if (!toolchain->libraries)
        unit_fail(unit,
                  "code for %s needs ROCm's device libraries, made by LLVM %d or older: install "
                  "rocm-device-libs, or name their folder in HIP_DEVICE_LIB_PATH%s",
                  toolchain->processor, LLVM_VERSION_MAJOR, buffer_text(&faults));
    buffer_finish(&faults);
    return toolchain->libraries;
}

/* An older lld refuses the objects of our LLVM, or processors that it does not know. */
static bool is_recent_linker(const char *path)
{
    struct unit trial;
    struct buffer said = {0};
    unit_init(&trial);
    filter_run(&trial, "ld.lld", (const char *[]){path, "--version", NULL}, bytes_of_string(""),
               &said);
    const char *version = strstr(buffer_text(&said), "LLD ");
    bool is_recent = version && strtoul(version + strlen("LLD "), NULL, 10) >= LLVM_VERSION_MAJOR;
    buffer_finish(&said);
    unit_finish(&trial);
    return is_recent;
}

/* Prefers our LLVM's linker, then that of the ROCm which has the libraries, then the PATH's. */
static bool find_linker(struct amdgpu_toolchain *toolchain, struct unit *unit)
{
    const char *search = getenv("PATH");
    char *folders =
        string_format("%s/../../llvm/bin:%s", toolchain->libraries, search ? search : "/usr/bin");
    toolchain->linker = existing_file(X_OK, strdup(LLVM_BINDIR "/ld.lld"));
    for (char *rest = folders, *folder; !toolchain->linker && (folder = strsep(&rest, ":"));) {
        char *path =
            *folder == '/' ? existing_file(X_OK, string_format("%s/ld.lld", folder)) : NULL;
        if (path && is_recent_linker(path))
            toolchain->linker = path;
        else
            free(path);
    }
    free(folders);
    return toolchain->linker ||
           unit_fail(unit,
                     "code for %s needs the linker ld.lld, of LLVM %d or later: install lld-%d",
                     toolchain->processor, LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
}

bool amdgpu_toolchain_init(struct amdgpu_toolchain *toolchain, struct unit *unit,
                           const struct target *target)
{
    *toolchain = (struct amdgpu_toolchain){.wave = target->wave_sizes};
    if (!parse_name(toolchain, target->processor))
        return unit_fail(unit, "'%s' is no AMD processor of gfx801 or later", target->processor);
    if (!llvm_knows(toolchain->processor))
        return unit_fail(unit,
                         "LLVM %d does not know the processor %s: install a TailorCL that was "
                         "built with a newer one (-DTAILORCL_LLVM)",
                         LLVM_VERSION_MAJOR, toolchain->processor);
    return find_libraries(toolchain, unit, target->library) && find_linker(toolchain, unit);
}

void amdgpu_toolchain_finish(struct amdgpu_toolchain *toolchain)
{
    free(toolchain->libraries);
    free(toolchain->linker);
}

/* LLVM 15 and 16 take the version from an option, and later ones from the module. */
static void set_code_version(struct unit *unit, unsigned version)
{
    static const char flag[] = "amdhsa_code_object_version";
    LLVMValueRef number = ir_int32(unit->context, 100 * version);
    LLVMAddModuleFlag(unit->module, LLVMModuleFlagBehaviorOverride, flag, strlen(flag),
                      LLVMValueAsMetadata(number));
    unit_set_option(unit, "amdhsa-code-object-version", (char[]){(char)('0' + version), '\0'});
}

LLVMTargetMachineRef amdgpu_machine_create(const struct amdgpu_toolchain *toolchain,
                                           const struct target *target, struct unit *unit)
{
    set_code_version(unit, target->code_version);
    LLVMTargetMachineRef machine = create_machine(toolchain->processor, toolchain->features);
    retarget_module(unit->module, machine);
    return machine;
}
