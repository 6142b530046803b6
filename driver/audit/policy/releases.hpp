#pragma once

#include "audit/policy/alert.hpp"

// The `diff` command, apart from its command line.
namespace flagcost::policy {

struct DiffRequest {
  std::string old_path;
  std::string new_path;
  Strings debug_paths;
  audit::Scope scope = audit::Scope::program;
  std::string format = "table";
  bool all_functions = false;
  Policy policy;
  std::optional<std::string> only; // as --only has it
  bool is_strict = false;          // an unclear change fails too
  TerminalStyle style;
  recipe::Implications flags;
};

// All that the formats show.
struct DiffReport {
  const DiffRequest& request;
  std::string date;
  diff::Difference difference;
  Strings errors;
  Strings warnings;
  std::vector<diff::Change> excused; // losses that the policy allows, each with that as its reason

  bool fails() const {
    return !difference.regressions.empty() || (request.is_strict && !difference.doubts.empty());
  }
  std::vector<Alert> alerts_of(const std::vector<diff::Change>& changes) const;
  // The names of the files that only the new release has, and of those that only the old one has.
  Strings added() const;
  Strings removed() const;
  std::vector<Gap> gaps() const;
};

DiffReport run_diff(const DiffRequest& request);

} // namespace flagcost::policy
