/* Finds the kernel's footprint, which devices/cpu_footprint.h describes. It changes no code.
 * Needs: an inlined kernel whose work-item functions are those that a struct cpu_call answers.
 * Safe because every use of a buffer that is not understood counts as one of the whole buffer, and
 * a kernel that reaches memory in any other way gets no footprint. Conditions are ignored, so it is
 * never smaller than what the kernel touches. */
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/summary.h"
#include "compiler/targets/cpu/cpu.h"
#include "compiler/workgroup/footprint.h"

enum {
    MOST_ACCESSES_OF_BUFFER = 9,
    NEIGHBOURLY_BYTES = 4096, /* accesses that differ by a smaller constant count as one */
};

struct accesses {
    struct {
        struct address address;
        int64_t end; /* what `address.constant` is for the first byte */
        bool writes;
    } at[MOST_ACCESSES_OF_BUFFER];
    unsigned count;
};

static bool add_access(struct accesses *list, LLVMTargetDataRef data, LLVMValueRef instruction)
{
    struct address address = address_of(data, ir_address(instruction), NEAR_REACH);
    int64_t end =
        address.constant + (int64_t)LLVMStoreSizeOfType(data, ir_access_type(instruction));
    bool writes = ir_is(instruction, LLVMStore);
    for (unsigned i = 0; i < list->count; i++) {
        struct address *known = &list->at[i].address;
        if (list->at[i].writes != writes || !addresses_match(known, &address) ||
            llabs(known->constant - address.constant) >= NEIGHBOURLY_BYTES)
            continue;
        known->constant = known->constant < address.constant ? known->constant : address.constant;
        list->at[i].end = list->at[i].end > end ? list->at[i].end : end;
        return true;
    }
    if (list->count == MOST_ACCESSES_OF_BUFFER)
        return false;
    list->at[list->count].address = address;
    list->at[list->count].end = end;
    list->at[list->count++].writes = writes;
    return true;
}

/* Returns false unless the pointer leads to nothing but plain loads and stores. */
static bool collect_accesses(LLVMTargetDataRef data, LLVMValueRef buffer, struct accesses *list)
{
    struct value_list all = {0};
    bool is_plain = footprint_list_accesses(buffer, &all);
    for (size_t i = 0; is_plain && i < all.count; i++)
        is_plain = add_access(list, data, all.items[i]);
    value_list_finish(&all);
    return is_plain;
}

/* Returns false, with `out` undefined, unless every access of the buffer has a formula. */
static bool describe_buffer(LLVMValueRef kernel, unsigned index, struct footprint_access *out,
                            unsigned *count)
{
    LLVMValueRef buffer = LLVMGetParam(kernel, index);
    LLVMTargetDataRef data = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
    struct accesses list = {0};
    if (!collect_accesses(data, buffer, &list))
        return false;
    for (unsigned i = 0; i < list.count; i++) {
        const struct address *address = &list.at[i].address;
        out[i] = (struct footprint_access){.argument = index,
                                           .writes = list.at[i].writes,
                                           .size = list.at[i].end - address->constant};
        if (!footprint_expand(buffer, address, cpu_call_offset, &out[i]))
            return false;
    }
    *count = list.count;
    return true;
}

void cpu_find_footprint(struct pass_state *state)
{
    if (state->communicates || state->hidden_pointers || state->hidden_constants || state->prints ||
        state->uses_variables)
        return;
    unsigned total = 0;
    for (unsigned i = 0; i < state->arg_count; i++) {
        LLVMValueRef param = LLVMGetParam(state->kernel, i);
        struct footprint_access accesses[MOST_ACCESSES_OF_BUFFER];
        unsigned count = 1;
        if (!footprint_is_buffer(param))
            continue;
        if (!describe_buffer(state->kernel, i, accesses, &count))
            accesses[0] = (struct footprint_access){.argument = i,
                                                    .writes = pointer_is_written_or_escapes(param)};
        if (total + count > FOOTPRINT_MOST_ACCESSES)
            return;
        memcpy(state->footprint + total, accesses, count * sizeof *accesses);
        total += count;
    }
    state->cpu_needs.access_count = total;
}
