#include "base/host/host.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("merged shards report like the whole study") {
  const Sandbox box;
  box.write_three_workloads();
  const Json whole = box.run("three.toml").exits(0).json();
  for (const int number : {1, 2}) {
    CHECK_THAT(box.run(fmt::format("three.toml --shard {0}/2 -o {0}.db", number))
                   .exits(0)
                   .json()
                   .at("warnings")
                   .dump(),
               Contains("only shard"));
  }
  box.sh("flagcost merge 2.db 1.db -o all.db").exits(0);
  const Json merged = box.sh("flagcost report all.db --format json").exits(0).json();
  CHECK(figures_of(merged) == figures_of(whole));
  CHECK(merged.at("workloads").at(1).at("node") == host_name());
  CHECK_THAT(merged.at("warnings").dump(), !Contains("shard"));
  CHECK(box.sh("flagcost run --resume -o all.db --runs 3").exits(0).cell("slow", 1).at("n") == 3);
}

TEST_CASE("a shard that is missing stays visible, and strangers are refused") {
  const Sandbox box;
  box.write_three_workloads();
  for (const auto* arguments :
       {"--shard 1/2 -o 1.db", "--shard 2/3 -o third.db",
        "--shard 2/2 -v baseline -v slow=-DCOST=151 -o other.db", "--shard 4/4 -o idle.db"}) {
    box.run(fmt::format("three.toml {}", arguments)).exits(0);
  }
  CHECK_THAT(box.sh("flagcost merge 1.db -o part.db").exits(3).err, Contains("shard 2/2"));
  check_failed(
      box.sh("flagcost report part.db --format json --budget 99%").exits(3).cell("slow", 1),
      "missing", "not among");
  for (const auto& [files, words] : {std::pair{"1.db 1.db", "both have"},
                                     {"1.db third.db", "one split"},
                                     {"1.db other.db", "other variants"},
                                     {"1.db three.toml", "not a flagcost result"}}) {
    CHECK_THAT(box.sh(fmt::format("flagcost merge {} -o bad.db", files)).exits(2).err,
               Contains(words));
    CHECK_FALSE(fs::exists(box / "bad.db"));
  }
  CHECK_THAT(box.sh("flagcost merge 1.db -o third.db").exits(2).err, Contains("never overwritten"));
  for (const std::string format : {"table", "markdown", "csv", "html", "svg", "pts"}) {
    box.sh("flagcost report idle.db --format " + format).exits(0);
  }
}

} // namespace flagcost::test
