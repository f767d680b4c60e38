# What the library and the compiler process share.
add_library(tailorcl_protocol STATIC channel.c job.c key.c setback.c signature.c spirv.c tuning.c)
target_link_libraries(tailorcl_protocol PUBLIC tailorcl_store)

# A build under a sanitizer borrows the compiler process, which is not what it examines.
set(TAILORCL_COMPILER_FROM "" CACHE PATH "Another build folder, whose tailorcl-jit the library is for")
mark_as_advanced(TAILORCL_COMPILER_FROM)
set(compiler $<TARGET_FILE:tailorcl-jit>)
set(compiler_prefix ${PROJECT_BINARY_DIR})
if(TAILORCL_COMPILER_FROM)
  set(compiler ${TAILORCL_COMPILER_FROM}/${TAILORCL_LIBEXEC}/tailorcl-jit)
  set(compiler_prefix ${TAILORCL_COMPILER_FROM})
endif()

set(compiler_id ${CMAKE_CURRENT_BINARY_DIR}/compiler_id.c)
add_custom_target(tailorcl_compiler_id
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${compiler_id} -DCOMPILER=${compiler}
    -DDATA=${compiler_prefix}/${TAILORCL_DATA} -DLLVM_VERSION=${LLVM_VERSION}
    -P ${PROJECT_SOURCE_DIR}/cmake/compiler_id.cmake
  BYPRODUCTS ${compiler_id} VERBATIM)

add_library(tailorcl_specialize STATIC
  binary.c build.c client.c facts.c gate.c learner.c obtain.c policy.c read_ahead.c recall.c report.c
  select.c slots.c spawn.c tailor.c trace.c variant.c variant_info.c ${compiler_id})
add_dependencies(tailorcl_specialize tailorcl_compiler_id)
target_compile_definitions(tailorcl_specialize PRIVATE
  TAILORCL_LIBEXEC="${TAILORCL_LIBEXEC}" TAILORCL_LLVM=${TAILORCL_LLVM})
target_link_libraries(tailorcl_specialize PUBLIC tailorcl_protocol tailorcl_store tailorcl_history)
