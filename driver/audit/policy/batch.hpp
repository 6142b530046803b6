#pragma once

#include "audit/diff/diff.hpp"
#include "audit/inventory/closure.hpp"
#include "audit/policy/enforcer.hpp"
#include "base/support/terminal.hpp"

// The `audit` command, apart from its command line. Files are audited a few at a time and passed
// to a writer, and only their counts are kept.
namespace flagcost::policy {

struct BatchRequest {
  Strings paths;
  Strings debug_paths;
  Policy policy;
  bool asks_for_gate = false; // even if its policy was refused
  audit::Scope scope = audit::Scope::program;
  std::string format = "table";
  bool closure = false;
  bool summary = false;
  bool all_sites = false;
  std::optional<std::string> only; // as --only has it
  std::string baseline;
  std::string new_baseline; // the file to write
  TerminalStyle style;
};

struct JudgedFile {
  std::string name;
  std::string package;
  audit::FileAudit audit;
  std::vector<Judgement> judgements;
};

// A Coverage in a quarter of the room.
struct BriefCoverage {
  explicit BriefCoverage(const Coverage& coverage);
  Coverage whole() const;

private:
  std::uint32_t _protected_sites;
  std::uint32_t _total_sites;
  AuditVerdict _verdict;
  Reach _reach;
};

// What is kept of a file.
struct FileRow : diff::Identity {
  std::vector<BriefCoverage> coverage; // in the order of Batch::mitigations
  std::size_t failures = 0;
};

struct Gap {
  inventory::Unaudited file;
  Excuse excuse = Excuse::none;
  const Waiver* waiver = nullptr;

  bool is(inventory::Unaudited::Kind kind) const { return file.kind == kind; }
};

struct Batch {
  const BatchRequest& request;
  std::string date;
  Enforcer enforcer;
  Strings mitigations; // those that are checked, the required ones first
  std::vector<inventory::Input> inputs;
  Strings slack;                               // the baseline's findings that are gone or smaller
  std::optional<std::size_t> written_findings; // if a baseline was written
  std::size_t expected_files = 0;
  std::vector<inventory::Closure> closures;
  std::vector<FileRow> rows;
  std::vector<Gap> gaps;

  Strings errors() const;
  Strings warnings() const;
  // Such as "3 of 40 checks failed".
  std::string gate_verdict() const;
};

using Print = std::function<void(std::string_view)>;

// One format of the report. It prints as early as it can.
class BatchWriter {
public:
  BatchWriter(const Batch& batch, Print print) : _batch(batch), _print(std::move(print)) {}
  virtual ~BatchWriter() = default;

  virtual void add(JudgedFile file) = 0;
  virtual void finish() = 0;

protected:
  const Batch& _batch;
  Print _print;
};

// How the command ended.
struct Conclusion {
  Strings errors;
  Strings warnings;
  bool gate_failed = false;
};

using WriterMaker = std::function<std::unique_ptr<BatchWriter>(const Batch&)>;

Conclusion run_batch(const BatchRequest& request, const WriterMaker& make_writer);
// Ends the command for an error that comes before any file is audited. The formats for machines
// still give their document.
Conclusion refuse_batch(const BatchRequest& request, const std::string& error,
                        const WriterMaker& make_writer);

} // namespace flagcost::policy
