# sealrun's own image has Maven and Gradle read the two files in ~/.config/sealrun. Any other reads them from HOME.
if [ -d /opt/java/home ] || { [ ! -d /opt/sealrun ] && command -v java > /dev/null; }; then
    mkdir -p "$HOME/.config/sealrun" "$HOME/.m2" "$HOME/.gradle/caches"
    for link in .m2/repository:maven .m2/wrapper:maven .gradle/caches/modules-2:gradle; do
        place=$HOME/${link%:*} && kept=$HOME/.cache/${link#*:}/${place##*/}
        mkdir -p "$kept"
        [ -e "$place" ] || ln -s "$kept" "$place"
    done
    # Maven's wrapper prefers wget, which reads no variable for its certificates.
    [ -z "${SSL_CERT_FILE:-}" ] || [ -e "$HOME/.wgetrc" ] || echo "ca_certificate = $SSL_CERT_FILE" > "$HOME/.wgetrc"
    cat > "$HOME/.config/sealrun/mavenrc" << 'END'
@mavenrc.sh@
END
    cat > "$HOME/.config/sealrun/init.gradle" << 'END'
@init.gradle@
END
    if [ ! -d /opt/java/home ]; then
        mkdir -p "$HOME/.gradle/init.d"
        # That image's JVM reads no variable for its certificates. The proxy's is the last in the bundle.
        if [ -r "${SSL_CERT_FILE:-}" ]; then
            store=$HOME/.config/sealrun/cacerts
            jdk=$(dirname "$(readlink -f "$(command -v java)")")/..
            cat "$jdk/lib/security/cacerts" > "$store" 2> /dev/null || rm -f "$store"
            tail -n "+$(grep -n 'BEGIN CERTIFICATE' "$SSL_CERT_FILE" | tail -n 1 | cut -d: -f1)" "$SSL_CERT_FILE" |
                keytool -importcert -noprompt -alias sealrun -keystore "$store" -storepass changeit > /dev/null 2>&1 ||
                rm -f "$store"
        fi
        cp "$HOME/.config/sealrun/mavenrc" "$HOME/.mavenrc"
        cp "$HOME/.config/sealrun/init.gradle" "$HOME/.gradle/init.d/sealrun.gradle"
    fi
fi
