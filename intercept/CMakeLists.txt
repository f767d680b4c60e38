add_library(tailorcl_intercept STATIC
  commands/command_buffer.c commands/group_size.c commands/launch.c commands/map_commands.c
  commands/operation.c commands/printf.c commands/printf_buffer.c commands/sections.c
  commands/svm_commands.c commands/transfer.c commands/variables.c
  core/callback.c core/context.c core/milestone.c core/object.c core/platform.c
  memory/contents.c
  memory/coherence.c memory/context_memory.c memory/mappings.c memory/memory.c memory/place.c
  memory/pool.c memory/sampler.c memory/svm.c
  program/kernel.c program/program.c
  queue/batch.c queue/batcher.c queue/collector.c queue/fusion.c queue/plans.c queue/sequences.c
  queue/command.c queue/event.c queue/host_copy.c queue/queue.c queue/schedule.c queue/worker.c)
target_link_libraries(tailorcl_intercept PUBLIC tailorcl_specialize tailorcl_devices)
