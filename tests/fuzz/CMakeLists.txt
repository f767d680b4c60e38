# scripts/sanitize links and runs the targets. Other builds only see that they still compile.
add_library(fuzz_targets OBJECT targets.c)
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer $<TARGET_OBJECTS:fuzz_targets> ${PROJECT_SOURCE_DIR}/icd/build_options.c)
  target_link_libraries(fuzzer PRIVATE tailorcl_intercept m)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -static-libsan)
endif()
