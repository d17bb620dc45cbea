# Prints the `runner` that cargo's settings files give `target`. $CFG has what rustc says of the target.
# It fails on any way of writing one that it does not know.

function give_up() { failed = 1; exit }

# Reduces `cfg(all(unix, not(target_os = "none")))` from the inside.
function holds(text,    done, word, call) {
    gsub(/[ \t]/, "", text)
    if (text ~ /debug_assertions|target_feature|\\/) give_up()
    while (match(text, /[A-Za-z_][A-Za-z0-9_]*(="[^"]*"|\()?/)) {
        word = substr(text, RSTART, RLENGTH)
        done = done substr(text, 1, RSTART - 1) (word ~ /\($/ ? word : word == "true" || word in facts)
        text = substr(text, RSTART + RLENGTH)
    }
    text = done text
    while (match(text, /(cfg|all|any|not)\([01,]*\)/)) {
        call = substr(text, RSTART, RLENGTH)
        call = call ~ /^all/ ? call !~ /0/ : call ~ /^not/ ? call !~ /1/ : call ~ /1/
        text = substr(text, 1, RSTART - 1) call substr(text, RSTART + RLENGTH)
    }
    if (text !~ /^[01]$/) give_up()
    return text == "1"
}

function words(value,    root) {
    if (value ~ /^("[^"\\]*"|'[^']*') *(#.*)?$/) {
        value = substr(value, 2, index(substr(value, 2), substr(value, 1, 1)) - 1)
    } else if (value ~ /^\[( *("[^]"'\\, ]+"|'[^]"', ]+') *,?)+ *\] *(#.*)?$/) {
        value = substr(value, 2, index(value, "]") - 2)
        gsub(/["',]/, " ", value)
    } else give_up()
    sub(/^ +/, "", value)
    if (value !~ /^[^\/ ][^ ]*\//) return value
    root = FILENAME
    sub(/[^\/]*\/[^\/]*$/, "", root)
    if (root ~ / /) give_up()
    return root value
}

BEGIN { for (n = split(ENVIRON["CFG"], lines, "\n"); n; n--) facts[lines[n]] }

FNR == 1 { key = "" }

{ sub(/^[ \t]+/, ""); sub(/[ \t\r]+$/, "") }

/^#/ { next }

/^\[/ {
    key = $0
    if (!sub(/^\[ *target\./, "", key) || !sub(/ *\] *(#.*)?$/, "", key)) key = ""
    if (key ~ /^"/) gsub(/\\"/, "\"", key)
    if (key ~ /^["']/) key = substr(key, 2, length(key) - 2)
    next
}

/runner.? *=/ {
    if (key == "" || !sub(/^runner *= */, "")) give_up()
    if (key == target && exact == "") exact = words($0)
    else if (key ~ /^cfg\(/ && holds(key)) {
        if (matched != "" && matched != key) give_up()
        if (matched == "") general = words($0)
        matched = key
    }
}

END {
    if (failed) exit 1
    print (exact != "" ? exact : general)
}
