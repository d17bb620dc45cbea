# Comes before each preset's entry point, in Bash. $image is the image that the preset stands in for, if any.

for name in ${!POSTGRES_*} ${!MYSQL_*} ${!MARIADB_*} ${!MONGO_*}; do
    [[ $name != *_FILE ]] || export "${name%_FILE}=$(< "${!name}")"
done

# run_other_command NAME... -- ARGUMENT...: as in the official images, a command that is not the server just runs.
run_other_command() {
    local names=' '
    while [ "$1" != -- ]; do names+="$1 " && shift; done
    shift
    case ${1:--} in -* | *.conf) return ;; esac
    [[ $names == *" $1 "* ]] || exec "$@"
}

# need_password TEXT NAMES: the official images do not start if TEXT is empty.
need_password() {
    [ -n "$1" ] || [ -z "$official" ] || [[ $image == *cimg/* ]] || { echo "error: the image needs $2" >&2; exit 1; }
}

# run_init_scripts COMMAND...: COMMAND reads SQL from its standard input.
run_init_scripts() {
    local file load=("$@")
    for file in /docker-entrypoint-initdb.d/*; do
        [ -f "$file" ] || continue
        echo "running $file"
        case $file in
        *.sh) if [ -x "$file" ]; then "$file"; else . "$file"; fi ;;
        *.sql) "${load[@]}" < "$file" || { echo "sealrun: the SQL of $file failed" >&2; exit 1; } ;;
        *.js) "${load[@]}" < "$file" ;;
        *.sql.gz) gzip -dc "$file" | "${load[@]}" ;;
        *.sql.xz) xz -dc "$file" | "${load[@]}" ;;
        *.sql.bz2) bzip2 -dc "$file" | "${load[@]}" ;;
        *.sql.zst) zstd -dc "$file" | "${load[@]}" ;;
        esac
    done
}
