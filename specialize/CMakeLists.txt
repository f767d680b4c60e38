# What the library and the compiler process share.
add_library(tailorcl_protocol STATIC channel.c job.c key.c signature.c)
target_link_libraries(tailorcl_protocol PUBLIC tailorcl_base)
