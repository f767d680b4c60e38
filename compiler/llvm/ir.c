#include "compiler/llvm/ir.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

LLVMValueRef ir_first_instruction(LLVMValueRef function)
{
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_next_instruction(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_body_start(LLVMValueRef function)
{
    LLVMValueRef instruction = ir_first_instruction(function);
    while (ir_is(instruction, LLVMAlloca))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

LLVMValueRef ir_first_after_phis(LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (ir_is(first, LLVMPHI))
        first = LLVMGetNextInstruction(first);
    return first;
}

void ir_walk_on(struct walk *walk, LLVMValueRef at, bool forwards)
{
    LLVMValueRef next = forwards ? LLVMGetNextInstruction(at) : LLVMGetPreviousInstruction(at);
    if (next) {
        walk_add(walk, next);
    } else if (forwards) {
        for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++)
            walk_add(walk, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
    } else {
        FOR_EACH_USE (use, LLVMBasicBlockAsValue(LLVMGetInstructionParent(at)))
            walk_add(walk, LLVMGetUser(use));
    }
}

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

void ir_rename(LLVMValueRef value, const char *name)
{
    LLVMSetValueName2(value, name, strlen(name));
}

void ir_take_name(LLVMValueRef function, const char *name)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMValueRef namesake = LLVMGetNamedFunction(module, name);
    if (!namesake)
        namesake = LLVMGetNamedGlobal(module, name);
    if (namesake)
        ir_rename(namesake, "namesake");
    ir_rename(function, name);
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

LLVMContextRef ir_context(LLVMValueRef value)
{
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

bool ir_is(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMGetInstructionOpcode(value) == opcode;
}

bool ir_has_one_use(LLVMValueRef value)
{
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use);
}

bool ir_divides_integers(LLVMValueRef value)
{
    return ir_is(value, LLVMSDiv) || ir_is(value, LLVMUDiv) || ir_is(value, LLVMSRem) ||
           ir_is(value, LLVMURem);
}

LLVMValueRef ir_callee(LLVMValueRef value)
{
    return ir_is(value, LLVMCall) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

bool ir_calls(LLVMValueRef value, const char *name_prefix)
{
    LLVMValueRef callee = ir_callee(value);
    return callee && starts_with(ir_name(callee), name_prefix);
}

LLVMValueRef ir_address(LLVMValueRef instruction)
{
    if (ir_is(instruction, LLVMLoad))
        return LLVMGetOperand(instruction, 0);
    return ir_is(instruction, LLVMStore) ? LLVMGetOperand(instruction, 1) : NULL;
}

bool ir_is_plain_access(LLVMValueRef instruction)
{
    return ir_address(instruction) && !LLVMGetVolatile(instruction) &&
           LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

bool ir_is_volatile(LLVMValueRef instruction)
{
    if (LLVMIsAMemIntrinsic(instruction))
        return !LLVMIsNull(LLVMGetOperand(instruction, 3));
    return ir_address(instruction) && LLVMGetVolatile(instruction);
}

bool ir_is_atomic_update(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMAtomicRMW) || ir_is(instruction, LLVMAtomicCmpXchg);
}

LLVMTypeRef ir_access_type(LLVMValueRef access)
{
    return LLVMTypeOf(ir_is(access, LLVMStore) ? LLVMGetOperand(access, 0) : access);
}

LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef from)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == from)
            return LLVMGetIncomingValue(phi, i);
    return NULL;
}

unsigned ir_input_count(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMCall) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef replacement)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

bool ir_is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

enum address_space ir_space(LLVMValueRef pointer)
{
    return (enum address_space)LLVMGetPointerAddressSpace(ir_element(LLVMTypeOf(pointer)));
}

bool ir_is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

unsigned ir_lanes(LLVMTypeRef type)
{
    return ir_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef ir_element(LLVMTypeRef type)
{
    return ir_is_vector(type) ? LLVMGetElementType(type) : type;
}

bool ir_is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(ir_element(type)) == LLVMIntegerTypeKind;
}

bool ir_is_single(LLVMTypeRef type)
{
    return LLVMGetTypeKind(ir_element(type)) == LLVMFloatTypeKind;
}

unsigned ir_element_bits(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(ir_element(type))) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(ir_element(type));
    case LLVMHalfTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
        return 64;
    default:
        return 0;
    }
}

LLVMTypeRef ir_integers_like(LLVMTypeRef shape, unsigned bits)
{
    LLVMTypeRef element = LLVMIntTypeInContext(LLVMGetTypeContext(shape), bits);
    return ir_is_vector(shape) ? LLVMVectorType(element, ir_lanes(shape)) : element;
}

bool ir_holds_pointer(LLVMTypeRef type, unsigned spaces)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind: {
        unsigned space = LLVMGetPointerAddressSpace(type);
        return space < SPACE_COUNT && (spaces >> space & 1);
    }
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind:
        return ir_holds_pointer(LLVMGetElementType(type), spaces);
    case LLVMStructTypeKind:
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            if (ir_holds_pointer(LLVMStructGetTypeAtIndex(type, i), spaces))
                return true;
        return false;
    default:
        return false;
    }
}

LLVMValueRef ir_integer(LLVMTypeRef type, uint64_t value)
{
    LLVMValueRef scalar = LLVMConstInt(ir_element(type), value, false);
    if (!ir_is_vector(type))
        return scalar;
    unsigned count = ir_lanes(type);
    LLVMValueRef *lanes = allocate(count, sizeof *lanes);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = scalar;
    LLVMValueRef vector = LLVMConstVector(lanes, count);
    free(lanes);
    return vector;
}

LLVMValueRef ir_int32(LLVMContextRef context, uint32_t value)
{
    return LLVMConstInt(LLVMInt32TypeInContext(context), value, false);
}

unsigned ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                      uint64_t value)
{
    ir_remove_attribute(function, index, name);
    LLVMAddAttributeAtIndex(
        function, index,
        LLVMCreateEnumAttribute(ir_context(function), ir_attribute_kind(name), value));
}

void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
    unsigned kind = ir_attribute_kind(name);
    if (kind)
        LLVMRemoveEnumAttributeAtIndex(function, index, kind);
    else
        LLVMRemoveStringAttributeAtIndex(function, index, name, strlen(name));
}

LLVMTypeRef ir_byval_type(LLVMValueRef function, unsigned param)
{
    LLVMAttributeRef byval = ir_attribute(function, param + 1, "byval");
    return byval ? LLVMGetTypeAttributeValue(byval) : NULL;
}

unsigned ir_param_alignment(LLVMValueRef function, unsigned param)
{
    LLVMAttributeRef align = ir_attribute(function, param + 1, "align");
    return align ? LLVMGetEnumAttributeValue(align) : 1;
}

static unsigned metadata_kind(LLVMValueRef owner, const char *kind)
{
    return LLVMGetMDKindIDInContext(ir_context(owner), kind, strlen(kind));
}

LLVMValueRef ir_metadata(LLVMValueRef owner, const char *kind)
{
    unsigned id = metadata_kind(owner, kind);
    if (LLVMIsAInstruction(owner))
        return LLVMGetMetadata(owner, id);

    size_t count;
    LLVMValueRef node = NULL;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(owner, &count);
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == id)
            node = LLVMMetadataAsValue(ir_context(owner),
                                       LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

/* When LLVM wraps a node that holds just one constant as a value, it keeps only the constant. This
 * restores the node. */
static LLVMMetadataRef as_node(LLVMValueRef node)
{
    LLVMMetadataRef metadata = LLVMValueAsMetadata(node);
    if (LLVMGetMetadataKind(metadata) != LLVMConstantAsMetadataMetadataKind)
        return metadata;
    return LLVMMDNodeInContext2(ir_context(node), &metadata, 1);
}

void ir_set_metadata(LLVMValueRef owner, const char *kind, LLVMValueRef node)
{
    unsigned id = metadata_kind(owner, kind);
    if (LLVMIsAInstruction(owner))
        LLVMSetMetadata(owner, id, node);
    else if (node)
        LLVMGlobalSetMetadata(owner, id, as_node(node));
    else
        LLVMGlobalEraseMetadata(owner, id);
}

void ir_extend_metadata(LLVMValueRef owner, const char *kind, const LLVMValueRef *operands,
                        size_t count)
{
    LLVMValueRef old = ir_metadata(owner, kind);
    size_t old_count = old ? LLVMGetMDNodeNumOperands(old) : 0;
    LLVMValueRef *all = allocate(old_count + count, sizeof *all);
    if (old)
        LLVMGetMDNodeOperands(old, all);
    memcpy(all + old_count, operands, count * sizeof *all);
    ir_set_metadata(owner, kind, ir_node(ir_context(owner), all, old_count + count));
    free(all);
}

LLVMValueRef ir_node(LLVMContextRef context, const LLVMValueRef *operands, size_t count)
{
    LLVMMetadataRef *parts = allocate(count, sizeof *parts);
    for (size_t i = 0; i < count; i++)
        parts[i] = LLVMValueAsMetadata(operands[i]);
    LLVMMetadataRef node = LLVMMDNodeInContext2(context, parts, count);
    free(parts);
    return LLVMMetadataAsValue(context, node);
}

LLVMValueRef ir_text(LLVMContextRef context, const char *text)
{
    return LLVMMetadataAsValue(context, LLVMMDStringInContext2(context, text, strlen(text)));
}

static LLVMValueRef node_operand(LLVMValueRef node, unsigned index)
{
    return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

uint64_t ir_node_number(LLVMValueRef node, unsigned index)
{
    LLVMValueRef number = LLVMIsAConstantInt(node_operand(node, index));
    return number ? LLVMConstIntGetZExtValue(number) : 0;
}

const char *ir_node_text(LLVMValueRef node, unsigned index)
{
    unsigned length = 0;
    LLVMValueRef operand = node_operand(node, index);
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return length ? text : "";
}

static LLVMModuleRef module_of(LLVMBuilderRef builder)
{
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
}

LLVMValueRef ir_call_function(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *args,
                              unsigned count)
{
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef ir_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                     LLVMValueRef *args, unsigned count)
{
    LLVMValueRef function = LLVMGetNamedFunction(module_of(builder), name);
    if (!function) {
        LLVMTypeRef *types = allocate(count, sizeof *types);
        for (unsigned i = 0; i < count; i++)
            types[i] = LLVMTypeOf(args[i]);
        function = LLVMAddFunction(module_of(builder), name,
                                   LLVMFunctionType(result, types, count, false));
        free(types);
        if (starts_with(name, "llvm.") && !LLVMGetIntrinsicID(function))
            shim_report_missing_intrinsic(ir_context(function), name);
    }
    return ir_call_function(builder, function, args, count);
}

/* For an intrinsic that does not exist, ir_call() reports the error and leaves a valid call. */
LLVMValueRef ir_overloaded_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef *types,
                                     unsigned type_count, LLVMValueRef *args, unsigned count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id)
        return ir_call(builder, name, types[0], args, count);
    return ir_call_function(builder,
                            LLVMGetIntrinsicDeclaration(module_of(builder), id, types, type_count),
                            args, count);
}

LLVMValueRef ir_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *args,
                          unsigned count)
{
    return ir_overloaded_intrinsic(builder, name, (LLVMTypeRef[]){LLVMTypeOf(args[0])}, 1, args,
                                   count);
}

LLVMValueRef ir_byte_offset(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t offset)
{
    LLVMContextRef context = ir_context(pointer);
    LLVMValueRef index = ir_integer(LLVMInt64TypeInContext(context), offset);
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), pointer, &index, 1, "");
}

LLVMValueRef ir_broadcast(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
    if (LLVMTypeOf(value) == type)
        return value;
    LLVMValueRef first = ir_with_lane(builder, LLVMGetPoison(type), 0, value);
    return LLVMBuildShuffleVector(builder, first, LLVMGetPoison(type),
                                  LLVMConstNull(ir_integers_like(type, 32)), "");
}

LLVMValueRef ir_lane(LLVMBuilderRef builder, LLVMValueRef value, unsigned lane)
{
    if (!ir_is_vector(LLVMTypeOf(value)))
        return value;
    return LLVMBuildExtractElement(builder, value, ir_int32(ir_context(value), lane), "");
}

LLVMValueRef ir_with_lane(LLVMBuilderRef builder, LLVMValueRef whole, unsigned lane,
                          LLVMValueRef value)
{
    if (!ir_is_vector(LLVMTypeOf(whole)))
        return value;
    return LLVMBuildInsertElement(builder, whole, value, ir_int32(ir_context(value), lane), "");
}

LLVMValueRef ir_copy(LLVMBuilderRef builder, LLVMValueRef instruction, const LLVMValueRef *operands)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < ir_input_count(instruction); i++)
        LLVMSetOperand(copy, i, operands[i]);
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

LLVMValueRef ir_variable(LLVMBuilderRef builder, LLVMTypeRef type)
{
    LLVMBasicBlockRef entry =
        LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMBuilderRef early = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    LLVMPositionBuilder(early, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(early, type, "");
    LLVMDisposeBuilder(early);
    return variable;
}

uint64_t ir_allocated_bytes(LLVMTargetDataRef data, LLVMValueRef alloca)
{
    return LLVMABISizeOfType(data, LLVMGetAllocatedType(alloca)) *
           LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0));
}

LLVMValueRef ir_read(LLVMBuilderRef builder, LLVMValueRef variable)
{
    return LLVMBuildLoad2(builder, LLVMGetAllocatedType(variable), variable, "");
}

LLVMBasicBlockRef ir_new_block(LLVMBuilderRef builder)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    return LLVMAppendBasicBlockInContext(ir_context(function), function, "");
}

void ir_copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index)
{
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    LLVMAttributeRef *attributes = allocate(count, sizeof *attributes);
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++)
        LLVMAddAttributeAtIndex(to, index, attributes[i]);
    free(attributes);
}

LLVMValueRef ir_change_params(LLVMValueRef function, LLVMTypeRef *types, unsigned count)
{
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMValueRef changed = LLVMAddFunction(LLVMGetGlobalParent(function), "",
                                           LLVMFunctionType(result, types, count, false));
    shim_move_body(changed, function);
    LLVMSetFunctionCallConv(changed, LLVMGetFunctionCallConv(function));
    ir_copy_attributes(changed, function, IR_FUNCTION);
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef param = LLVMGetParam(function, i);
        if (LLVMTypeOf(param) == types[i]) {
            LLVMReplaceAllUsesWith(param, LLVMGetParam(changed, i));
            ir_copy_attributes(changed, function, i + 1);
        }
    }
    return changed;
}
