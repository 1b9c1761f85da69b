"""Every field's name, type and place, held against the API's own table (VALID-12, VALID-13)."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

from msgspec.structs import replace

from wouldrun.model.errors import Fault, nearest
from wouldrun.model.fields import RETRY_FIELDS, enum_values, fields_of
from wouldrun.model.job import Form, Job, is_unknown
from wouldrun.model.source import Map, Node, Respelt, Seq, Text, flag, key_position, position_of, shown, whole_number

_JOB, _TASK, _ONE_TASK_JOB = "JobSettings", "Task", "a job with one task"
# Real fields that the table lacks: those of a bundle, a request, a response, or an earlier API.
_ALSO = {
    _JOB: "permissions lifecycle access_control_list run_name idempotency_token job_id id url modified_status "
    "created_time creator_user_name run_as_user_name effective_budget_policy_id effective_usage_policy_id has_more "
    f"next_page_token trigger_state {' '.join(RETRY_FIELDS)}",
    "TriggerSettings": "table",
    "TaskEmailNotifications": "no_alert_for_canceled_runs alert_on_last_attempt",
    "JobEmailNotifications": "no_alert_for_canceled_runs",
}
_INVENTED = {
    _JOB: {"timeout": "timeout_seconds", "notifications": "email_notifications", "cron": "schedule"},
    _TASK: {
        **dict.fromkeys(
            ("precedes", "wait_for", "depends", "dependencies", "after", "needs", "upstream"), "depends_on"
        ),
        **dict.fromkeys(("retries", "retry", "retry_count", "max_retry", "max_attempts"), "max_retries"),
        **dict.fromkeys(("trigger_rule", "run_when"), "run_if"),
        "timeout": "timeout_seconds",
        "enabled": "disabled",
    },
    "TaskDependency": {"run_if": "run_if"},
}
# What a sketch may write in short.
_SHORTHANDS = frozenset(
    {"depends_on", "inputs", "default", "base_parameters", "job_parameters", "named_parameters", "parameters"}
)
_COMPARED = frozenset(
    {"left", "right", "default", "base_parameters", "job_parameters", "named_parameters", "parameters"}
)
# dbx and Terraform each have words of their own here.
_OWN_WORDS = frozenset({"new_cluster", "libraries"})
_OF_A_FORM = {Form.SKETCH: ("takes",), Form.DBX: ("existing_cluster_name", "job_name")}
_PLACEHOLDER = re.compile(r"\$\(?\w|\{\{|#\{|^\w[\w-]*://|^__\w+__$|^<.+>$")
_SHAPES = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}
_CUTOFF = 0.84


def field_faults(job: Job) -> list[Fault]:
    if job.form is Form.TERRAFORM_JSON:  # the provider has already held it against the same table
        return []
    walk = _Walk(job.form)
    walk.record(job.settings, _ONE_TASK_JOB if job.settings.get("tasks") is None and job.tasks else _JOB, None, None)
    return walk.faults


@cache
def _fields(record: str) -> Mapping[str, str]:
    if record == _ONE_TASK_JOB:
        return {**_fields(_TASK), **_fields(_JOB)}
    return dict.fromkeys(_ALSO.get(record, "").split(), "any") | dict(fields_of(record))


class _Walk:
    def __init__(self, form: Form) -> None:
        self._form = form
        self.faults: list[Fault] = []

    def record(self, node: Map, record: str, outer: str | None, key: str | None) -> None:
        fields = _fields(record)
        if record == _TASK and isinstance(named := node.get("task_key"), Text):
            key = str(named)
        for name, value in node.items():
            kind = fields.get(name)
            if (kind == "str" and type(value) is Text) or value is None:
                continue
            if kind is None:
                if name not in _OF_A_FORM.get(self._form, ()):
                    self._stranger(node, name, record, outer, key)
            elif name not in _OWN_WORDS or self._form not in (Form.DBX, Form.TERRAFORM_CODE):
                self._value(value, kind, name, record, key)

    def _value(self, node: Node, kind: str, name: str, record: str, key: str | None) -> None:
        if node is None or kind == "any":
            return
        if isinstance(node, Text):
            if kind == "int" and node.isdecimal():
                return
            fits = self._scalar_fits(node, kind, name, key) or is_unknown(node) or self._is_placeholder(node)
        elif isinstance(node, Seq) or kind[0] == "{":
            fits = kind[0] == ("[" if isinstance(node, Seq) else "{")
            for item in (node.values() if isinstance(node, Map) else node) if fits else ():
                self._value(item, kind[1:-1], name, record, key)
        elif fits := bool(fields_of(kind)):
            self.record(node, kind, record, key)
        if not fits and not (self._form is Form.SKETCH and (name in _SHORTHANDS or name.startswith("on_"))):
            is_entry = _fields(record)[name] != kind
            shape = _SHAPES.get(kind) or ("a list" if kind[0] == "[" else "text" if enum_values(kind) else "a mapping")
            message = f"{'each entry of ' * is_entry}{name} must be {shape}, but is {shown(node)}"
            self.faults.append(
                Fault("invalid-value", position_of(node), key, message, _type_fix(name, kind, shape), rule="VALID-12")
            )

    def _is_placeholder(self, node: Text) -> bool:
        """A job file may go through envsubst or dbx on its way. A bundle goes to the CLI as it is."""
        return self._form not in (Form.BUNDLE, Form.RESOURCES) and bool(_PLACEHOLDER.search(node))

    def _scalar_fits(self, node: Text, kind: str, name: str, key: str | None) -> bool:
        if kind == "str" and isinstance(node, Respelt):
            message = f"{node.written} has no quotes, so the CLI reads it as a number and deploys '{node}'"
            fix, severity = f'Write "{node.written}".', None if name in _COMPARED else "info"
            self.faults.append(
                Fault("unquoted-number", position_of(node), key, message, fix, rule="BUNDLE-3", severity=severity)
            )
        if values := enum_values(kind):
            is_listed = node in values or (name == "git_provider" and node.lower() in map(str.lower, values))
            if node and not is_listed and not is_unknown(node):
                near = nearest(node, values, _CUTOFF)
                message = f"'{node[:80]}' is not a value that wouldrun knows for {name}"
                fix = f"Use '{near}'." if near else f"Unless it is new to the API, use one of: {', '.join(values)}."
                self.faults.append(
                    Fault(
                        "misspelt-field" if near else "unknown-field",
                        position_of(node),
                        key,
                        message,
                        fix,
                        rule="VALID-13",
                    )
                )
            return True
        if kind == "int":
            return whole_number(node) is not None
        return flag(node) is not None if kind == "bool" else kind in ("str", "float")

    def _stranger(self, node: Map, name: str, record: str, outer: str | None, key: str | None) -> None:
        position, (meant, fix) = key_position(node, name), _meant(str(name), record, outer)
        is_empty = not (node[name] or isinstance(node[name], Text))  # and so asks for nothing
        if meant and (meant not in node or meant == name or record == _TASK):
            message = f"'{name}' is not a field that the platform has here, so it has no effect"
            fault = Fault("misspelt-field", position, key, message, fix, rule="VALID-13")
            self.faults.append(replace(fault, severity="info") if is_empty else replace(fault, meant=meant))
        elif not is_empty and not name.endswith("_task") and self._form is not Form.DBX:
            message = f"'{name}' is not a field that wouldrun knows here"
            fix = "Remove it, unless it is new to the API."
            self.faults.append(Fault("unknown-field", position, key, message, fix, rule="VALID-13"))


def _type_fix(name: str, kind: str, shape: str) -> str:
    if name == "job_id":
        return "Give the job's number or, in a bundle, ${resources.jobs.KEY.id}."
    if name == "depends_on":
        return "Write each dependency as {task_key: NAME}, in a list."
    return (
        "Write it as a list. A bundle variable needs `type: complex` to hold one."
        if kind[0] == "["
        else f"Make it {shape}."
    )


@lru_cache(maxsize=1024)
def _meant(name: str, record: str, outer: str | None) -> tuple[str | None, str]:
    """The field that was meant, if one is near or the name belongs one level up or down, and the fix."""
    fields = _fields(record)
    if meant := _INVENTED.get(record, {}).get(name) or nearest(name, fields, _CUTOFF):
        return meant, f"Use '{meant}'{' on the task that waits' * (name in ('precedes', 'run_if'))}."
    if name in ("name", "description", "id", "type", "source"):  # too common to say where they belong
        return None, ""
    if outer and name in fields_of(outer):
        return name, "Move it out by one level."
    if homes := list(_homes(name, fields)):
        return name, f"Move it under {' or '.join(homes[:3])}."
    return None, ""


def _homes(name: str, fields: Mapping[str, str]) -> Iterator[str]:
    return (field for field, kind in fields.items() if name in fields_of(kind.strip("[]")))
