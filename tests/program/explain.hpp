#pragma once

#include "program/sandbox.hpp"

#include <algorithm>

// What the tests of `explain` and of `tune --exempt` share.
namespace flagcost::test {

inline Json explained(const Sandbox& box, const std::string& file,
                      const std::string& variant = "retpoline") {
  return box.sh(fmt::format("flagcost explain {} -v {} --max-time 1s --format json", file, variant))
      .exits(0)
      .json();
}

inline bool was_sampled(const Json& found) {
  if (found.at("sampled") == false) {
    skip(found.at("notes").dump());
  }
  return found.at("sampled");
}

inline Json of_kind(const Json& sites, const std::string& words) {
  const auto found =
      std::ranges::find_if(sites, [&](const Json& site) { return contains(site.dump(), words); });
  INFO(words << " in " << sites.dump(2));
  REQUIRE(found != sites.end());
  return *found;
}

// It need not be in the costliest function: some cores show a jump's wait in the caller.
inline Json costliest_site(const Json& found) {
  Json costliest;
  for (const Json& function : found.at("functions")) {
    for (const Json& site : function.at("sites")) {
      costliest =
          costliest.is_null() || site.at("share") > costliest.at("share") ? site : costliest;
    }
  }
  return costliest;
}

} // namespace flagcost::test
