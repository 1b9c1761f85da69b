// Which part of the graph is in sight. This is no part of the state: it follows the screen and the reader's hand.

const LEGIBLE = 0.85;
const view = byId("view");
const camera = { x: 0, y: 0, zoom: 1 };
const onScreen = ({ x, y }) => ({ x: camera.x + x * camera.zoom, y: camera.y + y * camera.zoom });
const middle = () => ({ x: view.clientWidth / 2, y: view.clientHeight / 2 });

// Puts a point of the graph at a point of the screen. Some of the graph always stays in sight.
function hold(point, at, zoom = camera.zoom) {
  camera.zoom = Math.min(Math.max(zoom, 0.05), 2);
  const within = (offset, size, room) => Math.min(Math.max(offset, 60 - size * camera.zoom), room - 60);
  camera.x = within(at.x - point.x * camera.zoom, graph.layout.width, view.clientWidth);
  camera.y = within(at.y - point.y * camera.zoom, graph.layout.height, view.clientHeight);
  byId("canvas").style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.zoom})`;
}

const onGraph = ({ x, y }) => ({ x: (x - camera.x) / camera.zoom, y: (y - camera.y) / camera.zoom });
const zoomAt = (at, factor) => hold(onGraph(at), at, camera.zoom * factor);

function isInSight(box) {
  const { x, y } = onScreen(box);
  const [across, down] = [graph.layout.boxWidth, BOX.height].map((size) => (size * camera.zoom) / 2);
  return across <= x && x <= view.clientWidth - across && down <= y && y <= view.clientHeight - down;
}

function reveal(box) {
  if (!isInSight(box) || camera.zoom < 0.6) hold(box, middle(), Math.max(camera.zoom, LEGIBLE));
}

// If it `mustBeLegible`, a graph that is too large is shown from its first task that stands out instead.
function fit(mustBeLegible) {
  const { width, height } = graph.layout;
  const whole = Math.min(view.clientWidth / width, view.clientHeight / height, 1.1);
  if (!mustBeLegible || whole >= (view.clientWidth < 600 ? LEGIBLE : 0.65)) return hold({ x: width / 2, y: height / 2 }, middle(), whole);
  const chosen = graph.boxes.filter((box) => box.node.dataset.choice);
  const first = (chosen[0] ? chosen : graph.boxes).reduce((top, box) => (box.y < top.y ? box : top));
  const x = width * LEGIBLE > view.clientWidth ? first.x : width / 2;
  hold({ x, y: first.y }, { x: middle().x, y: BOX.height }, LEGIBLE);
}

const pointers = new Map();
let dragged = 0;

function pointOf({ clientX, clientY }) {
  const { left, top } = view.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

function grip() {
  const [one, other = one] = pointers.values();
  return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2, span: Math.hypot(one.x - other.x, one.y - other.y) || 1 };
}

view.addEventListener("pointerdown", (event) => {
  if (!pointers.size) dragged = 0;
  if (event.button === 0) pointers.set(event.pointerId, pointOf(event));
});
addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, pointOf(event));
  const after = grip();
  dragged += Math.hypot(after.x - before.x, after.y - before.y);
  hold(onGraph(before), after, (camera.zoom * after.span) / before.span);
});
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, (event) => pointers.delete(event.pointerId));
// The end of a drag is no click.
view.addEventListener("click", (event) => event.detail && dragged > 8 && event.stopPropagation(), true);
view.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) zoomAt(pointOf(event), Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 150));
  else hold(onGraph({ x: event.deltaX, y: event.deltaY }), { x: 0, y: 0 });
}, { passive: false });
