#!/bin/sh
# Has Cargo compile Rust's standard library for an empty crate, and makes a sysroot of it in root/.
set -eu

target=$(rustc -vV | sed -n 's/^host: //p')
library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
if [ ! -d "$library" ]; then
  echo "error: rustc has no source of its library; install rust-src (for rustc-web, rust-web-src)," \
    "or: rustup component add rust-src" >&2
  exit 1
fi

mkdir -p empty/src
: >empty/src/lib.rs
printf '[package]\nname = "empty"\nversion = "0.0.0"\n[workspace]\n' >empty/Cargo.toml

# The audit knows the crates that the library uses by these two paths. Newer sources bring them
# along, and otherwise Cargo downloads them.
mkdir .cargo
cat >.cargo/config.toml <<END
[build]
rustflags = ["--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src=/rust/deps",
             # The shipped library has one unit for each crate too, and the bitcode that LTO needs.
             "-Ccodegen-units=1", "-Cembed-bitcode=yes", "-Cforce-unwind-tables=yes"]
END
if [ -d "$library/vendor" ]; then
  printf '[source]\ncrates-io.replace-with = "own"\nown.directory = "%s"\n' "$library/vendor" \
    >>.cargo/config.toml
fi
RUSTC_BOOTSTRAP=1 cargo build --manifest-path empty/Cargo.toml --target-dir empty/target --release \
  --target "$target" -Zbuild-std=std,panic_abort,test

mkdir -p "root/lib/rustlib/$target/lib"
find "empty/target/$target" -type f \( -name '*-*.rlib' -o -name '*-*.rmeta' \) ! -name 'libempty*' \
  -exec mv -t "root/lib/rustlib/$target/lib" {} +
rm -r empty/target
