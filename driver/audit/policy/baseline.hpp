#pragma once

#include "audit/diff/loss.hpp"

// A baseline records the findings that a gate is to accept, for as long as they get no worse.
namespace flagcost::policy {

// One mitigation that one file lacks, in whole or in part.
struct AcceptedFinding {
  Coverage coverage;
  std::uint64_t proofs = 0;
  // The sites of the functions that are the exception, by their lasting names. So one of these is
  // empty, and both are if the mitigation is absent.
  std::map<std::string, std::uint32_t> unprotected;
  std::map<std::string, std::uint32_t> guarded;
};

// The file was audited with its counts by function.
AcceptedFinding accepted_from(const diff::Side& now);

// Says what has become worse, by the rules of `diff`.
diff::Assessment assess(const AcceptedFinding& accepted, const diff::Side& now);

struct AcceptedFile {
  std::string path;
  std::map<std::string, AcceptedFinding> findings; // by mitigation, and any chosen languages
  std::string not_audited;                         // the reason, if it had no verdict at all
};

struct Baseline {
  audit::Scope scope = audit::Scope::program;
  Strings required; // if it was written without a gate, what most files had
  std::vector<AcceptedFile> files;
};

// These throw Error. Only a baseline is ever replaced.
Baseline read_baseline(const std::string& path);
void require_room_for_baseline(const std::string& path);
void write_baseline(const std::string& path, Baseline baseline);

} // namespace flagcost::policy
