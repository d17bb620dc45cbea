# shellcheck shell=bash disable=SC2154
# Each works in a folder of the workspace, and pushes nothing.
commit_staged() {
    git diff --staged --quiet && return 1
    git -c user.name=sealrun -c user.email=sealrun@example.invalid commit --quiet --no-verify -m 'Automatic change'
}

# auto_commit FOLDER STATUS-OPTIONS ADD-OPTIONS PATTERN...
# shellcheck disable=SC2086
auto_commit() {
    local status_options=$2 add_options=$3
    cd "$1"
    shift 3
    output changes_detected false
    [ -n "$(git status -s $status_options -- "$@")" ] || return 0
    git add $add_options -- "$@"
    commit_staged || return 0
    output changes_detected true
    output commit_hash "$(git rev-parse HEAD)"
}

# Commits the files that the step has staged.
add_and_commit() {
    local made=false
    if commit_staged; then
        made=true
        output commit_long_sha "$(git rev-parse HEAD)"
        output commit_sha "$(git rev-parse --short=7 HEAD)"
    fi
    output committed "$made"
    output pushed "$made"
    output tagged false
    output tag_pushed false
}

# propose_changes FOLDER BRANCH PATH...
propose_changes() {
    local branch=$2
    cd "$1"
    shift 2
    output pull-request-operation none
    [[ -n $(git status --porcelain -- "$@") || $(git rev-parse HEAD) != "$GITHUB_SHA" ]] || return 0
    output pull-request-operation created
    output pull-request-number 2
    output pull-request-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/pull/2"
    output pull-request-branch "$branch"
}
