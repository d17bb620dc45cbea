# shellcheck shell=bash disable=SC2154
# register_jdk RELEASE FOLDER VERSION VENDOR ID: for the JDK in $bin. The last three go into Maven's toolchains.xml.
register_jdk() {
    local home=${bin%/bin} file others=
    file=$(absolute "$2")/toolchains.xml
    export_variable "JAVA_HOME_${1}_${RUNNER_ARCH:-X64}" "$home"
    output path "$home"
    output version "$(sed -n 's/^JAVA_VERSION="\(.*\)"/\1/p' "$home/release")"
    output distribution "$4"
    [ ! -f "$file" ] || others=$(sed 's#</toolchains>##' "$file")
    write "$file" "${others:-<toolchains>}
  <toolchain>
    <type>jdk</type>
    <provides><version>$3</version><vendor>$4</vendor><id>$5</id></provides>
    <configuration><jdkHome>$home</jdkHome></configuration>
  </toolchain>
</toolchains>
"
}

# maven_settings FOLDER OVERWRITE TEXT
maven_settings() {
    local file
    file=$(absolute "$1")/settings.xml
    [[ $2 != true && -e $file ]] || write "$file" "$3"
}
