add_library(tailorcl_pocl_library STATIC pocl/library.c pocl/scratch.c)
target_link_libraries(tailorcl_pocl_library PUBLIC tailorcl_store)

add_library(tailorcl_devices STATIC
  drivers.c image.c
  cuda/device.c cuda/function.c cuda/image.c cuda/libdevice.c cuda/memory.c
  gpu/commands.c gpu/stream.c
  hip/device_libraries.c
  pocl/device.c pocl/environment.c pocl/function.c pocl/memory.c pocl/overlap.c pocl/processor.c
  pocl/stream.c pocl/unpacked.c)
target_link_libraries(tailorcl_devices PUBLIC tailorcl_pocl_library)
