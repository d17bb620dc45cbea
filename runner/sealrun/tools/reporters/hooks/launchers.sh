# sealrun_wrap HOOKS REPORTS NAME=HOOK...: makes a program of each hook, and puts their folder first on PATH.
sealrun_wrap() {
    (
        hooks=$1 reports=$2
        shift 2
        # dash drops variables such as CARGO_BIN_EXE_my-tool. With -p, bash reads no BASH_ENV.
        shell=$(command -v bash) && shell="$shell -p" || shell=/bin/sh
        [ -d "$hooks/bin" ] || mkdir "$hooks/bin" || exit
        for each; do
            shift
            set -- "$@" "$hooks/bin/${each%=*}"
            printf '%s\n' "#!$shell" "sr_hooks='$hooks' sr_reports='$reports'" \
                ". '$hooks/wrappers.sh'" ". '$hooks/${each#*=}'" > "$hooks/bin/${each%=*}" || exit
        done
        chmod +x "$@" && [ -x "$1" ]
    ) || return
    case $PATH in "$1/bin:"*) ;; *) export PATH="$1/bin:$PATH" ;; esac
}
