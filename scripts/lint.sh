#!/usr/bin/env bash
# Usage: lint.sh [--fix]
# Runs every check and fails if any did. With --fix, only formats the code in place.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find include src python tests bench examples scripts -regextype posix-extended \
  -regex '.*\.(h|c|hpp|cpp|cu|cuh|inc)' -not -path '*/build/*')

if [[ ${1-} == --fix ]]; then
  clang-format -i "${sources[@]}"
  ruff check --quiet --select I --fix
  ruff format
  exit
fi

failed=()
check() {
  echo "== $1"
  "$@" || failed+=("$1")
}

check clang-format --dry-run --Werror "${sources[@]}"
check ruff check
check ruff format --check
check mypy python bench scripts
check shellcheck scripts/*.sh scripts/wheel/*.sh .ci/run
# Headers, the shared physics among them, are checked through the host files that include them.
# The compiler's warnings are the build's business. For time, kernels are read for one vector target,
# and templates only where they are used.
check run-clang-tidy -quiet -p build -j "${JOBS:-$(nproc)}" -extra-arg=-w \
  -extra-arg=-DHWY_COMPILE_ONLY_STATIC -extra-arg=-fdelayed-template-parsing \
  '^(?!.*/nanobind[-/]).*\.(cpp|cxx)$'
# A build with MPI leaves this one out.
check clang-tidy --quiet src/parallel/no_mpi.cpp -- -std=c++20 -Iinclude -Isrc
check clang-tidy --quiet examples/cpp/*.cpp -- -std=c++20 -Iinclude
check clang-tidy --quiet tests/fuzz/*.cpp -- -std=c++20 -Iinclude -Isrc -fdelayed-template-parsing
check clang-tidy --quiet tests/grape6/caller.c -- -Isrc/grape6

if ((${#failed[@]})); then
  echo "lint failed: ${failed[*]}" >&2
  exit 1
fi
