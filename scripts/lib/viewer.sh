# shellcheck shell=bash disable=SC2154  # environment.sh sets `cache`.
# Installs the Rerun viewer that matches the plugin. Sourced after environment.sh.

# Prints a Python that has pip: the build environment's, or else that of the checks.
python_with_pip() {
  local prefix=$CONDA_PREFIX
  "$prefix/bin/python" -m pip --version >/dev/null 2>&1 ||
    prefix=$(environment_prefix environment-check.yml) || return 1
  echo "$prefix/bin/python"
}

# pip_install FOLDER PYTHON PACKAGE...: fills the folder with just these, unless that has been done.
pip_install() {
  local folder=$1 python=$2
  shift 2
  mkdir -p "$(dirname "$folder")"
  (
    flock 9
    [[ ! -e $folder/.complete ]] || exit 0
    say "Installing $* into $folder"
    rm -rf "$folder"
    PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check \
      --only-binary=:all: --no-deps --target "$folder" "$@" >&2 || fail "cannot install $*"
    touch "$folder/.complete"
  ) 9>"$folder.lock"
}

# rerun_package PLUGIN PYTHON: prints the folder of PyPI's rerun-sdk, at the plugin's version of it.
rerun_package() {
  local version
  version=$("$1" --rerun-version) || fail "cannot run $1"
  pip_install "$cache/rerun/$version" "$2" "rerun-sdk==$version" || return 1
  echo "$cache/rerun/$version"
}

# viewer_program PLUGIN PYTHON: prints the path of `rerun`, a native program in that package.
viewer_program() {
  local package
  package=$(rerun_package "$@") || return 1
  echo "$package/rerun_sdk/rerun_cli/rerun"
}

# rerun_python_path PLUGIN PYTHON: prints a PYTHONPATH with which the Python of
# environment-check.yml can import rerun, to read recordings and write layouts.
rerun_python_path() {
  local package extras
  package=$(rerun_package "$@") || return 1
  extras=$package-$("$2" -c 'import sys; print(sys.implementation.cache_tag)') || return 1
  pip_install "$extras" "$2" 'pyarrow==23.*' attrs || return 1
  echo "$package:$package/rerun_sdk:$extras"
}
