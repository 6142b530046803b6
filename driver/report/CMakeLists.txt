flagcost_library(nlohmann_json::nlohmann_json pugixml::pugixml LLVMSupport)
target_include_directories(flagcost_report SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# Builds the style sheets and the script into the program.
foreach(asset html/page.css html/page.js chart.css)
  string(MAKE_C_IDENTIFIER ${asset} variable)
  file(READ formats/${asset} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/${asset})
endforeach()
configure_file(formats/assets.hpp.in ${PROJECT_BINARY_DIR}/generated/report/formats/assets.hpp @ONLY)
target_include_directories(flagcost_report PRIVATE ${PROJECT_BINARY_DIR}/generated)
