# Builds the style sheets and the script into the program.
foreach(asset page.css page.js chart.css)
  string(MAKE_C_IDENTIFIER ${asset} variable)
  file(READ ${asset} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()
configure_file(assets.hpp.in ${PROJECT_BINARY_DIR}/generated/report/page/assets.hpp @ONLY)
target_include_directories(flagcost_report PRIVATE ${PROJECT_BINARY_DIR}/generated)
