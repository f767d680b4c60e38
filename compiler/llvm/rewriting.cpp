#include "compiler/llvm/rewriting.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/llvm/blocks.h"

using namespace llvm;

LLVMValueRef shim_clone_function(LLVMValueRef function)
{
    ValueToValueMapTy values;
    Function *copy = CloneFunction(unwrap<Function>(function), values);
    copy->setComdat(nullptr);
    copy->setLinkage(GlobalValue::InternalLinkage);
    return wrap(copy);
}

void shim_redirect_call(LLVMValueRef call, LLVMValueRef callee, LLVMValueRef *args)
{
    auto *instruction = unwrap<CallInst>(call);
    for (unsigned i = 0; i < instruction->arg_size(); i++) {
        if (instruction->getArgOperand(i)->getType() != unwrap(args[i])->getType()) {
            instruction->removeParamAttr(i, Attribute::NonNull);
            instruction->removeParamAttr(i, Attribute::Returned);
        }
        instruction->setArgOperand(i, unwrap(args[i]));
    }
    instruction->setCalledFunction(unwrap<Function>(callee));
}

void shim_lower_atomic(LLVMValueRef update)
{
    if (auto *swap = dyn_cast<AtomicCmpXchgInst>(unwrap(update)))
        lowerAtomicCmpXchgInst(swap);
    else
        lowerAtomicRMWInst(unwrap<AtomicRMWInst>(update));
}

void shim_expand_after_allocas(LLVMValueRef variable)
{
    shim_expand_constant_users(variable);
    SmallPtrSet<Function *, 8> functions;
    for (User *user : unwrap(variable)->users())
        if (auto *instruction = dyn_cast<Instruction>(user))
            functions.insert(instruction->getFunction());
    for (Function *function : functions) {
        Instruction *start = nullptr;
        for (Instruction &instruction : make_early_inc_range(function->front())) {
            auto *allocation = dyn_cast<AllocaInst>(&instruction);
            if (allocation && start && allocation->isStaticAlloca())
                allocation->moveBefore(start);
            else if (!allocation && !start)
                start = &instruction;
        }
    }
}

void shim_offset_pattern(LLVMValueRef instruction, int64_t *offset, uint64_t *stride)
{
    auto *address = unwrap<GetElementPtrInst>(instruction);
    MapVector<Value *, APInt> factors;
    APInt constant(64, 0);
    *stride = !address->collectOffset(address->getModule()->getDataLayout(), 64, factors, constant);
    *offset = constant.getSExtValue();
    for (const auto &factor : factors)
        *stride =
            APIntOps::GreatestCommonDivisor(APInt(64, *stride), factor.second.abs()).getZExtValue();
}

static FastMathFlags flagsFor(unsigned licences)
{
    FastMathFlags flags;
    flags.setAllowContract(licences & SHIM_CONTRACT);
    flags.setNoNaNs(licences & SHIM_FINITE);
    flags.setNoInfs(licences & SHIM_FINITE);
    flags.setNoSignedZeros(licences & SHIM_UNSIGNED_ZEROS);
    flags.setAllowReassoc(licences & SHIM_UNSAFE);
    flags.setAllowReciprocal(licences & SHIM_UNSAFE);
    flags.setApproxFunc(licences & SHIM_UNSAFE);
    return flags;
}

void shim_grant(LLVMValueRef instruction, unsigned licences)
{
    auto *operation = unwrap<Instruction>(instruction);
    if (isa<FPMathOperator>(operation))
        operation->setFastMathFlags(flagsFor(licences));
}

void shim_revoke(LLVMValueRef instruction, unsigned licences)
{
    auto *operation = unwrap<Instruction>(instruction);
    if (!isa<FPMathOperator>(operation))
        return;
    FastMathFlags flags = operation->getFastMathFlags();
    flags &= flagsFor(~licences);
    operation->copyFastMathFlags(flags);
}

void shim_repair_lines(LLVMModuleRef handle)
{
    Module &module = *unwrap(handle);
    if (!module.getNamedMetadata("llvm.dbg.cu"))
        return;
    for (Function &function : module) {
        DISubprogram *own = function.getSubprogram();
        for (Instruction &instruction : instructions(function)) {
            const DILocation *line = instruction.getDebugLoc().get();
            if (!line || line->getInlinedAtScope()->getSubprogram() != own)
                instruction.setDebugLoc(own ? DILocation::get(own->getContext(), 0, 0, own)
                                            : nullptr);
        }
    }
    if (verifyModule(module))
        StripDebugInfo(module);
}
