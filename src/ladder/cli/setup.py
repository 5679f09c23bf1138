"""Put a model into Ollama, check that it answers, and point .env at it."""

import os
import re
import sys
from pathlib import Path

from ladder.course.options import Parser
from ladder.display.progress import progress_bar
from ladder.display.terminal import confirm, say
from ladder.errors import UsageError
from ladder.model.access import live_model
from ladder.model.ollama import RECOMMENDED, Ollama, default_host, find_weights
from ladder.model.settings import Settings, env_file, read_env_file, update_env_file


def main(argv: list[str]) -> int:
    parser = Parser("ladder setup", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", default=RECOMMENDED, help="to pull (default: %(default)s)")
    source.add_argument("--from", dest="weights", help="a Hugging Face model or folder to import")
    parser.add_argument("--name", help="what to call it in Ollama")
    parser.add_argument("--yes", action="store_true", help="replace settings that .env already has")
    flags = parser.parse_args(argv)

    path = env_file()
    present = read_env_file(path)
    origin = flags.weights or flags.model
    name = flags.name or re.sub(r"[^a-z0-9.]+", "-", Path(origin).resolve().name.lower()).strip("-")
    if name == origin:  # Leave the pulled model as it is, and give our copy its own name.
        name += "-ladder"
    wanted = {"OPENAI_BASE_URL": f"{default_host()}/v1", "OPENAI_MODEL": name}

    with progress_bar() as progress:
        ollama = Ollama(default_host(), progress)
        say(f"Found Ollama {ollama.version()}. Preparing {origin} as {name}.")
        if flags.weights:
            ollama.import_weights(find_weights(flags.weights), name)
        else:
            ollama.pull(flags.model, name)
    hello = {"model": name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 8}
    live_model(Settings(wanted, {})).exchange(hello, say)
    say(f"{name} answers.")

    clashes = [key for key, value in wanted.items() if present.get(key) not in (None, "", value)]
    question = f"{path} already sets {' and '.join(clashes)}. Replace?"
    if clashes and not (flags.yes or (sys.stdin.isatty() and confirm(question))):
        lines = "".join(f"\n  {key}={value}" for key, value in wanted.items())
        raise UsageError(
            f"{path} already sets {' and '.join(clashes)}, and was left unchanged. "
            f"Run this again with --yes, or set these yourself:{lines}"
        )
    update_env_file(path, wanted)
    say(f"Wrote {path}. Lessons now run live. Try: ladder run 06c")
    for key, value in wanted.items():
        if os.environ.get(key, value) != value:
            say(f"But your shell sets {key}, which overrides .env. Unset it.")
    return 0
