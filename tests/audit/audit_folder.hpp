#pragma once

#include "audit/mitigations/audit.hpp"
#include "helpers/helpers.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::test {

struct PromisingBuild {
  std::string command;
  std::string promises; // mitigations, joined by spaces
};

// What a command of flagcost left.
struct Answer {
  int status = 0;
  std::string out;
  std::string err;

  // The test fails with the output unless the command ended with this status.
  const Answer& exits(int expected) const;
  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

// The values of one field in a list of objects, joined by spaces.
std::string each(const nlohmann::json& list, const std::string& field);

// A folder with a copy of tests/audit/programs, in which a test builds files and audits them.
class AuditFolder {
public:
  AuditFolder();

  fs::path operator/(const fs::path& name) const { return _folder / name; }
  void write(const std::string& name, std::string_view content) const;
  void run(const std::string& script) const;
  // Runs flagcost with tmp/ as its TMPDIR, and checks that it leaves nothing there.
  Answer flagcost(const std::string& arguments) const;
  // Builds a .deb whose files are those in the folder `tree`.
  void make_deb(const std::string& tree, const std::string& name) const;

  audit::FileAudit audit(const std::string& name, audit::Scope scope = audit::Scope::program) const;
  // Runs a compiler command with `-w -o out` added, and audits `out`.
  audit::FileAudit build(const std::string& command) const;

private:
  TemporaryFolder _folder;
};

Finding finding(const audit::FileAudit& file, std::string_view mitigation);
std::string verdict(const audit::FileAudit& file, std::string_view mitigation);
// Such as "partial 7/9".
std::string summary(const audit::FileAudit& file, std::string_view mitigation);
// The functions that have unprotected sites, sorted and joined by spaces.
std::string culprits(const audit::FileAudit& file, std::string_view mitigation);
// That of the first unprotected site.
std::string reason(const audit::FileAudit& file, std::string_view mitigation);

} // namespace flagcost::test
