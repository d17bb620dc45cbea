"""One module a topic. Each has `sections(run) -> Iterable[Section]`, and a `RANK` that orders the topics."""
