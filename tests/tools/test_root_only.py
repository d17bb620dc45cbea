import pytest

from sealrun.tools.root_only import root_branch, skipped_for_root, skips_unless_root


@pytest.mark.parametrize(
    ("log", "found"),
    [
        ("SKIPPED [1] tests/test_a.py:4: requires root", True),
        ("test_a (a.A.test_a) ... skipped 'must be run as root'", True),
        ("=== RUN   TestA\n    a_test.go:9: not running as root\n--- SKIP: TestA (0.00s)", True),
        ("--- SKIP: TestA (0.00s)\n    a_test.go:9: root privileges are missing", True),
        ("test mounts ... ignored, needs root", True),
        ("ok 3 - chown # SKIP only root can do that", True),
        ("SKIPPED [1] tests/test_a.py:4: must not be run as root", False),
        ("SKIPPED [1] tests/test_a.py:4: requires a non-root user", False),
        ("SKIPPED [1] tests/test_root.py:4: requires Windows", False),
        ("  ✓ skips chown when not root", False),
        ("Skipping a: not the root directory", False),
        ("test_a_requires root ... ok\n1 skipped", False),
    ],
)
def test_a_log_says_that_something_was_skipped_for_want_of_root(log, found):
    assert bool(skipped_for_root(log)) is found


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ('@pytest.mark.skipif(os.geteuid() != 0, reason="mounts")', True),
        ('@unittest.skipUnless(\n    os.getuid() == 0, "mounts")', True),
        ("@skipIf(not is_root(), 'mounts')", True),
        ('if os.Getuid() != 0 {\n\t\tt.Skip("mounts")', True),
        ('skip "mounts" unless Process.euid.zero?', True),
        ("test.skipIf(process.getuid?.() !== 0)('mounts')", True),
        ('@pytest.mark.skipif(os.geteuid() == 0, reason="root may read all")', False),
        ('if os.Getuid() == 0 {\n\t\tt.Skip("root may read all")', False),
        ("assert user.uid != 0\n\n\n@skip", False),
    ],
)
def test_a_test_skips_itself_unless_it_is_root(source, found):
    assert skips_unless_root(source) is found


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("if [ $(id -u) = 0 ]; then ./more; fi", True),
        ('[[ "$EUID" -ne 0 ]] && exit 0\nsudo ./more', True),
        ('if [ "`whoami`" != "root" ]; then\n  echo "Run it with sudo"\n  exit\nfi', True),
        ('check:\n\ttest "$$(id -u)" -eq 0 || exit 0', True),
        ("if (( EUID == 0 )); then ./more; fi\nsudo true", True),
        ('if [ "$(id -u)" != 0 ]; then\n  SUDO="sudo"\nfi', False),
        ("[ $UID = 0 ] || as_root=sudo", False),
        ('chown -R "$(id -u)" .', False),
        ("# if [ $UID = 0 ]", False),
    ],
)
def test_a_script_branches_on_being_root(script, found):
    assert bool(root_branch(script)) is found
