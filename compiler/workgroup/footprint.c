#include "compiler/workgroup/footprint.h"

#include <string.h>

enum {
    EXPANSION_BUDGET = 64 /* values that one address may be expanded through */
};

struct polynomial {
    struct footprint_term terms[FOOTPRINT_MOST_TERMS];
    unsigned count;
};

struct expansion {
    LLVMValueRef kernel;
    LLVMTargetDataRef data;
    query_place *place_of;
    int budget;
};

static bool add_product(struct polynomial *sum, struct footprint_term a, struct footprint_term b)
{
    if ((a.id && b.id) || a.variable_count + b.variable_count > FOOTPRINT_MOST_VARIABLES)
        return false;
    a.factor *= b.factor;
    a.id += b.id;
    for (unsigned i = 0; i < b.variable_count; i++)
        a.variables[a.variable_count++] = b.variables[i];
    if (a.factor && sum->count == FOOTPRINT_MOST_TERMS)
        return false;
    if (a.factor)
        sum->terms[sum->count++] = a;
    return true;
}

static struct footprint_term constant(uint64_t number)
{
    return (struct footprint_term){.factor = (uint32_t)number};
}

static bool read_variable(unsigned source, int64_t offset, struct footprint_term *term)
{
    *term = (struct footprint_term){1, ID_NONE, 1, {{(uint16_t)source, (uint16_t)offset}}};
    return offset >= 0 && offset <= UINT16_MAX;
}

static bool read_argument(const struct expansion *e, LLVMValueRef value,
                          struct footprint_term *term)
{
    struct address place = {.root = value};
    bool is_field = ir_is(value, LLVMLoad) && ir_is_plain_access(value);
    if (is_field)
        place = address_of(e->data, ir_address(value), NEAR_REACH);
    for (unsigned i = 0; !place.term_count && i < LLVMCountParams(e->kernel); i++)
        if (LLVMGetParam(e->kernel, i) == place.root && (!is_field || ir_byval_type(e->kernel, i)))
            return read_variable(VARIABLE_IN_ARGUMENT + i, place.constant, term);
    return false;
}

static bool read_query(const struct expansion *e, LLVMValueRef call, struct footprint_term *term)
{
    for (enum query query = QUERY_LOCAL_ID; query <= QUERY_OFFSET; query++) {
        if (!ir_calls(call, grid_function(query)))
            continue;
        unsigned dim = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
        if (query != QUERY_LOCAL_ID && query != QUERY_GROUP_ID)
            return e->place_of &&
                   read_variable(VARIABLE_IN_CALL, (int64_t)e->place_of(query, dim), term);
        *term = (struct footprint_term){
            .factor = 1, .id = (query == QUERY_LOCAL_ID ? ID_LOCAL : ID_GROUP) + dim};
        return true;
    }
    return false;
}

static bool add_sum(struct expansion *e, const struct address *sum, struct polynomial *out);

static bool expand(struct expansion *e, LLVMValueRef integer, struct polynomial *out)
{
    struct address sum;
    return address_of_integer(integer, &sum) && add_sum(e, &sum, out);
}

/* Adds a value that address_of() does not look into. */
static bool add_leaf(struct expansion *e, struct term leaf, struct polynomial *out)
{
    LLVMValueRef value = leaf.value;
    struct polynomial a = {0}, b = {{constant(1)}, 1};
    if (--e->budget < 0 || ir_is_vector(LLVMTypeOf(value)) ||
        ir_element_bits(LLVMTypeOf(value)) < 32)
        return false;
    if (ir_is(value, LLVMMul)) {
        b.count = 0;
        if (!expand(e, LLVMGetOperand(value, 0), &a) || !expand(e, LLVMGetOperand(value, 1), &b))
            return false;
    } else if (ir_is(value, LLVMOr) && shim_operands_are_disjoint(value)) {
        if (!expand(e, LLVMGetOperand(value, 0), &a) || !expand(e, LLVMGetOperand(value, 1), &a))
            return false;
    } else if (read_query(e, value, a.terms) || read_argument(e, value, a.terms)) {
        a.count = 1;
    } else {
        return false;
    }
    for (unsigned i = 0; i < a.count; i++) {
        a.terms[i].factor *= (uint32_t)leaf.factor;
        for (unsigned j = 0; j < b.count; j++)
            if (!add_product(out, a.terms[i], b.terms[j]))
                return false;
    }
    return true;
}

static bool add_sum(struct expansion *e, const struct address *sum, struct polynomial *out)
{
    for (unsigned i = 0; i < sum->term_count; i++)
        if (!add_leaf(e, sum->terms[i], out))
            return false;
    return add_product(out, constant(sum->constant), constant(1));
}

bool footprint_expand(LLVMValueRef buffer, const struct address *address, query_place *place_of,
                      struct footprint_access *out)
{
    LLVMValueRef kernel = LLVMGetParamParent(buffer);
    struct expansion expansion = {kernel, LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)),
                                  place_of, EXPANSION_BUDGET};
    struct polynomial offset = {0};
    if (address->root != buffer || !add_sum(&expansion, address, &offset))
        return false;
    out->term_count = offset.count;
    memcpy(out->terms, offset.terms, sizeof offset.terms);
    return true;
}

bool footprint_list_accesses(LLVMValueRef buffer, struct value_list *accesses)
{
    struct walk walk = {0};
    bool is_plain = true;
    walk_add(&walk, buffer);
    for (LLVMValueRef pointer; is_plain && (pointer = walk_next(&walk));) {
        FOR_EACH_USE (use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            if (ir_is(user, LLVMGetElementPtr))
                walk_add(&walk, user);
            else if (ir_is_plain_access(user) && ir_address(user) == pointer)
                value_list_add(accesses, user);
            else
                is_plain &= ir_is(user, LLVMICmp);
        }
    }
    walk_finish(&walk);
    return is_plain;
}

bool footprint_is_buffer(LLVMValueRef param)
{
    return ir_is_pointer(param) &&
           (ir_space(param) == SPACE_GLOBAL || ir_space(param) == SPACE_CONSTANT);
}
