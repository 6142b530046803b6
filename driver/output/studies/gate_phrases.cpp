#include "output/studies/phrases.hpp"
#include "results/compare/ordered_map.hpp"

namespace flagcost::output {
namespace {

using GateFailures = std::span<const Gate::Failure>;

// Writes "leveldb readrandom under retpoline".
std::string place_of(const Gate::Failure& failure) {
  return fmt::format("{} under {}", trim(failure.workload + " " + failure.metric), failure.variant);
}

std::string describe_failure(const Gate::Failure& failure) {
  return failure.variant.empty() ? failure.reason : place_of(failure) + ": " + failure.reason;
}

// Writes "12 under retpoline, 3 under cet".
std::string count_by_variant(GateFailures failures) {
  constexpr std::size_t most_named = 4;
  OrderedMap<std::string, std::size_t> counts;
  for (const auto& failure : failures) {
    ++counts[failure.variant];
  }
  return some_of(
      transformed(counts,
                  [](auto& one) { return fmt::format("{} under {}", one.second, one.first); }),
      most_named);
}

// Gives failures of one kind in one line, with the first as an example.
std::string sum_up(GateFailures failures, bool follows_others) {
  constexpr std::array states{"are over budget", "have no result", "are too uncertain to tell"};
  const Gate::Failure& first = failures.front();
  return fmt::format("{}{} {} ({}), {} {}: {}", failures.size(),
                     follows_others ? " more" : " figures",
                     states.at(static_cast<std::size_t>(first.kind)), count_by_variant(failures),
                     first.growth ? "the highest being" : "such as", place_of(first),
                     first.growth ? format_overhead(*first.growth) : first.reason);
}

} // namespace

std::string gate_verdict(const Gate& gate) {
  const Budget& budget = gate.budget;
  const std::string_view is = gate.passed() ? "is" : "is not shown to be";
  Strings limits;
  for (const auto& [subject, limit] :
       {std::pair{budget.on == BudgetOn::mean ? "mean overhead" : "overhead", budget.time},
        {"code's growth", budget.size},
        {"memory's growth", budget.memory}}) {
    if (limit) {
      limits.push_back(fmt::format("the {}{} within {}{:g}%", subject,
                                   limits.empty() ? fmt::format(" {}", is) : "",
                                   limits.empty() ? "the budget of " : "", *limit * 100));
    }
  }
  return fmt::format("Gate {}: {}.", gate.passed() ? "passed" : "failed",
                     join(limits, gate.passed() ? ", and " : ", or "));
}

Strings gate_details(const Gate& gate, std::size_t most) {
  constexpr std::size_t few = 2;
  Strings details;
  for (const Breach kind : {Breach::over, Breach::unmeasured, Breach::uncertain}) {
    const GateFailures all =
        std::ranges::equal_range(gate.failures, kind, {}, &Gate::Failure::kind);
    std::size_t listed = all.size() <= few ? all.size() : 0;
    if (kind == Breach::over) {
      listed = all.size() <= most + 1 ? all.size() : most;
    } else if (!all.empty() && all.front().variant.empty()) { // it concerns the whole study
      listed = all.size() <= few ? all.size() : 1;
    }
    append(details, transformed(all.first(listed), describe_failure));
    if (listed < all.size()) {
      details.push_back(sum_up(all.subspan(listed), listed > 0));
    }
  }
  return details;
}

} // namespace flagcost::output
