#pragma once

#include "audit/audit.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::test {

struct Build {
  std::string command;
  std::string promises; // mitigations, joined by spaces
};

// A folder with a copy of tests/audit/programs, in which a test builds files and audits them.
class AuditFolder {
public:
  AuditFolder();

  fs::path operator/(const fs::path& name) const { return _folder / name; }
  void write(const std::string& name, std::string_view content) const;
  void run(const std::string& script) const;

  audit::FileAudit audit(const std::string& name, audit::Scope scope = audit::Scope::program) const;
  // Runs a compiler command with `-w -o out` added, and audits `out`.
  audit::FileAudit build(const std::string& command) const;

private:
  TemporaryFolder _folder;
};

audit::Finding finding(const audit::FileAudit& file, std::string_view mitigation);
std::string verdict(const audit::FileAudit& file, std::string_view mitigation);
// Such as "partial 7/9".
std::string summary(const audit::FileAudit& file, std::string_view mitigation);
// The functions that have unprotected sites, sorted and joined by spaces.
std::string culprits(const audit::FileAudit& file, std::string_view mitigation);
// That of the first unprotected site.
std::string reason(const audit::FileAudit& file, std::string_view mitigation);

} // namespace flagcost::test
