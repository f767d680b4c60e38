add_library(tailorcl_intercept STATIC
  callback.c command.c context.c event.c group_size.c keeper.c kernel.c launch.c mapping.c memory.c
  object.c platform.c printf.c program.c queue.c residence.c sampler.c schedule.c svm.c sections.c
  transfer.c variables.c)
target_link_libraries(tailorcl_intercept PUBLIC tailorcl_specialize tailorcl_devices)
