#include "study/sites.hpp"

#include "host/speculation.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/error_excerpt.hpp"

#include <algorithm>
#include <set>

namespace flagcost::study {
namespace {

// Folders within an installation, the shallowest first: the usual ones before the private ones.
using Folders = std::set<std::pair<std::ptrdiff_t, fs::path>>;

struct SearchFolders {
  Folders programs;
  Folders libraries;
};

// Of all builds together, so that the variables have one length and the searches one cost.
SearchFolders search_folders(const Prepared& workload) {
  SearchFolders found;
  for (const auto& [variant, builds] : workload.builds) {
    if (!builds.front().failure.empty()) {
      continue;
    }
    const fs::path root = (builds.front().tree / workload.recipe->installed_in).lexically_normal();
    std::error_code absent;
    for (const auto& entry : fs::recursive_directory_iterator(root, absent)) {
      const std::string name = entry.path().filename().string();
      const fs::path folder = entry.path().parent_path().lexically_relative(root);
      const std::pair place{std::distance(folder.begin(), folder.end()), folder};
      if (name.starts_with("lib") && (name.ends_with(".so") || contains(name, ".so."))) {
        found.libraries.insert(place);
      } else if (contains(Strings{".", "bin", "sbin", "games"}, folder.filename().string()) &&
                 !entry.is_directory(absent)) {
        found.programs.insert(place);
      }
    }
  }
  return found;
}

void put_first(Environment& environment, const std::string& variable, const fs::path& root,
               const Folders& folders) {
  Strings list;
  for (const auto& [depth, folder] : folders) {
    list.push_back((root / folder).lexically_normal().string());
    if (contains(list.back(), ":")) {
      fail("{} cannot hold {}, which has a colon; choose another --cache", variable, list.back());
    }
  }
  if (const std::string inherited = environment_variable(variable); !inherited.empty()) {
    list.push_back(inherited);
  }
  if (!folders.empty()) {
    environment[variable] = join(list, ":");
  }
}

std::vector<int> cpus_for(const recipe::Workload& recipe, const std::vector<int>& cpus,
                          Progress& progress) {
  const std::size_t count =
      recipe.cpus == 0 ? cpus.size() : std::min<std::size_t>(recipe.cpus, cpus.size());
  if (recipe.cpus > cpus.size()) {
    progress.warn(fmt::format("{} asks for {} cores and gets {}", recipe.name, recipe.cpus, count));
  }
  return {cpus.end() - static_cast<std::ptrdiff_t>(count), cpus.end()};
}

Environment variables_of(const recipe::Workload& workload, const fs::path& input,
                         std::size_t cpus) {
  Strings requested;
  for (const auto& metric : workload.metrics) {
    if (metric.on_request) {
      requested.push_back(metric.name);
    }
  }
  Environment environment{{"INPUT", input.string()},
                          {"RECIPE_FOLDER", workload.recipe_folder.string()},
                          {"CPUS", std::to_string(cpus)},
                          {"WITH", join(requested, " ")}};
  for (const auto& [name, values] : workload.parameters) {
    environment[name] = values.front();
  }
  return environment;
}

} // namespace

measure::Site common_site(const recipe::Workload& workload, const fs::path& input,
                          const std::vector<int>& cpus, const MeasureSettings& settings,
                          Progress& progress) {
  measure::Site site{.workload = &workload,
                     .cpus = cpus_for(workload, cpus, progress),
                     .timeout_seconds = settings.timeout_seconds};
  site.environment = variables_of(workload, input, site.cpus.size());
  return site;
}

std::string make_input(const Prepared& workload, const std::string& baseline,
                       const fs::path& folder, Environment environment, double seconds) {
  environment["BASELINE"] = workload.builds.at(baseline).front().tree.string();
  const Captured made = capture({.arguments = shell_script(workload.recipe->input),
                                 .folder = folder,
                                 .environment = environment,
                                 .timeout_seconds = seconds,
                                 .output_limit = std::int64_t{64} << 20U});
  if (is_disk_full(folder)) {
    throw DiskFull(fmt::format("the disk ran full under the input of {}; free some space, or "
                               "choose another --cache",
                               workload.recipe->name));
  }
  return made.ok() ? ""
                   : fmt::format("the input step {}: {}", describe(made.outcome),
                                 error_excerpt(made.err));
}

measure::LaunchExecutor::Sites sites_of(const Prepared& workload,
                                        const std::vector<Column>& columns,
                                        const measure::Site& common) {
  const fs::path& installed_in = workload.recipe->installed_in;
  const SearchFolders folders = installed_in.empty() ? SearchFolders() : search_folders(workload);
  measure::LaunchExecutor::Sites sites;
  for (const auto& column : columns) {
    const auto builds = workload.builds.find(column.record.name);
    if (builds == workload.builds.end()) {
      continue;
    }
    for (const auto& build : builds->second) {
      measure::Site& site = sites[column.record.name].emplace_back(common);
      site.tree = build.tree;
      site.prctl_calls = speculation_controls(column.record.settings);
      put_first(site.environment, "PATH", build.tree / installed_in, folders.programs);
      put_first(site.environment, "LD_LIBRARY_PATH", build.tree / installed_in, folders.libraries);
    }
  }
  return sites;
}

} // namespace flagcost::study
