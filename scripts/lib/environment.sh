# shellcheck shell=bash
# Creates and enters the conda-forge environments. Sourced by the other scripts.
#
#   FRUSTUM_BUILD_DIR  where to build (default: build)
#   FRUSTUM_CACHE      where environments are kept (default: the user's cache folder)
#   FRUSTUM_FLAVOR     cpu or cuda (default: cuda where it can run)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${FRUSTUM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/frustum}
# shellcheck disable=SC2034  # For the calling script.
build_dir=$(realpath -m "${FRUSTUM_BUILD_DIR:-$root/build}")

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Prints the comment at the head of the calling script. Any argument but --help is wrong usage.
usage_and_exit() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  [[ $1 == --help ]] || exit 2
  exit 0
}

# Installs micromamba into the cache, with conda's own installer library from PyPI.
install_micromamba() {
  local work=$cache/bootstrap
  command -v python3 >/dev/null || fail "install micromamba, mamba, conda or python3, then try again"
  say "No conda tool on PATH: installing micromamba into $cache"
  rm -rf "$work" "$cache/micromamba"
  local pip=(python3 -m pip)
  if ! "${pip[@]}" --version >/dev/null 2>&1; then
    python3 -m venv "$work/venv" >&2 || fail "python3 has neither pip nor venv: install micromamba"
    pip=("$work/venv/bin/python" -m pip)
  fi
  "${pip[@]}" install --quiet --target "$work/lib" py-rattler >&2 || fail "cannot install py-rattler"
  PYTHONPATH=$work/lib python3 "$root/scripts/lib/install_micromamba.py" "$cache/micromamba" >&2 ||
    fail "cannot install micromamba"
  rm -rf "$work"
}

# Prints the path of a program that creates conda environments.
conda_tool() {
  command -v micromamba || command -v mamba || command -v conda || {
    [[ -x $cache/micromamba/bin/micromamba ]] || install_micromamba
    echo "$cache/micromamba/bin/micromamba"
  }
}

# Prints the prefix of the environment that file $1 describes, creating it first if need be.
# The folder is named after the file's hash, so clones share it and an edit gets a new one.
environment_prefix() {
  local file=$root/$1 prefix tool
  prefix=$cache/envs/${1%.yml}-$(sha256sum <"$file" | cut -c1-12)
  mkdir -p "$cache/envs"
  (
    flock 9
    [[ ! -e $prefix/.complete ]] || exit 0
    tool=$(conda_tool) || exit 1
    say "Creating the environment of $1 in $prefix"
    rm -rf "$prefix"
    export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
    # Lets the CUDA environment install on a machine with no GPU, such as a cluster's login node.
    export CONDA_OVERRIDE_CUDA=${CONDA_OVERRIDE_CUDA:-13.0}
    "$tool" env create --quiet --prefix "$prefix" --file "$file" >&2 || fail "cannot create $prefix"
    touch "$prefix/.complete"
  ) 9>"$prefix.lock" || return 1
  echo "$prefix"
}

# Prints a prefix that holds small_gicp's headers, fetching them first if need be.
small_gicp_prefix() {
  local tools
  tools=$(environment_prefix environment-headers.yml) || return 1
  flock "$tools.lock" "$tools/bin/python" "$root/python/backend/small_gicp_headers.py" "$tools/small_gicp" >&2 ||
    return 1
  echo "$tools/small_gicp"
}

# Prints cpu or cuda, and says why.
choose_flavor() {
  local gpu driver capability
  case ${FRUSTUM_FLAVOR:-} in
    cpu | cuda)
      say "Using the $FRUSTUM_FLAVOR environment: FRUSTUM_FLAVOR asks for it"
      echo "$FRUSTUM_FLAVOR"
      return
      ;;
    "") ;;
    *) fail "FRUSTUM_FLAVOR is '$FRUSTUM_FLAVOR', but must be cpu or cuda" ;;
  esac
  if ! gpu=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null) ||
    [[ ! $gpu =~ ^([0-9]+)[0-9.]*,\ *([0-9]+)\.([0-9]) ]]; then
    say "Using the cpu environment: no NVIDIA GPU answers"
    echo cpu
    return
  fi
  driver=${BASH_REMATCH[1]} capability=${BASH_REMATCH[2]}.${BASH_REMATCH[3]}
  if ((driver < 580 || ${capability/./} < 75)); then
    say "Using the cpu environment: CUDA 13 needs driver 580 and compute capability 7.5, found $driver and $capability"
    echo cpu
  else
    say "Using the cuda environment: found driver $driver and compute capability $capability"
    echo cuda
  fi
}

# Puts the compiler and libraries of the environment that file $1 describes first.
enter_environment() {
  CONDA_PREFIX=$(environment_prefix "$1")
  SmallGicp_ROOT=$(small_gicp_prefix)
  export SmallGicp_ROOT CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root
  # Flags of another activated environment would mix its libraries into this build.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_PREFIX_PATH
}

# Sets `flavor`, and enters that flavor's environment.
enter_build_environment() {
  local file=environment.yml
  flavor=$(choose_flavor)
  [[ $flavor == cpu ]] || file="environment-cuda.yml"
  export FRUSTUM_FLAVOR=$flavor
  enter_environment "$file"
}

# Sets what the offline preset reads: the libraries of archive $1, and the PyTorch of python3.
enter_offline_environment() {
  local archive=$1
  [[ -f $archive ]] || fail "$archive is not a file: make it with scripts/pack-libraries"
  FRUSTUM_PYTHON_PACKAGES=$(python3 -c '
from importlib.util import find_spec
from pathlib import Path
print(Path(find_spec("torch").origin).parents[1])' 2>/dev/null) || fail "python3 has no PyTorch"
  FRUSTUM_LIBRARIES=$cache/envs/offline-$(sha256sum <"$archive" | cut -c1-12)
  if [[ ! -e $FRUSTUM_LIBRARIES/.complete ]]; then
    say "Unpacking $archive into $FRUSTUM_LIBRARIES"
    mkdir -p "$FRUSTUM_LIBRARIES"
    tar -xmf "$archive" -C "$FRUSTUM_LIBRARIES" || fail "cannot unpack $archive"
    touch "$FRUSTUM_LIBRARIES/.complete"
  fi
  # Compiling for the cards that are here alone is the quickest.
  if [[ -z ${TORCH_CUDA_ARCH_LIST:-} ]]; then
    TORCH_CUDA_ARCH_LIST=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
      grep -xE '[0-9]+\.[0-9]' | sort -u | paste -sd ';') || TORCH_CUDA_ARCH_LIST=8.0+PTX
  fi
  export FRUSTUM_PYTHON_PACKAGES FRUSTUM_LIBRARIES TORCH_CUDA_ARCH_LIST
}

# configure PRESET FOLDER: afresh if the environment or the presets have changed.
configure() {
  local preset=$1 folder=$2 stamp
  stamp="$preset ${CONDA_PREFIX:-} $root $(sha256sum <"$root/CMakePresets.json")"
  [[ $preset != offline ]] || stamp+=" $FRUSTUM_LIBRARIES $FRUSTUM_PYTHON_PACKAGES $TORCH_CUDA_ARCH_LIST"
  if [[ $(cat "$folder/.configured" 2>/dev/null) != "$stamp" ]]; then
    cmake --fresh --preset "$preset" -S "$root" -B "$folder" --log-level=ERROR
    echo "$stamp" >"$folder/.configured"
  fi
  cmake --build "$folder" --target build.ninja >/dev/null
}

# build PRESET FOLDER [TARGET...]: after an error it still builds what it can, to show all errors.
build() {
  configure "$1" "$2"
  local folder=$2
  shift 2
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(build_jobs)}" --target "${@:-all}" -- -k 0
}

# One job a core, but no more than memory holds at 2 GB a compiler.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 2e6); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo
}
