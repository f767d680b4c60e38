/* This only guides the search, so it may be rough: a remainder is taken to grow like its dividend,
 * and a choice like the steeper of its values. */
#include "compiler/passes/tune/slopes.h"

#include <math.h>
#include <string.h>

#include "compiler/analysis/address.h"

/* A factor that is not known is most likely the length of a row. */
static const float usual_factor = 1024;

float slope_of(const struct slopes *slopes, LLVMValueRef value)
{
    uint32_t bits = (uint32_t)(uintptr_t)value_map_get(&slopes->by_value, value);
    float slope;
    memcpy(&slope, &bits, sizeof slope);
    return slope;
}

static float factor_of(LLVMValueRef value)
{
    return LLVMIsAConstantInt(value) && ir_element_bits(LLVMTypeOf(value)) <= 64
               ? fabsf((float)LLVMConstIntGetSExtValue(value))
               : usual_factor;
}

static float power_of(LLVMValueRef count)
{
    return LLVMIsAConstantInt(count) ? exp2f(fminf(factor_of(count), 32)) : usual_factor;
}

static float slope_of_address(const struct slopes *slopes, LLVMValueRef address)
{
    float slope = slope_of(slopes, LLVMGetOperand(address, 0));
    struct index_walk walk = index_walk_start(slopes->data, address);
    for (struct term term; index_walk_next(&walk, &term);)
        slope += slope_of(slopes, term.value) * (float)term.factor;
    return slope;
}

static float derive(const struct slopes *slopes, LLVMValueRef instruction)
{
    unsigned count = ir_input_count(instruction);
    LLVMValueRef x = count ? LLVMGetOperand(instruction, 0) : NULL;
    LLVMValueRef y = count > 1 ? LLVMGetOperand(instruction, 1) : NULL;
    float slope = 0;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMICmp:
        return 0;
    case LLVMGetElementPtr:
        return ir_is_pointer(instruction) ? slope_of_address(slopes, instruction) : 0;
    case LLVMAdd:
    case LLVMOr:
        return slope_of(slopes, x) + slope_of(slopes, y);
    case LLVMMul:
        return slope_of(slopes, x) * factor_of(y) + slope_of(slopes, y) * factor_of(x);
    case LLVMShl:
        return slope_of(slopes, x) * power_of(y);
    case LLVMLShr:
    case LLVMAShr:
        return slope_of(slopes, x) / power_of(y);
    case LLVMUDiv:
    case LLVMSDiv:
        return slope_of(slopes, x) / fmaxf(factor_of(y), 1);
    default:
        for (unsigned i = 0; i < count; i++)
            slope = fmaxf(slope, slope_of(slopes, LLVMGetOperand(instruction, i)));
        return slope;
    }
}

void slopes_init(struct slopes *slopes, const struct dependence *d, unsigned source)
{
    *slopes = (struct slopes){.data = LLVMGetModuleDataLayout(LLVMGetGlobalParent(d->function))};
    for (size_t i = 0; i < d->block_count; i++) {
        FOR_EACH_IN_BLOCK (instruction, d->blocks[i]) {
            float slope = source_of(instruction) == source ? 1 : derive(slopes, instruction);
            uint32_t bits;
            memcpy(&bits, &slope, sizeof bits);
            if (bits)
                value_map_put(&slopes->by_value, instruction, (void *)(uintptr_t)bits);
        }
    }
}

void slopes_finish(struct slopes *slopes)
{
    value_map_finish(&slopes->by_value);
}
