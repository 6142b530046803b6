flagcost_helper(flagcost-launcher main.cpp descendants.cpp)
# A child's peak memory starts at its parent's, and every run waits for the launcher to load. So it
# uses the C library alone, statically where it can, and no sanitizer.
target_compile_options(flagcost-launcher PRIVATE -fno-exceptions -fno-sanitize=all
                                                 -U_GLIBCXX_ASSERTIONS)
target_link_options(flagcost-launcher PRIVATE -fno-sanitize=all -Wl,--as-needed)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-pie;-fno-sanitize=all" FLAGCOST_HAS_STATIC_LIBC)
if(FLAGCOST_HAS_STATIC_LIBC)
  target_compile_options(flagcost-launcher PRIVATE -fPIE)
  target_link_options(flagcost-launcher PRIVATE -static-pie)
endif()
