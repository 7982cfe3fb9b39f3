#!/usr/bin/env bash
# Tries the packages in a fresh Debian, as an ordinary user: first the archive, while there is no
# Qt, and then the .deb. Needs root.
#
#   packaging/try_install.sh [FOLDER]   leaves the pictures and screenshots in FOLDER
set -euo pipefail

if [[ -z ${IN_OWN_NAMESPACE:-} ]]; then
  IN_OWN_NAMESPACE=1 exec unshare --mount --pid --fork --kill-child "${BASH_SOURCE[0]}" "$@"
fi
root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
source "$root/packaging/setup.sh"
packages=$root/build/packages
kept=${1:-$packages/trial}
install_packages debootstrap

system=$(mktemp -d /var/tmp/overpaint-trial.XXXXXX)
trap 'umount -q "$system/proc" || true; rm -rf --one-file-system "$system"' EXIT
chmod 755 "$system"
read -r mirror suite < <(apt-get indextargets --format '$(REPO_URI) $(CODENAME)' \
  'Label: Debian' 'Created-By: Packages' | sort | sed -n 1p)
debootstrap --variant=minbase "$suite" "$system" "$mirror" >/dev/null
cp -L /etc/hosts /etc/resolv.conf "$system/etc/"
mount -t proc proc "$system/proc"
cp "$packages"/overpaint_*.deb "$packages"/overpaint-[0-9]*.tar.zst "$system/tmp/"

as_root() { chroot "$system" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh -ec "$1"; }
as_user() { chroot --userspec=1000:1000 "$system" env -i PATH=/usr/bin HOME=/home/artist sh -ec "cd; $1"; }
install="apt-get install -qq --no-install-recommends"
as_root "useradd -m artist; $install xvfb xauth xdotool x11-apps zstd fonts-dejavu-core fontconfig-config >/dev/null"

cat >"$system/tmp/press-generate" <<'END'
"$1/overpaint-studio" &
window=$(timeout 60 xdotool search --sync --onlyvisible --name '^Overpaint$')
for _ in $(seq 30); do
  xdotool windowfocus "$window" key ctrl+Return
  sleep 4
  [ -z "$(find Pictures -name '*.png' 2>/dev/null)" ] || break
done
xwd -root -out "$2.xwd"
xdotool key ctrl+q
wait $!
cp "$(find Pictures -name '*.png' | sed -n 1p)" "$2-studio.png"
END

# Takes the programs' folder, and a name for the results.
try() {
  as_user "$1/overpaint --version
    $1/overpaint generate --prompt 'snowy mountains, at night' --seed 1 --output $2.png 2>$2.log
    xvfb-run -s '-screen 0 1400x760x24' sh -e /tmp/press-generate $1 $2
    rm -r Pictures .config .local"
  echo "The $2 made a picture from the command line and from the studio."
}

as_root '! find /usr -name "libQt*" -o -name "python*" -type f -executable | grep .'
as_user "mkdir 'my programs'; tar -xf /tmp/overpaint-*.tar.zst -C 'my programs'; ln -s my\ programs/*/bin bin"
try /home/artist/bin archive

as_root "$install /tmp/overpaint_*.deb >/dev/null"
try /usr/bin deb
as_root 'apt-get purge -qq overpaint >/dev/null; ! find /usr /etc /opt -iname "*overpaint*" | grep .'
echo "The .deb left nothing behind."
mkdir -p "$kept"
cp "$system"/home/artist/*.{png,xwd} "$kept/"
