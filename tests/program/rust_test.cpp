// Projects in Rust, alone and beside C, with the rustc and the Cargo on PATH.
#include "program/breakage.hpp"

namespace flagcost::test {
namespace {

// `sum` overflows on line 5 if the program gets an argument.
constexpr std::string_view rust_program = R"(#[inline(never)]
pub fn sum(numbers: &[u8], weigh: &dyn Fn(u8) -> u8) -> u8 {
    let mut all: u8 = 0;
    for number in numbers {
        all += weigh(*number);
    }
    all
}
fn main() {
    let count = std::env::args().count() as u8;
    let numbers = [count * 50; 4];
    let weights: [&dyn Fn(u8) -> u8; 2] = [&|x| x, &|x| x + 1];
    println!("{}", sum(&numbers, weights[count as usize % 2]));
}
#[test]
fn small() { assert_eq!(sum(&[1, 2], &|x| x), 3); }
#[test]
fn large() { assert_eq!(sum(&[200, 57], &|x| x), 1); }
)";

constexpr const char* cargo_build = "cargo build --release --offline";
constexpr const char* cargo_program = "target/release/app";

class Crate : public Sandbox {
public:
  explicit Crate(const std::string& more = "") {
    fs::remove(*this / "app/app.c");
    write("app/Cargo.toml",
          "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n" + more);
    write("app/src/main.rs", rust_program);
  }

  Reply measure(const std::string& options, const std::string& run = cargo_program) const {
    return project(options, cargo_build, run);
  }
};

bool is_rust_before(int minor) {
  return std::stoi(split(must_run("/", "rustc -V"), '.').at(1)) < minor;
}

void check_full(const Reply& reply, const Strings& variants) {
  for (const std::string& variant : variants) {
    INFO(build_of(reply, variant).dump());
    CHECK(reply.cell(variant).at("status") == "ok");
    CHECK(reply.cell(variant).value("audit", Json()) == "full");
  }
}

} // namespace

TEST_CASE("a crate gets the built-in variants in rustc's spelling") {
  const Crate box;
  const Strings variants{"overflow-checks", "stack-strong", "retpoline",     "retpoline-lfence",
                         "return-thunk",    "cet",          "frame-pointers"};
  const Reply reply =
      box.measure("-o r.db -v fortify-3 -v 'typo=-Zno-such-option' -v " + join(variants, " -v "))
          .exits(3);
  check_full(reply, variants);
  CHECK(reply.cell("retpoline").at("layouts") == 2);
  check_failed(reply.cell("fortify-3"), "not-applied", "no flags for rustc");
  check_failed(reply.cell("typo"), "unsupported", "has no option -Zno-such-option");

  const Json build = build_of(reply, "retpoline");
  CHECK_THAT(build.at("rustc"), Contains("rustc 1."));
  CHECK(build.at("other_libraries").at("Rust's std").at("retpoline").at("verdict") != "full");
  CHECK_THAT(box.sh("flagcost report r.db --format markdown").out,
             Contains("-Zcf-protection=full (unstable)") && !Contains("checks=yes (unstable)"));
}

TEST_CASE("the project's own flags stay, and the tools of its build get none") {
  const Crate box("[dependencies]\nmacros.path = 'macros'\n"
                  "[build-dependencies]\nhelper.path = 'helper'\n");
  const std::string unmarked = R"(#[cfg(marked)] compile_error!("it got the flags");)";
  const std::string package = "[package]\nversion = '0.1.0'\nname = ";
  box.write("app/.cargo/config.toml", "[build]\nrustflags = ['--cfg', 'own']\n");
  box.write("app/build.rs", unmarked + "fn main() {}");
  box.write("app/helper/Cargo.toml", package + "'helper'\n");
  box.write("app/helper/src/lib.rs", unmarked);
  box.write("app/macros/Cargo.toml", package + "'macros'\n[lib]\nproc-macro = true\n");
  box.write("app/macros/src/lib.rs", unmarked);
  box.write("app/src/main.rs", R"(#[cfg(not(own))] compile_error!("its own flags are gone");
fn main() { println!("cost: {}", if cfg!(marked) { 200 } else { 100 }); }
)");
  // What an earlier build has left must not be taken for a variant's.
  box.sh(std::string("cd app && ") + cargo_build).exits(0);
  const auto measure = [&](const std::string& run) {
    return box.sh(fmt::format(
        R"(RUSTFLAGS=-Cbad CARGO_TARGET_DIR="$SANDBOX/shared" flagcost run --cache cache --runs 2 )"
        R"(--format json --src app --build '{}' --run '{}' -v baseline -v 'marked=--cfg marked' )"
        R"(--metric 'cost:ms:lower:cost: (\d+)')",
        cargo_build, run));
  };
  CHECK(measure(cargo_program).exits(0).cell("marked").at("slowdown") == Approx(2));
  CHECK_THAT(measure(cargo_program).exits(0).err, Contains("2 from the cache"));
  CHECK_FALSE(fs::exists(box / "shared"));
}

TEST_CASE("variants never share a folder that Cargo's configuration names") {
  const Crate box;
  const std::string shared = (box / "shared").string();
  const auto configure = [&](const std::string& key) {
    box.write("app/.cargo/config.toml", fmt::format("[build]\n{} = '{}'\n", key, shared));
  };
  SECTION("for the crates") {
    configure("build-dir");
    CHECK(box.measure("-v overflow-checks").exits(0).cell("overflow-checks").at("verdict") !=
          "identical");
    CHECK(box.sh("find shared -name 'app*'").out.empty());
  }
  SECTION("for the programs") {
    configure("target-dir");
    check_failed(box.measure("-v overflow-checks", shared + "/release/app").cell("baseline"),
                 is_rust_before(91) ? "build-failed" : "not-applied",
                 is_rust_before(91) ? "would mix" : "wrote too");
  }
  SECTION("for both, as before Cargo 1.91") {
    configure("target-dir");
    const std::string build = std::string("env -u CARGO_BUILD_BUILD_DIR ") + cargo_build;
    check_failed(box.project("-v overflow-checks", build, cargo_program).cell("baseline"),
                 "build-failed", "add --target-dir target");
    CHECK_FALSE(fs::exists(box / "shared/release/app"));
  }
}

TEST_CASE("under LTO and stripping, the audit is of the crate's own code") {
  const Crate box("[profile.release]\nlto = true\nstrip = true\npanic = 'abort'\n");
  const Reply reply = box.measure("-v stack-strong -v pie").exits(0);
  // An older library's names do not tell its code from the crate's.
  CHECK(reply.cell("stack-strong").at("audit") == (is_rust_before(91) ? "partial" : "full"));
  check_full(reply, {"pie"});
  CHECK(reply.cell("pie").at("verdict") == "identical");
}

// One unoptimised build keeps this short.
TEST_CASE("a program is linked with the standard library that --rebuild std has made") {
  if (const fs::path sysroot(trim(must_run("/", "/usr/bin/rustc --print sysroot")));
      !fs::exists(sysroot / "lib/rustlib/src/rust/library/vendor")) {
    skip("this rustc's library would have to download its crates");
    return;
  }
  const Crate box;
  const Reply reply = box.sh(fmt::format(
      "PATH=/usr/bin:$PATH flagcost run --cache cache --runs 1 --format json --rebuild std "
      "--src app --build '{}' --run {} -v 'quick=-Copt-level=0 -Zretpoline'",
      cargo_build, cargo_program));
  const Json library = build_of(reply.exits(0), "quick").at("libraries").at(0);
  CHECK(library.at("mitigations").at("retpoline").at("verdict") == "full");
}

TEST_CASE("a rebuilt standard library without any crate fails, and the shipped one is not used") {
  const Crate box;
  box.write("std.toml", "[library.std]\nsource = 'app'\nbuild = 'mkdir root'\n");
  check_failed(box.measure("-v retpoline --recipes std.toml --rebuild std").cell("retpoline"),
               "build-failed", "left no crate");
}

TEST_CASE("a preloaded allocator counts for Rust, unless the crate has its own") {
  const Crate box;
  CHECK(box.measure("-v scudo").exits(0).cell("scudo").at("status") == "ok");
  box.write("app/src/main.rs", std::string(rust_program) + R"(use std::alloc::*;
struct Pages;
extern "C" { fn sbrk(size: usize) -> *mut u8; }
unsafe impl GlobalAlloc for Pages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 { sbrk((layout.size() | 4095) + 1) }
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}
#[global_allocator] static OWN: Pages = Pages;
)");
  check_failed(box.measure("-v scudo").exits(3).cell("scudo"), "not-applied", "its own allocator");
}

TEST_CASE("a run through Cargo gets no number") {
  const Reply reply = Crate().measure("-v overflow-checks", "cargo run --release --offline");
  check_failed(reply.exits(3).cell("overflow-checks"), "not-applied", "the run starts Cargo");
}

TEST_CASE("one variant hardens both halves of a mixed project, whatever builds it") {
  const Sandbox box;
  box.write("app/part.rs", R"(#[no_mangle]
pub extern "C" fn in_rust(count: i32, then: extern "C" fn(*const i32) -> i32) -> i32 {
    let numbers = [count + 1; 8];
    then(numbers.as_ptr()) + count
}
)");
  box.write("app/app.c", R"(#include <stdio.h>
int in_rust(int count, int (*then)(const int*));
static int second(const int* numbers) { return numbers[1]; }
static int (*volatile call)(int, int (*)(const int*)) = in_rust;
int main(int count, char** words) {
  char line[32];
  snprintf(line, sizeof line, "%d", call(count, second));
  return puts(line) < 0 || !words;
}
)");
  box.write("app/Makefile", "app: app.c libpart.a\n\t$(CC) -O2 $^ -o $@\n"
                            "libpart.a: part.rs\n\trustc -O --crate-type staticlib $<\n");
  box.write("app/meson.build",
            "project('app', 'c', 'rust', default_options: 'buildtype=release')\n"
            "part = static_library('part', 'part.rs', rust_crate_type: 'staticlib')\n"
            "executable('app', 'app.c', link_with: part)\n");
  const std::string build = GENERATE("make", "meson setup o && ninja -C o && mv o/app .");
  const Reply reply =
      box.project("-v overflow-checks -v retpoline -v stack-strong+fortify-2", build).exits(0);
  check_full(reply, {"overflow-checks", "retpoline", "stack-strong+fortify-2"});
  CHECK(build_of(reply, "retpoline").at("mitigations").at("retpoline").at("protected") == 2);
  CHECK_THAT(reply.json().at("notes").dump(),
             Contains("rustc has no flags for fortify-2, which leaves out the code in Rust (the "
                      "crate part)") &&
                 !Contains("did not get the flags"));
}

TEST_CASE("flags for rustc alone are not-applied to a project in C") {
  check_failed(Sandbox().project("-v overflow-checks").exits(3).cell("overflow-checks"),
               "not-applied", "compiles no Rust");
}

TEST_CASE("a panic gets its flag and its line, in a test and in a run") {
  const Crate box;
  const Json variants =
      test_with(box, fmt::format("--src app --build '{}' --test-command 'cargo test --release "
                                 "--offline' -v stack-strong+overflow-checks -v retpoline",
                                 cargo_build))
          .exits(1)
          .json()
          .at("variants");
  CHECK(variants.at("retpoline").at("status") == "ok");
  const Json& variant = variants.at("stack-strong+overflow-checks");
  CHECK(variant.at("harness") == "libtest");
  REQUIRE(failures_in(variant) == Strings{"large overflow-checks src/main.rs:5"});
  CHECK(variant.at("failures").at(0).at("check") == "panic");

  const Reply reply =
      box.measure("-v overflow-checks", cargo_program + std::string(" much")).exits(3);
  check_failed(reply.cell("overflow-checks"), "run-failed", "attempt to add with overflow");
  CHECK(build_of(reply, "overflow-checks").at("failures").at(0).at("line") == 5);
}

TEST_CASE("explain names the function and the line of Rust that pay", "[alone]") {
  const Crate box;
  box.write("app/src/main.rs", replace_all(std::string(rust_program), "[count * 50; 4]",
                                           "vec![count - 1; 8_000_000]"));
  box.write("app/src/main.rs", replace_all(read_file(box / "app/src/main.rs"), "x + 1", "x * 3"));
  box.measure("-v retpoline -o r.db").exits(0);
  const Json functions = box.sh("flagcost explain r.db -v retpoline --max-time 2s --format json")
                             .exits(0)
                             .json()
                             .at("functions");
  INFO(functions.dump());
  CHECK_THAT(functions.at(0).at("name"), Contains("app::sum"));
  CHECK(functions.at(0).at("sites").at(0).at("file") == "src/main.rs");
  CHECK(functions.at(0).at("sites").at(0).at("line") == 5);
}

TEST_CASE("each of Criterion's benchmarks is a row, and init finds them") {
  const Crate box("[dev-dependencies]\ncriterion = '*'\n[[bench]]\nname = 'my-speed'\n"
                  "harness = false\n[profile.bench.package.'*']\nopt-level = 0\ndebug = false\n");
  box.write("app/.cargo/config.toml", "[source]\ncrates-io.replace-with = 'debian'\n"
                                      "debian.directory = '/usr/share/cargo/registry'\n");
  box.write("app/benches/my-speed.rs", R"(use criterion::*;
fn spin(count: u64) { for i in 0..count { unsafe { std::ptr::read_volatile(&i) }; } }
fn all(suite: &mut Criterion) {
    let slow = if std::env::var("SLOW").is_ok() { 5 } else { 1 };
    suite.bench_function("a+(b) c", |timer| timer.iter(|| spin(100_000 * slow)));
    suite.bench_function("skipped", |_| panic!("the filter was lost"));
}
criterion_group!(benches, all);
criterion_main!(benches);
)");
  box.sh("flagcost init app --cache cache").exits(0);
  const std::string recipe = read_file(box / "app/flagcost.toml");
  REQUIRE_THAT(recipe, Contains("cargo bench --no-run") && Contains("A suite (criterion)"));
  box.write("app/flagcost.toml",
            replace_all(recipe, "run = 'cargo bench'", "run = 'cargo bench --bench my-speed b'"));
  const Reply reply = box.run("app/flagcost.toml -v baseline -v slow=SLOW=1").exits(0);
  REQUIRE(reply.json().at("rows").size() == 1);
  CHECK(reply.json().at("rows").at(0).at("metric") == "a+(b) c");
  CHECK(reply.cell("slow").at("slowdown").get<double>() > 2);
}

} // namespace flagcost::test
