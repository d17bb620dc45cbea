"""Java's build tools."""

from sealrun.tools.record import Tool, unless

_SKIPS_TESTS = unless(lambda call: "-DskipTests" in call.text)

TOOLS = (
    Tool("mvn", wrapper="mvnw", guesses_goals=True, refine=_SKIPS_TESTS),
    Tool("gradle", wrapper="gradlew", guesses_goals=True, refine=_SKIPS_TESTS),
)
