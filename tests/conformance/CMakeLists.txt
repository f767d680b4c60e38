find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME conformance.runner
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/runner.py)
  set_tests_properties(conformance.runner PROPERTIES LABELS unit)
endif()
