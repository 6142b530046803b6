flagcost_library(CLI11::CLI11)

add_executable(flagcost main.cpp)
target_link_libraries(flagcost PRIVATE flagcost_cli)
install(TARGETS flagcost RUNTIME DESTINATION bin)
