add_library(tailorcl_base STATIC
  bytes.c file.c hash.c json.c log.c options.c record.c self.c status.c thread.c translator.c)
target_link_libraries(tailorcl_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
