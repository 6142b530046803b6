#include "explain/sites.hpp"

#include "audit/audit.hpp"
#include "explain/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace flagcost::explain {
namespace {

constexpr std::size_t most_sites = 5; // per function

void parse_behind(const std::vector<Spot>& spots, SourceIndex& index) {
  std::set<fs::path> files;
  for (const Spot& spot : spots) {
    files.merge(files_behind(spot));
  }
  index.parse(files);
}

} // namespace

void add_sampled_sites(Explanation& explanation, const Profiles& profiles, Rebuilt& rebuilt,
                       SourceIndex& index) {
  constexpr double worth_parsing = 0.01;
  constexpr double worth_listing = 0.002;
  constexpr double worth_advice = 0.02;
  const double added = explanation.variant_seconds - explanation.baseline_seconds;
  auto before = times_of_spots(profiles.baseline).by_function;
  auto [after, undecided] = times_of_spots(profiles.variant);
  std::vector<Spot> hot;
  for (const auto& function : explanation.functions) {
    for (const auto& [spot, seconds] : after[function.name]) {
      if (std::abs(function.share) >= worth_parsing) {
        hot.push_back(spot);
      }
    }
  }
  parse_behind(hot, index);

  Adviser adviser(rebuilt, index);
  for (auto& function : explanation.functions) {
    if (std::abs(function.share) < worth_parsing) {
      continue;
    }
    if (undecided[function.name] / std::abs(added) >= worth_advice) {
      explanation.notes.push_back(
          fmt::format("{} has several jumps, and no sample shows which of them it takes, so their "
                      "time has no line; raise --max-time.",
                      function.name));
    }
    std::map<Joined, double> shares;
    for (const auto& [subject, spots, sign] :
         {std::tuple{&rebuilt.baseline, &before, -1.0}, {&rebuilt.variant, &after, 1.0}}) {
      for (const auto& [spot, seconds] : (*spots)[function.name]) {
        if (const auto joined = join(spot, *subject, index)) {
          shares[*joined] += sign * seconds / added;
        }
      }
    }
    std::vector<std::pair<Joined, double>> sites(shares.begin(), shares.end());
    std::ranges::stable_sort(sites, std::greater(),
                             [](const auto& site) { return std::abs(site.second); });
    for (const auto& [joined, share] : std::span(sites).first(std::min(sites.size(), most_sites))) {
      if (std::abs(share) >= worth_listing) {
        SourceSite& site = function.sites.emplace_back(site_of(joined, rebuilt.variant));
        site.share = share;
        if (is_slower(profiles) && std::min(share, function.share) >= worth_advice) {
          site.advice = adviser.advise(joined, function.name);
        }
      }
    }
    std::ranges::stable_sort(function.sites, std::greater(), &SourceSite::share);
  }
}

void add_static_sites(Explanation& explanation, Subject& subject, SourceIndex& index) {
  constexpr std::size_t most_functions = 15;
  std::map<std::string, std::vector<Spot>> by_name;
  for (Program& program : subject.programs) {
    for (const auto* routine : program.code.own_routines()) {
      for (const auto& branch : routine->branches) {
        if (branch.is_indirect()) {
          by_name[routine->name].push_back({&program, branch.address});
        }
      }
    }
  }
  std::vector<std::pair<std::string, std::vector<Spot>>> functions(by_name.begin(), by_name.end());
  std::ranges::stable_sort(functions, std::greater(),
                           [](const auto& function) { return function.second.size(); });
  explanation.summary =
      fmt::format("Nothing was sampled, so there are no shares. Of {} with indirect branches, "
                  "these have the most; they need not be the ones that cost.",
                  counted(functions.size(), "function"));
  functions.resize(std::min(functions.size(), most_functions));
  std::vector<Spot> all;
  for (const auto& [name, spots] : functions) {
    all.insert(all.end(), spots.begin(), spots.end());
  }
  parse_behind(all, index);
  for (const auto& [name, spots] : functions) {
    std::set<Joined> places;
    for (const Spot& spot : spots) {
      places.insert(*join(spot, subject, index));
    }
    FunctionCost& function = explanation.functions.emplace_back(FunctionCost{.name = name});
    for (auto place = places.begin(); place != places.end() && function.sites.size() < most_sites;
         ++place) {
      function.sites.push_back(site_of(*place, subject));
    }
  }
}

void add_unprotected_sites(Explanation& explanation, Subject& subject, SourceIndex& index) {
  constexpr std::size_t most_unprotected = 20; // per mitigation and program
  if (subject.variant.mitigations.empty()) {
    return;
  }
  std::vector<Spot> spots;
  Strings reasons;
  for (Program& program : subject.programs) {
    const audit::FileAudit audit = audit::audit_file(
        program.path, {.mitigations = subject.variant.mitigations, .max_sites = most_unprotected});
    for (const auto& finding : audit.findings) {
      for (const auto& site : finding.unprotected) {
        spots.push_back({&program, site.address});
        reasons.push_back(
            fmt::format("no {} in {}: {}", finding.mitigation, site.function, site.reason));
      }
      if (const auto all = finding.total_sites - finding.protected_sites;
          finding.unprotected.size() == most_unprotected && all > most_unprotected) {
        explanation.notes.push_back(fmt::format(
            "{} has {} sites without {}; the first {} are shown, and `flagcost audit --all-sites` "
            "lists them all.",
            subject.short_name(program.path), all, finding.mitigation, most_unprotected));
      }
    }
  }
  parse_behind(spots, index);
  std::set<Joined> seen;
  for (std::size_t i = 0; i < spots.size(); ++i) {
    Joined joined = join_unprotected(spots[i], subject, index);
    joined.detail += (joined.detail.empty() ? "" : "; ") + reasons[i];
    if (seen.insert(joined).second) {
      explanation.unprotected.push_back(site_of(joined, subject));
    }
  }
}

} // namespace flagcost::explain
