#include "results/compare/warnings.hpp"

#include "base/host/host.hpp"
#include "base/support/shell_words.hpp"
#include "results/compare/ordered_map.hpp"

#include <cctype>

namespace flagcost::compare {
namespace {

// Maps each warning to the workloads or columns that it is about, so that it is given only once.
using Warnings = OrderedMap<std::string, Strings>;

Strings sentences_of(const Warnings& warnings) {
  return transformed(warnings,
                     [](const auto& one) { return join(one.second, ", ") + ": " + one.first; });
}

// Splits text into the words that can identify a setting: "gcc-12.2" gives gcc and 12.2.
Strings key_words(std::string_view text) {
  std::string spaced = lower_case(text);
  std::ranges::replace_if(
      spaced, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '_'; }, ' ');
  Strings words = split(spaced, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.size() < 2 ||
           contains(Strings{"on", "off", "no", "not", "yes", "none", "auto", "default", "unknown"},
                    word);
  });
  return words;
}

// Returns the items that only one of the two lists has.
Strings unshared(const Strings& one, const Strings& other) {
  Strings items = without(one, other);
  append(items, without(other, one));
  return items;
}

// Whether two labels account for a fact that has one value under the first and another under the
// second.
bool labels_explain(const LabelledFacts& one, const LabelledFacts& other, const std::string& fact) {
  // A word counts even if both labels have it, as in "smt on" and "smt off".
  const auto mentioned = [&](const std::string& word) {
    return one.label != other.label && contains(key_words(one.label + " " + other.label), word);
  };
  const auto differing = [&](const auto& words_of) {
    return unshared(words_of(one.facts.at(fact)), words_of(other.facts.at(fact)));
  };
  if (fact.ends_with("kernel parameters")) {
    const Strings parameters = differing([](const std::string& line) { return split(line, ' '); });
    return std::ranges::all_of(parameters, [&](const std::string& parameter) {
      const Strings name_and_value = split(parameter, '=');
      return parameter == "none" || mentioned(name_and_value.front()) ||
             contains(unshared({one.label}, {other.label}), name_and_value.back());
    });
  }
  if (fact == "smt" || fact == "cpus online") {
    return mentioned("smt") || mentioned("nosmt") || mentioned("ht");
  }
  if (fact.starts_with(vulnerability_prefix)) {
    return mentioned(fact.substr(vulnerability_prefix.size()));
  }
  // A label may give the start of a version, or a flag without its -f or -m.
  const auto is_named_by = [](const std::string& word, const std::string& own) {
    return word == own || word.starts_with(own + ".") || word == "f" + own || word == "m" + own;
  };
  const Strings words = differing(key_words);
  const Strings label_words = unshared(key_words(one.label), key_words(other.label));
  return mentioned(fact) ||
         std::ranges::find_first_of(words, label_words, is_named_by) != words.end();
}

// With `with_build`, the variant's flags and tools count as facts, which the labels must explain
// too.
LabelledFacts facts_of(const FileColumn& input, const ColumnPlan& plan, bool with_build) {
  LabelledFacts labelled{plan.label, input.result_set().facts};
  if (with_build && !plan.variant.empty()) {
    const Variant& variant = input.variant();
    Strings flags = variant.flags.all();
    append(flags, flags.empty() ? variant.flags.rust : Strings());
    append(flags, variant.settings);
    labelled.facts["flags"] = quote_words(flags);
    labelled.facts["rebuilt libraries"] =
        variant.rebuild.empty() ? "none" : join(variant.rebuild, ", ");
    labelled.facts["compiler"] = variant.tools.compiler;
    labelled.facts["assembler"] = variant.tools.assembler;
  }
  return labelled;
}

void compare_workloads(const Table& own, const Table& other, Warnings& warnings) {
  std::map<std::string_view, const Workload*> others;
  for (const auto& subtable : other.subtables) {
    others[subtable.workload.name] = &subtable.workload;
  }
  for (const auto& subtable : own.subtables) {
    const Workload& workload = subtable.workload;
    const Workload* match = others[workload.name];
    const std::string& source = workload.provenance.source_sha256;
    if (!match || source.empty() || match->provenance.source_sha256.empty()) {
      continue;
    }
    const bool same_source = source == match->provenance.source_sha256;
    if (!same_source ||
        (workload.recipe != match->recipe && !workload.recipe.empty() && !match->recipe.empty())) {
      const std::string warning =
          fmt::format("the {} differs between {} and {}, so its rows may not compare the same work",
                      same_source ? "recipe" : "workload's version", other.result_sets.front().file,
                      own.result_sets.front().file);
      append_new(warnings[warning], {workload.name});
    }
  }
}

} // namespace

Strings unexplained_facts(const LabelledFacts& one, const LabelledFacts& other) {
  const Strings causes{"kernel parameters", "kernel", "microcode", "smt", "cpu"};
  Strings names;
  Strings explained;
  for (const auto& [name, value] : one.facts) {
    // Which core was used does not matter, as long as its type is the same.
    if (name != "core" && fact_or(other.facts, name, value) != value) {
      (labels_explain(one, other, name) ? explained : names).push_back(name);
    }
  }
  const bool caused = std::ranges::find_first_of(explained, causes) != explained.end();
  std::erase_if(names, [&](const std::string& name) {
    return (caused && name.starts_with(vulnerability_prefix)) ||
           (contains(explained, "cpu") && (name == "microcode" || name == "cpus online"));
  });
  return names;
}

std::optional<std::string> label_warning(const std::string& label, const Facts& machine) {
  const auto parameters = machine.find("kernel parameters");
  if (parameters == machine.end()) {
    return std::nullopt;
  }
  Strings claimed = mitigation_parameters(replace_all(label, ", ", " "));
  std::erase_if(claimed, [&](const std::string& word) {
    // A bare name, such as `ibrs` or `mitigations`, may be no more than a description.
    return (!contains(word, "=") && !word.starts_with("no")) || word.starts_with("smt=") ||
           word.ends_with("=auto") || word.ends_with("=default") || word == "mitigations=on" ||
           contains(split(replace_all(parameters->second, ",", " "), ' '), word) ||
           contains(split(parameters->second, ' '), word);
  });
  if (claimed.empty()) {
    return std::nullopt;
  }
  return fmt::format("the label says {}, but the kernel was not started with that (its mitigation "
                     "parameters: {})",
                     join(claimed, " "), parameters->second);
}

Strings warnings_about(const Study& study) {
  Warnings warnings;
  for (const auto& workload : study.workloads) {
    Strings facts;
    for (const auto& [name, value] : workload.provenance.node_facts) {
      facts.push_back(fmt::format("{} ({})", name, value));
    }
    if (!facts.empty()) {
      warnings["measured on a node that differs from the system shown in " + join(facts, ", ")]
          .push_back(workload.name);
    }
  }
  Strings all = sentences_of(warnings);
  if (study.shard.count > 1) {
    all.push_back(fmt::format("this is only shard {} of {}; `flagcost merge` makes the whole study",
                              study.shard.number, study.shard.count));
  }
  if (const auto warning = label_warning(study.label, study.machine)) {
    all.push_back(*warning);
  }
  return all;
}

Strings warnings_about(const std::vector<ColumnPlan>& plans, const std::vector<ResultSet>& sets) {
  Warnings warnings;
  const auto warn = [&](const std::string& subject, const std::string& warning) {
    append_new(warnings[warning], {subject});
  };
  for (const auto& plan : plans) {
    const ColumnPlan& first = *std::ranges::find(plans, plan.machine, &ColumnPlan::machine);
    const auto counterpart = std::ranges::find_if(plans, [&](const ColumnPlan& other) {
      return other.machine == first.machine && other.label == first.label &&
             other.variant == plan.variant;
    });
    if (&plan == &first && first.title != plans.front().title &&
        !first.inputs.front().result_set().label.empty()) {
      warn(first.machine, fmt::format("the baseline is {}, while that of {} is {}", first.title,
                                      plans.front().machine, plans.front().title));
    }
    if (std::ranges::any_of(plans, [&](const ColumnPlan& other) {
          return other.machine == plan.machine && other.label == plan.label &&
                 other.inputs.size() > plan.inputs.size();
        })) {
      warn(plan.name(), "not all files of its label have this variant, so its value is "
                        "not from the same files as the others");
    }
    for (const auto& input : plan.inputs) {
      // The files of one label should differ in nothing, so each is checked against the first. The
      // first is checked against the same variant under the baseline's label, or else the baseline.
      const bool repeats = &input != plan.inputs.data();
      const ColumnPlan* reference = counterpart == plans.end() ? &first : &*counterpart;
      reference = repeats ? &plan : reference;
      const FileColumn& other = reference->inputs.front();
      const bool same_variant = reference->variant == plan.variant;
      const Strings facts = unexplained_facts(facts_of(input, plan, same_variant),
                                              facts_of(other, *reference, same_variant));
      if (!facts.empty()) {
        warn(sets[input.set_index].name,
             fmt::format("the labels do not explain the difference from {} in {}",
                         sets[other.set_index].name, join(facts, ", ")));
      }
      if (input.table != other.table) {
        compare_workloads(*input.table, *other.table, warnings);
      }
    }
  }
  return sentences_of(warnings);
}

} // namespace flagcost::compare
