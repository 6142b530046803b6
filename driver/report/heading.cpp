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
  return join(affected, ", ");
}

std::string making_of(const Variant& variant) {
  if (!variant.prebuilt.empty()) {
    return "built elsewhere: " + variant.prebuilt;
  }
  std::string text =
      variant.flags.compile.empty() ? "no added flags" : quote_words(variant.flags.compile);
  if (!variant.flags.link.empty() || !variant.flags.link_sources.empty()) {
    Strings linked = variant.flags.link_source_labels();
    linked.insert(linked.begin(), quote_words(variant.flags.link));
    text += "; linked with " + join(linked, " ");
  }
  return variant.settings.empty() ? text : text + "; run with " + join(variant.settings, ", ");
}

} // namespace

Labelled describe_machine(const Facts& machine) {
  // Each is a fact's name, and the words before its value.
  const auto phrase = [&](std::initializer_list<std::pair<const char*, const char*>> facts) {
    Strings parts;
    for (const auto& [name, lead] : facts) {
      if (machine.contains(name)) {
        parts.push_back(lead + machine.at(name));
      }
    }
    return join(parts, ", ");
  };
  Labelled lines{
      {"CPU", phrase({{"cpu", ""}, {"cpus online", "online: "}, {"microcode", "microcode "}})},
      {"Hardware",
       phrase(
           {{"motherboard", ""}, {"memory", "memory "}, {"disk", "disk "}, {"file system", ""}})},
      {"Settings",
       phrase(
           {{"smt", "SMT "}, {"governor", "governor "}, {"virtualisation", "virtualisation: "}})},
      {"Kernel",
       phrase({{"kernel", ""}, {"system", ""}, {"kernel parameters", "mitigation parameters: "}})},
      {"Security", vulnerabilities_of(machine)}};
  std::erase_if(lines, [](const auto& line) { return line.second.empty(); });
  return lines;
}

Labelled describe_system(const Table& table) {
  constexpr std::size_t most_sources = 20;
  const Study& study = table.study;
  Labelled lines = describe_machine(study.machine);
  Strings tools{study.machine.contains("compiler") ? study.machine.at("compiler") : ""};
  for (const auto& variant : study.variants) {
    append_new(tools, {variant.tools.compiler, variant.tools.assembler});
  }
  std::erase(tools, "");
  Strings sources;
  std::map<std::string, Strings> nodes;
  for (const auto& section : table.sections) {
    const Workload& workload = section.workload;
    if (!workload.provenance.source.empty()) {
      sources.push_back(fmt::format("{}: {}", workload.name, workload.provenance.source));
      sources.back() += workload.recipe.empty()
                            ? ""
                            : fmt::format(" ({:.12})", workload.provenance.source_sha256);
    }
    if (!workload.provenance.node.empty() && table.origins.size() == 1) {
      nodes[workload.provenance.node].push_back(workload.name);
    }
  }
  if (sources.size() > most_sources) {
    sources = {fmt::format("{}; --format json lists them", sources.size())};
  }
  Strings places;
  for (const auto& [node, workloads] : nodes) {
    places.push_back(fmt::format("{}: {}", node,
                                 workloads.size() > most_sources
                                     ? counted(workloads.size(), "workload")
                                     : join(workloads, ", ")));
  }
  for (const auto& [label, items] :
       {std::pair{"Tools", tools}, {"Sources", sources}, {"Nodes", places}}) {
    if (!items.empty()) {
      lines.emplace_back(label, join(items, "; "));
    }
  }
  return lines;
}

Labelled describe_variants(const Table& table) {
  Labelled lines;
  std::map<std::string, Strings> imported; // by the environment that they were run in
  for (const Group& group : groups_of(table)) {
    for (std::size_t column = group.first; column < group.end; ++column) {
      const Variant& variant = table.study.variants[column];
      if (table.is_imported(column)) {
        imported[variant.description].push_back(variant.name);
        continue;
      }
      std::pair line{table.columns[column].variant, making_of(variant)};
      if (const std::size_t baseline = table.baseline_of(column); baseline != group.first) {
        line.second += baseline == column ? "; by " + variant.tools.compiler
                                          : "; against " + table.columns[baseline].title;
      }
      if (std::ranges::count(lines, line) == 0) {
        const bool is_taken =
            std::ranges::count(lines, line.first, &Labelled::value_type::first) > 0;
        lines.emplace_back(is_taken ? variant.name : line.first, line.second);
      }
    }
  }
  imported.erase("");
  for (const auto& [environment, names] : imported) {
    lines.emplace_back(names.size() == 1 ? names.front() : counted(names.size(), "column"),
                       names.size() == 1 ? environment
                                         : fmt::format("{} ({})", environment, join(names, ", ")));
  }
  return lines;
}

std::string title_of(const Table& table) {
  const Study& study = table.study;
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
