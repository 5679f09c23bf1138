"""The package uses files of `demos/helpers/`, and in a clone a learner may edit those."""

import shutil

import pytest
from support import ROOT, copy_course, ladder


@pytest.mark.parametrize(
    ("name", "words"), [("text_files", ["list"]), ("word_stems", ["search", "rag_docs", "truck"])]
)
def test_a_syntax_error_in_a_helper_is_one_line_that_names_it(tmp_path, name, words):
    shutil.copytree(ROOT / "src", copy_course(tmp_path) / "src")
    helper = tmp_path / "demos" / "helpers" / f"{name}.py"
    helper.write_text("\ndef unfinished(:\n")
    done = ladder(*words, env={"PYTHONPATH": str(tmp_path / "src")})
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: SyntaxError in {helper.resolve()}, line 2: ")
