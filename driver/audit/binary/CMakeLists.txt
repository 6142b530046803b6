# The few static components load in a fraction of the time that the whole of libLLVM takes.
flagcost_library(LLVMDebugInfoDWARF LLVMDemangle LLVMObject LibArchive::LibArchive)
target_include_directories(flagcost_binary SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_options(flagcost_binary INTERFACE LINKER:--gc-sections LINKER:--as-needed)

file(GLOB architectures CONFIGURE_DEPENDS arch/*)
foreach(architecture IN LISTS architectures)
  add_subdirectory(${architecture})
endforeach()
