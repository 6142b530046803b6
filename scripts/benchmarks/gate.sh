# shellcheck shell=bash
# Takes an image of Debian's packages in C, C++, Go, Rust and assembly from its first audit to a green
# gate, and then plants ten losses in it, one at a time. Fails unless each turns the gate red.
# Usage: [KEEP=DIR] scripts/bench gate. KEEP gets the first audit's failures, to be judged by reading.

install_packages golang-go musl-tools umoci
packages=(libc6 libgcc-s1 libstdc++6 libatomic1 bzip2 cpio file libmagic1 make patch nano vim-tiny tmux socat
  netcat-openbsd haproxy memcached postgresql-client-15 sqlite3 lighttpd dnsmasq-base chrony gpgv sudo cron
  libpcre3 libonig5 libbrotli1 libnghttp2-14 libssh2-1 libidn2-0 libtiff6 libfreetype6 libflac12 libvorbis0a libaom3
  libsnappy1v5 libleveldb1d libre2-9 libargon2-1 libxxhash0 liblua5.4-0 libruby3.1 php8.2-cli unzip dumb-init
  zsh-static lib32gcc-s1 lib32readline8 hexyl b3sum zoxide lsd fq restic miller)
cd "$work" || exit
mkdir -p debs root/var/lib/dpkg/info root/opt/app
(cd debs && apt-get -qq download "${packages[@]}" 2>/dev/null)
for package in debs/*.deb; do
  name=${package##*/}
  dpkg-deb -X "$package" root | sed 's/^[.]//' >"root/var/lib/dpkg/info/${name%%_*}.list"
done

# The image's own programs. The library has one old finding: an object without canaries.
hardened=(-O2 -fPIC -fstack-protector-strong -D_FORTIFY_SOURCE=2 -I"$root/workloads" -I"$root/include")
mkdir guarded bare
(cd guarded && cc "${hardened[@]}" -c "$root"/workloads/x264-like/*.c "$root"/workloads/common/*.c -mavx2)
(cd bare && cc "${hardened[@]}" -fno-stack-protector -c "$root"/workloads/x264-like/{search,decoder}.c -mavx2)
library() { # NAME BARE_OBJECT...
  rm -rf objects root/opt/app/libvideo.so.* && cp -r guarded objects
  for object in "${@:2}"; do cp "bare/$object" objects; done
  cc -shared -s -fvisibility=hidden -Wl,--version-script=<(echo '{ global: main; local: *; };') objects/*.o -o "root/opt/app/$1"
}
program() { "${CC:-cc}" "${hardened[@]}" -s "$root"/workloads/coremark-like/*.c "$root"/workloads/common/*.c "${@:2}" -o "root/opt/app/$1"; }
# shellcheck disable=SC2120 # a planted loss passes flags
i386() { echo 'int f(void) { return 0; }' | cc -m32 -nostdlib -shared -fPIC -xc - "$@" -o root/opt/app/lib32.so; }
echo 'package main; func main() { println() }' >main.go
agent() { GOCACHE=$work/go go build -ldflags=-s "$@" -o root/opt/app/agent main.go; }
release() {
  library "libvideo.so.$1" search.o
  program app "${@:2}"
  CC=musl-gcc program static -static "${@:2}"
  i386
  agent -buildmode=pie
  rm -f root/opt/app/extra*
}
image() {
  rm -rf image && tar -C root -cf layer.tar . && umoci init --layout image && umoci new --image "image:$1" &&
    umoci raw add-layer --image "image:$1" layer.tar
}
printf '[[require]]\nvariants = ["debian"]\nmitigations = ["pie", "nx-stack", "no-textrel", "safe-rpath"]\n' >policy.toml
gate() { "$flagcost" audit "$1" --policy policy.toml --only required "${@:2}"; }

release 1.0
image 1.0
gate image --format html >"$kept/first.html" || true
gate image --format json >"$kept/first.json" || true
jq -r '"First audit: \(.files | length) files, \(.gate.failures) of \(.gate.checks) checks fail"' "$kept/first.json"
gate image --write-baseline "$kept/baseline.toml" | tail -n 2
echo "The baseline has $(wc -l <"$kept/baseline.toml") lines"
gate image --baseline "$kept/baseline.toml" | tail -n 2

release 1.1 -O3
gate root --baseline "$kept/baseline.toml" >/dev/null
echo "The next release, built with other options, passes"
cp -r root/opt/app good
missed=0
while read -r loss; do
  eval "$loss"
  status=0
  gate root --baseline "$kept/baseline.toml" >/dev/null || status=$?
  echo "exit $status: $loss"
  ((status == 1)) || missed=1
  rm -r root/opt/app && cp -r good root/opt/app
done <<'END'
library libvideo.so.1.1 search.o decoder.o
program app -fstack-protector
program app -U_FORTIFY_SOURCE
program app -no-pie
program app -Wl,-z,norelro
program app -Wl,-rpath,/tmp/lib
CC=musl-gcc program static -static -fno-stack-protector
i386 -Wl,-z,execstack
agent -buildmode=exe
program extra -fno-stack-protector
END
exit "$missed"
