"""YAML and JSON text to a tree with positions."""

import json
import re
from typing import Any

from wouldrun.model import limits
from wouldrun.model.errors import ReadError
from wouldrun.model.source import LINE_SHIFT, UNQUOTED, Map, Node, Position, Seq, Text
from wouldrun.readers.tree import NO_BREAK_SPACE, UNQUOTED_REFERENCE, Builder, too_deep, too_many_nodes

WAY_ROUND = "Give wouldrun the output of `databricks bundle validate -o json` or `databricks jobs get`."

_NOT_READ = {
    (".tf", ".tf.json", ".hcl"): "Terraform is not read yet. Deploy it and use the output of `databricks jobs get`.",
    (".py", ".ipynb"): f"jobs defined in Python are not read yet. {WAY_ROUND}",
}
_MANY_EVENTS = 500_000
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_JSON_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_JSON_TOKEN = re.compile(rf"{_JSON_STRING}|[\[\]{{}}\n]|[^\s,:\[\]{{}}]+")
_YAML_WORDS = dict.fromkeys(("", "~", "null", "Null", "NULL")) | {
    spelling: word for word in ("true", "false") for spelling in (word.title(), word.upper())
}


def parse(text: str, file: str) -> Node:
    name = file.lower()
    for endings, problem in _NOT_READ.items():
        if name.endswith(endings):
            raise ReadError(problem, Position(file))
    is_json = name.endswith(".json") or (not name.endswith((".yml", ".yaml")) and _JSON_START.match(text))
    try:
        return _parse_json(text, file) if is_json else _parse_yaml(text, file)
    except ReadError as error:
        if text.lstrip().startswith("```"):
            raise ReadError("it starts with a Markdown code fence. Remove the ``` lines.", error.position) from None
        if re.search(r"^[ \t]*\{%", text, re.MULTILINE) or name.endswith((".j2", ".jinja", ".jinja2", ".tmpl")):
            problem = f"unrendered Jinja templates are not read yet. Render it first. {WAY_ROUND}"
            raise ReadError(problem, error.position) from None
        raise


def _parse_json(text: str, file: str) -> Node:
    if len(text) > limits.NODES:
        # Counted first, since loading so many nodes would take gigabytes.
        bare = re.sub(_JSON_STRING, "", text)
        if sum(map(bare.count, ",:[{")) - bare.count("[]") - bare.count("{}") >= limits.NODES:
            raise too_many_nodes(Position(file))
    try:
        json.loads(text, parse_int=len, object_pairs_hook=len)
    except json.JSONDecodeError as error:
        raise ReadError(_json_problem(error), Position(file, error.lineno, error.colno)) from None
    except RecursionError:
        raise too_deep(Position(file)) from None
    # The library has judged the syntax but gives no positions, so the tokens are walked for those.
    builder = Builder(file)
    line, line_start = 1 << LINE_SHIFT, -1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        first = token[0]
        if first == "\n":
            line, line_start = line + (1 << LINE_SHIFT), match.start()
        elif first in "]}":
            builder.close()
        elif token == "null":
            builder.add(None)
        else:
            mark = line | (match.start() - line_start) << 1
            if first in "[{":
                builder.open(Seq() if first == "[" else Map(), mark)
                continue
            if first == '"':
                scalar = Text(json.loads(token) if "\\" in token else token[1:-1])
            else:
                scalar, mark = Text(token), mark | UNQUOTED
            scalar.file, scalar.mark = file, mark
            builder.add(scalar)
    return builder.documents[0]


def _json_problem(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and after.startswith(("}", "]")):
        return "invalid JSON: the last item may not have a comma after it"
    if after.startswith(("//", "/*", "#")):
        return "invalid JSON: it may not have comments"
    return f"invalid JSON: {error.msg}" if error.doc.strip() else "is empty"


def _parse_yaml(text: str, file: str) -> Node:
    import yaml

    try:
        documents = [document for document in _yaml_documents(text, file) if document is not None]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        assert mark is not None
        line = "".join(text.split("\n")[mark.line : mark.line + 1])
        problem = " ".join(filter(None, (error.problem, error.context)))
        if "nesting depth" in problem:  # the scanner reads ahead, and can meet its own limit first
            raise too_deep(Position(file, mark.line + 1, mark.column + 1)) from None
        if re.search(r"[:-]\s+\{\{", line):
            problem = UNQUOTED_REFERENCE
        elif "\t" in line[: mark.column + 1]:
            problem = "it must be indented with spaces, and this line has a tab"
        elif pasted := re.search(r"(?m)(?:^[ -]*|\w:)\xa0", text):
            where = Position(
                file, text.count("\n", 0, pasted.end()) + 1, pasted.end() - text.rfind("\n", 0, pasted.end()) - 1
            )
            raise ReadError(NO_BREAK_SPACE, where) from None
        raise ReadError(f"invalid YAML: {problem}", Position(file, mark.line + 1, mark.column + 1)) from None
    except yaml.reader.ReaderError as error:
        line_number = text.encode().count(b"\n", 0, error.position) + 1
        raise ReadError(f"invalid YAML: {error.reason}", Position(file, line_number, 1)) from None
    if len(documents) > 1:
        where = Position(file, documents[1].mark >> LINE_SHIFT, 1)
        raise ReadError("holds several YAML documents. Put each in a file of its own.", where)
    return documents[0] if documents else None


def _yaml_documents(text: str, file: str) -> list[Node]:
    """Walks the parser's events: scalars stay as typed, and deep input cannot overflow the C stack."""
    import yaml

    builder = Builder(file)
    anchors: dict[str, tuple[Node, int, int]] = {}
    open_anchors: list[str | None] = []
    event: Any
    for number, event in enumerate(iter(yaml.CBaseLoader(text).get_event, None)):
        # The library counts events ten times faster than they are walked. A list or mapping is two of them.
        if number == _MANY_EVENTS and yaml.CBaseLoader(text).raw_parse() > limits.NODES:
            raise too_many_nodes(Position(file))
        kind = type(event)
        if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = builder.close()
            if anchor := open_anchors.pop():
                anchors[anchor] = closed
            continue
        start = event.start_mark
        mark = (start.line + 1) << LINE_SHIFT | (start.column + 1) << 1
        if kind is yaml.ScalarEvent:
            value = event.value
            if event.implicit[0]:
                value, mark = _YAML_WORDS.get(value, value), mark | UNQUOTED
            scalar = None
            if value is not None:
                scalar = Text(value)
                scalar.file, scalar.mark = file, mark
            builder.add(scalar)
            if event.anchor:
                anchors[event.anchor] = (scalar, 1, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            builder.open(Map() if kind is yaml.MappingStartEvent else Seq(), mark)
            open_anchors.append(event.anchor)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                where = Position(file, start.line + 1, start.column + 1)
                raise ReadError(f"invalid YAML: *{event.anchor} names no anchor that ends above it", where)
            builder.add(*anchors[event.anchor])
    return builder.documents
