#include "results/compare/table.hpp"

#include <cmath>

namespace flagcost::compare {
namespace {

stats::Interval log_of(const Slowdown& slowdown) {
  return {std::log(slowdown.ratio),
          slowdown.interval ? std::optional(std::log(slowdown.interval->second / slowdown.ratio))
                            : std::nullopt};
}

// Multiplies `one` by `other` to the power of 1 or -1. The columns share their baseline's runs, so
// their errors are correlated to an unknown degree. That can only narrow the interval of a
// quotient, and at worst makes the errors of a product add up.
std::optional<Slowdown> times_power(const std::optional<Slowdown>& one,
                                    const std::optional<Slowdown>& other, double power,
                                    double precision) {
  if (!one || !other) {
    return std::nullopt;
  }
  if (one->verdict == stats::Verdict::identical && other->verdict == stats::Verdict::identical) {
    return one;
  }
  const stats::Interval a = log_of(*one);
  const stats::Interval b = log_of(*other);
  stats::Interval result{a.centre + power * b.centre};
  if (a.half_width && b.half_width) {
    result.half_width =
        power > 0 ? *a.half_width + *b.half_width : std::hypot(*a.half_width, *b.half_width);
  }
  return slowdown_of(result, precision);
}

} // namespace

StateSlowdown::StateSlowdown(std::vector<LogTerm> terms, std::size_t round_count, double precision)
    : log_ratio(std::move(terms)), rounds(round_count),
      slowdown(slowdown_of(stats::sum_of_independent(transformed(log_ratio, &LogTerm::estimate)),
                           precision)) {}

void Cell::compare(std::vector<LogTerm> terms, double precision) {
  log_ratio = std::move(terms);
  slowdown = log_ratio.empty() ? Slowdown{1, {{1, 1}}, stats::Verdict::identical}
                               : StateSlowdown(log_ratio, 0, precision).slowdown;
}

void Cell::compare_among(std::size_t comparisons) {
  if (!log_ratio.empty()) {
    const auto estimates = transformed(log_ratio, &LogTerm::estimate);
    slowdown->joint_interval =
        slowdown_of(stats::sum_of_independent(estimates, comparisons), 0).interval;
  }
}

void Table::correct_for_number_of_cells() {
  std::vector<Cell*> compared;
  for (Subtable& subtable : subtables) {
    for (Row& row : subtable.rows) {
      for (Cell& cell : row.cells) {
        append(compared, cell.log_ratio.empty() ? std::vector<Cell*>() : std::vector{&cell});
      }
    }
  }
  for (Cell* cell : compared) {
    cell->compare_among(compared.size());
  }
}

bool Subtable::has_values(std::size_t column) const {
  return std::ranges::any_of(rows, [&](const Row& row) { return row.cells[column].has_value(); });
}

std::vector<Cell> Subtable::failed_cells(std::size_t column) const {
  if (rows.empty() && builds[column].record.status != Status::ok) {
    return {builds[column].as_cell()};
  }
  std::vector<Cell> failed;
  for (const auto& row : rows) {
    if (!row.cells[column].has_value()) {
      failed.push_back(row.cells[column]);
    }
  }
  return failed;
}

std::optional<std::size_t> Table::column_named(const std::string& name) const {
  const Variant* variant = find_by(study.variants, name, &Variant::name);
  return variant ? std::optional<std::size_t>(variant - study.variants.data()) : std::nullopt;
}

bool Table::has_values(std::size_t column) const {
  return std::ranges::any_of(subtables,
                             [&](const Subtable& one) { return one.has_values(column); });
}

std::vector<ColumnGroup> Table::groups() const {
  std::vector<ColumnGroup> all;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (starts_group(column)) {
      all.push_back({columns[column].machine, column});
    }
    all.back().end = column + 1;
  }
  return all;
}

std::vector<std::pair<const Subtable&, const Row&>> Table::rows() const {
  std::vector<std::pair<const Subtable&, const Row&>> all;
  for (const auto& subtable : subtables) {
    for (const auto& row : subtable.rows) {
      all.emplace_back(subtable, row);
    }
  }
  return all;
}

std::optional<double> Table::code_growth(const Subtable& subtable, std::size_t column) const {
  const auto own = static_cast<double>(subtable.builds[column].record.code_bytes);
  const auto base = static_cast<double>(subtable.builds[baseline_of(column)].record.code_bytes);
  return own > 0 && base > 0 ? std::optional(own / base) : std::nullopt;
}

Strings workloads_beside_other_work(const Table& table) {
  Strings names;
  for (const auto& subtable : table.subtables) {
    if (std::ranges::any_of(subtable.builds, &BuildRecord::core_was_taken, &BuildSummary::record)) {
      names.push_back(subtable.workload.name);
    }
  }
  return names;
}

Facts common_facts(const std::vector<ResultSet>& result_sets) {
  Facts common = result_sets.front().facts;
  for (const auto& set : result_sets) {
    std::erase_if(common,
                  [&](const auto& fact) { return std::ranges::count(set.facts, fact) == 0; });
  }
  return common;
}

std::string fact_or(const Facts& facts, const std::string& name, const std::string& otherwise) {
  return facts.contains(name) ? facts.at(name) : otherwise;
}

Slowdown slowdown_of(const stats::Interval& log_ratio, double precision) {
  Slowdown slowdown{.ratio = std::exp(log_ratio.centre),
                    .verdict = stats::verdict_of(log_ratio, precision)};
  if (const auto half = log_ratio.half_width) {
    slowdown.joint_interval = slowdown.interval = {std::exp(log_ratio.centre - *half),
                                                   std::exp(log_ratio.centre + *half)};
  }
  return slowdown;
}

std::optional<Slowdown> product(const std::optional<Slowdown>& one,
                                const std::optional<Slowdown>& other, double precision) {
  return times_power(one, other, 1, precision);
}

std::optional<Slowdown> quotient(const std::optional<Slowdown>& one,
                                 const std::optional<Slowdown>& other, double precision) {
  return times_power(one, other, -1, precision);
}

bool differs(const Slowdown& slowdown) {
  return slowdown.verdict == stats::Verdict::slower || slowdown.verdict == stats::Verdict::faster;
}

bool stands_out(const Slowdown& slowdown) {
  const auto& joint = slowdown.joint_interval;
  return differs(slowdown) && joint && (joint->first > 1 || joint->second < 1);
}

bool is_weaker(const Coverage& one, const Coverage& other) {
  const auto strength = [](const Coverage& coverage) {
    using enum AuditVerdict;
    constexpr std::array order{absent, partial, unverifiable, full, no_sites, not_applicable};
    return std::pair(std::ranges::find(order, coverage.verdict) - order.begin(),
                     coverage.protected_share());
  };
  return strength(one) < strength(other);
}

const Finding* weakest_coverage(const BuildRecord& build) {
  return build.coverage.empty() ? nullptr : &*std::ranges::min_element(build.coverage, is_weaker);
}

} // namespace flagcost::compare
