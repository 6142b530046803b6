file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flagcost ${sources})
target_link_libraries(flagcost PRIVATE ${lower_library} CLI11::CLI11)
install(TARGETS flagcost RUNTIME DESTINATION bin)
