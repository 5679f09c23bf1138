"""Nine math tools over streamable HTTP, for any number of clients.

    python demos/07_react_server.py [--port 8000]

It listens on 127.0.0.1 only, where the SDK refuses foreign Host and Origin headers. It keeps no
state, so no client can see another's.
"""

import argparse
import sys
from contextlib import suppress

from mcp.server import MCPServer

from ladder.errors import LadderError
from ladder.tools.maths import BASIC
from ladder.tools.serving import listen, readable, serve

mcp = MCPServer("math", log_level="WARNING")
for function in BASIC:
    mcp.add_tool(readable(function))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    try:
        listener = listen("127.0.0.1", parser.parse_args().port)
    except LadderError as error:
        sys.exit(str(error))
    print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    with suppress(KeyboardInterrupt):
        serve(mcp.streamable_http_app(stateless_http=True), listener)
