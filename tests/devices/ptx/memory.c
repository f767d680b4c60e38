/* Addresses, and the instructions that access memory. An access must be aligned to its size, and
 * lie within memory that the thread can reach. */
#include <string.h>

#include "base/checked.h"
#include "tests/devices/device.h"
#include "tests/devices/ptx/arithmetic.h"
#include "tests/devices/ptx/warp.h"

/* ---- Addresses ---- */

/* A generic address is a global one, or has its space in the top byte. Addresses in the other
 * spaces have 32 bits, whatever the size of the register. */
enum {
    SPACE_SHIFT = 56
};

uint64_t generic_address(enum space space, uint64_t address)
{
    if (space == SPACE_GENERIC || space == SPACE_GLOBAL)
        return address;
    return (uint64_t)space << SPACE_SHIFT | (uint32_t)address;
}

static enum space space_of(uint64_t generic)
{
    uint64_t tag = generic >> SPACE_SHIFT;
    return tag >= SPACE_SHARED && tag <= SPACE_PARAM ? tag : SPACE_GLOBAL;
}

uint64_t compute_on_address(const struct instruction *instruction, uint64_t address)
{
    if (instruction->opcode == OP_ISSPACEP)
        return space_of(address) == instruction->space;
    if (instruction->modifiers & MOD_TO)
        return address - generic_address(instruction->space, 0);
    return generic_address(instruction->space, address);
}

/* ---- Finding the bytes. These return NULL for a range that is out of bounds. ---- */

char *local_memory_of(const struct warp *warp, unsigned lane)
{
    return warp->local + lane * warp->group->module->local_bytes;
}

static char *within(char *memory, size_t limit, size_t offset, size_t size)
{
    return range_fits(offset, size, limit) ? memory + offset : NULL;
}

static char *find_bytes(const struct warp *warp, unsigned lane, uint64_t generic, size_t size)
{
    const struct group *group = warp->group;
    const struct ptx_module *module = group->module;
    enum space space = space_of(generic);
    uint64_t address = generic - generic_address(space, 0);
    if (space == SPACE_GLOBAL)
        return memory_is_reachable((void *)address, size, module->device)
                   ? memory_reach((void *)address)
                   : NULL;
    if (space == SPACE_CONST)
        return within(ITEMS(char, module->constants), module->constants.size, address, size);
    if (space == SPACE_SHARED && address >= DYNAMIC_SHARED_START)
        return within(group->dynamic_shared, group->launch->dynamic_shared_bytes,
                      address - DYNAMIC_SHARED_START, size);
    if (space == SPACE_SHARED)
        return within(group->shared, module->shared_bytes, address, size);
    if (space == SPACE_PARAM && address >= KERNEL_PARAMETERS_START)
        return within(group->parameters, module->parameter_bytes, address - KERNEL_PARAMETERS_START,
                      size);
    return within(local_memory_of(warp, lane), module->local_bytes, address, size);
}

/* ---- Accesses ---- */

static bool is_allowed_in(const struct instruction *instruction, enum space space)
{
    if (instruction->space != SPACE_GENERIC && instruction->space != space)
        return false;
    if (instruction->opcode == OP_ATOM)
        return space == SPACE_GLOBAL || space == SPACE_SHARED;
    return instruction->opcode == OP_LD || space != SPACE_CONST;
}

static char *reach(const struct warp *warp, const struct instruction *instruction,
                   const struct operand *place, unsigned lane, size_t size)
{
    uint64_t base = place->kind == OPERAND_REGISTER ? warp->registers[place->index][lane] : 0;
    uint64_t address = generic_address(instruction->space, base + place->number);
    if (address & (size - 1))
        instruction_fail(instruction, "misaligned address");
    if (!is_allowed_in(instruction, space_of(address)))
        instruction_fail(instruction, "an address in the wrong space");
    char *bytes = find_bytes(warp, lane, address, size);
    if (!bytes)
        instruction_fail(instruction, "an address out of bounds");
    return bytes;
}

static uint64_t load(const char *bytes, struct type type)
{
    uint64_t value = 0;
    memcpy(&value, bytes, type.bits / 8);
    return integer_value(value, type);
}

void run_load_or_store(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    bool stores = instruction->opcode == OP_ST;
    const struct operand *place = &instruction->operands[!stores];
    const struct operand *data = &instruction->operands[stores];
    const struct operand *parts = data->count ? data->parts : data;
    size_t part_count = size_max(data->count, 1), size = instruction->type.bits / 8;
    char *bytes[LANES];
    FOR_EACH_LANE (lane, lanes)
        bytes[lane] = reach(warp, instruction, place, lane, part_count * size);

    for (size_t i = 0; i < part_count; i++) {
        uint64_t scratch[LANES];
        const uint64_t *values = stores ? operand_read(warp, &parts[i], scratch) : NULL;
        FOR_EACH_LANE (lane, lanes) {
            if (stores)
                memcpy(bytes[lane] + i * size, &values[lane], size);
            else
                operand_write(warp, &parts[i], lane,
                              load(bytes[lane] + i * size, instruction->type));
        }
    }
}

/* `x.a` is what the memory held. */
static uint64_t atomic_result(const struct instruction *atom, struct sources x)
{
    struct instruction operation = {.opcode = atom->atomic, .type = atom->type, .text = atom->text};
    if (atom->atomic == OP_EXCH)
        return x.b;
    if (atom->atomic == OP_CAS)
        return integer_compare(atom->type, x.a, x.b) == EQUAL ? x.c : x.a;
    if (atom->type.kind == TYPE_SIGNED || atom->type.kind == TYPE_UNSIGNED)
        return integer_compute(&operation, x, &(bool){false});
    if (atom->type.kind == TYPE_REAL && atom->type.bits == 32 && atom->space != SPACE_SHARED)
        operation.modifiers = MOD_FTZ;
    return real_compute(&operation, x);
}

void run_atomic(struct warp *warp, const struct instruction *instruction, uint32_t lanes)
{
    uint64_t scratch[2][LANES];
    const uint64_t *b = operand_read(warp, &instruction->operands[2], scratch[0]);
    const uint64_t *c = operand_read(warp, &instruction->operands[3], scratch[1]);
    size_t size = instruction->type.bits / 8;
    FOR_EACH_LANE (lane, lanes) {
        char *bytes = reach(warp, instruction, &instruction->operands[1], lane, size);
        uint64_t old = load(bytes, instruction->type);
        uint64_t result = atomic_result(instruction, (struct sources){old, b[lane], c[lane], 0});
        memcpy(bytes, &result, size);
        operand_write(warp, &instruction->operands[0], lane, old);
    }
}
