/* Keeps in registers what a work-item has stored in a buffer. Each place that it touches gets a
 * private cell, and a flag that says whether it has written there. A load takes the cell if so, and
 * reads the buffer otherwise. A store that is dead then goes to the cell alone.
 * Safe because a buffer gets cells only if no two work-items touch the same byte of it, and any two
 * accesses of one work-item are to the same bytes or to none in common. */
#include <stdlib.h>

#include "compiler/fusion/fusion.h"

enum {
    CELL_ALIGNMENT = 128 /* that of the largest type */
};

struct cell {
    LLVMValueRef value, is_set; /* allocas */
};

static bool is_same_place(const struct access *a, const struct access *b)
{
    return a->binding.param == b->binding.param && a->steps[ID_NONE] == b->steps[ID_NONE] &&
           a->size == b->size;
}

static bool are_compatible(const struct fusion *fusion, const struct access *a,
                           const struct access *b)
{
    int64_t distance = (int64_t)b->steps[ID_NONE] - a->steps[ID_NONE];
    return !accesses_may_meet(fusion, a, b) &&
           (is_same_place(a, b) || distance >= a->size || -distance >= b->size);
}

static bool deserves_cells(const struct fusion *fusion, unsigned param)
{
    size_t count;
    const struct access *all = fusion_accesses(fusion, &count);
    bool is_written = false;
    for (const struct access *a = all; a < all + count; a++) {
        if (a->binding.param != param)
            continue;
        is_written |= a->writes;
        for (const struct access *b = all; b <= a; b++)
            if (b->binding.param == param && !are_compatible(fusion, a, b))
                return false;
    }
    return is_written;
}

static struct cell cell_create(struct unit *unit, LLVMValueRef kernel, LLVMTypeRef type)
{
    LLVMTypeRef flag = LLVMInt1TypeInContext(unit->context);
    LLVMBuilderRef b = unit_before(unit, ir_body_start(kernel));
    struct cell cell = {LLVMBuildAlloca(b, type, ""), LLVMBuildAlloca(b, flag, "")};
    LLVMSetAlignment(cell.value, CELL_ALIGNMENT);
    LLVMBuildStore(b, LLVMConstNull(flag), cell.is_set);
    return cell;
}

static void use_cell(struct unit *unit, const struct access *access, struct cell cell)
{
    LLVMValueRef instruction = access->instruction;
    LLVMBuilderRef b = unit_before(unit, instruction);
    if (access->writes) {
        LLVMBuildStore(b, LLVMGetOperand(instruction, 0), cell.value);
        LLVMBuildStore(b, ir_integer(LLVMGetAllocatedType(cell.is_set), 1), cell.is_set);
        if (access->binding.is_dead)
            LLVMInstructionEraseFromParent(instruction);
        return;
    }
    LLVMValueRef address = ir_address(instruction);
    LLVMValueRef end = shim_if_then(LLVMBuildNot(b, ir_read(b, cell.is_set), ""), instruction);
    LLVMBuildStore(b, ir_copy(unit_before(unit, end), instruction, &address), cell.value);
    ir_replace(instruction, LLVMBuildLoad2(unit_before(unit, instruction), LLVMTypeOf(instruction),
                                           cell.value, ""));
}

/* Whether the value is an integer, or a real that is computed from one. */
static bool may_have_overflowed(LLVMValueRef value)
{
    struct walk parts = {0};
    bool may = ir_is_integer(LLVMTypeOf(value));
    walk_add(&parts, value);
    for (LLVMValueRef part; !may && (part = walk_next(&parts));) {
        if (!LLVMIsAInstruction(part) || ir_is(part, LLVMLoad))
            continue;
        may = LLVMIsACastInst(part) && ir_is_integer(LLVMTypeOf(LLVMGetOperand(part, 0)));
        for (unsigned i = 0; i < ir_input_count(part); i++)
            walk_add(&parts, LLVMGetOperand(part, i));
    }
    walk_finish(&parts);
    return may;
}

/* Between launches, the result of an overflow is just its bits. Without this, LLVM would assume in
 * a later member that there has been none. */
static void freeze_stored_values(struct unit *unit, LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION (store, kernel) {
        if (ir_is(store, LLVMStore) && ir_space(ir_address(store)) == SPACE_GLOBAL &&
            may_have_overflowed(LLVMGetOperand(store, 0)))
            LLVMSetOperand(store, 0,
                           LLVMBuildFreeze(unit_before(unit, store), LLVMGetOperand(store, 0), ""));
    }
}

void fusion_forward_stores(const struct fusion *fusion, LLVMValueRef kernel)
{
    struct unit *unit = fusion->unit;
    size_t count;
    const struct access *all = fusion_accesses(fusion, &count);
    struct cell *cells = allocate(count, sizeof *cells);
    freeze_stored_values(unit, kernel);
    for (unsigned param = 0; param < LLVMCountParams(kernel); param++) {
        if (ir_is_pointer(LLVMGetParam(kernel, param)))
            ir_add_attribute(kernel, param + 1, "noalias", 0);
        if (!deserves_cells(fusion, param))
            continue;
        for (size_t i = 0; i < count; i++) {
            size_t first = 0;
            if (all[i].binding.param != param)
                continue;
            while (!is_same_place(&all[first], &all[i]))
                first++;
            if (first == i)
                cells[i] = cell_create(unit, kernel, ir_access_type(all[i].instruction));
            use_cell(unit, &all[i], cells[first]);
        }
    }
    free(cells);
    /* Members that test the same bound become one run of code, in which flags are constants, and
     * stores that a later member repeats are dead. */
    unit_run_passes(unit,
                    "function(sroa,early-cse<memssa>,simplifycfg,gvn<no-pre>,jump-threading,"
                    "simplifycfg,gvn<no-pre>,dse,adce)",
                    NULL);
}
