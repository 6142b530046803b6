#include "base/support/hash.hpp"
#include "results/compare/compare.hpp"
#include "results/store/result_file.hpp"

namespace flagcost::compare {
namespace {

// Returns the variant of this study that a name like `retpoline` or `label/retpoline` means, or no
// text. Making it the baseline of its own file first keeps the comparisons within that file paired.
std::string variant_meant(const std::string& baseline, const Study& study) {
  for (const auto& variant : study.variants) {
    if (baseline == variant.name || baseline.ends_with("/" + variant.name)) {
      return variant.name;
    }
  }
  return "";
}

} // namespace

Table load_table(const Strings& files, const std::string& baseline, std::optional<CoreState> core) {
  std::vector<Table> tables;
  std::map<std::string, std::string> seen;
  for (const auto& name : files) {
    const fs::path file =
        fs::is_directory(name) ? fs::path(name) / "composite.xml" : fs::path(name);
    // Only a regular file may be inspected first. A pipe can be read just once.
    const bool regular = fs::is_regular_file(file);
    if (regular && files.size() > 1) {
      if (const auto [first, is_new] = seen.emplace(sha256_of_file(file), name); !is_new) {
        fail("{} is the same as {}, and would count as a repeated measurement; leave one out", name,
             first->second);
      }
    }
    if (!regular || !is_result_file(file)) {
      tables.push_back(read_pts(file));
      continue;
    }
    const Results results = read_results(file);
    if (files.size() == 1) {
      return make_table(results, baseline == results.study.label ? "" : baseline, name, core);
    }
    if (results.study.only_tests) {
      fail("{} holds results of `flagcost test`, which compare with no other file; report it "
           "alone, or merge the shards",
           name);
    }
    core = core.value_or(results.study.settings.core); // all files show the same state
    tables.push_back(make_table(results, variant_meant(baseline, results.study), name, core));
  }
  return combine(tables, baseline);
}

} // namespace flagcost::compare
