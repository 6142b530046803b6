#include "base/support/hash.hpp"
#include "study/steps/steps.hpp"

namespace flagcost::study {

PreparedWorkload obtain_sources(Workload& workload, const std::vector<Variant>& variants,
                                const build::Cache& cache, Progress& progress) {
  PreparedWorkload prepared{workload};
  for (const auto& variant : variants) {
    prepared.library_sets[variant.name] = {};
  }
  if (variants.front().is_prebuilt()) {
    Strings hashes;
    for (const auto& variant : variants) {
      prepared.sources[variant.name] = cache.add_prebuilt(variant.prebuilt);
      hashes.push_back(prepared.sources[variant.name].sha256);
    }
    workload.provenance = {"built elsewhere", sha256_of_fields(hashes)};
    return prepared;
  }
  try {
    // The later studies of a tuning keep the source of the first, even if the original changes.
    const Provenance& known = workload.provenance;
    const auto kept =
        known.source_sha256.empty()
            ? std::nullopt
            : source::SourceCache(cache.folder()).find(known.source_sha256, known.source);
    const source::Snapshot snapshot = kept ? *kept : cache.add_source(workload.source);
    for (const auto& variant : variants) {
      prepared.sources[variant.name] = snapshot;
    }
    workload.provenance = {snapshot.description, snapshot.sha256};
  } catch (const Error& error) {
    prepared.why_no_source =
        fmt::format("{}. Give a folder, archive or .dsc file with --source {}=PATH",
                    trim(error.what()), workload.family);
    progress.warn(fmt::format("no source for {}: {}", workload.name, *prepared.why_no_source));
  }
  return prepared;
}

} // namespace flagcost::study
