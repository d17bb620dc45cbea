verify:
  commands:
    types: mypy
    lint: ruff check --no-fix . && lint-imports
    format: ruff format --check --diff .
    # A sandbox has no engine and no browser. scripts/test runs those tests too.
    test: pytest -q -m "not engine and not browser"
