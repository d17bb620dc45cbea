keep maven repository wrapper
# Never Gradle's build cache, from which a test's result could be taken.
keep gradle modules-2
discard_found itself gradle -name '*.lock'
if [ -d "$CACHE/maven/repository" ]; then
    # What may have changed since: lists of versions, snapshots, and failures to download.
    find "$CACHE/maven/repository" '(' -name 'maven-metadata*' -o -name '*.lastUpdated' -o -name '*-SNAPSHOT' \
        -o -name resolver-status.properties ')' -prune -exec rm -rf {} + 2> /dev/null || true
    # Only Maven Central's files stay. `mvn install`, or a repository in the checkout, gives new code an old version.
    {
        find "$CACHE/maven/repository" -name _remote.repositories \
            -exec grep -lvE '^#|>(central|sealrun-mirror)(-[0-9a-f]{40})?=$' {} + || true
        find "$CACHE/maven/repository" -name '*.pom' -o -name '*.jar' | while IFS= read -r found; do
            [ -f "${found%/*}/_remote.repositories" ] || echo "$found"
        done
    } | while IFS= read -r found; do discard "${found%/*}"; done
fi
