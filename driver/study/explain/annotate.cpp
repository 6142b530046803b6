#include "study/explain/annotate.hpp"

#include "audit/mitigations/audit.hpp"
#include "base/support/shell_words.hpp"

#include <numeric>

namespace flagcost::explain {
namespace {

constexpr std::size_t most_lines_per_function = 5;

// Returns at most `count` entries of a map, those whose values weigh most first.
template <typename Key, typename Value, typename Weigh>
auto heaviest(const std::map<Key, Value>& map, std::size_t count, const Weigh& weigh) {
  std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const auto& one) { return weigh(one.second); });
  entries.resize(std::min(entries.size(), count));
  return entries;
}

// Names a file of a rebuilt library as in libc/malloc/malloc.c. Any other keeps its name.
std::string shown_name(const std::string& file, const libraries::LibrarySet& library_set) {
  for (const auto& library : library_set.libraries) {
    const fs::path source = library->build.tree / library->recipe.workload.build.copy_to;
    if (is_within(file, library->build.tree)) {
      return fs::path(library->name()) /
             name_in_tree(file, is_within(file, source) ? source : library->build.tree);
    }
  }
  return file;
}

AnnotatedLine line_of(const Construct& construct, const ComparedBuild& build) {
  constexpr std::size_t longest_text = 300;
  const Strings text = lines(try_read_file(build.build.tree / construct.file).value_or(""));
  const std::size_t index = construct.line - 1; // line 0 wraps around, and so gets no text
  return {shown_name(construct.file, build.library_set),
          construct.line,
          construct.column,
          construct.kind,
          construct.detail,
          index < text.size() ? text[index].substr(0, longest_text) : ""};
}

// The computed gotos of a function are one mechanism, of which compilers make many copies. So they
// become one site, at the costliest of them.
void join_gotos(std::map<Construct, double>& shares) {
  const auto gotos =
      filtered(heaviest(shares, shares.size(), std::identity()),
               [](const auto& one) { return one.first.kind == ConstructKind::computed_goto; });
  for (const auto& [construct, share] : std::views::drop(gotos, 1)) {
    shares[gotos.front().first] += share;
    shares.erase(construct);
  }
}

// Returns the costliest construct among a function's indirect jumps that lead into it.
std::optional<Construct> dispatch_of(const FunctionTimes& times,
                                     const std::map<Construct, double>& shares,
                                     const SourceIndex& index) {
  std::map<Construct, double> jumps;
  for (const auto& [instruction, seconds] : times.instructions) {
    const Branch* branch = instruction.branch();
    if (branch && branch->kind == Branch::Kind::indirect_jump) {
      const Construct jump = *locate(instruction, index);
      if (jump.kind == ConstructKind::computed_goto ||
          jump.kind == ConstructKind::switch_statement) {
        jumps[jump] = shares.at(jump);
      }
    }
  }
  return jumps.empty() ? std::nullopt
                       : std::optional(heaviest(jumps, 1, std::identity()).front().first);
}

// Keeps the sites that pull the same way as their function, and scales them to fit within it.
// Anything more is noise, or was saved elsewhere in the function.
void fit_within(std::map<Construct, double>& shares, double function_share) {
  std::erase_if(shares, [&](const auto& one) { return one.second * function_share <= 0; });
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0,
                                     [](double so_far, auto& one) { return so_far + one.second; });
  for (auto& [construct, share] : shares) {
    share *= std::min(function_share / sum, 1.0);
  }
}

// Sums the added time of one function's instructions by construct, as shares of all added time.
std::map<Construct, double> shares_by_construct(const FunctionTimes& before,
                                                const FunctionTimes& after, double all_added,
                                                const SourceIndex& index) {
  std::map<Construct, double> shares;
  for (const auto& [times, sign] : {std::pair{&before, -1.0}, {&after, 1.0}}) {
    for (const auto& [instruction, seconds] : times->instructions) {
      if (const auto construct = locate(instruction, index)) {
        shares[*construct] += sign * seconds / all_added;
      }
    }
  }
  // The time spent waiting for an indirect jump is sampled at its targets, so it is added here.
  if (const auto dispatch = dispatch_of(after, shares, index)) {
    shares[*dispatch] += (after.at_jump_targets - before.at_jump_targets) / all_added;
  }
  join_gotos(shares);
  return shares;
}

struct FunctionSites {
  std::map<Construct, double> shares;
  std::map<Construct, CheckSite> checks; // those of them that belong to a memory-safety flag
};

// Where a variant hardens branches and adds checks too, each instruction counts for only one of
// them.
FunctionSites sites_of(FunctionTimes before, FunctionTimes after, double all_added,
                       const BuildPair& builds, const CheckFlags& checks,
                       const SourceIndex& index) {
  FunctionSites sites;
  const bool seeks_checks = checks.any() && std::ranges::none_of(after.instructions, [](auto& one) {
                              return one.first.routine()->is_rust;
                            });
  if (!seeks_checks || hardens_indirect_calls(builds)) {
    sites.shares = shares_by_construct(before, after, all_added, index);
  }
  if (!seeks_checks) {
    return sites;
  }
  // The time at a call of a library is that of the library, and belongs to the checks.
  std::erase_if(sites.shares,
                [](const auto& one) { return one.first.kind == ConstructKind::plt_call; });
  for (FunctionTimes* times : {&before, &after}) {
    std::erase_if(times->instructions, [&](const auto& one) {
      return !sites.shares.empty() &&
             sites.shares.contains(locate(one.first, index).value_or(Construct()));
    });
  }
  for (const CheckSite& site : find_check_sites(before, after, checks, index)) {
    sites.shares[site.construct] = site.added_seconds / all_added;
    sites.checks[site.construct] = site;
  }
  return sites;
}

// A check can shift samples from a caller into a short function. What the caller then seems to save
// was never added.
void limit_sites_to_whole(Explanation& explanation, double on_lines) {
  for (FunctionCost& function : explanation.functions) {
    for (AnnotatedLine& site : function.sites) {
      site.share /= std::max(std::abs(on_lines), 1.0);
    }
  }
}

void add_notes_on_sites(Explanation& explanation, const CheckFlags& checks, double on_lines) {
  if (checks.any() && !checks.limits_on_optimiser().empty()) {
    explanation.notes.push_back(fmt::format("A site's share includes what {} may cost in its loop; "
                                            "`flagcost tune --exempt` measures the check alone.",
                                            join(checks.limits_on_optimiser(), " and ")));
  }
  if (on_lines < 0.5) {
    explanation.notes.push_back(fmt::format(
        "No line explains most of the cost: the sites hold {:.0f}% of it.{}{}",
        std::max(on_lines, 0.0) * 100,
        checks.any() && !checks.slows_all_code()
            ? ""
            : " That is usual for flags that change ordinary code, such as fences after loads.",
        checks.has_parts()
            ? fmt::format(" To see which flag of the set costs, run the study with --ablate {}.",
                          quote_word(explanation.variant))
            : ""));
  }
}

} // namespace

void annotate_costs(Explanation& explanation, const Profiles& profiles, BuildPair& builds,
                    const CheckFlags& checks, SourceIndex& index) {
  // These are shares of the added time.
  constexpr double worth_parsing = 0.01;
  constexpr double worth_listing = 0.002;
  constexpr double worth_advice = 0.02;
  const double added = explanation.variant_seconds - explanation.baseline_seconds;
  const bool slower = is_slower(profiles);
  auto before = times_by_function(profiles.baseline);
  auto after = times_by_function(profiles.variant);
  // The functions of flagcost.h are not the project's to change.
  auto costly = std::views::filter(explanation.functions, [](const FunctionCost& function) {
    return std::abs(function.share) >= worth_parsing && !function.name.starts_with("flagcost_");
  });
  CodeAddresses instructions;
  for (const FunctionCost& function : costly) {
    std::ranges::copy(std::views::keys(after[function.name].instructions),
                      std::back_inserter(instructions));
  }
  index.parse_files_of(instructions);

  double on_lines = 0;
  for (FunctionCost& function : costly) {
    if (after[function.name].unplaced / std::abs(added) >= worth_advice) {
      explanation.notes.push_back(function.name +
                                  " has several jumps, and no sample shows which of them it takes, "
                                  "so their time has no line; raise --max-time.");
    }
    auto [shares, check_sites] =
        sites_of(before[function.name], after[function.name], added, builds, checks, index);
    // A site without a check rests on the function's time alone, which must be clear of noise.
    for (const auto& [construct, site] : check_sites) {
      if (site.has_no_check && function.share < 3 * function.share_error) {
        shares.erase(construct);
      }
    }
    fit_within(shares, function.share);
    for (const auto& [construct, share] :
         heaviest(shares, most_lines_per_function, [](double one) { return std::abs(one); })) {
      if (std::abs(share) >= worth_listing) {
        AnnotatedLine& line = function.sites.emplace_back(line_of(construct, builds.variant));
        line.share = share;
        const bool is_worth_advice = slower && std::min(share, function.share) >= worth_advice;
        if (const auto site = check_sites.find(construct); site != check_sites.end()) {
          const std::string advice = advise_on_check(site->second, builds.variant);
          line.advice = is_worth_advice ? advice : "";
          line.check = site->second.details;
          line.check.part = checks.part_with(line.check.flag);
        } else if (is_worth_advice) {
          line.advice = advise(construct, function.name, builds, index).value_or("");
        }
      }
    }
    std::ranges::stable_sort(function.sites, std::greater(), &AnnotatedLine::share);
    on_lines += function.share - function.unattributed();
  }
  if (checks.any()) {
    limit_sites_to_whole(explanation, on_lines);
  }
  if (slower) {
    add_notes_on_sites(explanation, checks, on_lines);
  }
}

void annotate_branches(Explanation& explanation, ComparedBuild& build, SourceIndex& index) {
  constexpr std::size_t most_functions = 15;
  const auto all = build.indirect_branches();
  explanation.summary =
      fmt::format("Nothing was sampled, so there are no shares. Of {} with indirect branches, "
                  "these have the most; they need not be the ones that cost.",
                  counted(all.size(), "function"));
  const auto functions = heaviest(all, most_functions, std::ranges::size);
  CodeAddresses instructions;
  for (const auto& [name, branches] : functions) {
    append(instructions, branches);
  }
  index.parse_files_of(instructions);

  for (const auto& [name, branches] : functions) {
    std::set<Construct> constructs;
    for (const CodeAddress& branch : branches) {
      constructs.insert(*locate(branch, index));
    }
    FunctionCost& function = explanation.functions.emplace_back(FunctionCost{.name = name});
    for (const Construct& construct : std::views::take(constructs, most_lines_per_function)) {
      function.sites.push_back(line_of(construct, build));
    }
  }
}

void annotate_unprotected(Explanation& explanation, ComparedBuild& build, SourceIndex& index) {
  constexpr std::size_t most_unprotected = 20; // for each mitigation and program
  if (build.variant.mitigations.empty()) {
    return;
  }
  CodeAddresses instructions;
  Strings reasons;
  for (LoadedProgram& program : build.programs) {
    const audit::FileAudit audit = audit::audit_file(
        program.path, {.mitigations = build.variant.mitigations, .max_sites = most_unprotected});
    for (const auto& finding : audit.findings) {
      for (const auto& site : finding.unprotected) {
        instructions.push_back({&program, site.address});
        reasons.push_back(
            fmt::format("no {} in {}: {}", finding.mitigation, site.function, site.reason));
      }
      if (const auto all = finding.unprotected_sites();
          finding.unprotected.size() == most_unprotected && all > most_unprotected) {
        explanation.notes.push_back(fmt::format(
            "{} has {} sites without {}; the first {} are shown, and `flagcost audit --all-sites` "
            "lists them all.",
            name_in_tree(program.path, program.tree), all, finding.mitigation, most_unprotected));
      }
    }
  }
  index.parse_files_of(instructions);

  std::set<Construct> seen;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    Construct construct = locate_unprotected(instructions[i], index);
    construct.detail += (construct.detail.empty() ? "" : "; ") + reasons[i];
    if (seen.insert(construct).second) {
      explanation.unprotected.push_back(line_of(construct, build));
    }
  }
}

} // namespace flagcost::explain
