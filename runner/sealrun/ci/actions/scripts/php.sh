# shellcheck shell=bash disable=SC2154
# Each PHP that is set up has a folder, HOME below, with its php.ini, its conf.d and wrappers that select both.

# php_home HOME PROGRAMS SERIES INI_FILE: PROGRAMS is the folder of the real programs.
php_home() {
    local home=$1 program
    rm -rf "$home"
    mkdir -p "$home/conf.d"
    [ "$4" = none ] || cat /usr/lib/php/*/"php.ini-$4" > "$home/php.ini"
    printf '%s\n' date.timezone=UTC memory_limit=-1 xdebug.mode=coverage >> "$home/php.ini"
    for program in php php-cgi phpdbg; do
        wrapper "$home/bin/$program" "export PHPRC=\"\${PHPRC-$home}\" PHP_INI_SCAN_DIR=\"\${PHP_INI_SCAN_DIR-$home/conf.d}\"
exec $2/$program \"\$@\""
        ln -s "$program" "$home/bin/$program$3"
    done
    composer_wrapper "$home"
}

wrapper() {
    write "$1" "#!/bin/sh
$2
"
    chmod +x "$1"
}

# composer_wrapper HOME FLAG...: Debian's Composer would run on Debian's PHP, whichever the job has set up.
composer_wrapper() {
    wrapper "$1/bin/composer" "exec $1/bin/php -d include_path=.:/usr/share/php ${*:2} /usr/bin/composer \"\$@\""
}

# debian_extensions HOME SERIES NAME...: loads each installed extension but those named.
debian_extensions() {
    local home=$1 series=$2 name flags=()
    shift 2
    cp "/etc/php/$series/cli/conf.d/"*.ini "$home/conf.d"
    for name; do
        rm -f "$home/conf.d/"??-"$name.ini"
        # Debian's Composer has no polyfills, so it still gets these.
        case $name in ctype | iconv | intl | mbstring | phar) flags+=(-d "extension=$name") ;; esac
    done
    composer_wrapper "$home" "${flags[@]}"
}

require_extensions() {
    local name loaded
    loaded=$("$1/bin/php" -m)
    for name in "${@:2}"; do
        grep -qixF "$name" <<< "$loaded" || lacking "the PHP extension $name"
    done
}

# stand_in PATH WHAT: a program that makes its step unsupported.
stand_in() { wrapper "$1" "echo 'missing $2' >> $wants; echo 'sealrun lacks $2' >&2; exit 127"; }
without_composer() { stand_in "$1/bin/composer" "Composer for PHP $2"; }
without_program() { stand_in "$own/php/job/bin/$1" "$2"; }

# refuse_variables INPUT...: the plan could not see what the step's variables ask of the action.
refuse_variables() {
    local name
    for name in "$@" "${@^^}"; do
        [ -z "$(printenv "$name")" ] || lacking "the variable $name in place of an input of setup-php"
    done
    case ${phpts:-${PHPTS:-nts}} in nts) ;; *) lacking "a thread-safe build of PHP" ;; esac
    case ${debug:-${DEBUG:-}} in true) lacking "a debug build of PHP" ;; esac
}

php_settings() { printf '%s\n' "${@:2}" > "$1/conf.d/99-settings.ini"; }

use_php() {
    export_default COMPOSER_PROCESS_TIMEOUT 0
    export_default COMPOSER_NO_INTERACTION 1
    export_default COMPOSER_NO_AUDIT 1
    add_path "${COMPOSER_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/composer}/vendor/bin"
    add_path "$1/bin"
    output php-version "$(php -n -r 'echo PHP_VERSION;')"
}

global_package() {
    composer global config --no-plugins "allow-plugins.$1" true
    composer global require --no-progress "$1:$2"
}
