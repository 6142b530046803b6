#include "report/load.hpp"

#include "report/combine.hpp"
#include "report/from_results.hpp"
#include "report/pts/pts.hpp"
#include "store/result_file.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"

#include <algorithm>

namespace flagcost::report {
namespace {

// The variant that a name like `retpoline` or `label/retpoline` means in this file, or empty. Made
// the file's own baseline, it keeps its pairs.
std::string variant_meant(const std::string& baseline, const Study& study) {
  for (const auto& variant : study.variants) {
    if (baseline == variant.name || baseline.ends_with("/" + variant.name)) {
      return variant.name;
    }
  }
  return "";
}

} // namespace

Table load_table(const Strings& files, const std::string& baseline) {
  std::vector<Table> tables;
  std::map<std::string, std::string> seen;
  for (const auto& name : files) {
    const fs::path file =
        fs::is_directory(name) ? fs::path(name) / "composite.xml" : fs::path(name);
    // Anything else, such as a pipe, can be read only once.
    const bool regular = fs::is_regular_file(file);
    if (regular && files.size() > 1) {
      if (const auto [first, is_new] = seen.emplace(sha256_of_file(file), name); !is_new) {
        fail("{} is the same as {}, and would pass for a repeat; leave one out", name,
             first->second);
      }
    }
    if (!regular || !is_result_file(file)) {
      tables.push_back(read_pts(file));
      continue;
    }
    const Results results = read_results(file);
    if (files.size() == 1) {
      Table table = make_table(results, baseline == results.study.label ? "" : baseline);
      table.origins.front().file = name;
      return table;
    }
    tables.push_back(make_table(results, variant_meant(baseline, results.study)));
    tables.back().origins.front().file = name;
  }
  return combine(tables, baseline);
}

} // namespace flagcost::report
