#include "base/support/escape.hpp"
#include "base/support/pattern.hpp"
#include "output/studies/core.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/phrases.hpp"

#include <cmath>

namespace flagcost::output {
namespace {

constexpr std::string_view key_names = "workload,metric,unit,better,machine,variant";

// Quotes the text if need be, and puts an apostrophe before what a spreadsheet would calculate.
std::string csv_field(std::string_view text) {
  static const Pattern formula(R"(^[ "]*([-=+@]|＝|＋|－|＠))");
  // Where the comma is the decimal sign, spreadsheets start a new cell at every semicolon.
  const std::string field = escape(text, ";", {";"}, [](std::string_view part) {
    const std::string line = visible_line(part);
    return formula.find(line, 0) ? "'" + line : line;
  });
  const bool bare = field.find_first_of(",\";") == std::string::npos && trim(field) == field;
  return bare ? field : '"' + replace_all(field, "\"", "\"\"") + '"';
}

// Writes the shortest text that reads back as the same number.
std::string csv_number(const std::optional<double>& number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "";
}

// A size or time of zero is not known, and stays empty.
std::string csv_if_known(auto number) {
  return number > 0 ? fmt::format("{}", number) : "";
}

// Calls `add` for every cell, with the fields of `key_names` that say which cell it is.
void for_each_cell(const Table& table, const auto& add) {
  const Strings columns = table.per_column([&](std::size_t column) {
    return csv_field(table.columns[column].machine) + ',' +
           csv_field(table.study.variants[column].name);
  });
  for (const auto& subtable : table.subtables) {
    const std::string workload = csv_field(subtable.workload.name);
    for (std::size_t column = 0; subtable.rows.empty() && column < columns.size(); ++column) {
      const BuildSummary& build = subtable.builds[column];
      add(workload + ",,,," + columns[column], build.as_cell(), build, column);
    }
    for (const auto& [metric, cells, identity, in_means] : subtable.rows) {
      const std::string row = fmt::format("{},{},{},{},", workload, csv_field(metric.name),
                                          csv_field(metric.unit), name_of(metric.better));
      for (std::size_t column = 0; column < cells.size(); ++column) {
        add(row + columns[column], cells[column], subtable.builds[column], column);
      }
    }
  }
}

std::string value_fields(const Cell& cell) {
  if (!cell.has_value() || cell.value == 0) {
    return ",,,";
  }
  return fmt::format("{},{},{},{}", csv_number(cell.value), csv_number(cell.standard_error),
                     cell.samples.size(), format_method(cell.method));
}

std::string slowdown_fields(const Cell& cell) {
  if (!cell.is_compared()) {
    return ",,,,";
  }
  const auto& [ratio, interval, verdict, joint_interval] = *cell.slowdown;
  return fmt::format("{},{},{},{},{}", csv_number(ratio),
                     interval ? csv_number(interval->first) : "",
                     interval ? csv_number(interval->second) : "", name_of(verdict),
                     verdict == stats::Verdict::identical ? "" : name_of(cell.basis));
}

std::string core_field(const Cell& cell) {
  return fmt::format(",{}", cell.core ? name_of(*cell.core) : "");
}

std::string core_fields(const Cell& cell) {
  std::string fields = core_field(cell);
  for (const CoreState state : pure_states) {
    const auto found = cell.by_core.find(state);
    fields += ',' + (found == cell.by_core.end() ? "" : csv_number(found->second.slowdown.ratio));
  }
  return fields;
}

std::string plain_field(const Cell& cell) {
  return cell.is_compared() ? fmt::format(",{}", cell.is_plain) : ",";
}

// A CSV file has no place above its lines, so each of them ends with the verdict.
std::string_view gate_field(const Table& table) {
  if (!table.gate) {
    return "";
  }
  return table.gate->passed() ? ",passed" : ",failed";
}

} // namespace

std::string to_csv(const Table& table) {
  const bool is_gauged = quiet_share(table).has_value();
  // Files of earlier formats have no plain runs, and keep the columns that they had.
  const bool may_be_plain = table.study.settings.estimator == Estimator::current;
  const bool had_other_work = !workloads_beside_other_work(table).empty();
  std::string text = fmt::format(
      "{},baseline,status,value,se,n,method,slowdown,ci_low,ci_high,"
      "verdict,basis,audit,code_bytes,peak_kib,build_cpu_seconds,reason{}{}{}{}\n",
      key_names, is_gauged ? ",core,slowdown_quiet,slowdown_shared" : "",
      may_be_plain ? ",plain" : "", had_other_work ? ",other_work" : "", table.gate ? ",gate" : "");
  for_each_cell(table, [&](const std::string& key, const Cell& cell, const BuildSummary& build,
                           std::size_t column) {
    const std::string_view no_audit = table.is_imported(column) ? not_audited : "";
    text += fmt::format(
        "{},{},{},{},{},{},{},{},{},{}{}{}{}{}\n", key,
        csv_field(table.study.variants[column].baseline), name_of(cell.status), value_fields(cell),
        slowdown_fields(cell), build.audit ? name_of(*build.audit) : no_audit,
        csv_if_known(build.record.code_bytes), csv_if_known(build.peak_kib),
        csv_if_known(build.record.build_seconds), cell.is_compared() ? "" : csv_field(cell.reason),
        is_gauged ? core_fields(cell) : "", may_be_plain ? plain_field(cell) : "",
        had_other_work ? fmt::format(",{}", build.record.core_was_taken) : "", gate_field(table));
  });
  return text;
}

std::string samples_to_csv(const Table& table) {
  const bool is_gauged = quiet_share(table).has_value();
  std::string text = fmt::format("{},sample,value{}{}\n", key_names, is_gauged ? ",core" : "",
                                 table.gate ? ",gate" : "");
  for_each_cell(table, [&](const std::string& key, const Cell& cell, const auto&... /*build*/) {
    for (std::size_t i = 0; cell.has_value() && i < cell.samples.size(); ++i) {
      text += fmt::format("{},{},{}{}{}\n", key, i + 1, csv_number(cell.samples[i]),
                          is_gauged ? core_field(cell) : "", gate_field(table));
    }
  });
  return text;
}

} // namespace flagcost::output
