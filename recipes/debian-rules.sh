# shellcheck shell=sh
# The build step of --deb: builds source/ by its own rules, and unpacks the packages into root/.

# The user's own settings would add flags that no table shows.
for name in $(env | sed -n 's/^\(DEB_[A-Z_]*\)=.*/\1/p'); do
  unset "$name"
done
export XDG_CONFIG_HOME="$BUILD/no-settings" # in place of ~/.config/dpkg
# Symbols change no code, and let the audit name functions.
export DEB_BUILD_OPTIONS="parallel=$JOBS nostrip noautodbgsym"
if [ "$TESTS" = no ]; then
  export DEB_BUILD_OPTIONS="$DEB_BUILD_OPTIONS nocheck" \
    DEB_BUILD_PROFILES="nocheck ${FLAGCOST_PROFILES:-}"
fi

cd source || exit
if [ ! -f debian/rules ]; then
  echo "error: the source has no debian/rules; measure it with --src instead"
  exit 1
fi
if ! command -v dpkg-buildpackage >/dev/null; then
  echo "error: it needs: sudo apt-get install build-essential fakeroot"
  exit 1
fi
if ! unmet=$(dpkg-checkbuilddeps -B 2>&1); then
  # Of each unmet dependency: the first choice, without version or architecture.
  names=$(echo "$unmet" | sed -E -n '/Unmet build dependencies/I{s/.*dependencies: //
    s/ \([^)]*\)//g; s/ \| [^ ]+//g; s/:(native|any)//g; s/debhelper-compat/debhelper/; p}')
  echo "error: ${names:+it needs: sudo apt-get install }${names:-$unmet}"
  exit 1
fi
if [ "$(id -u)" != 0 ] && ! command -v fakeroot >/dev/null &&
  ! grep -qi '^Rules-Requires-Root: *no' debian/control; then
  echo "error: it needs: sudo apt-get install fakeroot"
  exit 1
fi
# Unless it is told, dpkg-source applies the patches again if the first one still fits.
set --
if [ "$FLAGCOST_PATCHED" = yes ] && [ -f debian/patches/series ]; then
  set -- --source-option=--no-preparation
fi
dpkg-buildpackage --build=any --no-sign "$@"

cd .. || exit
for package in ./*.deb; do
  dpkg-deb --extract "$package" root
done
# An absolute link would lead to the installed copy.
find root -type l -lname '/*' -exec sh -c '
  for link; do
    target=root$(readlink "$link")
    if [ -e "$target" ]; then ln -sfnr "$target" "$link"; fi
  done' sh {} +

# Benchmarks and tests are often built but not packaged. Such a program can be called by its name
# too, unless another program has that name.
mkdir -p root/unpackaged/bin
find source -type f -perm -u+x ! -name '*.so' ! -name '*.so.*' ! -path 'source/debian/*' \
  ! -path '*/CMakeFiles/*' ! -path '*/meson-private/*' -printf '%p\n' >root/unpackaged/all
find root ! -type d -printf '%f\n' >root/unpackaged/taken
while IFS= read -r file; do
  name=${file##*/}
  if [ "$(head -c 4 "$file" | tr -dc ELF)" != ELF ] || command -v "$name" >/dev/null ||
    grep -qxF -- "$name" root/unpackaged/taken; then
    continue
  fi
  link=root/unpackaged/bin/$name
  if [ ! -e "$link" ]; then
    ln -s "../../../$file" "$link"
  else
    rm "$link"
    cat >"$link" <<'END'
#!/bin/sh
echo "error: the build has several programs ${0##*/}; call one by its path below \$BUILD/source" >&2
exit 1
END
    chmod +x "$link"
  fi
done <root/unpackaged/all
rm root/unpackaged/all root/unpackaged/taken
