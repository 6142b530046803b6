add_subdirectory(clock)
add_subdirectory(constructs)
add_subdirectory(launcher)
add_subdirectory(shim)
