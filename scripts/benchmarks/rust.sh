# shellcheck shell=bash
# Rust and allocators: the audits of real programs under the variants, and the verdicts on a placebo.
# The parts are `table`, `std`, `mixed`, `allocators` (15 min together) and `placebo` (10 min).
# Usage: [CACHE=DIR] [STUDIES=10] scripts/bench rust [PART]...

install_packages "${rust_packages[@]}" librust-cc-dev
export PATH=/usr/bin:$PATH # Debian's rustc, whose library has its source
three=(-v baseline -v overflow-checks -v stack-strong -v retpoline --install)

# shellcheck disable=SC2016
cells_with_audits='
  def counts: to_entries | map("\(.key) \(.value.verdict) \(.value.protected)/\(.value.total)") | join(", ");
  .workloads[0].builds as $builds | .rows[] | "\(.workload) \(.metric)" as $row | .cells | del(.baseline) | to_entries[] |
  $builds[.key] as $build | [
    "\($row) under \(.key): \(.value.slowdown | two)x ±\(.value | reach | two)%",
    ($build | (.program_mitigations // .mitigations) | select(length > 0) | "own code: \(counts)"),
    ($build.libraries[]? | "rebuilt \(.name): \(.mitigations | counts)"),
    ($build.other_libraries["Rust\u0027s std"] // empty | "shipped std: \(counts)"),
    "peak memory \($build.memory_growth.slowdown | two)x"] | join("; ")'

show() { measure "$@" | jq -r "$statistics$cells_with_audits"; }

table() { show -w hexyl "${three[@]}"; }
std() { show -w hexyl "${three[@]}" --rebuild std; }

# Debian's lz4, compiled by a crate's build script, packs what a program in Rust has formatted.
mixed() {
  mkdir -p "$work/crate/src" "$work/crate/.cargo"
  printf '[package]\nname = "packer"\nversion = "0.0.0"\n[build-dependencies]\ncc = "1"\n' >"$work/crate/Cargo.toml"
  printf '[source]\ncrates-io.replace-with = "debian"\ndebian.directory = "/usr/share/cargo/registry"\n' \
    >"$work/crate/.cargo/config.toml"
  cat >"$work/crate/build.rs" <<'END'
fn main() {
    let files: [&str; 4] = ["lib/lz4.c", "lib/lz4hc.c", "lib/lz4frame.c", "lib/xxhash.c"];
    cc::Build::new().files(files).compile("lz4");
}
END
  cat >"$work/crate/src/main.rs" <<'END'
extern "C" {
    fn LZ4F_compressFrame(to: *mut u8, room: usize, from: *const u8, size: usize, options: usize) -> usize;
}
fn main() {
    let mut total: usize = 0;
    for round in 0..40u64 {
        let text: String = (0..20000u64).map(|n| format!("{} {:x}\n", n + round, n * n)).collect();
        let mut packed: Vec<u8> = vec![0; 2 * text.len()];
        total += unsafe { LZ4F_compressFrame(packed.as_mut_ptr(), packed.len(), text.as_ptr(), text.len(), 0) };
    }
    println!("{}", total);
}
END
  cat >"$work/mixed.toml" <<'END'
[workload.packer]
source = { debian = "lz4" }
build = 'cp -r "$RECIPE_FOLDER/crate/." . && cargo build --release --offline'
run = '"$BUILD/target/release/packer"'
END
  show -w "$work/mixed.toml" "${three[@]}"
  show -w "$work/mixed.toml" "${three[@]}" --rebuild std
}

allocators() {
  local workload
  for workload in lua redis; do
    show -w "$workload" -v baseline -v scudo -v malloc-check --install
    grep -E '^[0-9]+ builds?:' "$work/log"
  done
}

# The placebo is that of `scripts/bench placebo`: a function that is never called, in four sizes.
placebo() {
  local bytes workload variants=(-v baseline)
  : >"$work/placebo.rs"
  for bytes in 16 40 88 200; do
    cat >>"$work/placebo.rs" <<END
#[cfg(placebo_$bytes)] #[used] static NEVER_CALLED: fn() = || unsafe { std::arch::asm!(".fill $bytes, 1, 0x90") };
END
    echo "__attribute__((used)) static void never_called(void) { __asm__(\".fill $bytes, 1, 0x90\"); }" >"$work/$bytes.h"
    variants+=(-v "placebo-$bytes=-include $work/$bytes.h --cfg placebo_$bytes")
  done
  sed "s|\$RECIPE_FOLDER|$root/recipes/workloads|; s|^cargo build|cat '$work/placebo.rs' >>src/bin/hexyl.rs; &|" \
    "$root/recipes/workloads/hexyl.toml" >"$work/hexyl.toml"
  for _ in $(seq "${STUDIES:-10}"); do
    for workload in hexyl lua; do
      measure --recipes "$work/hexyl.toml" -w "$workload" "${variants[@]}" --install --max-time 20s \
        >"$kept/placebo-$workload-$(now).json"
    done
  done
  jq -rs "$statistics"'group_by(.rows[0].workload)[] | .[0].rows[0].workload as $name | [.[].rows[].cells | del(.baseline)[]] |
    "\($name): called slower or faster: \(share(.verdict | IN("slower", "faster")))" +
    "; identical: \(share(.verdict == "identical")); RMS error \(map(.slowdown | log * 100 | . * .) | mean | sqrt | two)%" +
    "; median reach \(map(reach) | median | two)%"' "$kept"/placebo-*.json
}

(($# > 0)) || set -- table std mixed allocators placebo
for part in "$@"; do
  "$part"
done
