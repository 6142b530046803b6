#include "base/host/host.hpp"
#include "base/support/shell_words.hpp"
#include "program/sandbox.hpp"

namespace flagcost::test {

TEST_CASE("bad usage exits with 2 and says what to do") {
  const Sandbox box;
  for (const auto& [arguments, words] :
       {std::pair{"", "--help"},
        {"rnu", "did you mean 'run'"},
        {"run --precison 1%", "did you mean '--precision'"},
        {"run retpolin", "did you mean 'retpoline'"},
        {"run -w levldb", "did you mean 'leveldb'"},
        {"run -v baseline -v baseline", "named twice"},
        {"run -v baseline -v sls@", "compiler"},
        {"run --with filsync", "did you mean 'fillsync'"},
        {"run --cc no-such-cc", "not installed"},
        {"run --timeout soon", "--timeout"},
        {"run --resume", "--output"},
        {"run --shard 3/2", "K/N"},
        {"run --detach", "--slurm"},
        {"run --samples", "--format csv"},
        {"run --rows '('", "--rows"},
        {"run --ablate stack-strong", "no parts"},
        {"run --prebuilt a=.", "--run"},
        {"run --src app --build make --run ./app --metric speed", "NAME:UNIT"},
        {"run --src app --build make", "--run"},
        {"run --src '' --build make --run ./app", "--src"},
        {"run --src app --build '' --run ./app", "--build"},
        {"run --src nowhere --build make --run ./app", "not a folder"}}) {
    INFO(arguments);
    const Reply reply = box.sh(fmt::format("flagcost {}", arguments)).exits(2);
    CHECK_THAT(reply.err, Contains(words));
    CHECK(reply.out.empty());
  }
}

TEST_CASE("a mistake in a recipe gets its place and the nearest valid word") {
  const Sandbox box;
  for (const auto& [recipe, place, words] :
       {std::tuple{"[variant.a]\nflgas = '-O2'", "2:1", "'flags'"},
        {"[variant.a]\n\n[workload.w]\nrun = 'x'\nserver.strat = 'y'", "5:8", "'start'"},
        {"[variant.a]\nflags = -O2", "2:10", "TOML"},
        {"[variant.a]\nmitigations = ['retpolin']", "2:16", "'retpoline'"},
        {"[variant.a]\nincludes = ['stack-strng']", "2:13", "'stack-strong'"},
        {"[variant.a]\nincludes = ['a']", "2:13", "includes itself"},
        {"[study.a]\nworkloads = ['levldb']\nvariants = ['sls']", "2:14", "'leveldb'"},
        {"[study.a]\nworkloads = ['leveldb']\nvariants = ['basline']", "3:13", "'baseline'"},
        {"[workload.a]\nsource = '.'\nbuild = 'make'", "1:1", "'run' is missing"}}) {
    box.write("mine.toml", recipe);
    CHECK_THAT(box.sh("flagcost list --recipes mine.toml").exits(2).err,
               Contains(fmt::format("mine.toml:{}:", place)) && Contains(words));
  }
}

TEST_CASE("list shows built-in and own definitions") {
  const Sandbox box;
  box.write_study();
  const std::string listing = box.sh("flagcost list --recipes study.toml").exits(0).out;
  for (const auto* name :
       {"default", "lvi", "spectre", "distro", "coremark-like", "x264-like", "leveldb",
        "retpoline-lfence", "lfence-after-load", "nx-stack", "mine", "app", "slow"}) {
    CHECK_THAT(listing, Contains(fmt::format("\n  {} ", name)));
  }
}

TEST_CASE("doctor sorts the variants by what the compiler supports") {
  const std::string text = Sandbox().sh("flagcost doctor").exits(0).out;
  const auto unsupported = text.find("Unsupported variants");
  REQUIRE(unsupported != std::string::npos);
  CHECK_THAT(text.substr(0, unsupported), Contains("-mindirect-branch=thunk"));
  CHECK_THAT(text.substr(unsupported), Contains("  slh ") && Contains("Sources of noise"));
}

TEST_CASE("doctor calibrates each method") {
  CHECK_THAT(Sandbox().sh("flagcost doctor --calibrate --max-time 1s --cache cache").exits(0).out,
             Contains("2% more work") && Contains("lockstep resolves") &&
                 Contains("alternate resolves") && Contains("slices resolves") &&
                 Contains("placebo"));
}

TEST_CASE("audit gates on a mitigation") {
  const Sandbox box;
  box.sh("cc -O2 app/app.c -o plain && "
         "cc -O2 -fcf-protection=none -mindirect-branch=thunk app/app.c -o hard")
      .exits(0);
  const Json file =
      box.sh("flagcost audit hard --require retpoline --format json").exits(0).json().at("files");
  CHECK(file.at(0).at("mitigations").at("retpoline").at("verdict") == "full");
  box.sh("flagcost audit hard plain --require retpoline").exits(1);
  box.sh("flagcost audit hard --require retpoline --scope all").exits(1);
  CHECK_THAT(box.sh("flagcost audit app/app.c").exits(2).err, Contains("app.c"));
}

TEST_CASE("an installation that was moved runs a bundled workload") {
  const Sandbox box;
  box.sh(fmt::format("cmake --install {} --prefix \"$PWD/first\" && mv first moved",
                     quote_word(build_root().string())))
      .exits(0);
  CHECK(box.sh("find moved -type l").exits(0).out.empty());

  // Only a program that reads the moved copies can know this name.
  box.sh("cd moved/share/flagcost && mv workloads/coremark-like/Makefile "
         "workloads/coremark-like/moved.mk && "
         "sed -i 's/Makefile/moved.mk/; s/workload.coremark-like/workload.moved/' "
         "recipes/workloads/coremark-like.toml")
      .exits(0);
  const Reply reply = box.sh("moved/bin/flagcost run -w moved -v baseline -v retpoline --runs 2 "
                             "--cache cache --format json");
  CHECK(reply.exits(0).cell("retpoline").at("audit") == "full");
  CHECK(box.sh("readlink cache/builds/*/shim/*/cc | sort -u").out ==
        fs::canonical(box / "moved/libexec/flagcost/flagcost-shim").string() + "\n");
}

// This needs the network, so only `scripts/check downloads` runs it.
TEST_CASE("LevelDB comes from the distribution's source package and gives all its rows",
          "[.download]") {
  const Sandbox box;
  const Reply reply = box.run("-w leveldb -v baseline -v lvi-ret --with deleterandom,fillsync");
  const Json report = reply.exits(0).json();
  Strings metrics;
  for (const auto& row : report.at("rows")) {
    metrics.push_back(row.at("metric"));
    CHECK(row.at("cells").at("lvi-ret").at("audit") == "full");
    CHECK(row.at("cells").at("lvi-ret").at("n") == 2);
  }
  CHECK(metrics == Strings{"fillseq", "fillrandom", "overwrite", "readrandom", "readhot",
                           "seekrandom", "deleterandom", "fillsync"});
  CHECK_THAT(report.at("workloads").at(0).at("source"), Contains("source package leveldb 1."));
}

} // namespace flagcost::test
