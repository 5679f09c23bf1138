"""What `--from` names, what it will cost, and how it becomes one GGUF file."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import gguf
from huggingface_hub import try_to_load_from_cache

from ladder.errors import UsageError
from ladder.model.engine import convert, hub
from ladder.model.engine.hub import HubError, HubFile
from ladder.model.engine.store import DEFAULT_ORIGIN, GGUF, Progress, Template

PUBLISHED_GGUF = {DEFAULT_ORIGIN: "ggml-org/SmolLM3-3B-GGUF"}  # For others, NAME-GGUF is tried.
PREFERRED = ("q4_k_m", "q4_0", "q4", "q5", "q6", "q8", "q3", "f16")
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


@dataclass(frozen=True)
class Source:
    path: Path  # A GGUF file, or a folder of safetensors. It is there once `downloads` are done.
    size: int  # Of the GGUF file.
    converts: bool
    downloads: tuple[HubFile, ...] = ()


def find_source(origin: str, downloads: Path) -> Source:
    """Only config.json is fetched here. `downloads` is the folder for it, and for the rest."""
    path = Path(origin).expanduser()
    if path.is_file():
        return _gguf_file(path)
    if path.is_dir():
        return _folder(path)
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(origin):
        raise UsageError(f"{origin} is not a file, a folder or a Hugging Face name (owner/model).")
    with suppress(UsageError, ValueError):  # Another program may have downloaded it already.
        if isinstance(config := try_to_load_from_cache(origin, "config.json"), str):
            return _folder(Path(config).parent)
    with suppress(HubError):
        published = hub.list_files(PUBLISHED_GGUF.get(origin, f"{origin}-GGUF"))
        if source := _hub_gguf(published, downloads):
            return source
    files = hub.list_files(origin)
    return _hub_gguf(files, downloads) or _hub_safetensors(origin, files, downloads)


def make_gguf(source: Source, folder: Path, progress: Progress) -> Path:
    """Download and convert in `folder`, as needed. The user's own GGUF file stays where it is."""
    for file in source.downloads:
        path = hub.download(file, folder, progress)
        if file.name == "tokenizer.json":  # It comes before the weights.
            convert.splitter(convert.read_json(path))
    if not source.converts:
        return source.path
    convert.convert(source.path, folder / GGUF, progress)
    return folder / GGUF


def choose_template(path: Path) -> Template:
    """This reads the file's whole index, so it also finds one that was cut short."""
    try:
        fields = gguf.GGUFReader(path).fields
        architecture = fields["general.architecture"].contents()
    except (ValueError, LookupError) as error:
        raise UsageError(f"{path} is damaged or incomplete. Download it again.") from error
    if architecture == "smollm3":
        return "smollm3"
    own = field.contents() if (field := fields.get("tokenizer.chat_template")) else ""
    return "chatml" if "<|im_start|>" in own and "tools" not in own else "own"


def _gguf_file(path: Path) -> Source:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise UsageError(f"{path} is not a GGUF file. For safetensors, give their folder.")
    if not _is_whole_model(path.name):
        raise UsageError(
            f"{path} is only a part of a model. Give a GGUF file that holds all of it."
        )
    return Source(path, path.stat().st_size, converts=False)


def _folder(folder: Path) -> Source:
    if not any(folder.glob("*.safetensors")) and (
        name := _best([p.name for p in folder.iterdir()])
    ):
        return _gguf_file(folder / name)
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise UsageError(f"{folder} is not a model: it needs config.json and *.safetensors.")
    convert.check_design(convert.read_json(folder / "config.json"))
    if not (folder / "tokenizer.json").is_file():
        raise convert.Unconvertible("no tokenizer.json")
    convert.splitter(convert.read_json(folder / "tokenizer.json"))
    parameters = convert.count_parameters(convert.read_tensors(folder))
    return Source(folder, convert.converted_size(parameters), converts=True)


def _hub_gguf(files: dict[str, HubFile], downloads: Path) -> Source | None:
    if not (name := _best(list(files))):
        return None
    hub.check_access(file := files[name])
    return Source(file.target(downloads), file.size, converts=False, downloads=(file,))


def _hub_safetensors(origin: str, files: dict[str, HubFile], downloads: Path) -> Source:
    weights = [file for name, file in files.items() if name.endswith(".safetensors")]
    if not weights or "config.json" not in files:
        raise UsageError(
            f"{origin} has neither a whole GGUF file, nor config.json and safetensors."
        )
    config = convert.read_json(hub.download(files["config.json"], downloads, lambda *_: None))
    convert.check_design(config)
    if "tokenizer.json" not in files:
        raise convert.Unconvertible("no tokenizer.json")
    width = 4 if config.get("dtype", config.get("torch_dtype")) == "float32" else 2
    size = convert.converted_size(sum(file.size for file in weights) // width)
    wanted = (*(files[name] for name in DESCRIPTIONS if name in files), *weights)
    return Source(downloads, size, converts=True, downloads=wanted)


def _best(names: list[str]) -> str | None:
    """Of a model's GGUF files, the one whose quantisation suits a laptop."""
    models = [name for name in names if name.lower().endswith(".gguf") and _is_whole_model(name)]
    return min(
        sorted(models), key=lambda n: [kind not in n.lower() for kind in PREFERRED], default=None
    )


def _is_whole_model(name: str) -> bool:
    """Not one of several numbered files, nor a vision model's projector."""
    return not re.search(r"-\d{5}-of-(?!00001)\d{5}|mmproj", name)
