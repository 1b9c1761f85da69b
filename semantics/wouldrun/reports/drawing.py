"""Where each task of a job goes on the page: layers by depth, and places that keep the edges short."""

from msgspec import Struct

from wouldrun.model.graph import Graph

BOX_HEIGHT = 58
_MARGIN, _SPACE = 24, 20
_CHARACTER, _NARROWEST, _WIDEST = 8, 172, 280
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


class _Flow(Struct, frozen=True):
    """Places are worked out along the flow and across it. A deep, narrow job fits a screen best going down."""

    down: bool
    length: int  # of a box, along the flow
    breadth: int
    gap: int  # between layers

    def point(self, along: int, across: int) -> tuple[int, int]:
        return (across, along) if self.down else (along, across)


_Place = tuple[int, int]


def draw(graph: Graph, *, narrow: bool = False) -> Drawing:
    layers = _layers(graph)
    width = min(max(_NARROWEST, *(len(key) * _CHARACTER + 28 for key in graph.tasks)), _WIDEST)
    down = narrow or len(layers) > 5 >= max(map(len, layers))
    flow = _Flow(True, BOX_HEIGHT, width, 44 if narrow else 30) if down else _Flow(False, width, BOX_HEIGHT, 72)
    places = _places(graph, layers, flow)
    boxes = {key: Box(*flow.point(*place), width) for key, place in places.items()}
    lines = {
        key: [_line(flow, places[edge.task_key], places[key], edge.outcome, places) for edge in task.depends_on]
        for key, task in graph.tasks.items()
    }
    right, bottom = (max(getattr(box, axis) for box in boxes.values()) for axis in "xy")
    return Drawing(right + width + _MARGIN, bottom + BOX_HEIGHT + _MARGIN, boxes, lines)


def _layers(graph: Graph) -> list[list[str]]:
    depth: dict[str, int] = {}
    layers: list[list[str]] = []
    for task in graph.order:
        depth[task.key] = max((depth[parent] + 1 for parent in graph.parents[task.key]), default=0)
        layers += [[]] if depth[task.key] == len(layers) else []
        layers[depth[task.key]].append(task.key)
    return layers


def _places(graph: Graph, layers: list[list[str]], flow: _Flow) -> dict[str, _Place]:
    places: dict[str, _Place] = {}
    along, pitch = _MARGIN, flow.breadth + _SPACE
    for layer in layers:
        wishes = {key: _mean([places[parent][1] for parent in graph.parents[key]]) for key in layer}
        if len(layer) <= _TALLEST:
            ordered = sorted(layer, key=wishes.__getitem__)
            spread = _spread([wishes[key] for key in ordered], pitch)
            places |= {key: (along, across) for key, across in zip(ordered, spread, strict=True)}
        else:
            # Tasks that lead somewhere go last, next to what waits for them.
            ordered = sorted(layer, key=lambda key: (bool(graph.dependents[key]), wishes[key]))
            rows = max(_TALLEST, round((len(layer) * flow.length / pitch / 1.6) ** 0.5))
            for index, key in enumerate(ordered):
                places[key] = (along + index // rows * (flow.length + _SPACE), index % rows * pitch)
        along = places[ordered[-1]][0] + flow.length + flow.gap
    edge = min(across for _, across in places.values()) - _MARGIN
    return {key: (along, across - edge) for key, (along, across) in places.items()}


def _mean(numbers: list[int]) -> int:
    return sum(numbers) // len(numbers) if numbers else 0


def _spread(wishes: list[int], pitch: int) -> list[int]:
    spread: list[int] = []
    for wish in wishes:
        spread.append(max(wish, spread[-1] + pitch) if spread else wish)
    drift = _mean(spread) - _mean(wishes)
    return [across - drift for across in spread]


def _line(flow: _Flow, source: _Place, target: _Place, outcome: str | None, places: dict[str, _Place]) -> Line:
    def at(along: int, across: int) -> str:
        return "{} {}".format(*flow.point(along, across))

    start, end, half = source[0] + flow.length, target[0], flow.gap // 2
    first, last = source[1] + flow.breadth // 2, target[1] + flow.breadth // 2
    if end - start <= flow.gap:
        path = f"M{at(start, first)}C{at(start + half, first)} {at(end - half, last)} {at(end, last)}"
        return Line(path, outcome, *flow.point(start + half, (first + last) // 2))
    lane = _lane(flow, start, end, first, places)
    path = (
        f"M{at(start, first)}C{at(start + half, first)} {at(start + half, lane)} {at(start + flow.gap, lane)}"
        f"L{at(end - flow.gap, lane)}C{at(end - half, lane)} {at(end - half, last)} {at(end, last)}"
    )
    return Line(path, outcome, *flow.point(start + half, (first + lane) // 2))


def _lane(flow: _Flow, start: int, end: int, wish: int, places: dict[str, _Place]) -> int:
    """Where a long edge runs, clear of the boxes that it passes, or it would seem to join them."""
    half = _SPACE // 2
    if len(places) > 100:  # too many to search, and their edges are drawn faint
        return wish + flow.breadth // 2 + half
    passed = {across for along, across in places.values() if start < along < end}
    lanes = [wish, *(side for across in sorted(passed) for side in (across - half, across + flow.breadth + half))]
    clear = (
        lane for lane in lanes if not any(across - half < lane < across + flow.breadth + half for across in passed)
    )
    return min(clear, key=lambda lane: abs(lane - wish))
