# cargo-runner [THE PROJECT'S OWN RUNNER] BINARY ARGUMENTS: runs one target's tests, and keeps libtest's log of them.
. "$sr_hooks/libtest.sh"
sr_binary= sr_before= sr_log=
sr_hash='[0-9a-f][0-9a-f][0-9a-f][0-9a-f]'
for sr_word; do
    if [ -z "$sr_binary" ]; then
        case $sr_word in /*-$sr_hash$sr_hash$sr_hash$sr_hash) sr_binary=$sr_word ;; esac
    else
        case $sr_word in --list | --bench | --help | -h) exec "$@" ;; --logfile=*) sr_log=${sr_word#*=} ;; esac
        [ "$sr_before" != --logfile ] || sr_log=$sr_word
    fi
    sr_before=$sr_word
done
# A runner of `true` only checks that the tests link.
case ${1##*/} in true | echo) sr_binary= ;; esac
[ -n "$sr_binary" ] && sr_reports_wanted && sr_enter || exec "$@"
sr_restore

# sr_with FLAGS COMMAND... runs the command with these flags after the binary, and no other `--logfile`.
sr_with() {
    sr_flags=$1 sr_before=
    shift
    for sr_word; do
        shift
        case $sr_before,$sr_word in --logfile,* | *,--logfile | *,--logfile=*) ;; *) set -- "$@" "$sr_word" ;; esac
        [ "$sr_word" != "$sr_binary" ] || set -- "$@" $sr_flags
        sr_before=$sr_word
    done
    "$@"
}

# The compiler's list of the target's sources starts with its root. Its paths start at the workspace's folder.
sr_sources=$(sed -n '1s/^[^ ]*: //p' "$sr_binary.d" 2> /dev/null)
sr_folder=$(pwd -P)
while [ -n "$sr_folder" ] && [ ! -f "$sr_folder/${sr_sources%% *}" ]; do sr_folder=${sr_folder%/*}; done
if [ -z "$sr_folder" ]; then
    sr_folder=$(pwd -P) sr_sources=${sr_binary##*/}
    sr_sources=${sr_sources%-*}
fi
sr_new_report cargo
printf 'binary %s\n%s\n' "$sr_folder" "$sr_sources" > "$sr_report"

# Only libtest's own parser of flags has the first text. A target with `harness = false` gets no flag.
if LC_ALL=C grep -qaF -e 'Exclude tests marked as should_panic' -e test_main_static "$sr_binary"; then
    (sr_with "--list --logfile $sr_work/list" "$@") < /dev/null > /dev/null 2>&1
    if [ -n "$sr_log" ]; then
        { (exec "$@" 2>&8 8>&-); } 8>&2 2> /dev/null
        sr_status=$?
    elif [ -f "$sr_work/list" ]; then
        sr_log=$sr_work/log
        sr_with "--logfile $sr_log" sr_run 1 "$@"
    fi
    # The project's own runner may start the binary where this folder is not.
    [ -f "$sr_work/list" ] || [ "$1" != "$sr_binary" ] || : > "$sr_work/ended"
fi
if [ -z "$sr_log" ]; then
    { (exec "$@" 2>&8 8>&-); } 8>&2 2> /dev/null
    sr_status=$?
fi
{
    if [ -f "$sr_work/list" ]; then
        cat "$sr_work/list"
        echo outcomes
        [ ! -f "$sr_log" ] || cat "$sr_log"
    elif [ ! -f "$sr_work/ended" ]; then
        echo whole
    fi
    printf '\nexit %s\n' "$sr_status"
} >> "$sr_report"
sr_exit
