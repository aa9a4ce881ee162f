import errno
import json
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from gpuaccel import rqa
from support import DATA, words_of

EXAMPLES = 'aria-label="A recurrence plot for each group"'


def test_a_plot_has_i_across_and_j_up(tmp_path):
    ax = Figure().add_subplot()
    assert rqa.plot([0, 5, 9], [5, 7, 7, 0], eps=1, ax=ax, file=tmp_path / "plot.png") is ax
    (image,) = ax.images
    assert image.get_array().tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0], [1, 0, 0]]
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 2.5), (-0.5, 3.5))
    assert imread(tmp_path / "plot.png").min() == 0


def test_a_long_series_is_reduced_and_its_thin_diagonal_still_shows(tmp_path):
    ax = rqa.plot(np.arange(30_000), eps=0.5, pixels=100, file=tmp_path / "plot.png")
    shades = ax.images[0].norm(ax.images[0].get_array())
    np.testing.assert_allclose(shades, np.eye(100))


def test_analyze_draws_each_view(study, cli):
    path, picture = study.data / study.names[0], study.root / "plot.png"
    assert json.loads(cli("analyze", path, "--plot", picture, "--json").stdout)["RR_x"] > 0
    thirds = np.array_split(imread(picture)[..., 0], 3, axis=1)
    assert all((third < 0.1).mean() > 0.02 for third in thirds)
    assert "expected a .png" in cli("analyze", path, "--plot", path, status=2).stderr
    assert "No such file" in cli("analyze", path, "--plot", study.out / "a.png", status=1).stderr


def test_the_report_plots_only_recordings_that_are_as_they_were_swept(cli, tmp_path):
    root = shutil.copytree(DATA / "format-2", tmp_path / "moved")

    def examples():
        cli("report", root / "out")
        page = (root / "out" / "report.html").read_text("utf-8")
        return page.partition(EXAMPLES)[2].partition("</svg>")[0].count("<image")

    assert examples() == 2
    (root / "data" / "b" / "s2q3.csv").write_text("x,y\n" + "1,2\n3,4\n" * 9)
    assert examples() == 1
    (root / "out" / ".sources.json").unlink()
    assert examples() == 0
    assert "Plots need the recordings" in (root / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_suggested_sweep_runs_and_fits_the_data(study, cli, monkeypatch, scale):
    for seed, name in enumerate(study.names):
        angles = np.arange(600) * (2 * np.pi / 41.3) + seed
        gaze = np.column_stack([np.sin(angles), np.cos(angles)])
        gaze += np.random.default_rng(seed).normal(0, 0.1, gaze.shape)
        np.savetxt(study.data / name, gaze * scale, delimiter=",", header="x,y", comments="")
    (study.data / "notes.txt").write_text("no gaze here")
    found = json.loads(cli("suggest", study.data, "--json").stdout)
    assert found["recordings"] == 5
    assert 5 <= found["estimates"]["tau"]["quartiles"][1] <= 12  # up to a quarter of the period
    low, high, _ = map(float, found["eps"].split(":"))
    assert low < 2 * found["thresholds"]["x"][0] < 2 * found["thresholds"]["2d"][1] <= 2 * high
    assert 0.05 * scale < high < 2 * scale

    shown = cli("suggest", study.data)
    assert "notes.txt: left out" in shown.stderr
    (study.data / "notes.txt").unlink()
    monkeypatch.chdir(study.root)
    assert "out of scale" not in cli(*words_of(shown.stdout.splitlines()[-1])[2:]).stderr


def test_nothing_to_suggest_from(study, cli, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no recording" in cli("suggest", tmp_path / "empty", status=1).stderr
    for name in study.names:
        study.write(name, 0, samples=5)
    assert "too short, or constant" in cli("suggest", study.data, status=1).stderr


def test_a_plot_that_cannot_be_written_is_named(study, cli, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", full_disk)
    result = cli("analyze", study.data / study.names[0], "--plot", study.root / "a.png", status=1)
    assert "a.png: " in result.stderr
