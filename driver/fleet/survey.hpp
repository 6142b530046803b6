#pragma once

#include "fleet/gate.hpp"
#include "inventory/closure.hpp"
#include "support/terminal.hpp"

// The `audit` command, apart from its command line. Files are audited a few at a time and passed
// to a writer, and only their counts are kept.
namespace flagcost::fleet {

struct SurveyRequest {
  Strings paths;
  Strings debug_paths;
  Policy policy;
  bool asks_for_gate = false; // even if its policy was refused
  audit::Scope scope = audit::Scope::program;
  std::string format = "table";
  bool closure = false;
  bool summary = false;
  bool all_sites = false;
  TerminalStyle style;
};

struct JudgedFile {
  std::string name;
  audit::FileAudit audit;
  std::vector<Judgement> judgements;
};

// What is kept of a finding.
struct Mark {
  std::uint32_t protected_sites = 0;
  std::uint32_t total_sites = 0;
  AuditVerdict verdict = AuditVerdict::unverifiable;
  bool applies = true; // to the file's architecture
};

// What is kept of a file.
struct FileRow {
  std::string path;
  std::string sha256;
  std::string build_id;
  std::vector<Mark> marks; // in the order of audit::mitigation_names
  std::size_t failures = 0;
};

struct Gap {
  inventory::Unaudited file;
  const Waiver* waiver = nullptr;

  bool is(inventory::Unaudited::Kind kind) const { return file.kind == kind; }
};

struct Survey {
  const SurveyRequest& request;
  std::string date;
  Gate gate;
  std::size_t expected_files = 0;
  std::vector<inventory::Closure> closures;
  std::vector<FileRow> rows;
  std::vector<Gap> gaps;

  Strings errors() const;
  // Such as "3 of 40 checks failed".
  std::string gate_verdict() const;
};

using Print = std::function<void(std::string_view)>;

// One format of the report. It prints as early as it can.
class SurveyWriter {
public:
  SurveyWriter(const Survey& survey, Print print) : _survey(survey), _print(std::move(print)) {}
  virtual ~SurveyWriter() = default;

  virtual void add(JudgedFile file) = 0;
  virtual void finish() = 0;

protected:
  const Survey& _survey;
  Print _print;
};

// How the command ended.
struct Ending {
  Strings errors;
  Strings warnings;
  bool gate_failed = false;
};

Ending run_survey(const SurveyRequest& request, const Print& print);
// Ends the command for an error that comes before any file is audited. The formats for machines
// still give their document.
Ending refuse_survey(const SurveyRequest& request, const std::string& error, const Print& print);

} // namespace flagcost::fleet
