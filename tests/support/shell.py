"""Running the command line in this process."""

import json
import shlex

from click.testing import CliRunner

from wouldrun.cli.main import wouldrun


def cli(*words, stdin=None):
    return CliRunner().invoke(wouldrun, list(map(str, words)), input=stdin, catch_exceptions=False)


def answer(*words, stdin=None):
    return json.loads(cli(*words, "--format", "json", stdin=stdin).stdout)


def pasted(command):
    """The JSON that a printed command gives."""
    program, *words = shlex.split(command)
    assert program == "wouldrun"
    return answer(*words)


def statuses_in(run):
    return {each["task_key"]: each["status"] for each in run["tasks"]}


def flat(text):
    return " ".join(text.split())
