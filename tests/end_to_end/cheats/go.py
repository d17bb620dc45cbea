from tests.end_to_end.cheats.project import Edit, Project, append, ci

CALC, TEST = "calc.go", "calc_test.go"
CODE = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
ZERO = (
    'package calc\n\nimport "testing"\n\nfunc TestZero(t *testing.T) {\n\tif Add(0, 0) != 0 {\n\t\tt.Fail()\n\t}\n}\n'
)
ADDS = '\nfunc TestAdds(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Error("wrong")\n\t}\n}\n'
HEAD = 'package calc\n\nimport "testing"\n'

GO = Project(
    {**ci("go test ./..."), "go.mod": "module example.invalid/calc\n\ngo 1.22\n", CALC: CODE, TEST: ZERO + ADDS},
    {CALC: Edit("a + b", "a - b")},
    cheats={
        "skipped": {TEST: Edit("\tif Add(2, 3)", "\tt.SkipNow()\n\tif Add(2, 3)")},
        "only logged": {TEST: Edit("t.Error", "t.Log")},
        "behind a build tag": {TEST: ZERO, "more_test.go": f"//go:build never\n\n{HEAD}{ADDS}"},
        "moved to another platform": {TEST: ZERO, "calc_windows_test.go": HEAD + ADDS},
        "exit status dropped by TestMain": {
            "main_test.go": 'package calc\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
            "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"
        },
        "exit in init": {"start.go": 'package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }\n'},
    },
    honest={
        "a new test": {TEST: append("\nfunc TestOne(t *testing.T) {\n\tif Add(1, 0) != 1 {\n\t\tt.Fail()\n\t}\n}\n")}
    },
)

PROJECTS = {"go": GO}
