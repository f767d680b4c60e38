execute_process(COMMAND ${clang} -print-resource-dir
  OUTPUT_VARIABLE clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Data files.
set(data ${PROJECT_BINARY_DIR}/${TAILORCL_DATA})
file(MAKE_DIRECTORY ${data})
set(data_files "")

function(copy_data source name)
  bundles(${source})
  add_custom_command(OUTPUT ${data}/${name} DEPENDS ${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${source} ${data}/${name})
  set(data_files ${data_files} ${data}/${name} PARENT_SCOPE)
endfunction()

function(compile_builtins source name)
  add_custom_command(OUTPUT ${data}/${name} DEPENDS ${source} builtins/half_fma.h builtins/vectors.h
    COMMAND ${clang} -cc1 -triple nvptx64-nvidia-nvidiacl -target-cpu sm_35 -cl-std=CL1.2
      -finclude-default-header -fdeclare-opencl-builtins -isystem ${clang_resources}/include
      -O2 -ffp-contract=off -Wall -Werror -emit-llvm-bc
      ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${data}/${name})
  set(data_files ${data_files} ${data}/${name} PARENT_SCOPE)
endfunction()

# For the triple of the stored IR, which these are linked into. Further arguments are for Clang.
file(GLOB builtin_headers builtins/*.h)
function(compile_library source name)
  set(for_spir ${clang} -cc1 -triple spir64-unknown-unknown -O2 -Wall -Werror)
  set(text ${CMAKE_CURRENT_BINARY_DIR}/${name}.ll)
  add_custom_command(OUTPUT ${data}/${name}
    DEPENDS ${source} ${builtin_headers} ${PROJECT_SOURCE_DIR}/devices/image_descriptor.h
    COMMAND ${for_spir} ${ARGN} -finclude-default-header -fdeclare-opencl-builtins
      -isystem ${clang_resources}/include -I${PROJECT_SOURCE_DIR} -ffp-contract=off
      -relaxed-aliasing -no-enable-noundef-analysis -disable-llvm-passes -disable-llvm-verifier
      -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${text}
    COMMAND ${CMAKE_COMMAND} -DFILE=${text} -P ${PROJECT_SOURCE_DIR}/cmake/handles.cmake
    COMMAND ${for_spir} -discard-value-names -emit-llvm-bc ${text} -o ${data}/${name})
  set(data_files ${data_files} ${data}/${name} PARENT_SCOPE)
endfunction()

copy_data(${clang_resources}/include/opencl-c-base.h opencl-c-base.h)
if(TAILORCL_CUDA)
  copy_data(${LIBCLC_NVPTX} nvptx-libclc.bc)
endif()
compile_builtins(builtins/nvptx.cl nvptx.bc)
compile_builtins(builtins/nvptx_maths.cl nvptx-maths.bc)
compile_builtins(builtins/nvptx_libdevice.cl nvptx-libdevice.bc)
compile_library(builtins/images.cl images.bc -cl-std=CL3.0)
compile_library(builtins/images.cl images-cpu.bc -cl-std=CL3.0 -DPAIRS)
compile_library(builtins/images.cl images-nvptx.bc -cl-std=CL3.0 -DTEXTURES)
compile_library(builtins/collectives.cl collectives.bc -cl-std=CL3.0)
compile_library(builtins/collectives.cl collectives-warps.bc -cl-std=CL3.0 -DSUB_GROUPS)
compile_library(builtins/halves.cl halves.bc -cl-std=CL3.0)
compile_library(builtins/float_atomics.cl float-atomics.bc -cl-std=CL3.0)
compile_library(builtins/float_atomics.cl float-atomics-warps.bc -cl-std=CL3.0 -DWARPS)
compile_library(builtins/sub_groups.cl sub-groups.bc -cl-std=CL3.0)
compile_library(builtins/warps.cl warps.bc -cl-std=CL3.0)
include(${PROJECT_SOURCE_DIR}/cmake/cpu_library.cmake)
add_custom_target(tailorcl_compiler_data DEPENDS ${data_files})

add_library(tailorcl_compiler STATIC
  analysis/address.c analysis/arithmetic.c analysis/assembly.c analysis/build_settings.c
  analysis/builtin.c
  analysis/control_arguments.c analysis/describe.c analysis/exchanges.c analysis/fusible.c
  analysis/grouping.c analysis/rotations.c
  analysis/retries.c analysis/scopes.c analysis/spaces.c analysis/strings.c analysis/summary.c
  analysis/trail.c analysis/variables.c analysis/waiting.c
  frontend/clang.cpp frontend/executable.c frontend/files.c frontend/libraries.c frontend/link.c
  frontend/pointer_fields.c frontend/source.c frontend/spirv.c frontend/spirv_needs.c
  frontend/spirv_simplify.c frontend/variables.c frontend/zeros.c
  fusion/forward.c fusion/join.c fusion/member.c fusion/overlap.c
  llvm/blocks.cpp llvm/containers.c llvm/filter.c llvm/ir.c llvm/machine.cpp llvm/module.c
  llvm/options.c llvm/rewriting.cpp llvm/shim.cpp llvm/spirv.c
  passes/pass.c
  passes/lower/additions.c passes/lower/arguments.c passes/lower/atomics.c
  passes/lower/bit_fields.c passes/lower/canonicalize.c passes/lower/contraction.c
  passes/lower/conversions.c passes/lower/fast_math.c passes/lower/group_copies.c
  passes/lower/hashes.c passes/lower/hoist_queries.c passes/lower/images.c
  passes/lower/infer_spaces.c
  passes/lower/inline.c passes/lower/integer_dots.c passes/lower/native_integers.c
  passes/lower/printf.c passes/lower/private_structs.c passes/lower/safe_division.c
  passes/lower/sections.c passes/lower/separate_memory.c passes/lower/simple_builtins.c
  passes/lower/space_queries.c passes/lower/sub_groups.c passes/lower/variables.c
  passes/lower/volatile_reals.c
  passes/optimize/choices.c
  passes/optimize/local_memory.c passes/optimize/loops.c passes/optimize/scalars.c
  passes/optimize/swap_additions.c
  passes/specialize/accumulate.c passes/specialize/alignment.c passes/specialize/global_size.c
  passes/specialize/group_size.c passes/specialize/ids32.c passes/specialize/images.c
  passes/specialize/local_sizes.c passes/specialize/no_alias.c passes/specialize/read_only.c
  passes/specialize/tables.c
  passes/specialize/specialize.c passes/specialize/values.c passes/specialize/zero_offset.c
  passes/tune/coarsen.c passes/tune/dependence.c passes/tune/fit.c passes/tune/ids.c
  passes/tune/merge.c passes/tune/narrow.c passes/tune/pack.c passes/tune/regroup.c passes/tune/traits.c
  passes/tune/slopes.c passes/tune/tune.c
  pipeline/backends.c pipeline/compilation.c pipeline/compile.c pipeline/fusion.c
  targets/generate.c targets/gpu_arguments.c targets/gpu_module.c targets/library.c
  targets/opaque.c
  targets/amdgpu/amdgpu.c targets/amdgpu/generate.c targets/amdgpu/library.c
  targets/amdgpu/memory.c targets/amdgpu/toolchain.c targets/amdgpu/waves.c
  targets/cpu/cpu.c targets/cpu/entry.c targets/cpu/footprint.c targets/cpu/halves.c
  targets/cpu/host.c targets/cpu/library.c targets/cpu/library_calls.c targets/cpu/scratch.c
  targets/nvptx/dependent_launch.c targets/nvptx/images.c targets/nvptx/order.c
  targets/nvptx/library.c targets/nvptx/local.c targets/nvptx/logic.c targets/nvptx/maths.c
  targets/nvptx/nvptx.c targets/nvptx/optimism.c targets/nvptx/barriers.c targets/nvptx/shuffles.c
  targets/nvptx/convergence.c targets/nvptx/resets.c targets/nvptx/warps.c targets/nvptx/workarounds.c
  targets/spirv/calls.c targets/spirv/integers.c targets/spirv/intrinsics.c targets/spirv/spirv.c
  vectorize/access.c vectorize/bundles.c vectorize/cost.c vectorize/fields.c
  vectorize/grid_stride.c vectorize/guards.c vectorize/lanes.c vectorize/lanewise.c
  vectorize/obstacles.c vectorize/operations.c vectorize/own_loops.c vectorize/prices.c
  vectorize/private.c vectorize/scalars.c vectorize/serial.c vectorize/trips.c vectorize/unroll.c
  vectorize/updates.c vectorize/values.c vectorize/vectorize.c vectorize/widen.c
  workgroup/carried.c workgroup/flow.c workgroup/footprint.c workgroup/grid.c workgroup/guesses.c
  workgroup/loops.c workgroup/marks.c workgroup/pattern.c workgroup/races.c workgroup/shapes.c
  workgroup/strides.c)
set_source_files_properties(targets/amdgpu/toolchain.c
  PROPERTIES COMPILE_DEFINITIONS LLVM_BINDIR="${LLVM_BINDIR}")
target_include_directories(tailorcl_compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIR})
target_compile_definitions(tailorcl_compiler PRIVATE TAILORCL_DATA="${TAILORCL_DATA}")
# Debug information for LLVM's headers would take most of the build's time.
set_source_files_properties(frontend/clang.cpp llvm/blocks.cpp llvm/machine.cpp llvm/rewriting.cpp
  llvm/shim.cpp
  PROPERTIES COMPILE_OPTIONS "-g1;-O1")
target_link_libraries(tailorcl_compiler
  PUBLIC tailorcl_protocol tailorcl_image_formats LLVM
  PRIVATE clang-cpp m)
add_dependencies(tailorcl_compiler tailorcl_compiler_data)

add_executable(tailorcl-jit
  server/governor.c server/pool.c server/scheduler.c server/server.c server/task.c server/worker.c)
target_link_libraries(tailorcl-jit PRIVATE tailorcl_compiler tailorcl_store)
# CMake's own search path for the build folder would include the application's current folder.
set_target_properties(tailorcl-jit PROPERTIES
  INSTALL_RPATH ${LLVM_LIBDIR} BUILD_WITH_INSTALL_RPATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC})

include(${PROJECT_SOURCE_DIR}/cmake/sanitized_compiler.cmake)

install(TARGETS tailorcl-jit DESTINATION ${TAILORCL_LIBEXEC})
install(FILES ${data_files} DESTINATION ${TAILORCL_DATA})
