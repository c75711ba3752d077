# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with common.sh and its users
# Finds the C compiler, CMake and Python on PATH, and checks their versions. Part of common.sh.

gcc_version=16
cmake_version=4.4
python_version=$(<"$repo_root/.python-version")
clang_version=22
# The installation prefix of ci/install-toolchain.
toolchain_prefix=/usr/local/lib/stockade-toolchain

# read_process_variable PID NAME: prints NAME from the initial environment of PID.
read_process_variable() {
    local entry
    while IFS= read -rd '' entry; do
        [[ $entry != "$2="* ]] || { printf '%s' "${entry#*=}" && return; }
    done <"/proc/$1/environ"
    return 1
}

# sudo replaces PATH with its secure_path, which lacks pyenv, rustup and /usr/local/go. The sudo
# process still has the original. It is used only if that user could edit this script anyway.
restore_caller_path() {
    [[ ${SUDO_UID:-} && $EUID == 0 ]] || return 0
    [[ $SUDO_UID == 0 || $SUDO_UID == "$(stat -c %u "$repo_root/ci/toolchain.sh")" ]] || return 0
    local pid=$PPID name value
    while ((pid > 1)) && [[ $(<"/proc/$pid/comm") != sudo* ]]; do
        pid=$(awk '$1 == "PPid:" { print $2 }' "/proc/$pid/status")
    done
    ((pid > 1)) && value=$(read_process_variable "$pid" PATH) || return 0
    PATH=$value:$PATH
    # rustup looks for its toolchains under HOME, which sudo also replaces.
    if value=$(read_process_variable "$pid" HOME) && [[ -d $value/.rustup ]]; then
        export RUSTUP_HOME=${RUSTUP_HOME:-$value/.rustup}
    fi
    for name in RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_VERSION; do
        if value=$(read_process_variable "$pid" $name); then export "$name=$value"; fi
    done
}

# The scripts call each other, and only the first one may prepend to PATH.
prepare_path() {
    [[ -z ${STOCKADE_CI_PATH_PREPARED:-} ]] || return 0
    export STOCKADE_CI_PATH_PREPARED=1
    restore_caller_path
    [[ ! -d $toolchain_prefix/bin ]] || PATH=$toolchain_prefix/bin:$PATH
}

# select_tool LABEL MINIMUM VERSION_OPTION COMMAND...: prints the path of the first COMMAND on PATH
# whose version is at least MINIMUM. If there is none, it fails with the remedy.
select_tool() {
    local name path version outdated_tool=
    for name in "${@:4}"; do
        path=$(command -v "$name") || continue
        version=$("$path" "$3" 2>/dev/null) || continue
        [[ $version =~ [0-9]+(\.[0-9]+)* ]] || continue
        if sort --check=quiet --version-sort <<<"$2"$'\n'"${BASH_REMATCH[0]}"; then
            echo "$path"
            return
        fi
        outdated_tool=${outdated_tool:-"$path is ${BASH_REMATCH[0]}"}
    done
    exit_with_error "needs $1 $2 or later, but ${outdated_tool:-$4 is not on PATH};" \
        "put it on PATH, or run: sudo $repo_root/ci/install-toolchain"
}

# Sets cc and python. CC and PYTHON override the search.
require_toolchain() {
    local compilers=(gcc "gcc-$gcc_version") interpreters=(python3 "python$python_version")
    [[ -z ${CC:-} ]] || compilers=("$CC")
    [[ -z ${PYTHON:-} ]] || interpreters=("$PYTHON")
    cc=$(select_tool GCC "$gcc_version" -dumpfullversion "${compilers[@]}")
    select_tool CMake "$cmake_version" --version cmake >/dev/null
    python=$(select_tool Python "$python_version" --version "${interpreters[@]}")
    # A version manager's shim would select another version in another directory.
    python=$("$python" -c 'import sys; print(sys._base_executable)')
}
