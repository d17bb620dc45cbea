"""What a back end offers for the containers that a job's steps start while its sandbox is open.

Each is confined as a service is. All end with the sandbox. Any thread may call these methods, also while a step runs.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol


class Program(Protocol):
    def write(self, data: bytes) -> None:
        """Writes to its standard input. Empty data closes that."""

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Each chunk with the number of its stream."""

    def exit_code(self) -> int:
        """Call it once the output has ended."""

    def close(self) -> None:
        """Ends its input and its output. It may go on running."""


class Place(Protocol):
    """A running container."""

    def start(self, argv: Sequence[str], env: Mapping[str, str] | None = None, directory: str = "/") -> Program:
        """Starts a program in it, as the job's user."""


class StepContainer(Place, Protocol):
    def image_files(self, folder: str) -> Iterator[bytes]:
        """A tar stream of what the image has there, under the folder's last name. Empty if it has nothing."""

    def close(self) -> None: ...


class Network(Protocol):
    """A loopback apart from the job's, for one container and any that ask to share its network."""

    def join(self, network: str, names: Sequence[str], reserved: Sequence[int]) -> None:
        """From now on its TCP servers are reached under these names by the others that joined `network`.

        It reaches theirs too, apart from those on the `reserved` ports, which stay free for its own.
        """

    def add_names(self, names: Sequence[str]) -> None:
        """Makes the names of other containers resolve. They need not exist yet."""

    def refresh(self) -> None:
        """Looks now for servers that have begun to listen, here and on the network. It also does so by itself."""

    def gate_variables(self, direct: Sequence[str]) -> dict[str, str]:
        """The proxy variables with which a program reaches the hosts that the running step may reach."""

    def container(self, image: str, writable: Sequence[str]) -> StepContainer:
        """It runs nothing yet. /tmp, /run, its image's volumes and `writable` are empty folders in memory."""

    def publish(self, ports: Sequence[tuple[int, int]]) -> tuple[list[int], Callable[[], None]]:
        """Forwards ports of the job (0 for any free one) to ports here. Returns the job's ports, and a function that
        stops it.

        It returns no ports if one is taken.
        """

    def close(self) -> None: ...


class Containers(Place, Protocol):
    """Starts further containers. As a `Place`, it is the job's own container."""

    def settings_of(self, image: str) -> Mapping[str, Any]:
        """The image's configuration, with Docker's keys."""

    def network(self) -> Network: ...
