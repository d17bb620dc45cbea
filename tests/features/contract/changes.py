"""A change of two commits, checked with no engine."""

from sealrun.execution.context import Silent
from sealrun.features.contract.check import ContractOptions, check_contract
from sealrun.verify.request import Request


def checked(repo, before, after, description="", message="change", **terms):
    repo.commit(before).commit(after, message)
    return check(repo, description, **terms)


def check(repo, description="", base="HEAD^", **terms):
    return check_contract(
        Request(repo.path, base=base), ContractOptions(description, run_tests=False, **terms), Silent()
    )


def statuses(report, kind=None):
    return [str(each.status) for each in report.claims if kind in (None, each.kind)]
