flagcost_library()
add_dependencies(flagcost_builder flagcost-shim flagcost-tracer)
