# Prints JaCoCo's patterns for the repository's packages, so that Maven and the libraries are not slowed down.
cd "$(git rev-parse --show-toplevel)" || exit
declaration='^[^[:alnum:]*/]*package +[A-Za-z0-9_]+(\.[A-Za-z0-9_]+){0,2}[.;]'
if git grep -aLE "$declaration" -- '*.java' ':!*module-info.java' | grep -q .; then
    # A class in no package, or in one that is spelled unusually.
    echo '*'
else
    git grep -ahoE "$declaration" -- '*.java' | sed -E 's/.* //; s/.$/.*/' | sort -u | paste -sd :
fi
