#include "host/speculation.hpp"

#include "support/process.hpp"

#include <fmt/core.h>
#include <linux/prctl.h>

#include <array>

namespace flagcost {
namespace {

struct Setting {
  std::string_view name;
  unsigned control;
  std::string_view field; // of /proc/PID/status, and its two values that we switch between
  std::string_view off;
  std::string_view on;
  std::string_view boot_parameter;
};

constexpr std::array<Setting, 2> known_settings{{
    {"ssbd", PR_SPEC_STORE_BYPASS, "Speculation_Store_Bypass:", "thread vulnerable",
     "thread force mitigated", "spec_store_bypass_disable=prctl"},
    {"stibp", PR_SPEC_INDIRECT_BRANCH, "SpeculationIndirectBranch:", "conditional enabled",
     "conditional force disabled", "spectre_v2_user=prctl"},
}};

// Of a grandchild, as a workload is one.
std::string state_under(unsigned controls, const Setting& setting) {
  const Captured status = capture(
      {.arguments = {"sh", "-c", "cat /proc/self/status; exit"}, .speculation_off = controls});
  for (const auto& line : lines(status.out)) {
    if (line.starts_with(setting.field)) {
      return std::string(trim(std::string_view(line).substr(setting.field.size())));
    }
  }
  return status.ok() ? "unknown" : "the process " + describe(status.outcome);
}

} // namespace

const Strings& setting_names() {
  static const Strings names = [] {
    Strings all;
    for (const auto& setting : known_settings) {
      all.emplace_back(setting.name);
    }
    return all;
  }();
  return names;
}

unsigned speculation_controls(const Strings& settings) {
  unsigned controls = 0;
  for (const auto& setting : known_settings) {
    controls |= contains(settings, setting.name) ? 1U << setting.control : 0;
  }
  return controls;
}

std::string why_settings_unsupported(const Strings& settings) {
  for (const auto& setting : known_settings) {
    if (!contains(settings, setting.name)) {
      continue;
    }
    if (const std::string state = state_under(0, setting); state != setting.off) {
      return fmt::format("{} cannot be switched on for one process, whose status without it is "
                         "'{} {}'; it takes an affected CPU, a kernel booted with {}, and a parent "
                         "process that has it off",
                         setting.name, setting.field, state, setting.boot_parameter);
    }
    if (const std::string state = state_under(1U << setting.control, setting);
        state != setting.on) {
      return fmt::format("prctl did not switch {} on: {}", setting.name, state);
    }
  }
  return "";
}

} // namespace flagcost
