# Names the library without a path, so that the installation can be moved.
set(vendors ${TAILORCL_LIBEXEC}/vendors)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${vendors}/tailorcl.icd CONTENT "libtailorcl.so\n")
install(FILES ${PROJECT_BINARY_DIR}/${vendors}/tailorcl.icd DESTINATION ${vendors})

add_executable(tailorcl_cli compile.c launch_facts.c main.c ../icd/build_options.c)
target_compile_definitions(tailorcl_cli PRIVATE TAILORCL_VENDORS="${vendors}")
target_link_libraries(tailorcl_cli PRIVATE tailorcl_specialize tailorcl_devices m)
set_target_properties(tailorcl_cli PROPERTIES
  OUTPUT_NAME tailorcl RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS tailorcl_cli RUNTIME DESTINATION bin)
