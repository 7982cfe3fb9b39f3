# Installs what ./dev needs. Downloads are kept outside the checkout. A folder gets its final name
# or its stamp file only when it is complete, so an interrupted step is simply done again.

cache=${OVERPAINT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/overpaint}
oracle=$cache/oracle
torch_version=2.11.0
want_cuda=false

build_packages=(
  g++ cmake ninja-build ccache python3-pip python3-venv unzip ca-certificates
  qt6-base-dev qt6-qpa-plugins qt6-wayland qt6-image-formats-plugins libgl-dev fonts-dejavu-core
  nlohmann-json3-dev libcli11-dev libssl-dev libzip-dev libyaml-cpp-dev libqcustomplot-dev pkgconf
  qt6-svg-dev libqt6sql6-sqlite libexif-dev libwebp-dev zlib1g-dev
  libavif-dev libjpeg-dev liblcms2-dev libtiff-dev libmypaint-dev mypaint-brushes
  libcpp-httplib-dev
)
# From Debian 13 on, Qt's plugins for SVG are a package of their own.
if [[ -e /etc/os-release && $(source /etc/os-release; echo "$ID${VERSION_ID:-}") == debian1[3-9] ]]; then
  build_packages+=(qt6-svg-plugins)
fi
test_packages=(
  librapidcheck-dev libboost-context-dev locales slurmctld slurmd slurm-client munge iproute2
  desktop-file-utils appstream shared-mime-info man-db xvfb curl jq
)
# llvm-19 has the program that puts function names into the sanitizers' reports.
sanitizer_packages=(clang-19 libclang-rt-19-dev libomp-19-dev lld-19 llvm-19)
lint_packages=(git clang-format-19 clang-tidy-19 libomp-19-dev)

install_packages() {
  if ! command -v apt-get >/dev/null; then
    source "$root/packaging/without_apt.sh"
    require_equivalents "$@"
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with apt: ${missing[*]}" >&2
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  # After an interruption, apt does nothing until dpkg has finished what it began.
  [[ -z $(ls /var/lib/dpkg/updates) ]] || "${sudo[@]}" dpkg --configure -a >&2
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Only the wheels' C++ libraries are used, so any Python version will do here.
pip_for_libtorch() {
  python3 -m pip "$@" --disable-pip-version-check --only-binary :all: --python-version 3.11 \
    $(printf -- '--platform manylinux_2_%s_x86_64 ' {17..28}) --platform manylinux2014_x86_64 \
    --platform manylinux2010_x86_64 >&2
}

# Sets $libtorch. The wheels' layout is kept, since their libraries find each other by it.
install_libtorch() {
  local folder=$cache/libtorch-$torch_version-cuda
  if [[ $want_cuda == false && ! -d $folder && ! -e /proc/driver/nvidia/version && ! -e /usr/lib/wsl/lib/libcuda.so.1 ]]; then
    folder=$cache/libtorch-$torch_version-cpu
  fi
  libtorch=$folder/torch
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -d $folder ]] || exit 0
    echo "Fetching LibTorch $torch_version into $folder" >&2
    rm -rf "$folder.partial"
    pip_for_libtorch download --no-cache-dir --no-deps --require-hashes \
      -r "$root/packaging/libtorch.txt" --dest "$cache/wheels"
    if [[ $folder == *-cuda ]]; then
      pip_for_libtorch install --no-compile --find-links "$cache/wheels" --target "$folder.partial" \
        "torch==$torch_version"
    else
      unzip -q "$cache/wheels/torch-$torch_version"-*.whl -d "$folder.partial" 'torch/include/*' \
        torch/lib/{libtorch_cpu.so,libc10.so,libgomp.so.1} 'torch-*/licenses/*'
      unzip -qq "$cache/wheels/nvidia_cuda_runtime-*.whl" -d "$folder.partial" '*/libcudart.so.13'
      unzip -qq "$cache/wheels/nvidia_cuda_cupti-*.whl" -d "$folder.partial" '*/libcupti.so.13'
    fi
    mv "$folder.partial" "$folder"
  ) 9>"$cache/libtorch.lock"
}

# Sets $toolkit to the machine's CUDA 13.0 or, failing that, to one from NVIDIA's wheels.
install_nvcc() {
  local nvcc folder=$cache/nvcc-13.0
  for nvcc in "$(command -v nvcc)" /usr/local/cuda/bin/nvcc; do
    if [[ $("$nvcc" --version 2>/dev/null) == *"release 13.0"* ]]; then
      toolkit=$(dirname "$(dirname "$(realpath "$nvcc")")")
      return
    fi
  done
  toolkit=$folder/nvidia/cu13
  (
    flock 9
    [[ ! -d $folder ]] || exit 0
    echo "Fetching nvcc 13.0 into $folder" >&2
    rm -rf "$folder.partial"
    pip_for_libtorch install --no-compile --no-deps -r "$root/packaging/nvcc.txt" \
      --target "$folder.partial"
    mv "$folder.partial" "$folder"
  ) 9>"$cache/nvcc.lock"
}

install_oracle() {
  local requirements=$root/tests/reference/requirements.txt
  local alone=$root/tests/reference/requirements-alone.txt
  install_packages python3-venv ca-certificates
  mkdir -p "$cache"
  (
    flock 9
    ! cat "$requirements" "$alone" | cmp -s - "$oracle/installed.txt" || exit 0
    echo "Installing diffusers, which the tests compare with, into $oracle" >&2
    python3 -m venv --clear "$oracle"
    "$oracle/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
    "$oracle/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$alone" >&2
    cat "$requirements" "$alone" >"$oracle/installed.txt"
  ) 9>"$cache/oracle.lock"
}
