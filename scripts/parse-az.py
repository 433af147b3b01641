"""Parses each az command in the JSON Lines on standard input, and runs none. See check-az."""

import itertools
import json
import re
import shlex
import sys

from azure.cli.core import __version__, get_default_cli
from knack.events import EVENT_INVOKER_POST_PARSE_ARGS


class Parsed(BaseException):
    """Stops the CLI before it does anything."""


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def commands(text):
    """Yields the words of each command in a chain, and of each that one substitutes."""
    substitution = re.compile(r'"\$\((.*)\)"')
    for inner in substitution.findall(text):
        yield from commands(inner)
    output = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/s/privateEndpointConnections/c"
    words = shlex.split(substitution.sub(output, text))
    yield from (list(command) for joint, command in itertools.groupby(words, "&&".__eq__) if not joint)


def stop(_, **__):
    raise Parsed


def parses(words):
    cli = get_default_cli()
    cli.register_event(EVENT_INVOKER_POST_PARSE_ARGS, stop)
    try:
        cli.invoke(words[1:] + ["--only-show-errors"])
    except Parsed:
        return True
    except SystemExit:
        pass
    return False


# Loading a command is slow, so one stands for all with the same name and flags.
distinct = {}
for line in sys.stdin:
    for text in strings(json.loads(line)):
        for words in commands(text) if text.startswith("az ") else ():
            name = re.split(" -", " ".join(words))[0]
            distinct[name, tuple(w for w in words if w.startswith("-"))] = words

refused = [words for _, words in sorted(distinct.items()) if not parses(words)]
for words in refused:
    print("refused:", shlex.join(words))
print(f"azure-cli {__version__} parsed {len(distinct) - len(refused)} of {len(distinct)} commands")
sys.exit(1 if refused or not distinct else 0)
