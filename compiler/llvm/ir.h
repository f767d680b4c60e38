/* Shorthand for LLVM's C API. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "base/bytes.h"
#include "compiler/llvm/blocks.h"
#include "compiler/llvm/containers.h"

/* SPIR's numbering, which all stored IR uses. */
enum address_space {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_GENERIC,
    SPACE_COUNT,
};

/* The body of these loops may erase the current item. Items that it inserts next to that one are
 * not visited. */
#define FOR_EACH_(type, item, first, next)                                                    \
    for (type item = (first), item##_next = NULL; (item) && (item##_next = next(item), true); \
         (item) = item##_next)
#define FOR_EACH_FUNCTION(item, module) \
    FOR_EACH_(LLVMValueRef, item, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define FOR_EACH_GLOBAL(item, module) \
    FOR_EACH_(LLVMValueRef, item, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define FOR_EACH_INSTRUCTION(item, function) \
    FOR_EACH_(LLVMValueRef, item, ir_first_instruction(function), ir_next_instruction)
#define FOR_EACH_BLOCK(item, function) \
    FOR_EACH_(LLVMBasicBlockRef, item, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define FOR_EACH_IN_BLOCK(item, block) \
    FOR_EACH_(LLVMValueRef, item, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define FOR_EACH_USE(item, value) \
    FOR_EACH_(LLVMUseRef, item, LLVMGetFirstUse(value), LLVMGetNextUse)

LLVMValueRef ir_first_instruction(LLVMValueRef function);
LLVMValueRef ir_next_instruction(LLVMValueRef instruction);
/* Returns the first instruction of the entry block that is not an alloca. */
LLVMValueRef ir_body_start(LLVMValueRef function);
LLVMValueRef ir_first_after_phis(LLVMBasicBlockRef block);
/* Adds the instructions that may run right after this one, or right before it. */
void ir_walk_on(struct walk *walk, LLVMValueRef at, bool forwards);

const char *ir_name(LLVMValueRef value);
void ir_rename(LLVMValueRef value, const char *name);
/* Gives a function exactly that name, and another to whatever had it. */
void ir_take_name(LLVMValueRef function, const char *name);
bool starts_with(const char *text, const char *prefix);
LLVMContextRef ir_context(LLVMValueRef value);
bool ir_is(LLVMValueRef value, LLVMOpcode opcode);
bool ir_has_one_use(LLVMValueRef value);
/* Whether the value is a quotient or a remainder of integers, signed or not. */
bool ir_divides_integers(LLVMValueRef value);
/* The function that `value` calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef value);
bool ir_calls(LLVMValueRef value, const char *name_prefix);
/* The pointer of a load or a store; NULL for anything else. */
LLVMValueRef ir_address(LLVMValueRef instruction);
/* Whether it is a load or a store that is neither volatile nor atomic. */
bool ir_is_plain_access(LLVMValueRef instruction);
/* Whether it is a volatile load, store, or copy or fill of memory. */
bool ir_is_volatile(LLVMValueRef instruction);
/* Whether it is an atomic read-modify-write or compare-and-swap. Operand 0 is then the pointer. */
bool ir_is_atomic_update(LLVMValueRef instruction);
/* The type that a load or a store moves. */
LLVMTypeRef ir_access_type(LLVMValueRef access);
/* Returns the value that a phi takes from that predecessor, or NULL. */
LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef from);
/* Replaces all uses of an instruction and erases it. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef replacement);

/* Types. A scalar counts as a vector of one lane. */
bool ir_is_pointer(LLVMValueRef value);
enum address_space ir_space(LLVMValueRef pointer);
bool ir_is_vector(LLVMTypeRef type);
unsigned ir_lanes(LLVMTypeRef type);
LLVMTypeRef ir_element(LLVMTypeRef type);
bool ir_is_integer(LLVMTypeRef type);
bool ir_is_single(LLVMTypeRef type);
unsigned ir_element_bits(LLVMTypeRef type);
/* Integers of `bits` bits, in as many lanes as `shape` has. */
LLVMTypeRef ir_integers_like(LLVMTypeRef shape, unsigned bits);
/* Whether the type is or holds a pointer into one of `spaces`, a set of 1 << address_space. */
bool ir_holds_pointer(LLVMTypeRef type, unsigned spaces);

/* Returns a constant that has `value` in each lane. */
LLVMValueRef ir_integer(LLVMTypeRef type, uint64_t value);
LLVMValueRef ir_int32(LLVMContextRef context, uint32_t value);

/* Attributes of a function at an LLVMAttributeIndex; parameter i has index i + 1. */
#define IR_FUNCTION ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)
unsigned ir_attribute_kind(const char *name);
LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                      uint64_t value);
void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/* The struct that a parameter passes by value, or NULL. */
LLVMTypeRef ir_byval_type(LLVMValueRef function, unsigned param);
unsigned ir_param_alignment(LLVMValueRef function, unsigned param);

/* Metadata of an instruction, function or variable. Nodes are handled as values; NULL is none. */
LLVMValueRef ir_metadata(LLVMValueRef owner, const char *kind);
void ir_set_metadata(LLVMValueRef owner, const char *kind, LLVMValueRef node);
/* Gives the node of that kind more operands, or starts one. */
void ir_extend_metadata(LLVMValueRef owner, const char *kind, const LLVMValueRef *operands,
                        size_t count);
LLVMValueRef ir_node(LLVMContextRef context, const LLVMValueRef *operands, size_t count);
LLVMValueRef ir_text(LLVMContextRef context, const char *text);
uint64_t ir_node_number(LLVMValueRef node, unsigned index);
const char *ir_node_text(LLVMValueRef node, unsigned index);

/* Building. ir_call() declares the function if need be; ir_intrinsic() is for those that are
 * overloaded on the type of the first argument. An intrinsic that LLVM lacks fails the unit. */
LLVMValueRef ir_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                     LLVMValueRef *args, unsigned count);
LLVMValueRef ir_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *args,
                          unsigned count);
LLVMValueRef ir_overloaded_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                                     unsigned type_count, LLVMValueRef *args, unsigned count);
LLVMValueRef ir_byte_offset(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t offset);
/* Repeats a scalar to the type; a vector stays as it is. */
LLVMValueRef ir_broadcast(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type);
LLVMValueRef ir_lane(LLVMBuilderRef builder, LLVMValueRef value, unsigned lane);
LLVMValueRef ir_with_lane(LLVMBuilderRef builder, LLVMValueRef whole, unsigned lane,
                          LLVMValueRef value);

/* Inserts a copy of an instruction with other operands, or of a call with other arguments. */
LLVMValueRef ir_copy(LLVMBuilderRef builder, LLVMValueRef instruction,
                     const LLVMValueRef *operands);
/* Returns the number of an instruction's operands, not counting a call's callee. */
unsigned ir_input_count(LLVMValueRef instruction);
/* Adds an alloca at the start of the function that the builder is in. */
LLVMValueRef ir_variable(LLVMBuilderRef builder, LLVMTypeRef type);
/* Returns the size of an alloca whose number of elements is constant. */
uint64_t ir_allocated_bytes(LLVMTargetDataRef data, LLVMValueRef alloca);
/* Loads all of an alloca. */
LLVMValueRef ir_read(LLVMBuilderRef builder, LLVMValueRef variable);
/* Appends an empty block to the function that the builder is in. */
LLVMBasicBlockRef ir_new_block(LLVMBuilderRef builder);
LLVMValueRef ir_call_function(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *args,
                              unsigned count);

void ir_copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index);
/* Moves body, name, attributes and metadata to a new function with these parameters, and returns
 * it. Uses of parameters whose type stays are moved too. The caller replaces the others, then
 * deletes the old function. */
LLVMValueRef ir_change_params(LLVMValueRef function, LLVMTypeRef *types, unsigned count);
