#include "base/host/host.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::test {

TEST_CASE("host facts keep mitigation parameters and leave out the rest") {
  const TemporaryFolder root;
  write_file(root / "proc/cmdline", "root=UUID=1 nosmt quiet retbleed=ibpb nopti -- mds=off\n");
  write_file(root / "proc/cpuinfo", "cpu family\t: 6\nmodel\t\t: 158\nmodel name\t: Xeon\n"
                                    "stepping\t: 9\nmicrocode\t: 0xf8\nflags\t\t: fpu sse2\n");
  write_file(root / "sys/devices/system/cpu/smt/active", "1\n");
  write_file(root / "sys/devices/system/cpu/vulnerabilities/mds",
             "Mitigation: Clear CPU buffers\n");
  const Facts facts = host_facts(root.path());
  CHECK(facts.at("kernel parameters") == "nosmt retbleed=ibpb nopti");
  CHECK(facts.at("cpu") == "Xeon (family 6, model 158, stepping 9)");
  CHECK(facts.at("microcode") == "0xf8");
  CHECK(facts.at("smt") == "on");
  CHECK(facts.at("virtualisation") == "none");
  CHECK(facts.at("vulnerability mds") == "Mitigation: Clear CPU buffers");
}

TEST_CASE("a setting reaches a command, unless the reason why it cannot is given") {
  const Captured status = capture({.arguments = {"grep", "Store_Bypass", "/proc/self/status"},
                                   .prctl_calls = speculation_controls({"ssbd"})});
  if (const auto reason = why_settings_unsupported({"ssbd"})) {
    CHECK_THAT(*reason, Catch::Contains("ssbd"));
  } else {
    CHECK_THAT(status.out, Catch::Contains("force mitigated"));
  }
  CHECK_FALSE(why_settings_unsupported({}));
}

} // namespace flagcost::test
