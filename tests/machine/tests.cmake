# The mock machine: see machine.h. Each half is a product's objects, linked with one more file.
function(link_with_mocks target original file)
  set(file ${CMAKE_CURRENT_LIST_DIR}/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} mocked REGEX "^MOCKED\\(")
  list(JOIN mocked "" mocked)
  string(REGEX MATCHALL "[a-z_]+" mocked "${mocked}")
  list(TRANSFORM mocked PREPEND "LINKER:--wrap=")
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${original}> ${file})
  target_link_libraries(${target} PRIVATE $<TARGET_PROPERTY:${original},LINK_LIBRARIES>)
  target_link_options(${target} PRIVATE ${mocked})
endfunction()

add_library(tailorcl-mock MODULE)
link_with_mocks(tailorcl-mock tailorcl library.c)
target_link_options(tailorcl-mock PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(tailorcl-mock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS tailorcl-mock LIBRARY DESTINATION lib COMPONENT tests)

add_executable(tailorcl-jit-mock)
link_with_mocks(tailorcl-jit-mock tailorcl-jit compiler.c)
foreach(property BUILD_WITH_INSTALL_RPATH INSTALL_RPATH RUNTIME_OUTPUT_DIRECTORY)
  get_target_property(value tailorcl-jit ${property})
  set_target_properties(tailorcl-jit-mock PROPERTIES ${property} "${value}")
endforeach()
install(TARGETS tailorcl-jit-mock DESTINATION ${TAILORCL_LIBEXEC} COMPONENT tests)

foreach(program behaviour_background behaviour_batches
    behaviour_learning behaviour_searches behaviour_secrets behaviour_tables
    trouble_compiler)
  add_dependencies(${program} tailorcl-mock tailorcl-jit-mock)
endforeach()
add_dependencies(behaviour_fusion tailorcl-mock)
