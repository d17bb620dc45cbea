# What the wrappers around compilers and test binaries share. Their launchers set $sr_hooks and $sr_reports.
# Every name starts with sr_, since assigning to a variable that the step exported would change it for the tests.

# sr_find PROGRAM: sets $sr_real to the program that the wrapper hides.
sr_find() {
    case :$PATH: in
    *":$sr_hooks/bin:"*) sr_rest=:$PATH: && sr_rest=${sr_rest#*":$sr_hooks/bin:"} ;;
    *) sr_rest=$PATH: ;;
    esac
    while [ -n "$sr_rest" ]; do
        sr_real=${sr_rest%%:*}/$1 sr_rest=${sr_rest#*:}
        [ "$sr_real" = "$sr_hooks/bin/$1" ] || [ ! -f "$sr_real" ] || [ ! -x "$sr_real" ] || return 0
    done
    echo "$1: not found" >&2
    exit 127
}

# sr_reports_wanted [PATTERN]: false where no report can be written, and for a runner that a test started. Such a test's
# process is listed in `running`, or is a JVM that is known by its arguments.
sr_reports_wanted() {
    [ -w "$sr_reports" ] || return
    sr_process=$$ sr_above=
    while [ -r "/proc/$sr_process/stat" ] && read -r sr_line < "/proc/$sr_process/stat"; do
        [ ! -e "$sr_reports/running/$sr_process" ] || return
        sr_line=${sr_line##*) ? }
        sr_process=${sr_line%% *} sr_name=
        [ ! -r "/proc/$sr_process/comm" ] || read -r sr_name < "/proc/$sr_process/comm"
        [ "$sr_name" != java ] || sr_above="$sr_above /proc/$sr_process/cmdline"
    done
    [ -z "$sr_above" ] || ! grep -qsE "Gradle Test Executor|surefirebooter${1:+|$1}" $sr_above
}

# sr_new_report REPORTER: sets $sr_report to a new file's path. The names sort by time.
sr_new_report() {
    sr_report=$sr_reports/$1.$(date +%s%N).$$
}

# A run may find no test, and so start no process that would report.
sr_note_run() {
    sr_new_report "$1"
    echo started > "$sr_report"
}

# Notes that tests run below this process, and sets $sr_work to a folder with a named pipe `out`. `sr_exit` undoes it.
sr_enter() {
    sr_work=$sr_reports/work.$$
    { mkdir -p "$sr_work" "$sr_reports/running" && mkfifo "$sr_work/out" && : > "$sr_reports/running/$$"; } 2> /dev/null
}

# sr_drain PID HUNDREDTHS: waits for the pipe's reader. The wait has an end, as a test's child may keep the pipe open.
sr_drain() {
    sr_left=$2
    while [ "$sr_left" -gt 0 ] && kill -0 "$1" 2> /dev/null; do
        sleep 0.01 2> /dev/null || sleep 1
        sr_left=$((sr_left - 1))
    done
}

# Ends as the tests did: with $sr_status, or by the same signal.
sr_exit() {
    rm -rf "$sr_work" "$sr_reports/running/$$"
    case $sr_status in 132 | 133 | 134 | 135 | 136 | 137 | 139 | 143) kill "-$((sr_status - 128))" $$ ;; esac
    exit "$sr_status"
}
