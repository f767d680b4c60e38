# Writes to OUTPUT the C definitions of a program's NAME and of its kernel source, the file INPUT.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT}
  "const char program_name[] = \"${NAME}\";\n"
  "const char program_source[] = {${bytes}0};\n")
