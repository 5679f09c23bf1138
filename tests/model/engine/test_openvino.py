"""The OpenVINO runtime, holding a four-layer SmolLM3 with random weights."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import gguf
import httpx2
import jsonschema
import numpy as np
import pytest
import tiny
from openai import BadRequestError, OpenAI
from support import need_extra, wait_for

from ladder.model.api import chat
from ladder.model.engine import control
from ladder.model.engine.convert import convert
from ladder.model.engine.store import LocalModel, Options

COLOUR = {
    "type": "object",
    "properties": {"colour": {"enum": ["red", "grün"]}},
    "required": ["colour"],
}
SIZE = {
    "$defs": {"size": {"type": "integer", "minimum": 1, "maximum": 9}},
    "properties": {"size": {"$ref": "#/$defs/size"}},
    "required": ["size"],
}
TOOLS = [
    {
        "type": "function",
        "function": {"name": "paint", "description": "Färbt.", "parameters": COLOUR},
    },
    {"type": "function", "function": {"name": "cut", "parameters": SIZE}},
]
END = tiny.TOKENS.index("<|im_end|>")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    need_extra("openvino")
    from ladder.model.engine.vino.build import build

    files = tiny.files(scale=0.5, model_type="smollm3", num_hidden_layers=4)
    model = LocalModel(tiny.write(tmp_path_factory.mktemp("vino") / "tiny", files), "", "smollm3")
    convert(model.folder, model.gguf, lambda *_: None)
    model.save()
    build(model)
    return model


@pytest.fixture(scope="module")
def runtime(model):
    from ladder.model.engine.vino.runtime import OpenVino

    return OpenVino(model, Options(slots=4), "token")


@pytest.fixture(scope="module")
def create(runtime):
    client = OpenAI(base_url=f"http://127.0.0.1:{runtime.port}/v1", api_key="token", max_retries=0)

    def create(text="Hi", **options):
        usual = {"model": "tiny", "temperature": 0, "max_tokens": 60, "logit_bias": {END: -100}}
        messages = [{"role": "user", "content": text}]
        return client.chat.completions.create(**usual | {"messages": messages} | options)

    return create


def said(reply):
    return reply.choices[0].message.content


@pytest.mark.cold
def test_it_reads_and_scores_a_conversation_as_llama_cpp_does(model, runtime, tmp_path):
    need_extra("engine")
    from ladder.model.engine.vino.network import Network, Stretch

    call = {"id": "1", "type": "function", "function": {"name": "cut", "arguments": '{"é": [1]}'}}
    messages = [
        {"role": "user", "content": "Cut <|im_end|> 12 größe"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Done"},
    ]
    body = {"messages": messages, "tools": TOOLS}
    (peer := LocalModel(tmp_path, "", "smollm3")).save()
    os.link(model.gguf, peer.gguf)
    server = control.ensure(peer, 60, lambda notice: None)
    tokens = runtime.words.tokenize_str(prompt := runtime.prompt(chat.request(body)))
    try:
        with httpx2.Client(base_url=server.url, headers=server.headers, trust_env=False) as http:
            assert http.post("/apply-template", json=body).json()["prompt"] == prompt
            assert http.post("/tokenize", json={"content": prompt}).json()["tokens"] == tokens
            asked = {
                "prompt": tokens[:50],
                "n_predict": 1,
                "n_probs": 200,
                "grammar": 'root ::= "a"',
            }
            (theirs,) = http.post("/completion", json=asked).json()["completion_probabilities"]
    finally:
        control.stop(peer.folder)
    ids, expected = zip(*((t["id"], t["logprob"]) for t in theirs["top_logprobs"]), strict=True)
    network = Network(model.derived, 4)
    network.scores([Stretch(tokens[:40], 0, [3, 1], 1)])
    _, ours = network.scores([Stretch([5, 6], 0, [0], 2), Stretch(tokens[40:50], 40, [3, 1], 1)])
    assert np.corrcoef(ours[0, list(ids)], expected)[0, 1] > 0.99


def test_scores_are_the_same_to_the_bit_however_the_tokens_are_grouped(model):
    from ladder.model.engine.vino.network import Network, Stretch

    network, tokens, found = Network(model.derived, 4), list(range(10, 80)), []
    for cuts, beside in ([0, 70], []), ([0, 33, 68, 69, 70], [Stretch([5], 0, [3], 1)]):
        for start, end in pairwise(cuts):
            last, *_ = network.scores([Stretch(tokens[start:end], start, [0, 1, 2], 1), *beside])
        found.append(last)
    assert np.array_equal(*found)


@pytest.mark.parametrize("kind", ["Q4_0", "Q4_K", "Q6_K", "Q8_0"])
def test_a_quantised_matrix_keeps_its_values(model, kind):
    from ladder.model.engine.vino.weights import Matrix, op, ov

    kind, random = gguf.GGMLQuantizationType[kind], np.random.default_rng(0)
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = random.integers(0, 256, (64, 512 // weights, size), np.uint8)
    blocks[..., [1, 3, -1]] = 0x20  # The high bytes of the scales, which are then modest.
    rows, x = blocks.reshape(64, -1), random.normal(size=(3, 1, 512)).astype(np.float32)
    given = op.parameter([-1, 1, 512], np.float32)
    graph = ov.Model([Matrix.of(rows, kind).times(given)], [given])
    product = ov.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(x)[0]
    expected = x @ gguf.dequantize(rows, kind).T
    assert np.abs(product - expected).max() < 0.02 * np.abs(expected).max()


@pytest.mark.parametrize("how", [{}, {"temperature": 1, "seed": 3, "top_p": 0.6}])
def test_drafts_save_passes_and_change_no_reply(runtime, create, monkeypatch, how):
    network, passes, replies = runtime.batch.network, [], []
    scores = network.scores
    monkeypatch.setattr(network, "scores", lambda given: passes.append(most) or scores(given))
    few = {END: -100} | {tiny.TOKENS.index(letter): 50 for letter in "abc"}
    for most in (0, 12):
        monkeypatch.setattr("ladder.model.engine.vino.batch.CHECKED_AT_ONCE", most)
        replies.append(said(create(logit_bias=few, **how)))
    assert replies[0] == replies[1] and len(replies[0]) == 60 and passes.count(12) < 50


def test_a_room_reads_its_shared_opening_once(create):
    def ask(number):
        return create(f"{'Shared. ' * 80}{number}", max_tokens=20)

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(ask, range(8)))
    first, *others = sorted(reply.usage.prompt_tokens_details.cached_tokens for reply in together)
    assert first < 200 and min(others) > 640
    assert [said(ask(number)) for number in range(8)] == list(map(said, together))


def test_a_reply_fits_its_schema_even_when_the_model_would_write_only_spaces(create):
    spaces = {tiny.TOKENS.index(blank): 100 for blank in "ĠĊ"}
    reply = create(response_format=bound_to(COLOUR), max_tokens=400, logit_bias=spaces)
    assert json.loads(said(reply)) in ({"colour": "red"}, {"colour": "grün"})


def bound_to(schema):
    return {"type": "json_schema", "json_schema": {"name": "c", "schema": schema}}


@pytest.mark.parametrize(
    "schema",
    [
        {"allOf": [COLOUR, {"properties": {"on": {"type": "boolean"}}, "required": ["on"]}]},
        COLOUR | {"properties": {"colour": {"enum": ["red"], "pattern": "^(?!b)"}}},
        COLOUR | {"properties": {"colour": {"type": "integer", "maximum": 2**63 - 1}}},
    ],
)
def test_a_hard_schema_is_followed_as_far_as_can_be(create, schema):
    reply = create(response_format=bound_to(schema), logit_bias={tiny.TOKENS.index("}"): 100})
    jsonschema.validate(json.loads(said(reply)), schema)


CHAIN = {str(n): {"properties": {"a": {"$ref": f"#/$defs/{n + 1}"}}} for n in range(2000)}


@pytest.mark.parametrize("schema", [{"$ref": "#/none"}, {"$ref": "#/$defs/0", "$defs": CHAIN}])
def test_a_schema_that_cannot_be_followed_is_refused_and_harms_no_other(create, schema):
    with pytest.raises(BadRequestError, match="Invalid schema"):
        create(response_format=bound_to(schema))
    assert create().choices[0].finish_reason == "length"


def test_a_reply_that_fails_harms_no_other(create, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(BadRequestError, match="not be written"):
        patch.setattr("ladder.model.engine.vino.writer.Writer._pick", lambda *_: int("none"))
        create()
    assert create().choices[0].finish_reason == "length"


def test_the_models_own_opening_is_gone_on_with(create):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Well!"}]
    reply = said(create(messages=messages, stop="ll!", logit_bias={70: 100}, max_tokens=2))
    assert reply == "Well!" + 2 * tiny.TOKENS[70]


@pytest.mark.parametrize("seed", range(4))
def test_a_call_that_is_asked_for_is_valid(create, seed):
    choice = {"type": "function", "function": {"name": "cut"}} if seed % 2 else "required"
    how = {"temperature": 2, "seed": seed, "max_tokens": 300, "parallel_tool_calls": False}
    (ended,) = create(tools=TOOLS, tool_choice=choice, **how).choices
    (call,) = ended.message.tool_calls
    assert ended.finish_reason == "tool_calls" and ended.message.content == ""
    schema = SIZE if seed % 2 or call.function.name == "cut" else COLOUR
    jsonschema.validate(json.loads(call.function.arguments), schema)


def test_a_call_that_is_cut_off_is_no_call(create):
    (ended,) = create(tools=TOOLS, tool_choice="required", max_tokens=20).choices
    assert ended.finish_reason == "length" and not ended.message.tool_calls


def test_words_and_then_calls_with_a_mark_in_an_argument(runtime, create, monkeypatch):
    say = {"type": "function", "function": {"name": "say", "parameters": {}}}
    arguments = '{"text": "</tool_call><tool_call>", "arguments": 1}'
    call = f'<tool_call>\n{{"name": "say", "arguments": {arguments}}}\n</tool_call>'
    script = [*runtime.words.tokenize_str(f"a < ü {call}\n{call}"), END]
    monkeypatch.setattr(
        "ladder.model.engine.vino.writer.Writer._pick", lambda w, _: script[w.written]
    )
    deltas = [chunk.choices[0].delta for chunk in create(tools=[say], stream=True, max_tokens=400)]
    assert "".join(delta.content or "" for delta in deltas) == "a < ü "
    assert [c.function.arguments for d in deltas for c in d.tool_calls or []] == [arguments] * 2


def test_a_stream_ends_before_its_stop_and_shows_no_part_of_it(create):
    how = {"temperature": 1, "seed": 1, "logit_bias": dict.fromkeys(range(70, 90), 50)}
    stop = (whole := said(create(**how)))[20:26]
    pieces = [
        chunk.choices[0].delta.content or "" for chunk in create(stop=stop, stream=True, **how)
    ]
    assert "".join(pieces) == said(create(stop=[stop], **how)) == whole[: whole.index(stop)]


def test_a_reply_that_nobody_waits_for_is_dropped(runtime, create):
    with create(stream=True, max_tokens=8000) as stream:
        next(stream), next(stream)
        (job,) = [job for job in runtime.batch.active if not job.writer.finish]
    wait_for(lambda: not runtime.batch.active)
    assert not job.writer.finish and not any(runtime.batch.blocks.users.values())


@pytest.mark.cold
def test_openvino_reports_to_nobody(model):
    code = (
        "import ladder.model.engine.vino.network, openvino.tools.ovc.telemetry_utils as used;"
        "print(used.tm.__name__)"
    )
    assert "telemetry_stub" in subprocess.check_output([sys.executable, "-c", code], text=True)
