"""A learner's own agent on Anthropic's client: with_anthropic.py QUESTION [stream]."""

import sys

from anthropic import Anthropic

NUMBERS = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}
ADD = {"name": "add", "description": "Add two numbers.", "input_schema": NUMBERS}

client = Anthropic()
messages = [{"role": "user", "content": sys.argv[1]}]
request = {"model": "claude-haiku-5-5", "max_tokens": 500, "tools": [ADD], "messages": messages}
for _ in range(3):
    if sys.argv[2:]:
        with client.messages.stream(**request) as stream:
            message = stream.get_final_message()
    else:
        message = client.messages.create(**request)
    if (block := message.content[0]).type == "text":
        break
    result = {"type": "tool_result", "tool_use_id": block.id}
    result["content"] = str(sum(block.input.values()))
    messages.append({"role": "assistant", "content": message.content})
    messages.append({"role": "user", "content": [result]})
print(block.text)
