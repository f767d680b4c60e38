/* The device's memory, which a mock shares with its card. */
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checked.h"
#include "tests/devices/device.h"

enum {
    PAGE = 64 << 10,
    GARBAGE = 0xcd,
    SPARE_FD = 10, /* above those that the card is given */
};

static const char memory_kind[] = "memory";

struct allocation {
    char *start;
    size_t size;
    enum memory_kind kind;
    int device;
};

static struct {
    int file;
    char *mirror; /* where the mock reaches what is at memory_base for the card */
    size_t end, used;
    void *allocations; /* a search tree */
} memory;

int fd_move_up(int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, SPARE_FD);
    DEMAND(moved >= 0);
    close(fd);
    return moved;
}

static void memory_open(void)
{
    if (memory.mirror)
        return;
    memory.file = fd_move_up(memfd_create("mock", MFD_CLOEXEC));
    DEMAND(ftruncate(memory.file, CARD_ADDRESSES) == 0);
    memory.mirror = mmap(NULL, CARD_ADDRESSES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                         memory.file, 0);
    DEMAND(memory.mirror != MAP_FAILED);
    DEMAND(mmap((void *)memory_base, CARD_ADDRESSES, PROT_NONE,
                MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, memory.file, 0) != MAP_FAILED);
}

int memory_file(void)
{
    memory_open();
    return memory.file;
}

static bool is_on_device(const void *address)
{
    return (uintptr_t)address - memory_base < CARD_ADDRESSES;
}

char *memory_reach(const void *address)
{
    return is_on_device(address) ? memory.mirror + ((uintptr_t)address - memory_base)
                                 : (char *)address;
}

static int compare_ranges(const void *first, const void *second)
{
    const struct allocation *a = first, *b = second;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static struct allocation *find_allocation(const void *address)
{
    struct allocation **found = tfind(&(struct allocation){.start = (char *)address, .size = 1},
                                      &memory.allocations, compare_ranges);
    return found ? *found : NULL;
}

static struct allocation *allocation_at(const void *address)
{
    struct allocation *allocation = find_allocation(address);
    if (!allocation)
        violation("%p is in no allocation, or in one that has been freed", address);
    return allocation;
}

size_t memory_available(void)
{
    return ((size_t)CARD_MEMORY_GIB << 30) - memory.used;
}

void *memory_allocate(size_t size, enum memory_kind kind, int device)
{
    DEMAND(size > 0);
    memory_open();
    if (size > memory_available() || size + 2 * PAGE > CARD_ADDRESSES - memory.end)
        return NULL;
    size_t gap = setting_number("MOCK_PACKED", 0) ? 0 : PAGE;
    struct allocation *allocation = handle_create(memory_kind, sizeof *allocation);
    *allocation = (struct allocation){(char *)memory_base + memory.end + gap, size, kind, device};
    DEMAND(tsearch(allocation, &memory.allocations, compare_ranges));
    memory.end += gap + size_align(size, PAGE);
    memory.used += size;
    count("allocations");
    memset(memory_reach(allocation->start), GARBAGE, size_min(size, PAGE));
    if (kind == MEMORY_MANAGED)
        count("managed allocations");
    if (kind != MEMORY_DEVICE)
        DEMAND(mprotect(allocation->start, size, PROT_READ | PROT_WRITE) == 0);
    return allocation->start;
}

void memory_free(void *address)
{
    struct allocation *allocation = allocation_at(address);
    DEMAND(allocation->start == address);
    if (allocation->kind != MEMORY_DEVICE)
        mprotect(address, allocation->size, PROT_NONE);
    madvise(memory_reach(address), size_align(allocation->size, PAGE), MADV_REMOVE);
    memory.used -= allocation->size;
    tdelete(allocation, &memory.allocations, compare_ranges);
    handle_destroy(allocation, memory_kind);
}

enum memory_kind memory_kind_of(const void *address, size_t size)
{
    if (!is_on_device(address))
        return MEMORY_FOREIGN;
    const struct allocation *allocation = allocation_at(address);
    DEMAND(range_fits((const char *)address - allocation->start, size, allocation->size));
    return allocation->kind;
}

void memory_check(const void *address, size_t size)
{
    memory_kind_of(address, size);
}

bool memory_is_reachable(const void *address, size_t size, int device)
{
    const struct allocation *allocation = find_allocation(address);
    return allocation && (allocation->kind == MEMORY_PINNED || allocation->device == device) &&
           range_fits((const char *)address - allocation->start, size, allocation->size);
}

size_t memory_size_of(const void *address)
{
    return allocation_at(address)->size;
}

int memory_device_of(const void *address)
{
    return allocation_at(address)->device;
}
