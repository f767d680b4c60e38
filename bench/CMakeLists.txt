# The programs are ordinary OpenCL applications, and link nothing of TailorCL. They use 1.2, and
# 2.0 only for `--memory svm`.
get_directory_property(definitions COMPILE_DEFINITIONS)
list(TRANSFORM definitions REPLACE "^(CL_TARGET_OPENCL_VERSION)=.*" "\\1=200")
set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "${definitions}")

add_library(bench_harness STATIC harness/host.c harness/memory.c harness/session.c harness/workload.c)
target_link_libraries(bench_harness PUBLIC OpenCL::OpenCL m)
add_custom_target(benchmarks)

foreach(name 3mm commutator convolution docking dslash fft gemm hydro ising jacobi mandelbrot nbody
    reduction sph syrk triad xslookup changing costs growth many overhead peak phases resample
    shrinking)
  set(named ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}-name.c)
  file(CONFIGURE OUTPUT ${named} CONTENT "const char program_name[] = \"${name}\";\n")
  add_executable(bench_${name} programs/${name}.c ${named})
  embed_text(bench_${name} program_source programs/${name}.cl)
  target_link_libraries(bench_${name} PRIVATE bench_harness)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(benchmarks bench_${name})
  install(TARGETS bench_${name} DESTINATION ${TAILORCL_LIBEXEC}/bench COMPONENT bench)
  set_property(GLOBAL APPEND PROPERTY TAILORCL_BENCH_PROGRAMS bench_${name})
endforeach()

# Runs the same programs on kernels that nvcc has built.
add_library(bench_cuda MODULE cuda/host.c)
target_include_directories(bench_cuda SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(bench_cuda PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bench_cuda PROPERTIES OUTPUT_NAME cuda-host PREFIX "")
add_dependencies(benchmarks bench_cuda)
install(TARGETS bench_cuda DESTINATION ${TAILORCL_LIBEXEC}/bench COMPONENT bench)
