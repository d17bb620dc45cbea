keep pip http http-v2 wheels
keep pipenv http http-v2
keep pdm http
keep uv 'archive-v*' 'wheels-v*' 'sdists-v*' 'simple-v*' CACHEDIR.TAG .gitignore
keep pypoetry artifacts cache

# These came from the checkout, and their tools tell a change only by a name, a version or a time.
for each in "$CACHE"/uv/sdists-v*; do
    keep "uv/${each##*/}" pypi index url git
    discard_found parent "uv/${each##*/}" -maxdepth 5 -name revision.rev
done
for each in "$CACHE"/uv/wheels-v*; do
    discard_found itself "uv/${each##*/}" -name '*.rev'
done
discard_found parent uv -maxdepth 3 -path '*/archive-v*/pyvenv.cfg'
discard_found parent pip/wheels -name origin.json -exec grep -q '"file:' {} ';'

if [ -n "${SEALRUN_REBUILD:-}" ]; then
    discard "$CACHE"/pip/wheels "$CACHE"/uv/sdists-v*
    discard_found parent pypoetry/artifacts -name '*.tar.gz'
fi
