# The few static components load in a fraction of the time that the whole of libLLVM takes.
flagcost_library(nlohmann_json::nlohmann_json LLVMDebugInfoDWARF LLVMDemangle LLVMObject LLVMX86Desc LLVMX86Disassembler LLVMX86Info)
target_include_directories(flagcost_audit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_options(flagcost_audit INTERFACE LINKER:--gc-sections LINKER:--as-needed)

# The files that include LLVM form one unit and the rest another. The names stand apart, so that a
# program can use them without linking LLVM.
file(GLOB_RECURSE all_sources *.cpp)
set_target_properties(flagcost_audit PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${all_sources} PROPERTIES UNITY_GROUP analysis)
set_source_files_properties(
  elf/debug_info.cpp elf/image.cpp elf/line_header.cpp elf/linked_file.cpp elf/objects.cpp
  elf/reader.cpp x86/decoder.cpp PROPERTIES UNITY_GROUP llvm)
set_source_files_properties(names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
