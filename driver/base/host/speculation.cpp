#include "base/host/host.hpp"

#include <linux/prctl.h>

namespace flagcost {
namespace {

struct Setting {
  std::string_view name;
  unsigned long control;
  std::string_view field; // the line of /proc/PID/status that shows the setting
  std::string_view off;   // what that line says without the setting
  std::string_view on;    // what it says with the setting
  std::string_view boot_parameter;
};

constexpr std::array<Setting, 2> known_settings{{
    {"ssbd", PR_SPEC_STORE_BYPASS, "Speculation_Store_Bypass:", "thread vulnerable",
     "thread force mitigated", "spec_store_bypass_disable=prctl"},
    {"stibp", PR_SPEC_INDIRECT_BRANCH, "SpeculationIndirectBranch:", "conditional enabled",
     "conditional force disabled", "spectre_v2_user=prctl"},
}};

// The setting is forced, so that neither the command nor its children can switch it back.
PrctlCall call_for(const Setting& setting) {
  return {PR_SET_SPECULATION_CTRL, {setting.control, PR_SPEC_FORCE_DISABLE}};
}

// What a process's status says of the setting after these calls. The process is the child of a
// shell, as a workload's program is.
std::string state_after(const std::vector<PrctlCall>& calls, const Setting& setting) {
  const Captured status =
      capture({.arguments = {"sh", "-c", "cat /proc/self/status; exit"}, .prctl_calls = calls});
  for (const auto& line : lines(status.out)) {
    if (line.starts_with(setting.field)) {
      return std::string(trim(std::string_view(line).substr(setting.field.size())));
    }
  }
  return status.ok() ? "unknown" : "the process " + describe(status.outcome);
}

std::vector<Setting> settings_named(const Strings& names) {
  return filtered(known_settings, [&](const Setting& one) { return contains(names, one.name); });
}

} // namespace

Strings setting_names() {
  return names_of(known_settings);
}

std::vector<PrctlCall> speculation_controls(const Strings& settings) {
  return transformed(settings_named(settings), call_for);
}

std::optional<std::string> why_settings_unsupported(const Strings& settings) {
  for (const auto& setting : settings_named(settings)) {
    if (const std::string state = state_after({}, setting); state != setting.off) {
      return fmt::format("{} cannot be switched on for one process, whose status without it is "
                         "'{} {}'; it takes an affected CPU, a kernel booted with {}, and a parent "
                         "process that has it off",
                         setting.name, setting.field, state, setting.boot_parameter);
    }
    if (const std::string state = state_after({call_for(setting)}, setting); state != setting.on) {
      return fmt::format("prctl did not switch {} on: {}", setting.name, state);
    }
  }
  return std::nullopt;
}

} // namespace flagcost
