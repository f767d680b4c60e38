#include "devices/pocl/environment.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"

static const char *own_cache;

/* PoCL sets this one itself, to keep hwloc from loading a plug-in that would call OpenCL. It would
 * stay set, and take the plug-ins from the application's own hwloc and from its children. */
static const char plugins_variable[] = "HWLOC_PLUGINS_PATH";
static _Thread_local const char *plugins_value;

static int setenv_for_pocl(const char *name, const char *value, int overwrite)
{
    if (strcmp(name, plugins_variable) != 0)
        return setenv(name, value, overwrite);
    plugins_value = "/dev/null";
    return 0;
}

void pocl_environment_started(void)
{
    plugins_value = NULL;
}

static const char *getenv_for_pocl(const char *name)
{
    static const char *const fixed[][2] = {
        /* Our code never traps on a division, so PoCL needs no signal handlers. */
        {"POCL_SIGFPE_HANDLER", "0"},
        {"POCL_SIGUSR2_HANDLER", "0"},
        /* Either would have PoCL unpack a binary elsewhere, or not run it. */
        {"POCL_KERNEL_CACHE", "1"},
        {"POCL_OFFLINE_COMPILE", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcmp(name, fixed[i][0]) == 0)
            return fixed[i][1];
    if (plugins_value && strcmp(name, plugins_variable) == 0)
        return plugins_value;
    return own_cache && strcmp(name, "POCL_CACHE_DIR") == 0 ? own_cache : getenv(name);
}

char *pocl_environment_cache(bool *private)
{
    const char *named = own_cache ? own_cache : getenv("POCL_CACHE_DIR");
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    *private = own_cache != NULL;
    if (named)
        return strdup(named);
    if (xdg && *xdg)
        return string_format("%s/pocl/kcache", xdg);
    return home ? string_format("%s/.cache/pocl/kcache", home) : strdup("/tmp/pocl/kcache");
}

/* ---- Redirecting one import of a loaded library ---- */

struct patch {
    const struct link_map *library;
    uintptr_t locked_start, locked_end; /* the pages that were made read-only after loading */
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
}

static int find_locked_pages(struct dl_phdr_info *object, size_t size, void *data)
{
    struct patch *patch = data;
    (void)size;
    for (size_t i = 0; object->dlpi_addr == patch->library->l_addr && i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_GNU_RELRO) {
            patch->locked_start = page_of(object->dlpi_addr + segment->p_vaddr);
            patch->locked_end = page_of(object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        }
    }
    return 0;
}

static uintptr_t dynamic_value(const struct link_map *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The dynamic linker has relocated these on most processors, but not on all. */
static const void *dynamic_table(const struct link_map *library, Elf64_Sxword tag)
{
    uintptr_t value = dynamic_value(library, tag);
    return (const void *)(value && value < library->l_addr ? value + library->l_addr : value);
}

static bool write_slot(const struct patch *patch, uintptr_t slot, const void *function)
{
    bool locked = slot >= patch->locked_start && slot < patch->locked_end;
    if (locked && mprotect((void *)page_of(slot), 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    *(const void **)slot = function;
    if (locked)
        mprotect((void *)page_of(slot), 1, PROT_READ);
    return true;
}

static bool redirect(const struct link_map *library, const char *name, const void *function)
{
    static const Elf64_Sxword tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    struct patch patch = {.library = library};
    dl_iterate_phdr(find_locked_pages, &patch);
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    bool done = false;
    for (size_t t = 0; symbols && names && t < COUNT_OF(tables); t++) {
        const Elf64_Rela *relocations = dynamic_table(library, tables[t][0]);
        size_t count = relocations ? dynamic_value(library, tables[t][1]) / sizeof *relocations : 0;
        for (size_t i = 0; i < count; i++)
            if (strcmp(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name) == 0)
                done |= write_slot(&patch, library->l_addr + relocations[i].r_offset, function);
    }
    return done;
}

bool pocl_environment_install(void *library, const char *cache_folder)
{
    struct link_map *pocl, *hwloc;
    if (dlinfo(library, RTLD_DI_LINKMAP, &pocl) != 0 || !redirect(pocl, "getenv", getenv_for_pocl))
        return false;
    own_cache = cache_folder;
    const void *in_hwloc = dlsym(library, "hwloc_topology_init");
    if (in_hwloc && dladdr1(in_hwloc, &(Dl_info){0}, (void **)&hwloc, RTLD_DL_LINKMAP) &&
        redirect(hwloc, "getenv", getenv_for_pocl))
        redirect(pocl, "setenv", setenv_for_pocl);
    return true;
}
