# shellcheck shell=sh
# The build step of --deb: builds source/ by its own rules, and unpacks the packages into root/.

# The user's own settings would add flags that no table shows.
for name in $(env | sed -n 's/^\(DEB_[A-Z_]*\)=.*/\1/p'); do
  unset "$name"
done
export XDG_CONFIG_HOME="$BUILD/no-settings" # in place of ~/.config/dpkg
# Symbols change no code, and let the audit name functions.
export DEB_BUILD_OPTIONS="parallel=$JOBS nostrip noautodbgsym"
# Unless it is told, dpkg-source applies the patches again if the first one still fits. It also takes
# off those that it has applied, after which the files would not have the lines of the programs.
set --
if [ -f source/debian/patches/series ]; then
  set -- --source-option=--no-unapply-patches
  [ "$FLAGCOST_PATCHED" = no ] || set -- "$@" --source-option=--no-preparation
fi

# The tests get a script of their own, so that their failure is not one of the build. Of dh's
# commands, one add-on leaves out the tests, and another all else. Rules without dh must build again.
uses_dh=$(grep -Es '^[[:space:]]+([^#]*[[:space:]+])?dh[[:space:]]' source/debian/rules || true)
if [ "$TESTS" = yes ]; then
  addons=dh/Debian/Debhelper/Sequence
  mkdir -p $addons
  echo 'remove_command("dh_auto_test"); 1;' >$addons/without_tests.pm
  cat >$addons/only_tests.pm <<'END'
my @commands = map { s{.*/}{}r } map { glob("\"$_\"/dh_*") } split(/:/, $ENV{PATH});
remove_command($_) for grep { $_ ne "dh_auto_test" } @commands;
1;
END
  cat >tests-of-debian-rules <<END
#!/bin/sh -e
unset \$(env | sed -n 's/^\\(DEB_[A-Z_]*\\)=.*/\\1/p') DEB_BUILD_OPTIONS
export XDG_CONFIG_HOME="\$BUILD/no-settings" DEB_BUILD_OPTIONS="parallel=\$JOBS nostrip noautodbgsym"
cd source
END
  if [ -n "$uses_dh" ]; then
    cat >>tests-of-debian-rules <<'END'
rm -f debian/debhelper-build-stamp debian/*.debhelper.log
PERL5LIB=$BUILD/dh DH_EXTRA_ADDONS=only_tests dpkg-buildpackage --no-pre-clean --rules-target=build-arch
END
  elif grep -qs 'nocheck\|include.*cdbs' source/debian/rules; then
    echo "dpkg-buildpackage --build=any --no-sign $*" >>tests-of-debian-rules
  fi
  chmod +x tests-of-debian-rules
fi
if [ "$TESTS" = yes ] && [ -n "$uses_dh" ]; then
  export PERL5LIB="$BUILD/dh" DH_EXTRA_ADDONS=without_tests
else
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
