add_library(tailorcl_store STATIC evict.c store.c)
target_link_libraries(tailorcl_store PUBLIC tailorcl_base)
