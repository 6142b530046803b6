#include "recipe/stored.hpp"

#include "support/error.hpp"

#include <nlohmann/json.hpp>

namespace flagcost {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, path, debian, url, git, revision, sha256, recipe_file)
}
namespace flagcost::recipe {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Metric, name, unit, better, pattern, cpu_clock, on_request)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputCheck, whole_stdout, pattern, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Server, start, ready)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Workload, name, source, copy_to, packages, build, test,
                                   installed_in, input, setup, server, run, verify,
                                   run_in_build_folder, run_folder, cpus, parameters, recipe_folder,
                                   metrics, check)

std::string to_stored(const Workload& workload) {
  Workload anchored = workload;
  if (!workload.source.path.empty()) {
    anchored.source.path = fs::absolute(workload.source.path);
  }
  return nlohmann::json(anchored).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Workload from_stored(const std::string& text) {
  try {
    return nlohmann::json::parse(text).get<Workload>();
  } catch (const nlohmann::json::exception& error) {
    fail("the stored recipe is damaged: {}", error.what());
  }
}

} // namespace flagcost::recipe
