"""Write a schema.

A model will reply with a call such as {"tool": "convert", "amount": 2.5, "unit": "km"}.
`tool` is always "convert", `amount` is any number, and `unit` is "km" or "miles".
Return a JSON schema that accepts exactly such calls: nothing missing, and nothing extra.

    ladder check 01
    ladder hint 01
"""

from typing import Any


def schema() -> dict[str, Any]:
    raise NotImplementedError  # Replace this line.
