#!/usr/bin/env bash
# Usage: build.sh PYTHON_VERSION...
# Builds a manylinux_2_28 wheel for each version into dist/. The one for 3.12 serves all later ones.
set -euo pipefail
cd "$(dirname "$0")/../.."
here=scripts/wheel
work=$PWD/build/wheel
tools=$work/tools

conda=$(type -P micromamba || type -P mamba || type -P conda) || {
  echo "warpstep: the wheel's toolchain comes from conda-forge, but there is no micromamba, mamba" \
    "or conda on PATH. 'pip wheel .' needs none, and gives a wheel for this machine alone." >&2
  exit 1
}
export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
export PATH=$tools/bin:$PATH CMAKE_PREFIX_PATH=$tools CMAKE_GENERATOR=Ninja
export CXX=$tools/bin/g++ CUDAHOSTCXX=$tools/bin/g++ CUDACXX=$tools/bin/nvcc
unset CUDAARCHS

make_python() {
  [[ ! -x $work/python-$1/bin/auditwheel ]] || return 0
  "$conda" create --prefix "$work/python-$1" --override-channels -c conda-forge "python=$1" pip
  "$work/python-$1/bin/python" -m pip install --quiet auditwheel lief nanobind scikit-build-core
}

# Two of conda-forge's libraries each name one symbol that manylinux_2_28 lacks.
suit_old_systems() {
  local weaken=("$1" "$here/weaken_symbol.py")
  # Highway needs this only to print half-precision numbers.
  "${weaken[@]}" "$tools/lib/libhwy.so" __extendhfdf2
  "${weaken[@]}" "$tools/lib/libmuparser.so" \
    _ZNSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEEC1Ev
  "$CXX" -O2 -shared -fPIC "$here/stringstream.cpp" -o "$tools/lib/libstringstream.so"
  patchelf --add-needed libstringstream.so "$tools/lib/libmuparser.so"
}

if ! cmp -s "$here/environment.yml" "$tools/environment.yml"; then
  rm -rf "$work"
  "$conda" env create --prefix "$tools" --file "$here/environment.yml"
  make_python "$1"
  suit_old_systems "$work/python-$1/bin/python"
  cp "$here/environment.yml" "$tools/"
fi

for version in "$@"; do
  make_python "$version"
  python=$work/python-$version
  rm -rf "$work/plain"
  "$python/bin/python" "$here/notices.py" "$tools" "$work/notices"
  # One build folder serves all versions, since only the bindings differ.
  "$python/bin/python" -m pip wheel . --verbose --no-deps --no-build-isolation \
    --wheel-dir "$work/plain" -C build-dir="$work/build" -C cmake.define.WARPSTEP_PORTABLE=ON \
    -C cmake.define.WARPSTEP_NOTICES="$work/notices"
  "$python/bin/auditwheel" repair "$work"/plain/*.whl \
    --plat "manylinux_2_28_$(uname -m)" --only-plat --wheel-dir dist
done
