#include "audit/command/command.hpp"

#include "audit/command/inputs.hpp"
#include "audit/command/json.hpp"
#include "audit/command/table.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <cstdio>
#include <limits>
#include <unistd.h>

namespace flagcost {

int run_audit(const AuditRequest& request) {
  using namespace audit_report;
  Report report{.scope = request.scope};
  for (const std::string& text : request.requirements) {
    report.requirements.push_back(parse_requirement(text));
  }
  audit::Options options{.scope = request.scope};
  if (request.all_sites) {
    options.max_sites = std::numeric_limits<std::size_t>::max();
  } else if (!request.json) {
    options.max_sites = sites_shown;
  }
  for (const fs::path& path : expand_paths(request.paths)) {
    try {
      report.files.push_back(audit::audit_file(path, options));
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  }
  // One bad file in a folder does not hide the others, but it does keep a gate from passing.
  const bool nothing_audited = report.files.empty();
  for (std::size_t i = 0; i + (nothing_audited ? 1 : 0) < report.errors.size(); ++i) {
    fmt::print(stderr, "flagcost: {}\n", report.errors[i]);
  }
  if (nothing_audited) {
    throw Error(report.errors.back());
  }
  const std::string text = request.json
                               ? to_json(report)
                               : to_table(report, style_for(STDOUT_FILENO), request.all_sites);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write the report to standard output");
  }
  if (!report.errors.empty()) {
    return 2;
  }
  return std::ranges::all_of(apply_gate(report.requirements, report.files), &GateResult::passed)
             ? 0
             : 1;
}

} // namespace flagcost
