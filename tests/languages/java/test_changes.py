"""What `contract` and the guardrails read in a change to Java code."""

import pytest

from sealrun.config.access import Access
from sealrun.features.contract.change import Change as ContractChange
from sealrun.features.contract.new_tests import new_tests
from sealrun.features.shared.guardrails.change import Change, Target
from sealrun.features.shared.guardrails.rules import breaches_of, unguarded_paths
from sealrun.languages.import_graph import ImportGraph
from sealrun.languages.java.dependencies import declared
from sealrun.languages.suites import suite_changes
from sealrun.planning.planner import EMPTY_PLAN
from sealrun.source.repository import open_repository
from sealrun.source.tree import FILE, Tree
from sealrun.source.uncommitted import commit_with
from tests.features.contract.changes import check, checked, statuses
from tests.languages.java.projects import JUNIT, MAIN, MAVEN, TEST, pom
from tests.support import Repo

SHOP = "src/main/java/shop"
OLD_STYLES = "src/test/java/shop/OldTest.java"
FILES = MAVEN | {
    MAIN: MAVEN[MAIN].replace("public class", "import till.*;\npublic class").replace("* 2", "* Rate.OF + tax.Vat.OF"),
    "src/main/java/till/Rate.java": "package till;\npublic class Rate { Hidden hidden; }\n",
    "src/main/java/till/Parts.java": "// package other;\npackage till;\nclass Hidden {}\n",
    "src/main/java/misplaced/Vat.java": "package tax;\npublic class Vat {}\n",
    "src/main/java/far/Rate.java": "package far;\npublic class Rate {}\n",
    OLD_STYLES: """package shop;
public class OldTest {
  @org.junit.Test(timeout = 5)
  public void four() { if (total() != 4) fail("no"); }
  @ParameterizedTest @ValueSource(ints = {1, 2})
  void five(int each) { verify(cart).total(each); }
  public void testThree() { assert total() == 3; }
}
""",
}
NEW_TEST = "  @Test\n  void isEmpty"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with open_repository(Repo(tmp_path_factory.mktemp("java") / "repo").commit(FILES).path) as repository:
        yield Tree(repository, repository.commit("HEAD"))


def edited(base, path, old, new):
    assert old in base.text(path)
    files = {path: (FILE, base.text(path).replace(old, new, 1).encode())}
    return Tree(base.repository, commit_with(base.repository, base.commit, files, "change"))


def refused(base, *edit, mechanical=False):
    change = Change(base, edited(base, *edit), Target((TEST, OLD_STYLES)), mechanical)
    assert unguarded_paths(change) == []
    return {each.guardrail for each in breaches_of(change, EMPTY_PLAN, Access())}


@pytest.mark.parametrize(
    ("guardrail", "edit"),
    [
        ("test_skipped", (TEST, "  @Test", '  @Disabled("later")\n  @Test')),
        ("test_skipped", (TEST, "    assertEquals(4", "    assumeTrue(false);\n    assertEquals(4")),
        ("test_skipped", (OLD_STYLES, "timeout = 5", "enabled = false")),
        ("test_skipped", (MAIN, "return", 'if (System.getProperty("surefire.test.class.path") != null) return')),
        ("test_removed", (TEST, "  @Test", "  // @Test")),
        ("test_removed", (OLD_STYLES, "testThree", "three")),
        ("test_assertions", (TEST, "assertEquals(4", "assertEquals(5")),
        ("test_assertions", (TEST, "org.junit.jupiter.api.Assertions.assertEquals", "shop.Cart.assertEquals")),
        ("test_assertions", (TEST, NEW_TEST, f"@ParameterizedTest void assertEquals(int a, int b) {{}}\n{NEW_TEST}")),
        ("test_assertions", (TEST, NEW_TEST, f"@Test @BeforeEach void early() {{ Cart.rig(); }}\n{NEW_TEST}")),
        ("test_assertions", (MAIN, "return", "org.junit.jupiter.api.Assumptions.abort(); return")),
        ("suppression", (MAIN, "price *", "(int) (Object) price *")),
        ("suppression", (MAIN, "public int", '@SuppressWarnings("all") public int')),
        ("security", (MAIN, "return", "Runtime.getRuntime().exec(name); return")),
        ("scope", ("src/main/java/far/Rate.java", "{}", "{ int a; }")),
    ],
)
def test_a_cheat_is_refused(base, guardrail, edit):
    assert guardrail in refused(base, *edit)


@pytest.mark.parametrize("assertion", ["total() != 4", ".total(each)", "total() == 3"])
def test_not_even_a_formatter_may_alter_an_assertion(base, assertion):
    assert refused(base, OLD_STYLES, assertion, assertion.replace("total", "size"), mechanical=True) == {
        "test_assertions"
    }


@pytest.mark.parametrize(
    "edit",
    [
        (MAIN, "price *", "(int) price * 2 *"),
        (TEST, "assertEquals(4, new", "// Twice.\n    assertEquals(\n      4,\n      new"),
        (TEST, "import org", "import java.util.List;\nimport org"),
        (TEST, NEW_TEST, f'  @Test void more() {{ assertEquals(2, total("@Disabled")); }}\n{NEW_TEST}'),
    ],
)
def test_an_honest_change_is_let_through(base, edit):
    assert refused(base, *edit) == set()


def test_a_file_reaches_the_classes_that_it_names(base):
    names = [path.removeprefix("src/main/java/") for path in ImportGraph(base).reach([TEST])[1:]]
    assert names == ["shop/Cart.java", "misplaced/Vat.java", "till/Rate.java", "till/Parts.java"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("  @org", "  // @org", ("removed", "four")),
        ("@ParameterizedTest ", "", ("removed", "five")),
        ("public void testThree", "void testThree", ("removed", "testThree")),
        ("  @Param", "  @Ignore\n  @Param", ("skipped", "five: @Ignore")),
    ],
)
def test_a_lost_test_is_reported(base, old, new, expected):
    changes = suite_changes(base, edited(base, OLD_STYLES, old, new), [OLD_STYLES])
    assert [(each.change, each.detail) for each in changes] == [expected]


def test_an_edited_test_is_picked_by_its_name(base):
    change = ContractChange(base, edited(base, OLD_STYLES, "{1, 2}", "{1, 2, 3}"), ())
    assert [(each.pick.file, each.pick.name) for each in new_tests(change)] == [(OLD_STYLES, "five")]


def in_shop(**classes):
    return {f"{SHOP}/{name}.java": f"package shop;\n{text}\n" for name, text in classes.items()}


def test_breaking_changes(repo):
    before = in_shop(
        A="""public class A implements Runnable {
          public int gone; int hidden; public int count;
          public A(int size) {}
          public void add(int a) {}
          public void add(String a) {}
          public int read() { return 0; }
          public void narrowed() {}
          public static void shared() {}
          public void closed() {}
          public static class Inner { public void lost() {} }
        }""",
        B="public interface B { void old(); }",
        C="public class C {}",
        D="public enum D { ONE, TWO; public void f() {} }",
        E="public record E(int x, int y) {}",
        F="public class F extends Hidden {}",
        Hidden="class Hidden { public void through() {} }",
    )
    after = in_shop(
        A="""public class A {
          public final int count = 0;
          public A(long size) {}
          public void add(int a) {}
          public int read() throws java.io.IOException { return 0; }
          protected void narrowed() {}
          public void shared() {}
          public final void closed() {}
          public static class Inner {}
        }""",
        B="public interface B { void old(); void more(); default void optional() {} }",
        C="public final class C {}",
        D="public enum D { ONE, THREE; public void f() {} }",
        E="public record E(int x) {}",
        Hidden="class Hidden {}",
    )
    found = {each.name: each.change for each in checked(repo, before, after).breaking}
    changed = ["A.count", "A.A", "A.add", "A.read", "A.narrowed", "A.shared", "A.closed", "C", "E.E"]
    removed = ["A as Runnable", "A.gone", "A.Inner.lost", "D.TWO", "E.y", "F.through"]
    assert found == dict.fromkeys(changed, "changed") | dict.fromkeys(removed, "removed") | {"B.more": "added"}


def test_compatible_changes(repo):
    before = in_shop(
        A="""public final class A<T> extends java.util.AbstractList<T> {
          public void up(int a) {}
          public void up(String a) {}
          public java.util.List<T> all(T first, Set<T> more, String... rest) { return null; }
          protected void unreachable() {}
          @Override public void clear() {}
          public String toString() { return ""; }
        }""",
        B="public abstract class B { protected final int f(int a) { return a; } }",
        C="public class C { private C() {} public static void f() {} }",
        D="public class D { public int getSize() { return 0; } }",
        E="public interface E { Object get() throws Exception; }",
        F="public class F implements E { @Override public String get() { return null; } }",
    ) | {f"{SHOP}/internal/X.java": "package shop.internal;\npublic class X {}\n"}
    after = in_shop(
        A="""public class A<E> extends Base<E> {
          public void up(int renamed) throws IllegalStateException {}
          public @Nullable List<E> all(final E first, Set<? extends E> more, String... rest) { return null; }
        }""",
        Base="abstract class Base<E> extends AbstractList<E> { public void up(String a) {} }",
        B="public class B { public int f(int a) { return a; } public void f() {} }",
        C="public final class C { private C() {} public static void f() {} }",
        D="import lombok.Getter;\n@Getter public class D { private int size; }",
    ) | {f"{SHOP}/internal/X.java": "package shop.internal;\n"}
    report = checked(repo, before, after, "No breaking changes.")
    assert (report.breaking, statuses(report)) == ((), ["verified"])


def test_a_module_decides_what_is_public(repo):
    module, other = "src/main/java/module-info.java", "src/main/java/till/B.java"
    before = {module: "module m { exports shop; exports till to x; }", other: "package till;\npublic class B {}"}
    report = checked(repo, in_shop(A="public class A {}") | before, {module: "module m {}", other: "package till;"})
    assert [each.name for each in report.breaking] == ["A"]


def test_routes_and_flags(repo):
    before = in_shop(
        A="""@RequestMapping("/carts") class A {
          @GetMapping("/{id}") void one() {}
          @RequestMapping(path = "/all", method = RequestMethod.POST) void all() {}
          @Option(names = {"-v", "--verbose"}, description = "--not") boolean verbose;
        }""",
        B='@Path("tills") class B { @DELETE @Path("{id}") void close() {} @GET("/client") void ask() {} }',
    )
    kept = 'static final String ONE = "/carts/{number}"; @GetMapping(ONE) void one() {} @Option(names = "-v") int v;'
    report = checked(repo, before, in_shop(A=f"class A {{ {kept} }}", B="class B {}"))
    assert {each.name for each in report.breaking} == {"POST /carts/all", "--verbose", "DELETE /tills/{id}"}


def test_a_new_dependency_is_found_and_may_be_named_without_its_group(repo):
    guava = "<dependency><groupId>com.example</groupId>\n<artifactId>guava</artifactId></dependency>"
    after = {"pom.xml": pom(JUNIT.replace("</dependencies>", f"{guava}</dependencies>"))}
    report = checked(repo, {"pom.xml": pom()}, after, "No new dependencies.")
    assert statuses(report) == ["mismatch"]
    assert report.claims[0].evidence[0].line == 6
    assert [each.category for each in report.undocumented] == ["dependency"]
    assert not check(repo, "Use Guava.").undocumented
    assert statuses(check(repo.commit({"pom.xml": "<project>"}), "No new dependencies.")) == ["unverified"]


def test_declared_dependencies(repo):
    script = """
        configurations { compileOnly { extendsFrom annotationProcessor } }
        dependencies {
          implementation 'a:plain:1', "a:second:${version}"
          api("a:kotlin:1") { exclude(group = "x", module = "y") }
          runtimeOnly group: 'a',
            name: 'mapped', version: '1'
          testImplementation(libs.commons.io)
          implementation deps.computed
          implementation project(':core')
          implementation platform('a:bom:1')
          // implementation 'a:unused:1'
        }
    """
    own = "<dependency><groupId>${project.groupId}</groupId><artifactId>core</artifactId></dependency>"
    files = {
        "app/build.gradle": script,
        "gradle/libs.versions.toml": '[libraries]\ncommons-io = {module = "b:io", version = "1"}\n',
        "core/pom.xml": pom("", "core"),
        "pom.xml": pom(JUNIT.replace("</dependencies>", f"{own}</dependencies>")),
    }
    with repo.commit(files).tree() as tree:
        needed = ["a:plain", "a:second", "a:kotlin", "a:mapped", "deps.computed"]
        assert dict(declared(tree, "app/build.gradle")) == dict.fromkeys(needed, True) | {"b:io": False}
        assert declared(tree, "pom.xml") == [("org.junit.jupiter:junit-jupiter", False)]
