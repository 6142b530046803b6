flagcost_helper(flagcost-launcher main.cpp descendants.cpp)
# A child's peak memory starts at its parent's, and every run waits for the launcher to load. So it
# uses the C library alone, and no sanitizer.
target_compile_options(flagcost-launcher PRIVATE -fno-exceptions -fno-sanitize=all
                                                 -U_GLIBCXX_ASSERTIONS)
target_link_options(flagcost-launcher PRIVATE -fno-sanitize=all -Wl,--as-needed)
