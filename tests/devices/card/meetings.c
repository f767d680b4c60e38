/* Lanes that have parted come together again as early as the flow of the code allows. The compiler
 * orders the meetings of sub-groups on a CPU in the same way, so its turns are used. */
#include "tests/devices/card/meetings.h"

#include <limits.h>

#include "compiler/passes/lower/lower.h"
#include "compiler/workgroup/marks.h"
#include "tests/devices/card/waves.h"

bool meetings_add(struct unit *unit, LLVMValueRef kernel)
{
    LLVMTypeRef none = LLVMVoidTypeInContext(unit->context);
    LLVMValueRef meeting = NULL;
    FOR_EACH_INSTRUCTION(instruction, kernel)
    {
        if (ir_callee(instruction) && waves_is_exchange(ir_name(ir_callee(instruction))))
            meeting = ir_call(unit_before(unit, instruction), "_Z13tailorcl_meetv", none, NULL, 0);
        else if (ir_is(instruction, LLVMLoad) && ir_is_volatile(instruction))
            ir_call(unit_before(unit, instruction), WAVES_POLL, none, NULL, 0);
    }
    if (!meeting)
        return true;
    lower_meetings(&(struct pass_state){.unit = unit, .kernel = kernel}, ir_callee(meeting));
    FOR_EACH_INSTRUCTION(instruction, kernel)
    {
        if (mark_of(instruction) != MARK_BARRIER || barrier_turn(instruction) == UINT_MAX)
            continue;
        LLVMValueRef turn = ir_int32(unit->context, barrier_turn(instruction));
        ir_call(unit_before(unit, instruction), WAVES_MEET, none, &turn, 1);
        LLVMInstructionEraseFromParent(instruction);
    }
    return !unit->failed;
}
