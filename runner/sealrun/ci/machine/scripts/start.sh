# Runs before a job's first step. Each language's own start.sh follows.
# Links and settings files do what variables would, and last under tools that drop variables.
set -e
cd "$JOB_HOME"
mkdir -p .toolcache .cache .config .local/bin .local/share

link() {
    [ -e "$2" ] || [ -L "$2" ] || ln -s "$1" "$2"
}
