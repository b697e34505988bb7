# shellcheck shell=bash
# Sourced by every script here. It moves to the project's root, and installs tools when they are first needed.
# Debian's packages need root or sudo. Everything else goes under $COUCAL_TOOLS.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=${COUCAL_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/coucal-ci}
target_dir=${CARGO_TARGET_DIR:-$PWD/target}
mkdir -p "$tools" "$target_dir"
export PATH="$tools/cargo/bin:$PATH"

fail() {
    echo "$0: $*" >&2
    exit 1
}

# Says that something could not be checked here. .ci/run and GitHub repeat it in their summaries.
not_run() {
    echo "NOT RUN $*" | tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}"
}

# Whether a check runs in full, as for ci/all, or leaves out its slowest parts, as for .ci/run.
is_thorough() {
    [ "${COUCAL_THOROUGH:-1}" = 1 ]
}

# Holds a lock until the subshell ends, since scripts may run side by side.
one_at_a_time() {
    exec 9>"$tools/$1.lock"
    flock 9
}

# need_debian PACKAGE...
need_debian() (
    one_at_a_time apt
    if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" -lt $# ]; then
        local sudo=()
        [ "$(id -u)" = 0 ] || sudo=(sudo)
        "${sudo[@]}" apt-get update -qq
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
    fi
)

# need_conda FOLDER ARGUMENT...: conda-forge packages, into $tools/FOLDER.
need_conda() (
    one_at_a_time conda
    local prefix=$tools/$1
    shift
    if [ ! -e "$prefix/.complete" ]; then
        command -v micromamba >/dev/null || fail "install micromamba, which fetches: $*"
        micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "$@"
        touch "$prefix/.complete"
    fi
)

# need_crate NAME VERSION
need_crate() {
    CARGO_PROFILE_DEV_DEBUG=false cargo install -q --debug --locked --root "$tools/cargo" "$1@$2"
}

rustup_has() {
    rustup "$1" list --installed 2>/dev/null | grep -x "$2" >/dev/null
}

# Lets the commands that follow rebuild the standard library with -Zbuild-std. Call it in a subshell.
use_std_source() {
    export RUSTC_BOOTSTRAP=1
    if ! rustup_has component rust-src; then
        local version
        version=$(rustc --version | cut -d' ' -f2)
        need_conda "rust-src-$version" --no-deps "rust-src=$version"
        export __CARGO_TESTS_ONLY_SRC_ROOT=$tools/rust-src-$version/lib/rustlib/src/rust/library
    fi
}

# Gives each dependency the same features whichever package is built. Without that, cargo compiles the library
# again for each program that links it. ci/package and ci/lint check the packages with their own features.
share_builds() {
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_FEATURE_UNIFICATION=true CARGO_RESOLVER_FEATURE_UNIFICATION=workspace
}

# For programs that are short, and build sooner unoptimised. The checks that call this share their dependencies.
build_unoptimised() {
    export CARGO_TARGET_DIR=$target_dir/unoptimised CARGO_PROFILE_DEV_OPT_LEVEL=0
}

# Puts the command line on the path. It is the one that `cargo test` builds, so .ci/run compiles it only once.
need_command_line() {
    cargo test -q --no-run
    export PATH=$target_dir/debug:$PATH
}

# Puts the oldest supported Rust, with libraries for other targets, on the path. Call it in a subshell.
use_oldest_rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    need_conda "rust-$version" --no-deps "rust=$version.0" \
        rust-std-{{x86_64,aarch64}-unknown-linux-gnu,wasm32-unknown-unknown,x86_64-pc-windows-msvc,aarch64-apple-darwin}="$version.0"
    export PATH="$tools/rust-$version/bin:$PATH" CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$target_dir}/oldest-rust
    rustc --version | grep -F " $version." || fail "Rust $version is not first on the path"
}

# Moves into a copy of the sources, which is deleted when the shell ends.
enter_scratch_copy() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    tar -c --exclude=.git --exclude=target . | tar -x --touch -C "$scratch"
    cd "$scratch"
}

# The same, and the copy is a git repository with one commit.
enter_scratch_repository() {
    enter_scratch_copy
    git init -q
    git add -A
    git -c user.name=ci -c user.email=ci@localhost -c commit.gpgsign=false commit -qm "The sources"
}

# plant FILE OLD NEW: replaces the first OLD in a file of the scratch copy.
plant() {
    local text
    text=$(<"$1")
    [[ $text == *"$2"* ]] || fail "$1 no longer has the text: $2"
    printf '%s\n' "${text/"$2"/"$3"}" >"$1"
}

# emulate TARGET DEBIAN_ARCHITECTURE QEMU_ARCHITECTURE: lets cargo link for a target and run it. Call it in a subshell.
emulate() {
    local gnu=${1/-unknown/} variable
    need_debian qemu-user "gcc-$gnu" "libc6-dev-$2-cross"
    variable=CARGO_TARGET_$(tr a-z- A-Z_ <<<"$1")
    # Without the library path, the cross loader may take the host's own libc for that CPU, and then hangs.
    export "${variable}_LINKER=$gnu-gcc" "${variable}_RUNNER=qemu-$3 -L /usr/$gnu -E LD_LIBRARY_PATH=/usr/$gnu/lib"
}
