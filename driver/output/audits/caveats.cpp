#include "output/audits/caveats.hpp"

namespace flagcost::output {

void Caveats::add(const JudgedFile& file) {
  std::set<std::size_t> passed;
  for (const Judgement& judgement : file.judgements) {
    if (judgement.passed && judgement.coverage.verdict == AuditVerdict::full) {
      passed.insert(judgement.finding);
    }
  }
  for (const std::size_t index : passed) {
    if (const Finding& finding = file.audit.findings[index]; !finding.note.empty()) {
      ++_files[{finding.mitigation, finding.note}];
    }
  }
  _audited.insert(file.audit.soname);
  if (const std::string name = binary::file_name_of(file.audit.path); names_shared_library(name)) {
    _audited.insert(name);
  }
  append_new(_needed, file.audit.needed);
}

std::string Caveats::on_libraries() const {
  const Strings missing = filtered(_needed, [&](auto& name) { return !_audited.contains(name); });
  return missing.empty() ? ""
                         : "Shared libraries: " + join(missing, ", ") +
                               ". These were not audited; --closure adds them.";
}

Section Caveats::section(const Batch& batch) const {
  Grid grid{{{"Mitigation"}, {"Files", Content::numbers}, {"Note", Content::prose}}};
  for (const auto& [key, count] : _files) {
    grid.add_texts({key.first, std::to_string(count), key.second});
  }
  return {"caveats",
          "Notes on what passed",
          {grid, Paragraph{batch.request.closure ? "" : on_libraries()}}};
}

} // namespace flagcost::output
