# On a system without apt, ./dev installs no packages, but says which it cannot find.

# How each of Debian's packages shows itself: as a program, a pkg-config module or a header.
declare -gA sign_of=(
  [g++]="program g++" [cmake]="program cmake" [ninja-build]="program ninja" [ccache]="program ccache"
  [python3-pip]="program pip3" [python3-venv]="program python3" [unzip]="program unzip"
  [pkgconf]="program pkg-config" [git]="program git"
  [qt6-base-dev]="module Qt6Widgets" [qt6-svg-dev]="module Qt6Svg" [libgl-dev]="module gl"
  [libssl-dev]="module openssl" [libzip-dev]="module libzip" [libyaml-cpp-dev]="module yaml-cpp"
  [libexif-dev]="module libexif" [libwebp-dev]="module libwebpmux" [zlib1g-dev]="module zlib"
  [libavif-dev]="module libavif" [libjpeg-dev]="module libjpeg" [liblcms2-dev]="module lcms2"
  [libtiff-dev]="module libtiff-4" [libmypaint-dev]="module libmypaint"
  [mypaint-brushes]="module mypaint-brushes-2.0" [libcpp-httplib-dev]="module cpp-httplib"
  [nlohmann-json3-dev]="header nlohmann/json.hpp" [libcli11-dev]="header CLI/CLI.hpp"
  [libqcustomplot-dev]="header qcustomplot.h" [librapidcheck-dev]="header rapidcheck.h"
  [libboost-context-dev]="header boost/context/fiber.hpp" [xvfb]="program Xvfb"
  [desktop-file-utils]="program desktop-file-validate" [appstream]="program appstreamcli"
  [shared-mime-info]="program update-mime-database" [man-db]="program man" [jq]="program jq"
  [clang-format-19]="program clang-format-19" [clang-tidy-19]="program clang-tidy-19"
  [clang-19]="program clang++-19" [lld-19]="program ld.lld-19"
)

has_program() { command -v "$1" >/dev/null; }
has_module() { pkg-config --exists "$1" 2>/dev/null; }
has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | g++ -E -x c++ - &>/dev/null; }

require_equivalents() {
  local package kind name missing=() unchecked=()
  for package in "$@"; do
    read -r kind name <<<"${sign_of[$package]:-}"
    if [[ -z $kind ]]; then
      unchecked+=("$package")
    elif ! "has_$kind" "$name"; then
      missing+=("the ${kind/module/pkg-config module} $name (in Debian, $package)")
    fi
  done
  ((${#missing[@]})) || return 0
  {
    echo "This system has no apt, so install these with its own package manager:"
    printf '  %s\n' "${missing[@]}"
    ((${#unchecked[@]} == 0)) || echo "These of Debian's packages cannot be checked here: ${unchecked[*]}"
  } >&2
  exit 1
}
