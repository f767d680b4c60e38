/* A parsed module. OpenCL has no recursion, so every register and every variable of every function
 * has one fixed place, and a call needs no frame. */
#pragma once

#include "tests/devices/mock.h"
#include "tests/devices/ptx/ptx.h"

enum {
    MAX_OPERANDS = 5,
    MAX_WORD = 256,
    /* These addresses lie far from the other variables of their spaces, so that an access that
     * overruns those is seen. */
    DYNAMIC_SHARED_START = 1 << 20,
    KERNEL_PARAMETERS_START = 1 << 30,
};

struct word {
    char text[MAX_WORD];
};

enum space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONST,
    SPACE_PARAM, /* those of functions are in local memory */
};

struct type {
    enum {
        TYPE_NONE,
        TYPE_UNSIGNED, /* also untyped bits, and predicates */
        TYPE_SIGNED,
        TYPE_REAL,
        TYPE_HALF_PAIR,
    } kind;
    unsigned bits;
};

/* clang-format off */
enum opcode {
    OP_BRA, OP_CALL, OP_RET, OP_EXIT, OP_TRAP, OP_BAR, OP_FENCE,
    OP_ACTIVEMASK, OP_SHFL, OP_VOTE,
    OP_LD, OP_ST, OP_ATOM, OP_CVTA, OP_ISSPACEP,
    OP_MOV, OP_SELP, OP_SETP, OP_CVT,
    OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_DIV, OP_ABS, OP_SAD, OP_NEG, OP_MIN, OP_MAX,
    OP_ADDC, OP_SUBC, OP_MADC, OP_MUL24, OP_MAD24, OP_REM,
    OP_AND, OP_OR, OP_XOR, OP_NOT, OP_LOP3, OP_SHL, OP_SHR, OP_SHF,
    OP_POPC, OP_CLZ, OP_BREV, OP_BFE, OP_BFI, OP_PRMT,
    OP_FMA, OP_COPYSIGN, OP_SQRT, OP_RSQRT, OP_RCP, OP_EX2, OP_LG2, OP_SIN, OP_COS,
    OP_CAS, OP_EXCH, /* only as what an atom does */
};
/* clang-format on */

enum modifier {
    MOD_HI = 1 << 0,
    MOD_WIDE = 1 << 1,
    MOD_CC = 1 << 2,
    MOD_SAT = 1 << 3,
    MOD_FTZ = 1 << 4,
    MOD_NAN = 1 << 5,
    MOD_TO = 1 << 6,
    MOD_WARP = 1 << 7,
    MOD_LEFT = 1 << 8,
    MOD_CLAMP = 1 << 9,
    MOD_INTEGRAL = 1 << 10, /* rounds to a whole number */
};

/* How two values compare. A comparison is the set of those for which it is true. */
enum order {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
};

/* The first four have three dimensions. */
enum special {
    SPECIAL_TID,
    SPECIAL_NTID,
    SPECIAL_CTAID,
    SPECIAL_NCTAID,
    SPECIAL_LANEID,
    SPECIAL_DYNAMIC_SMEM_SIZE,
};

struct operand {
    enum {
        OPERAND_NUMBER, /* also the address of a variable */
        OPERAND_REGISTER,
        OPERAND_SPECIAL,
        OPERAND_LIST,
        OPERAND_SINK,
    } kind;
    unsigned index;  /* of the register, or an enum special */
    uint64_t number; /* for a register, the offset of an address; for a special, the dimension */
    unsigned count;
    struct operand *parts; /* of a list; owned */
};

struct instruction {
    enum opcode opcode;
    enum opcode atomic; /* what an atom does */
    struct type type, source_type;
    enum space space;
    unsigned modifiers, comparison;
    int rounding; /* as in fenv.h */

    bool is_guarded, guard_is_negated;
    unsigned guard;
    /* The destination comes first. A call has two lists: its results and its arguments. */
    struct operand operands[MAX_OPERANDS];
    unsigned operand_count;

    unsigned target; /* the instruction that a branch leads to, or the function that is called */
    unsigned rejoin; /* where the lanes that a branch parts meet again */
    const char *text;
};

struct variable {
    uint64_t address;
    size_t size;
};

struct function {
    struct word name;
    struct buffer results, parameters; /* of struct variable */
    struct buffer code;                /* of struct instruction; empty if only declared */
};

struct symbol {
    struct word name;
    unsigned registers; /* n, for the numbered registers that `name<n>` declares */
    struct operand value;
    enum space space;
    size_t size;
};

struct ptx_module {
    char *text;
    int device;
    bool schedules_lanes;    /* its target has compute capability 7.0 */
    struct buffer functions; /* of struct function */
    struct buffer symbols;   /* of struct symbol; the innermost scope is last */
    struct buffer constants;
    unsigned kernel, register_count;
    size_t shared_bytes, local_bytes, parameter_bytes;
    uint32_t required_group[3], max_group_items; /* 0 where the kernel sets none */
};

/* A buffer as an array. */
#define ITEMS(type, buffer) ((type *)(buffer).data)
#define ITEM_COUNT(type, buffer) ((buffer).size / sizeof(type))
#define APPEND(type, buffer, ...)                                      \
    do {                                                               \
        buffer_append(&(buffer), (type[]){__VA_ARGS__}, sizeof(type)); \
        DEMAND(!(buffer).failed);                                      \
    } while (0)

/* ---- mnemonics.c ---- */

/* These take a name without its dot, and return zeros for any other word. */
struct type type_named(const char *name);
enum space space_named(const char *name);
/* Fills in what a mnemonic such as "ld.global.v2.u32" says. */
void instruction_decode(struct instruction *instruction, struct word mnemonic);
/* A violation that quotes the instruction. */
__attribute__((noreturn)) void instruction_fail(const struct instruction *instruction,
                                                const char *reason);

/* ---- flow.c ---- */

/* Sets each instruction's `rejoin`. The index `count` stands for the function's end. */
void find_rejoins(struct instruction *code, unsigned count);
