# shellcheck shell=bash
# Proves the installation in a minimal Debian, as an ordinary user with sudo. Needs root.
# Usage: scripts/check install SUITE FOLDER [STEP]...     (such as: bookworm /var/tmp/check)
#   run   scripts/run in a clone of the committed tree
#   test  scripts/test there
#   deb   scripts/package there; then the .deb's default study in another minimal Debian
#   tar   scripts/package tar there; then a study and the manual's CI job in a minimal Debian without
#         LLVM. TARBALL names one to take instead. actionlint must be on PATH.
# Without steps it does all four. MIRROR replaces the first archive in apt's sources, and
# RUN_OPTIONS are added to the studies.

suite=${1:?name a Debian suite}
folder=$(realpath -m "${2:?name a folder to work in}")
shift 2
(($# > 0)) || set -- run test deb tar
install_packages debootstrap git yq
# shellcheck disable=SC2016 # apt expands it
mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}

# inside SYSTEM USER COMMAND. The mounts end with the command. The system is made the root of its
# namespace, since a mere chroot may not make user namespaces, as some tests do.
inside() {
  # shellcheck disable=SC2016 # the inner shell's arguments
  unshare --mount sh -ec 'mount --bind "$1" "$1"; cd "$1"
    for place in proc sys dev; do mount --rbind /$place $place; done
    pivot_root . mnt; umount -l mnt
    exec env -i PATH=/usr/sbin:/usr/bin runuser -l "$2" -c "$3"' sh "$folder/$1" "$2" "$3"
}

make_system() {
  [[ ! -d $folder/$1/home/user ]] || return 0
  debootstrap --variant=minbase --include=sudo,ca-certificates "$suite" "$folder/$1" "$mirror" >&2
  cp /etc/hosts "$folder/$1/etc"
  { apt-config dump | grep -i '^Acquire::.*proxy' || true; } >"$folder/$1/etc/apt/apt.conf.d/proxy"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$folder/$1/usr/sbin/policy-rc.d" # start no service
  inside "$1" root 'useradd -m user && echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user'
}

in_clone() {
  local checkout=$folder/clone/home/user/flagcost
  make_system clone
  [[ -d $checkout ]] || git clone -q "file://$root" "$checkout"
  git -c safe.directory="$checkout" -C "$checkout" pull -q
  inside clone root 'chown -R user /home/user'
  inside clone user "cd flagcost && $1"
}

apt_install='sudo apt-get update -qq && sudo DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends'

# example PAGE LANGUAGE: prints the manual's example.
example() { sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/{//!p}" "$root/docs/$1.md"; }

# Runs the commands of the manual's job as a hosted runner would, on a project with a last release.
run_ci_job() {
  local project=$folder/tar/home/user/project
  example ship yaml >"$work/job.yml"
  actionlint "$work/job.yml"
  rm -rf "$project" && mkdir "$project"
  example measure c >"$project/app.c"
  # shellcheck disable=SC2016 # make expands them
  printf 'CFLAGS = -O2 -idirafter /tmp/flagcost/include\napp:\ninstall: app\n\tinstall -D app $(DESTDIR)/bin/app\n' >"$project/Makefile"
  {
    cat <<'END'
mkdir -p /tmp/flagcost && tar -xf /tmp/flagcost.tar.xz -C /tmp/flagcost --strip-components 1
make install DESTDIR=old && tar -czf /tmp/release.tar.gz -C old .
/tmp/flagcost/bin/flagcost audit old --policy debian --write-baseline accepted.toml
rm -r old app
export TARBALL=file:///tmp/flagcost.tar.xz RELEASE=file:///tmp/release.tar.gz RUNNER_TEMP=$(mktemp -d)
export GITHUB_PATH=$RUNNER_TEMP/path GITHUB_STEP_SUMMARY=$RUNNER_TEMP/summary
END
    # shellcheck disable=SC2016 # the job's shell expands it
    yq -r '.jobs[].steps[].run // empty | . + "\nPATH=$(<\"$GITHUB_PATH\"):$PATH"' "$work/job.yml"
    cat <<'END'
cat "$GITHUB_STEP_SUMMARY"
grep -q '"runs"' audit.sarif
if dpkg -l | grep llvm; then exit 1; fi
END
    echo "flagcost run -w coremark-like -w x264-like ${RUN_OPTIONS:-}"
  } >"$folder/tar/tmp/job.sh"
  inside tar user 'sudo chown -R user project && cd project && bash -eo pipefail /tmp/job.sh'
}

for step in "$@"; do
  case $step in
  run) in_clone "scripts/run ${RUN_OPTIONS:-}" ;;
  test) in_clone scripts/test ;;
  deb)
    package=$(in_clone scripts/package)
    make_system deb
    cp "$folder/clone$package" "$folder/deb/tmp/flagcost.deb"
    inside deb user "$apt_install /tmp/flagcost.deb >&2 && flagcost run ${RUN_OPTIONS:-}"
    ;;
  tar)
    package=${TARBALL:-$folder/clone$(in_clone 'scripts/package tar')}
    make_system tar
    cp "$package" "$folder/tar/tmp/flagcost.tar.xz"
    inside tar user "$apt_install g++ make curl xz-utils >&2"
    run_ci_job
    ;;
  *) echo "There is no step '$step'; there are run, test, deb and tar." >&2 && exit 2 ;;
  esac
done
