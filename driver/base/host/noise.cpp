#include "base/host/host.hpp"

namespace flagcost {

Strings noise_sources(const fs::path& root) {
  constexpr double idle_load = 0.5;
  const Facts facts = host_facts(root);
  const auto first_word = [&](const char* file) {
    return split(trim(try_read_file(root / file).value_or("")), ' ').front();
  };
  Strings found;
  if (const double load = parse_number(first_word("proc/loadavg")).value_or(0); load > idle_load) {
    found.push_back(
        fmt::format("Other programs are busy (load {:.1f}); stop them, or wait.", load));
  }
  if (facts.at("virtualisation") != "none") {
    found.emplace_back("This is a virtual machine, whose speed depends on its host's other guests. "
                       "Paired rounds cancel much of that; a physical machine needs fewer.");
  }
  if (const std::string& governor = facts.at("governor");
      governor != "none" && governor != "performance") {
    found.push_back(fmt::format("The '{}' governor changes the clock speed; fix it with: sudo "
                                "cpupower frequency-set -g performance",
                                governor));
  }
  for (const auto& [file, on, off] :
       {std::tuple{"sys/devices/system/cpu/intel_pstate/no_turbo", "0", "1"},
        {"sys/devices/system/cpu/cpufreq/boost", "1", "0"}}) {
    if (first_word(file) == on) {
      found.push_back(fmt::format("Turbo makes the clock speed follow the temperature; turn it off "
                                  "with: echo {} | sudo tee /{}",
                                  off, file));
    }
  }
  if (facts.at("smt") == "on") {
    found.emplace_back("SMT lets other work share the measured core; keep the machine idle, or: "
                       "echo off | sudo tee /sys/devices/system/cpu/smt/control");
  }
  if (first_word("sys/class/power_supply/BAT0/status") == "Discharging") {
    found.emplace_back("The machine runs on its battery, which limits its speed; plug it in.");
  }
  const std::string quota = first_word("sys/fs/cgroup/cpu.max");
  if (!quota.empty() && quota != "max") {
    found.emplace_back("A container's CPU quota can pause runs; give it whole cores "
                       "(--cpuset-cpus) instead.");
  }
  if (facts.at("cpus online") == "0") {
    found.emplace_back(
        "There is one core, which runs share with everything else; use two or more.");
  }
  return found;
}

} // namespace flagcost
