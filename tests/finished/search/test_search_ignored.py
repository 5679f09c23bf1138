"""Search leaves out what git ignores. Git itself makes the repositories, and is the judge."""

import json
import os
import shutil
import subprocess

import pytest
from support import ladder, posix_only

from ladder.errors import UsageError
from ladder.finished.search.cache import cache_file
from ladder.finished.search.folder import Folder
from ladder.finished.search.index import Index
from ladder.finished.search.server import CurrentIndex

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(where, *words):
    named = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *map(str, words)]
    return subprocess.run(named, cwd=where, check=True, capture_output=True).stdout.decode()


def write(root, *names, **texts):
    for name, text in (dict.fromkeys(names, "bolt") | texts).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")


def ignore(root, patterns):
    write(root, **{".gitignore": patterns})


def searched(root, **options):
    notices = []
    index = Index.of_folder(root, notice=notices.append, **options)
    return sorted({passage.file for passage in index.passages}), " ".join(notices)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    git(tmp_path, "init", "repo")
    return tmp_path / "repo"


@pytest.mark.parametrize("inside", [".", "docs", "docs/deep"])
def test_as_git_does(repo, tmp_path, inside):
    names = "a.txt credentials secrets.yaml x.log keep.log top.txt mine.txt all.txt clé.txt"
    for place in (".", "build", "docs", "docs/deep", "docs/deep/out", "docs/data"):
        write(repo / place, *names.split())
    ignore(repo, "credentials\nsecrets.*\n*.log\n!keep.log\n/top.txt\nbuild/\nclé.txt\n**/data/*")
    ignore(repo / "docs", "\ufeffout/\r\n!x.log\r\ndeep/a.txt\r\n!data/a.txt\r\n!mine.txt\r\n")
    ignore(repo / "build", "!a.txt")
    write(repo, **{".git/info/exclude": "mine.txt"})
    write(tmp_path, **{"home/git/ignore": "all.txt"})
    git(repo, "add", "--force", "build/x.log", "docs/deep/secrets.yaml")

    def listed(*flags):
        found = git(repo / inside, "ls-files", "-z", "--others", "--exclude-standard", *flags)
        return sorted(name for name in found.split("\0")[:-1] if ".gitignore" not in name)

    files, told = searched(repo / inside)
    assert files == listed("--cached")
    assert f"Left out {len(listed('--ignored'))} files that git ignores" in told


def test_a_worktree_shares_its_repositorys_rules(repo, tmp_path):
    git(repo, "commit", "--allow-empty", "-m", "first")
    git(repo, "worktree", "add", tree := tmp_path / "tree")
    write(repo, **{".git/info/exclude": "credentials"})
    write(tree, "a.txt", "credentials")
    assert searched(tree)[0] == ["a.txt"]


def test_each_repository_in_a_folder_has_its_own_rules(repo, tmp_path):
    for name in ("inner", "vendor"):
        git(repo, "init", name)
        write(repo / name, "a.txt", "b.txt", **{".git/info/exclude": "b.txt"})
    ignore(repo, "a.txt\nvendor")
    assert searched(tmp_path)[0] == ["repo/inner/a.txt"]


def test_a_download_with_no_repository_keeps_its_rules(tmp_path):
    write(root := tmp_path / "unzipped", "a.txt", "sub/credentials")
    ignore(root, "credentials")
    assert searched(root)[0] == ["a.txt"]


def test_ignored_files_can_be_asked_for(repo):
    write(repo, "a.txt", "env/notes/b.txt", "env/notes/credentials")
    ignore(repo, "env\ncredentials")
    ignore(repo / "env", "*")
    assert searched(repo / "env/notes")[0] == ["b.txt"]
    done = ladder("search", repo, "bolt", "--mode", "bm25", "--json", "--include-ignored")
    assert len(json.loads(done.stdout)["hits"]) == 3


@posix_only
def test_a_link_does_not_lead_to_an_ignored_file(repo):
    write(repo, "a.txt", "credentials")
    ignore(repo, "credentials")
    (repo / "link.txt").symlink_to("credentials")
    assert searched(repo)[0] == ["a.txt"]


@posix_only
def test_a_repositorys_config_runs_nothing(repo, tmp_path):
    write(repo, "a.txt")
    git(repo, "add", "a.txt")
    git(repo, "config", "core.fsmonitor", f"touch {tmp_path}/ran #")
    assert searched(repo)[0] == ["a.txt"] and not (tmp_path / "ran").exists()
    git(repo, "status")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "words",
    [
        ["update-index", "--index-version", "4"],
        ["update-index", "--split-index"],
        ["config", "extensions.preciousObjects", "true"],
        ["sparse-checkout", "set", "--sparse-index"],
        ["config", "core.excludesFile", os.devnull],
    ],
    ids=lambda words: words[1],
)
def test_other_forms_of_repository(repo, words):
    write(repo, "a.txt", "credentials")
    ignore(repo, "credentials")
    git(repo, "add", ".")
    git(repo, "config", "core.repositoryFormatVersion", "1")
    git(repo, *words)
    assert searched(repo)[0] == ["a.txt"]


def test_rules_that_cannot_be_read_stop_the_search(repo):
    write(repo, "credentials", **{".git/config": "[core"})
    with pytest.raises(UsageError, match="Cannot tell whether git ignores.*--include-ignored"):
        searched(repo)


def test_a_newly_ignored_file_leaves_the_server_and_the_cache(repo):
    write(repo, "a.txt", credentials="bolt hunter")
    index = CurrentIndex(Folder(repo), "", print)
    assert len(index.search("bolt", "bm25", 3).passages) == 2
    assert b"hunter" in cache_file(repo).read_bytes()
    ignore(repo, "credentials")
    results = index.search("bolt", "bm25", 3)
    assert [found.place for found in results.passages] == ["a.txt:1"]
    assert "Left out 1 file that git ignores" in results.warnings[0]
    assert b"hunter" not in cache_file(repo).read_bytes()


def test_an_ignored_file_never_reaches_the_model(repo, model):
    write(repo, **{"a.txt": "The password is in the safe.", "secrets.yaml": "password: hunter2"})
    ignore(repo, "secrets.yaml")
    model.says('{"answer": null, "sentence": null}')
    done = ladder("search", repo, "What is the password?", "--answer", "--mode", "bm25", "--json")
    assert "Left out 1 file" in done.stderr and "safe" in str(model.requests)
    assert "hunter2" not in f"{model.requests} {done.stdout}"
