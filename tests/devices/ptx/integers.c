/* Arithmetic and logic on integers and predicates. */
#include "base/checked.h"
#include "tests/devices/ptx/arithmetic.h"

/* Adds or subtracts, with the carry flag where the instruction asks for it. */
static uint64_t add(const struct instruction *instruction, uint64_t a, uint64_t b, bool *carry)
{
    enum opcode opcode = instruction->opcode;
    unsigned bits = instruction->type.bits;
    bool takes_carry = opcode == OP_ADDC || opcode == OP_SUBC || opcode == OP_MADC;
    __int128 term = (__int128)low_bits(b, bits) + (takes_carry && *carry);
    __int128 sum = low_bits(a, bits) + (opcode == OP_SUB || opcode == OP_SUBC ? -term : term);
    if (instruction->modifiers & MOD_CC)
        *carry = sum >> bits & 1;
    return sum;
}

static uint64_t multiply_add(const struct instruction *instruction, struct sources x, bool *carry)
{
    struct type type = instruction->type;
    unsigned __int128 product =
        (unsigned __int128)integer_value(x.a, type) * integer_value(x.b, type);
    if (instruction->modifiers & MOD_WIDE)
        return product + x.c;
    return add(instruction, instruction->modifiers & MOD_HI ? product >> type.bits : product, x.c,
               carry);
}

/* Bit i of the table is the result for the three input bits that make up the number i. */
static uint64_t look_up_logic(struct sources x)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 8; i++)
        if (x.d >> i & 1)
            result |= (i & 4 ? x.a : ~x.a) & (i & 2 ? x.b : ~x.b) & (i & 1 ? x.c : ~x.c);
    return result;
}

static uint64_t joined(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

static uint64_t funnel_shift(unsigned modifiers, struct sources x)
{
    unsigned count = modifiers & MOD_CLAMP ? size_min((uint32_t)x.c, 32) : x.c % 32;
    return modifiers & MOD_LEFT ? joined(x.a, x.b) << count >> 32 : joined(x.a, x.b) >> count;
}

static uint64_t reverse_bits(uint64_t value, unsigned bits)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < bits; i++)
        result = result << 1 | (value >> i & 1);
    return result;
}

static uint64_t extract_field(struct type type, uint64_t value, uint8_t start, uint8_t length)
{
    if (!length)
        return 0;
    uint64_t shifted = integer_value(value, type) >> size_min(start, type.bits);
    return integer_value(shifted, (struct type){type.kind, size_min(length, type.bits)});
}

static uint64_t insert_field(uint64_t field, uint64_t value, uint8_t start, uint8_t length)
{
    if (start >= 64)
        return value;
    uint64_t mask = low_bits(UINT64_MAX, length) << start;
    return (value & ~mask) | (field << start & mask);
}

/* Each four bits of the selector pick a byte, or with the highest of them that byte's sign. */
static uint64_t permute_bytes(uint64_t bytes, uint64_t selector)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint64_t byte = bytes >> 8 * (selector & 7) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

uint64_t integer_compute(const struct instruction *instruction, struct sources x, bool *carry)
{
    const struct type type = instruction->type, short_type = {type.kind, 24};
    const __int128 a = integer_value(x.a, type), b = integer_value(x.b, type);
    switch (instruction->opcode) {
    case OP_ADD:
    case OP_ADDC:
    case OP_SUB:
    case OP_SUBC:
        return add(instruction, x.a, x.b, carry);
    case OP_MUL:
    case OP_MAD:
    case OP_MADC:
        return multiply_add(instruction, x, carry);
    case OP_MUL24:
    case OP_MAD24:
        return integer_value(x.a, short_type) * integer_value(x.b, short_type) + x.c;
    case OP_DIV:
        return b ? a / b : -1;
    case OP_REM:
        return b ? a % b : -1;
    case OP_ABS:
        return a < 0 ? -a : a;
    case OP_SAD:
        return (a < b ? b - a : a - b) + x.c;
    case OP_NEG:
        return -a;
    case OP_MIN:
        return a < b ? a : b;
    case OP_MAX:
        return a > b ? a : b;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_NOT:
        return ~a;
    case OP_LOP3:
        return look_up_logic(x);
    case OP_SHL:
        return (uint32_t)x.b < type.bits ? x.a << (uint32_t)x.b : 0;
    case OP_SHR:
        return a >> size_min((uint32_t)x.b, type.bits);
    case OP_SHF:
        return funnel_shift(instruction->modifiers, x);
    case OP_POPC:
        return __builtin_popcountll(a);
    case OP_CLZ:
        return a ? __builtin_clzll(a) - (64 - type.bits) : type.bits;
    case OP_BREV:
        return reverse_bits(x.a, type.bits);
    case OP_BFE:
        return extract_field(type, x.a, x.b, x.c);
    case OP_BFI:
        return insert_field(x.a, x.b, x.c, x.d);
    case OP_PRMT:
        return permute_bytes(joined(x.a, x.b), x.c);
    default:
        instruction_fail(instruction, "not an instruction for integers");
    }
}

enum order integer_compare(struct type type, uint64_t a, uint64_t b)
{
    __int128 difference = integer_value(a, type) - integer_value(b, type);
    return difference < 0 ? LESS : difference > 0 ? GREATER : EQUAL;
}

uint64_t integer_saturate(__int128 value, struct type type)
{
    bool is_signed = type.kind == TYPE_SIGNED;
    __int128 most = low_bits(UINT64_MAX, type.bits - is_signed), least = is_signed ? -most - 1 : 0;
    return value < least ? least : value > most ? most : value;
}

uint64_t integer_convert(const struct instruction *instruction, uint64_t bits)
{
    __int128 value = integer_value(bits, instruction->source_type);
    if (instruction->modifiers & MOD_SAT)
        return integer_saturate(value, instruction->type);
    return integer_value(value, instruction->type);
}
