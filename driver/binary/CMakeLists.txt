# The few static components load in a fraction of the time that the whole of libLLVM takes.
flagcost_library(LLVMDebugInfoDWARF LLVMObject)
target_include_directories(flagcost_binary SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
