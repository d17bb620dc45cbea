import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.features.contract.stated import stated_values
from sealrun.features.contract.statements import read_statements
from tests.features.contract.changes import check, checked, statuses

LIMITER = "const limiter = rateLimit({{\n  windowMs: {},\n  max: {},\n}});\n"
V, M = "verified", "mismatch"


@pytest.mark.parametrize(
    ("path", "code", "said"),
    [
        ("a.js", LIMITER.format("60_000", 1000), {"Allow 100 requests a minute": M, "Limit to 1,000 req/min": V}),
        ("a.js", LIMITER.format("15 * 60 * 1000", 100), {"100 requests a minute": M, "100 requests per 15 minutes": V}),
        ("a.py", "@limiter.limit('100/minute')\ndef f(): ...", {"100 requests a minute": V, "100 requests an hour": M}),
        ("a.py", "REQUESTS_PER_SECOND = 10", {"Cap at 600 requests per minute": V, "10 requests per minute": M}),
        ("a.js", "const timeout = 60_000;", {"Time out after 60 seconds": V, "Set the timeout to 30 seconds": M}),
        ("a.ts", "const TIMEOUT_MS: number = 60;", {"The timeout is 60 seconds": M, "The timeout is 60ms": V}),
        ("a.go", "package a\nconst Timeout = 2 * time.Minute", {"Use a 120s timeout": V, "Use a 2 second timeout": M}),
        ("a.rs", "const TTL: Duration = Duration::from_secs(300);", {"Expire after five minutes": V, "TTL of 5 s": M}),
        ("a.rb", "SESSION_TTL = 2.hours", {"Sessions expire after 120 minutes": V, "Sessions expire after 2 days": M}),
        ("a.py", "ttl = timedelta(minutes=15)", {"Set the TTL to 900 seconds": V, "Set the TTL to 15 seconds": M}),
        ("a.py", "MAX_UPLOAD = 10 * 1024 * 1024", {"Limit uploads to 10 MB": V, "Limit uploads to 10 KB": M}),
        ("a.go", "package a\nvar maxBody = 1 << 20", {"Limit the body to 1 MiB": V, "Limit the body to 2 MiB": M}),
        ("a.yml", "cache:\n  ttl: 5m\n", {"Cache for 300 seconds": V, "Cache for 10 minutes": M}),
        ("a.py", "SAMPLE_RATE = 0.25", {"Set the sample rate to 25%": V, "Set the sample rate to 50%": M}),
        ("a.py", "def get(retries=5): ...", {"Retry up to 5 times": V, "Make 3 attempts": M}),
        ("a.py", "PORT = int(os.getenv('PORT', '8080'))", {"Listen on port 8080": V, "Listen on port 80": M}),
        ("a.yml", "read:\n  timeout: 60\nwrite:\n  timeout: 30", {"Set the read timeout to 30s": M}),
        ("a.py", "READ_TIMEOUT = 60\nWRITE_TIMEOUT = 30", {"Read timeout of 30s": M, "Write timeout of 30s": V}),
        ("a.js", "const maxRetries = 30; // 3 retries", {"Allow 3 retries": M}),
        ("a.py", "ok = len(password) >= 6", {"Passwords need at least 8 characters": M}),
        ("a.py", "TIMEOUT = 90", {"Time out after a minute": M}),
        ("a.py", "NO_CACHE = True", {"Set no_cache to false": M, "Disable the cache by default": V}),
        ("a.py", "DEBUG = True", {"Set debug to false": M, "Enable debug by default": V}),
        ("a.toml", "log_level = 'debug'", {"Set the log level to `info`": M, "Set the log level to `debug`": V}),
        ("package.json", '{\n"version": "1.2.4"\n}', {"Release 1.2.3": M, "v1.2.4": V, "Bump version to 1.2": V}),
        ("requirements.txt", "flask==3.1\nrich==3.10", {"Bump flask to 3.10": M, "Bump rich to 3.10": V}),
        ("go.mod", "module a\n\ngo 1.22\n", {"Require Go 1.21": M, "Require Go 1.22": V}),
    ],
)
def test_values_are_compared_with_their_units(repo, path, code, said):
    repo.commit().commit({path: code + "\n"})
    assert {text: ", ".join(statuses(check(repo, text), "value")) for text in said} == said


def test_a_mismatch_quotes_the_code_whatever_the_docs_and_tests_say(repo):
    after = {"a.js": LIMITER.format("60_000", 1000), "README.md": "max: 100\n", "a.test.js": "const max = 100;\n"}
    report = checked(repo, {}, after, "Limit clients to 100 requests a minute.")
    quote = report.claims[0].evidence[0]
    assert (quote.place, quote.quote, quote.commit) == ("a.js:3", "max: 1000,", repo.head)
    assert report.exit_code == 1


def test_the_old_value_is_checked_too(repo):
    repo.commit({"a.py": "TIMEOUT = 30\n"}).commit({"a.py": "TIMEOUT = 60\n"})
    assert statuses(check(repo, "Raise the timeout from 30 to 60 seconds")) == [V, V]
    assert statuses(check(repo, "Raise the timeout from 10s to 60s")) == [M, V]
    assert statuses(check(repo, "| Setting | Before | After |\n|-|-|-|\n| timeout | 30 s | 90 s |")) == [V, M]


def test_a_number_that_counts_something_else_is_no_mismatch(repo):
    repo.commit().commit({"a.py": "TIMEOUT = 60\n"})
    for text in ("Set the timeout of 3 services to 60 seconds", "Set the timeout to 60 seconds in all 4 regions"):
        assert M not in statuses(check(repo, text))


def test_a_value_that_was_never_changed_is_a_mismatch(repo):
    before, after = "TIMEOUT = 30\nNAME = 'a'\n", "TIMEOUT = 30\nNAME = 'b'\n"
    assert statuses(checked(repo, {"a.py": before}, {"a.py": after}, "Raise the timeout to 60 seconds")) == [M]


@pytest.mark.parametrize(
    "text",
    [
        "The timeout was previously 10 seconds.",
        "Should the timeout be 10 seconds?",
        "Raise the timeout by 10 seconds.",
        "Timeout handling is 10x faster, see #10 and https://example.org/timeout/10.",
        "- [ ] Set the timeout to 10 seconds",
        "<!-- Set the timeout to 10 seconds -->",
        "```\ntimeout = 10\n```",
        "> Set the timeout to 10 seconds",
        "## Test plan\nSet the timeout to 10 seconds.",
        'Revert "Set the timeout to 10 seconds"',
    ],
)
def test_what_is_not_asserted_is_no_claim(repo, text):
    assert checked(repo, {}, {"a.py": "TIMEOUT = 60\n"}, text).claims == ()


def test_a_message_that_a_later_commit_overtook_only_warns(repo):
    repo.commit().branch("topic").commit({"a.py": "TIMEOUT = 30\n"}, "Set the timeout to 30s")
    repo.commit({"a.py": "TIMEOUT = 60\n"}, "Set the timeout to 60s").commit({"b.py": "PORT = 1\n"}, "Use port 2")
    assert statuses(check(repo, base="main")) == ["warning", V, M]


def test_huge_arithmetic_is_not_carried_out(repo):
    code = f"TIMEOUT = 9 ** 9 ** 9 ** 9\nLIMIT = 1 << 99999999999\nSIZE = {'9' * 5000}\nRATE = '1/0 s'\n"
    assert V not in statuses(checked(repo, {}, {"a.py": code}, "Set the timeout to 5s, and 5 requests per 0 s"))


PIECES = "1 2.5 v3 , to from ` - / per a min % k # Go _ . ( true set 1e9"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n"])))
def test_any_text_can_be_read(pieces):
    for statement in read_statements("".join(pieces)):
        assert all(each.written in statement.body or each.word for each in stated_values(statement.body))
