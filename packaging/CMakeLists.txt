set(man_page ${CMAKE_CURRENT_BINARY_DIR}/flagcost.1.gz)
add_custom_command(OUTPUT ${man_page}
  COMMAND flagcost --man-page > flagcost.1
  COMMAND gzip -9nf flagcost.1
  DEPENDS flagcost)
add_custom_target(man ALL DEPENDS ${man_page})

install(FILES ${man_page} DESTINATION share/man/man1)
install(FILES flagcost.bash DESTINATION share/bash-completion/completions RENAME flagcost)
install(FILES _flagcost DESTINATION share/zsh/vendor-completions)
install(FILES flagcost.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/flagcost)
install(FILES ../LICENSE DESTINATION share/doc/flagcost RENAME copyright)
install(DIRECTORY ../docs DESTINATION share/doc/flagcost)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The flagcost project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "measures what hardening flags cost, and checks that they are in the binary")
set(CPACK_PACKAGE_DESCRIPTION "flagcost rebuilds workloads under sets of compiler flags, checks each build by
disassembly, measures the builds against each other and prints them side by side.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Beside the shared libraries: what the default study builds with, and the headers that Clang needs
# to parse for `explain`.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "g++, make, cmake, ninja-build, dpkg-dev, libclang-common-${LLVM_VERSION_MAJOR}-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lld, curl, git, build-essential, fakeroot, gawk, bison, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, llvm, libclang-rt-dev, slurm-client")
include(CPack)
