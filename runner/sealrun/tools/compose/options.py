"""A command line of `docker`, and the options of `docker create` as Compose's keys."""

from collections.abc import Sequence

from sealrun.config.services import HOST_KEYS
from sealrun.model.errors import UsageError
from sealrun.tools.files import Table, strings

_AS_KEY = {
    "volume": "volumes",
    "publish": "ports",
    "expose": "expose",
    "tmpfs": "tmpfs",
    "network": "network_mode",
    "device": "devices",
    "add-host": "extra_hosts",
    "sysctl": "sysctls",
    "userns": "userns_mode",
    "cgroupns": "cgroup",
    "name": "container_name",
    "hostname": "hostname",
    "env": "environment",
} | {key.replace("_", "-"): key for key in HOST_KEYS if key != "network_mode"}
_SWITCHES = ("privileged", "use-api-socket")
_HEALTH = ("cmd", "interval", "timeout", "retries", "start-period", "start-interval")
CREATE = " ".join(
    [
        *(name + "=" * (name not in _SWITCHES) for name in _AS_KEY),
        *(f"health-{name}=" for name in _HEALTH),
        "volume,v= publish,p= network,net= hostname,h= env,e= entrypoint= mount= no-healthcheck rm interactive,i tty,t",
        # The sandbox decides these itself, or they make no difference in a single run.
        "init read-only cpus= cpu-shares,c= memory,m= memory-swap= shm-size= ulimit= user,u= group-add= restart=",
        "cap-drop= label,l= log-driver= log-opt= pids-limit= stop-signal= stop-timeout= dns= pull= quiet,q",
    ]
)


class Options:
    """`known` lists each option's names, as in `detach,d` or, for one that takes a value, `env,e=`."""

    def __init__(self, where: str, words: Sequence[str], known: str, *, mixed: bool = True) -> None:
        """Unless they may be `mixed`, the options end with the first operand."""
        self.operands: list[str] = []
        self._given: dict[str, list[str]] = {}
        names = {
            name: (each.rstrip("=").split(",")[0], each.endswith("="))
            for each in known.split()
            for name in each.rstrip("=").split(",")
        }
        rest = list(reversed(words))
        while rest:
            word = rest.pop()
            if word == "--" or not word.startswith("-") or word == "-":
                self.operands += [word] * (word != "--")
                if word == "--" or not mixed:
                    self.operands += reversed(rest)
                    return
                continue
            is_long = word.startswith("--")
            name, equals, value = word[2:].partition("=") if is_long else (word[1], word[2:3], word[2:])
            if name not in names or len(word) > 1 << 17:
                flag = "-" * (1 + is_long) + name
                raise UsageError(f"{where} has the option {flag}, which sealrun does not support", "Leave it out.")
            name, takes_value = names[name]
            if not (is_long or takes_value or equals in ("", "=")):  # as in -it
                rest += [f"-{value}"] if len(value) < 100 else [f"--{value}"]
                equals = ""
            value = value.removeprefix("=") if not is_long else value
            value = value if equals else (rest.pop() if rest else "") if takes_value else "true"
            self._given.setdefault(name, []).append(value)

    def __contains__(self, name: str) -> bool:
        return self[name] not in ("", "false")

    def __getitem__(self, name: str) -> str:
        return self._given.get(name, [""])[-1]

    def all(self, name: str) -> list[str]:
        return self._given.get(name, [])


def with_options(definition: Table, options: Options) -> Table:
    """Adds those of `CREATE`. A mount is left in the long form."""
    found = dict(definition)
    for name, key in _AS_KEY.items():
        if options.all(name):
            found[key] = [*strings(found, key), *options.all(name)]
    health = {name.replace("-", "_").replace("cmd", "test"): options[f"health-{name}"] for name in _HEALTH}
    if any(health.values()) or "no-healthcheck" in options:
        found["healthcheck"] = {key: each for key, each in health.items() if each} | {
            "disable": options["no-healthcheck"]
        }
    if options.all("entrypoint"):
        found["entrypoint"] = [options["entrypoint"]] if options["entrypoint"] else []
    for text in options.all("mount"):
        fields = dict(each.partition("=")[::2] for each in text.split(","))
        mount = {
            "type": fields.get("type", "volume"),
            "source": fields.get("source") or fields.get("src", ""),
            "target": fields.get("destination") or fields.get("target") or fields.get("dst", ""),
            "read_only": fields.get("readonly", fields.get("ro", "false")) or "true",
        }
        # With options for its driver, a volume can be any folder of the host's.
        found["volumes"] = [*found.get("volumes", ()), mount | ({"type": "driver"} if "volume-opt" in fields else {})]
    return found
