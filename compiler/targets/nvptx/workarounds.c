/* Workarounds for IR that LLVM 15 and 16 turn into wrong or slow PTX, and for PTX that NVIDIA's
 * assembler turns into wrong code. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "compiler/analysis/scopes.h"
#include "compiler/analysis/waiting.h"
#include "compiler/targets/nvptx/nvptx.h"

/* Marks a load that must stay volatile in PTX. */
static const char waiting_mark[] = "tailorcl.waiting";

/* LLVM turns a copy or fill of 128 bytes or more into a loop over single bytes, and a shorter one
 * into the widest accesses. */
static void split_block_operation(struct unit *unit, LLVMValueRef call)
{
    enum {
        PIECE = 64,
        LONGEST = 4096
    };
    LLVMValueRef length = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
    uint64_t size = length ? LLVMConstIntGetZExtValue(length) : 0;
    if (size <= PIECE || size > LONGEST)
        return;
    LLVMBuilderRef b = unit_before(unit, call);
    for (uint64_t at = 0; at < size; at += PIECE) {
        LLVMValueRef piece = LLVMInstructionClone(call);
        for (unsigned i = 0; i < 2; i++)
            if (ir_is_pointer(LLVMGetOperand(call, i)))
                LLVMSetOperand(piece, i, ir_byte_offset(b, LLVMGetOperand(call, i), at));
        LLVMSetOperand(piece, 2, ir_integer(LLVMTypeOf(length), size_min(PIECE, size - at)));
        LLVMInsertIntoBuilder(b, piece);
    }
    LLVMInstructionEraseFromParent(call);
}

/* LLVM takes the count of a rotation to be modulo the width, and drops any mask, but its PTX for 64
 * bits gives 0 for counts above 64. It also finds rotations in pairs of shifts. So counts get a
 * mask that it cannot see. */
static void mask_count(struct unit *unit, LLVMValueRef instruction, unsigned operand)
{
    LLVMValueRef counts = LLVMGetOperand(instruction, operand);
    LLVMTypeRef type = LLVMTypeOf(counts), word = LLVMInt32TypeInContext(unit->context);
    if (ir_element_bits(type) != 64 || LLVMIsAConstant(counts))
        return;
    LLVMBuilderRef b = unit_before(unit, instruction);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef count = LLVMBuildTrunc(b, ir_lane(b, counts, i), word, "");
        count = nvptx_build_assembly(b, "and.b32 $0, $1, 63;", "=r,r", &count, 1);
        result = ir_with_lane(b, result, i, LLVMBuildZExt(b, count, ir_element(type), ""));
    }
    LLVMSetOperand(instruction, operand, result);
}

/* Merged with a load, a conversion of 8 or 16 lanes aborts the code generator. */
static void convert_by_lanes(struct unit *unit, LLVMValueRef cast)
{
    LLVMBuilderRef b = unit_before(unit, cast);
    LLVMTypeRef type = LLVMTypeOf(cast);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef lane = ir_lane(b, LLVMGetOperand(cast, 0), i);
        result = ir_with_lane(b, result, i, LLVMBuildFPCast(b, lane, ir_element(type), ""));
    }
    ir_replace(cast, result);
}

/* Of private memory, only a generic load can be volatile, and LLVM does not leave it generic. */
static void load_by_assembly(struct unit *unit, LLVMValueRef load)
{
    unsigned bits = ir_element_bits(LLVMTypeOf(load));
    LLVMValueRef pointer = ir_address(load);
    LLVMTypeRef address = LLVMTypeOf(pointer), word = LLVMInt64TypeInContext(unit->context);
    LLVMTypeRef type = LLVMFunctionType(word, &address, 1, false);
    char text[32], constraints[] = "=l,l,~{memory}";
    snprintf(text, sizeof text, "ld.volatile.u%u $0, [$1];", bits);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         true, false, LLVMInlineAsmDialectATT, false);
    LLVMBuilderRef b = unit_before(unit, load);
    LLVMValueRef loaded = LLVMBuildTrunc(b, LLVMBuildCall2(b, type, code, &pointer, 1, ""),
                                         ir_integers_like(word, bits), "");
    ir_replace(load, LLVMBuildBitCast(b, loaded, LLVMTypeOf(load), ""));
}

/* LLVM leaves a volatile access generic, and that bypasses the cache. Tuned kernels have volatile
 * private variables in their loops, to save registers. */
static void address_as_private(struct unit *unit, LLVMValueRef access)
{
    enum {
        PTX_GENERIC = 0,
        PTX_PRIVATE = 5,
    };
    LLVMValueRef pointer = ir_address(access), origins[MAX_ORIGINS];
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) != PTX_GENERIC ||
        find_origins(pointer, origins) != 1 || !LLVMIsAAllocaInst(origins[0]))
        return;
    if (ir_metadata(access, waiting_mark) && !ir_is_vector(LLVMTypeOf(access)) &&
        ir_element_bits(LLVMTypeOf(access)) >= 8) {
        load_by_assembly(unit, access);
        return;
    }
    LLVMTypeRef type = LLVMPointerTypeInContext(unit->context, PTX_PRIVATE);
    LLVMSetOperand(access, ir_is(access, LLVMStore),
                   LLVMBuildAddrSpaceCast(unit_before(unit, access), pointer, type, ""));
}

/* LLVM turns a choice by `a && b` into two choices, as for a processor with one flag. The assembler
 * combines conditions for free. */
static void keep_condition_whole(struct unit *unit, LLVMValueRef select)
{
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    if (ir_element_bits(LLVMTypeOf(select)) != 1 && !ir_is_vector(LLVMTypeOf(condition)) &&
        (ir_is(condition, LLVMAnd) || ir_is(condition, LLVMOr) || ir_is(condition, LLVMSelect)))
        LLVMSetOperand(select, 0, LLVMBuildFreeze(unit_before(unit, select), condition, ""));
}

static void work_around(struct unit *unit, LLVMValueRef instruction)
{
    if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemSetInst(instruction))
        split_block_operation(unit, instruction);
    else if (ir_calls(instruction, "llvm.fshl.") || ir_calls(instruction, "llvm.fshr."))
        mask_count(unit, instruction, 2);
    else if (ir_address(instruction) && LLVMGetVolatile(instruction))
        address_as_private(unit, instruction);
    else if (ir_is(instruction, LLVMSelect))
        keep_condition_whole(unit, instruction);
    else if (ir_is(instruction, LLVMLShr))
        mask_count(unit, instruction, 1);
    else if ((ir_is(instruction, LLVMFPExt) || ir_is(instruction, LLVMFPTrunc)) &&
             ir_is_vector(LLVMTypeOf(instruction)))
        convert_by_lanes(unit, instruction);
}

void nvptx_work_around(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function)
        work_around(state->unit, instruction);
}

/* Where a card has no arithmetic on halves, LLVM computes an fma as a float and then rounds a
 * second time. The library's float is one that may be rounded again. */
void nvptx_widen_half_fma(struct pass_state *state, LLVMValueRef function)
{
    LLVMTypeRef real = LLVMFloatTypeInContext(state->unit->context);
    FOR_EACH_INSTRUCTION (instruction, function) {
        LLVMTypeRef type = LLVMTypeOf(instruction);
        if (!ir_calls(instruction, "llvm.fma.") || ir_element_bits(type) != 16)
            continue;
        LLVMBuilderRef b = unit_before(state->unit, instruction);
        LLVMValueRef result = LLVMGetPoison(type), args[3];
        for (unsigned i = 0; i < ir_lanes(type); i++) {
            for (unsigned a = 0; a < COUNT_OF(args); a++)
                args[a] =
                    LLVMBuildFPExt(b, ir_lane(b, LLVMGetOperand(instruction, a), i), real, "");
            LLVMValueRef wide = ir_call(b, "_Z15__fma_of_halvesfff", real, args, COUNT_OF(args));
            result = ir_with_lane(b, result, i, LLVMBuildFPTrunc(b, wide, ir_element(type), ""));
        }
        ir_replace(instruction, result);
    }
}

/* The assembler lets a spinning thread yield to the rest of its warp, which may hold the lock, only
 * if the loop branches on an atomic or volatile read. It does not follow values through memory. */
void nvptx_reveal_waiting(struct pass_state *state)
{
    struct value_list loads = {0};
    find_waiting_loads(state->kernel, &loads);
    for (size_t i = 0; i < loads.count; i++) {
        LLVMSetVolatile(loads.items[i], true);
        ir_set_metadata(loads.items[i], waiting_mark, ir_node(state->unit->context, NULL, 0));
    }
    value_list_finish(&loads);
}

/* Returns the end of the PTX token at `text`: a comment, a string, a word or another character. */
static const char *skip_token(const char *text)
{
    const char *end = text;
    if (starts_with(text, "//"))
        return strchrnul(text, '\n');
    if (starts_with(text, "/*") && (end = strstr(text + 2, "*/")))
        return end + 2;
    if (*text == '"' && (end = strchr(text + 1, '"')))
        return end + 1;
    for (end = text; isalnum((unsigned char)*end) || (*end && strchr("_$%.", *end));)
        end++;
    return end > text ? end : text + 1;
}

static bool is_high_product(const char *token, size_t length)
{
    static const char *const spellings[] = {"mul.hi.u32", "mul.hi.s32", "mul.u32.hi", "mul.s32.hi"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (length == strlen(spellings[i]) && starts_with(token, spellings[i]))
            return true;
    return false;
}

/* The assemblers of CUDA 12.9 and 13.0 fold a 32-bit mul.hi into each sum that uses it, and may
 * then take two of those sums for the same. They leave a mad.hi with 0 alone, and it costs no more.
 * This is done on the text, because divisions by constants become mul.hi only in the code
 * generator, and because the application's inline assembly may have one in any layout. */
void nvptx_work_around_text(const char *ptx, struct buffer *code)
{
    const char *copied = ptx;
    bool in_product = false;
    for (const char *token = ptx, *end; *token; token = end) {
        end = skip_token(token);
        bool starts = is_high_product(token, end - token);
        if (!starts && !(in_product && *token == ';'))
            continue;
        buffer_append(code, copied, token - copied);
        buffer_printf(code, starts ? "mad" : ", 0");
        copied = starts ? token + strlen("mul") : token;
        in_product = starts;
    }
    buffer_append(code, copied, strlen(copied));
}

/* If `sum` is x * y + y of 32 bits, returns x and stores y. Otherwise returns NULL. */
static LLVMValueRef other_factor(LLVMValueRef sum, LLVMValueRef *y)
{
    for (unsigned side = 0; ir_is(sum, LLVMAdd) && side < 2; side++) {
        LLVMValueRef product = LLVMGetOperand(sum, side);
        *y = LLVMGetOperand(sum, !side);
        if (!ir_is(product, LLVMMul) || ir_element_bits(LLVMTypeOf(sum)) != 32)
            continue;
        if (LLVMGetOperand(product, 0) == *y || LLVMGetOperand(product, 1) == *y)
            return LLVMGetOperand(product, LLVMGetOperand(product, 0) == *y);
    }
    return NULL;
}

static void pin_multiply_add(struct unit *unit, LLVMValueRef sum)
{
    LLVMBuilderRef b = unit_before(unit, sum);
    LLVMValueRef y = NULL, x = other_factor(sum, &y), result = LLVMGetPoison(LLVMTypeOf(sum));
    for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(sum)); i++) {
        LLVMValueRef args[] = {ir_lane(b, x, i), ir_lane(b, y, i)};
        result = ir_with_lane(
            b, result, i, nvptx_build_assembly(b, "mad.lo.s32 $0, $1, $2, $2;", "=r,r,r", args, 2));
    }
    ir_replace(sum, result);
}

/* LLVM factors x * y + y, which makes a chain of them half as long again, so the links of a chain
 * become assembly. A single one may be an index, and is left for LLVM to reason about. */
void nvptx_keep_multiply_adds(struct pass_state *state, LLVMValueRef function)
{
    struct value_list links = {0};
    FOR_EACH_INSTRUCTION (instruction, function) {
        LLVMValueRef y, unused, x = other_factor(instruction, &y);
        if (x && (other_factor(x, &unused) || other_factor(y, &unused)))
            value_list_add(&links, instruction);
    }
    for (size_t i = 0; i < links.count; i++)
        pin_multiply_add(state->unit, links.items[i]);
    value_list_finish(&links);
}
