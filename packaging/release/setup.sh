# Installs the compilers and libraries that the packages are built with. It needs ../setup.sh.

release_packages=(cmake ninja-build ccache git binutils file patch rpm zstd ca-certificates)

# The address of the Debian mirror that apt uses on this machine.
debian_mirror() {
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Created-By: Packages' | sort -u | sed -n '1s,/$,,p'
}

# Sets $conda to a folder with two copies of one environment. The programs are built with `build`.
# The packages carry the libraries of `bundle`, which have /usr compiled in where the others have
# their own folder, and so find the system's keyboard layouts and cursors.
install_conda_environments() {
  local list=$root/packaging/release/environment.yml
  conda=$cache/conda
  if ! command -v micromamba >/dev/null; then
    echo "The packages are built with conda-forge's compilers, so install micromamba first." >&2
    exit 1
  fi
  mkdir -p "$cache"
  (
    flock 9
    ! cmp -s "$list" "$conda/installed.yml" || exit 0
    echo "Installing conda-forge's compilers and libraries into $conda" >&2
    rm -rf "$conda"
    local create=(micromamba create --yes --quiet --root-prefix "$conda/downloads")
    "${create[@]}" --override-channels --channel conda-forge --prefix "$conda/build" --file "$list" >&2
    micromamba env export --explicit --prefix "$conda/build" >"$conda/exact.txt"
    "${create[@]}" --prefix "$conda/bundle" --relocate-prefix /usr --file "$conda/exact.txt" >&2
    # conda's compilers would add their own folder to the search path of all that they link.
    sed -i "s,-rpath $conda/build/lib,,g" "$conda"/build/lib/gcc/*/*/specs
    cp "$list" "$conda/installed.yml"
  ) 9>"$cache/conda.lock"
}
