# shellcheck shell=bash disable=SC2154
# The workspace starts out as the commit. This file names the folder to which a checkout has put it.
placed=$own/checkout
aside=$own/commit

move_contents() {
    mkdir -p "$2"
    find "$1" -mindepth 1 -maxdepth 1 -exec mv -t "$2" {} +
}

# Empties $target. The commit's files are kept for a later checkout.
clear_target() {
    local at
    at=$(cat "$placed" 2> /dev/null) || at=
    if [[ -z $at || $at/ == "$target"/* ]]; then
        move_contents "${at:-$GITHUB_WORKSPACE}" "$aside"
        write "$placed" "$aside"
    fi
    mkdir -p "$target"
    find "$target" -mindepth 1 -delete
}

set_target() {
    target=$(cd "$GITHUB_WORKSPACE" && realpath -m -- "${1:-.}")
    [[ $target/ == "$GITHUB_WORKSPACE"/* ]] || fail "the path $target is not under $GITHUB_WORKSPACE"
}

own_commit() {
    local at
    set_target "$1"
    at=$(cat "$placed" 2> /dev/null) || at=
    if [[ $at == "$target" ]]; then
        [[ $2 != true ]] || git -C "$target" clean -qffdx
        git -C "$target" sparse-checkout disable
        git -C "$target" checkout -qf "$GITHUB_SHA"
    elif [[ -n $at || $target != "$GITHUB_WORKSPACE" ]]; then
        clear_target
        at=$(cat "$placed")
        if [[ $at == "$aside" ]]; then
            move_contents "$aside" "$target"
        else
            cp -a "$at/.git" "$target/"
            git -C "$target" sparse-checkout disable
            git -C "$target" checkout -qf "$GITHUB_SHA"
            return
        fi
    fi
    write "$placed" "$target"
}

# The remote borrows the checkout's objects, wherever that now is. Only a whole clone has the remote's branches.
follow_origin() {
    [[ -d $1 ]] || return 0
    write "$1/objects/info/alternates" "$target/.git/objects"
    [[ $2 != 0 ]] || git -C "$target" fetch -q origin
}

# Beside the commit's own names, origin has the base and the nearest tags.
switch_to() {
    case $1 in
        "$GITHUB_REF" | "$GITHUB_REF_NAME" | "${GITHUB_REF%/merge}/head") return ;;
        "$GITHUB_HEAD_REF" | "refs/heads/$GITHUB_HEAD_REF") return ;;
    esac
    git -C "$target" fetch -q origin -- "$1" || lacking "the ref $1 of this repository"
    git -C "$target" checkout -qf FETCH_HEAD
    output commit "$(git -C "$target" rev-parse HEAD)"
    output ref "$1"
}

other_commit() {
    set_target "$1"
    clear_target
    git init -q "$target"
    git -C "$target" fetch -q --depth=1 "file://$2" "$3" 'refs/tags/*:refs/tags/*'
    git -C "$target" checkout -q --detach "$3"
    git -C "$target" remote add origin "$4"
}

sparse() { git -C "$target" sparse-checkout set "$@"; }
