#include "report/doubts.hpp"

#include "report/labels.hpp"
#include "support/shell_words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::report {
namespace {

// Says each doubt once, with all that it is about.
class Doubts {
public:
  void add(const std::string& about, const std::string& text) {
    if (!_about.contains(text)) {
      _order.push_back(text);
    }
    append_new(_about[text], {about});
  }

  Strings all() const {
    Strings texts;
    for (const auto& text : _order) {
      texts.push_back(fmt::format("{}: {}", join(_about.at(text), ", "), text));
    }
    return texts;
  }

private:
  Strings _order;
  std::map<std::string, Strings> _about;
};

// With what its variant was built, which is to be explained like a fact of the machine.
Side side_of(const Series& series, const Placement& placement, bool with_build) {
  Side side{placement.setting, series.own_origin().facts};
  if (with_build && !placement.variant.empty()) {
    const Variant& variant = series.variant();
    Strings flags = variant.flags.compile;
    append(flags, variant.flags.link);
    append(flags, variant.flags.link_source_labels());
    append(flags, variant.settings);
    side.facts["flags"] = quote_words(flags);
    side.facts["compiler"] = variant.tools.compiler;
    side.facts["assembler"] = variant.tools.assembler;
  }
  return side;
}

void doubt_workloads(const Table& own, const Table& other, const std::string& names,
                     Doubts& doubts) {
  std::map<std::string_view, const Workload*> others;
  for (const auto& workload : other.study.workloads) {
    others[workload.name] = &workload;
  }
  for (const auto& workload : own.study.workloads) {
    const auto found = others.find(workload.name);
    if (found == others.end() || workload.provenance.source_sha256.empty() ||
        found->second->provenance.source_sha256.empty()) {
      continue;
    }
    if (workload.provenance.source_sha256 != found->second->provenance.source_sha256) {
      doubts.add(workload.name, fmt::format("the workload's version differs between {}, so its "
                                            "rows may not compare the same work",
                                            names));
    } else if (workload.recipe != found->second->recipe && !workload.recipe.empty() &&
               !found->second->recipe.empty()) {
      doubts.add(
          workload.name,
          fmt::format("the recipe differs between {}, so its rows may not compare the same work",
                      names));
    }
  }
}

} // namespace

std::string doubt_about_label(const std::string& label, const Facts& machine) {
  const auto parameters = machine.find("kernel parameters");
  if (parameters == machine.end()) {
    return "";
  }
  Strings claimed = mitigation_parameters(replace_all(label, ", ", " "));
  std::erase_if(claimed, [&](const std::string& word) {
    // A bare name, such as `ibrs` or `mitigations`, may be no more than a description.
    return (!contains(word, "=") && !word.starts_with("no")) || word.starts_with("smt=") ||
           word.ends_with("=auto") || word.ends_with("=default") || word == "mitigations=on" ||
           contains(split(replace_all(parameters->second, ",", " "), ' '), word) ||
           contains(split(parameters->second, ' '), word);
  });
  return claimed.empty()
             ? ""
             : fmt::format("the label says {}, but the kernel was not started with that "
                           "(its mitigation parameters: {})",
                           join(claimed, " "), parameters->second);
}

Strings doubts_about(const Study& study) {
  Doubts doubts;
  for (const auto& workload : study.workloads) {
    Strings facts;
    for (const auto& [name, value] : workload.provenance.node_facts) {
      facts.push_back(fmt::format("{} ({})", name, value));
    }
    if (!facts.empty()) {
      doubts.add(workload.name,
                 "measured on a node that differs from the system shown in " + join(facts, ", "));
    }
  }
  Strings all = doubts.all();
  if (study.shard.count > 1) {
    all.push_back(fmt::format("this is only shard {} of {}; `flagcost merge` makes the whole study",
                              study.shard.number, study.shard.count));
  }
  if (std::string doubt = doubt_about_label(study.label, study.machine); !doubt.empty()) {
    all.push_back(std::move(doubt));
  }
  return all;
}

Strings doubts_about(const std::vector<Placement>& placements, const std::vector<Origin>& origins) {
  Doubts doubts;
  for (const auto& placement : placements) {
    const Placement& first = *std::ranges::find(placements, placement.group, &Placement::group);
    const auto twin = std::ranges::find_if(placements, [&](const Placement& other) {
      return other.group == first.group && other.setting == first.setting &&
             other.variant == placement.variant;
    });
    if (&placement == &first && first.title != placements.front().title &&
        !first.series.front().own_origin().label.empty()) {
      doubts.add(first.group, fmt::format("the baseline is {}, while that of {} is {}", first.title,
                                          placements.front().group, placements.front().title));
    }
    if (std::ranges::any_of(placements, [&](const Placement& other) {
          return other.group == placement.group && other.setting == placement.setting &&
                 other.series.size() > placement.series.size();
        })) {
      doubts.add(placement.name(), "not all files of its label have this variant, so its value is "
                                   "not from the same sittings as the others");
    }
    for (const auto& series : placement.series) {
      // Files of one label should differ in nothing, and the first of them is held against the
      // rest.
      const bool repeats = &series != placement.series.data();
      const Placement* reference = twin == placements.end() ? &first : &*twin;
      reference = repeats ? &placement : reference;
      const Series& other = reference->series.front();
      const bool same_variant = reference->variant == placement.variant;
      const Strings facts = unexplained(side_of(series, placement, same_variant),
                                        side_of(other, *reference, same_variant));
      if (!facts.empty()) {
        doubts.add(origins[series.origin].name,
                   fmt::format("the labels do not explain the difference from {} in {}",
                               origins[other.origin].name, join(facts, ", ")));
      }
      if (series.table != other.table) {
        doubt_workloads(*series.table, *other.table,
                        other.own_origin().file + " and " + series.own_origin().file, doubts);
      }
    }
  }
  return doubts.all();
}

} // namespace flagcost::report
