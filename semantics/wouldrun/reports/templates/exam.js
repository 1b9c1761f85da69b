// One question at a time against the clock, and then all of them with their answers.

const questions = [...document.querySelectorAll(".question")];
const chosenIn = (question) => question.querySelector(":checked")?.value;
let current, deadline, clock, isOver;

function draw(picture) {
  const boxes = JSON.parse(picture.dataset.boxes);
  const layout = laidOut(boxes.map((box) => box.edges.map(([from]) => from)), 180, 3);
  const edges = boxes.flatMap((box, to) => box.edges.map(([from, label]) => ({ from, to, label })));
  const drawn = boxes.map(({ key, about }, index) => {
    const { x, y } = layout.places[index];
    return [
      shape("rect", { x, y, width: layout.boxWidth, height: BOX.height, rx: 8 }),
      shape("text", { x: x + layout.boxWidth / 2, y: y + (about ? 27 : 38) }, key),
      shape("text", { class: "about", x: x + layout.boxWidth / 2, y: y + 49 }, about),
    ];
  });
  filled(picture, { viewBox: `0 0 ${layout.width} ${layout.height}` }, [edgesDrawn(layout, edges), drawn]);
  picture.style.maxWidth = `${layout.width * 0.8}px`;
}

function show(index) {
  current = Math.min(Math.max(index, 0), questions.length - 1);
  questions.forEach((question, each) => (question.hidden = each !== current));
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === questions.length - 1;
  questions[current].querySelector("h2").focus();
  remember();
}

// A reload, or a phone that drops the tab, keeps the answers and the clock. Without storage the exam still works.
const THIS_EXAM = `wouldrun exam ${document.body.dataset.seconds} ${questions.map((each) => each.querySelector("fieldset").textContent)}`;

function remember() {
  try {
    sessionStorage.setItem("wouldrun exam", JSON.stringify({ exam: THIS_EXAM, chosen: questions.map(chosenIn), current, deadline, isOver }));
  } catch {}
}

function remembered() {
  try {
    const earlier = JSON.parse(sessionStorage.getItem("wouldrun exam"));
    return earlier?.exam === THIS_EXAM ? earlier : undefined;
  } catch {}
}

function count() {
  delete byId("finish").dataset.warned;
  remember();
  byId("answered").textContent = `${questions.filter(chosenIn).length} of ${questions.length} answered`;
}

function tick() {
  const left = Math.max(Math.ceil((deadline - Date.now()) / 1000), 0);
  byId("timer").textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  if (!left) finish("Time is up. ");
}

function setOver(value) {
  isOver = value;
  document.body.classList.toggle("finished", isOver);
  for (const each of document.querySelectorAll(".review, #result")) each.hidden = !isOver;
  for (const each of document.querySelectorAll("input")) each.disabled = isOver;
  byId("moves").hidden = isOver;
}

function finish(lead = "") {
  clearInterval(clock);
  setOver(true);
  remember();
  const topics = new Map();
  let total = 0;
  for (const question of questions) {
    const isRight = chosenIn(question) === question.dataset.key;
    const [right, asked] = topics.get(question.dataset.topic) ?? [0, 0];
    topics.set(question.dataset.topic, [right + isRight, asked + 1]);
    total += isRight;
    question.hidden = false;
    question.querySelector(".mark").textContent = isRight ? "(right)" : chosenIn(question) ? "(wrong)" : "(not answered)";
  }
  byId("topics").replaceChildren();
  for (const [topic, [right, asked]] of [...topics].sort()) {
    const row = byId("topics").insertRow();
    row.insertCell().textContent = topic;
    row.insertCell().textContent = `${right} of ${asked}`;
  }
  byId("score").textContent = `${lead}Score: ${total} of ${questions.length}`;
  byId("score").focus();
}

function askToFinish() {
  const open = questions.length - questions.filter(chosenIn).length;
  if (!open || byId("finish").dataset.warned) return finish();
  byId("finish").dataset.warned = "true";
  byId("answered").textContent = `${open} not answered. Finish again to hand it in.`;
}

function start(earlier) {
  setOver(false);
  questions.forEach((question, index) => {
    for (const each of question.querySelectorAll("input")) each.checked = each.value === earlier?.chosen[index];
  });
  for (const each of document.querySelectorAll(".mark")) each.textContent = "";
  deadline = earlier?.deadline ?? Date.now() + 1000 * document.body.dataset.seconds;
  clock = setInterval(tick, 250);
  count();
  show(earlier?.current ?? 0);
  if (earlier?.isOver) finish();
  else tick();
}

byId("previous").onclick = () => show(current - 1);
byId("next").onclick = () => show(current + 1);
byId("finish").onclick = askToFinish;
byId("again").onclick = () => start();
document.addEventListener("change", count);
document.addEventListener("keydown", (event) => {
  if (isOver || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const choice = questions[current].querySelectorAll("input")[["a", "b", "c", "d"].indexOf(key)];
  if (choice) {
    choice.click();
    choice.focus();
  } else if (key === "n" || key === "p") show(current + (key === "n" ? 1 : -1));
  else if (key === "f") askToFinish();
});
document.querySelectorAll("svg").forEach(draw);
start(remembered());
