find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)

# The black-box programs find the library relative to themselves, and choose their own loader
# settings and cache, so they run alike from the build folder and from a copied installation.
set(tests_folder ${TAILORCL_LIBEXEC}/tests)
file(RELATIVE_PATH tests_to_prefix /prefix/${tests_folder} /prefix)

add_library(test_support STATIC
  support/cache.c support/compilers.c support/host.c support/picture.c
  support/report.c support/report_fields.c support/fixture.c support/scenario.c support/test.c)
target_compile_definitions(test_support PRIVATE TESTS_TO_PREFIX="${tests_to_prefix}")
target_link_libraries(test_support
  PUBLIC OpenCL::OpenCL Threads::Threads m ${CMAKE_DL_LIBS}
  PRIVATE PkgConfig::CMOCKA PkgConfig::JSON_C)

add_library(test_hazard STATIC hazards/hazard.c)
target_link_libraries(test_hazard PUBLIC test_support)

add_custom_target(black_box_tests)
set(installed_tests "")

function(black_box_program folder name library)
  set(program ${folder}_${name})
  add_executable(${program} ${folder}/${name}.c)
  target_link_libraries(${program} PRIVATE ${library})
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${tests_folder})
  add_dependencies(black_box_tests ${program})
  install(TARGETS ${program} DESTINATION ${tests_folder} COMPONENT tests)
endfunction()

# Registers the cases of `program` that match `pattern` once for each back end, here and in the
# installed test file. Further arguments are test properties.
set(back_ends pocl cuda)
set(label_pocl cpu)
set(label_threads threads)
set(label_cuda gpu)
function(black_box_test name program pattern)
  if(cuda IN_LIST back_ends)
    set_property(DIRECTORY APPEND PROPERTY TAILORCL_GPU_TESTS "${name} ${program} ${pattern}")
  endif()
  foreach(back_end ${back_ends})
    set(test ${label_${back_end}}.${name})
    set(properties ENVIRONMENT TAILORCL_DEVICES=${back_end} LABELS ${label_${back_end}}
      SKIP_RETURN_CODE 77 TIMEOUT 1200 ${ARGN})
    add_test(NAME ${test} COMMAND ${program} ${pattern})
    set_tests_properties(${test} PROPERTIES ${properties})
    list(JOIN properties " " properties)
    string(APPEND installed_tests "add_test(${test} ./${program} \"${pattern}\")\n"
      "set_tests_properties(${test} PROPERTIES ${properties})\n")
  endforeach()
  set(installed_tests "${installed_tests}" PARENT_SCOPE)
endfunction()

foreach(name aliasing caches communication groups habits images objects packing pointers ranges values)
  black_box_program(hazards ${name} test_hazard)
  foreach(mode eager background)
    black_box_test(hazards.${name}.${mode} hazards_${name} ${mode}_*)
  endforeach()
endforeach()

foreach(name assembly barriers batch_sequences batches
    bits chains diagnostics exits faults fusion grid_stride hosts learning locks
    maths optimism own_loops replays resources searches secrets settings spaces spirv steering tunings
    tables upgrades vectors warps)
  black_box_program(behaviour ${name} test_support)
  black_box_test(behaviour.${name} behaviour_${name} *)
endforeach()

# What it tests is the same for every driver.
black_box_program(behaviour background test_support)
add_test(NAME cpu.behaviour.background COMMAND behaviour_background)
set_tests_properties(cpu.behaviour.background PROPERTIES
  ENVIRONMENT TAILORCL_DEVICES=pocl LABELS cpu SKIP_RETURN_CODE 77 TIMEOUT 1200)

# This case by itself too, for the short run of scripts/test-llvm19.
add_test(NAME cpu.behaviour.signals COMMAND behaviour_hosts signal_handlers_*)
set_tests_properties(cpu.behaviour.signals PROPERTIES ENVIRONMENT TAILORCL_DEVICES=pocl LABELS cpu)

target_sources(behaviour_maths PRIVATE support/maths.c)
target_compile_definitions(behaviour_upgrades PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

black_box_program(generated kernels test_support)
target_sources(generated_kernels PRIVATE generated/generator.c generated/grammar.c)
black_box_test(generated.kernels generated_kernels *)

foreach(name buffers builtins command_buffers contexts data_path devices events extensions halves
    image_kernels images kernels language launches leniency lifetimes linking local_memory optional
    programs recorded_sequences sub_devices sub_groups svm transfers usm)
  black_box_program(api ${name} test_support)
  black_box_test(api.${name} api_${name} *)
endforeach()
target_sources(api_data_path PRIVATE api/large_copies.c)
black_box_program(api exhaustion test_support)
black_box_test(api.exhaustion api_exhaustion * RUN_SERIAL TRUE)

include(unit.cmake)
include(trouble/tests.cmake)
include(machine/tests.cmake)
include(devices/tests.cmake)

# The two drivers of the CPU differ only in how workers start, so `threads` gets the tests of that.
black_box_program(behaviour cpu test_support)
set(all_back_ends ${back_ends})
set(back_ends pocl threads)
black_box_test(behaviour.cpu behaviour_cpu *)
set(back_ends threads)
foreach(test api.devices api.events api.sub_devices api.transfers behaviour.hosts trouble.guest
    trouble.threads)
  string(REPLACE . _ program ${test})
  black_box_test(${test} ${program} *)
endforeach()
set(back_ends ${all_back_ends})

# Each benchmark checks its own result, at a size that takes no time.
get_property(benchmarks GLOBAL PROPERTY TAILORCL_BENCH_PROGRAMS)
foreach(program ${benchmarks})
  add_test(NAME smoke.${program}
    COMMAND tailorcl_cli run $<TARGET_FILE:${program}> --size tiny --reps 1 --warmups 0)
  set_tests_properties(smoke.${program} PROPERTIES LABELS smoke
    ENVIRONMENT "TAILORCL_JIT=eager;TAILORCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/installed_tests.cmake "${installed_tests}subdirs(compiler)\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed_tests.cmake
  DESTINATION ${tests_folder} RENAME CTestTestfile.cmake COMPONENT tests)

foreach(folder bench cli clients compiler conformance fuzz spirv)
  add_subdirectory(${folder})
endforeach()
