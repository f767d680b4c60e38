add_library(tailorcl_store STATIC evict.c store.c)
target_link_libraries(tailorcl_store PUBLIC tailorcl_base)

add_library(tailorcl_history STATIC history.c)
target_link_libraries(tailorcl_history PUBLIC tailorcl_base SQLite::SQLite3)
