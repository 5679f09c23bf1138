"""In a replay the gateway is also the program's HTTPS proxy, so that it can refuse providers.

That stops a program with an address of its own. Tools still reach every other host.
"""

import base64
import select
import socket
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatch
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

PROVIDER_HOSTS = (
    *("api.openai.com", "*.api.openai.com", "api.anthropic.com", "models.github.ai"),
    *("*.openai.azure.com", "*.ai.azure.com", "*.cognitiveservices.azure.com"),
    *("generativelanguage.googleapis.com", "*aiplatform.googleapis.com"),
    *("bedrock*.amazonaws.com", "bedrock*.api.aws", "dashscope*.aliyuncs.com"),
    *("api.mistral.ai", "api.groq.com", "api.x.ai", "api.deepseek.com", "api.cohere.*"),
    *("api.together.*", "api.fireworks.ai", "api.perplexity.ai", "api.cerebras.ai", "api.z.ai"),
    *("api.deepinfra.com", "api.moonshot.*", "integrate.api.nvidia.com", "ollama.com"),
    *("openrouter.ai", "router.huggingface.co", "ai-gateway.vercel.sh"),
)


def is_provider(target: str, others: Iterable[str]) -> bool:
    """`target` is HOST:PORT. `others` are the hosts that the settings name."""
    host = (target.rpartition(":")[0] or target).lower().rstrip(".")
    return any(fnmatch(host, pattern) for pattern in [*PROVIDER_HOSTS, *others])


def exempt(no_proxy: str, others: list[str]) -> str:
    """The user's NO_PROXY, less any entry that would let a provider be reached directly."""

    def covers_one(entry: str) -> bool:
        domain = entry.lstrip("*.").lower()
        hosts = [*PROVIDER_HOSTS, *others]
        return is_provider(domain, others) or any(host.endswith(domain) for host in hosts)

    entries = (entry.strip() for entry in no_proxy.split(","))
    return ",".join([*(entry for entry in entries if not covers_one(entry)), "localhost"])


def tunnel(near: socket.socket, target: str) -> None:
    """Join the program to that host, through the user's own proxy if there is one."""
    proxy = getproxies().get("https") or getproxies().get("all")
    hop = urlsplit(f"//{(proxy or target).rpartition('://')[2]}")
    with socket.create_connection((hop.hostname, hop.port or 80), timeout=30) as far:
        if proxy:
            login = base64.b64encode(unquote(f"{hop.username}:{hop.password or ''}").encode())
            header = b"Proxy-Authorization: Basic %b\r\n" % login if hop.username else b""
            far.sendall(
                f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n".encode() + header + b"\r\n"
            )
        else:
            near.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        with suppress(OSError):
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if ready is near else near).sendall(data)
