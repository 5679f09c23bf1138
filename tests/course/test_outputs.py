"""No command overwrites what it did not write. test_class.py and test_eval.py have their own."""

import json
import os
from pathlib import Path

import pytest
from support import copy_course, ladder, need_extra, posix_only

from ladder.course.outputs import copy_outputs, write_output
from ladder.errors import UsageError
from ladder.model.engine import install, store


def test_an_output_is_replaced_until_someone_changes_it():
    for text in ("one", "two"):
        write_output(Path("a"), "note", text)
    with pytest.raises(UsageError, match="no chart"):
        write_output(Path("a"), "chart", "three")
    Path("a").write_text("two, and mine")
    with pytest.raises(UsageError, match="move or delete it"):
        write_output(Path("a"), "note", "three")
    assert Path("a").read_text() == "two, and mine"


@posix_only
def test_what_is_no_ordinary_file_is_left():
    os.mkfifo("pipe")
    Path("link").symlink_to("gone")
    for name in ("pipe", "link", "."):
        with pytest.raises(UsageError, match="left as it is"):
            write_output(Path(name), "note", "text")


def test_with_nowhere_to_keep_notes_outputs_are_still_written(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("LADDER_DATA", "file/data")
    for _ in range(2):
        write_output(Path("a"), "note", "same")


def test_a_folder_is_copied_whole_or_not_at_all():
    def build(text):
        Path("built/deep").mkdir(parents=True, exist_ok=True)
        for name in ("index.html", "deep/page.html"):
            Path("built", name).write_text(text)
        copy_outputs(Path("built"), Path("site"), "page")

    build("one")
    Path("site/CNAME").write_text("mine")
    build("two")
    Path("site/deep/page.html").write_text("edited")
    with pytest.raises(UsageError, match="page.html was left"):
        build("three")
    names = ("CNAME", "index.html", "deep/page.html")
    assert [Path("site", name).read_text() for name in names] == ["mine", "two", "edited"]


def test_build_replaces_a_notebook_only_as_it_was_built(tmp_path):
    need_extra("notebooks")
    copy_course(tmp_path, "lab_notes", "notebooks", "results", "recordings")
    Path("README.md").touch()
    (notebook := Path("notebooks/01a_tool_no_llm.ipynb")).unlink()
    source = Path("notebooks/sources/01a_tool_no_llm.md")
    for word in ("First", "Second"):
        source.write_text(f"{source.read_text('utf-8')}\n{word} addition.\n", "utf-8")
        assert ladder("build", "01a").returncode == 0
        built = notebook.read_text("utf-8")
        assert f"{word} addition" in built and json.loads(built)["cells"]
        notebook.write_text(built, "utf-8", newline="\r\n")  # As git may check it out.

    notebook.write_text(edited := built.replace("Second addition", "My notes"), "utf-8")
    done = ladder("build", "01a")
    assert done.returncode == 1 and f"kept {notebook.as_posix()}" in done.stdout
    assert notebook.read_text("utf-8") == edited


def install_model(weights):
    with install.drafting("lab/Model", "mine") as draft:
        model = store.LocalModel(draft.folder, "lab/Model", "own")
        model.gguf.write_text(weights)
        install.adopt(model)


@pytest.mark.parametrize("installed", [False, True])
def test_setup_replaces_only_a_model_that_it_installed(installed):
    gguf = store.home() / "mine" / "model.gguf"
    if installed:
        install_model("one")
        install_model("two")
        assert gguf.read_text() == "two"
        os.utime(gguf.with_name("model.json"), (1e9, 1e9))  # Long ago.
    gguf.parent.mkdir(exist_ok=True)
    gguf.write_text("my own")
    with pytest.raises(UsageError, match="another --name"):
        install_model("three")
    assert gguf.read_text() == "my own"
