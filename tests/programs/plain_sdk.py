"""A learner's own agent on the plain SDK: plain_sdk.py QUESTION [stream]."""

import json
import os
import sys

from openai import OpenAI

NUMBERS = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}
ADD = {"name": "add", "description": "Add two numbers.", "parameters": NUMBERS}

client = OpenAI()
messages = [{"role": "user", "content": sys.argv[1]}]
request = {"model": os.environ["OPENAI_MODEL"], "tools": [{"type": "function", "function": ADD}]}
for _ in range(3):
    if sys.argv[2:]:
        with client.chat.completions.stream(messages=messages, **request) as stream:
            message = stream.get_final_completion().choices[0].message
    else:
        message = client.chat.completions.create(messages=messages, **request).choices[0].message
    if not message.tool_calls:
        break
    messages.append(message)
    for call in message.tool_calls:
        total = sum(json.loads(call.function.arguments).values())
        messages.append({"role": "tool", "tool_call_id": call.id, "content": str(total)})
print(message.content)
