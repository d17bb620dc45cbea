# clone FOLDER DEPTH TAGS REF: makes the checkout in FOLDER the clone that a CI service would have made of `origin`.
# A DEPTH of 0 is all history. TAGS is `none`, `all`, or `follow` for those on the commits that are fetched.
# REF is the ref that names the commit, if any. Facts of the origin come before this text.
set -e
command -v git > /dev/null || exit 0
cd "$1"
depth=$2 tags=$3 ref=$4 head=$(git rev-parse HEAD)

in_origin() { git --git-dir="$ORIGIN" "$@"; }

# All that the origin has, without copying any of it.
borrow() {
    echo "$ORIGIN/objects" > .git/objects/info/alternates
    rm -f .git/shallow
    [ ! -s "$ORIGIN/shallow" ] || cp "$ORIGIN/shallow" .git/shallow
    in_origin for-each-ref --format='%(objectname) %(refname)' "$@" |
        sed 's, refs/heads/, refs/remotes/origin/,' > .git/packed-refs
}

# GitHub checks out a pull request's merge commit, so HEAD^ is the base and `git diff HEAD^` the whole change. The commit
# keeps its hash, and git is told to read it as such a merge. A blank line makes the twin that is the second parent.
show_as_merge() {
    in_origin cat-file -e "$BASE" 2> /dev/null && [ "$BASE" != "$head" ] || return 0
    [ "$BASE" != "$(git rev-parse -q --verify "$head^")" ] || return 0
    [ "$depth" = 0 ] || git fetch -q --upload-pack=git-upload-pack --no-tags --depth=$((depth - 1)) origin "$BASE"
    twin=$({ git cat-file commit "$head" && echo; } | git hash-object -t commit -w --literally --stdin)
    date=$(git log -1 --format=%cI "$head")
    merge=$(GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git -c user.name=GitHub -c user.email=noreply@github.com \
        commit-tree -p "$BASE" -p "$twin" -m "Merge $head into $BASE" "$head^{tree}")
    git update-ref "refs/replace/$head" "$merge"
}

if [ "$DEPTH" != 0 ] && { [ "$depth" = 0 ] || [ "$depth" -gt "$DEPTH" ] || [ "$tags" = all ]; }; then
    echo history >> "$WANTS"
    exit 1
fi
[ -z "$BORROWS" ] || echo "$PWD/.git/objects" > "$ORIGIN/objects/info/alternates"
case $ref in refs/heads/*) in_origin update-ref "$ref" "$head" ;; esac

echo "$head" > .git/HEAD
rm -rf .git/packed-refs .git/refs/*/* .git/logs .git/objects/info/alternates
if [ "$depth" = 0 ]; then
    borrow refs/heads refs/tags
else
    # A snapshot has the commits back to a tag. A step that names one by its hash must miss it, as it would in CI.
    [ "$(cat .git/shallow 2> /dev/null)" = "$head" ] || { echo "$head" > .git/shallow && git repack -adnq --window=0; }
    case $tags in
    none) set -- --no-tags origin "$head" ;;
    all) set -- --tags origin "$head" ;;
    follow) set -- origin "+$head:refs/pipelines/1" ;;
    esac
    # From a partial clone, the earlier commits come without their files, and so cannot be fetched.
    [ "$depth $tags" = "1 none" ] || git fetch -q --upload-pack=git-upload-pack --depth="$depth" "$@" || borrow refs/tags
fi
case $ref in
refs/heads/*) git update-ref "refs/remotes/origin/${ref#refs/heads/}" "$head" ;;
refs/pull/*)
    git update-ref "refs/remotes/${ref#refs/}" "$head"
    [ -z "$SHOWS_MERGE" ] || [ "$depth" = 1 ] || show_as_merge ;;
esac
