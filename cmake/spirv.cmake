# Finds SPIRV-LLVM-Translator's program for each direction. Bitcode passes between it and our LLVM,
# and LLVM reads only its own version or older. So the reader of SPIR-V may be older than our LLVM,
# and the writer newer. Both are optional, and may come from any prefix in CMAKE_PREFIX_PATH.
#
# They are reached through links in libexec/tailorcl. Where a link leads nowhere, as on a machine
# that an installation was copied to, there is no such translator.
set(reader_names "")
set(writer_names "")
foreach(version RANGE 15 21)
  if(version LESS_EQUAL TAILORCL_LLVM)
    list(PREPEND reader_names llvm-spirv-${version})
  endif()
  if(version GREATER_EQUAL TAILORCL_LLVM)
    list(APPEND writer_names llvm-spirv-${version})
  endif()
endforeach()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC})
foreach(role reader writer)
  string(TOUPPER TAILORCL_SPIRV_${role}_${TAILORCL_LLVM} program)
  set(link ${PROJECT_BINARY_DIR}/${TAILORCL_LIBEXEC}/spirv-${role})
  find_program(${program} NAMES ${${role}_names})
  file(REMOVE ${link})
  if(${program})
    file(CREATE_LINK ${${program}} ${link} SYMBOLIC)
    install(PROGRAMS ${link} DESTINATION ${TAILORCL_LIBEXEC})
  endif()
  message(STATUS "SPIR-V ${role}: ${${program}}")
endforeach()
