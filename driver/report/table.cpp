#include "report/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace flagcost::report {

Slowdown slowdown_of(const stats::Interval& log_ratio, double precision) {
  Slowdown slowdown{.ratio = std::exp(log_ratio.centre),
                    .verdict = stats::verdict_of(log_ratio, precision)};
  if (const auto half = log_ratio.half_width) {
    slowdown.interval = {std::exp(log_ratio.centre - *half), std::exp(log_ratio.centre + *half)};
  }
  return slowdown;
}

void Cell::compare(std::vector<Term> terms, double precision) {
  log_ratio = std::move(terms);
  std::vector<stats::Estimate> estimates;
  std::ranges::transform(log_ratio, std::back_inserter(estimates), &Term::estimate);
  slowdown = estimates.empty() ? Slowdown{1, {{1, 1}}, stats::Verdict::identical}
                               : slowdown_of(stats::sum_of_independent(estimates), precision);
}

void BuildSummary::set_growth(const BuildRecord& baseline) {
  code_growth.reset();
  if (record.code_bytes > 0 && baseline.code_bytes > 0) {
    code_growth = static_cast<double>(record.code_bytes) / static_cast<double>(baseline.code_bytes);
  }
}

bool differs(const Slowdown& slowdown) {
  return slowdown.verdict == stats::Verdict::slower || slowdown.verdict == stats::Verdict::faster;
}

std::vector<Failure> failures_of(const Section& section, std::size_t column) {
  std::vector<Failure> failures;
  const auto add = [&](const Failure& failure) {
    if (failure.status != Status::ok && std::ranges::count(failures, failure) == 0) {
      failures.push_back(failure);
    }
  };
  if (const BuildSummary& build = section.builds[column]; section.rows.empty()) {
    add({build.record.status, build.record.reason, build.absent});
  }
  for (const auto& row : section.rows) {
    add({row.cells[column].status, row.cells[column].reason, row.cells[column].absent});
  }
  return failures;
}

bool has_values(const Section& section, std::size_t column) {
  return std::ranges::any_of(
      section.rows, [&](const Row& row) { return row.cells[column].status == Status::ok; });
}

Facts common_facts(const std::vector<Origin>& origins) {
  Facts common = origins.front().facts;
  std::erase_if(common, [&](const auto& fact) {
    return std::ranges::any_of(origins, [&](const Origin& origin) {
      const auto own = origin.facts.find(fact.first);
      return own == origin.facts.end() || own->second != fact.second;
    });
  });
  return common;
}

std::string row_name(const Section& section, const Row& row) {
  return section.workload.name + ": " + row.metric.name;
}

bool is_doubtful(AuditVerdict verdict) {
  return verdict != AuditVerdict::full && verdict != AuditVerdict::no_sites;
}

const Coverage* weakest_coverage(const BuildRecord& build) {
  const auto strength = [](const Coverage& coverage) {
    using enum AuditVerdict;
    constexpr std::array order{absent, partial, unverifiable, full, no_sites};
    return std::pair(std::ranges::find(order, coverage.verdict) - order.begin(),
                     static_cast<double>(coverage.protected_sites) /
                         static_cast<double>(std::max<std::uint64_t>(coverage.total_sites, 1)));
  };
  const auto weakest = std::ranges::min_element(build.coverage, {}, strength);
  return weakest == build.coverage.end() ? nullptr : &*weakest;
}

std::size_t Table::baseline_of(std::size_t column) const {
  const auto found =
      std::ranges::find(study.variants, study.variants[column].baseline, &Variant::name);
  return static_cast<std::size_t>(found - study.variants.begin());
}

bool Table::is_imported(std::size_t column) const {
  return origins[columns[column].origins.front()].imported;
}

std::size_t Table::count_rows() const {
  std::size_t rows = 0;
  for (const auto& section : sections) {
    rows += section.rows.size();
  }
  return rows;
}

std::vector<Group> groups_of(const Table& table) {
  std::vector<Group> groups;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (groups.empty() || groups.back().name != table.columns[column].group) {
      groups.push_back({table.columns[column].group, column});
    }
    groups.back().end = column + 1;
  }
  return groups;
}

} // namespace flagcost::report
