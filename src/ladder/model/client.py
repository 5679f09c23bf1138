"""A real `openai` client whose requests go to a function in this process."""

import json
from collections.abc import Callable
from typing import Any

import httpx2
from openai import OpenAI

from ladder.errors import UsageError


def make_client(complete: Callable[[dict[str, Any]], dict[str, Any]]) -> OpenAI:
    def handle(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.read()) if request.url.path.endswith("/completions") else {}
        if "messages" not in body or body.get("stream"):
            raise UsageError(
                "`run.client` makes whole chat completions only. For streaming or other "
                "endpoints, make your own with openai.OpenAI(), and run it with `ladder exec`."
            )
        return httpx2.Response(200, json=complete(body))

    # The key and the address belong to the provider below, which also does the retrying.
    return OpenAI(
        api_key="unused",
        base_url="http://ladder.invalid/v1",
        max_retries=0,
        http_client=httpx2.Client(transport=httpx2.MockTransport(handle)),
    )
