# shellcheck shell=bash disable=SC2154
# The workspace starts out as the commit. $placed records the folder to which a checkout has moved it.
# $aside holds its files while another repository is in its place.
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
    [[ -z ${SEALRUN_AGAIN-} ]] || return 0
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

# clone_from ORIGIN DEPTH TAGS SUBMODULES REF: gives the checkout its history. A REF of `-` is the commit by its hash.
clone_from() {
    local origin=$1 depth=$2 ref=$5 other=
    case $ref in
        '' | "$GITHUB_REF" | "$GITHUB_REF_NAME") ref=$GITHUB_REF ;;
        - | "${GITHUB_REF%/merge}/head") ref= ;;
        "$GITHUB_HEAD_REF" | "refs/heads/$GITHUB_HEAD_REF") ref=refs/heads/$GITHUB_HEAD_REF ;;
        *) other=$ref ref= ;;
    esac
    output commit "$GITHUB_SHA"
    output ref "${other:-${ref:-$GITHUB_REF}}"
    if [[ -d $origin ]] && command -v git > /dev/null; then
        "$origin/clone" "$target" "$depth" "$3" "$ref"
        [[ $ref != refs/heads/* ]] || on_branch "${ref#refs/heads/}"
        [[ -z $other ]] || switch_to "$origin" "$depth" "$other"
        "$origin/submodules" "$4" "$target"
    elif [[ -n $other ]]; then
        lacking "the ref $other of this repository"
    fi
}

on_branch() {
    git -C "$target" update-ref "refs/remotes/origin/$1" HEAD
    git -C "$target" update-ref "refs/heads/$1" HEAD
    git -C "$target" symbolic-ref HEAD "refs/heads/$1"
    git -C "$target" config "branch.$1.remote" origin
    git -C "$target" config "branch.$1.merge" "refs/heads/$1"
}

switch_to() {
    local deep=--depth=$2 branch=${3#refs/heads/}
    [[ $2 != 0 ]] || deep=--no-tags
    git -C "$target" fetch -q --no-tags "$deep" origin -- "$3" || lacking "the ref $3 of this repository"
    git -C "$target" checkout -qf FETCH_HEAD
    ! git --git-dir="$1" show-ref -q --verify "refs/heads/$branch" || on_branch "$branch"
    output commit "$(git -C "$target" rev-parse HEAD)"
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
