# Script: in the text of IR at FILE, gives images, samplers and events the pointer types that they had
# before LLVM 17. The image functions need that before they are even valid: they cast their handles.
file(READ ${FILE} text)
string(REPLACE "target(\"spirv.Event\")" "ptr" text "${text}")
string(REPLACE "target(\"spirv.Sampler\")" "ptr addrspace(2)" text "${text}")
string(REGEX REPLACE "target\\(\"spirv.Image\"[^)]*\\)" "ptr addrspace(1)" text "${text}")
string(REGEX REPLACE "bitcast (ptr [^\n]* to i64)" "ptrtoint \\1" text "${text}")
file(WRITE ${FILE} "${text}")
