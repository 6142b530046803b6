#include "output/studies/conclusion.hpp"

#include "output/studies/sections.hpp"
#include "output/studies/summary.hpp"
#include "results/compare/ablation.hpp"
#include "results/compare/ordered_map.hpp"

#include <cmath>

namespace flagcost::output {
namespace {

using Columns = std::vector<std::size_t>;

struct NamedCost {
  std::string name;
  Slowdown slowdown;
};

bool is_clear_cost(const Slowdown& slowdown) {
  return stands_out(slowdown) && slowdown.ratio > 1;
}

// Keeps those that stand out as slower, with the largest first.
std::vector<NamedCost> clear_costs(std::vector<NamedCost> costs) {
  std::erase_if(costs, [](const NamedCost& one) { return !is_clear_cost(one.slowdown); });
  std::ranges::stable_sort(costs, std::greater(),
                           [](const NamedCost& one) { return one.slowdown.ratio; });
  return costs;
}

// Writes "+26.1% in parse; +9.0% in sort". A cost gets its interval if that is wide.
std::string list_costs(const std::vector<NamedCost>& costs, std::size_t most,
                       std::string_view preposition) {
  constexpr double widest_share = 0.2;
  const auto describe = [&](const NamedCost& one) {
    const double ratio = one.slowdown.ratio;
    const bool is_wide = one.slowdown.interval.value().second - ratio > widest_share * (ratio - 1);
    return fmt::format("{} {} {}", is_wide ? format_overhead(one.slowdown) : format_growth(ratio),
                       preposition, one.name);
  };
  return join(transformed(costs | std::views::take(most), describe), "; ");
}

// Writes "2 costly parts" if all can be named, or else "Worst of 9 costly parts".
std::string heading_for(std::size_t count, std::size_t most, std::string_view noun) {
  return (count > most ? "Worst of " : "") + counted(count, noun);
}

std::vector<NamedCost> costs_of_rows(const Table& table, std::size_t column) {
  std::vector<NamedCost> costs;
  for (const auto& [subtable, row] : table.rows()) {
    if (row.cells[column].is_compared()) {
      costs.push_back({row_label(table, subtable, row), *row.cells[column].slowdown});
    }
  }
  return costs;
}

std::string describe_cost(const std::optional<Slowdown>& mean) {
  if (!mean || mean->verdict == stats::Verdict::identical) {
    return mean ? "gives an identical build" : "has no overall figure";
  }
  std::string_view remark = differs(*mean) ? ", which may be chance" : ", which may be noise";
  if (stands_out(*mean) && mean->ratio < 1) {
    return fmt::format("is faster, at {}", format_overhead(*mean));
  }
  if (stands_out(*mean)) {
    remark = "";
  } else if (mean->verdict == stats::Verdict::same) {
    remark = ", too little to measure";
  }
  return fmt::format("costs {}{}", format_overhead(*mean), remark);
}

std::string describe_rows(const Table& table, std::size_t column, std::size_t most) {
  const auto costs = costs_of_rows(table, column);
  if ((table.count_rows() == 1 && table.geomeans[column]) ||
      std::ranges::all_of(costs, [](const NamedCost& one) {
        return one.slowdown.verdict == stats::Verdict::identical;
      })) {
    return "";
  }
  const auto slower = clear_costs(costs);
  const std::size_t faster =
      filtered(costs, [](auto& one) { return stands_out(one.slowdown); }).size() - slower.size();
  const std::string gains =
      fmt::format("{} {} faster", counted(faster, "row"), faster == 1 ? "is" : "are");
  if (slower.empty()) {
    return faster == 0 ? "No row stands out." : gains + ", and none is clearly slower.";
  }
  return fmt::format("{}: {}.{}", heading_for(slower.size(), most, "clearly slower row"),
                     list_costs(slower, most, "in"), faster == 0 ? "" : " " + gains + ".");
}

// Each promised mitigation's weakest coverage among the builds that the column's figures rest on.
OrderedMap<std::string, const Finding*> weakest_findings(const Table& table, std::size_t column) {
  OrderedMap<std::string, const Finding*> weakest;
  for (const auto& subtable : table.subtables) {
    const BuildRecord& build = subtable.builds[column].record;
    for (const Finding& finding : build.coverage) {
      if (subtable.rows.empty() ? build.status == Status::ok : subtable.has_values(column)) {
        const Finding*& known = weakest[finding.mitigation];
        known = !known || is_weaker(finding, *known) ? &finding : known;
      }
    }
  }
  return weakest;
}

std::string describe_audit(const Table& table, std::size_t column) {
  using enum AuditVerdict;
  constexpr std::size_t most_named = 2;
  std::map<AuditVerdict, Strings> names;
  for (const auto& [name, finding] : weakest_findings(table, column)) {
    const bool has_share = finding->verdict == partial && finding->total_sites > 0;
    names[finding->verdict].push_back(
        has_share
            ? fmt::format("{} ({}%{})", name, finding->protected_sites * 100 / finding->total_sites,
                          table.subtables.size() > 1 ? " in the worst workload" : "")
            : name);
  }
  if (names.size() > 1) {
    names.erase(no_sites);
  }
  Strings clauses;
  for (const auto& [verdict, words] : {std::pair{full, "finds {} in the code"},
                                       {partial, "finds only part of {}"},
                                       {absent, "does not find {}"},
                                       {unverifiable, "cannot verify {}"},
                                       {no_sites, "finds no code that needs {}"}}) {
    if (const Strings& found = names[verdict]; !found.empty()) {
      clauses.push_back(fmt::format(fmt::runtime(words), found.size() > most_named
                                                             ? counted(found.size(), "mitigation")
                                                             : join(found, " and ")));
    }
  }
  if (clauses.empty() && table.has_values(column) &&
      !variables_among(table.study.variants[column].settings).empty()) {
    return "";
  }
  if (clauses.empty()) {
    return table.is_imported(column) ? "It was not audited." : "The audit has no check for it.";
  }
  return fmt::format("The audit {}.", join(clauses, ", and "));
}

bool has_result(const Table& table, std::size_t column) {
  return std::ranges::any_of(table.subtables, [&](const Subtable& subtable) {
    return subtable.rows.empty() ? subtable.failed_cells(column).empty()
                                 : subtable.has_values(column);
  });
}

// An ablation and a tuning have further columns, which are there only for comparison.
bool is_candidate(const Table& table, std::size_t column, const std::optional<Ablation>& ablation) {
  const Variant& variant = table.study.variants[column];
  if (const auto tuning = tuning_of(table)) {
    return variant.name == table.study.tuning.variant ||
           (variant.name == table.study.tuning.tuned_variant && tuning->is_confirmed);
  }
  return !variant.is_baseline() &&
         (!ablation || variant.ablation.role == Role::none || variant.name == ablation->set ||
          variant.name == ablation->subset);
}

// Names the largest change of peak memory, as in ", and its peak memory is +35.2%".
std::string describe_memory(const Table& table, std::size_t column) {
  const Subtable* largest = nullptr;
  const auto change_in = [&](const Subtable& one) {
    return std::abs(std::log(one.builds[column].memory_growth.value().ratio));
  };
  for (const Subtable& subtable : table.subtables) {
    if (!format_memory_growth(subtable.builds[column]).empty() &&
        (!largest || change_in(subtable) > change_in(*largest))) {
      largest = &subtable;
    }
  }
  return !largest ? ""
                  : fmt::format(", and its peak memory is {}{}",
                                format_memory_growth(largest->builds[column]),
                                table.subtables.size() > 1 ? " in " + largest->workload.name : "");
}

std::string describe_variant(const Table& table, std::size_t column, Extent extent) {
  const std::size_t baseline = table.baseline_of(column);
  const std::string cost = fmt::format(
      "{}{} {}{}", table.study.variants[column].name,
      table.starts_group(baseline) ? "" : ", against " + table.columns[baseline].title + ",",
      table.has_values(column) ? describe_cost(table.geomeans[column]) : "builds, but was not run",
      describe_memory(table, column));
  if (!extent.is_terse) {
    return join(distinct({cost + ".", describe_rows(table, column, extent.rows),
                          describe_audit(table, column)}),
                " ");
  }
  const std::string worst = list_costs(clear_costs(costs_of_rows(table, column)), 1, "in");
  const std::string audit = summarise(table)[column].audit;
  return fmt::format("{}{}; in the code: {}.", cost,
                     worst.empty() || table.count_rows() == 1 ? "" : "; worst proven " + worst,
                     audit.empty() || table.is_imported(column) ? "not checked" : audit);
}

double overall_ratio(const Table& table, std::size_t column) {
  return table.geomeans[column].value_or(Slowdown{HUGE_VAL}).ratio;
}

// Sums up the variants that are not named, so that no bad news is lost with their names.
std::string describe_others(const Table& table, const Columns& columns) {
  std::vector<double> ratios;
  std::vector<NamedCost> rows;
  std::size_t unproven = 0;
  for (const std::size_t column : columns) {
    append(ratios, table.geomeans[column] ? std::vector{table.geomeans[column]->ratio}
                                          : std::vector<double>());
    append(rows, costs_of_rows(table, column));
    unproven += std::ranges::any_of(weakest_findings(table, column),
                                    [](auto& one) { return is_unproven(one.second->verdict); });
  }
  std::string text = counted(columns.size(), "more variant");
  if (!ratios.empty()) {
    const auto [least, most] = std::ranges::minmax(ratios);
    text += fmt::format(" cost from {} to {}", format_growth(least), format_growth(most));
    text += ratios.size() < columns.size()
                ? fmt::format(", but for {} without a figure", columns.size() - ratios.size())
                : "";
  }
  if (rows = clear_costs(rows); !rows.empty() && table.count_rows() > 1) {
    text += "; worst proven " + list_costs(rows, 1, "in");
  }
  return text + (unproven == 0 ? "." : fmt::format(". The audit cannot vouch for {}.", unproven));
}

std::string describe_basis(const Table& table) {
  const auto& variants = table.study.variants;
  const std::string against = table.groups().size() > 1 ? "Against each machine's baseline"
                                                        : "Against " + variants.front().name;
  if (table.geomean_rows == 0) {
    return against + ":";
  }
  const auto rows = table.rows();
  const auto& [subtable, first] = rows.front();
  if (rows.size() == 1) {
    const ShownUnit unit(first);
    const Cell& cell = first.cells.front();
    const std::string value =
        cell.has_value() && table.groups().size() == 1
            ? fmt::format(": {} {}", split_at_margin(unit.format(cell)).first, unit.name)
            : "";
    return fmt::format("{} ({}{}), with 95% intervals:", against, row_label(table, subtable, first),
                       value);
  }
  const auto workloads = std::ranges::count_if(table.subtables, &Subtable::in_geomean);
  return fmt::format(
      "{} (geometric mean of {}{} rows{}, 95% intervals):", against,
      table.geomean_rows < rows.size() ? fmt::format("{} of ", table.geomean_rows) : "",
      rows.size(),
      workloads > 1 ? fmt::format(" in {} equally weighted workloads", workloads) : "");
}

// Names the variants that lack numbers. Those with the same gaps stand together.
std::string describe_gaps(const Table& table) {
  constexpr std::size_t most = 6;
  OrderedMap<std::string, Strings> variants_by_gap;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    Strings places;
    Strings statuses;
    const auto add = [&](const std::string& place, const Cell& cell) {
      if (!cell.has_value()) {
        places.push_back(place);
        append_new(statuses, {why_not_compared(cell)});
      }
    };
    for (const auto& subtable : table.subtables) {
      if (subtable.rows.empty()) {
        add(subtable.workload.name, subtable.builds[column].as_cell());
      }
      for (const Row& row : subtable.rows) {
        add(row_label(table, subtable, row), row.cells[column]);
      }
    }
    if (!places.empty()) {
      const std::string where = places.size() == 1 ? places.front() : counted(places.size(), "row");
      variants_by_gap[fmt::format("{} ({})", has_result(table, column) ? " in " + where : "",
                                  join(statuses, ", "))]
          .push_back(table.study.variants[column].name);
    }
  }
  Strings gaps = transformed(variants_by_gap | std::views::take(most),
                             [](auto& one) { return some_of(one.second, 3) + one.first; });
  append(gaps, variants_by_gap.size() > most ? Strings{"and others"} : Strings());
  return gaps.empty() ? "" : "No number for " + join(gaps, "; ") + ".";
}

// A row that does not stand out can still hide a cost as large as its interval.
std::string describe_precision(const Table& table, const Columns& columns) {
  std::vector<double> reaches;
  for (const std::size_t column : columns) {
    for (const auto& [name, slowdown] : costs_of_rows(table, column)) {
      if (slowdown.interval && slowdown.verdict != stats::Verdict::identical) {
        reaches.push_back(slowdown.interval->second / slowdown.ratio - 1);
      }
    }
  }
  const auto percent = [](double reach) { return std::ceil(reach * 1000 - 1e-9) / 10; };
  return reaches.empty() || table.count_rows() == 1
             ? ""
             : fmt::format("A typical row is known to ±{:g}%, and the noisiest to ±{:g}%.",
                           percent(stats::median(reaches)), percent(std::ranges::max(reaches)));
}

std::string describe_parts(const Ablation& ablation, std::size_t most) {
  std::vector<NamedCost> parts;
  Strings left_out;
  Strings unmeasured;
  double hidden = 1; // the most that a part may cost without standing out
  for (const auto& part : ablation.parts) {
    if (part.alone) {
      parts.push_back({part.name, *part.alone});
      const double high = part.alone->interval ? part.alone->interval->second : HUGE_VAL;
      hidden = is_clear_cost(*part.alone) ? hidden : std::max(hidden, high);
    } else {
      unmeasured.push_back(part.name);
    }
    append(left_out, contains(ablation.subset_parts, part.name) ? Strings() : Strings{part.name});
  }
  const auto costly = clear_costs(parts);
  Strings sentences{costly.empty()
                        ? fmt::format("No {}part of {} has a clear cost alone.",
                                      unmeasured.empty() ? "" : "measured ", ablation.set)
                        : fmt::format("{} of {}, measured alone: {}.",
                                      heading_for(costly.size(), most, "costly part"), ablation.set,
                                      list_costs(costly, most, "for"))};
  if (!unmeasured.empty()) {
    sentences.push_back(fmt::format("There is no number for {} alone.", some_of(unmeasured, most)));
  } else if (hidden > 1 && std::isfinite(hidden)) {
    sentences.push_back(fmt::format("{} may cost up to {}.",
                                    costly.empty() ? "Each" : "Each of the others",
                                    format_growth(std::ceil(hidden * 1000) / 1000)));
  }
  if (ablation.excess && differs(*ablation.excess)) {
    sentences.push_back(fmt::format("Together they cost {} than that suggests.",
                                    ablation.excess->ratio > 1 ? "more" : "less"));
  }
  if (!ablation.subset.empty()) {
    sentences.push_back(
        fmt::format("{} is the set without {}.", ablation.subset, join(left_out, ", ")));
  }
  return join(sentences, " ");
}

} // namespace

Conclusion conclude(const Table& table, Extent extent) {
  constexpr std::size_t few_variants = 4;
  const auto ablation = ablation_of(table);
  const Columns all = filtered(table.per_column(std::identity()), [&](std::size_t column) {
    return is_candidate(table, column, ablation) && has_result(table, column);
  });
  Conclusion conclusion{.columns = all};
  Columns& named = conclusion.columns;
  Columns others;
  if (named.size() > extent.variants + 1) {
    std::ranges::stable_sort(named, std::greater(),
                             std::bind_front(overall_ratio, std::cref(table)));
    others.assign(named.begin() + static_cast<std::ptrdiff_t>(extent.variants), named.end());
    named.resize(extent.variants);
  }
  conclusion.lead = all.empty() ? "No variant has a result to compare." : describe_basis(table);
  conclusion.variants = transformed(named, [&](std::size_t column) {
    return describe_variant(
        table, column,
        {all.size() > few_variants ? 1 : extent.rows, extent.variants, extent.is_terse});
  });
  append(conclusion.variants, others.empty() ? Strings() : Strings{describe_others(table, others)});

  const auto tuning = tuning_of(table);
  Strings remarks{ablation ? describe_parts(*ablation, extent.rows + 2) : "",
                  tuning ? conclusion_of(*tuning, table) : ""};
  for (const Explanation& explanation : table.explanations | std::views::take(extent.rows)) {
    const std::string place =
        join(distinct({table.subtables.size() > 1 ? explanation.workload : "",
                       table.result_sets.size() > 1 ? explanation.column() : ""}),
             ", ");
    remarks.push_back(
        clear_cause(explanation) ? join(distinct({place, conclusion_of(explanation)}), ": ") : "");
  }
  append(remarks, {describe_gaps(table), describe_precision(table, all)});
  conclusion.remarks = distinct(remarks);
  return conclusion;
}

} // namespace flagcost::output
