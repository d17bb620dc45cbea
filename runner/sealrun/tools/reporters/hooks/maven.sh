# Maven sources this as it starts, through sealrun's mavenrc, and it is sourced again after the step. Each time it
# keeps the reports that Surefire and Failsafe wrote since the last time, before a `clean` can remove them.
# It needs $sr_hooks, $sr_reports and $sr_root.
. "$sr_hooks/wrappers.sh"
sr_state=$sr_reports/maven-state

sr_keep_reports() {
    [ -f "$sr_state/since" ] && : > "$sr_state/until.$$" || return 0
    sr_new_report maven
    find "$sr_root" \( -name .git -o -name node_modules -o -name test-classes -o -name junitreports \) -prune -o \
        -name 'TEST-*.xml' -type f \( -path '*/target/*' -o -path '*-reports/*' \) \
        -newer "$sr_state/since" ! -newer "$sr_state/until.$$" -print |
        LC_ALL=C awk -v root="$sr_root" -v state="$sr_state" -v report="$sr_report" -f "$sr_hooks/maven-reports.awk"
    mv "$sr_state/until.$$" "$sr_state/since"
}

# sr_maven_starts ARGUMENTS
sr_maven_starts() {
    sr_folder=. sr_before=
    for sr_word; do
        case $sr_before in -f | --file) sr_folder=$sr_word ;; esac
        sr_before=$sr_word
    done
    [ -d "$sr_folder" ] || sr_folder=$(dirname "$sr_folder")
    sr_folder=$(cd "$sr_folder" && pwd -P)
    if sr_reports_wanted 'plexus\.classworlds|MavenWrapperMain'; then
        sr_keep_reports
        sr_note_run maven
        echo "$sr_folder" >> "$sr_state/own"
    else
        echo "$sr_folder" >> "$sr_state/nested"
    fi
}
