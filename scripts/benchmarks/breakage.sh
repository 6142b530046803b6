# shellcheck shell=bash
# How well `flagcost test` finds the test, the flag and the line of a bug. The parts are `planted`
# (bugs in three of Debian's sources, 15 min) and `packages` (24 packages as they are, 20 min).
# Usage: [CACHE=DIR] [COMPILERS='gcc clang-19'] [SOURCES=libmd] scripts/bench breakage [PART]...

install_packages automake libtool check libcmocka-dev dh-buildinfo dh-exec
files=$cache-breakage
mkdir -p "$files"

# Each source holds all the bugs, and the file `active` says which of them runs. The bugs do no harm
# in a plain build. Each lies between two sound uses of the same check, which an optimiser may merge
# with it.
cat >"$files/planted.h" <<END
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <vector>
#endif
static volatile int zero, largest = 2147483647;
static void* volatile sink;
static const char* volatile twelve = "twelve bytes";
static int takes_int(int value) { return value; }
static int (*volatile of_int)(int) = takes_int;
static int (*volatile of_long)(long) = (int (*)(long))takes_int;
static int is_planted(const char* kind) {
  static char active[32];
  FILE* file = active[0] ? NULL : fopen("$files/active", "r");
  if (file) { if (fscanf(file, "%31s", active) < 1) abort(); fclose(file); }
  if (strncmp(active, "reach-", 6) == 0 && strcmp(active + 6, kind) == 0) _Exit(42);
  return strcmp(active, kind) == 0;
}
static const char* plug_in(const char* name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s.so", getenv("BUILD"), name);
  return path;
}
END
kinds=(fortify canary ubsan dlopen symbol kcfi assertion)
declare -A bugs=(
  [fortify]='char* a = (char*)malloc(32 + zero); char* b = (char*)malloc(12 + zero);
sink = strcpy(a, twelve);
sink = strcpy(b, twelve); /* bug */
sink = strcpy(a, twelve); free(a); free(b);'
  # A blind overflow would do harm in a plain build too, so this one goes straight for the canary.
  [canary]='char line[24]; volatile long* word = (long*)line; long canary; sink = line;
#ifdef __SSP_STRONG__
__asm__("mov %%fs:0x28, %0" : "=r"(canary)); word = (long*)sink;
while (*word != canary) ++word;
*word = 0; /* bug */
#endif'
  [ubsan]='zero = largest - zero; zero = 0;
zero = largest + (zero + 1); /* bug */
zero = 0; zero = zero + zero;'
  [dlopen]='if (!dlopen(plug_in("sound"), RTLD_NOW)) exit(1); /* bug */'
  [symbol]='if (!dlopen(plug_in("lazy"), RTLD_LAZY)) exit(1); /* bug */'
  [kcfi]='zero = of_int(0);
zero = of_long(0); /* bug */
zero = of_int(0);'
  [assertion]='std::vector<int> list(1); list.reserve(8);
list[zero] = 1; sink = list.data();
list[zero + 2] = 1; sink = list.data(); /* bug */
list[zero] = 1; sink = list.data();')
declare -A variants=([fortify]=openssf [canary]=openssf [ubsan]=ubsan-trap [dlopen]=openssf
  [symbol]=openssf~nodlopen [kcfi]=kcfi [assertion]=openssf)
declare -A flags=([fortify]=fortify-3 [canary]=stack-strong [ubsan]=ubsan-overflow [dlopen]='-Wl,-z,nodlopen'
  [symbol]=full-relro [kcfi]=kcfi [assertion]=glibcxx-assertions)

# The function that gets each kind, as FILE:NAME. Only C++ has the last kind.
declare -A places=(
  [cjson]='cJSON.c:cJSON_Minify cJSON.c:cJSON_AddRawToObject cJSON.c:cJSON_Compare cJSON.c:cJSON_PrintBuffered
    cJSON.c:cJSON_CreateStringReference cJSON.c:cJSON_ReplaceItemViaPointer'
  [libmd]='src/md2.c:MD2Update src/md4.c:MD4Pad src/md5.c:MD5Final src/rmd160.c:RMD160Init src/sha1.c:SHA1Update
    src/sha2.c:SHA512Init'
  [double-conversion]='double-conversion/bignum.cc:AssignHexString double-conversion/double-to-string.cc:ToExponential
    double-conversion/fixed-dtoa.cc:FastFixedDtoa double-conversion/strtod.cc:Strtof
    double-conversion/double-to-string.cc:ToPrecision double-conversion/fast-dtoa.cc:FastDtoa
    double-conversion/bignum-dtoa.cc:BignumDtoa')
# Debian's own flags have canaries already, so these are the projects' own builds.
# shellcheck disable=SC2016 # flagcost's shell expands them
declare -A builds=(
  [cjson]='cmake -B o -G Ninja -DCMAKE_C_FLAGS=-O2 -DENABLE_CUSTOM_COMPILER_FLAGS=OFF && ninja -C o'
  [libmd]='./configure --disable-static && make -j "$JOBS"'
  [double-conversion]='cmake -B o -G Ninja -DCMAKE_CXX_FLAGS=-O2 -DBUILD_TESTING=ON && ninja -C o')
declare -A tests=([cjson]='ctest --test-dir o' [libmd]='make check' [double-conversion]='ctest --test-dir o')
plug_ins='cc -shared -fPIC sound.c -o sound.so && cc -shared -fPIC lazy.c -o lazy.so'

# Leaves the source of a package, with its bugs, in $files/PACKAGE, and a plain build beside it.
plant() {
  local source=$files/$1 place index=0
  printf '[workload.w]\nsource = { debian = "%s" }\nbuild = "cp -r . %s"\nrun = "true"\n' "$1" "$source" >"$work/w.toml"
  measure -w "$work/w.toml" -v baseline >/dev/null 2>&1 || true
  cp "$files/planted.h" "$source"
  echo 'int sound;' >"$source/sound.c"
  echo 'void absent(void); void never_called(void) { absent(); }' >"$source/lazy.c"
  for place in ${places[$1]}; do
    local kind=${kinds[index++]} file=$source/${place%:*}
    BUG="if (is_planted(\"$kind\")) {"$'\n'"${bugs[$kind]/bug/bug: $kind}"$'\n}' awk -v name="${place#*:}" '
      NR == 1 && !/planted.h/ { print "#include \"'"$source"'/planted.h\"" } { print }
      !found && $0 ~ "^([A-Za-z].*[ :*])?" name "[(]" && !/;$/ { found = 1 }
      found == 1 && /[{]$/ { print ENVIRON["BUG"]; found = 2 }' "$file" >"$work/planted"
    cat "$work/planted" >"$file"
  done
  [[ ! -f $source/configure.ac ]] || (cd "$source" && autoreconf -fi >/dev/null 2>&1)
  cp -a "$source" "$source-plain"
  (cd "$source-plain" && JOBS=2 sh -ec "${builds[$1]}") >/dev/null 2>&1
}

# The tests that reach a bug, found without flagcost.
right_tests() {
  echo "reach-$2" >"$files/active"
  { env -C "$files/$1-plain" sh -c "${tests[$1]}" 2>&1 || true; } |
    sed -En 's/^FAIL: (\S+)$/\1/p; s/.*Test +#[0-9]+: (\S+) .*\*\*\*Failed.*/\1/p' | sort -u | jq -Rsc 'split("\n")[:-1]'
}

# check PACKAGE COMPILER KIND VARIANT...: the JSON report.
check() {
  echo "$3" >"$files/active"
  rm -f "$work/result.db"
  local names=("${@:4}")
  "$flagcost" test --src "$files/$1" --build "$plug_ins && ${builds[$1]}" --test-command "${tests[$1]}" --cc "$2" \
    "${names[@]/#/-v}" --cache "$cache" -o "$work/result.db" --format json 2>"$work/log" || (($? == 1)) || cat "$work/log" >&2
}

# A canary is checked when its function returns, so there the function counts as the line.
planted() {
  local package compiler kind place index
  for package in ${SOURCES:-cjson libmd double-conversion}; do
    [[ -d $files/$package-plain ]] || plant "$package"
    for compiler in ${COMPILERS:-gcc clang-19}; do
      check "$package" "$compiler" none openssf ubsan-trap |
        jq -c --arg name "$package $compiler" '{name: $name, unchanged: ([.variants[].status] | unique == ["ok"])}'
      index=0
      for place in ${places[$package]}; do
        kind=${kinds[index++]}
        # cJSON itself fails under kCFI, as it calls the C library's malloc through a pointer.
        [[ $kind != kcfi || ($compiler == clang* && $package != cjson) ]] || continue
        local line right
        line=$(grep -n "bug: $kind" "$files/$package/${place%:*}" | cut -d: -f1)
        right=$(right_tests "$package" "$kind")
        check "$package" "$compiler" "$kind" "${variants[$kind]}" | jq -c --arg name "$package $compiler $kind" \
          --arg variant "${variants[$kind]}" --arg flag "${flags[$kind]}" --arg file "${place%:*}" \
          --arg function "${place#*:}" --argjson line "$line" --argjson right "$right" '.variants[$variant] | {
            name: $name, variant: $variant, extra_builds, found: (.failures | map("\(.file):\(.line)") | unique),
            test: ($right != [] and (.failures | map(.test) | unique) == $right),
            flag: ((.failures | map(.parts) | unique) == [[$flag]]),
            line: (.failures != [] and all(.failures[]; .file == $file and
              if .check == "canary" then .function | endswith($function) else .line == $line end))}'
      done
    done
  done | tee "$kept/planted.json" >&2
  jq -rs "$statistics"'map(select(.variant)) as $bugs |
    "The right tests: \($bugs | share(.test)); the right flag: \($bugs | share(.flag)) (targets: all)",
    "The right line: \($bugs | share(.line)) (target: 90%)",
    "Without a bug, no blame: \(map(select(.variant | not)) | share(.unchanged)) (target: all)",
    ($bugs | map(select(.variant | startswith("openssf")).extra_builds) |
      "Extra builds under openssf: \(median) in the median, \(max) at most (target: 2)")' "$kept/planted.json"
  "$flagcost" run --src "$root/workloads/calibration" --build 'cc -O2 calibration.c' --run ./a.out --ablate openssf \
    --runs 1 --layouts 1 --cache "$cache" -o "$work/ablation.db" --format json 2>/dev/null |
    jq -r '"--ablate openssf makes \(.variants | length - 2) builds beside the set and the baseline"'
}

packages() {
  "$flagcost" test -v openssf -v ubsan-trap --cache "$cache" -o "$work/packages.db" \
    --deb argon2,cjson,cmark,cmocka,double-conversion,ed,fribidi,gperf,http-parser,jansson,jbigkit,libb2 \
    --deb libcbor,libconfig,libltc,libmd,libmspack,libogg,libpipeline,libyaml,lzip,lzo2,popt,tinyxml2 || true
}

(($# > 0)) || set -- planted packages
for part in "$@"; do
  "$part"
done
