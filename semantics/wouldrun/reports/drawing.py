"""Where each task of a job goes on the page: columns by depth, and rows that keep the edges short."""

from msgspec import Struct

from wouldrun.rules.graph import Graph

BOX_HEIGHT = 62
_ROW, _GAP, _MARGIN = 80, 72, 24
_CHARACTER, _NARROWEST, _WIDEST = 8, 168, 300
# A wider fan than this is set as a block of several columns, or the page would be one long strip.
_TALLEST = 14


class Box(Struct, frozen=True):
    x: int
    y: int
    width: int


class Line(Struct, frozen=True):
    path: str
    label: str | None
    label_x: int
    label_y: int


class Drawing(Struct, frozen=True):
    width: int
    height: int
    boxes: dict[str, Box]
    lines: dict[str, list[Line]]  # for each task, one for each of its dependencies


def draw(graph: Graph) -> Drawing:
    boxes: dict[str, Box] = {}
    x = _MARGIN
    for layer in _layers(graph):
        width = min(max(_NARROWEST, *(len(key) * _CHARACTER + 28 for key in layer)), _WIDEST)
        wishes = {key: _wish(graph, key, boxes) for key in layer}
        ordered = sorted(layer, key=wishes.__getitem__)
        if len(layer) <= _TALLEST:
            boxes |= _column(ordered, wishes, x, width)
            x += width + _GAP
            continue
        rows = max(_TALLEST, round((len(layer) * width / _ROW / 1.6) ** 0.5))
        for index, key in enumerate(ordered):
            boxes[key] = Box(x + index // rows * (width + _MARGIN), index % rows * _ROW, width)
        x = boxes[ordered[-1]].x + width + _GAP
    top = min(box.y for box in boxes.values()) - _MARGIN
    boxes = {key: Box(box.x, box.y - top, box.width) for key, box in boxes.items()}
    lines = {
        key: [_line(boxes[edge.task_key], boxes[key], edge.outcome) for edge in task.depends_on]
        for key, task in graph.tasks.items()
    }
    return Drawing(x - _GAP + _MARGIN, max(box.y for box in boxes.values()) + _ROW + _MARGIN, boxes, lines)


def _layers(graph: Graph) -> list[list[str]]:
    depth: dict[str, int] = {}
    layers: list[list[str]] = []
    for task in graph.order:
        depth[task.key] = max((depth[parent] + 1 for parent in graph.parents[task.key]), default=0)
        layers += [[]] if depth[task.key] == len(layers) else []
        layers[depth[task.key]].append(task.key)
    return layers


def _wish(graph: Graph, key: str, boxes: dict[str, Box]) -> float:
    heights = [boxes[parent].y for parent in graph.parents[key]]
    return sum(heights) / len(heights) if heights else 0


def _column(ordered: list[str], wishes: dict[str, float], x: int, width: int) -> dict[str, Box]:
    heights: list[float] = []
    for key in ordered:
        heights.append(max(wishes[key], heights[-1] + _ROW) if heights else wishes[key])
    lift = (sum(heights) - sum(wishes.values())) / len(ordered)
    return {key: Box(x, round(y - lift), width) for key, y in zip(ordered, heights, strict=True)}


def _line(source: Box, target: Box, outcome: str | None) -> Line:
    x1, y1, x2, y2 = source.x + source.width, source.y + BOX_HEIGHT // 2, target.x, target.y + BOX_HEIGHT // 2
    bend = _GAP // 2
    if x2 - x1 <= _GAP:
        path = f"M{x1} {y1}C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}"
        return Line(path, outcome, x1 + bend, (y1 + y2) // 2 + 4)
    # A long edge runs just below its target's row, so that it does not seem to join the boxes that it passes.
    lane = y2 + _ROW // 2
    path = (
        f"M{x1} {y1}C{x1 + bend} {y1} {x1 + bend} {lane} {x1 + _GAP} {lane}H{x2 - _GAP}"
        f"C{x2 - bend} {lane} {x2 - bend} {y2} {x2} {y2}"
    )
    return Line(path, outcome, x1 + bend, (y1 + lane) // 2 + 4)
