#include "report/page/escape.hpp"
#include "report/page_formats.hpp"

#include <fmt/core.h>

#include <cmath>

namespace flagcost::report {
namespace page {
namespace {

constexpr std::string_view key_names = "workload,metric,unit,better,machine,variant";

// The shortest text that reads back as the same number.
std::string csv_number(const std::optional<double>& number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "";
}

// Zero stands for not known.
std::string csv_if_known(auto number) {
  return number > 0 ? fmt::format("{}", number) : "";
}

// Calls `add` for every cell, with the fields that say which it is.
void for_each_keyed_cell(const Table& table, const auto& add) {
  Strings columns;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    columns.push_back(csv_field(table.columns[column].group) + ',' +
                      csv_field(table.study.variants[column].name));
  }
  for (const auto& section : table.sections) {
    for (std::size_t column = 0; section.rows.empty() && column < columns.size(); ++column) {
      const BuildSummary& build = section.builds[column]; // only built and audited
      add(csv_field(section.workload.name) + ",,,," + columns[column],
          Cell{.status = build.record.status, .reason = build.record.reason}, build, column);
    }
    for (const auto& [metric, cells, identity] : section.rows) {
      const std::string row =
          fmt::format("{},{},{},{},", csv_field(section.workload.name), csv_field(metric.name),
                      csv_field(metric.unit), name_of(metric.better));
      for (std::size_t column = 0; column < cells.size(); ++column) {
        add(row + columns[column], cells[column], section.builds[column], column);
      }
    }
  }
}

std::string value_fields(const Cell& cell) {
  if (cell.status != Status::ok || cell.value == 0) {
    return ",,,";
  }
  return fmt::format("{},{},{},{}", csv_number(cell.value), csv_number(cell.standard_error),
                     cell.samples.size(),
                     cell.method == MethodId::automatic ? "" : name_of(cell.method));
}

std::string slowdown_fields(const Cell& cell) {
  if (cell.status != Status::ok || !cell.slowdown) {
    return ",,,,";
  }

  const auto& [ratio, interval, verdict] = *cell.slowdown;
  return fmt::format("{},{},{},{},{}", csv_number(ratio),
                     interval ? csv_number(interval->first) : "",
                     interval ? csv_number(interval->second) : "", name_of(verdict),
                     verdict == stats::Verdict::identical ? "" : name_of(cell.basis));
}

} // namespace
} // namespace page

std::string to_csv(const Table& table) {
  std::string text =
      fmt::format("{},baseline,status,value,se,n,method,slowdown,ci_low,ci_high,"
                  "verdict,basis,audit,code_bytes,peak_kib,build_cpu_seconds,reason\n",
                  page::key_names);
  page::for_each_keyed_cell(table, [&](const std::string& key, const Cell& cell,
                                       const BuildSummary& build, std::size_t column) {
    const std::string_view unaudited = table.is_imported(column) ? "not audited" : "";
    const bool explained = cell.status != Status::ok || !cell.slowdown;
    text +=
        fmt::format("{},{},{},{},{},{},{},{},{},{}\n", key,
                    page::csv_field(table.study.variants[column].baseline), name_of(cell.status),
                    page::value_fields(cell), page::slowdown_fields(cell),
                    build.audit ? name_of(*build.audit) : unaudited,
                    page::csv_if_known(build.record.code_bytes), page::csv_if_known(build.peak_kib),
                    page::csv_if_known(build.record.build_seconds),
                    explained ? page::csv_field(cell.reason) : "");
  });
  return text;
}

std::string samples_to_csv(const Table& table) {
  std::string text = fmt::format("{},sample,value\n", page::key_names);
  page::for_each_keyed_cell(
      table, [&](const std::string& key, const Cell& cell, const BuildSummary&, std::size_t) {
        for (std::size_t i = 0; cell.status == Status::ok && i < cell.samples.size(); ++i) {
          text += fmt::format("{},{},{}\n", key, i + 1, page::csv_number(cell.samples[i]));
        }
      });
  return text;
}

} // namespace flagcost::report
