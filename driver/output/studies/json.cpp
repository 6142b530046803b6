#include "output/studies/background.hpp"
#include "output/studies/breakage.hpp"
#include "output/studies/exemptions.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/libraries.hpp"
#include "results/compare/ablation.hpp"

#include "output/document/json.hpp"
#include "output/studies/core.hpp"
#include "output/studies/sections.hpp"
#include "results/compare/tuning.hpp"

namespace flagcost::output {
namespace {

Json json_of(const std::optional<Slowdown>& slowdown) {
  if (!slowdown) {
    return nullptr;
  }
  return {{"slowdown", slowdown->ratio},
          {"ci", or_null(slowdown->interval)},
          {"verdict", name_of(slowdown->verdict)},
          {"stands_out", stands_out(*slowdown)}};
}

Json json_of(const std::optional<GaugeSummary>& gauge) {
  if (!gauge) {
    return nullptr;
  }
  return {{"quiet_share", gauge->quiet_share},
          {"load", gauge->load},
          {"best_width", gauge->best_width},
          {"gigahertz", gauge->gigahertz}};
}

Json json_of(const Cell& cell, const BuildSummary& build, bool imported) {
  Json json{{"status", name_of(cell.status)}};
  if (cell.has_value()) {
    json["value"] = cell.value;
    json["se"] = or_null(cell.standard_error);
    json["n"] = cell.samples.size();
    json["samples"] = cell.samples;
    json["method"] = text_or_null(format_method(cell.method));
  }
  if (cell.is_compared()) {
    json.update(json_of(cell.slowdown));
    json["basis"] = cell.log_ratio.empty() ? Json() : Json(name_of(cell.basis));
    json["layouts"] = cell.layouts > 0 ? Json(cell.layouts) : Json();
    json["plain"] = cell.is_plain;
  } else {
    json["reason"] = cell.reason;
  }
  json["core"] = name_or_null(cell.core);
  json["by_core"] = Json::object();
  for (const auto& [state, found] : cell.by_core) {
    Json& entry = json["by_core"][std::string(name_of(state))] = json_of(found.slowdown);
    entry["n"] = found.rounds;
  }
  json["audit"] = name_or_null(build.audit);
  json["audited"] = !imported && !build.record.programs.empty();
  return json;
}

Json json_of(const Finding& coverage) {
  Json sites = Json::array();
  for (const auto& site : coverage.unprotected) {
    sites.push_back(
        {{"function", site.function}, {"address", site.address}, {"reason", site.reason}});
    if (!site.file.empty()) {
      sites.back().update({{"file", site.file}, {"line", site.line}});
    }
  }
  Json json = json_of_coverage(coverage);
  json.update({{"note", coverage.note}, {"unprotected", sites}});
  return json;
}

Json json_of(const std::vector<Finding>& coverages) {
  Json mitigations = Json::object();
  for (const auto& coverage : coverages) {
    mitigations[coverage.mitigation] = json_of(coverage);
  }
  return mitigations;
}

Json json_of(const RebuiltLibrary& library) {
  const Workload& workload = library.recipe.workload;
  return {{"name", workload.name},
          {"source", workload.provenance.source},
          {"source_sha256", workload.provenance.source_sha256},
          {"files", library.files},
          {"flags", library.recipe.flags.compile},
          {"link_flags", library.recipe.flags.link},
          {"notes", library.recipe.notes},
          {"mitigations", json_of(library.coverage)}};
}

Json json_of(const std::map<std::string, std::vector<Finding>>& libraries) {
  Json by_name = Json::object();
  for (const auto& [name, coverage] : libraries) {
    by_name[name] = json_of(coverage);
  }
  return by_name;
}

Json json_of(const std::vector<TimeShare>& shares) {
  Json by_place; // stays null if the run was not sampled
  for (const auto& [place, share] : shares) {
    by_place[place == TimeShare::kernel ? "[kernel]" : place] = share;
  }
  return by_place;
}

Json json_of(const BuildSummary& build, const std::optional<double>& code_growth) {
  const BuildRecord& record = build.record;
  std::vector<Breakage> failures = record.tests.failures;
  append(failures, record.failed_runs);
  return {
      {"status", name_of(record.status)},
      {"reason", record.reason},
      {"failures", transformed(failures, json_of_failure)},
      {"identical", record.identical},
      {"programs", record.programs},
      {"sha256", record.programs_sha256},
      {"code_bytes", record.code_bytes},
      {"code_growth", or_null(code_growth)},
      {"rustc", build.record.rust_compiler},
      {"rustc_flags", build.record.rust_flags},
      {"peak_kib", build.peak_kib},
      {"memory_growth", json_of(build.memory_growth)},
      {"cores", record.cores > 0 ? Json(record.cores) : Json()},
      {"cpu_time", json_of(build.cpu_slowdown)},
      {"gauge", json_of(build.gauge)},
      {"build_cpu_seconds", record.build_seconds},
      {"inputs", record.inputs},
      {"own_hardening", record.own_hardening},
      {"unhardened_libraries", unhardened_libraries(record)},
      {"other_libraries", json_of(record.other_libraries)},
      {"rebuilt_libraries", rebuilt_files(record)},
      {"libraries", transformed(record.rebuilt_libraries, [](auto& one) { return json_of(one); })},
      {"program_mitigations", json_of(coverage_of_program(record))},
      {"time_not_rebuilt", json_of(record.time_not_rebuilt)},
      {"mitigations", json_of(record.coverage)},
      {"survey", json_of(record.survey)}};
}

Json json_of_variables(const Variant& variant) {
  Json object = Json::object();
  for (const std::string& variable : variables_among(variant.settings)) {
    object[name_of_variable(variable)] = value_of_variable(variable);
  }
  return object;
}

Json json_of(const Variant& variant, const Column& column) {
  return {{"name", variant.name},
          {"machine", column.machine},
          {"title", column.title},
          {"origins", column.result_sets},
          {"baseline", variant.baseline},
          {"compiler", variant.tools.compiler},
          {"assembler", variant.tools.assembler},
          {"linker", variant.tools.linker},
          {"flags", variant.flags.compile},
          {"link_flags", variant.flags.link},
          {"link_sources", variant.flags.link_source_labels()},
          {"mitigations", variant.mitigations},
          {"turns_off", variant.turns_off},
          {"left_out", variant.left_out},
          {"rustc_flags", variant.flags.rust},
          {"settings", without(variant.settings, variables_among(variant.settings))},
          {"env", json_of_variables(variant)},
          {"rebuild", variant.rebuild},
          {"prebuilt", variant.prebuilt}};
}

std::size_t most_layouts_in(const Table& table) {
  std::size_t most = 1;
  for (const auto& [subtable, row] : table.rows()) {
    for (const Cell& cell : row.cells) {
      most = std::max(most, cell.layouts);
    }
  }
  return table.study.settings.layouts > 0 ? table.study.settings.layouts : most;
}

Json json_of(const Ablation& ablation) {
  const Json parts = transformed(ablation.parts, [](const Ablation::Part& part) {
    return Json{{"name", part.name},
                {"alone", json_of(part.alone)},
                {"added_last", json_of(part.added_last)}};
  });
  return {{"set", ablation.set},
          {"parts", parts},
          {"product", json_of(ablation.product)},
          {"excess", json_of(ablation.excess)},
          {"subset", text_or_null(ablation.subset)}};
}

void add_tuning(Json& json, const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  json["variant"] = tuning.variant;
  json["before"] = json_of(outcome.before);
  json["best"] = nullptr;
  if (outcome.is_confirmed) {
    json["best"] = {{"name", tuning.tuned_variant},
                    {"parts", tuning.winner.parts},
                    {"flags", tuning.winner.flags}};
    json["best"].update(json_of(outcome.after));
    json["best"].update({{"audit", name_or_null(outcome.audit)},
                         {"against_tuned_baseline", json_of(outcome.remaining)},
                         {"won_back", or_null(outcome.won_back)},
                         {"optimistic", tuning.train.empty()},
                         {"steps", tuning.steps}});
  }
  json["candidates"] = transformed(tuning.trials, [](const TuningTrial& trial) {
    return Json{{"parts", trial.parts},
                {"flags", trial.flags},
                {"status", name_of(trial.status)},
                {"slowdown", trial.status == Status::ok ? Json(trial.slowdown) : Json()},
                {"ci", trial.interval.empty() ? Json() : Json(trial.interval)},
                {"gain", trial.is_gain},
                {"unclear", trial.is_unclear},
                {"reason", trial.reason}};
  });
  json["exemptions"] = json_of_exemptions(table);
  json["not_tried"] = tuning.not_tried;
  json["conclusion"] =
      join(distinct({conclusion_of(outcome, table), losers_of(outcome, table)}), " ");
}

Json json_of(const Gate& gate) {
  const Json failures = transformed(gate.failures, [](const Gate::Failure& failure) {
    return Json{{"workload", text_or_null(failure.workload)},
                {"metric", text_or_null(failure.metric)},
                {"variant", text_or_null(failure.variant)},
                {"reason", failure.reason},
                {"kind", name_of(failure.kind)},
                {"ratio", failure.growth ? Json(failure.growth->ratio) : Json()},
                {"ci", failure.growth ? or_null(failure.growth->interval) : Json()}};
  });
  return {{"budget", or_null(gate.budget.time)},
          {"budget_on", name_of(gate.budget.on)},
          {"budget_size", or_null(gate.budget.size)},
          {"budget_memory", or_null(gate.budget.memory)},
          {"passed", gate.passed()},
          {"failures", failures}};
}

void add_result_sets(Json& json, const Table& table) {
  for (const auto& set : table.result_sets) {
    json["origins"].push_back({{"name", set.name},
                               {"label", set.label},
                               {"file", set.file},
                               {"started", set.started},
                               {"command", set.command_line},
                               {"imported", set.imported},
                               {"machine", set.facts}});
  }
  std::map<std::string, Strings> differences;
  for (const auto& difference : differences_of(table)) {
    differences[difference.name] = difference.values;
  }
  json["differences"] = differences;
}

void add_subtable(Json& json, const Subtable& subtable, const Table& table) {
  const auto& variants = table.study.variants;
  Json builds = Json::object();
  for (std::size_t column = 0; column < variants.size(); ++column) {
    if (!table.is_imported(column)) {
      builds[variants[column].name] =
          json_of(subtable.builds[column], table.code_growth(subtable, column));
    }
  }
  json["workloads"].push_back({{"name", subtable.workload.name},
                               {"source", subtable.workload.provenance.source},
                               {"source_sha256", subtable.workload.provenance.source_sha256},
                               {"output_checked", subtable.workload.check.checks_anything()},
                               {"node", subtable.workload.provenance.node},
                               {"builds", std::move(builds)}});
  for (const auto& row : subtable.rows) {
    Json cells = Json::object();
    for (std::size_t column = 0; column < variants.size(); ++column) {
      cells[variants[column].name] =
          json_of(row.cells[column], subtable.builds[column], table.is_imported(column));
    }
    json["rows"].push_back(
        {{"workload", subtable.workload.name},
         {"metric", row.metric.name},
         {"unit", row.metric.unit},
         {"better", name_of(row.metric.better)},
         {"passes", row.metric.is_sliced() ? Json(row.metric.slicing.passes) : Json()},
         {"cells", std::move(cells)}});
  }
}

} // namespace

std::string to_json(const Table& table) {
  const Study& study = table.study;
  Json json{{"format", 1},
            {"gate", table.gate ? json_of(*table.gate) : Json()},
            {"study", study.name},
            {"title", title_of(table)},
            {"label", study.label},
            {"started", study.started},
            {"finished", table.finished},
            {"command", study.command_line},
            {"precision", study.settings.precision},
            {"layouts", most_layouts_in(table)},
            {"seed", study.settings.seed},
            {"core", name_or_null(shown_state(table))},
            {"quiet_share", or_null(quiet_share(table))},
            {"machine", study.machine},
            {"baseline", study.variants.front().name},
            {"variants", Json::array()},
            {"workloads", Json::array()},
            {"rows", Json::array()},
            {"geomean", Json::object()},
            {"warnings", table.warnings},
            {"notes", notes_on(table)}};
  if (!table.gate) {
    json.erase("gate");
  }
  for (std::size_t column = 0; column < study.variants.size(); ++column) {
    json["variants"].push_back(json_of(study.variants[column], table.columns[column]));
    if (const auto& geomean = table.geomeans[column]) {
      Json& entry = json["geomean"][study.variants[column].name] = json_of(geomean);
      entry["rows"] = table.geomean_rows;
    }
  }
  for (const auto& subtable : table.subtables) {
    add_subtable(json, subtable, table);
  }
  add_result_sets(json, table);
  if (const auto ablation = ablation_of(table)) {
    json["ablation"] = json_of(*ablation);
  }
  if (const auto tuning = tuning_of(table)) {
    add_tuning(json, *tuning, table);
  }
  return dumped(json, 2) + '\n';
}

} // namespace flagcost::output
