"""Go on a CI machine."""

from sealrun.languages.go.linters import LINTER
from sealrun.languages.topics.machine import CIRCLECI, MachineSupport, PublicImage
from sealrun.model.workspace import DOWNLOADS, HOME

MACHINE = MachineSupport(
    runner_programs=("go", "gofmt"),
    dependent_programs=(LINTER, "staticcheck", "gotestsum", "govulncheck", "goimports"),
    packages=("golang", "golang-go", "go"),
    dependent_recipes=(LINTER,),
    public_images=(
        PublicImage("golang", programs=("go",)),
        PublicImage("go"),
        PublicImage("golang", CIRCLECI),
        PublicImage("go", CIRCLECI),
    ),
    installable_programs=("go",),
    env={"GOPATH": f"{HOME}/go", "GOMODCACHE": f"{DOWNLOADS}/go-mod"},
    # Go's own default: it fetches a newer Go, as a module, if go.mod asks for one. Docker's image turns that off.
    toolchain_env={"GOTOOLCHAIN": "auto"},
    public_image_env={"GOTOOLCHAIN": "local"},
    offline_env={"GOPROXY": "off"},
    user_path=(f"{HOME}/go/bin",),
    code_runners=("go",),
)
