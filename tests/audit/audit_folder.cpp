#include "audit/audit_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::test {

AuditFolder::AuditFolder() {
  fs::copy(source_root() / "tests/audit/programs", _folder.path());
}

void AuditFolder::write(const std::string& name, std::string_view content) const {
  write_file(_folder / name, content);
}

void AuditFolder::run(const std::string& script) const {
  must_run(_folder.path(), script);
}

const Answer& Answer::exits(int expected) const {
  INFO(out.substr(0, 5000) << err);
  REQUIRE(status == expected);
  return *this;
}

std::string each(const nlohmann::json& list, const std::string& field) {
  return join(transformed(list,
                          [&](const nlohmann::json& entry) {
                            return entry.at(field).is_string() ? entry[field].get<std::string>()
                                                               : entry[field].dump();
                          }),
              " ");
}

Answer AuditFolder::flagcost(const std::string& arguments) const {
  fs::create_directory(_folder / "tmp");
  const Captured result =
      shell(_folder.path(), fmt::format("TMPDIR=$PWD/tmp '{}' {}; echo $? >status",
                                        (build_root() / "bin/flagcost").string(), arguments));
  CHECK(fs::is_empty(_folder / "tmp"));
  return {std::stoi(read_file(_folder / "status")), result.out, result.err};
}

void AuditFolder::make_deb(const std::string& tree, const std::string& name) const {
  write(tree + "/DEBIAN/control",
        "Package: app\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n");
  run(fmt::format("chmod -R u=rwX,go=rX,a-s {0} && dpkg-deb -z1 --build {0} {1}", tree, name));
}

audit::FileAudit AuditFolder::audit(const std::string& name, audit::Scope scope) const {
  return audit::audit_file(_folder / name, {.scope = scope});
}

audit::FileAudit AuditFolder::build(const std::string& command) const {
  run(command + " -w -o out");
  return audit("out");
}

Finding finding(const audit::FileAudit& file, std::string_view mitigation) {
  const auto found = std::ranges::find(file.findings, mitigation, &Finding::mitigation);
  REQUIRE(found != file.findings.end());
  return *found;
}

std::string verdict(const audit::FileAudit& file, std::string_view mitigation) {
  return std::string(name_of(finding(file, mitigation).verdict));
}

std::string summary(const audit::FileAudit& file, std::string_view mitigation) {
  const Finding found = finding(file, mitigation);
  return fmt::format("{} {}/{}", name_of(found.verdict), found.protected_sites, found.total_sites);
}

std::string culprits(const audit::FileAudit& file, std::string_view mitigation) {
  Strings names;
  for (const Site& site : finding(file, mitigation).unprotected) {
    append_new(names, {site.function});
  }
  std::ranges::sort(names);
  return join(names, " ");
}

std::string reason(const audit::FileAudit& file, std::string_view mitigation) {
  const Finding found = finding(file, mitigation);
  REQUIRE(!found.unprotected.empty());
  return found.unprotected.front().reason;
}

} // namespace flagcost::test
