flagcost_library()

# Builds the style sheets and the script into the program.
foreach(asset page.css page.js chart.css)
  string(MAKE_C_IDENTIFIER ${asset} variable)
  file(READ ${asset} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()
configure_file(assets.hpp.in ${PROJECT_BINARY_DIR}/generated/output/document/assets.hpp @ONLY)
target_include_directories(flagcost_document PUBLIC ${PROJECT_BINARY_DIR}/generated)
