# These call the compiler in their own process. They sit beside tailorcl-jit, to find its data.
add_library(compiler_fixture STATIC fixture.c)
target_link_libraries(compiler_fixture PUBLIC tailorcl_compiler PkgConfig::CMOCKA
  PRIVATE tailorcl_devices)

add_custom_target(compiler_tests)
set(installed "")
foreach(name amdgpu builtins frontend language llvm maths nvptx signatures translator
    tunings)
  set(program test_compiler_${name})
  add_executable(${program} ${name}.c)
  target_link_libraries(${program} PRIVATE compiler_fixture)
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
target_sources(test_compiler_maths PRIVATE ../support/maths.c)

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/installed_tests.cmake "${installed}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed_tests.cmake
  DESTINATION ${TAILORCL_LIBEXEC}/tests/compiler RENAME CTestTestfile.cmake COMPONENT tests)

# tailorcl-opt, and a test for each file in ir/. They run from the source tree only.
add_executable(tailorcl-opt opt/analyses.c opt/fusion.c opt/key.c opt/main.c
  ${PROJECT_SOURCE_DIR}/cli/launch_facts.c)
target_link_libraries(tailorcl-opt PRIVATE tailorcl_compiler tailorcl_specialize tailorcl_devices)
set_target_properties(tailorcl-opt PROPERTIES
  INSTALL_RPATH ${LLVM_LIBDIR} BUILD_WITH_INSTALL_RPATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC})

function(ir_test name argument)
  add_test(NAME ir.${name} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/ir/run.py ${argument})
  set(paths ${LLVM_BINDIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC})
  list(TRANSFORM paths PREPEND PATH=path_list_prepend:)
  set_tests_properties(ir.${name} PROPERTIES
    LABELS ir SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT_MODIFICATION "${paths}")
endfunction()

file(GLOB ir_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ir ir/*/*.ll ir/*/*.cl)
foreach(file ${ir_files})
  string(REGEX REPLACE "(.*)/(.*)\\..*" "\\1.\\2" name ${file})
  ir_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/ir/${file})
endforeach()
ir_test(every_pass_is_tested --skipping)

add_test(NAME compiler.overloads COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/overloads.py
  ${LLVM_BINDIR}/clang $<TARGET_FILE:tailorcl-opt> cpu)
set_tests_properties(compiler.overloads PROPERTIES LABELS compiler TIMEOUT 600)
