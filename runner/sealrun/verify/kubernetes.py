"""Opens the Kubernetes engine, whose images come by way of the local engine and a registry."""

from functools import partial
from importlib.util import find_spec

from sealrun.config.kubernetes import Kubernetes
from sealrun.engine.kubernetes.images import Images, Record
from sealrun.engine.protocol import Engine
from sealrun.model.errors import EngineError
from sealrun.tools.host_settings import read_host_settings
from sealrun.verify.maintenance.images import push, registry_of


def open_kubernetes(settings: Kubernetes, runtime: str | None) -> Engine:
    if not find_spec("kubernetes"):
        raise EngineError("the Kubernetes client is not installed", "Install sealrun with its `kubernetes` extra.")
    from sealrun.engine.kubernetes.engine import KubernetesEngine

    registry = registry_of(settings)
    images = Images(Record(settings.images), registry, partial(push, settings, registry))
    return KubernetesEngine(read_host_settings(), settings, images, runtime)
