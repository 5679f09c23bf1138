"""The math agent's tools as an MCP server over stdio.

python demos/10_math_server.py [--images DIR] [--out DIR]
"""

import argparse
from pathlib import Path

from mcp.server import MCPServer

from ladder import COURSE
from ladder.finished.servers.serving import readable
from ladder.finished.tools.documents import Documents
from ladder.finished.tools.maths import ADVANCED, BASIC

mcp = MCPServer("math", log_level="WARNING")
documents = Documents(images=COURSE / "demo_files" / "images", output=Path("ladder_output"))
for function in (*BASIC, *ADVANCED, documents.create_thumbnail, documents.create_slide):
    mcp.add_tool(readable(function))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=Path, help="the only folder that images are read from")
    parser.add_argument("--out", type=Path, dest="output", help="the only folder that is written")
    parser.parse_args(namespace=documents)
    mcp.run()
