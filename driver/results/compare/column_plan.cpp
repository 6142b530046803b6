#include "results/compare/column_plan.hpp"

#include "results/compare/ordered_map.hpp"

#include <set>

namespace flagcost::compare {
namespace {

using ColumnPlans = std::vector<ColumnPlan>;

// Shortens "AMD EPYC 7763 64-Core Processor (family 25, ...)" to "AMD EPYC 7763".
std::string short_cpu_name(const std::string& cpu) {
  std::string name = cpu.substr(0, std::min(cpu.find(" (family"), cpu.find(" @")));
  for (const auto* filler : {"(R)", "(TM)", " CPU", " Processor"}) {
    name = replace_all(name, filler, "");
  }
  Strings words = split(name, ' ');
  std::erase_if(words,
                [](const std::string& word) { return word.empty() || word.ends_with("-Core"); });
  return words.empty() ? cpu : join(words, " ");
}

// Names the machine by its processor, in full if another one has the same short name. The
// efficiency cores of a hybrid processor are a machine of their own.
std::string machine_of(const ResultSet& set, const std::vector<ResultSet>& all) {
  const std::string cpu = fact_or(set.facts, "cpu", "unknown");
  const std::string name = short_cpu_name(cpu);
  const bool ambiguous = std::ranges::any_of(all, [&](const ResultSet& other) {
    const std::string other_cpu = fact_or(other.facts, "cpu", "unknown");
    return other_cpu != cpu && short_cpu_name(other_cpu) == name;
  });
  const bool is_efficiency_core = fact_or(set.facts, "core type", "") == "efficiency";
  return (ambiguous ? cpu : name) + (is_efficiency_core ? " (efficiency core)" : "");
}

// A file without a label goes by its name, with its folder if that is needed to tell it apart.
std::string label_of(const ResultSet& set, const std::vector<ResultSet>& all) {
  if (!set.label.empty()) {
    return set.label;
  }
  const fs::path stem = fs::path(set.file).stem();
  const bool ambiguous = std::ranges::any_of(all, [&](const ResultSet& other) {
    return &other != &set &&
           (other.label.empty() ? fs::path(other.file).stem() : fs::path(other.label)) == stem;
  });
  return ambiguous ? set.file : stem.string();
}

// Systems of one name in several files are repeats only if they describe the same machine, and a
// processor's result files of one label only if they have the same compiler. Otherwise each gets a
// prefix that keeps them apart.
std::string label_prefix(const ResultSet& set, const std::vector<ResultSet>& all) {
  const bool ambiguous = std::ranges::any_of(all, [&](const ResultSet& other) {
    const auto differs_in = [&](const char* fact) {
      return fact_or(other.facts, fact, "") != fact_or(set.facts, fact, "");
    };
    return other.label == set.label &&
           (set.imported ? other.facts != set.facts
                         : !set.label.empty() && differs_in("compiler") && !differs_in("cpu"));
  });
  return ambiguous ? fact_or(set.facts, "label", fs::path(set.file).replace_extension()) + "/" : "";
}

// Returns the machine and the label under which a result set appears. If all labels read "machine:
// setting" they name the machine, and otherwise the processor does.
std::pair<std::string, std::string> heading_of(const ResultSet& set,
                                               const std::vector<ResultSet>& all, bool by_machine) {
  const std::string prefix = label_prefix(set, all);
  if (by_machine && std::ranges::all_of(
                        all, [](const ResultSet& other) { return contains(other.label, ": "); })) {
    const std::size_t colon = set.label.find(": ");
    return {set.label.substr(0, colon), prefix + set.label.substr(colon + 2)};
  }
  const bool by_cpu = by_machine && std::ranges::none_of(all, &ResultSet::imported);
  return {by_cpu ? machine_of(set, all) : "", prefix + label_of(set, all)};
}

// Makes one column for each machine, label and variant, with each machine's columns side by side.
ColumnPlans collect_columns(const std::vector<Table>& tables, const std::vector<ResultSet>& sets,
                            bool by_machine) {
  OrderedMap<std::string, OrderedMap<Strings, std::vector<FileColumn>>> machines;
  std::size_t sets_before = 0;
  for (const auto& table : tables) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const FileColumn input{&table, column,
                             sets_before + table.columns[column].result_sets.front()};
      const auto [machine, label] = heading_of(sets[input.set_index], sets, by_machine);
      machines[machine][{label, table.is_imported(column) ? "" : input.variant().name}].push_back(
          input);
    }
    sets_before += table.result_sets.size();
  }
  ColumnPlans all;
  for (const auto& [machine, columns] : machines) {
    for (const auto& [names, inputs] : columns) {
      all.push_back({.machine = machine, .label = names[0], .variant = names[1], .inputs = inputs});
    }
  }
  return all;
}

void set_titles(ColumnPlans& all) {
  const bool one_machine = all.front().machine == all.back().machine;
  const bool several_labels =
      std::ranges::adjacent_find(all, [](const ColumnPlan& a, const ColumnPlan& b) {
        return a.machine == b.machine && a.label != b.label;
      }) != all.end();
  std::set<std::string> names;
  for (auto& plan : all) {
    const bool plain = plan.variant == plan.inputs.front().result_set().first_variant;
    if (plan.variant.empty() || (several_labels && plain)) {
      plan.title = plan.label;
    } else {
      plan.title = (several_labels ? plan.label + "/" : "") + plan.variant;
    }
    plan.machine = one_machine ? "" : plan.machine;
    if (!names.insert(plan.name()).second) {
      fail("two columns would be called '{}'; report these files apart, or under other labels",
           plan.name());
    }
  }
}

bool has_any_value(const ColumnPlan& plan) {
  return plan.inputs.front().table->has_values(plan.inputs.front().column);
}

// Moves the baseline to the front of one machine's columns. Returns whether `wanted` named it.
bool choose_baseline(std::span<ColumnPlan> group, const std::string& wanted) {
  auto chosen = std::ranges::find_if(
      group, [&](const ColumnPlan& plan) { return plan.title == wanted || plan.name() == wanted; });
  if (chosen == group.end() && !wanted.empty()) {
    chosen = std::ranges::find_if(group, [&](const ColumnPlan& plan) {
      return plan.variant == wanted || plan.label == wanted ||
             plan.inputs.front().result_set().label == wanted ||
             plan.label + "/" + plan.variant == wanted;
    });
  }
  const bool named = chosen != group.end();
  if (!named && group.front().variant.empty()) { // a composite.xml may begin with an empty System
    chosen = std::ranges::find_if(group, has_any_value);
  }
  if (chosen != group.end()) {
    std::rotate(group.begin(), chosen, chosen + 1);
  }
  return named;
}

// A column is compared with its machine's first column, unless its own file gives it a separate
// baseline, as happens with a second compiler. A file with another compiler than that column's
// keeps its own baseline too, or its variants would be charged with the compilers' difference.
std::string baseline_for(const ColumnPlan& plan, std::span<const ColumnPlan> group) {
  const FileColumn& own = plan.inputs.front();
  const auto holder = [&](const auto& holds) {
    return std::ranges::find_if(
        group, [&](const ColumnPlan& other) { return std::ranges::any_of(other.inputs, holds); });
  };
  const auto is_of_own_file = [&](const FileColumn& input) { return input.table == own.table; };
  const FileColumn& first = *std::ranges::find_if(holder(is_of_own_file)->inputs, is_of_own_file);
  const auto has_same_compiler = [&](const ColumnPlan& other) {
    return own.variant().is_baseline() ||
           distinct({own.variant().tools.compiler, other.inputs.front().variant().tools.compiler})
                   .size() < 2;
  };
  if (first.variant().baseline == own.variant().baseline && has_same_compiler(group.front())) {
    return group.front().name();
  }
  auto found = std::ranges::find_if(group, [&](const ColumnPlan& other) {
    return other.label == group.front().label && other.variant == own.variant().baseline &&
           has_same_compiler(other);
  });
  if (found == group.end()) {
    found = holder([&](const FileColumn& input) { return own.is_compared_with(input); });
  }
  return (found == group.end() ? group.front() : *found).name();
}

} // namespace

std::vector<ColumnPlan> plan_columns(const std::vector<Table>& tables,
                                     const std::vector<ResultSet>& sets,
                                     const std::string& baseline) {
  ColumnPlans all = collect_columns(tables, sets, true);
  if (std::ranges::adjacent_find(all, {}, &ColumnPlan::machine) == all.end()) {
    // If each machine has only one column, the machines themselves are compared.
    all = collect_columns(tables, sets, false);
  }
  set_titles(all);

  bool named = false;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    end = std::find_if(first, all.end(),
                       [&](const ColumnPlan& other) { return other.machine != first->machine; });
    const std::span<ColumnPlan> group(first, end);
    // By default, each machine gets the baseline that has the same title as the first machine's.
    if (choose_baseline(group, baseline)) {
      named = true;
    } else if (first != all.begin()) {
      choose_baseline(group, all.front().title);
    }
    for (auto& plan : group) {
      plan.baseline = baseline_for(plan, group);
    }
  }
  if (!named && !baseline.empty()) {
    require_known(baseline, distinct(transformed(all, &ColumnPlan::title)),
                  "--baseline: there is no column '{}'", baseline);
  }
  return all;
}

} // namespace flagcost::compare
