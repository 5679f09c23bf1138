"""The HTTP face of a part: `/health` and `/mcp`, and for the agent its four routes."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel

from ladder.finished.service.access import Access
from ladder.finished.service.agent import Agent, Name, StepNumber, Steps, Text
from ladder.finished.service.queues import THREADS
from ladder.finished.service.refusal import REFUSALS, as_refusal
from ladder.finished.service.remote import Remote, mcp_server
from ladder.helpers import agent_database
from ladder.text import printable

LARGEST_REQUEST = 64_000
LARGEST_BETWEEN_PARTS = 4_000_000  # A plan travels with its results.


class Body(BaseModel, extra="forbid"):
    pass


class Initialize(Body):
    agent_id: Name | None = None
    agent_name: Name | None = None


class ForAgent(Body):
    agent_id: Name


class Process(ForAgent):
    task: Text
    request_id: Name | None = None


class Continue(ForAgent):
    plan: Steps
    step_number: StepNumber
    reasoning: Text | None = None


class Initialized(BaseModel):
    agent_id: str
    agent_name: str
    status: Literal["initialized"]
    initialization_time: str


class Processed(BaseModel):
    agent_id: str
    task: str
    status: Literal["completed", "paused", "failed", "declined", "in_progress"]
    plan: list[dict[str, Any]]
    results: list[dict[str, Any]]
    timestamp: str
    planned_by: Literal["model", "rules"]
    message: str | None = None


class Memories(BaseModel):
    short_term: list[dict[str, Any]]
    long_term: dict[str, Any]


class Remembered(BaseModel):
    agent_id: str
    memory: Memories


class Continued(BaseModel):
    status: Literal["completed", "paused", "failed", "in_progress"]
    result: dict[str, Any] | None
    next_step: dict[str, Any] | None


def make_app(
    part: object, needs: Sequence[Remote | agent_database.Database], host: str, token: str
) -> Access:
    name = type(part).__name__.lower()
    server = mcp_server(name, part)
    by_access = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # Access does it.
    mcp = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=by_access
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = THREADS  # Routes and MCP tools share them.
        async with server.session_manager.run():
            yield

    app = FastAPI(title=f"Agent Ladder: {name}", lifespan=lifespan)
    app.router.routes.extend(mcp.routes)

    @app.get("/health")
    def health() -> dict[str, str]:
        for needed in needs:
            needed.check_health()
        return {"status": "ok", "part": name}

    async def refused(_: Request, error: Exception) -> JSONResponse:
        refusal = as_refusal(error)
        retry = {"Retry-After": "5"} if refusal.status == 429 else None
        return JSONResponse({"detail": str(refusal)}, refusal.status, retry)

    for kind in REFUSALS:
        app.add_exception_handler(kind, refused)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}." for item in error.errors())
        return JSONResponse({"detail": printable(" ".join(faults))}, 422)

    if not isinstance(part, Agent):
        return Access(app, host, token, LARGEST_BETWEEN_PARTS)
    _add_routes(app, part)
    return Access(app, host, token, LARGEST_REQUEST)


def _add_routes(app: FastAPI, agent: Agent) -> None:
    @app.post("/agent/initialize", response_model=Initialized, description=agent.initialize.__doc__)
    def initialize(body: Initialize | None = None) -> Any:
        return agent.initialize(**dict(body or {}))

    @app.post("/agent/process", response_model=Processed, description=agent.process_task.__doc__)
    def process(body: Process) -> Any:
        return agent.process_task(**dict(body))

    @app.post("/agent/memory", response_model=Remembered, description=agent.get_memory.__doc__)
    def memory(body: ForAgent) -> Any:
        return agent.get_memory(**dict(body))

    @app.post("/agent/continue", response_model=Continued)
    def continue_execution(body: Continue) -> Any:
        """Store the reasoning for step `step_number`, and run the step after it."""
        return agent.continue_execution(**dict(body))
