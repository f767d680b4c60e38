/* Lists, maps and walks of LLVM values. Zero-initialized means empty. Running out of memory ends
 * the process, as it does inside LLVM; the runtime treats that as a failed job. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns zeroed memory, and never NULL. */
void *allocate(size_t count, size_t size);

struct value_list {
    LLVMValueRef *items;
    size_t count, capacity;
};

void value_list_add(struct value_list *list, LLVMValueRef value);
bool value_list_has(const struct value_list *list, LLVMValueRef value);
void value_list_finish(struct value_list *list);

struct value_map {
    struct value_entry {
        LLVMValueRef key; /* NULL in a free entry */
        void *data;
    } * entries;
    size_t count, capacity;
};

/* Returns NULL if there is no such key. */
void *value_map_get(const struct value_map *map, LLVMValueRef key);
void value_map_put(struct value_map *map, LLVMValueRef key, void *data);
void value_map_finish(struct value_map *map);

/* A work list that takes each value once. Values share operands, so following them by plain
 * recursion can take exponential time. */
struct walk {
    struct value_list pending;
    struct value_map seen;
};

void walk_add(struct walk *walk, LLVMValueRef value);
/* Returns NULL when no value is left. */
LLVMValueRef walk_next(struct walk *walk);
void walk_finish(struct walk *walk);
