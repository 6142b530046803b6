#pragma once

#include "study/explain/parsed_file.hpp"
#include "study/explain/rebuild.hpp"

namespace flagcost::explain {

// The constructs in the files that a build and its rebuilt libraries compiled. Parsing is slow, so
// it is done on demand.
class SourceIndex {
public:
  SourceIndex(const ComparedBuild& compared, unsigned jobs);

  // Parses, in parallel, the files that these instructions may have been compiled from.
  void parse_files_of(const CodeAddresses& instructions);

  // The constructs that are known in a file, which is named as by name_in_tree.
  const std::set<ParsedConstruct>& constructs_in(const std::string& file) const;

  const std::set<SourceItem>& items_in(const std::string& file) const;

  bool is_compiled(const fs::path& file) const { return _compilations.contains(file); }

  // Returns the function that a pointer points to, if it is certain that there is no other. To be
  // certain, it may have to parse all the other files.
  std::optional<std::string> only_target(const std::string& pointer);

  std::size_t count_parsed() const { return _tried.size() - _failures.size(); }
  const Strings& failures() const { return _failures; } // each reads "file: cause"

private:
  void add_compilations(const build::Build& build);
  void parse(const std::set<fs::path>& files);
  void add(ParsedFile parsed);

  fs::path _tree;
  unsigned _jobs;
  std::map<fs::path, std::vector<const shim::Invocation*>> _compilations;
  std::set<fs::path> _tried;
  Strings _failures;
  std::map<std::string, std::set<ParsedConstruct>> _constructs;
  std::map<std::string, std::set<SourceItem>> _items;
  PointerValues _pointers;
};

} // namespace flagcost::explain
