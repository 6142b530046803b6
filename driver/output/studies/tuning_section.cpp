#include "base/support/shell_words.hpp"
#include "output/studies/exemptions.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/phrases.hpp"
#include "output/studies/sections.hpp"

#include <cmath>

namespace flagcost::output {
namespace {

std::vector<GridCell> cells_of(const TuningTrial& trial, const Table& table) {
  const GridCell label{"  " + join(trial.parts, "+")};
  if (trial.status != Status::ok) {
    return {label, slowdown_cell({}), {std::string(name_of(trial.status)), Tone::aside}};
  }
  const double centre = std::log(trial.slowdown);
  const auto half_width = trial.interval.size() == 2
                              ? std::optional(std::log(trial.interval[1]) - centre)
                              : std::nullopt;
  const char* const other_gain = trial.is_refuted ? "not confirmed" : "gain";
  const char* const gain = trial.parts == table.study.tuning.winner.parts ? "best" : other_gain;
  const char* const no_gain = trial.is_unclear ? "unclear" : "no gain";
  return {label,
          slowdown_cell(slowdown_of({centre, half_width}, table.study.settings.precision)),
          {trial.is_gain ? gain : no_gain, Tone::aside}};
}

std::string describe_protection(const BuildRecord& build, const Workload& workload) {
  const auto names = [&](bool are_verified) {
    return join(transformed(filtered(build.coverage,
                                     [&](const Finding& coverage) {
                                       return (coverage.verdict != AuditVerdict::unverifiable) ==
                                              are_verified;
                                     }),
                            &Finding::mitigation),
                ", ");
  };
  std::string text =
      workload.check.checks_anything() ? "The output is the baseline's" : "The tests pass";
  text +=
      names(true).empty()
          ? "."
          : fmt::format(", and the audit of {} is at least as complete as before.", names(true));
  if (build.coverage.empty()) {
    text += " The variant promises nothing that the audit could check.";
  } else if (!names(false).empty()) {
    text +=
        fmt::format(" The audit cannot verify {}, so that is not shown to be kept.", names(false));
  }
  return text;
}

std::string describe_gain(const TuningOutcome& outcome) {
  if (!outcome.remaining) {
    return "The unhardened build with these optimisations has no number, so the gain may be the "
           "compiler's alone.";
  }
  if (!outcome.won_back) {
    return "The gain is the compiler's, which an unhardened build gets too: the mitigation itself "
           "is not shown to be cheaper.";
  }
  return fmt::format(
      "Of the mitigation's own cost, about {:.0f}% is gone. {}", *outcome.won_back * 100,
      outcome.after->ratio > outcome.remaining->ratio
          ? "These flags do not speed up an unhardened build, so that is counted against the plain "
            "one."
          : "Any gain beyond that is the compiler's, which an unhardened build gets too.");
}

std::string conclude_from_winner(const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  const std::size_t column = table.column_named(tuning.tuned_variant).value();
  const Subtable& subtable = table.subtables.front();
  if (!outcome.is_confirmed) {
    const auto failed = subtable.failed_cells(column);
    return fmt::format(
        "Nothing is shown to help: {} won the search, but is {} in the confirming rounds.",
        join(tuning.winner.parts, "+"),
        failed.empty() ? "not proven faster" : name_of(failed.front().status));
  }
  Strings sentences{fmt::format("The winner adds {}{}.", quote_words(tuning.winner.flags),
                                table.study.variants[column].training.empty()
                                    ? ""
                                    : ", and needs the profile of a training run"),
                    describe_protection(subtable.builds[column].record, subtable.workload),
                    describe_gain(outcome)};
  append(sentences, tuning.cautions);
  return join(sentences, " ");
}

std::string conclude(const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  if (!tuning.has_ended) {
    return "The search has not ended.";
  }
  if (!tuning.why_not_searched.empty()) {
    return fmt::format("{}, and no gain is claimed: {}.",
                       tuning.has_tried_exemptions ? "No other flags were tried"
                                                   : "Nothing was tried",
                       tuning.why_not_searched);
  }
  if (!tuning.tuned_variant.empty()) {
    return conclude_from_winner(outcome, table);
  }
  if (!format_rust_flags(table, table.column_named(tuning.variant).value()).empty()) {
    return "No flags that help were found. The candidates are for C and C++, and do not reach the "
           "code in Rust.";
  }
  if (!find_by(tuning.trials, Status::ok, &TuningTrial::status)) {
    return tuning.trials.empty() ? "No candidate applies to this workload."
                                 : "No candidate could be measured.";
  }
  if (const auto unclear = filtered(tuning.trials, &TuningTrial::is_unclear); !unclear.empty()) {
    return fmt::format("It could not tell whether other flags help: the trials of {} were too "
                       "imprecise; raise --max-time.",
                       some_of(transformed(unclear, &TuningTrial::candidate), 4));
  }
  if (tuning.ran_out_of_time) {
    return "No flags that help were found in the time.";
  }
  return fmt::format("Nothing helps{}: the training run was no faster with {}.",
                     tuning.has_tried_exemptions ? " that keeps all the protection" : "",
                     some_of(distinct(transformed(tuning.trials, &TuningTrial::candidate)), 4));
}

// Lists the candidates reason by reason.
std::string describe_untried(const Tuning& tuning) {
  std::map<std::string, Strings> by_reason;
  for (const auto& [candidate, reason] : tuning.not_tried) {
    by_reason[reason].push_back(candidate);
  }
  Strings groups;
  for (const auto& [reason, candidates] : by_reason) {
    groups.push_back(fmt::format("{} ({})", join(candidates, ", "), reason));
  }
  return fmt::format("Not tried: {}.", join(groups, "; "));
}

} // namespace

std::string conclusion_of(const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  Strings sentences{conclude(outcome, table)};
  if (outcome.is_confirmed && tuning.train.empty()) {
    sentences.emplace_back(
        "The gain may be optimistic, because the run that confirms it is the one "
        "that it was trained on; give another with --train.");
  }
  if (tuning.ran_out_of_time) {
    sentences.emplace_back(
        "The time ran out; with more --max-time, a new search reuses the builds.");
  }
  append_new(sentences, distinct({conclusion_on_exemptions(table)}));
  return join(sentences, " ");
}

std::string losers_of(const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  Strings sentences;
  for (const TuningTrial& trial : tuning.trials) {
    if (trial.status != Status::ok) {
      sentences.push_back(fmt::format("{} was refused as {}: {}.", join(trial.parts, "+"),
                                      name_of(trial.status), trial.reason));
    }
  }
  if (!tuning.not_tried.empty() && !outcome.is_confirmed) {
    sentences.push_back(describe_untried(tuning));
  }
  return join(sentences, " ");
}

Section tuning_section(const Table& table, Medium medium) {
  const auto outcome = tuning_of(table);
  if (!outcome) {
    return {};
  }
  const Tuning& tuning = table.study.tuning;
  Grid grid{{{}, {"", Content::numbers}, {}}};
  const auto add_heading = [&](const std::string& text) {
    grid.add({{text, Tone::strong}, {"slowdown", Tone::strong}}, GridRow::Kind::heading);
  };
  const auto add_cost = [&](const char* label, const auto& cost, const std::string& against) {
    grid.add({{label}, slowdown_cell(cost), {"against " + against, Tone::aside}});
  };
  for (const TuningTrial& trial : tuning.trials) {
    if (grid.rows.empty()) {
      add_heading("tried on the training run");
    }
    grid.add(cells_of(trial, table));
  }
  add_heading("cost of " + tuning.variant);
  add_cost("  before", outcome->before, table.columns.front().title);
  if (outcome->is_confirmed) {
    add_cost("  after", outcome->after, table.columns.front().title);
    add_cost("  remaining", outcome->remaining, tuning.tuned_baseline);
  }
  Section section{
      "tuning", "Winning the cost back", {grid, Paragraph{losers_of(*outcome, table)}}, "Tuning"};
  if (outcome->is_confirmed && medium == Medium::terminal) {
    append(section.blocks,
           {Paragraph{"These steps build it without flagcost; `--format sh` prints them alone."},
            Code{tuning.steps}});
  }
  return section;
}

std::string steps_of(const Table& table) {
  const auto outcome = tuning_of(table);
  if (!outcome || !outcome->is_confirmed) {
    fail("--format sh prints the steps that build the winner of `flagcost tune`, and these results "
         "have none; --baseline and -v may hide it");
  }
  return table.study.tuning.steps;
}

} // namespace flagcost::output
