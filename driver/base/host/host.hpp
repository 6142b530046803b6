#pragma once

// What this machine is, what makes it noisy, and which mitigations its kernel can switch on for a
// single process. Those are called settings.

#include "base/model/facts.hpp"
#include "base/support/process.hpp"

namespace flagcost {

// Describes the processor, the kernel and the system from proc/, sys/ and etc/ below `root`.
Facts host_facts(const fs::path& root = "/");

// The words of a kernel's command line that bear on mitigations.
Strings mitigation_parameters(const std::string& command_line);

// The CPUs that this process may run on. The last one is the best to measure on.
std::vector<int> usable_cpus();
std::vector<int> efficiency_cores_first(std::vector<int> cpus, const fs::path& root = "/");

// Adds the facts "core", "core type" and "core sibling" for the CPU that is measured on.
Facts with_core(Facts machine, int cpu, const fs::path& root = "/");

// The additions per cycle below which this machine's core cannot be quiet. Without this limit, the
// best state of a core that is always shared would pass for a quiet one.
double least_quiet_width(const Facts& machine);

// Whether another process of this system is at work on the CPU. It takes 20 to 40 ms to tell.
bool has_other_work(int cpu);

// The time since booting in which a hypervisor ran something else on this CPU, in whole steps.
double stolen_seconds(int cpu, const fs::path& root = "/");
constexpr double stolen_seconds_step = 0.01;

std::int64_t available_memory_kib();
std::string host_name();

// Lists what makes measurements noisy on this machine, each with its remedy. It reads proc/ and
// sys/ below `root`.
Strings noise_sources(const fs::path& root = "/");

// The names of all settings, "ssbd" and "stibp".
Strings setting_names();

// The calls that switch these settings on, for Command::prctl_calls.
std::vector<PrctlCall> speculation_controls(const Strings& settings);

// Tries each setting on a child process and reads that process's status. Returns why the settings
// cannot be measured on this machine, or nothing if each is off by default and can be switched on.
std::optional<std::string> why_settings_unsupported(const Strings& settings);

} // namespace flagcost
