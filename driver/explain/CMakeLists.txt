flagcost_library(explain USES audit builder measure recipe shim source stats store study support
  PRIVATE nlohmann_json::nlohmann_json LLVMDebugInfoDWARF LLVMObject)
target_include_directories(flagcost_explain SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
add_dependencies(flagcost_explain flagcost-constructs)
