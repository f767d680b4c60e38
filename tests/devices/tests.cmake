# The drivers for AMD's and Intel's GPUs. Every test that CUDA gets is registered for
# their cards (labels amd and intel) and for their mocks (label mock). Of the latter, those
# that `quick` does not match run only with `ctest -C thorough`.
include(devices/mocks.cmake)

set(quick "^hazards\\..*\\.eager$|^api\\.(buffers|contexts|data_path|devices|events|kernels|launches|lifetimes")
string(APPEND quick "|extensions|halves|images|optional|programs|sub_groups|transfers|usm)$|^behaviour\\.spirv$|^cases$")
string(APPEND quick "|^api\\.(command_buffers|recorded_sequences)$|^behaviour\\.(replays|batches|batch_sequences|fusion)$")
set(label_hip amd)
set(label_level_zero intel)
set(target_hip amdgcn:gfx90a)
set(target_level_zero spirv64)

function(mock_test driver name program pattern)
  if(NOT name MATCHES "${quick}")
    set(when CONFIGURATIONS thorough)
    set(engine MOCK_ENGINE=pocl)
  endif()
  set(test mock.${driver}.${name})
  if(${driver}_mock)
    add_test(NAME ${test} ${when} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/devices/if-compiles
      $<TARGET_FILE:tailorcl_cli> ${target_${driver}} $<TARGET_FILE:${program}> ${pattern})
  else()
    add_test(NAME ${test} ${when} COMMAND sh -c "echo 'skipped: no mock was built'; exit 77")
  endif()
  set_tests_properties(${test} PROPERTIES LABELS mock SKIP_RETURN_CODE 77 TIMEOUT 1200
    ENVIRONMENT "TAILORCL_DEVICES=${driver};${${driver}_mock};${engine}")
endfunction()

get_property(for_gpus DIRECTORY PROPERTY TAILORCL_GPU_TESTS)
set(all_back_ends ${back_ends})
set(back_ends hip level_zero)
foreach(test ${for_gpus})
  separate_arguments(test)
  black_box_test(${test})
  foreach(driver ${back_ends})
    mock_test(${driver} ${test})
  endforeach()
endforeach()

black_box_program(devices cases test_support)
target_sources(devices_cases PRIVATE devices/data_path.c devices/idioms.c)
foreach(driver ${back_ends})
  mock_test(${driver} cases devices_cases *)
  # For other programs: env $(cat build/mocks/hip.env) build/bin/tailorcl run APP
  file(REMOVE ${mocks}/${driver}.env)
  if(${driver}_mock)
    list(JOIN ${driver}_mock "\n" settings)
    file(WRITE ${mocks}/${driver}.env "TAILORCL_DEVICES=${driver}\n${settings}\n")
  endif()
endforeach()
set(back_ends ${all_back_ends})

# Cards with other waves.
string(APPEND quick "|^api\\.sub_groups\\.")
mock_test(hip api.sub_groups.gfx1030 api_sub_groups *)
set_property(TEST mock.hip.api.sub_groups.gfx1030 APPEND PROPERTY ENVIRONMENT MOCK_PROCESSOR=gfx1030)
mock_test(level_zero api.sub_groups.wide api_sub_groups *)
set_property(TEST mock.level_zero.api.sub_groups.wide APPEND PROPERTY ENVIRONMENT MOCK_WAVES_OF_8=0)

# CUDA's mock has no textures, so it gets the tests whose kernels use no images.
black_box_program(devices cuda_cases test_support)
set(target_cuda nvptx:sm_86)
mock_test(cuda cases devices_cuda_cases *)
mock_test(cuda api.programs api_programs nvidias_*)
set(quick .) # none of them is left to the thorough run
foreach(name buffers builtins command_buffers events extensions halves language launches local_memory
    recorded_sequences sub_groups svm usm)
  mock_test(cuda api.${name} api_${name} *)
endforeach()
foreach(name aliasing packing pointers)
  foreach(mode eager background)
    mock_test(cuda hazards.${name}.${mode} hazards_${name} ${mode}_*)
  endforeach()
endforeach()
mock_test(cuda hazards.images hazards_images eager_image_is_*)
mock_test(cuda behaviour.optimism behaviour_optimism *)
mock_test(cuda behaviour.learning behaviour_learning *before*launch*)
mock_test(cuda behaviour.warps behaviour_warps *)
mock_test(cuda behaviour.tunings behaviour_tunings *groups*)
foreach(name batches batch_sequences fusion)
  mock_test(cuda behaviour.${name} behaviour_${name} *)
endforeach()
mock_test(cuda generated.kernels generated_kernels *)
mock_test(cuda generated.line_tables generated_kernels generated_*)
set_property(TEST mock.cuda.generated.line_tables APPEND PROPERTY ENVIRONMENT
  GENERATED_OPTIONS=-nv-line-info GENERATED_FIRST=32 GENERATED_COUNT=16)
# This card has dependent launch.
foreach(name batches batch_sequences)
  mock_test(cuda behaviour.${name}.sm_90 behaviour_${name} *early*)
  set_property(TEST mock.cuda.behaviour.${name}.sm_90 APPEND PROPERTY ENVIRONMENT MOCK_SM=90)
endforeach()
# This card does not join the parts of a warp at a barrier.
mock_test(cuda behaviour.warps.sm_60 behaviour_warps *barrier_whole)
set_property(TEST mock.cuda.behaviour.warps.sm_60 APPEND PROPERTY ENVIRONMENT MOCK_SM=60)
# This card has no arithmetic on halves.
mock_test(cuda api.halves.sm_52 api_halves *)
set_property(TEST mock.cuda.api.halves.sm_52 APPEND PROPERTY ENVIRONMENT MOCK_SM=52)

add_executable(unit_hip_declarations devices/hip_declarations.c)
target_link_libraries(unit_hip_declarations PRIVATE PkgConfig::CMOCKA)
if(HIP_HEADERS)
  target_include_directories(unit_hip_declarations SYSTEM PRIVATE ${HIP_HEADERS})
  target_compile_definitions(unit_hip_declarations PRIVATE HAS_HIP_HEADERS)
endif()
add_test(NAME unit.hip_declarations COMMAND unit_hip_declarations)
set_tests_properties(unit.hip_declarations PROPERTIES LABELS unit SKIP_RETURN_CODE 77)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  set(quick_subjects options amdgcn:gfx90a spirv64)
  foreach(subject ${quick_subjects} amdgcn:gfx906 amdgcn:gfx1030 amdgcn:gfx942 amdgcn:gfx1100
      ocloc:skl ocloc:pvc)
    set(when "")
    if(NOT subject IN_LIST quick_subjects)
      set(when CONFIGURATIONS thorough)
    endif()
    string(REPLACE ":" "." test compile.${subject})
    add_test(NAME ${test} ${when} COMMAND Python3::Interpreter -B
      ${CMAKE_CURRENT_LIST_DIR}/check_compile.py $<TARGET_FILE:tailorcl_cli> ${subject})
    set_tests_properties(${test} PROPERTIES LABELS compile SKIP_RETURN_CODE 77 TIMEOUT 1200)
  endforeach()
endif()
