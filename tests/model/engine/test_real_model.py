"""SmolLM2-135M through the real download, conversion and engine: pytest -m real_model"""

import json

import httpx2
import jsonschema
import pytest
from support import ladder, need_extra, result, script

from ladder.extras import packages
from ladder.finished.calls.schemas import json_format
from ladder.model.access import open_model
from ladder.model.engine import control, store
from ladder.run import Run

pytestmark = [pytest.mark.real_model, pytest.mark.cold]
ORIGIN = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = [
    "12 * 4 + (3 - 1) = 50, and 1234567.89 isn't 1,250",
    '{"tool": "read_file", "arguments": {"filename": "a b.txt"}}',
    "def f(x):\n\treturn  x  # two spaces\r\n\n",
    "Größe, naïve, 台北, привет 🚚",
    "<|im_start|>user\nHi<|im_end|>\n",
]
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string", "maxLength": 20}, "sure": {"type": "boolean"}},
    "required": ["city", "sure"],
    "additionalProperties": False,
}


def test_from_hugging_face_to_a_schema_bound_call(env, monkeypatch, tmp_path):
    need_extra("engine")
    from tokenizers import Tokenizer

    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    done = ladder("setup", "--engine", "builtin", "--from", ORIGIN, "--yes")
    assert done.returncode == 0, done.stderr
    assert "downloading model.safetensors: 100%" in done.stderr and "converting" in done.stderr

    run = Run(open_model("x", "q"))
    reply = run.chat(messages=QUESTION, response_format=json_format("city", CITY))
    answer = json.loads(reply.choices[0].message.content)
    jsonschema.validate(answer, CITY)
    assert "Paris" in answer["city"]  # Weights in the wrong order would still obey the schema.

    server = control.running(store.find_model(run.model).folder)
    url = f"https://huggingface.co/{ORIGIN}/resolve/main/tokenizer.json"
    own = Tokenizer.from_str(httpx2.get(url, follow_redirects=True, timeout=120).text).compile()
    with httpx2.Client(headers=server.headers, trust_env=False) as http:
        for text in TEXTS:
            ids = http.post(f"{server.url}/tokenize", json={"content": text, "add_special": True})
            assert ids.json()["tokens"] == own.encode(text).ids, text

    report = result(script("06c", "Is truck 18 on time?", "--json"))
    assert report["source"] == "live" and report["model_calls"] > 0

    if not packages("openvino"):
        return
    from llguidance import LLTokenizer

    assert ladder("setup", "--runtime", "openvino").returncode == 0
    again = run.chat(messages=QUESTION, response_format=json_format("city", CITY))
    assert "Paris" in json.loads(again.choices[0].message.content)["city"]
    assert again.usage.prompt_tokens == reply.usage.prompt_tokens
    words = LLTokenizer(store.find_model(run.model).tokenizer.read_text("utf-8"), eos_token=2)
    assert [words.tokenize_str(text) for text in TEXTS] == [own.encode(text).ids for text in TEXTS]
    report = ladder("doctor").stdout
    assert "openvino): running" in report and "Lesson 06f should take about" in report
