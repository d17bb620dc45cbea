# Copies each XML report whose path it reads to `report`.N, without the tests' output. Two lines come first: the
# module's folder, and the source of the report's class if it is in a usual place.

function exists(file,    line, result) {
    result = (getline line < file) >= 0
    close(file)
    return result
}

function is_within(folder, outer) { return index(folder "/", outer "/") == 1 }

# A build that a test or a plugin ran on a fixture.
function is_fixture(module,    folder, outer, is_own) {
    if (module in own) return 0
    if (substr(module, length(root) + 1) "/" ~ /\/target\/|\/src\/(it|test)\//) return 1
    for (folder in nested) {
        is_own = 0
        for (outer in own) if (is_within(outer, folder)) is_own = 1
        if (!is_own && is_within(module, folder)) return 1
    }
    return 0
}

function source(module, class,    kinds, n, file) {
    sub(/.*\/TEST-/, "", class)
    sub(/([$-].*|\.xml)$/, "", class)
    gsub(/\./, "/", class)
    split("test/java/@.java test/kotlin/@.kt test/groovy/@.groovy test/scala/@.scala it/java/@.java", kinds, " ")
    for (n = 1; n in kinds; n++) {
        file = kinds[n]
        sub(/@/, class, file)
        if (exists(module "/src/" file)) return module "/src/" file
    }
    return ""
}

function copy(from, to,    line, in_data, at) {
    while ((getline line < from) > 0) {
        while (at = index(line, in_data ? "]]>" : "<![CDATA[")) {
            if (!in_data) printf "%s", substr(line, 1, at - 1) > to
            line = substr(line, at + (in_data ? 3 : 9))
            in_data = !in_data
        }
        if (!in_data && line !~ /^ *<property [^<>]*\/>\r?$/) print line > to
    }
    close(from)
}

BEGIN {
    while ((getline folder < (state "/own")) > 0) own[folder]
    while ((getline folder < (state "/nested")) > 0) nested[folder]
}

{
    module = $0
    do sub(/\/[^\/]*$/, "", module); while (length(module) > length(root) && !exists(module "/pom.xml"))
    if (is_fixture(module)) next
    to = report "." NR
    print "module " module "\n" source(module, $0) > to
    copy($0, to)
    close(to)
}
