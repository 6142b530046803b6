#include "report/tuning.hpp"

#include "report/wording.hpp"
#include "support/shell_words.hpp"

#include <cmath>

namespace flagcost::report {
namespace {

std::optional<std::size_t> column_named(const Table& table, const std::string& name) {
  const Variant* variant = find_by(table.study.variants, name, &Variant::name);
  return variant ? std::optional<std::size_t>(variant - table.study.variants.data()) : std::nullopt;
}

// Optimisation speeds up unhardened code too. So the mitigation has become cheaper only if it costs
// less against the faster of the two baselines than it did before, by a clear margin.
std::optional<double> share_won_back(const TuningOutcome& outcome) {
  const Slowdown& before = outcome.before.value();
  const Slowdown left =
      std::ranges::max(outcome.after.value(), outcome.remaining.value(), {}, &Slowdown::ratio);
  const Slowdown change = quotient(left, before, 0).value();
  if (before.verdict != stats::Verdict::slower || before.ratio < 1 + least_worth_tuning ||
      change.verdict != stats::Verdict::faster || change.ratio > 1 - least_worth_tuning) {
    return std::nullopt;
  }
  return std::min((before.ratio - left.ratio) / (before.ratio - 1), 1.0);
}

TuningLine line_of(const TuningTrial& trial, const Table& table) {
  TuningLine line{join(trial.parts, "+"), std::nullopt, std::string(name_of(trial.status))};
  if (trial.status == Status::ok) {
    line.slowdown = Slowdown{.ratio = trial.slowdown};
    if (trial.interval.size() == 2) {
      const double centre = std::log(trial.slowdown);
      line.slowdown = slowdown_of({centre, std::log(trial.interval[1]) - centre},
                                  table.study.settings.precision);
    }
    const char* const gain = trial.parts == table.study.tuning.winner.parts ? "best" : "gain";
    line.remark = trial.is_gain ? gain : "no gain";
  }
  return line;
}

std::string describe_protection(const BuildRecord& build) {
  const auto names = [&](bool are_verified) {
    return join(transformed(filtered(build.coverage,
                                     [&](const Coverage& coverage) {
                                       return (coverage.verdict != AuditVerdict::unverifiable) ==
                                              are_verified;
                                     }),
                            &Coverage::mitigation),
                ", ");
  };
  std::string text = "The output is the baseline's";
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
  const std::size_t column = column_named(table, tuning.tuned_variant).value();
  const Section& section = table.sections.front();
  if (!outcome.is_confirmed) {
    const auto failed = section.failed_cells(column);
    return fmt::format(
        "Nothing is shown to help: {} won the search, but is {} in the confirming rounds.",
        join(tuning.winner.parts, "+"),
        failed.empty() ? "not proven faster" : name_of(failed.front().status));
  }
  Strings sentences{fmt::format("The winner adds {}{}.", quote_words(tuning.winner.flags),
                                table.study.variants[column].training.empty()
                                    ? ""
                                    : ", and needs the profile of a training run"),
                    describe_protection(section.builds[column].record), describe_gain(outcome)};
  append(sentences, tuning.cautions);
  return join(sentences, " ");
}

std::string conclude(const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  if (!tuning.has_ended) {
    return "The search has not ended.";
  }
  if (!tuning.why_not_searched.empty()) {
    return fmt::format("Nothing was tried, and no gain is claimed: {}.", tuning.why_not_searched);
  }
  if (!tuning.tuned_variant.empty()) {
    return conclude_from_winner(outcome, table);
  }
  if (!find_by(tuning.trials, Status::ok, &TuningTrial::status)) {
    return "No candidate could be measured.";
  }
  return tuning.ran_out_of_time ? "Nothing was found in the time."
                                : "Nothing helps: no candidate made the training run faster.";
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

std::optional<TuningOutcome> tuning_of(const Table& table) {
  const Tuning& tuning = table.study.tuning;
  const auto variant = column_named(table, tuning.variant);
  const auto tuned = column_named(table, tuning.tuned_variant);
  const auto tuned_baseline = column_named(table, tuning.tuned_baseline);
  // The plain baseline is the first column, unless --baseline has put another before it.
  if (variant != 1 || (!tuning.tuned_variant.empty() && !(tuned && tuned_baseline))) {
    return std::nullopt;
  }
  TuningOutcome outcome{.before = table.geomeans[1]};
  if (tuned && tuned_baseline) {
    const double precision = table.study.settings.precision;
    outcome.after = table.geomeans[*tuned];
    outcome.remaining = quotient(outcome.after, table.geomeans[*tuned_baseline], precision);
    const auto change = quotient(outcome.after, outcome.before, precision);
    outcome.is_confirmed = change && change->verdict == stats::Verdict::faster;
    outcome.audit = table.sections.front().builds[*tuned].audit;
  }
  if (outcome.is_confirmed && outcome.before && outcome.remaining) {
    outcome.won_back = share_won_back(outcome);
  }
  return outcome;
}

TuningText describe(const TuningOutcome& outcome, const Table& table) {
  const Tuning& tuning = table.study.tuning;
  TuningText text;
  if (!tuning.trials.empty()) {
    text.groups.emplace_back("tried on the training run",
                             transformed(tuning.trials, [&](const TuningTrial& trial) {
                               return line_of(trial, table);
                             }));
  }
  const std::string against_plain = "against " + table.columns.front().title;
  std::vector<TuningLine> costs{{"before", outcome.before, against_plain}};
  if (outcome.is_confirmed) {
    costs.push_back({"after", outcome.after, against_plain});
    costs.push_back({"remaining", outcome.remaining, "against " + tuning.tuned_baseline});
  }
  text.groups.emplace_back("cost of " + tuning.variant, costs);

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
  for (const TuningTrial& trial : tuning.trials) {
    if (trial.status != Status::ok) {
      sentences.push_back(fmt::format("{} was refused as {}: {}.", join(trial.parts, "+"),
                                      name_of(trial.status), trial.reason));
    }
  }
  if (!tuning.not_tried.empty() && !outcome.is_confirmed) {
    sentences.push_back(describe_untried(tuning));
  }
  text.conclusion = join(sentences, " ");
  return text;
}

std::string steps_of(const Table& table) {
  const auto outcome = tuning_of(table);
  if (!outcome || !outcome->is_confirmed) {
    fail("--format sh prints the steps that build the winner of `flagcost tune`, and these results "
         "have none; --baseline and -v may hide it");
  }
  return table.study.tuning.steps;
}

} // namespace flagcost::report
