"""What the playground asks of wouldrun. Each answer is that of a command, or of a public function."""

import json
from pathlib import Path

import yaml
from click.testing import CliRunner

import wouldrun

# PyYAML has no compiled build for the browser.
yaml.CBaseLoader, yaml.CSafeLoader = yaml.BaseLoader, yaml.SafeLoader

from wouldrun.cli.main import wouldrun as program  # noqa: E402

MOST_TABLES, MOST_ROWS = 5, 256


def command(*words: str) -> str:
    result = CliRunner().invoke(program, words)
    if not result.stdout:
        raise wouldrun.Error(result.stderr.removeprefix("error: ").strip())
    return result.stdout


def about(text: str) -> dict[str, object]:
    # A .dag file may hold YAML or JSON too, and the name is only for the commands that the page prints.
    file = Path("job.yml" if "task_key" in text or "resources" in text else "job.dag")
    file.write_text(text, "utf-8")
    answer: dict[str, object] = {"findings": []}
    try:
        answer["findings"] = json.loads(command("check", file.name, "--format", "json"))["findings"]
        answer["page"] = command("report", file.name, "-o", "-")
        jobs = list(wouldrun.load_all(file).values())[:MOST_TABLES]
        answer["table"] = "".join(map(table_of, jobs))
    except wouldrun.Error as error:
        answer["error"] = str(error)
    return answer


def table_of(job: wouldrun.Job) -> str:
    try:
        return wouldrun.table(job, limit=MOST_ROWS)._repr_html_()
    except wouldrun.Error:
        return ""  # its findings say why


def answer(request: str) -> str:
    asked = json.loads(request)
    if "seed" in asked:
        return json.dumps({"quiz": command("quiz", "--seed", str(asked["seed"]), "--format", "html")})
    return json.dumps(about(asked["text"]))
