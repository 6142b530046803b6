#include "measure/run/emulation.hpp"

#include "base/support/shell_words.hpp"

#include <elf.h>

#include <cstring>

namespace flagcost::run {
namespace {

// Returns EM_NONE for a file that is no ELF file.
unsigned machine_of(const fs::path& file) {
  Elf32_Ehdr header{}; // up to the machine, all ELF headers are alike
  const std::string bytes = try_read_file(file, sizeof header).value_or("");
  std::memcpy(&header, bytes.data(), bytes.size());
  return bytes.starts_with(ELFMAG) ? header.e_machine : EM_NONE;
}

bool is_for_aarch64(const fs::path& file) {
  return machine_of(file) == EM_AARCH64;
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

std::optional<fs::path> emulated_program(const Usage& used) {
  const bool has_emulator = std::ranges::any_of(used.loaded, [](const fs::path& file) {
    return file.filename().string().starts_with("qemu-");
  });
  for (const fs::path& file : has_emulator ? used.opened : used.started) {
    if (const unsigned machine = machine_of(file);
        machine != EM_NONE && machine != EM_X86_64 && machine != EM_386) {
      return file;
    }
  }
  return std::nullopt;
}

} // namespace flagcost::run
