flagcost_library(nlohmann_json::nlohmann_json pugixml::pugixml LLVMSupport)
target_include_directories(flagcost_compare SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
