from runner.source.remote import Remotes
from runner.source.repository import open_repository

def test_first(repo, hub):
    o = hub("github.com/o/n").commit({"a": "b"}); o.git("tag", "-a", "v1", "-m", "x")
    with open_repository(repo.path) as r:
        rs = Remotes(r, [])
        remote, tree = rs.fetch("https://github.com/o/n", "v1")
        assert tree.text("a") == "b" and remote.commit == o.head
        assert b"".join(rs.archive(remote))
