#pragma once

#include "build/build.hpp"
#include "store/results.hpp"

// Decides whether the code that a run loads really has its variant's flags.
namespace flagcost::study {

// A build, and which of its executables and shared libraries a run loaded.
struct Observed {
  const recipe::Workload* workload = nullptr;
  const build::Build* build = nullptr;
  bool ready = false; // built elsewhere
  std::vector<fs::path> built;
  std::vector<fs::path> loaded;
  std::vector<fs::path> traced; // all that the dynamic loader loaded, if the workload is installed
};

std::vector<fs::path> programs_in(const fs::path& tree);

// Audits the loaded programs for `mitigations`, and fills in what the record says of the code.
void audit_build(const Observed& observed, const Strings& mitigations, BuildRecord& record);

// Whether the audit finds the same code size and protection, even if paths or dates differ.
bool looks_like(const BuildRecord& record, const BuildRecord& baseline);

// Why no cost may be reported for this audited build, with the remedy; or empty.
std::string why_not_applied(const Observed& observed, const BuildRecord& record,
                            bool code_like_baseline);

// The same for a build whose compile flags left its code as the baseline has it.
std::string why_sameness_is_doubtful(const Observed& observed);

// Tells where the baseline, audited for the same mitigations, has them already.
Strings already_in_baseline(const BuildRecord& record, const BuildRecord& baseline);

// What the audit finds in a ready build: all of it, or what differs from its baseline.
Strings survey_notes(const BuildRecord& record, const BuildRecord* baseline);

} // namespace flagcost::study
