# The mocks and their card. Those for HIP and Level Zero need their vendor's header. Each sets
# <driver>_mock to the environment that selects it.
set(here ${CMAKE_CURRENT_LIST_DIR})
set(mocks ${PROJECT_BINARY_DIR}/mocks)

find_program(SPIRV_VALIDATOR spirv-val)
add_executable(test-card ${here}/card/amdgpu.c ${here}/card/arithmetic.c ${here}/card/engine.c
  ${here}/card/jit.c ${here}/card/main.c ${here}/card/meetings.c ${here}/card/metadata.cpp
  ${here}/card/spirv.c ${here}/card/waves.c)
target_link_libraries(test-card PRIVATE tailorcl_compiler tailorcl_icd_library m)
target_compile_definitions(test-card PRIVATE
  SPIRV_VALIDATOR="${SPIRV_VALIDATOR}" CARD_CACHE="${mocks}/pocl-cache")
set_source_files_properties(${here}/card/metadata.cpp PROPERTIES COMPILE_OPTIONS "-g1;-O1")
# Beside tailorcl-jit, to find the translator.
set_target_properties(test-card PROPERTIES
  INSTALL_RPATH ${LLVM_LIBDIR} BUILD_WITH_INSTALL_RPATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC})

add_library(mock_common OBJECT
  ${here}/card_link.c ${here}/memory.c ${here}/mock.c ${here}/work.c)
target_compile_definitions(mock_common PRIVATE CARD_PROGRAM="$<TARGET_FILE:test-card>")
target_link_libraries(mock_common PUBLIC tailorcl_base)

function(mock name file headers)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${headers})
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE mock_common)
  # Like the real ones, they stay until the process ends.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:-soname,${file})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY ${mocks}/lib)
  add_dependencies(${name} test-card)
endfunction()

# In a folder of its own, and named after a display driver's version as the real one is.
mock(mock_cuda libcuda.so.1 ${here} ${here}/cuda.c ${here}/cuda_graphs.c ${here}/cuda_unused.c
  ${here}/ptx/declarations.c ${here}/ptx/flow.c ${here}/ptx/functions.c ${here}/ptx/integers.c
  ${here}/ptx/launch.c ${here}/ptx/memory.c ${here}/ptx/mnemonics.c ${here}/ptx/module.c
  ${here}/ptx/operands.c ${here}/ptx/reals.c ${here}/ptx/tokens.c ${here}/ptx/warps.c)
set_source_files_properties(${here}/ptx/reals.c PROPERTIES COMPILE_OPTIONS -frounding-math)
target_link_libraries(mock_cuda PRIVATE m)
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME libcuda.so.550.54.15 LIBRARY_OUTPUT_DIRECTORY ${mocks}/cuda)
file(MAKE_DIRECTORY ${mocks}/cuda)
file(CREATE_LINK libcuda.so.550.54.15 ${mocks}/cuda/libcuda.so.1 SYMBOLIC)
set(cuda_mock LD_LIBRARY_PATH=${mocks}/cuda CUDA_HOME=/nonexistent)

find_path(HIP_HEADERS hip/hip_runtime_api.h)
if(HIP_HEADERS)
  file(STRINGS ${HIP_HEADERS}/hip/hip_version.h is_hip_5 REGEX "HIP_VERSION_MAJOR 5$")
endif()
if(is_hip_5)
  mock(mock_hip libamdhip64.so.7 ${HIP_HEADERS} ${here}/hip.c)
  set(hip_mock ROCM_PATH=${mocks})
endif()

# Its card gives bitcode to the system's PoCL, which reads none from a newer LLVM, and none at all from
# version 6 on, where it lost cl_khr_spir.
find_library(POCL_LIBRARY NAMES libpocl.so.2)
if(POCL_LIBRARY)
  file(STRINGS ${POCL_LIBRARY} pocl_llvm REGEX "^libLLVM-[0-9]+" LIMIT_COUNT 1)
  string(REGEX MATCH "[0-9]+" pocl_llvm "${pocl_llvm}")
  file(STRINGS ${POCL_LIBRARY} pocl_takes_bitcode REGEX "cl_khr_spir( |$)" LIMIT_COUNT 1)
endif()
if(LEVEL_ZERO_HEADERS AND SPIRV_VALIDATOR AND pocl_takes_bitcode AND pocl_llvm GREATER_EQUAL TAILORCL_LLVM)
  mock(mock_level_zero libze_mock.so ${LEVEL_ZERO_HEADERS}
    ${here}/level_zero.c ${here}/level_zero_lists.c ${here}/level_zero_tables.c)
  set(level_zero_mock ZE_ENABLE_ALT_DRIVERS=${mocks}/lib/libze_mock.so
    ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_ENABLE_HANDLE_LIFETIME=1)
endif()
