#include "output/tests/findings.hpp"
#include "output/tests/test_formats.hpp"

namespace flagcost::output {
namespace {

Json json_of_tests(const Table& table, const Subtable& subtable, std::size_t column) {
  const BuildRecord& record = subtable.builds[column].record;
  const TestRecord& tests = record.tests;
  const auto with_workload = [&](Json json) {
    json["workload"] = subtable.workload.name;
    return json;
  };
  const auto json_of_warning = [&](const Diagnostic& one) {
    return with_workload({{"file", text_or_null(one.file)},
                          {"line", one.line > 0 ? Json(one.line) : Json()},
                          {"option", text_or_null(one.option)},
                          {"text", one.text}});
  };
  const auto json_of_unblamed = [&](const Unblamed& one) {
    Json json{{"test", one.test},
              {"why", one.fails_sometimes ? "sometimes" : "baseline"},
              {"text", one.why}};
    json.update(json_of_cause(one.cause));
    return with_workload(json);
  };
  const auto failures =
      is_broken(table, subtable, column) ? tests.failures : std::vector<Breakage>();
  return {
      {"status", name_of(record.status)},
      {"reason", text_or_null(record.reason)},
      {"failures",
       transformed(failures, [&](auto& one) { return with_workload(json_of_failure(one)); })},
      {"warnings", transformed(tests.new_warnings, json_of_warning)},
      {"passes_as", text_or_null(record.status == Status::ok ? record.variant : tests.passes_as)},
      {"unblamed", transformed(unblamed_in(table, subtable, column), json_of_unblamed)},
      {"stopped",
       transformed(tests.stray, [&](auto& one) { return with_workload(json_of_cause(one)); })},
      {"harness", text_or_null(tests.harness)},
      {"passed", tests.passed.size()},
      {"not_run", tests.not_run},
      {"notes", record.notes},
      {"extra_builds", tests.extra_builds},
      {"mitigations", json_of_audit(record.coverage)}};
}

// Adds a workload's entry to that of all workloads. A broken one gives the status, or else any that
// is not ok.
void add_to_sum(Json& sum, const Json& one) {
  for (const char* key : {"harness", "mitigations"}) {
    sum.erase(key);
  }
  if (one.at("status") != "ok" && sum.at("failures").empty() &&
      (!one.at("failures").empty() || sum.at("status") == "ok")) {
    sum["status"] = one.at("status");
    sum["reason"] = one.at("reason");
  }
  if (sum.at("passes_as") != one.at("passes_as")) {
    sum["passes_as"] = nullptr;
  }
  for (const char* key : {"failures", "warnings", "unblamed", "stopped", "not_run", "notes"}) {
    sum[key].insert(sum[key].end(), one.at(key).begin(), one.at(key).end());
  }
  for (const char* key : {"passed", "extra_builds"}) {
    sum[key] = sum[key].get<std::size_t>() + one.at(key).get<std::size_t>();
  }
}

} // namespace

std::string tests_to_json(const Table& table) {
  const Study& study = table.study;
  Json json{{"format", 1},
            {"title", title_of(table)},
            {"started", study.started},
            {"finished", table.finished},
            {"command", study.command_line},
            {"baseline", study.variants.front().name},
            {"variants", Json::object()},
            {"workloads", Json::object()}};
  for (const Subtable& subtable : table.subtables) {
    Json variants = Json::object();
    for (std::size_t column = 0; column < study.variants.size(); ++column) {
      const Variant& variant = study.variants[column];
      const Json& one = variants[variant.name] = json_of_tests(table, subtable, column);
      if (Json& sum = json["variants"][variant.name]; sum.is_null()) {
        sum = one;
        sum.update({{"baseline", variant.baseline},
                    {"compiler", variant.tools.compiler},
                    {"flags", variant.flags.compile},
                    {"link_flags", variant.flags.link}});
      } else {
        add_to_sum(sum, one);
      }
    }
    json["workloads"][subtable.workload.name] = {{"source", subtable.workload.provenance.source},
                                                 {"variants", variants}};
  }
  return dumped(json, 2) + '\n';
}

} // namespace flagcost::output
