"""Short ways to write a workflow of several jobs."""

CHECKOUT = {"uses": "actions/checkout@v4"}


def job(*steps, **settings):
    steps = [step if isinstance(step, dict) else {"run": step} for step in steps]
    return {"runs-on": "ubuntu-latest", "steps": steps, **settings}


def workflows(**jobs):
    return {".github/workflows/ci.yml": {"on": ["pull_request"], "jobs": jobs}}


def setup_python(version="${{ matrix.python }}"):
    return {"uses": "actions/setup-python@v5", "with": {"python-version": version}}


def dispositions(plan):
    return [entry.disposition for entry in plan.ci]
