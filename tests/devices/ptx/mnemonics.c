/* The instructions that the interpreter knows, and what their suffixes mean. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "tests/devices/ptx/code.h"

#define ROUNDING "rn rz rm rp ftz "
#define SPACES "global shared local const param "
#define ORDERING "relaxed acquire release acq_rel cta gpu sys "

/* An instruction takes types, and only those other suffixes that are listed here. One that is in no
 * table below changes nothing in an interpreter that is exact and has no caches. */
static const struct mnemonic {
    const char *name;
    enum opcode opcode;
    const char *suffixes;
} mnemonics[] = {
    {"bra", OP_BRA, "uni"},
    {"call", OP_CALL, "uni"},
    {"ret", OP_RET, "uni"},
    {"exit", OP_EXIT, ""},
    {"trap", OP_TRAP, ""},
    {"bar", OP_BAR, "sync warp"},
    {"barrier", OP_BAR, "sync aligned"},
    {"membar", OP_FENCE, "cta gl sys"},
    {"fence", OP_FENCE, ORDERING "sc"},
    {"activemask", OP_ACTIVEMASK, ""},
    {"shfl", OP_SHFL, "sync idx"},
    {"vote", OP_VOTE, "sync ballot"},
    {"ld", OP_LD, SPACES ORDERING "volatile nc v2 v4"},
    {"ldu", OP_LD, "global v2 v4"},
    {"st", OP_ST, SPACES ORDERING "volatile v2 v4"},
    {"atom", OP_ATOM, ORDERING "global shared add min max and or xor cas exch noftz"},
    {"cvta", OP_CVTA, "global shared local const to"},
    {"isspacep", OP_ISSPACEP, "global shared local const"},
    {"mov", OP_MOV, ""},
    {"selp", OP_SELP, ""},
    {"setp", OP_SETP, "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan ftz"},
    {"cvt", OP_CVT, ROUNDING "rni rzi rmi rpi sat"},
    {"add", OP_ADD, ROUNDING "cc"},
    {"sub", OP_SUB, ROUNDING "cc"},
    {"mul", OP_MUL, ROUNDING "lo hi wide"},
    {"mad", OP_MAD, ROUNDING "lo hi wide cc"},
    {"div", OP_DIV, ROUNDING "approx full"},
    {"abs", OP_ABS, "ftz"},
    {"sad", OP_SAD, ""},
    {"neg", OP_NEG, "ftz"},
    {"min", OP_MIN, "ftz NaN"},
    {"max", OP_MAX, "ftz NaN"},
    {"addc", OP_ADDC, "cc"},
    {"subc", OP_SUBC, "cc"},
    {"madc", OP_MADC, "lo hi cc"},
    {"mul24", OP_MUL24, "lo"},
    {"mad24", OP_MAD24, "lo"},
    {"rem", OP_REM, ""},
    {"and", OP_AND, ""},
    {"or", OP_OR, ""},
    {"xor", OP_XOR, ""},
    {"not", OP_NOT, ""},
    {"lop3", OP_LOP3, ""},
    {"shl", OP_SHL, ""},
    {"shr", OP_SHR, ""},
    {"shf", OP_SHF, "l r wrap clamp"},
    {"popc", OP_POPC, ""},
    {"clz", OP_CLZ, ""},
    {"brev", OP_BREV, ""},
    {"bfe", OP_BFE, ""},
    {"bfi", OP_BFI, ""},
    {"prmt", OP_PRMT, ""},
    {"fma", OP_FMA, ROUNDING "sat"},
    {"copysign", OP_COPYSIGN, ""},
    {"sqrt", OP_SQRT, ROUNDING "approx"},
    {"rsqrt", OP_RSQRT, "approx ftz"},
    {"rcp", OP_RCP, ROUNDING "approx"},
    {"ex2", OP_EX2, "approx ftz"},
    {"lg2", OP_LG2, "approx ftz"},
    {"sin", OP_SIN, "approx ftz"},
    {"cos", OP_COS, "approx ftz"},
};

/* A table of these ends with zeros. */
struct meaning {
    const char *words;
    int value;
};

/* clang-format off */
static const struct meaning spaces[] = {
    {"global", SPACE_GLOBAL}, {"shared", SPACE_SHARED}, {"local", SPACE_LOCAL},
    {"const", SPACE_CONST}, {"param", SPACE_PARAM}, {0},
};

static const struct meaning modifiers[] = {
    {"hi", MOD_HI}, {"wide", MOD_WIDE}, {"cc", MOD_CC}, {"sat", MOD_SAT}, {"ftz", MOD_FTZ},
    {"NaN", MOD_NAN}, {"to", MOD_TO}, {"warp", MOD_WARP}, {"l", MOD_LEFT}, {"clamp", MOD_CLAMP},
    {"rni rzi rmi rpi", MOD_INTEGRAL}, {0},
};

static const struct meaning roundings[] = {
    {"rz rzi", FE_TOWARDZERO}, {"rm rmi", FE_DOWNWARD}, {"rp rpi", FE_UPWARD}, {0},
};

static const struct meaning comparisons[] = {
    {"eq equ le ls leu ge hs geu num", EQUAL},
    {"ne neu lt lo ltu le ls leu num", LESS},
    {"ne neu gt hi gtu ge hs geu num", GREATER},
    {"equ neu ltu leu gtu geu nan", UNORDERED},
    {0},
};

static const struct meaning atomics[] = {
    {"add", OP_ADD}, {"min", OP_MIN}, {"max", OP_MAX}, {"and", OP_AND}, {"or", OP_OR},
    {"xor", OP_XOR}, {"cas", OP_CAS}, {"exch", OP_EXCH}, {0},
};
/* clang-format on */

/* Returns the value of the first row that has the word, or else `otherwise`. */
static int meaning_of(const struct meaning *table, const char *word, int otherwise)
{
    for (; table->words; table++)
        if (list_has_word(table->words, word))
            return table->value;
    return otherwise;
}

static unsigned comparison_named(const char *name)
{
    unsigned orders = 0;
    for (const struct meaning *row = comparisons; row->words; row++)
        orders |= list_has_word(row->words, name) ? row->value : 0;
    return orders;
}

enum space space_named(const char *name)
{
    return meaning_of(spaces, name, SPACE_GENERIC);
}

struct type type_named(const char *name)
{
    if (strcmp(name, "pred") == 0)
        return (struct type){TYPE_UNSIGNED, 1};
    if (strcmp(name, "f16x2") == 0)
        return (struct type){TYPE_HALF_PAIR, 32};
    if (!list_has_word("b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f16 f32 f64", name))
        return (struct type){0};
    return (struct type){*name == 'f'   ? TYPE_REAL
                         : *name == 's' ? TYPE_SIGNED
                                        : TYPE_UNSIGNED,
                         strtoul(name + 1, NULL, 10)};
}

void instruction_fail(const struct instruction *instruction, const char *reason)
{
    violation("PTX: %s: %.*s", reason, (int)strcspn(instruction->text, ";"), instruction->text);
}

static void add_suffix(struct instruction *instruction, const char *suffix)
{
    instruction->space = meaning_of(spaces, suffix, instruction->space);
    instruction->rounding = meaning_of(roundings, suffix, instruction->rounding);
    instruction->atomic = meaning_of(atomics, suffix, instruction->atomic);
    instruction->modifiers |= meaning_of(modifiers, suffix, 0);
    instruction->comparison |= comparison_named(suffix);
}

void instruction_decode(struct instruction *instruction, struct word mnemonic)
{
    char *rest = mnemonic.text;
    const char *name = strsep(&rest, ".");
    const struct mnemonic *known = mnemonics;
    while (strcmp(known->name, name) != 0)
        if (++known == mnemonics + COUNT_OF(mnemonics))
            instruction_fail(instruction, "unknown instruction");

    instruction->opcode = known->opcode;
    instruction->rounding = FE_TONEAREST;
    for (const char *suffix; (suffix = strsep(&rest, "."));) {
        struct type type = type_named(suffix);
        if (type.kind)
            *(instruction->type.kind ? &instruction->source_type : &instruction->type) = type;
        else if (list_has_word(known->suffixes, suffix))
            add_suffix(instruction, suffix);
        else
            instruction_fail(instruction, "unknown form of an instruction");
    }
}
