#include "report/heading.hpp"

#include "support/shell_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace flagcost::report {
namespace {

std::string vulnerabilities_of(const Facts& machine) {
  Strings affected;
  std::size_t unaffected = 0;
  for (const auto& [name, status] : machine) {
    if (name.starts_with(vulnerability_prefix) && status == "Not affected") {
      ++unaffected;
    } else if (name.starts_with(vulnerability_prefix)) {
      affected.push_back(fmt::format("{} ({})", name.substr(vulnerability_prefix.size()), status));
    }
  }
  if (unaffected > 0) {
    affected.push_back(
        fmt::format("not affected by {}{}", unaffected, affected.empty() ? "" : " more"));
  }
  return affected.empty() ? "the kernel reports nothing" : join(affected, ", ");
}

} // namespace

Labelled describe_machine(const Facts& machine) {
  const auto fact = [&](const std::string& name) {
    return machine.contains(name) ? machine.at(name) : "unknown";
  };
  return {{"CPU", fmt::format("{}, CPUs {}, microcode {}", fact("cpu"), fact("cpus online"),
                              fact("microcode"))},
          {"Settings", fmt::format("SMT {}, governor {}, virtualisation: {}", fact("smt"),
                                   fact("governor"), fact("virtualisation"))},
          {"Kernel", fmt::format("{} on {}; mitigation parameters: {}", fact("kernel"),
                                 fact("system"), fact("kernel parameters"))},
          {"Security", vulnerabilities_of(machine)}};
}

Labelled describe_system(const Table& table) {
  const StudyRecord& study = table.study;
  Labelled lines = describe_machine(study.machine);
  Strings tools;
  for (const auto& variant : study.variants) {
    append_new(tools, {variant.compiler, variant.assembler});
  }
  std::erase(tools, "");
  lines.emplace_back("Tools", join(tools, "; "));
  Strings sources;
  for (const auto& workload : study.workloads) {
    if (!workload.source.empty()) {
      sources.push_back(
          fmt::format("{}: {} ({:.12})", workload.name, workload.source, workload.source_sha256));
    }
  }
  lines.emplace_back("Sources", sources.empty() ? "none" : join(sources, "; "));
  return lines;
}

Labelled describe_variants(const Table& table) {
  const StudyRecord& study = table.study;
  Labelled lines;
  const VariantRecord& first = study.variants.front();
  for (const auto& variant : study.variants) {
    std::string text = variant.flags.empty() ? "no added flags" : quote_words(variant.flags);
    if (!variant.link_flags.empty() || !variant.link_sources.empty()) {
      Strings linked = variant.link_sources;
      linked.insert(linked.begin(), quote_words(variant.link_flags));
      text += "; linked with " + join(linked, " ");
    }
    if (variant.baseline != first.name) {
      text += variant.is_baseline() ? "; by " + variant.compiler : "; against " + variant.baseline;
    }
    lines.emplace_back(variant.name, text);
  }
  return lines;
}

std::string title_of(const Table& table) {
  const StudyRecord& study = table.study;
  return fmt::format("flagcost {}: study {}{}, {}", study.program_version, study.name,
                     study.label.empty() ? "" : " (" + study.label + ")", study.started);
}

std::vector<Difference> differences_of(const Table& table) {
  std::set<std::string> names;
  for (const auto& origin : table.origins) {
    for (const auto& [name, value] : origin.facts) {
      names.insert(name);
    }
  }
  std::vector<Difference> differences;
  for (const auto& name : names) {
    Difference difference{.name = name};
    std::map<std::string, std::string> by_group;
    for (const auto& origin : table.origins) {
      const std::string value = origin.facts.contains(name) ? origin.facts.at(name) : "unknown";
      difference.within_machine |= by_group.emplace(origin.group, value).first->second != value;
      difference.values.push_back(value);
    }
    if (std::ranges::adjacent_find(difference.values, std::not_equal_to()) !=
        difference.values.end()) {
      differences.push_back(difference);
    }
  }
  return differences;
}

Strings commands_for(const Table& table) {
  Strings commands;
  for (const auto& origin : table.origins) {
    if (!origin.command_line.empty()) {
      append_new(commands, {"flagcost " + quote_words(origin.command_line)});
    }
  }
  if (!table.command_line.empty()) {
    commands.push_back("flagcost " + quote_words(table.command_line));
  }
  return commands;
}

} // namespace flagcost::report
