#include "study/stages/stages.hpp"
#include "support/hash.hpp"

namespace flagcost::study {

WorkloadSources obtain_sources(const Workload& workload, const std::vector<Variant>& variants,
                               const build::Cache& cache, Progress& progress) {
  WorkloadSources sources;
  if (variants.front().is_prebuilt()) {
    Strings hashes;
    for (const auto& variant : variants) {
      sources.by_variant[variant.name] = cache.add_prebuilt(variant.prebuilt);
      hashes.push_back(sources.by_variant[variant.name].sha256);
    }
    sources.provenance = {"built elsewhere", sha256_of_fields(hashes)};
    return sources;
  }
  try {
    const source::Snapshot snapshot = cache.add_source(workload.source);
    for (const auto& variant : variants) {
      sources.by_variant[variant.name] = snapshot;
    }
    sources.provenance = {snapshot.description, snapshot.sha256};
  } catch (const Error& error) {
    sources.failure = fmt::format("{}. Give a folder, archive or .dsc file with --source {}=PATH",
                                  trim(error.what()), split(workload.name, ':').front());
    progress.warn(fmt::format("no source for {}: {}", workload.name, *sources.failure));
  }
  return sources;
}

} // namespace flagcost::study
