# The benchmarks' runner, on a mock workload and on tiny inputs.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
if(TARGET bench_overhead)
  foreach(name apps modes)
    add_test(NAME command.bench.${name}
      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(command.bench.${name} PROPERTIES LABELS command
      ENVIRONMENT BUILD_FOLDER=${PROJECT_BINARY_DIR})
  endforeach()
endif()
