#include "output/studies/core.hpp"

#include "output/studies/phrases.hpp"

#include <cmath>

namespace flagcost::output {
namespace {

std::vector<GaugeSummary> gauge_summaries(const Table& table) {
  std::vector<GaugeSummary> all;
  for (const auto& subtable : table.subtables) {
    for (const auto& build : subtable.builds) {
      if (build.gauge) {
        all.push_back(*build.gauge);
      }
    }
  }
  return all;
}

bool has_state(const Cell& cell) {
  return cell.core && !cell.log_ratio.empty();
}

std::map<CoreState, std::size_t> count_states(const Table& table) {
  std::map<CoreState, std::size_t> counts;
  for (const auto& [subtable, row] : table.rows()) {
    for (const Cell& cell : row.cells) {
      if (has_state(cell)) {
        ++counts[*cell.core];
      }
    }
  }
  return counts;
}

std::string describe_state(CoreState state, double quiet_percent, const Facts& machine) {
  if (state == CoreState::mixed) {
    return fmt::format("the core as it was: quiet for {:.0f}% of the time, and otherwise shared.",
                       quiet_percent);
  }
  if (state == CoreState::shared) {
    return fmt::format("a shared core (its sibling busy), which it was for {:.0f}% of the time.",
                       100 - quiet_percent);
  }
  return fact_or(machine, "core sibling", "") == "none"
             ? "a quiet core. This one has no sibling that could share it."
             : fmt::format("a quiet core (its sibling idle), which it was for {:.0f}% of the time.",
                           quiet_percent);
}

// Returns the workloads that have a slowdown for which `matches` is true.
Strings workloads_where(const Table& table, const auto& matches) {
  Strings names;
  for (const auto& [subtable, row] : table.rows()) {
    if (std::ranges::any_of(row.cells, [&, &workload = subtable.workload](const Cell& cell) {
          return has_state(cell) && !cell.is_plain && matches(workload, cell);
        })) {
      append_new(names, {subtable.workload.name});
    }
  }
  return names;
}

std::optional<std::string> note_on_clock(const Table& table) {
  constexpr double notable_range = 1.05;
  for (const auto& [quiet, load, width, gigahertz] : gauge_summaries(table)) {
    if (gigahertz.second > gigahertz.first * notable_range) {
      return fmt::format("The core's clock moved between {:.2f} and {:.2f} GHz. Slowdowns are "
                         "corrected for that, but values are those of the clock at the time.",
                         gigahertz.first, gigahertz.second);
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<CoreState> shown_state(const Table& table) {
  const auto counts = count_states(table);
  if (counts.empty()) {
    return std::nullopt;
  }
  return std::ranges::max_element(counts, {},
                                  [&](const auto& one) {
                                    return std::pair(one.second,
                                                     one.first == table.study.settings.core);
                                  })
      ->first;
}

std::optional<double> quiet_share(const Table& table) {
  const auto shares = transformed(gauge_summaries(table), &GaugeSummary::quiet_share);
  return shares.empty() ? std::nullopt : std::optional(stats::plain_mean(shares).centre);
}

std::string core_line(const Table& table) {
  const auto shown = shown_state(table);
  if (!shown) {
    return "";
  }
  if (!workloads_beside_other_work(table).empty()) {
    return "Slowdowns are for a core that another process used too.";
  }
  return "Slowdowns are for " +
         describe_state(*shown, quiet_share(table).value_or(0) * 100, table.study.machine) +
         (count_states(table).size() > 1
              ? " Those that are marked are not, and the means include them."
              : "");
}

std::optional<Slowdown> slowdown_beside(const Cell& cell, CoreState shown) {
  const auto found = cell.by_core.find(other_than(shown));
  return found == cell.by_core.end() || found->first == cell.core
             ? std::nullopt
             : std::optional(found->second.slowdown);
}

std::string unlike_state(const Cell& cell, CoreState shown) {
  return has_state(cell) && cell.core != shown ? std::string(name_of(*cell.core)) : "";
}

std::string core_remark(const Cell& cell, std::optional<CoreState> shown) {
  if (!shown) {
    return "";
  }
  if (const std::string own = unlike_state(cell, *shown); !own.empty()) {
    return fmt::format("measured on a {} core", own);
  }
  const auto beside = slowdown_beside(cell, *shown);
  return beside ? fmt::format("{} core: {}", name_of(other_than(*shown)), format_slowdown(*beside))
                : "";
}

Strings notes_on_core(const Table& table) {
  const CoreState wanted = table.study.settings.core;
  Strings notes;
  const auto note_where = [&](const auto& matches, const std::string& note) {
    if (const Strings names = workloads_where(table, matches); !names.empty()) {
      notes.push_back(fmt::format(
          "{}: {}", names.size() > 8 ? counted(names.size(), "workload") : join(names, ", "),
          note));
    }
  };
  if (wanted != CoreState::mixed) {
    const auto lacks_state = [&](const Workload& workload, const Cell& cell) {
      return workload.run.cpus == 1 && cell.core != wanted;
    };
    const auto has_no_state = [](const Cell& cell) { return cell.by_core.empty(); };
    note_where(
        [&](const Workload& workload, const Cell& cell) {
          return lacks_state(workload, cell) && !has_no_state(cell);
        },
        fmt::format("the core was too seldom {0} for every slowdown to be that of a {0} core. A "
                    "busy sibling makes most large slowdowns smaller; try {1}.",
                    name_of(wanted),
                    wanted == CoreState::quiet ? "again later, or another core with --cpu"
                                               : "a busier machine"));
    note_where(
        [&](const Workload& workload, const Cell& cell) {
          return lacks_state(workload, cell) && has_no_state(cell) && cell.basis != Basis::unpaired;
        },
        "some slowdowns are for a mixture of a quiet and a shared core, as it was at the "
        "time. Too few of their rounds were in one state, or their slices are over 3 ms long, or "
        "their runs too short or idle to correct.");
    note_where(
        [&](const Workload& workload, const Cell& cell) {
          return lacks_state(workload, cell) && has_no_state(cell) && cell.basis == Basis::unpaired;
        },
        "the files have no state of the core in common, so a difference may be the sibling's.");
    note_where(
        [](const Workload& workload, const Cell& /*cell*/) { return workload.run.cpus != 1; },
        "the gauge reads one core and the runs use several, so their states are mixed. The "
        "intervals speak only of the time in which they were measured.");
  }
  constexpr double least_idle_share = 0.9;
  if (shown_state(table) == CoreState::quiet && quiet_share(table).value_or(1) < least_idle_share) {
    notes.emplace_back("The machine was busy, and the gauge cannot see what other cores do to the "
                       "memory. A row that waits for memory can differ between studies by more "
                       "than its interval.");
  }
  if (const auto note = note_on_clock(table); note && shown_state(table) != CoreState::mixed) {
    notes.push_back(*note);
  }
  return notes;
}

} // namespace flagcost::output
