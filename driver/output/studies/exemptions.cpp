#include "output/studies/exemptions.hpp"

#include "output/studies/formats.hpp"
#include "output/studies/phrases.hpp"
#include "output/studies/sections.hpp"
#include "results/compare/compare.hpp"

namespace flagcost::output {
namespace {

struct MeasuredExemption {
  Exemption exemption;
  std::size_t column = 0;
  Slowdown slowdown;
  bool is_confirmed = false; // it is proven faster than the last confirmed column before it
};

// A report's own budget of time comes before the one that `tune` was given.
Budget budget_for_exemptions(const Table& table) {
  const Tuning& tuning = table.study.tuning;
  if (table.gate && table.gate->budget.time) {
    return table.gate->budget;
  }
  return tuning.budget < 0 ? Budget() : Budget{tuning.budget, tuning.budget_on};
}

// Each exemption has shown a gain alone in the search. The list ends before one that gains nothing
// on top of the others in the fresh rounds, and with one that they prove. It also ends when a
// budget is met.
std::vector<MeasuredExemption> measured_exemptions(const Table& table) {
  const auto outcome = tuning_of(table);
  std::vector<MeasuredExemption> all;
  std::size_t last_confirmed = 1;
  for (const Exemption& exemption :
       outcome ? table.study.tuning.exemptions : std::vector<Exemption>()) {
    const auto column = table.column_named(exemption.column);
    if (!column || (!all.empty() && all.back().is_confirmed &&
                    is_within_budget(table, all.back().column, budget_for_exemptions(table)))) {
      break;
    }
    const auto change =
        quotient(table.geomeans[*column], table.geomeans[all.empty() ? 1 : all.back().column], 0);
    if (!change || change->ratio >= 1) {
      break;
    }
    all.push_back({exemption, *column, table.geomeans[*column].value(),
                   is_faster_than(table, *column, last_confirmed)});
    last_confirmed = all.back().is_confirmed ? *column : last_confirmed;
  }
  while (!all.empty() && !all.back().is_confirmed) {
    all.pop_back();
  }
  return all;
}

// Gives the audit's counts of the mitigation that an exemption takes away, if it has any.
std::string changed_counts(const Table& table, std::size_t column, ConstructKind kind) {
  const auto& builds = table.subtables.front().builds;
  Strings changes;
  for (const Finding& before : builds[1].record.coverage) {
    const Finding* const after =
        find_by(builds[column].record.coverage, before.mitigation, &Finding::mitigation);
    if (is_check_of(kind, before.mitigation) && after &&
        after->protected_sites < before.protected_sites) {
      changes.push_back(fmt::format("{} at {} of the {} sites that had it", before.mitigation,
                                    after->protected_sites, before.protected_sites));
    }
  }
  return changes.empty() ? "" : fmt::format(" The audit then finds {}.", join(changes, ", "));
}

} // namespace

Section exemption_section(const Table& table, Medium /*medium*/) {
  Section section{"exemptions", "Exemptions, which give up some protection", {}, "Exemptions"};
  for (unsigned number = 1;
       const auto& [exemption, column, slowdown, is_confirmed] : measured_exemptions(table)) {
    section.blocks.emplace_back(Paragraph{
        fmt::format("{}. {} at {}:{}. With this{}, the slowdown is {}{}. It gives up: {}.{}",
                    number, name_of(exemption.kind), exemption.file, exemption.line,
                    number == 1 ? "" : " too", format_slowdown(slowdown),
                    is_confirmed ? "" : "; only the search's rounds showed this gain by itself",
                    exemption.gives_up, changed_counts(table, column, exemption.kind))});
    section.blocks.emplace_back(Code{exemption.patch, "diff"});
    ++number;
  }
  return section;
}

std::string conclusion_on_exemptions(const Table& table) {
  const Tuning& tuning = table.study.tuning;
  const auto outcome = tuning_of(table);
  const auto all = measured_exemptions(table);
  if (!tuning.has_tried_exemptions || !outcome) {
    return "";
  }
  if (all.empty()) {
    return fmt::format("No exemption is offered: {}.", tuning.exemptions.empty()
                                                           ? tuning.why_no_exemptions
                                                           : "the fresh rounds confirmed none");
  }
  const auto place_of = [](const MeasuredExemption& one) {
    return fmt::format("{}:{}", one.exemption.file, one.exemption.line);
  };
  const double before = outcome->before.value().ratio;
  const Slowdown& after = all.back().slowdown;
  std::string text = fmt::format(
      "With {} at {}, and so with less protection, {} costs {}", counted(all.size(), "exemption"),
      some_of(transformed(all, place_of), 3), tuning.variant,
      after.verdict == stats::Verdict::identical
          ? "nothing, because its code is then the same as the baseline's"
          : format_overhead(after));
  text += before > 1 ? fmt::format(": {:.0f}% of its cost is gone.",
                                   100 * std::min((before - after.ratio) / (before - 1), 1.0))
                     : ".";
  if (const Budget budget = budget_for_exemptions(table); budget.time) {
    text += fmt::format(" That {} the budget of {:g}%.",
                        is_within_budget(table, all.back().column, budget) ? "fits"
                                                                           : "is not shown to fit",
                        *budget.time * 100);
  }
  return text;
}

Json json_of_exemptions(const Table& table) {
  return transformed(measured_exemptions(table), [&](const MeasuredExemption& one) {
    return Json{
        {"file", one.exemption.file},
        {"line", one.exemption.line},
        {"kind", name_of(one.exemption.kind)},
        {"gives_up", one.exemption.gives_up},
        {"slowdown", one.slowdown.ratio},
        {"ci", or_null(one.slowdown.interval)},
        {"confirmed", one.is_confirmed},
        {"variant", one.exemption.column},
        {"mitigations", json_of_audit(table.subtables.front().builds[one.column].record.coverage)},
        {"patch", one.exemption.patch}};
  });
}

std::string patches_of(const Table& table) {
  const auto all = measured_exemptions(table);
  if (all.empty()) {
    fail("--format patch prints the exemptions of `flagcost tune --exempt`, and these results have "
         "none{}",
         table.study.tuning.exemptions.empty() || tuning_of(table)
             ? ""
             : " in the columns that are shown; leave out --baseline and -v");
  }
  return join(transformed(all, [](const MeasuredExemption& one) { return one.exemption.patch; }),
              "");
}

} // namespace flagcost::output
