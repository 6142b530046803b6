#include "base/host/host.hpp"
#include "base/support/pattern.hpp"

#include <sched.h>

namespace flagcost {
namespace {

std::string read_about(int cpu, std::string_view file, const fs::path& root) {
  const fs::path folder = root / fmt::format("sys/devices/system/cpu/cpu{}", cpu);
  return std::string(trim(try_read_file(folder / file).value_or("")));
}

// Whether a list such as "0-3,8" names the CPU.
bool list_names(const std::string& list, int cpu) {
  return std::ranges::any_of(split(trim(list), ','), [&](const std::string& range) {
    const Strings ends = split(range, '-');
    return !ends.empty() && parse_number(ends.front()).value_or(1e9) <= cpu &&
           cpu <= parse_number(ends.back()).value_or(-1);
  });
}

// Intel's hybrid processors list their efficiency cores. AMD's compact cores show only by their top
// frequency, which is far lower, while cores of one type differ by a few percent.
std::map<int, std::string> types_of_cores(const fs::path& root) {
  constexpr double far_lower = 0.85;
  const std::string listed = try_read_file(root / "sys/devices/cpu_atom/cpus").value_or("");
  std::map<int, double> frequencies;
  double highest = 0;
  for (int cpu = 0; fs::exists(root / fmt::format("sys/devices/system/cpu/cpu{}", cpu)); ++cpu) {
    frequencies[cpu] = parse_number(read_about(cpu, "cpufreq/cpuinfo_max_freq", root)).value_or(0);
    highest = std::max(highest, frequencies[cpu]);
  }
  const auto is_efficient = [&](const auto& core) {
    return trim(listed).empty() ? core.second > 0 && core.second < far_lower * highest
                                : list_names(listed, core.first);
  };
  std::map<int, std::string> types;
  if (std::ranges::any_of(frequencies, is_efficient)) {
    for (const auto& core : frequencies) {
      types[core.first] = is_efficient(core) ? "efficiency" : "performance";
    }
  }
  return types;
}

} // namespace

std::vector<int> usable_cpus() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return efficiency_cores_first(cpus);
}

std::vector<int> efficiency_cores_first(std::vector<int> cpus, const fs::path& root) {
  auto types = types_of_cores(root);
  std::ranges::stable_partition(cpus, [&](int cpu) { return types[cpu] == "efficiency"; });
  return cpus;
}

Facts with_core(Facts machine, int cpu, const fs::path& root) {
  const auto types = types_of_cores(root);
  const std::string threads = read_about(cpu, "topology/thread_siblings_list", root);
  // A guest is told nothing about the real core below its CPU.
  const bool is_known = machine["virtualisation"] == "none" && !threads.empty();
  machine["core"] = std::to_string(cpu);
  machine["core type"] = types.contains(cpu) ? types.at(cpu) : "uniform";
  const char* sibling = threads == machine["core"] ? "none" : "present";
  machine["core sibling"] = is_known ? sibling : "unknown";
  return machine;
}

// Each limit is a little below what the gauge reads on a quiet core: 5.0 on AMD's family 26, and
// 3.9 or more on the other cores that have both AVX2 and a sibling, since they have four adders.
double least_quiet_width(const Facts& machine) {
  const auto has = [&](const std::string& fact, std::string_view text) {
    return machine.contains(fact) && contains(machine.at(fact), text);
  };
  if (has("core sibling", "none") || __builtin_cpu_supports("avx2") == 0) {
    return 0;
  }
  return has("cpu", "(family 26,") ? 4.8 : 3.6;
}

double stolen_seconds(int cpu, const fs::path& root) {
  const Pattern line(fmt::format(R"(\ncpu{} (?:\d+ ){{7}}(\d+))", cpu));
  const std::string counters = try_read_file(root / "proc/stat").value_or("");
  return parse_number(line.find(counters, 1).value_or("0")).value_or(0) * stolen_seconds_step;
}

} // namespace flagcost
