# sealrun's mavenrc sources this, in a subshell, with Maven's arguments.
sr_hooks=${SEALRUN_MAVEN_HOOK%/*}
{ read -r sr_reports && read -r sr_root; } < "$sr_hooks/jvm-folders" && . "$sr_hooks/maven.sh" && sr_maven_starts "$@"
