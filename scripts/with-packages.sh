#!/usr/bin/env bash
# Usage: with-packages.sh GROUP... -- COMMAND...
# Installs what the groups (build, test, sanitize, bench, format, lint) lack, and runs the command.
# WARPSTEP_PACKAGES=apt, conda or none overrides the choice of where packages come from.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A debian_packages=(
  [build]="g++ cmake ninja-build libcli11-dev libfmt-dev libhwy-dev libtomlplusplus-dev
           libmuparser-dev nlohmann-json3-dev zlib1g-dev"
  [test]="libgtest-dev libgmock-dev librapidcheck-dev libopenmpi-dev openmpi-bin pkgconf python3-dev
          python3-venv"
  [sanitize]="clang libclang-rt-dev libomp-dev llvm python3"
  [bench]="python3-venv"
  [format]="clang-format python3-venv"
  [lint]="clang-tidy libomp-dev shellcheck"
)
# Debian's gsd is too old, and it has no ruff. The linters are pinned because their rules move.
declare -A python_packages=(
  [test]="nanobind>=3.1,<4 numpy matplotlib tqdm h5py pytest pytest-xdist hypothesis pandas
          gsd>=3 ase MDAnalysis freud-analysis rebound docutils wheel setuptools<80 setuptools_scm<9"
  [bench]="numpy"
  [format]="ruff==0.17.*"
  [lint]="mypy==2.* types-tqdm"
)
conda_folder=$PWD/.env
python_folder=$PWD/.venv

say() { echo "warpstep: $*" >&2; }
fail() { say "$@"; exit 1; }

missing_debian_packages() {
  local group package
  for group in "${groups[@]}"; do
    for package in ${debian_packages[$group]}; do
      dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
        echo "$package"
    done
  done | sort -u
}

# sudo may ask for a password only where there is a terminal to type it in.
can_be_root() {
  ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -t 0 ]] && command -v sudo >/dev/null && sudo -v; }
}

# Its installer wants MPI, and the units and particle sets that the tests use are plain Python.
install_amuse() {
  local python=$python_folder/bin/python version=2024.6.0 packages
  packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  "$python" -m pip download --quiet --no-deps --no-build-isolation --dest "$python_folder" \
    "amuse-framework==$version"
  tar -xzf "$python_folder/amuse_framework-$version.tar.gz" --strip-components=2 -C "$packages" \
    "amuse_framework-$version/src/amuse"
}

use_apt() {
  if ((${#missing[@]})); then
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    say "installing them with apt-get"
    "${apt[@]}" update || say "some package lists could not be updated"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
      fail "apt-get failed. On a system older than Debian 12 or Ubuntu 24.04, set WARPSTEP_PACKAGES=conda."
  fi

  local group wanted
  for group in "${groups[@]}"; do
    read -d '' -ra wanted <<<"${python_packages[$group]-}" || true
    [[ $(cat "$python_folder/$group.txt" 2>/dev/null) != "${wanted[*]}" ]] || continue
    say "installing ${wanted[*]} into .venv"
    # The system's Python, whose venv module was just installed; the one on PATH may be any other.
    [[ -x $python_folder/bin/pip ]] || /usr/bin/python3 -m venv "$python_folder"
    "$python_folder/bin/python" -m pip install --quiet "${wanted[@]}"
    [[ $group != test ]] || install_amuse
    echo "${wanted[*]}" >"$python_folder/$group.txt"
  done
  export PATH=$python_folder/bin:$PATH
}

use_conda() {
  if ! cmp -s environment.yml "$conda_folder/environment.yml"; then
    local conda
    conda=$(type -P micromamba mamba conda | head -n 1) || true
    [[ -n $conda ]] || fail "without root, packages come from conda-forge, but there is no micromamba," \
      "mamba or conda on PATH. Install one (https://conda-forge.org/download), or ask an" \
      "administrator for the packages in docs/building.md."
    say "installing environment.yml into .env with $conda"
    rm -rf "$conda_folder"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$conda" env create --prefix "$conda_folder" --file environment.yml
    cp environment.yml "$conda_folder/"
  fi
  export PATH=$conda_folder/bin:$PATH CMAKE_PREFIX_PATH=$conda_folder CXX=$conda_folder/bin/g++
}

groups=()
while [[ $1 != -- ]]; do
  groups+=("$1")
  shift
done
shift

source=${WARPSTEP_PACKAGES-}
if [[ -z $source ]] && { [[ -f $conda_folder/environment.yml ]] || ! command -v apt-get >/dev/null; }; then
  source=conda
fi
if [[ ${source:-apt} == apt ]]; then
  mapfile -t missing < <(missing_debian_packages)
  if ((${#missing[@]})); then
    say "missing packages: ${missing[*]}"
    [[ -n $source ]] || can_be_root || source=conda
  fi
fi

case ${source:-apt} in
  apt) use_apt ;;
  conda) use_conda ;;
  none) ;;
  *) fail "WARPSTEP_PACKAGES is $source, and should be apt, conda or none." ;;
esac
exec "$@"
