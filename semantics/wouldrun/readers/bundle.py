"""Bundle resolution: includes, the target, variables and presets."""

import glob
import os
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from wouldrun.model.errors import ReadError, suggestion
from wouldrun.model.job import SUBSTITUTION, Job, Note, Source
from wouldrun.model.source import Map, Node, Position, Seq, Text, dig, flag, place, position_of, texts_in
from wouldrun.model.values import parse_value
from wouldrun.readers.document import WAY_ROUND, parse
from wouldrun.readers.files import read_text
from wouldrun.readers.job import read_job
from wouldrun.readers.merging import merge, merge_entries, merged_duplicates
from wouldrun.readers.tree import too_deep, tree_of
from wouldrun.readers.variables import Variables

ROOT_NAMES = ("databricks.yml", "databricks.yaml")
_DEVELOPMENT_CONCURRENCY = "4"


def root_file(folder: str) -> str | None:
    paths = (os.path.normpath(os.path.join(folder, name)) for name in ROOT_NAMES)
    return next((path for path in paths if os.path.isfile(path)), None)


class Bundle:
    """A root file merged with what it includes, before a target is chosen."""

    def __init__(self, root: Map, file: str, texts: Mapping[str, str]) -> None:
        self.file = file
        self.texts = dict(texts)
        self._folder = os.path.dirname(file)
        self._config: Node = root
        # `bundle validate -o json` keeps the include list, but has already merged those files.
        if dig(root, "bundle", "target") is None and not file.endswith(".json"):
            for path in self._included(root):
                self.texts[path] = read_text(path)
                self._config = merge(self._config, _mapping(parse(self.texts[path], path), "an included file"))
        both = merge(dig(self._config, "environments"), dig(self._config, "targets"))
        self.targets: Mapping[str, Node] = _mapping(both, "targets") or {}

    def _included(self, root: Map) -> Iterator[str]:
        seen = {os.path.realpath(self.file)}
        for pattern in texts_in(root.get("include")):
            if "\0" in pattern:
                raise ReadError("an include pattern may not hold a NUL character", position_of(pattern))
            matches = sorted(glob.glob(pattern, root_dir=self._folder or None, include_hidden=True))
            if not matches and not glob.has_magic(pattern):
                raise ReadError(f"the included file '{pattern}' does not exist", position_of(pattern))
            for match in matches:
                path = os.path.normpath(os.path.join(self._folder, match))
                if os.path.realpath(path) not in seen and not os.path.isdir(path):
                    seen.add(os.path.realpath(path))
                    yield path

    def default_target(self) -> str | None:
        defaults = [str(name) for name, target in self.targets.items() if flag(dig(target, "default"))]
        if len(defaults) > 1:
            problem = f"several targets are the default: {', '.join(defaults)}. Choose one with -t."
            raise ReadError(problem, Position(self.file))
        return str(next(iter(self.targets))) if len(self.targets) == 1 else next(iter(defaults), None)

    def variable_names(self) -> list[str]:
        """Those declared and, as a resources file read alone declares none, those used."""
        used = (path for text in texts_in(self._config) for path in SUBSTITUTION.findall(text))
        names = [path.replace("[", ".").split(".")[1] for path in used if path.startswith("var.")]
        return list(dict.fromkeys([*map(str, _mapping(dig(self._config, "variables"), "variables") or ()), *names]))

    def resolve(self, target: str | None, variables: Mapping[str, Node]) -> Source:
        if target is not None and self.targets and target not in self.targets:
            problem = f"there is no target '{target}'. {suggestion(target, self.targets)}"
            raise ReadError(problem, Position(self.file))
        target = target or self.default_target()
        chosen = _mapping(self.targets.get(target or ""), f"target '{target}'")
        try:
            base, override, presets = self._substituted(target, chosen, variables)
        except RecursionError:
            raise too_deep(Position(self.file)) from None
        concurrency = dig(presets, "jobs_max_concurrent_runs")
        if concurrency is None and dig(chosen, "mode") == "development":
            concurrency = place(Text(_DEVELOPMENT_CONCURRENCY), self.file)
        resources = _mapping(merge(base, override), "resources")
        definitions = _mapping(dig(resources, "jobs"), "resources.jobs") or Map()
        ids = {f"${{resources.jobs.{key}.id}}": str(key) for key in definitions}
        notes = tuple(self._notes(target, bool(definitions)))
        jobs: dict[str, Job] = {}
        for key, settings in definitions.items():
            if isinstance(settings, Map):
                settings = merge_entries(settings)
                if settings.get("max_concurrent_runs") is None:
                    settings["max_concurrent_runs"] = concurrency
            assert isinstance(key, Text)
            job = read_job(key, settings, ids, drop_repeated_edges=True)
            duplicates = [fault for side in (base, override) for fault in merged_duplicates(dig(side, "jobs", key))]
            jobs[job.key] = replace(job, faults=(*job.faults, *duplicates), notes=notes)
        return Source(file=self.file, jobs=jobs, target=target, resources=resources, texts=self.texts)

    def _substituted(self, target: str | None, chosen: Node, given: Mapping[str, Node]) -> list[Node]:
        presets = merge(dig(self._config, "presets"), dig(chosen, "presets"))
        parts = [dig(self._config, "resources"), dig(chosen, "resources"), presets]
        if self.texts and not any("${" in text for text in self.texts.values()):
            return parts
        name = dig(self._config, "bundle", "target") if target is None else place(Text(target), self.file)
        bundle = {"name": dig(self._config, "bundle", "name"), "target": name, "environment": name}
        variables = Variables(self._values(target, chosen, given), bundle)
        return [variables.substitute(part) for part in parts]

    def _values(self, target: str | None, chosen: Node, given: Mapping[str, Node]) -> dict[str, Node]:
        """Each variable's value, weakest source first."""
        declared = _mapping(dig(self._config, "variables"), "variables") or Map()
        values = {name: _declared_value(entry, is_complex=False) for name, entry in declared.items()}
        complex_names = {name for name, entry in declared.items() if dig(entry, "type") == "complex"}
        for name, entry in (_mapping(dig(chosen, "variables"), "a target's variables") or {}).items():
            value = _declared_value(entry, is_complex=name in complex_names)
            if value is not None or dig(entry, "lookup") is not None:
                values[name] = value
        overrides = os.path.join(self._folder, ".databricks", "bundle", target or "", "variable-overrides.json")
        if target and os.path.isfile(overrides):
            values |= _mapping(parse(read_text(overrides), overrides), "variable overrides") or {}
        prefix = "BUNDLE_VAR_"
        for name, text in os.environ.items():
            if name.startswith(prefix):
                values[name.removeprefix(prefix)] = place(Text(text), f"${name}")
        for name, value in given.items():
            structured = isinstance(value, Text) and name in complex_names
            values[name] = tree_of(parse_value(str(value)), "--var") if structured else value
        return values

    def _notes(self, target: str | None, has_jobs: bool) -> Iterator[Note]:
        in_python = dig(self._config, "python") or dig(self._config, "experimental", "python")
        if in_python and not has_jobs:
            raise ReadError(f"jobs defined in Python are not read yet. {WAY_ROUND}", position_of(in_python))
        if in_python and dig(self._config, "bundle", "target") is None:
            yield Note("BUNDLE-2", f"The bundle's Python code is not read, and may change this job. {WAY_ROUND}")
        if target is None and self.targets:
            choose = f"Choose one with -t: {', '.join(self.targets)}."
            if not has_jobs:
                raise ReadError(
                    f"no target is the default, and no job is defined outside them. {choose}", Position(self.file)
                )
            yield Note("BUNDLE-1", f"No target is the default, so this is the base definition. {choose}")


def _declared_value(entry: Node, *, is_complex: bool) -> Node:
    if not isinstance(entry, Map):
        return entry
    if not entry.keys() <= {"default", "description", "lookup", "type", "value"}:
        return entry if is_complex or "default" not in entry else entry["default"]
    return entry.get("default") if entry.get("value") is None else entry["value"]


def _mapping(node: Node, what: str) -> Map | None:
    if isinstance(node, Text | Seq):
        raise ReadError(f"{what} must be a mapping", position_of(node))
    return node
