#include "output/tests/findings.hpp"

#include "base/support/shell_words.hpp"
#include "results/compare/ordered_map.hpp"

namespace flagcost::output {
namespace {

constexpr std::size_t most_in_a_verdict = 4;

std::string count_broken_tests(const TestRecord& tests) {
  const Strings names = distinct(transformed(tests.failures, &Breakage::test));
  const bool breaks_build = find_by(tests.failures, "", &Breakage::test) != nullptr;
  return join(distinct({breaks_build ? "the build" : "",
                        names.empty() ? "" : counted(names.size(), "test")}),
              " and ");
}

std::string verdict_on_one(const Table& table, std::size_t column) {
  const Subtable& subtable = table.subtables.front();
  const BuildRecord& record = subtable.builds[column].record;
  const TestRecord& tests = record.tests;
  if (record.status == Status::ok) {
    return "builds, and passes " +
           (tests.harness.empty() ? "the test command" : counted(tests.passed.size(), "test"));
  }
  if (!is_broken(table, subtable, column)) {
    return fmt::format("is {}: {}", name_of(record.status), record.reason);
  }
  const Strings causes =
      distinct(transformed(tests.failures, [](auto& one) { return join(one.parts, " with "); }));
  std::string text = "breaks " + count_broken_tests(tests);
  if (!causes.empty() && causes != Strings{split(record.variant, '@').front()}) {
    text += ", through " + some_of(causes, most_in_a_verdict);
  }
  return tests.passes_as.empty()
             ? text
             : fmt::format("{}. It passes as -v {}", text, quote_word(tests.passes_as));
}

std::string verdict_on_many(const Table& table, std::size_t column) {
  OrderedMap<std::string, Strings> workloads; // by what is to be said of them
  workloads["breaks"] = {};                   // it comes first
  std::size_t passed = 0;
  for (const Subtable& subtable : table.subtables) {
    const Status status = subtable.builds[column].record.status;
    if (status == Status::ok) {
      ++passed;
    } else {
      workloads[is_broken(table, subtable, column) ? "breaks"
                                                   : fmt::format("is {} for", name_of(status))]
          .push_back(subtable.workload.name);
    }
  }
  Strings parts{
      fmt::format("passes {} of {}", passed, counted(table.subtables.size(), "workload"))};
  for (const auto& [what, names] : workloads) {
    append(parts,
           names.empty() ? Strings() : Strings{what + " " + some_of(names, most_in_a_verdict)});
  }
  return join(parts, "; ");
}

// What has stopped processes under the variant alone, without failing a test every time.
Strings doubtful_causes(const TestRecord& tests) {
  Strings causes = transformed(tests.stray, &Cause::summary);
  for (const UnsteadyTest& one : tests.unsteady) {
    append(causes, one.cause.check != Check::none && one.baseline_failures == 0
                       ? Strings{one.cause.summary()}
                       : Strings());
  }
  return causes;
}

std::string remarks_on(const Table& table, std::size_t column) {
  std::size_t warnings = 0;
  std::size_t unsteady = 0;
  Strings causes;
  for (const Subtable& subtable : table.subtables) {
    const TestRecord& tests = subtable.builds[column].record.tests;
    warnings += tests.new_warnings.size();
    unsteady += tests.unsteady.size();
    append_new(causes, doubtful_causes(tests));
  }
  std::string text = warnings == 0 ? "" : fmt::format(" It adds {}.", counted(warnings, "warning"));
  if (std::ranges::all_of(table.subtables, [&](const Subtable& subtable) {
        return subtable.builds[column].audit == AuditVerdict::no_sites;
      })) {
    text += " The audit finds no code that needs it.";
  }
  text += unsteady == 0 ? ""
                        : fmt::format(" {} only sometimes.",
                                      unsteady == 1 ? "One test fails"
                                                    : fmt::format("{} tests fail", unsteady));
  return text +
         (causes.empty() ? "" : fmt::format(" It also stopped a process: {}.", some_of(causes, 2)));
}

} // namespace

bool is_broken(const Table& table, const Subtable& subtable, std::size_t column) {
  return !table.study.variants[column].is_baseline() &&
         !subtable.builds[column].record.tests.failures.empty();
}

bool lacks_verdict(const Table& table, const Subtable& subtable, std::size_t column) {
  const Status status = subtable.builds[column].record.status;
  return status != Status::ok && !is_broken(table, subtable, column) &&
         (status != Status::unsupported || table.study.variants[column].requested);
}

std::vector<Unblamed> unblamed_in(const Table& table, const Subtable& subtable,
                                  std::size_t column) {
  const std::string& baseline = table.study.variants[column].baseline;
  std::vector<Unblamed> all = transformed(
      subtable.builds[table.baseline_of(column)].record.tests.failures, [&](const Breakage& one) {
        return Unblamed{one.test, false, "fails under " + baseline, one.cause};
      });
  for (const UnsteadyTest& one : subtable.builds[column].record.tests.unsteady) {
    all.push_back(
        {one.test, true,
         fmt::format("failed in {} of {} runs under {}, and in {} under {}", one.failures, one.runs,
                     table.study.variants[column].name, one.baseline_failures, baseline),
         one.cause});
  }
  return all;
}

std::string line_of_warning(const Diagnostic& warning) {
  return warning.line > 0 ? fmt::format("{}:{}", warning.file, warning.line) : "";
}

std::string verdict_on_tests(const Table& table) {
  Strings breaking;
  bool knows_all = true;
  bool has_passed_any = false;
  bool has_doubts = false;
  for (std::size_t column = 0; column < table.study.variants.size(); ++column) {
    for (const Subtable& subtable : table.subtables) {
      append_new(breaking, is_broken(table, subtable, column)
                               ? Strings{table.study.variants[column].name}
                               : Strings());
      knows_all = knows_all && !lacks_verdict(table, subtable, column);
      has_passed_any |= !table.study.variants[column].is_baseline() &&
                        subtable.builds[column].record.status == Status::ok;
      has_doubts = has_doubts || !doubtful_causes(subtable.builds[column].record.tests).empty();
    }
  }
  if (!breaking.empty()) {
    return fmt::format("Something breaks under {}.", some_of(breaking, most_in_a_verdict));
  }
  if (!knows_all) {
    return has_passed_any ? "Nothing was seen to break, but not everything was tested."
                          : "No variant was tested.";
  }
  return has_doubts ? "No test fails every time, but look at the processes that were stopped."
                    : "Nothing breaks.";
}

Strings verdicts_on_variants(const Table& table) {
  Strings verdicts;
  const bool is_one = table.subtables.size() == 1;
  for (std::size_t column = 0; column < table.study.variants.size(); ++column) {
    const Variant& variant = table.study.variants[column];
    // The variants repeat why their baseline is untested, but not why it has failed.
    const bool has_failed =
        is_one && lacks_verdict(table, table.subtables.front(), column) &&
        table.subtables.front().builds[column].record.status != Status::untested;
    if (!variant.is_baseline() || has_failed) {
      verdicts.push_back(
          fmt::format("{} {}.{}", variant.name,
                      is_one ? verdict_on_one(table, column) : verdict_on_many(table, column),
                      remarks_on(table, column)));
    }
    if (!variant.left_out.empty()) {
      verdicts.push_back(fmt::format("{} goes without {}, which this compiler lacks.", variant.name,
                                     join(variant.names_left_out(), " and ")));
    }
  }
  return verdicts;
}

} // namespace flagcost::output
