#include "devices/pocl/import.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"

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

bool import_redirect(const struct link_map *library, const char *name, const void *function)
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
