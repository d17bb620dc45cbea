"""What the client sends to the store's pod, and reads back."""

import json
from types import SimpleNamespace

from sealrun.engine.kubernetes.store import Store
from sealrun.engine.protocol import CacheKey, Layer


def test_an_entry_survives_the_trip_as_json(monkeypatch):
    records = []

    def call(_store, operation, **arguments):
        if operation == "publish":
            records.append(json.loads(json.dumps(arguments))["record"] | {"id": "entry", "created": 0})
        return records

    monkeypatch.setattr(Store, "_call", call)
    store = Store(SimpleNamespace(owner="run"), None, SimpleNamespace(id="tools"))
    layer, key = Layer(("top", "below"), 7, ("a.py",)), CacheKey("repository", "scope", "key", "an install")
    store.publish(layer, key)
    assert [(each.layer, each.key) for each in store.entries()] == [(layer, key)]
