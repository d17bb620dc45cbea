# `mvn` and its wrapper source this. It adds the step's proxy and the user's mirror to the global settings, so that
# the project's own settings file still applies, and still comes first.
sealrun_settings() {
    proxy=${https_proxy#*://} && proxy=${proxy%/} && proxies= mirror=
    [ -z "$proxy" ] || for scheme in http https; do
        proxies="$proxies<proxy><id>sealrun-$scheme</id><protocol>$scheme</protocol><host>${proxy%:*}</host>"
        proxies="$proxies<port>${proxy##*:}</port><nonProxyHosts>$(echo "$no_proxy" | tr , '|')</nonProxyHosts></proxy>"
    done
    if [ -n "$SEALRUN_MAVEN_MIRROR" ]; then
        address=$(echo "$SEALRUN_MAVEN_MIRROR" | sed 's/&/\&amp;/g')
        mirror="<mirror><id>sealrun-mirror</id><mirrorOf>central</mirrorOf><url>$address</url></mirror>"
    fi
    own=$(dirname "$(readlink -f "$0")")/../conf/settings.xml
    # A wrapper has not yet unpacked its Maven, whose own settings block plain HTTP.
    blocker='<id>maven-default-http-blocker</id><mirrorOf>external:http:*</mirrorOf><url>http://0.0.0.0/</url>'
    { cat "$own" 2> /dev/null || printf '%s\n' '<settings>' '<proxies>' '</proxies>' '<mirrors>' \
        "<mirror>$blocker<blocked>true</blocked></mirror></mirrors></settings>"; } |
        while IFS= read -r line || [ -n "$line" ]; do
            printf '%s\n' "$line"
            case $line in *'<proxies>'*) echo "$proxies" ;; *'<mirrors>'*) echo "$mirror" ;; esac
        done
}

case " $* $(cat .mvn/maven.config 2> /dev/null | tr '\n' ' ')" in
*' -gs'* | *' --global-settings'*) MAVEN_OPTS="-Daether.connector.http.useSystemProperties=true ${MAVEN_OPTS:-}" ;;
*)
    if [ -n "${https_proxy:-}${SEALRUN_MAVEN_MIRROR:-}" ] && sealrun_file=$(mktemp "${TMPDIR:-/tmp}/.sealrun-XXXXXX"); then
        (set +u && sealrun_settings) > "$sealrun_file"
        set -- -gs "$sealrun_file" "$@"
    fi ;;
esac
# The JVM would not use a proxy for a mirror on the host's loopback, from which a wrapper downloads Maven.
case ${https_proxy:+set},${no_proxy:-}, in set*,localhost,*) ;; set*) MAVEN_OPTS="-Dhttp.nonProxyHosts= ${MAVEN_OPTS:-}" ;; esac
[ ! -f "$HOME/.config/sealrun/cacerts" ] ||
    MAVEN_OPTS="-Djavax.net.ssl.trustStore=$HOME/.config/sealrun/cacerts -Djavax.net.ssl.trustStorePassword=changeit ${MAVEN_OPTS:-}"
[ ! -f "${SEALRUN_MAVEN_HOOK:-}" ] || (set +eu && . "$SEALRUN_MAVEN_HOOK") < /dev/null > /dev/null 2>&1 || :
[ -z "${SEALRUN_OFFLINE:-}" ] || set -- --offline "$@"
