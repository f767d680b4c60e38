# These call the compiler in their own process. They sit beside tailorcl-jit, to find its data.
add_library(compiler_fixture STATIC fixture.c)
target_link_libraries(compiler_fixture PUBLIC tailorcl_compiler PkgConfig::CMOCKA
  PRIVATE tailorcl_devices)

add_custom_target(compiler_tests)
set(installed "")
foreach(name amdgpu builtins frontend language nvptx pocl same_bits signatures specializations
    translator tunings vectorize)
  set(program test_compiler_${name})
  add_executable(${program} ${name}.c)
  target_link_libraries(${program} PRIVATE compiler_fixture tailorcl_pocl_library)
  set_target_properties(${program} PROPERTIES
    INSTALL_RPATH ${LLVM_LIBDIR} BUILD_WITH_INSTALL_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC})
  add_dependencies(compiler_tests ${program})
  add_test(NAME compiler.${name} COMMAND ${program})
  set_tests_properties(compiler.${name} PROPERTIES LABELS compiler TIMEOUT 1200)
  install(TARGETS ${program} DESTINATION ${TAILORCL_LIBEXEC} COMPONENT tests)
  string(APPEND installed "add_test(compiler.${name} ../../${program})\n"
    "set_tests_properties(compiler.${name} PROPERTIES LABELS compiler TIMEOUT 1200)\n")
endforeach()

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/installed_tests.cmake "${installed}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed_tests.cmake
  DESTINATION ${TAILORCL_LIBEXEC}/tests/compiler RENAME CTestTestfile.cmake COMPONENT tests)
