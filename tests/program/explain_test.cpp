#include "base/support/shell_words.hpp"
#include "program/explain.hpp"

namespace flagcost::test {
namespace {

void plant(const Sandbox& box) {
  box.write("app/planted.cc", read_file(source_root() / "tests/program/programs/planted.cc"));
  box.write("app/other.cc", "extern unsigned (*volatile either)(unsigned);\nunsigned "
                            "thrice(unsigned);\nvoid switch_over() { either = thrice; }\n");
}

Reply measure_planted(const Sandbox& box, const std::string& hot, const std::string& more = "") {
  return box
      .project("-v retpoline " + more, "c++ -O2 -fno-devirtualize planted.cc other.cc -o app",
               "./app " + hot)
      .exits(0);
}

void check_planted_lines(const std::string& compiler) {
  const Sandbox box;
  plant(box);
  // The comment on the hot line, its kind, and a part of the advice that is due.
  for (const auto& [hot, kind, advice] :
       {std::tuple<std::string, std::string, std::string>{"virtual-call", "virtual-call",
                                                          "Square::area"},
        {"overridden", "virtual-call", ""},
        {"function-pointer", "function-pointer", "only ever given twice"},
        {"two-targets", "function-pointer", ""},
        {"tail-call", "function-pointer", ""},
        {"second-tail-call", "function-pointer", ""},
        {"std-function", "std-function", ""},
        {"switch", "switch", "Spectre v2"},
        {"computed-goto", "computed-goto", ""}}) {
    if (hot == "computed-goto" && compiler != "gcc") {
      continue; // under retpolines clang turns it into one comparison, which costs nothing
    }
    measure_planted(box, hot, fmt::format("--cc {} -o {}.db", compiler, hot));
    const Json found = explained(box, hot + ".db");
    if (!was_sampled(found)) {
      return;
    }
    INFO(hot << ": " << found.dump(2));
    const Json site = costliest_site(found);
    CHECK(site.at("file") == "planted.cc");
    CHECK_THAT(site.at("text"), Catch::EndsWith("// " + hot));
    CHECK(site.at("kind") == kind);
    CHECK((advice.empty() ? site.at("advice").is_null()
                          : contains(site.at("advice").dump(), advice)));
    double whole = 0;
    for (const auto& function : found.at("functions")) {
      const double share = function.at("share");
      whole += share;
      double parts = function.at("unattributed");
      for (const auto& one : function.at("sites")) {
        parts += one.at("share").get<double>();
        CHECK(std::abs(one.at("share").get<double>()) <= std::abs(share) + 1e-9);
      }
      CHECK(parts == Approx(share).margin(1e-9));
      CHECK_THAT(function.at("name"), !Contains("indirect_thunk") && !Contains("llvm_retpoline"));
    }
    CHECK(whole == Approx(1));
  }
}

} // namespace

TEST_CASE("the planted line ranks first under gcc") {
  check_planted_lines("gcc");
}

TEST_CASE("the planted line ranks first under clang") {
  check_planted_lines("clang-19");
}

TEST_CASE("an interpreter's dispatch gets the wait that shows in its cases", "[alone]") {
  const Sandbox box;
  std::string cases;
  std::string labels;
  for (int code = 0; code < 16; ++code) {
    cases += fmt::format("op{0}: cells[{0}] += cells[at & 15] ^ {0}; NEXT;\n", code);
    labels += fmt::format("&&op{}, ", code);
  }
  box.write("app/app.c", fmt::format(R"(volatile long cells[16];
#define NEXT if (++at == 20000000) return 0; goto *table[at & 15]
int main(void) {{
static void* volatile table[] = {{{}}};
long at = 0;
{}}})",
                                     labels, cases));
  box.project("-v retpoline -o r.db").exits(0);
  const Json found = explained(box, "r.db");
  if (!was_sampled(found)) {
    return;
  }
  INFO(found.dump(2));
  CHECK(costliest_site(found).at("kind") == "computed-goto");
  CHECK(costliest_site(found).at("share") > 0.6);
  CHECK_THAT(found.at("notes").dump(), !Contains("--ablate"));
}

TEST_CASE("a cost that lies on no line is said to, and only a set is told to be taken apart",
          "[alone]") {
  const Sandbox box;
  box.write("app/app.c", R"(volatile int cell;
int main(void) {
  for (int i = 0; i < 2000000; ++i) cell = cell + cell;
})");
  box.project("-v lvi-load -v lvi-load+stack-strong -o r.db").exits(0);
  if (const Json found = explained(box, "r.db", "lvi-load"); was_sampled(found)) {
    CHECK_THAT(found.at("notes").dump(), Contains("No line explains") && !Contains("--ablate"));
    CHECK_THAT(explained(box, "r.db", "lvi-load+stack-strong").at("notes").dump(),
               Contains("--ablate lvi-load+stack-strong"));
  }
}

TEST_CASE("explain rebuilds from the file alone, and its findings reach the page") {
  const Sandbox box;
  plant(box);
  measure_planted(box, "function-pointer", "-v retpoline-lfence -v same=-DUNUSED -o r.db");
  box.sh("flagcost cache --cache cache --prune").exits(0);
  CHECK_THAT(box.sh("cd / && flagcost explain \"$SANDBOX/r.db\" -v retpoline-lfence --max-time 1s")
                 .exits(0)
                 .out,
             Contains("planted.cc:") && Contains("| sum = only(sum);") &&
                 !Contains("byte for byte"));
  CHECK_THAT(box.sh("flagcost report r.db --format html").exits(0).out,
             Contains("Where the time went") && Contains("only(sum)"));

  CHECK_THAT(box.sh("flagcost explain r.db -v same").exits(2).err, Contains("identical"));
  CHECK_THAT(box.sh("flagcost explain r.db -v baseline").exits(2).err, Contains("is a baseline"));
  CHECK_THAT(box.sh("flagcost explain r.db -v retpolin").exits(2).err, Contains("did you mean"));
  box.write("app/new.h", "");
  CHECK_THAT(box.sh("flagcost explain r.db -v retpoline --cache empty").exits(2).err,
             Contains("has changed"));
}

TEST_CASE("time in a library and behind the PLT is shown as that", "[alone]") {
  const Sandbox box;
  box.write("app/app.c", R"(#include <stdlib.h>
int main(void) {
  long sum = 0;
  for (int i = 0; i < 4000000; ++i) sum += labs(i);
  return sum == 0;
})");
  box.project("-v retpoline-plt -o r.db", "cc -O2 -fno-builtin app.c -o app").exits(0);
  const Json found = explained(box, "r.db", "retpoline-plt");
  if (was_sampled(found)) {
    const Json site = of_kind(of_kind(found.at("functions"), "main").at("sites"), "plt-call");
    CHECK(site.at("line") == 4);
    CHECK(site.at("detail") == "labs");
    CHECK_THAT(site.at("advice"), Contains("statically"));
    CHECK(of_kind(found.at("functions"), "[libc.so.6]").at("kind") == "library");
  }
}

TEST_CASE("without sampling the static part remains, with unprotected sites and failed files") {
  const Sandbox box;
  box.write("app/app.c", R"(int nested(int (*f)(void));
static int zero(void) { return 0; }
int (*volatile pointer)(void) = zero;
__attribute__((noinline, indirect_branch("keep"))) int kept(void) { return pointer() + 1; }
void by_hand(void) { __asm__ volatile("call *%0" : : "r"(pointer) : "rax"); }
__attribute__((naked)) void bare(void) { __asm__("jmp *%rdi"); }
int main(void) { return kept() + pointer() + nested(pointer) - 2; })");
  box.write("app/gnu.c", "int nested(int (*f)(void)) {\n  int inner(void) { return f(); }\n  "
                         "return inner() + 1;\n}\n");
  box.write("forbid.c", R"(#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char** argv) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
                                BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EACCES), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {4, rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execvp(argv[1], argv + 1);
})");
  box.project("-v retpoline -o r.db",
              "cc -O2 -fconserve-stack -Wlogical-op -Werror app.c gnu.c -o app")
      .exits(0);
  const Json found =
      box.sh("cc forbid.c -o forbid && ./forbid flagcost explain r.db -v retpoline --format json")
          .exits(0)
          .json();
  CHECK(found.at("sampled") == false);
  CHECK_THAT(found.at("notes").dump(),
             Contains("Sampling is forbidden") && Contains("perf_event_paranoid"));
  CHECK(of_kind(found.at("functions"), "\"main\"").at("share").is_null());
  CHECK(of_kind(found.at("functions"), "\"main\"").at("sites").at(0).at("kind") ==
        "function-pointer");
  CHECK(of_kind(found.at("unprotected"), "keep").at("line") == 4);
  CHECK(of_kind(found.at("unprotected"), "inline-asm").at("line") == 5);
  CHECK(of_kind(found.at("unprotected"), "naked").at("kind") == "opt-out");
  CHECK(found.at("files_parsed") == 1);
  CHECK_THAT(found.at("files_failed").at(0), Catch::StartsWith("gnu.c: "));
}

TEST_CASE("two local classes of one name are two implementations") {
  const Sandbox box;
  const std::string shared = R"(struct Step { virtual int next(int) = 0; };
namespace { struct Impl : Step { int next(int n) override { return n + STEP; } } own; }
)";
  box.write("app/b.cc", "#define STEP 2\n" + shared + "Step* other() { return &own; }");
  box.write("app/a.cc", "#define STEP 1\n" + shared + R"(Step* other();
int main(int count, char**) {
  Step* volatile step = count > 5 ? other() : &own;
  for (int i = 0; i < 3000000; ++i) count = step->next(count);
  return count == 0;
})");
  box.project("-v retpoline -o r.db", "c++ -O2 -fno-devirtualize a.cc b.cc -o app").exits(0);
  const Json found = explained(box, "r.db");
  if (was_sampled(found)) {
    CHECK(of_kind(found.at("functions").at(0).at("sites"), "virtual-call").at("advice").is_null());
  }
}

TEST_CASE("a flag that leaves calls alone gets no advice on them") {
  const Sandbox box;
  plant(box);
  measure_planted(box, "function-pointer", "-v return-thunk -o r.db");
  const Json found = explained(box, "r.db", "return-thunk");
  if (was_sampled(found)) {
    CHECK(found.at("functions").size() > 1);
    CHECK_THAT(found.dump(), !Contains("directly"));
  }
}

TEST_CASE("a pointer that may have other targets gets no advice") {
  // What stands beside `table.slot = one`, and whether `one` is still certain.
  const auto [more, certain] = GENERATE(
      table<std::string, bool>({{"table.slot = 0; set(one); set(&one);", true},
                                {"set(two);", false},
                                {"\n#if __GNUC__ >= 5\nset(two);\n#endif\n", false},
                                {"struct Table other = {1, two}; table = other;", false},
                                {"Step* alias = &table.slot; *alias = two;", false},
                                {"void (*volatile setter)(Step) = set; setter(two);", false},
                                {"table.slot = count > 9 ? one : two;", false}}));
  INFO(more);
  const Sandbox box;
  box.write("app/app.c", R"(typedef int (*Step)(int);
__attribute__((noinline)) int one(int n) { return n + 1; }
int two(int n) { return n + 2; }
struct Table { int size; Step volatile slot; } table;
static void set(Step step) { table.slot = step; }
int main(int count, char** words) {
  table.slot = one;
  if (count > 5) { )" + more +
                             R"( }
  for (int i = 0; i < 3000000; ++i) count = table.slot(count);
  return count == 0;
})");
  box.project("-v retpoline -o r.db", "cc -O2 -w app.c -o app").exits(0);
  const Json found = explained(box, "r.db");
  if (was_sampled(found)) {
    CHECK(found.at("functions").at(0).at("sites").at(0).at("advice").is_string() == certain);
  }
}

} // namespace flagcost::test
