# Unit tests link the product's own libraries. Each lies in the folder named after the one it tests.
foreach(file base/applications base/settings cache/cache devices/cuda_calls
    devices/cuda_declarations devices/dispatch devices/mirrors intercept/printing
    intercept/sequences
    protocol/allowance specialize/candidates specialize/formats specialize/guards specialize/learning
    specialize/policy specialize/searches)
  get_filename_component(name ${file} NAME)
  add_executable(unit_${name} ${file}.c)
  target_link_libraries(unit_${name} PRIVATE tailorcl_specialize PkgConfig::CMOCKA)
  add_test(NAME unit.${name} COMMAND unit_${name})
  set_tests_properties(unit.${name} PROPERTIES LABELS unit SKIP_RETURN_CODE 77)
endforeach()
target_link_libraries(unit_mirrors PRIVATE tailorcl_devices)
target_link_libraries(unit_printing PRIVATE tailorcl_intercept)
target_link_libraries(unit_sequences PRIVATE tailorcl_intercept)
target_link_libraries(unit_cuda_calls PRIVATE tailorcl_devices)
target_compile_definitions(unit_formats PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

# The object that unit_dispatch loads. It gets none of the build's flags, such as a sanitizer's.
set(kernel_object ${CMAKE_CURRENT_BINARY_DIR}/cpu_kernel.o)
add_custom_command(OUTPUT ${kernel_object}
  COMMAND ${CMAKE_C_COMPILER} -O2 -fPIC -I${PROJECT_SOURCE_DIR} -o ${kernel_object}
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>
    -c ${CMAKE_CURRENT_SOURCE_DIR}/devices/cpu_kernel.c
  DEPENDS devices/cpu_kernel.c devices/cpu_kernel.h ../devices/cpu_code.h COMMAND_EXPAND_LISTS)
# Never built: it gives the linter a command for the file.
add_library(cpu_kernel OBJECT EXCLUDE_FROM_ALL devices/cpu_kernel.c)
target_sources(unit_dispatch PRIVATE ${kernel_object})
set_source_files_properties(${kernel_object} PROPERTIES HEADER_FILE_ONLY TRUE)
target_compile_definitions(unit_dispatch PRIVATE KERNEL_OBJECT="${kernel_object}")
target_link_libraries(unit_dispatch PRIVATE tailorcl_devices)
set_tests_properties(unit.dispatch PROPERTIES
  ENVIRONMENT POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache)

find_path(CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
if(CUDA_HEADERS)
  target_include_directories(unit_cuda_declarations SYSTEM PRIVATE ${CUDA_HEADERS})
  target_compile_definitions(unit_cuda_declarations PRIVATE HAS_CUDA_HEADERS)
endif()
