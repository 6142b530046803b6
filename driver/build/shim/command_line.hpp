#pragma once

#include "base/support/files.hpp"
#include "base/support/text.hpp"
#include "build/shim/options.hpp"

#include <initializer_list>

namespace flagcost::shim {

enum class InputKind : std::uint8_t { none, c_or_cxx, other_source, header, object, other_file };

// An option with its value, or an input file.
struct Argument {
  Strings words;
  std::string value;
  Purpose purpose = Purpose::other;
  std::optional<Obstacle> obstacle;
  InputKind input = InputKind::none;
  std::string language; // for an input, the value of the last -x before it, or "none"

  bool is_source() const;
  // The flags that -Wa, -Wl, -Wp, or their -X forms pass on to another tool.
  Strings passed_on() const;
};

enum class Action : std::uint8_t {
  query, // such as --version, and also any command that is too broken to add flags to
  preprocess,
  compile_to_assembly,
  compile,
  link,
};

// The arguments of a compiler, after its name and with response files expanded.
class CommandLine {
public:
  explicit CommandLine(const Strings& words);

  const std::vector<Argument>& arguments() const { return _arguments; }
  Action action() const;
  bool has(Purpose purpose) const { return last(purpose) != nullptr; }
  const Argument* last(Purpose purpose) const;
  Strings words_without(std::initializer_list<Purpose> purposes) const;

  bool reads_standard_input() const;
  bool passes_to_linker(const Strings& any_of) const;
  bool is_partial_link() const;
  Strings sources() const;
  // The file that -o names, or else the files that the compiler writes by default.
  Strings outputs() const;

private:
  std::vector<Argument> _arguments;
  bool _lacks_value = false;
};

// The text of a response file: a file of arguments that a compiler reads when it is given @FILE.
std::string join_response(const Strings& words);

// Replaces each @FILE by its words, at any depth. An @FILE that cannot be read is left for the
// compiler to report. Throws Error if a file includes itself, or one of the `open_files` that led
// to it.
Strings expand_responses(const Strings& words, const Strings& open_files = {});

} // namespace flagcost::shim
