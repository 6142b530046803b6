#pragma once

#include "base/model/explanation.hpp"
#include "base/model/status.hpp"
#include "base/support/lists.hpp"

#include <map>

// A tuning searches for flags that make a variant cheaper and leave its protection as it is.
namespace flagcost {

// What a budget of time holds: every row, or each variant's geometric mean.
enum class BudgetOn : std::uint8_t { rows, mean };

constexpr auto enum_names(BudgetOn /*type*/) {
  return std::array{"rows", "mean"};
}

// The variant with the flags of some candidates, as it did on the training run.
struct TuningTrial {
  std::string candidate; // the one that it adds to the best build of its time
  Strings parts;         // all the candidates that it has
  Strings flags;         // all that they add
  Status status = Status::missing;
  std::string reason;
  double slowdown = 0;          // against the plain baseline, if the status is ok
  std::vector<double> interval; // its two ends, if it has one
  bool is_gain = false;         // it beat the best build of its time
  bool is_unclear = false;      // it is no gain, but its interval leaves room for one
  bool is_refuted = false;      // it won the search, and then failed in the confirming rounds
};

// A site that is left unprotected, on top of the exemptions before it.
struct Exemption {
  std::string file;
  unsigned line = 0;
  ConstructKind kind = ConstructKind::code;
  std::string gives_up;
  std::string patch;
  std::string column; // that has it and those before it
};

struct Tuning {
  std::string variant;  // is empty if the study is no tuning
  std::string train;    // is empty if the search saw the run that also confirms
  std::string training; // the script that gives the profiles
  std::vector<TuningTrial> trials;
  std::map<std::string, std::string> not_tried; // the reasons, by candidate
  TuningTrial winner;                           // has no parts if nothing has helped

  bool has_tried_exemptions = false;
  std::vector<Exemption> exemptions;
  std::string why_no_exemptions;
  double budget = -1; // of time, if one was given: only as many exemptions as it needs are offered
  BudgetOn budget_on = BudgetOn::rows;

  // The rest is set when the search ends.
  bool has_ended = false;
  std::string why_not_searched; // is empty if there was a search
  bool ran_out_of_time = false;
  std::string tuned_variant;  // the column with the winner's flags, if there is a winner
  std::string tuned_baseline; // the unhardened column with the same optimisations
  Strings refuted_columns;    // those of earlier winners, which failed in the confirming rounds
  Strings cautions;           // what the winner changes besides its speed
  std::string steps;          // a shell script that builds the winner
};

} // namespace flagcost
