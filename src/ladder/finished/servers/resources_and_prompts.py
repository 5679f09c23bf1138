"""The servers' resources and prompts: for the user, and resources as tools for the model too."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ladder.errors import LadderError, ToolFailure, UsageError
from ladder.finished.calls.tool import Tool, object_schema
from ladder.finished.servers.content import joined
from ladder.finished.servers.link import Link
from ladder.finished.servers.paging import Kind, listed


class ResourcesAndPrompts:
    def __init__(self, links: Sequence[Link]) -> None:
        self.links = links

    def resources(self) -> list[dict[str, str]]:
        """A template's `uri` has `{parts}` to fill in."""
        return [
            {"server": link.name, "uri": _uri(item), "about": item.description or item.name}
            for link, item in self._all("resources", "resource_templates")
        ]

    def read(self, uri: str) -> str:
        """From the server that lists it. A link in a result may be listed by none."""
        owners = [link for link, item in self._all("resources") if _uri(item) == uri]
        causes = []
        for link in owners or [each for each in self.links if _has_resources(each)]:
            try:
                return joined(link.request(lambda client: client.read_resource(uri)).contents)
            except ToolFailure as refusal:
                causes.append(str(refusal))
        raise ToolFailure(f"No server gave the resource {uri}. {' '.join(causes)}".rstrip())

    def prompts(self) -> list[dict[str, Any]]:
        return [
            {
                "server": link.name,
                "name": item.name,
                "about": item.description or "",
                "arguments": {part.name: bool(part.required) for part in item.arguments or []},
            }
            for link, item in self._all("prompts")
        ]

    def prompt(self, name: str, arguments: dict[str, str]) -> str:
        """Its messages as one text. `server__name` tells apart two prompts of one name."""
        found = list(self._all("prompts"))
        for link, item in found:
            if name not in (item.name, f"{link.name}__{item.name}"):
                continue
            takes = {part.name: part.required for part in item.arguments or []}
            missing = any(needed and key not in arguments for key, needed in takes.items())
            if missing or arguments.keys() - takes:
                usage = (
                    f"{key}=..." if needed else f"[{key}=...]" for key, needed in takes.items()
                )
                raise UsageError(f"The prompt {name} takes: {' '.join(usage) or 'nothing'}")
            return _filled(link, item.name, arguments)
        names = ", ".join(item.name for _, item in found) or "none"
        raise UsageError(f"There is no prompt named {name}. Prompts: {names}.")

    def tools(self) -> list[Tool]:
        """None, unless some server has a resource."""
        with suppress(LadderError):
            if self.resources():
                uri = object_schema(uri={"type": "string"})
                about = "List the documents (resources) that the servers hold, with their URIs."
                lister = Tool("list_resources", about, object_schema(), self.resources)
                reader = Tool("read_resource", "Read a document by its URI.", uri, self.read)
                return [replace(tool, read_only=True) for tool in (lister, reader)]
        return []

    def _all(self, *kinds: Kind) -> Iterator[tuple[Link, Any]]:
        for link in self.links:
            for kind in kinds:
                try:
                    yield from ((link, item) for item in listed(link, kind))
                except ToolFailure as refusal:
                    link.host.notice(f"{link.name} would not list its {kind}: {refusal}")


def _uri(item: Any) -> str:
    return str(getattr(item, "uri", None) or item.uri_template)


def _has_resources(link: Link) -> bool:
    return link.broken or link.client().server_capabilities.resources is not None


def _filled(link: Link, name: str, arguments: dict[str, str]) -> str:
    messages = link.request(lambda client: client.get_prompt(name, arguments)).messages
    one_voice = all(message.role == "user" for message in messages)
    parts = (("" if one_voice else f"{m.role}: ") + joined([m.content]) for m in messages)
    return "\n\n".join(parts)
