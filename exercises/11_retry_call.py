"""Write the validate-and-retry call, with the real SDK. Do this after lesson 02a.

Send `messages` to the model named `model`, with `client.chat.completions.create`. If the reply is
JSON that fits `schema`, return it as a dict. Otherwise ask again:

- The next request holds the whole conversation so far, then the bad reply as an assistant
  message, then a user message that says what was wrong. The wording is yours. For a reply that is
  not JSON, use the word "JSON". For one that breaks the schema, name the field or value at fault.
- A reply's content can be None. That is a bad reply too, and the API refuses a message whose
  content is None, so send some text in its place.
- Make at most `attempts` requests in all. If none gives a valid reply, return None.
- Leave the caller's `messages` list as it was.

You may send the schema as `response_format`, but these models ignore it, as some providers do.
Most checks use scripted replies. One plays what a real model wrote in lesson 02a, in order.

    ladder check 11
    ladder hint 11
"""

from typing import Any

from openai import OpenAI


def ask_for_json(
    client: OpenAI, model: str, messages: list[Any], schema: dict[str, Any], attempts: int
) -> dict[str, Any] | None:
    raise NotImplementedError  # Replace this line.
