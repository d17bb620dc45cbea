"""The build tools of languages for which sealrun may have no default checks, so that it can say what goes unchecked.

Nothing here changes when a language is added to the registry: its manifests are then passed over.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class OtherLanguage:
    name: str
    # Lists of words: globs for its manifests' names, its source files' endings, and the programs that check it.
    manifests: str
    endings: str
    programs: str
    # Another language's package often builds it, or carries its manifest for others' sake.
    embedded: bool = False
    # It shares its source files with a known language, so it counts only outside every known project.
    only_alone: bool = False

    @property
    def key(self) -> str:
        """Its name in check ids and waivers."""
        return self.name.lower().replace(".", "dot")


OTHER_LANGUAGES = (
    OtherLanguage("PHP", "composer.json", ".php", "composer php phpunit pest paratest phpstan psalm phpcs behat sail"),
    OtherLanguage(
        "JVM",
        "pom.xml settings.gradle settings.gradle.kts build.gradle build.gradle.kts build.sbt project.clj deps.edn",
        ".java .kt .scala .groovy .clj .cljc .cljs",
        "mvn mvnw gradle gradlew sbt mill ant java javac kotlinc lein clojure clj bb shadow-cljs flutter",
    ),
    OtherLanguage("Elixir", "mix.exs", ".ex", "mix elixir"),
    OtherLanguage("Erlang", "rebar.config", ".erl", "rebar rebar3 erl erlc mix"),
    OtherLanguage("Gleam", "gleam.toml", ".gleam", "gleam"),
    OtherLanguage(".NET", "*.sln *.slnx *.csproj *.fsproj *.vbproj", ".cs .fs .vb", "dotnet msbuild"),
    OtherLanguage("Swift", "Package.swift", ".swift", "swift xcodebuild fastlane", embedded=True),
    OtherLanguage("Dart", "pubspec.yaml", ".dart", "dart flutter melos"),
    OtherLanguage("Haskell", "stack.yaml *.cabal", ".hs", "cabal stack ghc"),
    OtherLanguage("OCaml", "dune-project", ".ml", "dune opam"),
    OtherLanguage("Zig", "build.zig", ".zig", "zig", embedded=True),
    OtherLanguage("Julia", "Project.toml", ".jl", "julia"),
    OtherLanguage("R", "DESCRIPTION", ".R .r", "r rscript"),
    OtherLanguage("Perl", "Makefile.PL Build.PL dist.ini cpanfile", ".pm", "perl prove dzil cpanm"),
    OtherLanguage("Lua", "*.rockspec", ".lua", "lua luajit luarocks busted nvim"),
    OtherLanguage("Crystal", "shard.yml", ".cr", "crystal shards"),
    OtherLanguage("Nim", "*.nimble", ".nim", "nim nimble"),
    OtherLanguage("Elm", "elm.json", ".elm", "elm elm-test"),
    OtherLanguage("Solidity", "foundry.toml", ".sol", "forge hardhat"),
    OtherLanguage("Deno", "deno.json deno.jsonc", ".ts .tsx .js", "deno", only_alone=True),
    OtherLanguage(
        "C",
        "CMakeLists.txt meson.build configure.ac",
        ".c .cc .cpp .cxx .h .hpp .f90",
        "cmake ctest meson ninja configure autoreconf make gcc cc g++ c++ clang clang++ bazel",
        embedded=True,
    ),
)
# What a job's steps get if its image has one of these packages, in any version. `{folder}` is where that is installed.
VARIABLES = {
    # The base image names gcc. A hosted runner names no compiler, so there the link `cc` decides.
    "clang": {"CC": "cc", "CXX": "c++"},
    # Left alone, the SDK asks hosts that no build needs, and a denied host would make a real failure an error.
    "dotnet": {
        "DOTNET_ROOT": "{folder}/lib/dotnet",
        "DOTNET_NOLOGO": "1",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
        "NUGET_CERT_REVOCATION_MODE": "offline",
    },
}
_TITLES = {"gcc": "GCC", **{each.key: each.name for each in OTHER_LANGUAGES}}


def title_of(name: str) -> str:
    """How messages spell the name of a toolchain, such as `dotnet`."""
    return _TITLES.get(name, name.capitalize())
