/* Adds the calls by which the card knows which lanes of a wave are active: see waves.h. */
#pragma once

#include "compiler/llvm/module.h"

bool meetings_add(struct unit *unit, LLVMValueRef kernel);
