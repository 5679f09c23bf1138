"""Lesson 09b's autonomous agent: memory, tools, planner, executor, and the agent that joins them.

Each part is a class whose public methods take and return plain JSON values. So a part can be
called in process, or reached over MCP through `remote.py`, by the same code.

Memory, the todo list and what else the lesson shares with the service are the lesson's own files,
`demos/helpers/agent_*.py`.
"""
