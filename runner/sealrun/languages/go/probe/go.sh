#!/bin/sh
# Stands in for `go` in a suite's container, and has each `go test` write a profile.
probe=$(dirname "$(dirname "$0")")
go=$(readlink "$probe/go")
PATH=${PATH#"$probe/bin:"}
[ "${1:-}" = test ] || exec "$go" "$@"
shift
profile=$probe/$$.profile own= packages=-coverpkg=./... previous=
for word; do
    case $previous in -coverprofile | --coverprofile) own=$word ;; esac
    case $word in
        -coverprofile=* | --coverprofile=*) own=${word#*=} ;;
        -coverpkg* | --coverpkg*) packages= ;;
        -c | -fuzz | -fuzz=* | -C | -C=*) exec "$go" test "$@" ;;
    esac
    previous=$word
done
pwd > "$profile.folder"
[ -n "$own" ] || exec "$go" test $packages -coverprofile="$profile" "$@"
# The project may judge its own profile, so that stays as it asked for it.
"$go" test "$@"
status=$?
[ ! -f "$own" ] || cp "$own" "$profile"
exit $status
