#pragma once

#include "shim/options.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <initializer_list>

namespace flagcost::shim {

enum class InputKind : std::uint8_t { none, c_or_cxx, other_source, header, object, other_file };

// An option with its value, or an input file.
struct Argument {
  Strings words;
  std::string value;
  Role role = Role::other;
  Obstacle obstacle = Obstacle::none;
  InputKind input = InputKind::none;
  std::string language; // of an input: the -x in force, or "none"

  bool is_source() const;
  // What -Wa, -Wl, -Wp, or their -X forms pass on.
  Strings passed_on() const;
};

enum class Action : std::uint8_t {
  query, // also a command too broken to add anything to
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
  bool has(Role role) const { return last(role) != nullptr; }
  const Argument* last(Role role) const;
  Strings words_without(std::initializer_list<Role> roles) const;

  bool reads_standard_input() const;
  bool passes_to_linker(const Strings& any_of) const;
  bool is_partial_link() const;
  Strings sources() const;
  // Named by -o or implied.
  Strings outputs() const;

private:
  std::vector<Argument> _arguments;
  bool _lacks_value = false;
};

} // namespace flagcost::shim
