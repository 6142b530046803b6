# shellcheck shell=bash
# Sourced by the other scripts: installs missing Debian packages and builds flagcost.
# Everything that it prints goes to standard error, which leaves standard output to the report.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
flagcost=${FLAGCOST:-$root/build/bin/flagcost}

# To build flagcost; for the built-in studies: LevelDB's source, and lld for retpoline-plt; for
# clang's profiles and LTO; to fetch and unpack the sources of other recipes; and to rebuild glibc and
# readline.
run_packages=(
  g++ make cmake ninja-build llvm-19-dev clang-19 libclang-19-dev
  zlib1g-dev libzstd-dev liblz4-dev liblzma-dev libz3-dev libboost-dev libcli11-dev
  libfmt-dev libtomlplusplus-dev nlohmann-json3-dev libsqlite3-dev libssl-dev libpugixml-dev
  pkgconf libpcre2-dev libutf8proc-dev libarchive-dev libseccomp-dev libdw-dev
  libsqlitecpp-dev dpkg-dev lld lld-19 llvm-19 libclang-rt-19-dev curl ca-certificates git
  gawk bison python3 build-essential fakeroot debhelper texinfo libncurses-dev
)

# shellcheck disable=SC2034 # for the scripts that source this one
catch2_package=$(grep -qs bookworm /etc/os-release && echo catch2 || echo libcatch2-dev)

# Debian 12's older rustc cannot build its standard library without downloads.
# shellcheck disable=SC2034 # for the scripts that source this one
if grep -qs bookworm /etc/os-release; then
  rust_packages=(rustc-web cargo-web rust-web-src)
else
  rust_packages=(rustc cargo rust-src)
fi

# Installs those of the named packages that are missing, as root or through sudo.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This system has no dpkg. Going on as if it had the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f='${db:Status-Abbrev}' "$package" 2>/dev/null) != [ih]i* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  echo "Installing missing packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root: apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  # One broken third-party archive fails the update, and may well be no obstacle to the install.
  "${as_root[@]}" apt-get update -qq >&2 || true
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2; then
    echo "The packages could not be installed; apt's reason is above." >&2
    exit 2
  fi
}

# build PRESET TESTS [TARGET]...: TESTS is ON to configure the tests too, or OFF.
build() {
  local preset=$1 tests=$2 log folder=$root/build
  shift 2
  [[ $preset == release ]] || folder+=-$preset
  if [[ ! -f $folder/build.ninja ]] ||
    { [[ $tests == ON ]] && ! grep -q '^FLAGCOST_TESTS:BOOL=ON' "$folder/CMakeCache.txt"; }; then
    echo "Building flagcost in $folder" >&2
    if ! log=$(cmake -S "$root" --preset "$preset" -DFLAGCOST_TESTS="$tests" 2>&1); then
      echo "$log" >&2
      exit 2
    fi
  fi
  cmake --build "$folder" -j "$(nproc)" --target "${@:-all}" >&2 || exit 2
}

# Writes FOLDER/compile_commands.json, with a command for each source file by itself.
configure_without_unity() {
  local log
  if ! log=$(cmake -S "$root" -B "$1" --preset release -DCMAKE_UNITY_BUILD=OFF \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON 2>&1); then
    echo "$log" >&2
    exit 2
  fi
}

# Installs what `flagcost run` needs, and the named packages, and builds the program unless FLAGCOST
# names one.
prepare_flagcost() {
  install_packages "${run_packages[@]}" "$@"
  [[ -n ${FLAGCOST:-} ]] || build release OFF man
  [[ -x $flagcost ]]
}

# script_named FOLDER NAME: prints the path of scripts/FOLDER/NAME.sh. If there is none, it lists
# those that there are, each with the first sentence of its comment, and fails.
script_named() {
  local script
  if [[ -f $root/scripts/$1/$2.sh ]]; then
    echo "$root/scripts/$1/$2.sh"
    return
  fi
  echo "Name one of these $1:" >&2
  for script in "$root/scripts/$1"/*.sh; do
    printf '  %-14s %s.\n' "$(basename "$script" .sh)" \
      "$(sed -n '2,/^$/s/^# //p' "$script" | paste -sd' ' | sed -E 's/\.( .*|$)//')" >&2
  done
  return 2
}
