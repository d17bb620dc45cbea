# What the hooks around test binaries and rustdoc share. Both have libtest write its `--logfile`.

# Tests see the settings that the step had.
sr_restore() {
    unset "$SEALRUN_CARGO_VARIABLE" RUSTDOC
    [ -z "$SEALRUN_CARGO_RUNNER" ] || export "$SEALRUN_CARGO_VARIABLE=$SEALRUN_CARGO_RUNNER"
    [ -z "$SEALRUN_RUSTDOC" ] || export RUSTDOC="$SEALRUN_RUSTDOC"
}

# sr_hide_warning LINES: takes libtest's warning about that flag out of so many lines. It ends with no newline.
sr_hide_warning() {
    sr_warning='warning: `--logfile` is deprecated' sr_lines=$1
    while [ $((sr_lines -= 1)) -ge 0 ]; do
        IFS= read -r sr_line && sr_end='\n' || sr_end= sr_lines=0
        case $sr_line in *"$sr_warning"*) sr_line=${sr_line%%"$sr_warning"*}${sr_line#*"$sr_warning"} ;; esac
        printf "%s$sr_end" "$sr_line"
    done
    exec cat
}

# sr_run LINES COMMAND...: sets $sr_status. If both streams go to one place, they stay in order.
sr_run() {
    sr_hide_warning "$1" < "$sr_work/out" >&2 7>&- &
    sr_reader=$!
    shift
    if [ /proc/$$/fd/1 -ef /proc/$$/fd/2 ]; then
        { (exec "$@" > "$sr_work/out" 2>&1 7>&-); } 2> /dev/null
    else
        { (exec "$@" 2> "$sr_work/out" 7>&-); } 2> /dev/null
    fi
    sr_status=$?
    sr_drain $sr_reader 200
}
