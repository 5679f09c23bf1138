"""`ladder eval`: its probes, its scoring, and the published figures."""

import json
import os
from collections import Counter

import pytest
from support import ROOT, call, copy_course, error, ladder, python

from ladder.authoring.figures.blocks import saved
from ladder.course.catalog import CAPABILITIES, lessons
from ladder.errors import UsageError
from ladder.grading.evaluation.probes import Expect, read_probes, read_tasks
from ladder.grading.evaluation.results import Results, wilson
from ladder.grading.evaluation.scoring import fault
from ladder.model.recordings import LESSON_MODEL, REFERENCE_MODEL, SHIPPED_MODELS
from ladder.run import Event, Part, Run, answered, declined, gave_up


def test_there_are_enough_probes():
    probes = read_probes()
    counts = Counter(probe.capability for probe in probes)
    assert all(counts[tag] >= 20 for tag in CAPABILITIES)
    assert sum(bool(probe.expect.declined) for probe in probes) >= 10
    assert len({probe.id for probe in probes}) == len(probes)
    new = {path.stem.split("_")[1] for path in ROOT.glob("tests/lessons/test_[0-9]*.py")}
    with_a_model = {lesson.number for lesson in lessons() if lesson.uses_model}
    assert with_a_model - new <= {probe.lesson for probe in probes} <= with_a_model


@pytest.mark.parametrize(
    "name", [name for name in SHIPPED_MODELS if (ROOT / f"results/{name}.json").exists()]
)
def test_the_published_results_replay(name):
    if name != LESSON_MODEL and not os.environ.get("LADDER_TEST_EVERYTHING"):
        pytest.skip("the smaller models' scores are checked by .ci/run")
    report = json.loads(ladder("eval", "--json", "--model", name).stdout)
    published = {trial.id: trial.passed for trial in saved(name).trials}
    replayed = {trial["id"]: trial["passed"] for trial in report["trials"]}
    assert report["source"] == "replay" and replayed == published


def test_the_published_experiments_replay(tmp_path):
    course = copy_course(tmp_path, "recordings", "probes", "results")
    assert python(ROOT / "benchmarks/experiments.py").returncode == 0
    for name in ("results/experiments.json", f"recordings/{REFERENCE_MODEL}/benchmarks.jsonl"):
        assert (course / name).read_text("utf-8") == (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize(
    ("expect", "outcome", "passes"),
    [
        ({"answer": 51.0}, answered(51), True),
        ({"answer": 10**20}, answered(10**20 + 1), False),
        ({"answer": 1}, answered(True), False),
        ({"answer": "7"}, answered("Truck 17"), False),
        ({"answer": "flood"}, gave_up("flood"), False),
        ({"answer": {"v": "met"}}, answered({"v": "not met"}), False),
        ({"declined": True}, declined("no"), True),
        ({"declined": True}, gave_up("no"), False),
        ({"calls": [{"tool": "b"}, {"tool": "a"}]}, answered(1), False),
        ({"calls": [{"tool": "a"}, {"tool": "b"}]}, answered(1), True),
        ({"valid": True}, answered(1), False),
        ({"faithful": True}, answered("Truck 12 is late."), True),
        ({"faithful": True}, answered("Truck 12 is 40 late."), False),
        ({"faithful": True}, answered("Truck 12 is late after a terrible storm."), False),
    ],
)
def test_scoring(expect, outcome, passes):
    run = Run(
        events=[Event("sent", "", "", parts=(Part("user", "Truck 12 is late", True),))],
        calls=[{"tool": "a"}, {"tool": "b"}],
    )
    run.refused("not JSON")
    assert (fault(Expect(**expect), outcome, run) == "") == passes


def test_the_interval():
    assert (wilson(0, 20), wilson(10, 20)) == ((0, 0.161), (0.299, 0.701))


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"question": "q"}', '{"question": "q", "answer": null}']
)
def test_a_bad_task_names_its_line(tmp_path, line):
    (tmp_path / "t.jsonl").write_text('{"question": "q", "answer": 1}\n\n' + line)
    with pytest.raises(UsageError, match="line 3"):
        read_tasks(tmp_path / "t.jsonl", "10")


def test_resume_save_open_and_compare(model, tmp_path):
    tasks = [{"question": f"truck {n}", "answer": "Taipei"} for n in (12, 18)]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-16")
    run = ("eval", "--tasks", "t.jsonl", "--lesson", "06c")
    first, second = (call("read_shipment_status", truck_id=f"truck_{n}") for n in (12, 18))
    model.says(first, error(401, "no"))
    assert ladder(*run).returncode == 1
    model.says(second)
    done = ladder(*run, "--out", "a.json", "--heatmap", "a.svg")
    assert "Resuming" in done.stderr and "2/2" in done.stdout and len(model.requests) == 1
    assert ">2/2<" in (tmp_path / "a.svg").read_text()

    model.says(first, call("none"))
    ladder(*run, "--out", "b.json")
    assert [trial.passed for trial in Results.read(tmp_path / "b.json").trials] == [True, False]
    assert "Model wrote" in ladder("eval", "--open", "b.json", "--failed").stdout
    compared = json.loads(ladder("eval", "--compare", "a.json", "b.json", "--json").stdout)
    assert compared["passed"]["All"] == ["2/2", "1/2"] and "truck 18" in compared["broken"][0]
    assert ladder(*run, "--out", "t.jsonl").returncode == 2  # Not a result, so not overwritten.


def test_only_its_own_unchanged_files_are_replaced_and_no_reply_is_wasted(model, tmp_path):
    (tmp_path / "t.jsonl").write_text('{"question": "truck 12", "answer": "Taipei"}')
    run = ("eval", "--tasks", "t.jsonl", "--lesson", "06c")
    for reply in (call("read_shipment_status", truck_id="truck_12"), call("none")):
        model.says(reply)
        assert ladder(*run, "--out", "a.json", "--heatmap", "a.svg").returncode == 0
    assert ">0/1<" in (tmp_path / "a.svg").read_text()
    assert ladder("eval", "--open", "a.json", "--heatmap", "a.json").returncode == 2

    noted = json.loads((tmp_path / "a.json").read_bytes()) | {"note": "mine"}
    (tmp_path / "a.json").write_text(json.dumps(noted))
    model.says("unused")
    for flags in (("--out", "a.json"), ("--heatmap", "t.jsonl")):
        assert "was left as it is" in ladder(*run, *flags).stderr
    assert model.requests == [] and json.loads((tmp_path / "a.json").read_bytes()) == noted


def test_the_first_releases_results_open_and_compare_with_todays():
    old, new = ROOT / "tests/formats/eval-format-1.json", ROOT / f"results/{LESSON_MODEL}.json"
    stored = json.loads(old.read_bytes())
    opened = json.loads(ladder("eval", "--open", old, "--json").stdout)
    assert opened == stored and "Failed: " in ladder("eval", "--open", old, "--failed").stdout
    compared = json.loads(ladder("eval", "--compare", old, new, "--json").stdout)
    assert compared["passed"]["All"][0] == "{passed}/{n}".format(**stored["total"])
    assert (
        compared["fixed"] and compared["not_in_both"] == len(saved().trials) - stored["total"]["n"]
    )


def test_picking_probes_in_replay():
    unset = {"OPENAI_MODEL": ""}
    report = json.loads(
        ladder("eval", "--lesson", "01b", "--capability", "4", "--json", env=unset).stdout
    )
    assert report["model"] == LESSON_MODEL and list(report["capabilities"]) == ["@4"]
    assert ladder("eval", "--capability", "@12").returncode == 2


def test_a_probe_file_in_capitals_is_read(tmp_path):
    probe = {"lesson": "01b", "capability": "@1", "question": "q", "expect": {"answer": 1}}
    (tmp_path / "mine.JSONL").write_text(json.dumps(probe))
    assert [item.question for item in read_probes(tmp_path)] == ["q"]
