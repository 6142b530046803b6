# shellcheck shell=bash
# Proves the installation in a minimal Debian, as an ordinary user with sudo. Needs root.
# Usage: scripts/check install SUITE FOLDER [STEP]...     (such as: bookworm /var/tmp/check)
#   run   scripts/run in a clone of the committed tree
#   test  scripts/test there
#   deb   scripts/package there; then the .deb's default study in another minimal Debian
# Without steps it does all three. MIRROR replaces the first archive in apt's sources, and
# RUN_OPTIONS are added to the studies.

suite=${1:?name a Debian suite}
folder=$(realpath -m "${2:?name a folder to work in}")
shift 2
(($# > 0)) || set -- run test deb
install_packages debootstrap git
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

make_system clone
checkout=$folder/clone/home/user/flagcost
[[ -d $checkout ]] || git clone -q "file://$root" "$checkout"
git -c safe.directory="$checkout" -C "$checkout" pull -q
inside clone root 'chown -R user /home/user'
for step in "$@"; do
  case $step in
  run) inside clone user "cd flagcost && scripts/run ${RUN_OPTIONS:-}" ;;
  test) inside clone user 'cd flagcost && scripts/test' ;;
  deb)
    package=$(inside clone user flagcost/scripts/package)
    make_system deb
    cp "$folder/clone$package" "$folder/deb/tmp/flagcost.deb"
    inside deb user "sudo apt-get update -qq && sudo DEBIAN_FRONTEND=noninteractive apt-get install \
      -y -qq --no-install-recommends /tmp/flagcost.deb >&2 && flagcost run ${RUN_OPTIONS:-}"
    ;;
  *) echo "There is no step '$step'; there are run, test and deb." >&2 && exit 2 ;;
  esac
done
