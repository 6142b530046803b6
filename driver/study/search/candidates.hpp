#pragma once

#include "study/plan/plan.hpp"

namespace flagcost::study {

// The catalogue's candidates, spelt for the compiler of the variant that is tuned. A build is
// described by its parts, which are the names of the candidates that it has.
class Candidates {
public:
  // The plan has one workload, and two variants: the baseline, and the one to tune.
  explicit Candidates(const Plan& plan);

  // Returns the candidates that are worth a build, the most promising first, and adds the reasons
  // against others to `not_tried`. `costs` are the shares of the variant's cost by kind of code,
  // and may be empty.
  Strings in_order(const std::map<ConstructKind, double>& costs,
                   std::map<std::string, std::string>& not_tried) const;

  // Returns the parts with a candidate and those that it includes. They stay as they are if the
  // candidate needs one that they lack.
  Strings extended(Strings parts, const std::string& candidate) const;

  // Lists the flags that the parts add to the variant.
  Strings flags_of(const Strings& parts) const;
  Strings cautions_of(const Strings& parts) const;

  // The variant with the parts, and the baseline with their optimisations alone. If they need a
  // profile, it comes from the script `training`.
  Variant tuned_variant(const Strings& parts, const std::string& training) const;
  Variant tuned_baseline(const Strings& parts, const std::string& training) const;

private:
  struct Candidate {
    std::string name;
    recipe::CandidateRecipe recipe;
    Flags optimisations;
    Flags spellings; // those of its flags that spell a mitigation
    Strings mitigations;
    std::optional<std::string> unsupported;
  };

  const Candidate& named(const std::string& name) const;
  Flags sum_of(const Strings& parts, Flags Candidate::* kind) const;
  std::optional<std::string> why_unfit(const Candidate& candidate) const;
  Variant optimised(Variant variant, const Strings& parts, const std::string& training) const;

  Variant _baseline;
  Variant _variant;
  std::string _workload;
  std::vector<Candidate> _all;
  Strings _wanted;
};

} // namespace flagcost::study
