import pytest

from sealrun.model.ci import Disposition
from tests.ci.gitlab.support import jobs, read, running, script
from tests.support import Repo

FILE = ".gitlab-ci.yml"


def test_a_repository_without_the_file_has_no_jobs(repo):
    assert read(repo, {"README.md": "hello"}).jobs == ()


def test_includes_merge_in_order_and_keep_their_own_lines(repo):
    found = jobs(
        repo,
        {
            FILE: """
                include:
                  - ci/*.yml
                  - {local: /never.yml, rules: [{if: $CI_COMMIT_TAG}]}
                lint: {variables: {B: main}}
                """,
            "ci/a.yml": "include: /ci/deep/more.yml\nlint:\n  variables: {A: a, B: a, C: a}\n  script: one\n",
            "ci/b.yml": "lint: {variables: {C: b}}",
            "ci/deep/more.yml": "more: {script: two}",
            "ci/deep/other.yml": "other: {script: three}",
        },
    )
    assert running(found) == ["lint", "more"]
    assert found["lint"].env == ({"A": "a", "B": "main", "C": "b"},)
    assert found["lint"].steps[0].source == "ci/a.yml:4"


def test_other_projects_and_components_come_with_their_inputs_and_own_includes(repo, tmp_path):
    shared = Repo(tmp_path / "shared").commit(
        {
            "base.yml": "include: {local: inner.yml}",
            "inner.yml": "inner: {script: from the other project}",
            "raw.yml": "raw: {script: by address}",
            "templates/check/template.yml": """
                spec:
                  inputs:
                    name:
                    count: {type: number, default: 2}
                    lines: {type: array, default: [a, b]}
                    word: {default: $CI_DEFAULT_BRANCH and more}
                ---
                $[[ inputs.name ]]-check:
                  parallel: $[[ inputs.count ]]
                  script:
                    - $[[ inputs.lines ]]
                    - echo $[[ inputs.word | expand_vars | truncate(1,7) | posix_escape ]] $[[ inputs.lines[1] ]]
                """,
        }
    )
    shared.git("tag", "1.0")
    found = jobs(
        repo,
        """
        include:
          - {project: group/shared, file: [/base.yml]}
          - {component: $CI_SERVER_FQDN/group/shared/check@1.0, inputs: {name: my}}
          - https://git.example.com/group/shared/-/raw/main/raw.yml
        """,
        host="git.example.com",
        remotes={"https://git.example.com/group/shared": shared},
    )
    assert running(found) == ["inner", "my-check@1/2", "my-check@2/2", "raw"]
    assert script(found["my-check@1/2"]) == "a\nb\necho ain\\ and b"


def test_extends_references_anchors_and_defaults(repo):
    found = jobs(
        repo,
        """
        default: {image: "python:3.13", before_script: [setup], timeout: 1h 30m}
        variables: {GLOBAL: g, OTHER: o}
        .a: &a {variables: {X: a, Y: a}, script: [from a]}
        .b: {extends: .a, variables: {Y: b}, after_script: [!reference [.a, script], after]}
        deep: {extends: [.a, .b], script: [!reference [.b, after_script], "${{ kept }}"]}
        alone: {script: overridden, <<: *a, inherit: {default: [image], variables: [OTHER]}}
        """,
    )
    assert script(found["deep"]) == "setup\nfrom a\nafter\n${{ kept }}"
    assert found["deep"].env == ({"GLOBAL": "g", "OTHER": "o", "X": "a", "Y": "b"},)
    assert (found["deep"].timeout, found["alone"].timeout) == (5400, None)
    assert (script(found["alone"]), found["alone"].image) == ("from a", "python:3.13")
    assert list(found["alone"].env[0]) == ["OTHER", "X", "Y"]


def test_scalars_and_repeats_are_read_as_ruby_reads_them(repo):
    found = jobs(
        repo,
        """
        .x: &same [one]
        .y: &same [two]
        job: {script: [first]}
        job: {script: *same, variables: {A: 3.10, B: 012, C: "3.10", D: yes, E: , F: 1e3, G: y}}
        """,
    )
    assert script(found["job"]) == "two"
    assert found["job"].env == ({"A": "3.1", "B": "10", "C": "3.10", "D": "true", "E": "", "F": "1e3", "G": "y"},)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a:\n  script: [x\n", 3, "broken YAML"),
        ("a:\n  script: *gone\n", 2, "no anchor"),
        ("", 1, "empty"),
        (".a: {script: x}", 1, "at least one job"),
        ("a:\n  image: x\n", 1, "no `script`"),
        ("a:\n  script: x\n  befor_script: y\n", 3, "unknown key `befor_script`"),
        ("a:\n  script:\n    - echo a: b\n", 2, "only strings"),
        ("a:\n  script: " + "[" * 11 + "x" + "]" * 11, 2, "nested more than 10"),
        ("a:\n  script: x\n  when: never\n", 3, "`when` of `a`"),
        ("a:\n  script: x\n  stage: nope\n", 3, "stage `nope`"),
        ("a:\n  extends: .gone\n", 2, "`.gone`, which is not defined"),
        ("a: {extends: b}\nb: {extends: a}\n", 1, "extends itself"),
        ("a:\n  script: !reference [.gone, script]\n", 2, "could not be found"),
        ("a:\n  script: !reference [a, script]\n", 2, "back to itself"),
        ("a:\n  script: x\n  needs: [gone]\n", 3, "`gone`, which is not defined"),
        ("a: {script: x, needs: [b]}\nb: {script: x, stage: deploy}\n", 1, "later stage"),
        ("a: {script: x, needs: [a]}\n", 1, "cycle"),
        ("a: {script: x, needs: [b]}\nb: {script: x, only: [tags]}\n", 1, "leave out"),
        ("a:\n  script: x\n  rules:\n    - if: $A = 1\n", 4, "invalid expression"),
        ("a:\n  script: x\n  rules: [{if: $A =~ /(?!x)/}]\n", 3, "RE2"),
        ("a:\n  script: x\n  only: [main]\n  rules: [{when: always}]\n", 3, "together with `rules`"),
        ("a: {script: x, variables: {A: $B, B: $A}}", 1, "circular"),
        ("include: gone.yml", 1, "does not exist"),
        ("include: .gitlab-ci.yml", 1, "loop"),
        ("spec: {inputs: {x: }}\n---\na: {script: x}", 1, "required"),
        ("spec: {inputs: {x: {default: c, options: [a]}}}\n---\na: {script: x}", 1, "options"),
        ("spec: {inputs: {}}\n---\na:\n  script: $[[ inputs.x ]]", 4, "not an input"),
        ("include: {template: Jobs/SAST.gitlab-ci.yml}\na: {extends: .typo}", 2, "not defined"),
    ],
)
def test_what_gitlab_rejects_is_rejected_with_its_line(repo, text, line, words):
    (rejection,) = read(repo, {FILE: text}).rejections
    assert (rejection.path, rejection.line) == (FILE, line)
    assert words in rejection.message


def test_an_include_that_cannot_be_had_leaves_in_doubt_only_what_builds_on_it(repo):
    found = jobs(
        repo,
        """
        include: [{project: group/private, file: ci.yml}, {template: Security/SAST.gitlab-ci.yml}]
        sast: {stage: test}
        built-on: {extends: .theirs, script: x}
        overriding: {variables: {A: b}}
        waiting: {script: x, needs: [theirs]}
        own: {script: x, stage: their-stage}
        """,
    )
    assert {name: job.ruling and job.ruling.disposition for name, job in found.items()} == {
        "include group/private": Disposition.UNSUPPORTED,
        "include Security/SAST.gitlab-ci.yml": Disposition.ELSEWHERE,
        "sast": Disposition.ELSEWHERE,
        "built-on": Disposition.UNSUPPORTED,
        "overriding": Disposition.UNSUPPORTED,
        "waiting": Disposition.UNSUPPORTED,
        "own": None,
    }
    assert all(job.steps for job in found.values())


def _doubling(first, line):
    return "\n".join([first, *(line.replace("THIS", str(n)).replace("LAST", str(n - 1)) for n in range(1, 60))])


@pytest.mark.parametrize(
    "text",
    [
        _doubling(".0: &a0 [x]", ".THIS: &aTHIS [*aLAST, *aLAST]") + "\na: {script: *a59}",
        _doubling(f".a0: [{'x' * 9999}]", ".aTHIS: [!reference [.aLAST], !reference [.aLAST]]") + "\na: {script: x}",
        _doubling("a: {script: x}\nvariables:\n  V0: x", "  VTHIS: $VLAST$VLAST"),
        "a: " + "[" * 500 + "]" * 500,
        "a: {script: x, parallel: {matrix: [{" + ", ".join(f"K{n}: [a, b]" for n in range(40)) + "}]}}",
        "a: {trigger: {include: .gitlab-ci.yml}}",
        f"a: {{script: {'x' * 500_000}, parallel: 4000}}",
    ],
    ids=["aliases", "references", "variables", "nesting", "matrix", "children", "cells"],
)
def test_a_file_that_unfolds_without_end_is_unsupported(repo, text):
    (ruling,) = (job.ruling for job in jobs(repo, text).values() if job.ruling)
    assert ruling.disposition == Disposition.UNSUPPORTED
    assert "limit" in ruling.reason
