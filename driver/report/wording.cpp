#include "report/wording.hpp"

#include "report/core.hpp"
#include "support/quantity.hpp"

#include <cmath>

namespace flagcost::report {
namespace {

std::string legend_of_marks(const Table& table) {
  const auto may_be_chance = [](const std::optional<Slowdown>& slowdown) {
    return slowdown && differs(*slowdown) && !stands_out(*slowdown);
  };
  const bool has_such_cell =
      std::ranges::any_of(table.geomeans, may_be_chance) ||
      std::ranges::any_of(table.rows(), [&](const auto& row) {
        return std::ranges::any_of(row.second.cells, may_be_chance, &Cell::slowdown);
      });
  return fmt::format(
      "= means the same within {:g}%, and ? unresolved.{}", table.study.settings.precision * 100,
      has_such_cell ? " ~ marks a difference that, among so many, may be chance." : "");
}

} // namespace

std::string format_value(double value, const std::optional<double>& error) {
  constexpr std::array<std::string_view, 5> suffixes{"", "k", "M", "G", "T"};
  double scale = 1;
  std::size_t suffix = 0;
  for (; value >= 1e6 && value / scale >= 1000 && suffix + 1 < suffixes.size(); ++suffix) {
    scale *= 1000;
  }
  const int magnitude = static_cast<int>(std::floor(std::log10(value / scale)));
  const int decimals = std::max(0, (magnitude < 0 ? 2 : 3) - magnitude);
  std::string text = fmt::format("{:.{}f}{}", value / scale, decimals, suffixes.at(suffix));
  if (error) {
    const double step = std::pow(10.0, -decimals); // an error above zero never shows as zero
    const double shown = *error > 0 ? std::max(*error / scale, step) : 0;
    text += fmt::format(" ±{:.{}f}{}", shown, decimals, suffixes.at(suffix));
  }
  return text;
}

std::string format_slowdown(const Slowdown& slowdown) {
  const bool near_one = slowdown.ratio < 1.1;
  std::string text = fmt::format("{:.{}f}×", slowdown.ratio, near_one ? 3 : 2);
  if (!slowdown.interval) {
    return text;
  }
  // The interval reaches further up than down, which ± would hide if it is wide.
  constexpr double widest_tenths = 250;
  const double tenths = std::ceil((slowdown.interval->second / slowdown.ratio - 1) * 1000 - 1e-9);
  if (tenths > widest_tenths) {
    return fmt::format("{} ({})", text, replace_all(format_interval(slowdown), " to ", "–"));
  }
  return text + fmt::format(" ±{:.{}f}%",
                            tenths < 100 ? std::abs(tenths) / 10 : std::ceil(tenths / 10),
                            tenths < 100 ? 1 : 0);
}

std::pair<std::string, std::string> split_at_margin(const std::string& text) {
  const std::size_t space = text.find(' ');
  return {text.substr(0, space), space == std::string::npos ? "" : text.substr(space + 1)};
}

std::string format_ratio(const Slowdown& slowdown) {
  return slowdown.verdict == stats::Verdict::identical
             ? "identical"
             : split_at_margin(format_slowdown(slowdown)).first;
}

std::string format_interval(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::identical) {
    return "";
  }
  if (!slowdown.interval) {
    return "no interval";
  }
  const auto [low, high] = *slowdown.interval;
  const int decimals = slowdown.ratio < 1.1 ? 3 : 2;
  const double scale = std::pow(10.0, decimals);
  constexpr double rounding = 1e-9;
  const std::string from =
      fmt::format("{:.{}f}", std::floor(low * scale + rounding) / scale, decimals);
  if (high > 1000 * slowdown.ratio) {
    return from + " or more";
  }
  return fmt::format("{} to {:.{}f}", from, std::ceil(high * scale - rounding) / scale, decimals);
}

std::string verdict_mark(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::same) {
    return " =";
  }
  if (differs(slowdown) && !stands_out(slowdown)) {
    return " ~";
  }
  return slowdown.verdict == stats::Verdict::unresolved ? " ?" : "";
}

std::string format_growth(double ratio) {
  return fmt::format("{:+.1f}%", (ratio - 1) * 100);
}

std::string format_overhead(const Slowdown& slowdown) {
  if (slowdown.verdict == stats::Verdict::identical) {
    return "";
  }
  const auto rounded = [](double ratio, double (*round)(double)) {
    return format_growth(round(ratio * 1000) / 1000);
  };
  const auto& interval = slowdown.interval;
  return fmt::format("{} ({})", format_growth(slowdown.ratio),
                     interval ? rounded(interval->first + 1e-12, std::floor) + " to " +
                                    rounded(interval->second - 1e-12, std::ceil)
                              : "no interval");
}

std::string format_method(MethodId method) {
  return method == MethodId::automatic ? "" : std::string(name_of(method));
}

std::string why_not_compared(const Cell& cell) {
  return cell.has_value() ? "no baseline" : std::string(name_of(cell.status));
}

std::string format_coverage(const Coverage& coverage) {
  if (coverage.verdict != AuditVerdict::partial || coverage.total_sites == 0) {
    return std::string(name_of(coverage.verdict));
  }
  return fmt::format("partial {}%", coverage.protected_sites * 100 / coverage.total_sites);
}

std::string format_audit(const BuildRecord& build) {
  const auto count = [&](AuditVerdict verdict) {
    return std::ranges::count(build.coverage, verdict, &Coverage::verdict);
  };
  const Coverage* weakest = weakest_coverage(build);
  if (weakest && weakest->verdict == AuditVerdict::unverifiable && count(AuditVerdict::full) > 0) {
    return fmt::format("{} full, {} unverifiable", count(AuditVerdict::full),
                       count(AuditVerdict::unverifiable));
  }
  return weakest ? format_coverage(*weakest) : "";
}

std::string format_outcome(const BuildRecord& build) {
  if (build.status != Status::ok) {
    return std::string(name_of(build.status));
  }
  if (build.identical) {
    return "identical";
  }
  return build.coverage.empty() ? "built" : format_audit(build);
}

std::string format_outcome_and_size(const Table& table, const Section& section,
                                    std::size_t column) {
  const BuildRecord& build = section.builds[column].record;
  const auto growth = table.code_growth(section, column);
  if (!growth || build.identical) {
    return format_outcome(build);
  }
  return fmt::format("{}, code {}", format_outcome(build),
                     table.is_baseline(column)
                         ? format_size(static_cast<double>(build.code_bytes) / 1024)
                         : format_growth(*growth));
}

bool is_bad_outcome(const BuildSummary& build) {
  return build.record.status != Status::ok || (build.audit && is_unproven(*build.audit));
}

std::string row_name(const Section& section, const Row& row) {
  return section.workload.name + ": " + row.metric.name;
}

std::string unit_and_direction(const Metric& metric) {
  return fmt::format("{}{}{} is better", metric.unit, metric.unit.empty() ? "" : ", ",
                     name_of(metric.better));
}

std::string title_of(const Table& table) {
  const Study& study = table.study;
  return fmt::format("flagcost {}: study {}{}, {}", study.program_version, study.name,
                     study.label.empty() ? "" : " (" + study.label + ")", study.started);
}

std::string summary_title(const Table& table) {
  if (std::ranges::count_if(table.study.variants, &Variant::is_baseline) == 1) {
    return "Overall slowdown against " + table.study.variants.front().name;
  }
  return table.groups().size() > 1 ? "Overall slowdown, each machine against its own baseline"
                                   : "Overall slowdown, each variant against its own baseline";
}

std::string gate_verdict(const Gate& gate) {
  return gate.passed()
             ? fmt::format("Gate passed: the overhead is within the budget of {:g}%.",
                           gate.budget * 100)
             : fmt::format(
                   "Gate failed: the overhead is not shown to be within the budget of {:g}%.",
                   gate.budget * 100);
}

std::string describe(const Gate::Failure& failure) {
  const auto& [workload, metric, variant, reason] = failure;
  return variant.empty()
             ? reason
             : fmt::format("{} under {}: {}", trim(workload + " " + metric), variant, reason);
}

Strings gate_details(const Gate& gate) {
  constexpr std::size_t most_shown = 10;
  Strings details = transformed(gate.failures | std::views::take(most_shown),
                                [](const Gate::Failure& failure) { return describe(failure); });
  if (gate.failures.size() > most_shown) {
    details.push_back(
        fmt::format("and {} more, which --format json lists", gate.failures.size() - most_shown));
  }
  return details;
}

std::string geomean_note(const Table& table) {
  constexpr std::size_t most_named = 8;
  if (table.geomean_rows == 0) {
    return "No row has a slowdown in every column, so there is no geometric mean.";
  }
  Strings covered;
  for (const auto& section : table.sections) {
    if (section.in_geomean) {
      covered.push_back(section.workload.name);
    }
  }
  std::string which;
  if (covered.size() < table.sections.size() && covered.size() <= most_named) {
    which = " (only " + join(covered, ", ") + ")";
  } else if (table.geomean_rows < table.count_rows()) {
    const bool has_others =
        std::ranges::any_of(table.rows(), [](const auto& row) { return !row.second.in_means; });
    which = fmt::format(" of {} (those that all columns have{})", table.count_rows(),
                        has_others ? ", without monitors and summaries" : "");
  }
  return fmt::format("The geometric mean covers {}{}, with workloads weighted equally.",
                     counted(table.geomean_rows, "row"), which);
}

std::string cell_legend(const Table& table) {
  return fmt::format(
      "A slowdown above 1 is worse, whichever way the metric points. Its ± is the reach of the 95% "
      "interval, and a value's ± is its standard error. {}",
      legend_of_marks(table));
}

std::string chart_legend(const Table& table) {
  return std::string(trim(fmt::format(
      "{} {} Ranges and whiskers are 95% intervals, and the scale is logarithmic. Above "
      "1 is worse. {}",
      core_line(table), geomean_note(table), legend_of_marks(table))));
}

} // namespace flagcost::report
