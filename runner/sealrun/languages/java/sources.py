"""Java's source files."""

from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar

# The source sets `test`, `integrationTest`, `testFixtures` and the like.
_TEST_SETS = r"(^|/)src/(test[A-Za-z0-9]*|it|[a-z][A-Za-z0-9]*Tests?)/(java|kotlin|groovy|resources)/"

SOURCES = Sources(
    suffixes=(".java",),
    grammars=(Grammar("tree_sitter_java", (".java",)),),
    # By its name alone a class may be the product's, as `ABTest` is.
    test_files=rf"{_TEST_SETS}(.*/)?((Test|IT)[^/]*|[^/]*(Tests?|TestCase|IT|ITCase))\.java$",
    test_support=_TEST_SETS,
    not_product=rf"{_TEST_SETS}|^(buildSrc|build-logic|[.]mvn)/",
    configuration=r"\.gradle(\.kts)?$|(^|/)(gradle\.properties$|buildSrc/|\.mvn/|gradle/wrapper/)",
    tool_settings=r"(^|/)(mvnw(\.cmd)?|gradlew(\.bat)?|[^/]*checkstyle[^/]*\.xml)$",
    package_roots=r"(^|/)src/main/java/",
)
