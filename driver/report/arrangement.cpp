#include "report/arrangement.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <set>

namespace flagcost::report {
namespace {

using Placements = std::vector<Placement>;

struct Place {
  std::string group;
  std::string setting;
};

std::string cpu_of(const Origin& origin) {
  return origin.facts.contains("cpu") ? origin.facts.at("cpu") : "unknown";
}

// A file without a label goes by its name, with its folder if that is needed to tell it apart.
std::string setting_of(const Origin& origin, const std::vector<const Origin*>& all) {
  if (!origin.label.empty()) {
    return origin.label;
  }
  const fs::path stem = fs::path(origin.file).stem();
  const bool ambiguous = std::ranges::any_of(all, [&](const Origin* other) {
    return other != &origin &&
           (other->label.empty() ? fs::path(other->file).stem() : fs::path(other->label)) == stem;
  });
  return ambiguous ? origin.file : stem.string();
}

// Systems of one name in several files are repeats only if they describe the same machine.
std::string distinction_of(const Origin& origin, const std::vector<const Origin*>& all) {
  const bool has_namesake = origin.imported && std::ranges::any_of(all, [&](const Origin* other) {
                              return other->label == origin.label && other->facts != origin.facts;
                            });
  if (!has_namesake) {
    return "";
  }
  return (origin.facts.contains("label") ? origin.facts.at("label")
                                         : fs::path(origin.file).replace_extension().string()) +
         "/";
}

std::string machine_of(const Origin& origin, const std::vector<const Origin*>& all) {
  const std::string name = short_cpu_name(cpu_of(origin));
  const bool ambiguous = std::ranges::any_of(all, [&](const Origin* other) {
    return cpu_of(*other) != cpu_of(origin) && short_cpu_name(cpu_of(*other)) == name;
  });
  return ambiguous ? cpu_of(origin) : name;
}

// Labels that all read "machine: setting" say where they belong; else the processor does.
std::vector<Place> places_of(const std::vector<const Origin*>& origins, bool grouped) {
  const bool spelt_out = std::ranges::all_of(
      origins, [](const Origin* origin) { return contains(origin->label, ": "); });
  const bool imported = std::ranges::any_of(origins, &Origin::imported);
  std::vector<Place> places;
  for (const Origin* origin : origins) {
    const std::size_t colon = origin->label.find(": ");
    if (grouped && spelt_out) {
      places.push_back({origin->label.substr(0, colon), origin->label.substr(colon + 2)});
    } else {
      places.push_back(
          {grouped && !imported ? machine_of(*origin, origins) : "", setting_of(*origin, origins)});
    }
    places.back().setting.insert(0, distinction_of(*origin, origins));
  }
  return places;
}

Placements place_all(const std::vector<Table>& tables, const std::vector<Place>& places) {
  Placements all;
  Strings groups;
  std::size_t origins_before = 0;
  for (const auto& table : tables) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const Series series{&table, column, origins_before + table.columns[column].origins.front()};
      const Place& place = places[series.origin];
      const std::string variant = table.is_imported(column) ? "" : series.variant().name;
      auto found = std::ranges::find_if(all, [&](const Placement& other) {
        return other.group == place.group && other.setting == place.setting &&
               other.variant == variant;
      });
      if (found == all.end()) {
        found = all.insert(found, {place.group, place.setting, variant});
      }
      found->series.push_back(series);
      append_new(groups, {place.group});
    }
    origins_before += table.origins.size();
  }
  std::ranges::stable_sort(all, {}, [&](const Placement& placement) {
    return std::ranges::find(groups, placement.group);
  });
  return all;
}

void set_titles(Placements& all) {
  const bool one_group = all.front().group == all.back().group;
  const bool several_settings =
      std::ranges::adjacent_find(all, [](const Placement& a, const Placement& b) {
        return a.group == b.group && a.setting != b.setting;
      }) != all.end();
  std::set<std::string> names;
  for (auto& placement : all) {
    const bool plain = placement.variant == placement.series.front().own_origin().first_variant;
    if (placement.variant.empty() || (several_settings && plain)) {
      placement.title = placement.setting;
    } else {
      placement.title = (several_settings ? placement.setting + "/" : "") + placement.variant;
    }
    placement.group = one_group ? "" : placement.group;
    if (!names.insert(placement.name()).second) {
      fail("two columns would be called '{}'; report these files apart, or under other labels",
           placement.name());
    }
  }
}

bool has_any_value(const Placement& placement) {
  const Series& series = placement.series.front();
  return std::ranges::any_of(series.table->sections, [&](const Section& section) {
    return std::ranges::any_of(section.rows, [&](const Row& row) {
      return row.cells[series.column].status == Status::ok;
    });
  });
}

// Moves the baseline to the front. Returns whether `wanted` named it.
bool choose_baseline(std::span<Placement> group, const std::string& wanted) {
  auto chosen = std::ranges::find_if(group, [&](const Placement& placement) {
    return placement.title == wanted || placement.name() == wanted;
  });
  if (chosen == group.end() && !wanted.empty()) {
    chosen = std::ranges::find_if(group, [&](const Placement& placement) {
      return placement.variant == wanted || placement.setting == wanted ||
             placement.series.front().own_origin().label == wanted ||
             placement.setting + "/" + placement.variant == wanted;
    });
  }
  const bool named = chosen != group.end();
  if (!named && group.front().variant.empty()) { // published files may begin with an idle System
    chosen = std::ranges::find_if(group, has_any_value);
  }
  if (chosen != group.end()) {
    std::rotate(group.begin(), chosen, chosen + 1);
  }
  return named;
}

// That is the group's first column, unless its own file gives it a baseline apart, as it does for
// another compiler.
std::string baseline_for(const Placement& placement, std::span<const Placement> group) {
  const Series& own = placement.series.front();
  const auto holder = [&](const auto& holds) {
    return std::ranges::find_if(
        group, [&](const Placement& other) { return std::ranges::any_of(other.series, holds); });
  };
  const auto is_of_own_file = [&](const Series& series) { return series.table == own.table; };
  const Series& first = *std::ranges::find_if(holder(is_of_own_file)->series, is_of_own_file);
  if (first.variant().baseline == own.variant().baseline) {
    return group.front().name();
  }
  auto found = std::ranges::find_if(group, [&](const Placement& other) {
    return other.setting == group.front().setting && other.variant == own.variant().baseline;
  });
  if (found == group.end()) {
    found = holder([&](const Series& series) { return own.is_compared_with(series); });
  }
  return (found == group.end() ? group.front() : *found).name();
}

} // namespace

std::string short_cpu_name(const std::string& cpu) {
  std::string name = cpu.substr(0, std::min(cpu.find(" (family"), cpu.find(" @")));
  for (const auto* filler : {"(R)", "(TM)", " CPU", " Processor"}) {
    name = replace_all(name, filler, "");
  }
  Strings words = split(name, ' ');
  std::erase_if(words,
                [](const std::string& word) { return word.empty() || word.ends_with("-Core"); });
  return words.empty() ? cpu : join(words, " ");
}

std::vector<Placement> arrange(const std::vector<Table>& tables, const std::string& baseline) {
  std::vector<const Origin*> origins;
  for (const auto& table : tables) {
    for (const auto& origin : table.origins) {
      origins.push_back(&origin);
    }
  }
  Placements all = place_all(tables, places_of(origins, true));
  if (std::ranges::adjacent_find(all, {}, &Placement::group) == all.end()) {
    // With one column each, the machines themselves are what is compared.
    all = place_all(tables, places_of(origins, false));
  }
  set_titles(all);

  bool named = false;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    end = std::find_if(first, all.end(),
                       [&](const Placement& other) { return other.group != first->group; });
    const std::span<Placement> group(first, end);
    // Machines are best read against the same setting.
    if (choose_baseline(group, baseline)) {
      named = true;
    } else if (first != all.begin()) {
      choose_baseline(group, all.front().title);
    }
    for (auto& placement : group) {
      placement.baseline = baseline_for(placement, group);
    }
  }
  if (!named && !baseline.empty()) {
    Strings titles;
    for (const auto& placement : all) {
      append_new(titles, {placement.title});
    }
    fail("--baseline: there is no column '{}'; {}", baseline, suggestion(baseline, titles));
  }
  return all;
}

} // namespace flagcost::report
