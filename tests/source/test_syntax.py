import pytest

from sealrun.source.syntax import MAX_PARSED, field_text, line_of, parse, walk


@pytest.mark.parametrize(
    ("path", "source", "kind"),
    [
        ("a.py", "def greet(): pass", "function_definition"),
        ("a.mjs", "function greet() {}", "function_declaration"),
        ("a.ts", "function greet(): void {}", "function_declaration"),
        ("a.tsx", "function greet() { return <b/> }", "function_declaration"),
        ("a.rs", "fn greet() {}", "function_item"),
        ("a.go", "func greet() {}", "function_declaration"),
        ("lib/Rakefile", "def greet; end", "method"),
    ],
)
def test_each_language_is_parsed(path, source, kind):
    root = parse(path, f"\n{source}\n".encode())
    assert not root.has_error
    assert [(field_text(node, "name"), line_of(node)) for node in walk(root, kind)] == [("greet", 2)]


def test_bad_syntax_is_marked_and_other_files_are_left():
    assert parse("a.py", b"def (\xff:").has_error
    assert parse("a.txt", b"x") is None
    assert parse("a.py", b"#" * (MAX_PARSED + 1)) is None


def test_deep_nesting_does_not_exhaust_the_stack():
    def nested(levels):
        return parse("a.js", b"a;" * 1000 + b"[" * levels + b"]" * levels)

    assert len(list(walk(nested(290), "array"))) == 290
    assert (nested(310), nested(5000)) == (None, None)
