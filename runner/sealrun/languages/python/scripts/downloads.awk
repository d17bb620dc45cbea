# Prints uv's list of Python downloads. Patch 99 stands for whichever release of its series the image has.
function entry(name, minor, patch, variant) {
    printf "%s\"%s-3.%d.%d%s\": {\"name\": \"%s\", \"major\": 3, \"minor\": %d, \"patch\": %d, \"variant\": %s, ",
        separator, name, minor, patch, variant, name, minor, patch, variant ? "\"" variant "\"" : "null"
    printf "\"arch\": {\"family\": \"%s\"}, \"os\": \"linux\", \"libc\": \"gnu\", \"url\": \"%s\"}\n", arch, url
    separator = ","
}
BEGIN {
    print "{"
    count = split(known, series, " ")
    for (each = 1; each <= count; each++) {
        minor = substr(series[each], 3) + 0
        for (patch = 0; patch <= 25; patch++) entry("cpython", minor, patch, "")
        entry("cpython", minor, 99, "")
        if (minor <= 11) entry("pypy", minor, 99, "")
        if (minor >= 13) entry("cpython", minor, 99, "freethreaded")
    }
    print "}"
}
