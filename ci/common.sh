# shellcheck shell=bash
# Shared by the scripts in ci/: paths, logging, package installation and the CMake build.
set -euo pipefail

repo_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build_dir=$repo_root/build
venv_dir=$build_dir/venv

log_info() {
    printf '==> %s\n' "$*"
}

exit_with_error() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 2
}

# shellcheck source=ci/toolchain.sh
source "$repo_root/ci/toolchain.sh"
prepare_path

require_root() {
    ((EUID == 0)) || exit_with_error "namespaces and cgroups need root; run: sudo $0"
}

# list_missing_packages LIST...: prints the unsatisfied lines of each ci/packages/LIST.txt.
# A line is a package, or alternatives as in `chromium | chromium-browser`. A line such as
# `go: golang-go` is also satisfied by that command on PATH.
list_missing_packages() {
    local list_name line
    for list_name; do
        dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides}\n' |
            awk -F '[ ,|\t\r]+' '
                FILENAME == "-" {
                    if ($1 == "installed") for (i = 2; i <= NF; i++) installed[$i]
                    next
                }
                { sub(/#.*|\r/, "") }
                /[a-z]/ { for (i = 1; i <= NF; i++) if ($i != "" && $i in installed) next; print }
            ' - "$repo_root/ci/packages/$list_name.txt" |
            while read -r line; do
                [[ $line == *:\ * ]] && command -v "${line%%: *}" >/dev/null || echo "${line#*: }"
            done || return
    done
}

install_packages() {
    local missing_packages
    if ! command -v dpkg-query >/dev/null; then
        log_info "Not Debian or Ubuntu: assuming that the equivalents of ci/packages/ are installed"
        return
    fi
    missing_packages=$(list_missing_packages "$@" | awk '!count[$0]++' | paste -sd,)
    [[ $missing_packages ]] || return 0
    ((EUID == 0)) ||
        exit_with_error "packages are missing; run: sudo apt-get satisfy '$missing_packages'"
    log_info "Installing $missing_packages"
    local apt_command=(apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3
        -o Dpkg::Use-Pty=0)
    "${apt_command[@]}" update ||
        log_info "Some package lists could not be updated; continuing with the others"
    DEBIAN_FRONTEND=noninteractive "${apt_command[@]}" satisfy --no-install-recommends --no-remove \
        "$missing_packages" </dev/null >/dev/null
}

# install_python_packages [EXTRA]: installs the dependencies in pyproject.toml, and those of EXTRA,
# into a venv that imports harness/.
install_python_packages() {
    local requirements stamp_file=$venv_dir/requirements${1:+-$1}.txt
    requirements=$("$python" -c '
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    project = tomllib.load(file)["project"]
extras = [project["optional-dependencies"][name] for name in sys.argv[2:]]
print(*sum(extras, project["dependencies"]), sep="\n")' "$repo_root/pyproject.toml" "$@")

    # Recreate the venv if the checkout has moved or the interpreter has changed.
    local fingerprint
    fingerprint="$repo_root $python $("$python" --version)"
    if [[ ! -f $venv_dir/origin || $(<"$venv_dir/origin") != "$fingerprint" ]]; then
        "$python" -m venv --clear "$venv_dir"
        local site_packages=("$venv_dir"/lib/python3*/site-packages)
        echo "$repo_root/harness" >"${site_packages[0]}/stockade-checkout.pth"
        echo "$fingerprint" >"$venv_dir/origin"
    fi
    [[ ! -f $stamp_file || $(<"$stamp_file") != "$requirements" ]] || return 0
    log_info "Installing Python packages into $venv_dir"
    "$venv_dir/bin/python" -m pip install --quiet --disable-pip-version-check --upgrade \
        --requirement /dev/stdin <<<"$requirements"
    echo "$requirements" >"$stamp_file"
}

# configure_project DIRECTORY [CMAKE OPTION]...: runs CMake on first use, and again whenever the
# checkout's path, the toolchain or the options have changed.
configure_project() {
    local fingerprint
    fingerprint="$repo_root $cc $("$cc" -dumpfullversion) $(command -v cmake) ${*:2}"
    [[ ! -f $1/build.ninja || ! -f $1/origin || $(<"$1/origin") != "$fingerprint" ]] || return 0
    CC=$cc cmake --fresh -S "$repo_root" -B "$1" -G Ninja --log-level=WARNING "${@:2}"
    echo "$fingerprint" >"$1/origin"
}

# build_project DIRECTORY [CMAKE OPTION]...: configures DIRECTORY if necessary, and builds it.
build_project() {
    configure_project "$@"
    cmake --build "$1"
}
