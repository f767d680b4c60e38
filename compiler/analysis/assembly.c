#include "compiler/analysis/assembly.h"

#include <string.h>

#include "base/checked.h"

/* Those that read the carry flag, such as addc, are not among them: it outlasts a statement. */
static const char arithmetic[] =
    "abs add and bfe bfi bfind brev clz cnot copysign cos cvt div dp2a dp4a ex2 fma lg2 lop3 mad "
    "mad24 max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr "
    "sin slct sqrt sub tanh xor";

/* A register that is declared outside braces outlasts the statement too. */
static bool statement_computes(const char *statement, int depth)
{
    char mnemonic[16] = "";
    if (!*statement || *statement == ';')
        return true;
    if (starts_with(statement, ".reg"))
        return depth > 0;
    memcpy(mnemonic, statement, size_min(strcspn(statement, ". \t\n;"), sizeof mnemonic - 1));
    return list_has_word(arithmetic, mnemonic);
}

bool assembly_only_computes(LLVMValueRef call)
{
    /* A '%' may name a special register, such as the lane's number or the clock. */
    const char *text = shim_assembly_text(call);
    if (!text || !*text || strpbrk(text, "%[") || strstr(text, ".cc"))
        return false;
    int depth = 0;
    for (; *text; text += *text == ';') {
        for (; *text && strchr(" \t\n{}", *text) && depth >= 0; text++)
            depth += (*text == '{') - (*text == '}');
        if (depth < 0 || !statement_computes(text, depth))
            return false;
        text += strcspn(text, ";");
    }
    return depth == 0;
}
