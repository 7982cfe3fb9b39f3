#!/usr/bin/env bash
# Tries the packages of build/packages in fresh Debian systems, as an ordinary user. Needs root.
#
#   packaging/release/try_install.sh [--over OLD.deb] [SUITE...]
#
# The suites are bullseye, bookworm and trixie unless others are named. With --over, the .deb is
# also installed over an older one, where that installs. Pictures are left in build/packages/trial.
set -euo pipefail

if [[ -z ${IN_OWN_NAMESPACE:-} ]]; then
  IN_OWN_NAMESPACE=1 exec unshare --mount --pid --fork --kill-child "${BASH_SOURCE[0]}" "$@"
fi
root=$(realpath "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../..")
source "$root/packaging/setup.sh"
source "$root/packaging/release/setup.sh"
packages=$root/build/packages
old_package=
if [[ ${1:-} == --over ]]; then
  old_package=$2
  shift 2
fi
(($#)) || set -- bullseye bookworm trixie
install_packages debootstrap

systems=$(mktemp -d /var/tmp/overpaint-trial.XXXXXX)
trap 'umount -q "$systems"/*/{proc,dev/shm} || true; rm -rf --one-file-system "$systems"' EXIT

as_root() { chroot "$system" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive sh -ec "$1"; }
as_user() { chroot --userspec=1000:1000 "$system" env -i PATH=/usr/bin:/bin HOME=/home/artist LANG=C.UTF-8 sh -ec "cd; $1"; }
apt_install() {
  as_root "apt-get install -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io $* \
    >/tmp/apt.log 2>&1 || { cat /tmp/apt.log; exit 1; }"
}
forget_the_users_files() { as_user 'rm -rf Pictures .config .local .cache'; }

make_system() {
  debootstrap --variant=minbase "$suite" "$system" "$(debian_mirror)" >/dev/null
  cp -L /etc/hosts /etc/resolv.conf "$system/etc/"
  mount -t proc proc "$system/proc"
  mount -t tmpfs shm "$system/dev/shm"
  cp "$packages"/overpaint{[-_],-headless-}[0-9]* "$root/packaging/release/press_generate.sh" "$system/tmp/"
  as_root 'useradd -m artist'
  apt_install zstd
}

# usage: paint_on_command_line FOLDER NAME
paint_on_command_line() {
  as_user "$1/overpaint generate --prompt 'snowy mountains, at night' --seed 1 --output $2.png 2>$2.log"
  echo "$suite: the $2 paints on the command line."
}

# usage: paint_in_studio FOLDER NAME x11|wayland
paint_in_studio() {
  as_user "xvfb-run -a -s '-screen 0 1500x900x24' sh -e /tmp/press_generate.sh $1 $2-$3 $3 ||
    { tail $2-$3*.log; exit 1; }"
  echo "$suite: the $2 paints in the studio, $(<"$system/home/artist/$2-$3.platform")."
}

paint_everywhere() {
  paint_on_command_line "$1" "$2"
  paint_in_studio "$1" "$2" x11
  forget_the_users_files
  paint_in_studio "$1" "$2" wayland
  forget_the_users_files
}

require_nothing_left() {
  as_root '! find /usr /etc /opt -iname "*overpaint*" | grep .'
  echo "$suite: removing the $1 leaves nothing."
}

try_archive_without_desktop() {
  as_user "mkdir server; for each in /tmp/overpaint-*.tar.zst; do tar -xf \$each -C server; done"
  paint_on_command_line 'server/*/bin' headless-archive
  as_user 'rm -r server'
}

# This comes before any desktop is installed, so that a missing dependency shows.
try_deb_dependencies() {
  apt_install '/tmp/overpaint_*.deb'
  as_root 'export LD_LIBRARY_PATH=/usr/lib/overpaint/lib
    ! ldd /usr/bin/overpaint* $(find /usr/lib/overpaint/lib -name "*.so*") | grep "not found"'
}

try_deb() {
  paint_everywhere /usr/bin deb
  as_root 'apt-get purge -qq overpaint >/dev/null 2>&1'
  require_nothing_left deb
}

try_archive() {
  as_root '! find /usr -name "libQt*" | grep .'
  as_user "mkdir 'my programs'; tar -xf /tmp/overpaint-[0-9]*.tar.zst -C 'my programs'; ln -s my\ programs/*/bin bin"
  paint_everywhere /home/artist/bin archive
  as_user "rm -r bin 'my programs'"
}

# Debian's rpm knows nothing of the installed libraries, so the .rpm's dependencies go untried.
try_rpm() {
  as_root 'rpm --install --nodeps /tmp/overpaint-*.rpm'
  paint_everywhere /usr/bin rpm
  as_root 'rpm --erase overpaint'
  require_nothing_left rpm
}

try_upgrade() {
  cp "$old_package" "$system/tmp/old.deb"
  if ! as_root 'apt-get install --simulate /tmp/old.deb' &>/dev/null; then
    echo "$suite: the older package does not install here, so no upgrade is tried."
    return
  fi
  apt_install /tmp/old.deb sqlite3
  paint_in_studio /usr/bin older-deb x11
  as_user 'find Pictures -type f -exec sha256sum {} + >before.sha256'
  apt_install '/tmp/overpaint_*.deb'
  paint_in_studio /usr/bin upgraded-deb x11
  as_user 'sha256sum --quiet --check before.sha256
    [ "$(sqlite3 .local/share/overpaint/gallery.sqlite "select count(*) from results")" -ge 2 ]'
  echo "$suite: the older package's pictures and gallery are kept."
}

for suite in "$@"; do
  system=$systems/$suite
  make_system
  try_archive_without_desktop
  try_deb_dependencies
  apt_install xvfb xauth xdotool x11-apps weston xwayland rpm
  try_deb
  try_archive
  try_rpm
  [[ -z $old_package ]] || try_upgrade
  mkdir -p "$packages/trial/$suite"
  cp "$system"/home/artist/*.{png,xwd,log} "$packages/trial/$suite/"
done
