#include "output/studies/background.hpp"

#include "base/support/shell_words.hpp"
#include "output/studies/libraries.hpp"
#include "results/compare/ordered_map.hpp"

namespace flagcost::output {
namespace {

std::string describe_vulnerabilities(const Facts& machine) {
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

// The hardening flags that a column's workloads bring themselves. It is empty if none has any.
std::string describe_own_hardening(const Table& table, std::size_t column) {
  constexpr std::size_t most_named = 3;
  OrderedMap<std::string, Strings> workloads_by_flags;
  for (const auto& subtable : table.subtables) {
    if (const Strings& flags = subtable.builds[column].record.own_hardening; !flags.empty()) {
      workloads_by_flags[join(flags, " ")].push_back(subtable.workload.name);
    }
  }
  Strings parts;
  for (const auto& [flags, workloads] : workloads_by_flags) {
    const std::string where = workloads.size() > most_named ? counted(workloads.size(), "workload")
                                                            : join(workloads, ", ");
    parts.push_back(
        workloads.size() == table.subtables.size() ? flags : fmt::format("{} in {}", flags, where));
  }
  return parts.size() > most_named ? "flags that differ by workload, which the JSON report lists"
                                   : join(parts, "; ");
}

std::string describe_flags(const Variant& variant, const std::string& own_hardening,
                           const std::string& rust_flags) {
  if (variant.is_prebuilt()) {
    return "built elsewhere: " + variant.prebuilt;
  }
  std::string text =
      variant.flags.compile.empty() ? "no added flags" : quote_words(variant.flags.compile);
  if (!variant.flags.link.empty() || !variant.flags.link_sources.empty()) {
    Strings linked = variant.flags.link_source_labels();
    linked.insert(linked.begin(), quote_words(variant.flags.link));
    text += "; linked with " + join(linked, " ");
  }
  if (!own_hardening.empty()) {
    text = variant.flags.all().empty() ? "the project's own hardening: " + own_hardening
                                       : text + "; the project adds " + own_hardening;
  }
  if (!rust_flags.empty()) {
    text = (text == "no added flags" ? "" : text + "; ") + "for rustc " + rust_flags;
  }
  if (!variant.left_out.empty()) {
    text += "; without " + join(variant.left_out, " and ");
  }
  text += variant.patch.empty() ? "" : "; with patches that exempt some sites";
  return variant.settings.empty() ? text : text + "; run with " + join(variant.settings, ", ");
}

// Facts that the machine lacks are left out.
LabelledLines describe_machine(const Facts& machine, bool in_full) {
  // Each pair holds a fact's name and the words that go before its value.
  const auto phrase = [&](std::initializer_list<std::pair<const char*, const char*>> facts) {
    Strings parts;
    for (const auto& [name, lead] : facts) {
      if (machine.contains(name)) {
        parts.push_back(lead + machine.at(name));
      }
    }
    return join(parts, ", ");
  };
  if (!in_full) {
    return {
        {"Machine", phrase({{"cpu", ""}, {"virtualisation", "virtualisation: "}, {"smt", "SMT "}})},
        {"System", phrase({{"system", ""},
                           {"kernel", "kernel "},
                           {"kernel parameters", "mitigation parameters: "}})}};
  }
  return {
      {"CPU", phrase({{"cpu", ""}, {"cpus online", "online: "}, {"microcode", "microcode "}})},
      {"Core",
       phrase({{"core", "number "}, {"core type", "type: "}, {"core sibling", "sibling: "}})},
      {"Hardware",
       phrase(
           {{"motherboard", ""}, {"memory", "memory "}, {"disk", "disk "}, {"file system", ""}})},
      {"Settings",
       phrase(
           {{"smt", "SMT "}, {"governor", "governor "}, {"virtualisation", "virtualisation: "}})},
      {"Kernel",
       phrase({{"kernel", ""}, {"system", ""}, {"kernel parameters", "mitigation parameters: "}})},
      {"Security", describe_vulnerabilities(machine)}};
}

// Names a result set for the list of those that have a value. Its machine or label is enough if all
// result sets that share it have that value.
std::string holder_of(const std::vector<ResultSet>& sets, const ResultSet& set,
                      const std::string& fact) {
  const auto all_agree = [&](std::string ResultSet::* part) {
    return std::ranges::all_of(sets, [&](const ResultSet& other) {
      return other.*part != set.*part ||
             fact_or(other.facts, fact, "unknown") == fact_or(set.facts, fact, "unknown");
    });
  };
  if (all_agree(&ResultSet::machine)) {
    return set.machine;
  }
  return !set.label.empty() && all_agree(&ResultSet::label) ? set.label : set.name;
}

} // namespace

LabelledLines describe_system(const Table& table, bool in_full) {
  constexpr std::size_t most_sources = 20;
  const Study& study = table.study;
  LabelledLines lines = describe_machine(study.machine, in_full);
  Strings tools{fact_or(study.machine, "compiler", "")};
  append(tools, study.tools());
  Strings sources;
  std::map<std::string, Strings> nodes;
  for (const auto& subtable : table.subtables) {
    append(tools, transformed(subtable.builds, [](auto& one) { return one.record.rust_compiler; }));
    const Workload& workload = subtable.workload;
    const auto& [source, sha256, node, node_facts] = workload.provenance;
    if (!source.empty()) {
      const std::string hash = workload.recipe.empty() ? "" : fmt::format(" ({:.12})", sha256);
      sources.push_back(fmt::format("{}: {}{}", workload.name, source, hash));
    }
    if (!node.empty() && table.result_sets.size() == 1) {
      nodes[node].push_back(workload.name);
    }
  }
  if (sources.size() > most_sources) {
    sources = {fmt::format("{}, which the JSON report lists", sources.size())};
  }
  Strings places;
  for (const auto& [node, workloads] : nodes) {
    places.push_back(fmt::format("{}: {}", node,
                                 workloads.size() > most_sources
                                     ? counted(workloads.size(), "workload")
                                     : join(workloads, ", ")));
  }
  lines.insert(lines.end(), {{"Tools", join(distinct(tools), "; ")},
                             {"Sources", join(sources, "; ")},
                             {"Rebuilt", join(describe_rebuilt_libraries(table), "; ")},
                             {"Nodes", join(places, "; ")}});
  std::erase_if(lines, [](const auto& line) { return line.second.empty(); });
  return lines;
}

LabelledLines describe_variants(const Table& table) {
  LabelledLines lines;
  std::map<std::string, Strings> imported; // column names, by the environment that they ran in
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const Variant& variant = table.study.variants[column];
    if (table.is_imported(column)) {
      imported[variant.description].push_back(variant.name);
      continue;
    }
    std::pair line{table.columns[column].variant,
                   describe_flags(variant, describe_own_hardening(table, column),
                                  format_rust_flags(table, column))};
    if (!variant.rebuild.empty()) {
      line.second += "; with rebuilt libraries: " + join(variant.rebuild, ", ");
    }
    if (const std::size_t baseline = table.baseline_of(column); !table.starts_group(baseline)) {
      line.second += baseline == column ? "; by " + variant.tools.compiler
                                        : "; against " + table.columns[baseline].title;
    }
    if (std::ranges::count(lines, line) == 0) {
      const bool is_taken =
          std::ranges::count(lines, line.first, &LabelledLines::value_type::first) > 0;
      lines.emplace_back(is_taken ? variant.name : line.first, line.second);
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

std::vector<FactDifference> differences_of(const Table& table) {
  Facts all_facts;
  for (const auto& set : table.result_sets) {
    all_facts.insert(set.facts.begin(), set.facts.end());
  }
  std::vector<FactDifference> differences;
  for (const auto& [name, first_value] : all_facts) {
    FactDifference difference{name};
    std::map<std::string, std::string> by_machine;
    for (const auto& set : table.result_sets) {
      const std::string& value =
          difference.values.emplace_back(fact_or(set.facts, name, "unknown"));
      difference.within_machine |= by_machine.emplace(set.machine, value).first->second != value;
    }
    if (std::ranges::count(difference.values, first_value) < std::ssize(difference.values)) {
      OrderedMap<std::string, Strings> holders;
      for (const auto& set : table.result_sets) {
        append_new(holders[fact_or(set.facts, name, "unknown")],
                   {holder_of(table.result_sets, set, name)});
      }
      difference.holders = holders.takeVector();
      differences.push_back(std::move(difference));
    }
  }
  std::ranges::stable_partition(differences, &FactDifference::within_machine);
  return differences;
}

} // namespace flagcost::output
