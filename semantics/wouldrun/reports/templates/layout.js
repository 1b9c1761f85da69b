// Where each box goes: layers by depth from top to bottom, and places that keep the edges short.

const BOX = { height: 64, gap: 18, between: 46, margin: 24 };
const mean = (numbers) => numbers.reduce((sum, each) => sum + each, 0) / (numbers.length || 1);

// `parents` has, for each box, the indices of those above it. A layer wider than `columns` takes several rows.
function laidOut(parents, width, columns) {
  const pitch = width + BOX.gap;
  const places = [];
  const leads = new Set(parents.flat());
  let y = BOX.margin;
  for (const layer of layersOf(parents)) {
    const wishes = new Map(layer.map((index) => [index, mean(parents[index].map((each) => places[each].x))]));
    layer.sort((one, other) => wishes.get(one) - wishes.get(other));
    if (layer.length <= columns) {
      const spread = [];
      for (const index of layer) spread.push(Math.max(wishes.get(index), (spread.at(-1) ?? -Infinity) + pitch));
      const drift = mean(spread) - mean([...wishes.values()]);
      layer.forEach((index, place) => (places[index] = { x: spread[place] - drift, y }));
    } else {
      // Boxes that lead somewhere go last, next to what waits for them.
      layer.sort((one, other) => leads.has(one) - leads.has(other));
      const across = Math.max(columns, Math.round(Math.sqrt(layer.length / 2)));
      const left = mean([...wishes.values()]) - ((across - 1) * pitch) / 2;
      layer.forEach((index, place) => {
        places[index] = { x: left + (place % across) * pitch, y: y + Math.floor(place / across) * (BOX.height + BOX.gap) };
      });
    }
    y = places[layer.at(-1)].y + BOX.height + BOX.between;
  }
  const least = places.reduce((left, each) => Math.min(left, each.x), Infinity);
  for (const place of places) place.x = Math.round(place.x - least + BOX.margin);
  const most = places.reduce((right, each) => Math.max(right, each.x), 0);
  return { places, boxWidth: width, width: most + width + BOX.margin, height: y - BOX.between + BOX.margin };
}

function layersOf(parents) {
  const waiting = parents.map((some) => some.length);
  const dependents = parents.map(() => []);
  parents.forEach((some, index) => some.forEach((parent) => dependents[parent].push(index)));
  const layers = [];
  let layer = parents.flatMap((some, index) => (some.length ? [] : [index]));
  while (layer.length) {
    layers.push(layer);
    layer = layer.flatMap((index) => dependents[index].filter((each) => --waiting[each] === 0));
  }
  return layers;
}

// An edge's path, and a point for its label.
function route({ places, boxWidth }, from, to) {
  const [start, end] = [places[from].y + BOX.height, places[to].y];
  const [first, last] = [places[from].x + boxWidth / 2, places[to].x + boxWidth / 2];
  const bend = (x, y, toX) => `C${x} ${y + BOX.between / 2} ${toX} ${y + BOX.between / 2} ${toX} ${y + BOX.between}`;
  const isLong = end - start > BOX.between;
  const lane = isLong ? laneBetween(places, boxWidth, start, end, first) : last;
  const rest = isLong ? `V${end - BOX.between}${bend(lane, end - BOX.between, last)}` : "";
  return { path: `M${first} ${start}${bend(first, start, lane)}${rest}`, x: (first + lane) / 2, y: start + BOX.between / 2 };
}

// A long edge runs clear of the boxes that it passes, or it would seem to join them.
function laneBetween(places, width, start, end, wish) {
  const half = BOX.gap / 2;
  if (places.length > 100) return wish + width / 2 + half; // too many to search, and their edges are faint
  const passed = places.filter(({ y }) => start < y && y < end).map(({ x }) => x);
  const lanes = [wish, ...passed.flatMap((x) => [x - half, x + width + half])];
  const clear = lanes.filter((lane) => !passed.some((x) => x - half < lane && lane < x + width + half));
  return clear.reduce((best, lane) => (Math.abs(lane - wish) < Math.abs(best - wish) ? lane : best));
}

// `edges` are { from, to, label }. Each gains its `line`.
function edgesDrawn(layout, edges) {
  const head = shape("path", { d: "M0 0L8 4L0 8z" });
  const size = { markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse" };
  const id = `head${(edgesDrawn.count = (edgesDrawn.count ?? 0) + 1)}`;
  const labels = [];
  for (const edge of edges) {
    const { path, x, y } = route(layout, edge.from, edge.to);
    edge.line = shape("path", { class: "edge", d: path, "marker-end": `url(#${id})` });
    if (edge.label) labels.push(shape("text", { class: "label", x, y }, edge.label));
  }
  const marker = shape("marker", { id, viewBox: "0 0 8 8", refX: 8, refY: 4, orient: "auto", ...size }, head);
  return [marker, edges.map((edge) => edge.line), labels].flat();
}
