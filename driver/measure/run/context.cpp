#include "measure/run/context.hpp"

#include "base/support/environment.hpp"

#include <set>

namespace flagcost::run {
namespace {

// Folders within an installation, sorted by depth. That puts the usual ones, such as usr/lib,
// before the private ones below them.
using Folders = std::set<std::pair<std::ptrdiff_t, fs::path>>;

struct SearchFolders {
  Folders programs;
  Folders libraries;
};

// Collects the folders of all builds together, so that PATH and LD_LIBRARY_PATH have the same
// length for every variant, and a search along them has the same cost.
SearchFolders search_folders(const BuildTrees& builds, const fs::path& installed_in) {
  SearchFolders found;
  for (const auto& [variant, tree] : builds) {
    const fs::path root = (tree / installed_in).lexically_normal();
    std::error_code absent;
    for (const auto& entry : fs::recursive_directory_iterator(root, absent)) {
      const std::string name = entry.path().filename().string();
      const fs::path folder = entry.path().parent_path().lexically_relative(root);
      const std::pair place{std::distance(folder.begin(), folder.end()), folder};
      if (name.starts_with("lib") && names_shared_library(name)) {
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

} // namespace

Context common_context(const Workload& workload, const fs::path& input,
                       const std::vector<int>& cpus, double timeout_seconds) {
  const std::size_t cores =
      workload.run.cpus == 0 ? cpus.size() : std::min<std::size_t>(workload.run.cpus, cpus.size());
  const Strings requested = names_of(filtered(workload.metrics, &Metric::on_request));
  Environment environment{{"INPUT", input.string()},
                          {"RECIPE_FOLDER", workload.run.recipe_folder.string()},
                          {"CPUS", std::to_string(cores)},
                          {"WITH", join(requested, " ")}};
  for (const auto& [name, values] : workload.parameters) {
    environment[name] = values.front();
  }
  return {.workload = &workload,
          .environment = environment,
          .cpus = {cpus.end() - static_cast<std::ptrdiff_t>(cores), cpus.end()},
          .timeout_seconds = timeout_seconds};
}

std::map<std::string, Context> contexts_of(const Study& study, const BuildTrees& builds,
                                           const Context& common) {
  const fs::path& installed_in = common.workload->build.installed_in;
  const SearchFolders folders =
      installed_in.empty() ? SearchFolders() : search_folders(builds, installed_in);
  std::map<std::string, Context> contexts;
  for (const auto& [variant, tree] : builds) {
    Context& context = contexts[variant] = common;
    context.tree = tree;
    context.settings = study.variant(variant).settings;
    context.variables = {variables_among(context.settings),
                         transformed(study.variants, [](const Variant& one) {
                           return variables_among(one.settings);
                         })};
    put_first(context.environment, "PATH", tree / installed_in, folders.programs);
    put_first(context.environment, "LD_LIBRARY_PATH", tree / installed_in, folders.libraries);
  }
  return contexts;
}

} // namespace flagcost::run
