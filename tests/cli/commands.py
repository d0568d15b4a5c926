"""Running the command in this process."""

import shlex

from baselines_tf2.cli import main


def run(capsys, command):
    """The output of a command that must succeed."""
    status = main(shlex.split(command))
    captured = capsys.readouterr()
    assert status == 0, captured.err
    return captured.out


def refusal(capsys, command):
    """The one line with which a command must fail."""
    try:
        status = main(shlex.split(command))
    except SystemExit as stop:
        status = stop.code
    (line,) = (line for line in capsys.readouterr().err.splitlines() if not line.startswith("warning:"))
    assert status in (1, 2)
    return line
