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
    -DDATA=${compiler_prefix}/${TAILORCL_DATA} -DLLVM_VERSION=${LLVM_PACKAGE_VERSION}
    -P ${PROJECT_SOURCE_DIR}/cmake/compiler_id.cmake
  BYPRODUCTS ${compiler_id} VERBATIM)

add_library(tailorcl_specialize STATIC
  autotune/candidates.c autotune/candidates_cpu.c autotune/candidates_gpu.c autotune/search.c
  autotune/search_record.c autotune/statistics.c
  client/activity.c client/binary.c client/build.c client/client.c client/compile_or_fetch.c
  client/foster.c client/spawn.c
  fusion/division.c fusion/fuser.c fusion/ledger.c fusion/repeat.c fusion/run.c
  profile/history_record.c profile/patterns.c profile/policy.c profile/screening.c
  profile/value_profiler.c profile/watch_list.c
  report/batches.c report/fusions.c report/report.c report/searches.c report/trace.c
  variants/direction.c variants/tables.c
  variants/facts.c variants/fetch.c variants/next_run.c variants/rounds.c variants/select.c
  variants/shutdown_guard.c variants/speculative_compile.c variants/stakes.c variants/tuner.c
  variants/variant.c variants/variant_info.c variants/variant_set.c
  variants/plan_race.c
  ${compiler_id})
add_dependencies(tailorcl_specialize tailorcl_compiler_id)
target_compile_definitions(tailorcl_specialize PRIVATE
  TAILORCL_LIBEXEC="${TAILORCL_LIBEXEC}" TAILORCL_LLVM=${TAILORCL_LLVM})
target_link_libraries(tailorcl_specialize PUBLIC tailorcl_protocol tailorcl_store tailorcl_history m)
