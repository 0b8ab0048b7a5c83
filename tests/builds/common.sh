# shellcheck shell=bash
# What the scripts that build whole programs share. CTest reads the status 77 as a skipped test.
set -euo pipefail
# shellcheck source=.tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../.tools/common.sh"

# shellcheck disable=SC2034
strict=(-std=c++20 -Wall -Wextra -Wconversion -Werror)

skip() { echo "SKIPPED: $*" && exit 77; }
fail() { echo "FAILED: $*" && exit 1; }
need() { for tool in "$@"; do command -v "$tool" >/dev/null || skip "$tool is missing"; done; }
need_x86() { [[ $(uname -m) == x86_64 ]] || skip "this is not an x86-64 machine"; }

# Sets $new_xsimd to a prefix that has the newest xsimd.
need_new_xsimd() {
  # shellcheck disable=SC2034
  new_xsimd=$build_root/conda/xsimd
  need_conda xsimd xsimd=14.2 || skip "xsimd 14 is missing"
}

# Goes to a new folder outside the checkout, which is removed at the end.
work_elsewhere() {
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
}

# copy_project FOLDER takes what a clone would have, with any changes that are not yet committed.
copy_project() {
  mkdir -p "$1"
  cp -r "$root"/{CMakeLists.txt,README.md,include,tests,bench,examples,docs,.tools} "$1"
}
