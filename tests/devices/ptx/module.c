/* Loads and unloads a module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/devices/ptx/parser.h"

static void declare_special_registers(struct ptx_module *module)
{
    static const char *const names[] = {
        [SPECIAL_TID] = "%tid",       [SPECIAL_NTID] = "%ntid",
        [SPECIAL_CTAID] = "%ctaid",   [SPECIAL_NCTAID] = "%nctaid",
        [SPECIAL_LANEID] = "%laneid", [SPECIAL_DYNAMIC_SMEM_SIZE] = "%dynamic_smem_size",
    };
    static const char *const dimensions[] = {".x", ".y", ".z"};
    for (unsigned special = 0; special < COUNT_OF(names); special++) {
        bool is_vector = special <= SPECIAL_NCTAID;
        for (unsigned d = 0; d < (is_vector ? 3 : 1); d++) {
            struct symbol symbol = {
                .value = {.kind = OPERAND_SPECIAL, .index = special, .number = d}};
            snprintf(symbol.name.text, MAX_WORD, "%s%s", names[special],
                     is_vector ? dimensions[d] : "");
            APPEND(struct symbol, module->symbols, symbol);
        }
    }
}

static void parse_module(struct parser *parser)
{
    struct tokens *tokens = &parser->tokens;
    unsigned kernels = 0;
    while (!tokens_at(tokens, "")) {
        if (list_has_word(".version .target .address_size", tokens->current.text)) {
            tokens_take(tokens);
            if (strncmp(tokens->current.text, "sm_", 3) == 0)
                parser->module->schedules_lanes = strtoul(tokens->current.text + 3, NULL, 10) >= 70;
            do
                tokens_take(tokens);
            while (tokens_accept(tokens, ","));
        } else if (list_has_word(".visible .extern .weak", tokens->current.text)) {
            tokens_take(tokens);
        } else if (tokens_accept(tokens, ".entry")) {
            parse_function(parser, true);
            kernels++;
        } else if (tokens_accept(tokens, ".func")) {
            parse_function(parser, false);
        } else {
            parse_variable(parser, false);
            tokens_expect(tokens, ";");
        }
    }
    DEMAND(kernels == 1);
}

struct ptx_module *ptx_load(const char *text, int device)
{
    struct ptx_module *module = malloc(sizeof *module);
    DEMAND(module);
    *module = (struct ptx_module){.text = strdup(text), .device = device};
    DEMAND(module->text);
    struct parser parser = {.module = module};
    tokens_init(&parser.tokens, module->text);
    declare_special_registers(module);
    parse_module(&parser);
    return module;
}

static void function_finish(struct function *function)
{
    struct instruction *code = ITEMS(struct instruction, function->code);
    for (size_t i = 0; i < ITEM_COUNT(struct instruction, function->code); i++)
        for (unsigned o = 0; o < code[i].operand_count; o++)
            free(code[i].operands[o].parts);
    buffer_finish(&function->code);
    buffer_finish(&function->parameters);
    buffer_finish(&function->results);
}

void ptx_unload(struct ptx_module *module)
{
    const struct symbol *symbols = ITEMS(struct symbol, module->symbols);
    for (size_t i = 0; i < ITEM_COUNT(struct symbol, module->symbols); i++)
        if (symbols[i].space == SPACE_GLOBAL)
            memory_free((void *)symbols[i].value.number);
    for (size_t i = 0; i < ITEM_COUNT(struct function, module->functions); i++)
        function_finish(&ITEMS(struct function, module->functions)[i]);
    buffer_finish(&module->functions);
    buffer_finish(&module->symbols);
    buffer_finish(&module->constants);
    free(module->text);
    free(module);
}

size_t ptx_shared_bytes(const struct ptx_module *module)
{
    return module->shared_bytes;
}

bool ptx_has_entry(const struct ptx_module *module, const char *name)
{
    const char *entry = strstr(module->text, ".entry ") + strlen(".entry ");
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '(';
}

bool ptx_find_variable(const struct ptx_module *module, const char *name, uint64_t *address,
                       size_t *size)
{
    const struct symbol *symbols = ITEMS(struct symbol, module->symbols);
    for (size_t i = 0; i < ITEM_COUNT(struct symbol, module->symbols); i++) {
        if (strcmp(symbols[i].name.text, name) == 0) {
            *address = symbols[i].value.number;
            *size = symbols[i].size;
            return true;
        }
    }
    return false;
}
