"""Runs a job in stages, each of which is cached by what it read.

    set-up ─┬─▶ a check that leaves nothing behind
            ├─▶ another
            └─▶ the rest of the job

The set-up is the job's leading installs. Its workspace becomes a layer, from which each later stage starts in a sandbox
of its own, so those can run side by side. If a check turns out to leave something behind, the job goes on in that
check's sandbox. So every step finds what it would have found if all had run in one.
"""
