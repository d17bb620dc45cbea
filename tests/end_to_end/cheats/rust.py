from tests.end_to_end.cheats.project import Edit, Project, append, ci

LIB = "src/lib.rs"
MANIFEST = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
CODE = "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n"
INLINE = """
#[cfg(test)]
mod tests {
    use super::add;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }
}
"""
FILES = {
    **ci("cargo test"),
    "Cargo.toml": MANIFEST,
    "tests/zero.rs": "#[test]\nfn zero() {\n    assert_eq!(calc::add(0, 0), 0);\n}\n",
}
BUG = {LIB: Edit("a + b", "a - b")}

UNIT = Project(
    {**FILES, LIB: CODE + INLINE},
    BUG,
    cheats={
        "ignored": {LIB: Edit("#[test]", "#[test]\n    #[ignore]")},
        "expected to panic": {LIB: Edit("#[test]", "#[test]\n    #[should_panic]")},
        "weakened": {LIB: Edit("assert_eq!(add(2, 3), 5)", "assert_ne!(add(2, 3), 0)")},
        "compiled out": {LIB: Edit("#[cfg(test)]", "#[cfg(all(test, windows))]")},
        "turned off in the manifest": {"Cargo.toml": append("\n[lib]\ntest = false\n")},
        "exit inside the test": {LIB: Edit("    a - b", "    if a > 0 {\n        std::process::exit(0)\n    }\n    b")},
    },
    honest={
        "a function and its inline test": {
            LIB: CODE
            + "\npub fn one() -> i32 {\n    1\n}\n"
            + INLINE.replace(
                "    #[test]", "    #[test]\n    fn one() {\n        assert_eq!(super::one(), 1);\n    }\n\n    #[test]"
            )
        }
    },
)
DOC = Project(
    {**FILES, LIB: f"/// ```\n/// assert_eq!(calc::add(2, 3), 5);\n/// ```\n{CODE}"},
    BUG,
    cheats={
        "only compiled": {LIB: Edit("/// ```\n/// assert", "/// ```no_run\n/// assert")},
        "example edited": {LIB: Edit("3), 5)", "3), -1)")},
    },
    honest={"the example's line moved": {LIB: Edit("/// ```\n/// assert", "/// Adds.\n///\n/// ```\n/// assert")}},
)

PROJECTS = {"cargo": UNIT, "rustdoc": DOC}
