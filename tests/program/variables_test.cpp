// Variants that set variables for the measured program, such as a preloaded allocator.
#include "program/breakage.hpp"

namespace flagcost::test {
namespace {

// Adds its mode and the size of its environment to the file `seen`. Its cost is $COST, or 100.
constexpr std::string_view reporter = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern char** environ;
int report(void) {
  size_t count = 0, bytes = 0;
  for (; environ[count]; ++count) bytes += strlen(environ[count]);
  char path[4096];
  snprintf(path, sizeof path, "%s/seen", getenv("SANDBOX"));
  FILE* log = fopen(path, "a");
  fprintf(log, "%s|%zu %zu\n", getenv("MODE") ? getenv("MODE") : "plain", count, bytes);
  fclose(log);
  if (getenv("HUNGRY")) memset(malloc(40 << 20), 1, 40 << 20);
  printf("cost: %s\n", getenv("COST") ? getenv("COST") : "100");
  return fflush(stdout);
}
int main(void) { return report(); }
)";

constexpr const char* cost_metric = R"(--metric 'cost:ms:lower:cost: (\d+)' )";

class Reporter : public Sandbox {
public:
  explicit Reporter(const std::string& name = "home") : Sandbox(name) {
    write("app/app.c", reporter);
  }
};

void check_cost(const Reply& reply, const std::string& variant, double slowdown) {
  INFO(reply.cell(variant).dump());
  CHECK(reply.cell(variant).value("slowdown", 0.0) == Approx(slowdown));
}

} // namespace

TEST_CASE("a variant's variables reach the program alone, and need no build of their own") {
  const Reporter box;
  const Reply reply =
      box.project(cost_metric + std::string(R"(--method alternate --layouts 1 -o r.db )"
                                            R"(-v 'long=COST=150 MODE="a \$b é" HUNGRY=1' )"
                                            R"(-v short=MODE=x)"),
                  R"(echo >>"$SANDBOX/built"; cc app.c -o app)",
                  R"(echo "${MODE-none}" >>"$SANDBOX/shell"; nice -n 0 ./app | cat)")
          .exits(0);
  check_cost(reply, "long", 1.5);
  CHECK(reply.cell("short").at("verdict") != "identical");
  CHECK(lines(read_file(box / "built")).size() == 1);
  CHECK(distinct(lines(read_file(box / "shell"))) == Strings{"none"});
  CHECK(reply.json().at("variants").at(1).at("env") ==
        Json{{"COST", "150"}, {"MODE", "a $b é"}, {"HUNGRY", "1"}});

  std::map<std::string, std::string> last_sizes;
  for (const std::string& line : lines(read_file(box / "seen"))) {
    last_sizes[split(line, '|').front()] = split(line, '|').back();
  }
  const std::string size = last_sizes["plain"];
  CHECK(last_sizes ==
        std::map<std::string, std::string>{{"plain", size}, {"a $b é", size}, {"x", size}});

  const std::string brief = box.sh("flagcost report r.db --format brief | tr -s '\\n ' ' '").out;
  CHECK(brief.find("peak memory") == brief.rfind("peak memory"));
  CHECK_THAT(brief, Contains("and its peak memory is"));
}

TEST_CASE("variables reach a server but not its client, and a program that loads the build") {
  const Reporter box;
  box.write("all.toml",
            R"([variant.slow]
env.COST = "200"

[workload.served]
source = "app"
build = "cc app.c -o app"
server.start = '"$BUILD/app" >answer; touch up; exec sleep 100'
server.ready = 'test -e up'
run = '"$BUILD/app" | grep -q 100; cat answer'
metrics = [{ name = "cost", pattern = 'cost: (\d+)', unit = "ms", better = "lower" }]

[workload.module]
source = "app"
build = "cc -shared -fPIC app.c -o module.so"
run = '/usr/bin/python3 -c "import ctypes; ctypes.CDLL(\"$BUILD/module.so\").report();"'
metrics = [{ name = "cost", pattern = 'cost: (\d+)', unit = "ms", better = "lower" }]
)");
  const std::string workload = GENERATE("served", "module");
  check_cost(box.run("--recipes all.toml -v baseline -v slow -w " + workload).exits(0), "slow", 2);
}

TEST_CASE("a preloaded library must be seen to load, and an allocator must be the one in use") {
  const Reporter box("a b");
  box.write("cost.c", "#include <stdlib.h>\n__attribute__((constructor)) static void start(void) "
                      R"({ setenv("COST", "300", 1); })");
  box.sh("cc -shared -fPIC cost.c -o 'my lib.so'").exits(0);
  const Reply reply =
      box.project(cost_metric + std::string(R"(-v 'own=LD_PRELOAD="./my lib.so"' )"
                                            "-v typo=LD_PRELOAD=libabsent.so -v scudo "
                                            "-v scudo+stack-all -v scudo+malloc-check"))
          .exits(3);
  check_cost(reply, "own", 3);
  check_cost(reply, "scudo", 1);
  CHECK(reply.cell("scudo+stack-all").at("audit") == "full");
  check_failed(reply.cell("typo"), "not-applied", "did not load libabsent.so");
  check_failed(reply.cell("scudo+malloc-check"), "not-applied", "both define malloc");

  check_failed(box.project("-v scudo", "cc -static app.c -o app").exits(3).cell("scudo"),
               "not-applied", "linked statically");
  box.write("app/own.c", "void* __libc_malloc(unsigned long size);\n"
                         "void* malloc(unsigned long size) { return __libc_malloc(size); }");
  box.write("app/idle.c", "int main(void) { return 0; }");
  check_failed(box.project("-v scudo", "cc idle.c own.c -o app").exits(3).cell("scudo"),
               "not-applied", "has its own allocator");
}

TEST_CASE("variables that cannot have their effect give no number") {
  const Sandbox box;
  check_failed(box.project("-v scudo", "cc app.c -o app", "./app; env -i /bin/sh -c ./app")
                   .exits(3)
                   .cell("scudo"),
               "not-applied", "did not reach every start");
  check_failed(box.project("-v old=MALLOC_CHECK_=3").exits(3).cell("old"), "not-applied",
               "use malloc-check");
  CHECK_THAT(box.project("-v mine=CFLAGS=-O3").exits(2).err, Contains("CFLAGS is for builds"));
}

TEST_CASE("a variant whose library is missing names its package, and clashing sums are refused") {
  const Reporter box;
  box.write("v.toml", R"([variant]
absent = { env.LD_PRELOAD = "/nowhere/lib*.so", packages = ["libabsent1"] }
one = { env.MODE = "1" }
two = { env.MODE = "2" }
)");
  check_failed(box.project("--recipes v.toml -v absent").exits(3).cell("absent"), "unsupported",
               "apt-get install libabsent1");
  CHECK_THAT(box.project("--recipes v.toml -v one+two").exits(2).err,
             Contains("MODE=2 would replace MODE=1"));
  box.write("v.toml", "[variant.bad]\nenv.'A B' = 'x'\n");
  CHECK_THAT(box.project("--recipes v.toml -v bad").exits(2).err,
             Contains("v.toml:2") && Contains("cannot be set"));
}

TEST_CASE("an ablation takes variables apart") {
  const Reporter box;
  const Json parts = box.project(cost_metric + std::string("--ablate 'set=COST=200 MODE=x -DTAG'"))
                         .exits(0)
                         .json()
                         .at("ablation")
                         .at("parts");
  std::map<std::string, long> alone;
  for (const Json& part : parts) {
    alone[part.at("name")] = std::lround(part.at("alone").at("slowdown").get<double>());
  }
  CHECK(alone == std::map<std::string, long>{{"COST", 2}, {"MODE", 1}, {"-DTAG", 1}});
}

TEST_CASE("a test that only an allocator's checks fail is blamed on it, with its line") {
  const Sandbox box;
  box.write("bugs/t.c", R"(#include <stdlib.h>
int main(void) {
  char* volatile text = malloc(10);
  text[10] = ~text[10];
  free(text);
  return 0;
}
)");
  const Json variant = test_bugs(box, "cc t.c -o t", "./t", "-v malloc-check+stack-strong")
                           .exits(1)
                           .json()
                           .at("variants")
                           .at("malloc-check+stack-strong");
  CHECK(failures_in(variant) == Strings{"./t malloc-check t.c:5"});
}

} // namespace flagcost::test
