#!/usr/bin/env bash
# Usage: lint.sh [--fix]
# Runs every check and fails if any did. With --fix, only formats the code in place.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t sources < <(find include src tests bench examples -regextype posix-extended \
  -regex '.*\.(hpp|cpp|cu|cuh|inc)' -not -path '*/build/*')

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
check mypy bench
check shellcheck scripts/*.sh .ci/run
# Headers, the shared physics among them, are checked through the host files that include them.
# The compiler's warnings are the build's business.
check run-clang-tidy -quiet -p build -j "${JOBS:-0}" -extra-arg=-w '\.cpp$'

if ((${#failed[@]})); then
  echo "lint failed: ${failed[*]}" >&2
  exit 1
fi
