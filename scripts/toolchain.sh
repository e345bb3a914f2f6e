# shellcheck shell=bash
# Sourced by the other scripts: sets up the toolchain and builds. It prints on standard error only.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build_folder=$root/.build
cache=${ATENFUZZ_CACHE:-${XDG_CACHE_HOME:-~/.cache}/atenfuzz}
cache=$(realpath -ms -- "$cache")
export ATENFUZZ_CACHE=$cache

# Chooses the toolchain that has the packages of these lists.
choose_toolchain() {
  package_lists=("${@/#/$root/scripts/toolchain/}")
  toolchain=$cache/toolchain-$(cat "${package_lists[@]}" | sha256sum | cut -c1-12)
}
choose_toolchain program.txt full.txt
is_full=ON

# For a script that only runs the program. The CUDA backend doubles the time of a first build, so it
# is left out unless there is an NVIDIA driver, or the full toolchain is at hand or asked for.
prefer_small_toolchain() {
  [[ -e /dev/nvidiactl || -e /dev/dxg || -e $toolchain/.complete || ${ATENFUZZ_CUDA:-} == ON ]] && return
  choose_toolchain program.txt
  is_full=OFF
}

fail() {
  echo "atenfuzz: $*" >&2
  exit 2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$1 failed:"$'\n'"$output"
}

ensure_toolchain() (
  [[ -e $toolchain/.complete ]] && return
  local micromamba=${MAMBA_EXE:-micromamba}
  command -v "$micromamba" >/dev/null ||
    fail "micromamba is needed to set up the compilers and fetch PyTorch. Install it as" \
      "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html says," \
      "or build with CMake and your own dependencies (docs/building.md)."
  { mkdir -p "$cache" && touch "$toolchain.lock"; } ||
    fail "cannot write to $cache; set ATENFUZZ_CACHE to a folder you can write"
  exec 9>"$toolchain.lock"
  flock 9
  [[ -e $toolchain/.complete ]] && return
  echo "atenfuzz: creating the toolchain in $toolchain" >&2
  rm -rf "$toolchain"
  quietly "$micromamba" create --yes --quiet --prefix "$toolchain" --override-channels \
    --channel conda-forge "${package_lists[@]/#/--file=}"
  touch "$toolchain/.complete"
)

# Reads Ninja's output, and says how far it has come every few seconds.
show_progress() {
  local line shown=$SECONDS
  while IFS= read -r line; do
    if [[ $line =~ ^\[([0-9]+)/([0-9]+)\] ]] && ((SECONDS - shown >= 5)); then
      echo "atenfuzz: built ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]} parts" >&2
      shown=$SECONDS
    fi
  done
}

# Builds the CMake targets given.
build() (
  ensure_toolchain || exit
  export PATH=$toolchain/bin:$PATH
  { mkdir -p "$build_folder" && touch "$build_folder/lock"; } || fail "cannot write to $build_folder"
  exec 9>"$build_folder/lock"
  flock 9
  # A build folder belongs to one checkout and one toolchain.
  local stamp="$root $toolchain"
  if [[ $(cat "$build_folder/configured" 2>/dev/null) != "$stamp" ]]; then
    echo "atenfuzz: building in $build_folder, which takes a few minutes the first time" >&2
    quietly cmake --fresh -S "$root" -B "$build_folder" -G Ninja \
      -DCMAKE_PREFIX_PATH="$toolchain" -DCMAKE_CXX_COMPILER="$toolchain/bin/clang++" \
      -DCMAKE_LINKER_TYPE=LLD -DCMAKE_CUDA_COMPILER="$toolchain/bin/nvcc" \
      -DCMAKE_CUDA_HOST_COMPILER="$toolchain/bin/$(uname -m)-conda-linux-gnu-g++" \
      -DATENFUZZ_CUDA="$is_full" -DATENFUZZ_TESTS="$is_full" -DATENFUZZ_STATIC=ON -DATENFUZZ_WERROR=ON
    echo "$stamp" >"$build_folder/configured"
  fi
  local log=$build_folder/build.log
  set -o pipefail
  NINJA_STATUS="[%f/%t] " cmake --build "$build_folder" --parallel "$(nproc)" --target "$@" 2>&1 |
    tee "$log" | show_progress || fail "cmake failed:"$'\n'"$(<"$log")"
)

# Becomes one of the Python tools in this folder.
run_module() {
  ensure_toolchain || exit
  export ATENFUZZ=${ATENFUZZ:-$root/scripts/atenfuzz} PYTHONPATH=$root/scripts
  exec "$toolchain/bin/python" -P -m "$@"
}
