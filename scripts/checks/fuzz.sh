# shellcheck shell=bash
# Fuzzes the audit with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: scripts/check fuzz [READER] [SECONDS [LIBFUZZER OPTION]...]
# READER is binaries (the default), containers, images, loader-caches or policies.
# The corpus and any input that fails are kept in build/fuzz/.

cd "$root"
install_packages "${run_packages[@]}" lld-19 libclang-rt-19-dev llvm-19 g++-aarch64-linux-gnu \
  cpio zip zstd bzip2 xz-utils lz4 lzip ncompress p7zip genisoimage

reader=binaries
if [[ ${1:-} == [a-z]* ]]; then
  reader=$1
  shift
fi
seconds=${1:-300}
folder=build/fuzz
programs=tests/audit/programs
corpus=$root/$folder/corpus/$reader

seed_binaries() {
  local small=('-Wl,-z,noseparate-code' '-Wl,-z,max-page-size=16') to=$corpus
  gcc -O2 -g1 "${small[@]}" -mindirect-branch=thunk-inline $programs/probe.c -o "$to/pie"
  gcc -O2 -s -no-pie "${small[@]}" -fcf-protection $programs/probe.c -o "$to/fixed"
  gcc -O2 -gdwarf-4 -g1 -gz -shared -fPIC "${small[@]}" -Wl,-z,pack-relative-relocs \
    $programs/probe.c -o "$to/shared"
  clang++-19 -O2 -g1 -mretpoline -fuse-ld=lld -Wl,-z,retpolineplt $programs/shapes.cc -o "$to/cxx"
  clang-19 -O2 -g1 -mlvi-hardening -c $programs/probe.c -o "$to/object.o"
  gcc -O2 -g1 -mindirect-branch=thunk-extern -c $programs/probe.c -o "$to/a-member-with-a-long-name.o"
  aarch64-linux-gnu-gcc -O2 -g1 "${small[@]}" -mbranch-protection=standard -mharden-sls=all \
    -fstack-protector-strong $programs/probe.c -o "$to/aarch64"
  aarch64-linux-gnu-gcc -O0 -c $programs/probe.c -o "$to/aarch64.o"
  clang++-19 --target=aarch64-linux-gnu -O2 -s -fuse-ld=lld $programs/shapes.cc -o "$to/aarch64-cxx"
  echo '__attribute__((section(".modinfo"))) char license;' | cat - $programs/probe.c |
    gcc -O2 -xc -fno-pic -mcmodel=kernel -mfunction-return=thunk-extern -c - -o "$to/module"
  gcc -c $programs/thunks.S -o "$to/thunks.o"
  ar rcs "$to/archive.a" "$to/a-member-with-a-long-name.o" "$to/thunks.o"
}

# Makes the containers that the tests use, and enters their folder.
enter_containers() {
  rm -rf "$folder/seeds"
  mkdir "$folder/seeds"
  cd "$folder/seeds"
  echo 'void _start(void) {}' | gcc -xc - -s -nostdlib -static -Wl,-z,noseparate-code -o good
  cp good last
  sh "$root/$programs/make-containers"
}

seed_containers() (
  enter_containers
  cp kinds/* "$corpus"
  printf '#!/bin/sh\nexit\n' | cat - kinds/tar-gzip kinds/zip >"$corpus/script"
  cat good kinds/cpio-newc kinds/tar-zstd >"$corpus/program"
)

# The target cuts its input into the files of an image. The layers are cpio, which has no checksums.
seed_images() (
  enter_containers
  mkdir -p upper/d && touch upper/.wh.good upper/d/.wh..wh..opq && ln -s d upper/link
  {
    printf '%s\n--\n' '[{"RepoTags": ["a:1"], "Layers": ["blobs/sha256/b", "blobs/sha256/c"]}]' \
      '{"manifests": [{"digest": "sha256:a", "platform": {"architecture": "amd64"}}]}' \
      '{"layers": [{"mediaType": "tar", "digest": "sha256:b"}, {"mediaType": "tar", "digest": "sha256:c"}]}'
    cat kinds/cpio-newc
    printf '\n--\n'
    cd upper && find . | cpio -o --quiet -H newc
  } >"$corpus/image"
)

seed_loader_caches() {
  local system=$folder/seeds/root format
  mkdir -p "$system"/{etc,lib/glibc-hwcaps/x86-64-v3}
  gcc -shared -fPIC -Wl,-soname,libp.so.1 $programs/probe.c -o "$system/lib/libp.so.1"
  cp "$system/lib/libp.so.1" "$system/lib/glibc-hwcaps/x86-64-v3"
  touch "$system/etc/ld.so.conf"
  for format in old compat new; do
    PATH=$PATH:/sbin ldconfig -r "$system" -c $format
    cp "$system/etc/ld.so.cache" "$corpus/$format"
  done
}

seed_policies() {
  cp $programs/policy.toml "$corpus"
}

build_target() {
  local flags=(-std=c++20 -O1 -g1 '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all
    -fno-sanitize=vptr -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations -Idriver
    -DTOML_HEADER_ONLY=0 -DTOML_SHARED_LIB=1
    "-DFLAGCOST_"{VERSION,HELPER_DIR,DATA_DIR}'=""' -idirafter "$(llvm-config-19 --includedir)")
  local libraries
  read -ra libraries < <(llvm-config-19 --link-static --ldflags --libs debuginfodwarf demangle \
    object x86desc x86disassembler x86info | xargs)
  # One unit compiles several times as fast as its files one by one.
  find driver/audit/{binary,inventory,mitigations} driver/audit/policy/{enforcer,policy}.cpp \
    driver/base/{support,recipe} driver/base/host/speculation.cpp driver/build/source/archive.cpp \
    tests/audit/fuzz     -name '*.cpp' | sort | sed 's|.*|#include "../../&"|' >"$folder/unit.cpp"
  clang++-19 "${flags[@]}" "$folder/unit.cpp" "${libraries[@]}" -lfmt -lutf8proc -larchive -llz4 -llzma \
    -lcrypto -lz -lzstd -lpcre2-8 -ltomlplusplus -fuse-ld=lld -Wl,--gc-sections -o "$folder/fuzzer"
}

seed=seed_${reader//-/_}
if ! declare -F "$seed" >/dev/null; then
  echo "There is no reader '$reader'; choose binaries, containers, images, loader-caches or policies." >&2
  exit 2
fi
mkdir -p "$corpus"
"$seed"
if [[ ! -x $folder/fuzzer || -n $(find driver tests/audit/fuzz scripts/checks/fuzz.sh -newer "$folder/fuzzer") ]]; then
  build_target
fi
# libarchive reserves the up to 4 GB that a damaged cpio header claims for a name, but never uses it.
FUZZED_READER=$reader "$folder/fuzzer" -max_total_time="$seconds" -timeout=10 -rss_limit_mb=2048 \
  -malloc_limit_mb=8192 \
  -print_final_stats=1 -artifact_prefix="$folder/" "${@:2}" "$corpus"
