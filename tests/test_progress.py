import contextlib
import threading
from functools import partialmethod

import pytest

import dices_lib as dl
from dices_lib import progress, reports
from dices_lib.cli import main
from dices_lib.reports import page

STUDY = dl.simulate(items=20, groups={"A": 4, "B": 4})


@pytest.fixture
def impatient(monkeypatch):
    """Bars are on, and show at once. Returns an event that is set when one does."""
    shown, display = threading.Event(), progress._Bar.display
    monkeypatch.setattr(progress, "QUIET_SECONDS", 1e-3)
    monkeypatch.setattr(progress._Bar, "display", lambda *a, **k: (display(*a, **k), shown.set()))
    switched_on = partialmethod(progress._Bar.__init__, disable=False, mininterval=0)
    monkeypatch.setattr(progress._Bar, "__init__", switched_on)
    return shown


def test_a_long_run_shows_its_progress(impatient, capsys):
    dl.interval(STUDY, "alpha")
    assert "Resampling" in capsys.readouterr().err


@pytest.mark.parametrize("at_command_line", [False, True])
def test_a_report_shows_a_clock_during_a_step_with_no_bar(
    impatient, monkeypatch, capsys, tmp_path, at_command_line
):
    def slow_page(*_, **__):
        capsys.readouterr()
        for _ in range(2):
            impatient.clear()
            assert impatient.wait(30)
        return ""

    monkeypatch.setattr(page, "render", slow_page)
    STUDY.votes.to_csv(tmp_path / "votes.csv", index=False)
    if at_command_line:
        assert main(["report", f"{tmp_path}/votes.csv", "-o", f"{tmp_path}/page.html"]) == 0
    else:
        reports.write_ratings_report(STUDY, tmp_path / "page.html")
    printed = capsys.readouterr().err
    assert "Working: 00:" in printed
    # The clock is wiped before anything else is said.
    assert "Working" not in printed.rpartition("\r")[2]


def test_the_clock_stops_after_an_error():
    def clocks():
        return [thread for thread in threading.enumerate() if "tick" in thread.name]

    with contextlib.suppress(ZeroDivisionError), progress.never_silent(), progress.never_silent():
        running = clocks()
        raise ZeroDivisionError
    assert (len(running), clocks()) == (1, [])
