#include "helpers/helpers.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {

TEST_CASE("a note says if the kernel does not leave STIBP to the process") {
  const auto [status, words] = GENERATE(table<std::string, std::string>({
      {"Retpolines; IBPB: conditional; STIBP: conditional; RSB filling", ""},
      {"Retpolines; IBPB: conditional; STIBP: disabled; RSB filling", "without SMT"},
      {"Enhanced / Automatic IBRS; IBPB: conditional; STIBP: always-on", "on for every process"},
      {"Retpolines, IBPB: conditional, STIBP: forced", "on for every process"},
      {"Enhanced / Automatic IBRS; IBPB: conditional; RSB filling", "eIBRS"},
  }));
  INFO(status);
  const Workload workload;
  const Variant variant{.settings = {"stibp"}};
  const TemporaryFolder tree;
  const build::Build build{.tree = tree.path()};
  const std::string notes =
      join(notes_on_build({workload, variant, build}, {}, nullptr,
                          {{std::string(vulnerability_prefix) + "spectre_v2", status}}),
           "\n");
  CHECK(contains(notes, "IBPB when processes switch") == !words.empty());
  CHECK_THAT(notes, Catch::Contains(words));
}

} // namespace flagcost::verify
