# Install script: lists what has been installed, for the uninstaller. Paths are relative to the prefix,
# so that the installation can be moved or staged.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
set(list "${prefix}/libexec/tailorcl/installed-files")
list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${list}")
set(lines "")
foreach(path IN LISTS CMAKE_INSTALL_MANIFEST_FILES)
  get_filename_component(path "${path}" ABSOLUTE)
  file(RELATIVE_PATH relative "${prefix}" "${path}")
  string(APPEND lines "${relative}\n")
endforeach()
file(WRITE "$ENV{DESTDIR}${list}" "${lines}")
