# shellcheck shell=bash disable=SC2154
# use.py sets these paths first: $own for the actions' files, $kept for tools that later runs reuse, $wants for what the
# job lacks, and $artifacts_in and $artifacts_out.
output() { printf '%s=%s\n' "$1" "$2" >> "$GITHUB_OUTPUT"; }
export_variable() { printf '%s=%s\n' "$1" "$2" >> "$GITHUB_ENV"; export "$1=$2"; }
export_default() { [ -n "${!1+set}" ] || export_variable "$1" "$2"; }
add_path() { printf '%s\n' "$1" >> "$GITHUB_PATH"; PATH=$1:$PATH; }
write() { mkdir -p "${1%/*}"; printf '%s' "$2" > "$1"; }
absolute() {
    local path=${1/#\~\//$HOME/}
    [[ $path == /* ]] || path=$GITHUB_WORKSPACE/${path#./}
    path=${path%/.}
    echo "${path%/}"
}
# The real action would fail here too.
fail() { printf 'Error: %s\n' "$1" >&2; exit 1; }
# The real action would not fail here, so the step is reported as unsupported.
lacking() { printf 'missing %s\n' "$1" >> "$wants"; fail "sealrun lacks $1"; }
# Ends the step if an earlier one did not run here, since that one may have made the files. The job sets $left_out.
excuse_missing_files() { [ -z "${left_out-}" ] || { output sealrun-excused true; exit 0; }; }
# The release of a tool that the image has. Some builds cannot tell their own.
installed() { sed -n "s/^\(conda-\)\?$1 //p" /opt/sealrun/versions 2> /dev/null | tail -n 1 || true; }
# Sets $bin. `use` also makes the version the job's own.
use() { bin=$(sealrun-use "$1" "$2"); PATH=$bin:$PATH; }
locate() { bin=$(GITHUB_PATH=/dev/null GITHUB_ENV=/dev/null sealrun-use "$1" "$2"); }
