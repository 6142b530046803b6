#pragma once

#include "base/model/breakage.hpp"
#include "base/support/files.hpp"

namespace flagcost::breakage {

// The files of one build, by the names that reports give them.
struct SourceTree {
  fs::path tree;
  fs::path source; // the top of the project's source, at or below `tree`

  bool holds(const fs::path& file) const { return is_within(file, tree); }

  std::string name_of(const fs::path& file) const {
    return holds(file) ? file.lexically_relative(is_within(file, source) ? source : tree) : file;
  }

  // Makes a line of one of its files the place of the cause.
  void set_place(Cause& cause, const fs::path& file, unsigned line,
                 std::string function = "") const {
    constexpr std::size_t longest = 200;
    const Strings all = lines(try_read_file(file).value_or(""));
    cause.place = {std::move(function), name_of(file), line};
    cause.source = line > 0 && line <= all.size() ? trim(all[line - 1]).substr(0, longest) : "";
  }

  // Takes the build's folder out of a message, so that those of two builds compare.
  std::string without_folder(std::string_view text) const;
};

} // namespace flagcost::breakage
