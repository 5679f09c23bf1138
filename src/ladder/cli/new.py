"""Start your final project: a server, an agent and tests that run at once, with no model."""

from pathlib import Path

from ladder.course.options import Parser
from ladder.course.project.starter import lay_out
from ladder.display.terminal import say
from ladder.errors import UsageError
from ladder.paths import ORIGINAL_COURSE


def main(argv: list[str]) -> int:
    parser = Parser("ladder new", description=__doc__)
    parser.add_argument("name", metavar="NAME", help="a folder that is new or empty")
    name = parser.parse_args(argv).name
    if not name.strip():
        raise UsageError("The name is empty. Give one, as in: ladder new garden_helper")
    files = lay_out(Path(name))
    say(f"Wrote {len(files)} files to {name}. In that folder:")
    say("  pip install -r requirements.txt")
    say("  python agent.py")
    say("  pytest")
    say("  ladder check --project .")
    say("Its README.md says how to make it yours.")
    say(f"If you want an idea, there are briefs in {ORIGINAL_COURSE / 'projects' / 'briefs'}")
    return 0
