#include "base/host/host.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::test {
namespace {

void write_core(const fs::path& root, int cpu, const std::string& threads,
                const std::string& kilohertz) {
  const fs::path folder = root / ("sys/devices/system/cpu/cpu" + std::to_string(cpu));
  write_file(folder / "topology/thread_siblings_list", threads + "\n");
  write_file(folder / "cpufreq/cpuinfo_max_freq", kilohertz + "\n");
}

} // namespace

TEST_CASE("an efficiency core is recorded as one, and is not the one to measure on") {
  const bool is_listed = GENERATE(true, false);
  const TemporaryFolder root;
  write_core(root.path(), 0, "0-1", "5000000");
  write_core(root.path(), 1, "0-1", "4900000");
  write_core(root.path(), 2, "2", is_listed ? "4800000" : "3300000");
  if (is_listed) {
    write_file(root / "sys/devices/cpu_atom/cpus", "2-5\n");
  }
  CHECK(efficiency_cores_first({0, 1, 2}, root.path()) == std::vector{2, 0, 1});
  const Facts bare{{"virtualisation", "none"}};
  const Facts fast = with_core(bare, 1, root.path());
  CHECK(fast.at("core") == "1");
  CHECK(fast.at("core type") == "performance");
  CHECK(fast.at("core sibling") == "present");
  const Facts slow = with_core(bare, 2, root.path());
  CHECK(slow.at("core type") == "efficiency");
  CHECK(slow.at("core sibling") == "none");
  CHECK(least_quiet_width(slow) == 0);
}

TEST_CASE("a guest is not believed that its core has no sibling") {
  const TemporaryFolder root;
  write_core(root.path(), 0, "0", "");
  const Facts facts = with_core({{"virtualisation", "kvm"}}, 0, root.path());
  CHECK(facts.at("core type") == "uniform");
  CHECK(facts.at("core sibling") == "unknown");
}

TEST_CASE("stolen time is read for one core") {
  const TemporaryFolder root;
  write_file(
      root / "proc/stat",
      "cpu  1 2 3 4 5 6 7 900 0 0\ncpu1 1 2 3 4 5 6 7 250 0 0\ncpu10 1 2 3 4 5 6 7 650 0 0\n");
  CHECK(stolen_seconds(1, root.path()) == Approx(2.5));
  CHECK(stolen_seconds(10, root.path()) == Approx(6.5));
  CHECK(stolen_seconds(2, root.path()) == 0);
}

} // namespace flagcost::test
