// The list, the selected track, and the keys.

const ROW_HEIGHT = 68; // As in the style.
const STEP = 0.05; // Of a resize or a move, in metres.
const TURN_STEP = Math.PI / 60;
const MOST_STANDING_SPEED = 1;
const byId = (id) => document.getElementById(id);
const edits = new Edits();
const rows = new Map(); // Only those in view exist, by their track's index.
let selected;
let asked; // The question that the prompt shows.
let isDrawDue = false;

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

const say = (text) => (byId("message").textContent = text);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const nameOf = (track) => `${edits.of(track)?.class ?? track.name} ${track.id}`;
const current = () => edits.leaderOf(selected);

function subjectOf(track) {
  return { track, edit: edits.of(track), parts: edits.partsOf(track) };
}

// A class for its style, and words.
function stateOf({ track, edit, parts }) {
  if (edit?.isDeleted) return ["gone", "deleted"];
  if (edit?.joinedTo !== undefined) return ["gone", `joined to ${tracks[edit.joinedTo].id}`];
  if (!edit && !track.isKept) return ["rejected", "rejected, but may be real"];
  if (!edit) return track.confidence === 1 ? ["checked", "checked before"] : ["", "not checked"];
  const words = changesOf(edit).map((key) => CHANGES[key]);
  words.push(...parts.map(({ id }) => `with ${id}`));
  return ["checked", words.join(", ") || "accepted"];
}

function addRow(track) {
  const subject = subjectOf(track);
  const [style, words] = stateOf(subject);
  const percent = Math.floor(100 * track.confidence);
  const figures = `${percent}% sure, ${counted(track.boxes, "box", "boxes")}`;
  const [above, crop] = [make("canvas"), make("canvas")];
  const text = make("div", make("strong", nameOf(track)), make("span", figures), make("em", words));
  const row = make("div", above, crop, text);
  Object.assign(row, { id: `row-${track.index}`, className: `row ${style}`, role: "option" });
  Object.assign(row, { edit: subject.edit, onclick: () => select(track) });
  row.style.top = `${track.index * ROW_HEIGHT}px`;
  byId("rows").append(row);
  drawPoints(above, subject, colouredPoints(subject), 0, 1);
  drawCrop(crop, subject);
  rows.set(track.index, row);
}

function drawList() {
  const { scrollTop, clientHeight } = byId("list");
  const first = Math.floor(scrollTop / ROW_HEIGHT);
  const end = first + Math.ceil(clientHeight / ROW_HEIGHT) + 1;
  for (const [index, row] of rows) {
    if (index >= first && index < end && row.edit === edits.of(tracks[index])) continue;
    row.remove();
    rows.delete(index);
  }
  for (const track of tracks.slice(first, end)) {
    if (!rows.has(track.index)) addRow(track);
    rows.get(track.index).ariaSelected = track === selected;
  }
  byId("list").setAttribute("aria-activedescendant", `row-${selected.index}`);
}

function drawDetail(subject) {
  const { track, edit } = subject;
  const name = edit?.class ?? track.name;
  const sequence = track.sequence && ` of ${track.sequence}`;
  const isDoubtful = subject.parts.some((part) => areApart(track, part));
  const doubt = isDoubtful ? ", which is elsewhere at the same time" : "";
  byId("title").textContent = `${name} ${track.id}${sequence}: ${stateOf(subject)[1]}${doubt}`;
  byId("facts").textContent = [
    `${(edit?.size ?? track.size).map((side) => side.toFixed(2)).join(" × ")} m`,
    `${counted(track.boxes, "box", "boxes")}, ${track.filled} filled in`,
    `${track.nearest} m away at the nearest`,
    track.speed > 0 ? `up to ${track.speed} m/s` : "standing",
    `scenes ${track.first} to ${track.last}`,
  ].join(" · ");
  const groups = colouredPoints(subject);
  drawPoints(byId("above"), subject, groups, 0, 1);
  drawPoints(byId("side"), subject, groups, 0, 2);
  drawPoints(byId("behind"), subject, groups, 1, 2);
  drawPath(byId("path"), subject);
  const crop = drawCrop(byId("crop"), subject);
  byId("source").textContent = crop ? `${crop.camera}, ${crop.scene}` : "No image of it";
}

// Once for each frame of the screen, however fast the keys come.
function draw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    const checked = tracks.filter((track) => edits.of(track) || track.confidence === 1).length;
    const all = counted(tracks.length, "track", "tracks");
    const warning = edits.isStored ? " · not saved" : " · save before you reload";
    byId("progress").textContent = `${checked} of ${all} checked${edits.isSaved() ? "" : warning}`;
    drawList();
    drawDetail(preview() ?? subjectOf(current()));
  });
}

function select(track) {
  if (!track) return;
  closePrompt();
  selected = track;
  const list = byId("list");
  const top = track.index * ROW_HEIGHT;
  const least = top + 2 * ROW_HEIGHT - list.clientHeight;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, least));
  draw();
}

function go(count) {
  select(tracks[Math.max(0, Math.min(selected.index + count, tracks.length - 1))]);
}

const changing = (changes) => [[current().index, edits.changed(current(), changes)]];

function change(changes) {
  edits.add(changing(changes));
  draw();
}

const isSide = (side) => side >= run.sides[0] && side <= run.sides[1];

function resize(axis, way) {
  const size = [...(edits.of(current())?.size ?? current().size)];
  size[axis] += way * STEP;
  if (size.every(isSide)) change({ size: inMillimetres(size) });
}

function move(axis, way) {
  const moved = [...(edits.of(current())?.move ?? [0, 0, 0])];
  moved[axis] += way * STEP;
  change({ move: inMillimetres(moved).some(Boolean) ? inMillimetres(moved) : undefined });
}

function turn(way) {
  const steps = Math.round((edits.of(current())?.turn ?? 0) / TURN_STEP) + way;
  change({ turn: Number(((steps * TURN_STEP) % (2 * Math.PI)).toFixed(4)) });
}

function extend() {
  const { hasPoses, speed } = current();
  if (!hasPoses) return say("A track can be extended only in a recording with poses.");
  if (speed > MOST_STANDING_SPEED) return say("Only a track that stands still can be extended.");
  change({ extend: !edits.of(current())?.extend });
  if (edits.of(current()).extend) say("It gets a box in each scene that has points in its place.");
}

function travel(way) {
  const track = edits.travel(way);
  track ? select(track) : say(`There is nothing to ${way < 0 ? "undo" : "redo"}.`);
}

function save() {
  const link = Object.assign(make("a"), { download: "edits.json" });
  link.href = URL.createObjectURL(new Blob([edits.save()], { type: "application/json" }));
  link.click();
  say("With your newest download, run: frustum correct THIS_FOLDER --with edits.json --out NEW_FOLDER");
  draw();
}

// A question has a `text`, `choices` that the arrow keys go through, and `read(answer)`. That gives
// a step of edits or a track to go to, or throws a text that says what is wrong.
function ask(question) {
  asked = question;
  byId("question").textContent = question.text;
  byId("prompt").hidden = false;
  offer(0);
}

function offer(place) {
  asked.place = (place + asked.choices.length) % asked.choices.length;
  byId("answer").value = asked.choices[asked.place] ?? "";
  byId("answer").focus();
  byId("answer").select();
  const others = asked.choices.length > 1 ? " ↓ and ↑ offer others." : "";
  say(`Enter confirms, and Esc cancels.${others}`);
  draw();
}

// Offers the rest of a choice that starts with what was typed.
function onInput({ inputType, target }) {
  const typed = target.value.toLowerCase();
  if (asked.completes && inputType === "insertText") {
    const fitting = asked.choices.filter((choice) => choice.toLowerCase().startsWith(typed));
    const [shortest = ""] = fitting.sort((a, b) => a.length - b.length);
    const rest = shortest.slice(typed.length);
    if (rest) target.setRangeText(rest, typed.length, typed.length, "select");
  }
  draw();
}

function closePrompt() {
  if (!asked) return;
  asked = undefined;
  byId("prompt").hidden = true;
  byId("list").focus();
  say("");
  draw();
}

// The subject as the answer so far would leave it.
function preview() {
  try {
    const step = asked.read(byId("answer").value.trim());
    const [[index, edit], ...joined] = step;
    const parts = [...edits.partsOf(tracks[index]), ...joined.map(([part]) => tracks[part])];
    return { track: tracks[index], edit, parts };
  } catch {
    return undefined;
  }
}

function confirmAnswer() {
  try {
    const result = asked.read(byId("answer").value.trim());
    if (Array.isArray(result)) edits.add(result);
    select(Array.isArray(result) ? selected : result);
  } catch (fault) {
    say(fault);
  }
}

// One of the selected track's sequence comes first.
function findTrack(answer) {
  const found = tracks.filter((track) => String(track.id) === answer);
  if (found.length === 0) throw `There is no track ${answer}.`;
  return found.find((track) => track.sequence === selected.sequence) ?? found[0];
}

function askClass() {
  const own = edits.of(current())?.class ?? current().name;
  const given = tracks.map((track) => edits.of(track)?.class).filter(Boolean);
  const choices = [...new Set([own, ...run.classes, ...given])];
  const read = (answer) => {
    const lower = answer.toLowerCase();
    if (!answer || lower === "dontcare" || /[\0-\x1f]/.test(answer)) throw "That is no class.";
    const name = choices.find((known) => known.toLowerCase() === lower) ?? answer;
    return changing({ class: name === current().name ? undefined : name });
  };
  ask({ text: "Class", choices, read, completes: true });
}

function askSize() {
  const read = (answer) => {
    const hasDecimalCommas = /^[\d,]+(\s+[\d,]+){2}$/.test(answer) && !/,\s/.test(answer);
    const plain = hasDecimalCommas ? answer.replaceAll(",", ".") : answer;
    const size = plain.split(/[\s,;x×]+/).map(Number);
    if (size.length === 3 && size.every(isSide)) return changing({ size: inMillimetres(size) });
    throw `Give three numbers from ${run.sides.join(" to ")}, in metres.`;
  };
  const size = edits.of(current())?.size ?? current().size;
  const choices = [size.map((side) => side.toFixed(2)).join(" ")];
  ask({ text: "Length, width and height", choices, read });
}

function askJoin() {
  const read = (answer) => {
    const other = edits.leaderOf(findTrack(answer));
    if (other === current()) throw "That is the same track.";
    if (other.sequence !== selected.sequence) throw "That track is in another sequence.";
    return edits.joining(current(), other);
  };
  const choices = joinCandidates(current(), edits).map(({ id }) => id);
  ask({ text: "Join with track", choices, read });
}

// A part leaves its joined track, and a leader loses its parts.
function reset() {
  edits.add([selected, ...edits.partsOf(selected)].map(({ index }) => [index, null]));
  draw();
}

const andNext = (action) => () => {
  action();
  go(1);
};
const rowsInView = () => Math.max(1, Math.floor(byId("list").clientHeight / ROW_HEIGHT) - 1);

// The keys, the action, and for a button its key and its words.
const ACTIONS = [
  [["arrowdown"], () => go(1), "↓", "next"],
  [["arrowup"], () => go(-1), "↑", "previous"],
  [["pagedown"], () => go(rowsInView())],
  [["pageup"], () => go(-rowsInView())],
  [["home"], () => go(-Infinity)],
  [["end"], () => go(Infinity)],
  [["a", "enter"], andNext(() => change({})), "A", "accept"],
  [["d", "delete"], andNext(() => change({ isDeleted: true })), "D", "delete"],
  [["f"], () => change({ flip: !edits.of(current())?.flip }), "F", "flip"],
  [["c"], askClass, "C", "class"],
  [["r"], askSize, "R", "resize"],
  [["j"], askJoin, "J", "join"],
  [["e"], extend, "E", "extend"],
  [["x"], reset, "X", "reset"],
  [["u", "ctrl+z"], () => travel(-1), "U", "undo"],
  [["shift+u", "ctrl+y", "ctrl+shift+z"], () => travel(1), "⇧U", "redo"],
  [["g"], () => ask({ text: "Go to track", choices: [], read: findTrack }), "G", "go to"],
  [["s", "ctrl+s"], save, "S", "save"],
  [["l"], () => resize(0, 1), "L", "longer"],
  [["shift+l"], () => resize(0, -1), "⇧L", "shorter"],
  [["w"], () => resize(1, 1), "W", "wider"],
  [["shift+w"], () => resize(1, -1), "⇧W", "narrower"],
  [["h"], () => resize(2, 1), "H", "taller"],
  [["shift+h"], () => resize(2, -1), "⇧H", "lower"],
  [["t"], () => turn(1), "T", "turn left"],
  [["shift+t"], () => turn(-1), "⇧T", "turn right"],
  [["shift+arrowleft"], () => move(0, -1), "⇧←", "move"],
  [["shift+arrowright"], () => move(0, 1), "⇧→", ""],
  [["shift+arrowup"], () => move(1, 1), "⇧↑", ""],
  [["shift+arrowdown"], () => move(1, -1), "⇧↓", ""],
  [["shift+pageup"], () => move(2, 1), "⇧PgUp", "raise"],
  [["shift+pagedown"], () => move(2, -1), "⇧PgDn", "sink"],
];

const PROMPT_ACTIONS = [
  [["enter"], confirmAnswer],
  [["escape"], closePrompt],
  [["arrowdown"], () => offer(asked.place + 1)],
  [["arrowup"], () => offer(asked.place - 1)],
];

function onKey(event) {
  const held = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.shiftKey ? "shift+" : ""}`;
  const key = held + event.key.toLowerCase();
  const action = (asked ? PROMPT_ACTIONS : ACTIONS).find(([keys]) => keys.includes(key))?.[1];
  if (!action || event.altKey || event.isComposing) return;
  if (key === "enter" && event.target.matches("a, button")) return;
  event.preventDefault();
  say("");
  action();
}

function start() {
  byId("rows").style.height = `${tracks.length * ROW_HEIGHT}px`;
  for (const [, action, key, words] of ACTIONS.filter((one) => one[2])) {
    const button = make("button", make("kbd", key), words);
    button.onclick = () => {
      closePrompt();
      byId("list").focus();
      action();
    };
    byId("keys").append(button);
  }
  addEventListener("keydown", onKey);
  addEventListener("resize", draw);
  byId("list").addEventListener("scroll", () => requestAnimationFrame(drawList));
  byId("answer").addEventListener("input", onInput);
  byId("prompt").addEventListener("submit", (event) => event.preventDefault());
  // Another tab has the same results open.
  addEventListener("storage", () => {
    edits.load();
    draw();
  });
  addEventListener("beforeunload", (event) => {
    if (!edits.isStored && !edits.isSaved()) event.preventDefault();
  });
  byId("list").focus();
  select(tracks[edits.steps[edits.done - 1]?.[0][0] ?? 0]);
}

byId("name").textContent = run.name;
if (tracks.length > 0) start();
