"""What a language can say about each topic. `registry.records` finds each language's answer."""
