add_library(tailorcl_icd_library STATIC cpu/icd_library.c)
target_link_libraries(tailorcl_icd_library PUBLIC tailorcl_store)

# The compiler needs the formats too.
add_library(tailorcl_image_formats STATIC image.c)
target_link_libraries(tailorcl_image_formats PUBLIC tailorcl_base)

add_library(tailorcl_devices STATIC
  copy.c drivers.c fence.c fresh.c named_target.c side_streams.c stager.c upload_ring.c
  cpu/chain.c cpu/device.c cpu/function.c cpu/job.c cpu/loader.c cpu/memory.c cpu/pages.c
  cpu/perf_map.c cpu/pocl.c cpu/pool.c cpu/processor.c cpu/relocation.c cpu/spans.c
  cpu/stream.c cpu/threads.c cpu/transfer.c
  cuda/device.c cuda/function.c cuda/graph.c
  cuda/image.c cuda/toolkit.c cuda/memory.c cuda/mirror.c
  gpu/commands.c gpu/memory.c gpu/stream.c gpu/wait.c
  hip/attributes.c hip/device.c hip/function.c hip/memory.c hip/table.c hip/target.c)
target_link_libraries(tailorcl_devices PUBLIC tailorcl_image_formats tailorcl_icd_library m)

if(TAILORCL_CUDA)
  set_property(SOURCE drivers.c APPEND PROPERTY COMPILE_DEFINITIONS HAS_CUDA)
endif()

find_path(LEVEL_ZERO_HEADERS level_zero/ze_api.h)
if(LEVEL_ZERO_HEADERS)
  target_sources(tailorcl_devices PRIVATE level_zero/describe.c level_zero/device.c
    level_zero/event.c level_zero/function.c level_zero/memory.c level_zero/stream.c)
  target_include_directories(tailorcl_devices SYSTEM PRIVATE ${LEVEL_ZERO_HEADERS})
  set_property(SOURCE drivers.c APPEND PROPERTY COMPILE_DEFINITIONS HAS_LEVEL_ZERO)
else()
  message(STATUS "There is no level_zero/ze_api.h, so there will be no driver for Intel's GPUs")
endif()
