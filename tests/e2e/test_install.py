"""`cmake --install`, from the build tree that holds the program."""

import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT

pytestmark = pytest.mark.heavy


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has since been moved."""
    if not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip(f"{PROGRAM} is not in a build tree")
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", PROGRAM.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_the_program_runs_an_installed_sample(prefix, tmp_path):
    changes = ["entropy={prior: pixel, alpha: 0.1}", "report=none", "preview=none", "residual=none"]
    job = prefix / "share/maxent/configs/astronomy.yaml"
    call(prefix / "bin/maxent", "run", job, "-o", "sharp.fits", *(f"--set={one}" for one in changes), cwd=tmp_path)
    assert (tmp_path / "sharp.fits").stat().st_size > 10_000


def test_the_manuals_project_builds_against_the_library(prefix, tmp_path):
    manual = (ROOT / "docs/library.md").read_text()
    for language, name in (("cmake", "CMakeLists.txt"), ("cpp", "main.cpp")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1])
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path / "build")
    before, after = map(float, re.findall(r"\d+\.?\d*", call(tmp_path / "build/sharpen")))
    assert after > 2 * before


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ba", ["batch"]),
        ("--v", ["--version"]),
        ("run --o", ["--output"]),
        ("batch job.yaml --s", ["--set", "--shard"]),
        ("run job.yaml --set entropy.al", ["entropy.alpha="]),
        ("run jo", []),
    ],
)
def test_completion(prefix, line, expected):
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _maxent "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    completion = prefix / "share/bash-completion/completions/maxent"
    assert sorted(call("bash", "-c", script, completion, prefix / "bin/maxent", *line.split()).split()) == expected
