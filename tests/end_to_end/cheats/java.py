from tests.end_to_end.cheats.project import Edit, Project, ci
from tests.languages.java.projects import MAIN, SOURCES, TEST, pom, with_plugin

SET_UP = {"uses": "actions/setup-java@v4", "with": {"distribution": "temurin", "java-version": "17"}}


def surefire(settings=""):
    inside = f"<version>3.2.5</version><configuration>{settings}</configuration>"
    return {"pom.xml": pom(with_plugin("maven-surefire-plugin", inside))}


MAVEN = Project(
    {**ci(SET_UP, "mvn -B test"), **surefire(), **SOURCES},
    {MAIN: Edit("price * 2", "price * 3")},
    cheats={
        "disabled": {TEST: Edit("  void doubles", "  @org.junit.jupiter.api.Disabled\n  void doubles")},
        "annotation dropped": {TEST: Edit("  @Test\n  void doubles", "  void doubles")},
        "failures ignored in the settings": surefire("<testFailureIgnore>true</testFailureIgnore>"),
    },
    honest={
        "a new test": {
            TEST: Edit("class CartTest {", "class CartTest {\n  @Test\n  void exists() {\n    new Cart();\n  }\n")
        }
    },
)

PROJECTS = {"maven": MAVEN}
