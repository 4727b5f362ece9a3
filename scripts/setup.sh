# Set-up shared by the scripts here. Source it, then call:
#   set_up [PACKAGE...]   installs what is missing, with these Debian packages
#   use_clang FOLDER      makes that the build folder, with clang in place of GCC
#   build [TARGET...]     builds into $RELAYOUT_BUILD, which is build/ by default
# Afterwards the current folder is the project's root, and `python` has NumPy.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export RELAYOUT_BUILD=${RELAYOUT_BUILD:-$PWD/build}
export RELAYOUT_LLVM=${RELAYOUT_LLVM:-/usr/lib/llvm-22}
venv=$PWD/build/venv
toolchain=(-G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "-DMLIR_DIR=$RELAYOUT_LLVM/lib/cmake/mlir")

# Lets ccache work with the precompiled header, and across checkouts.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This script sets up Debian. Elsewhere, use plain CMake: see docs/embedding.md." >&2
    exit 1
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Missing Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Installing them takes root or sudo." >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing them with apt-get."
  # One unreachable source fails the update, but need not hold our packages.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
  if ! cmp -s scripts/requirements.txt "$venv/requirements.txt"; then
    echo "Installing the Python packages of scripts/requirements.txt into build/venv."
    /usr/bin/python3 -m venv "$venv"
    "$venv/bin/python" -m pip install -q -r scripts/requirements.txt
    cp scripts/requirements.txt "$venv/"
  fi
  PATH=$venv/bin:$PATH
}

set_up() {
  install_packages ca-certificates ccache libgmock-dev libmlir-22-dev libomp-22-dev \
    llvm-22-dev llvm-22-tools mlir-22-tools ninja-build python3-venv "$@"
  install_python_packages
}

# For what only clang has. It takes GCC's standard library, as the main build does.
use_clang() {
  install_packages clang-22 lld-22
  RELAYOUT_BUILD=$1
  toolchain+=(
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_LINKER_TYPE=LLD
    "-DCMAKE_CXX_FLAGS=--gcc-install-dir='$(dirname "$(g++ -print-libgcc-file-name)")'")
}

# configure [CMAKE OPTION...]. A folder that exists keeps its generator and compiler.
configure() {
  [[ -f $RELAYOUT_BUILD/CMakeCache.txt ]] || set -- "${toolchain[@]}" -DRELAYOUT_WERROR=ON "$@"
  cmake -S . -B "$RELAYOUT_BUILD" --log-level=WARNING -DRELAYOUT_BUILD_TESTS=ON "$@" >/dev/null
}

build() {
  configure
  echo "Building into $RELAYOUT_BUILD."
  cmake --build "$RELAYOUT_BUILD" --parallel "$(nproc)" --target "${@:-all}"
}
