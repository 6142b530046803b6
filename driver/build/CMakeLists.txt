flagcost_library()
add_dependencies(flagcost_build flagcost-shim flagcost-tracer)
