#pragma once

#include "explain/subject.hpp"

#include <set>

namespace flagcost::explain {

struct Range {
  std::pair<unsigned, unsigned> first; // line and column
  std::pair<unsigned, unsigned> last;

  auto operator<=>(const Range&) const = default;
  bool has_line(unsigned line) const { return first.first <= line && line <= last.first; }
};

struct Construct {
  std::string file; // by Subject::short_name, so that it holds for both builds
  Range range;
  std::string kind;
  std::string detail;
  std::string key; // the symbol of a virtual method, or the holder of a function pointer
  Range function;  // that it stands in
  bool in_system_header = false;

  auto operator<=>(const Construct&) const = default;
};

// The constructs in the files that a build compiled, as far as those were asked for.
class SourceIndex {
public:
  SourceIndex(const Subject& subject, unsigned jobs);

  // Parses, in parallel, those of these files that it has not parsed yet and has a command for.
  void parse(const std::set<fs::path>& files);
  std::set<fs::path> all_files() const;

  const std::set<Construct>& in(const std::string& file) const;
  // The one function that a pointer is given in the parsed files, or empty. `is_local` tells
  // whether no other file could give it another.
  std::string only_target(const std::string& holder, bool& is_local) const;

  bool is_given_anything(const std::string& holder) const { return _given.contains(holder); }

  std::size_t count_parsed() const { return _tried.size() - _failures.size(); }
  // "file: why".
  const Strings& failures() const { return _failures; }

private:
  void add(const std::string& json);

  const Subject& _subject;
  unsigned _jobs;
  std::multimap<fs::path, const shim::Invocation*> _commands;
  std::set<fs::path> _tried;
  Strings _failures;
  std::map<std::string, std::set<Construct>> _constructs;
  std::map<std::string, std::set<std::string>> _given;
};

// Those words of a gcc or clang command that decide what its source means to Clang.
Strings options_for_parsing(const Strings& command);

} // namespace flagcost::explain
