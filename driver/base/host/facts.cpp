#include "base/host/host.hpp"

#include <unistd.h>

#include <cstdlib>

namespace flagcost {
namespace {

std::string fact_from(const fs::path& file, std::string_view otherwise = "unknown") {
  const std::string text(trim(try_read_file(file).value_or("")));
  return text.empty() ? std::string(otherwise) : text;
}

// The value for a name, in text that is made of "name: value" lines.
std::string field_of(const std::string& text, std::string_view name, char separator = ':') {
  for (const std::string_view line : lines(text)) {
    const auto at = line.find(separator);
    if (at != std::string::npos && trim(line.substr(0, at)) == name) {
      return std::string(trim(line.substr(at + 1)));
    }
  }
  return "unknown";
}

std::string virtualisation(const fs::path& root, const std::string& cpu_info) {
  if (!contains(split(field_of(cpu_info, "flags"), ' '), "hypervisor")) {
    return "none";
  }
  const std::string clocks =
      fact_from(root / "sys/devices/system/clocksource/clocksource0/available_clocksource");
  const std::string kind = contains(clocks, "kvm") ? "KVM"
                                                   : fact_from(root / "sys/class/dmi/id/sys_vendor",
                                                               "unknown hypervisor");
  return "virtual machine (" + kind + ")";
}

} // namespace

Strings mitigation_parameters(const std::string& command_line) {
  const Strings known = split(
      "mitigations pti kpti spectre_v1 spectre_v2 spectre_v2_user spectre_bhi retbleed "
      "spec_store_bypass_disable spec_rstack_overflow l1tf l1d_flush mds tsx tsx_async_abort "
      "mmio_stale_data srbds gather_data_sampling reg_file_data_sampling tsa vmscape smt ibrs "
      "indirect_target_selection ibpb ibt usershstk cfi kaslr smap smep dis_ucode_ldr "
      "init_on_alloc init_on_free randomize_kstack_offset hardened_usercopy isolcpus",
      ' ');
  Strings found;
  for (const auto& word : split(command_line, ' ')) {
    if (word == "--") {
      break;
    }
    const std::string name = replace_all(word.substr(0, word.find('=')), "-", "_");
    if (contains(known, name) || (name.starts_with("no") && contains(known, name.substr(2)))) {
      found.push_back(word);
    }
  }
  return found;
}

Facts host_facts(const fs::path& root) {
  const fs::path cpus = root / "sys/devices/system/cpu";
  const std::string cpu_info = fact_from(root / "proc/cpuinfo");
  const std::string smt_active = fact_from(cpus / "smt/active");
  // The rest of the command line names disks and consoles, which do not belong in a published file.
  const Strings parameters = mitigation_parameters(fact_from(root / "proc/cmdline"));
  Facts facts{
      {"cpu", field_of(cpu_info, "model name") + " (family " + field_of(cpu_info, "cpu family") +
                  ", model " + field_of(cpu_info, "model") + ", stepping " +
                  field_of(cpu_info, "stepping") + ")"},
      {"cpus online", fact_from(cpus / "online")},
      {"microcode", field_of(cpu_info, "microcode")},
      {"kernel", fact_from(root / "proc/sys/kernel/osrelease")},
      {"kernel parameters", parameters.empty() ? "none" : join(parameters, " ")},
      {"system",
       replace_all(field_of(fact_from(root / "etc/os-release"), "PRETTY_NAME", '='), "\"", "")},
      {"governor", fact_from(cpus / "cpu0/cpufreq/scaling_governor", "none")},
      {"smt", smt_active == "1" ? "on" : replace_all(smt_active, "0", "off")},
      {"virtualisation", virtualisation(root, cpu_info)},
  };
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(cpus / "vulnerabilities", absent)) {
    facts[std::string(vulnerability_prefix) + entry.path().filename().string()] =
        fact_from(entry.path());
  }
  return facts;
}

std::int64_t available_memory_kib() {
  return std::strtoll(field_of(fact_from("/proc/meminfo"), "MemAvailable").c_str(), nullptr, 10);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

} // namespace flagcost
