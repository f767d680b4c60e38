# Script: writes OUTPUT, a C file that names this build of the compiler. The name is part of every
# cache key, and the library must know it without starting the compiler.
file(GLOB_RECURSE data LIST_DIRECTORIES false "${DATA}/*")
set(all "${LLVM_VERSION}")
foreach(part "${COMPILER}" ${data})
  file(SHA1 "${part}" hash)
  string(APPEND all " ${hash}")
endforeach()
string(SHA1 id "${all}")
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "const char compiler_id[] = \"${id}\";\n")
