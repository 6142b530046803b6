#include "run/emulation.hpp"

#include "support/shell_words.hpp"

namespace flagcost::run {
namespace {

bool is_for_aarch64(const fs::path& file) {
  constexpr std::size_t machine_at = 18;
  const std::string header = read_file(file, machine_at + 2);
  return header.starts_with("\177ELF") && header.ends_with({"\xb7\0", 2});
}

} // namespace

bool needs_emulator(const std::vector<fs::path>& programs, bool is_expected) {
  return 2 * filtered(programs, is_for_aarch64).size() > (is_expected ? 0 : programs.size());
}

void copy_for_emulator(const fs::path& tree, const fs::path& copy) {
  fs::copy(tree, copy, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const fs::path& file : filtered(files_below(tree), is_for_aarch64)) {
    const fs::path stand_in = copy / file.lexically_relative(tree);
    fs::remove(stand_in);
    if (kind_of_file(file) != FileKind::program || names_shared_library(file.filename().native())) {
      fs::create_symlink(file, stand_in);
      continue;
    }
    // Debian's cross compilers keep their libraries in this folder.
    write_file(
        stand_in,
        fmt::format(
            "#!/bin/sh\nexec {} -L \"${{QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}}\" {} \"$@\"\n",
            emulator, quote_word(file.native())));
    fs::permissions(stand_in, fs::status(file).permissions());
  }
}

} // namespace flagcost::run
