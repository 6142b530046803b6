#pragma once

#include "audit/inventory/inventory.hpp"
#include "audit/policy/baseline.hpp"

namespace flagcost::policy {

// Holds the failures of one audit against a baseline, and gathers them for the next one.
class Ratchet {
public:
  // Without a baseline it accepts everything. With several inputs, a file is known by its whole
  // path.
  Ratchet(std::optional<Baseline> baseline, const inventory::Inventory& inventory,
          bool has_several_inputs);

  // The mitigations that the baseline accepts of this file.
  Strings mitigations_of(const std::string& path) const;

  struct Outcome {
    bool is_accepted = false;
    std::string was;            // such as "partial 7/9", if the baseline has the finding
    std::set<std::string> lost; // the functions that are newly unprotected, if they are known
  };

  // `key` is the mitigation, with the languages if the requirement chooses any.
  Outcome judge(const std::string& path, const std::string& key, const diff::Side& now);
  bool accepts(const inventory::Unaudited& file);

  // The files with the failures that were accepted and that `keeps` takes, and their namesakes.
  std::vector<AcceptedFile>
  accepted(const std::function<bool(const std::string& key)>& keeps) const;
  // Names the baseline's findings that are gone or smaller, among those of these mitigations.
  Strings slack(const Strings& checked) const;

private:
  struct Known {
    std::string name; // under which a baseline records it
    const AcceptedFile* before = nullptr;
  };

  AcceptedFile& record_of(const std::string& path);

  std::optional<Baseline> _baseline;
  std::map<std::string, Known> _files;           // by path
  std::map<std::string, AcceptedFile> _accepted; // by path
  std::set<const void*> _needed; // the baseline's entries that are no larger than need be
};

} // namespace flagcost::policy
