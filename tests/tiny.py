"""A model with random weights, small enough to make in a test, and a Hugging Face that serves it.

It writes nonsense. It is here to be downloaded, converted, loaded, killed and started again.
"""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

WIDTH, HEADS, KEY_HEADS = 64, 4, 2
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES = [*map(chr, VISIBLE), *(chr(256 + n) for n in range(256 - len(VISIBLE)))]
TOKENS = [*SPECIAL, *BYTES, "Ġt"]
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 1,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KEY_HEADS,
    "hidden_size": WIDTH,
    "intermediate_size": 2 * WIDTH,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "vocab_size": len(TOKENS) + 4,
    "eos_token_id": 2,
}
TOKENIZER = {
    "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "model": {"vocab": {token: n for n, token in enumerate(TOKENS)}, "merges": ["Ġ t"]},
    "added_tokens": [{"id": n, "content": t, "special": True} for n, t in enumerate(SPECIAL)],
}


def weights(layers=1):
    """Whole numbers over 128, which BF16, F16 and F32 all hold exactly."""
    keys = WIDTH // HEADS * KEY_HEADS
    layer = {
        "input_layernorm": [WIDTH],
        "post_attention_layernorm": [WIDTH],
        "self_attn.q_proj": [WIDTH, WIDTH],
        "self_attn.k_proj": [keys, WIDTH],
        "self_attn.v_proj": [keys, WIDTH],
        "self_attn.o_proj": [WIDTH, WIDTH],
        "mlp.gate_proj": [2 * WIDTH, WIDTH],
        "mlp.up_proj": [2 * WIDTH, WIDTH],
        "mlp.down_proj": [WIDTH, 2 * WIDTH],
    }
    shapes = {f"layers.{n}.{name}": shape for n in range(layers) for name, shape in layer.items()}
    shapes |= {"embed_tokens": [CONFIG["vocab_size"], WIDTH], "norm": [WIDTH]}
    random = np.random.default_rng(0)
    return {
        f"model.{name}.weight": (random.integers(-127, 128, shape) / 128).astype(np.float32)
        for name, shape in shapes.items()
    }


def files(dtype="BF16", scale=1, **config):
    header, data = {}, b""
    for name, values in weights(config.get("num_hidden_layers", 1)).items():
        values = values * scale if values.ndim > 1 else values
        halves = values.view(np.uint16)[..., 1::2]
        raw = {"F32": values, "F16": values.astype(np.float16), "BF16": halves}[dtype].tobytes()
        span = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": span}
        data += raw
    index = json.dumps(header).encode()
    return {
        "config.json": json.dumps(CONFIG | config).encode(),
        "tokenizer.json": json.dumps(TOKENIZER).encode(),
        "tokenizer_config.json": b'{"chat_template": "{{ \'<|im_start|>\' }}"}',
        "model.safetensors": len(index).to_bytes(8, "little") + index + data,
    }


def write(folder, contents=None):
    folder.mkdir(parents=True)
    for name, data in (contents or files()).items():
        (folder / name).write_bytes(data)
    return folder


class Hub(ThreadingHTTPServer):
    """`repos` holds each repository's files. `send` may be replaced, to spoil a large one."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.sizes, self.gated = {}, {}, set()
        self.fetched = []  # A file's name, and the first byte sent.
        self.ranges = True
        self.send = lambda out, data: out.write(data)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def listing(self, repo):
        for name, data in self.repos[repo].items():
            entry = {"type": "file", "path": name, "oid": "0"}
            entry["size"] = self.sizes.get(name, len(data))
            lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": entry["size"], "pointerSize": 1}
            yield entry if name.endswith(".json") else entry | {"lfs": lfs}

    def handle_error(self, *_):
        pass  # A client was interrupted.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        repo, _, name = path.removeprefix("/").partition("/resolve/main/")
        listed = path.removeprefix("/api/models/").partition("/tree/")[0]
        if listed in hub.repos:
            return self.wfile.write(self.begin(200, json.dumps([*hub.listing(listed)]).encode()))
        if name not in hub.repos.get(repo, {}) or repo in hub.gated:
            return self.begin(403, b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        data = self.begin(206 if start else 200, hub.repos[repo][name][start:])
        if self.command == "GET":
            hub.fetched.append((name, start))
            return self.wfile.write(data) if name.endswith(".json") else hub.send(self.wfile, data)

    do_HEAD = do_GET

    def begin(self, status, data):
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def log_message(self, *_):
        pass
