// Draws a *subject*: a track as an edit would leave it, as `{track, edit, parts}`.

const COLORS = {
  inside: "#ffd84d",
  part: "#ff8ad8",
  outside: "#7fb2ff",
  road: "#4b5565",
  box: "#4be3a4",
  faint: "#8792a2",
  grid: "#1d242e",
};
const ROAD_BAND = 0.15; // Lower points are drawn as the road. In metres above a box's bottom.
const picturesElements = elementsOf("pictures");
const vehiclePaths = new Map(run.vehicle);

function picturesOf(track) {
  const { reach, points, crop } = parsed(picturesElements[track.index]);
  const bytes = Int8Array.from(atob(points), (letter) => letter.charCodeAt(0));
  const places = Float32Array.from(bytes, (byte, k) => (byte / 127) * reach[k % 3]);
  return { reach, places, crop };
}

// Clears a canvas, and gives it the pixels of its place on the screen.
function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

function stroke(pen, lines, color, width = 1, dashes = []) {
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const line of lines) line.forEach((at, k) => pen[k ? "lineTo" : "moveTo"](...at));
  pen.stroke();
}

// The edges of a box, and an arrow on its floor that leaves by the front.
function linesOf({ center, size, turn, front }) {
  const at = (...halves) => {
    const offset = halves.map((half, axis) => (half * size[axis]) / 2);
    return turned(offset, turn).map((value, axis) => center[axis] + value);
  };
  const corners = [[1, 1], [-1, 1], [-1, -1], [1, -1]];
  const rings = [-1, 1].map((z) => [...corners, corners[0]].map(([x, y]) => at(x, y, z)));
  const posts = corners.map(([x, y]) => [at(x, y, -1), at(x, y, 1)]);
  const tip = at(front * (1 + Math.min(0.9, size[1]) / size[0]), 0, -1);
  return [...rings, ...posts, [at(front, 1, -1), tip, at(front, -1, -1)], [tip, at(front, 0, 0)]];
}

// The points of a track and its parts by colour, all in the frame of the track's present box.
function colouredPoints({ track, edit, parts }) {
  const box = editedBox(track, edit);
  const groups = { road: [], outside: [], inside: [], part: [] };
  for (const one of [track, ...parts]) {
    const [ours, theirs] = nearestSteps(track, one);
    const own = editedBox(one, edit, track, Math.cos(ours[3] - theirs[3]) < 0);
    const signs = [own.front * box.front, own.front * box.front, 1];
    const { places } = picturesOf(one);
    for (let k = 0; k < places.length; k += 3) {
      const from = signs.map((sign, axis) => sign * (places[k + axis] - own.center[axis]));
      const isInside = turned(from, -box.turn).every((at, i) => 2 * Math.abs(at) <= box.size[i]);
      const kind = !isInside ? "outside" : one === track ? "inside" : "part";
      groups[from[2] < ROAD_BAND - box.size[2] / 2 ? "road" : kind].push(
        from.map((value, axis) => value + box.center[axis]),
      );
    }
  }
  return groups;
}

// `across` and `up` are axes of the box's frame. From the side and from behind, the points that
// lie well before or beyond the box are left out. The grid's lines are a metre apart.
function drawPoints(canvas, subject, groups, across, up) {
  const { pen, width, height } = begin(canvas);
  const box = editedBox(subject.track, subject.edit);
  const { reach } = parsed(picturesElements[subject.track.index]);
  const half = reach.map((side, k) => Math.max(side, Math.abs(box.center[k]) + box.size[k] * 0.6));
  const scale = Math.min(width / half[across], height / half[up]) / 2;
  const right = across === 1 ? -box.front * scale : scale;
  const place = (at) => [width / 2 + right * at[across], height / 2 - scale * at[up]];
  const isSmall = width < 120;
  for (let k = -Math.ceil(width / scale); k * scale < width && !isSmall; ++k) {
    const [x, y] = [width / 2 + k * scale, height / 2 + k * scale];
    stroke(pen, [[[x, 0], [x, height]], [[0, y], [width, y]]], COLORS.grid);
  }
  const depth = 3 - across - up;
  const depths = linesOf({ ...box, center: [0, 0, 0] })[0].map((corner) => corner[depth]);
  const deepest = depth === 2 ? Infinity : Math.max(...depths) + 0.3;
  const dot = isSmall ? 1 : Object.values(groups).flat().length < 1000 ? 3 : 2;
  for (const [kind, points] of Object.entries(groups)) {
    pen.fillStyle = COLORS[kind];
    for (const point of points) {
      if (Math.abs(point[depth] - box.center[depth]) > deepest) continue;
      const [x, y] = place(point);
      pen.fillRect(x - dot / 2, y - dot / 2, dot, dot);
    }
  }
  drawBoxes(pen, subject, place, isSmall ? 1 : 1.5);
}

// The edited box, over the present one in dashes.
function drawBoxes(pen, { track, edit }, place, width) {
  const placed = (box) => linesOf(box).map((line) => line.map(place));
  const isChanged = edit?.size || edit?.move || edit?.turn;
  if (isChanged) stroke(pen, placed(editedBox(track)), COLORS.faint, 1, [4, 4]);
  stroke(pen, placed(editedBox(track, edit)), edit?.isDeleted ? COLORS.faint : COLORS.box, width);
}

// Returns what the crop is of, if there is one.
function drawCrop(canvas, subject) {
  const { crop } = parsed(picturesElements[subject.track.index]);
  canvas.image = crop && new Image();
  if (!crop) return void begin(canvas);
  const { image } = canvas;
  image.onload = () => {
    if (canvas.image !== image) return;
    const { pen, width, height } = begin(canvas);
    const scale = Math.min(width / image.width, height / image.height);
    const size = [image.width * scale, image.height * scale];
    pen.translate((width - size[0]) / 2, (height - size[1]) / 2);
    pen.filter = "brightness(1.2)";
    pen.drawImage(image, 0, 0, ...size);
    pen.filter = "none";
    const row = (k, at) => [...at, 1].reduce((sum, v, i) => sum + v * crop.fromBox[4 * k + i], 0);
    const place = (at) => size.map((side, k) => (side * row(k, at)) / Math.max(row(2, at), 0.01));
    if (width >= 120) drawBoxes(pen, subject, place, 1);
  };
  image.src = `data:image/jpeg;base64,${crop.jpeg}`;
  return crop;
}

// With the other tracks of the same seconds, each at its last place within them.
function drawPath(canvas, { track, edit, parts }) {
  const { pen, width, height } = begin(canvas);
  const steps = [track, ...parts].flatMap((one) => one.path);
  const [[start, end], [left, right], [bottom, top]] = [0, 1, 2].map((k) =>
    [Math.min, Math.max].map((pick) => pick(...steps.map((step) => step[k]))),
  );
  const margin = 2 * Math.max(12, Math.min(track.nearest + 3, 30));
  const scale = Math.min(width / (right - left + margin), height / (top - bottom + margin));
  const place = ([, x, y]) => [
    width / 2 + scale * (x - (left + right) / 2),
    height / 2 - scale * (y - (bottom + top) / 2),
  ];
  const footprint = (box, [, x, y, heading]) => {
    const mapped = ([u, v]) => place([0, x + u, y + v]);
    return linesOf(box).map((line) => line.map((at) => mapped(turned(at, heading))));
  };
  for (const other of tracks) {
    if (other.sequence !== track.sequence || !other.isKept || other === track) continue;
    const step = other.path.findLast(([time]) => time <= end);
    if (!step || other.path.at(-1)[0] < start) continue;
    stroke(pen, footprint(editedBox(other), step), COLORS.road);
  }
  const vehicle = vehiclePaths.get(track.sequence);
  stroke(pen, [vehicle.map(place)], "#fff", 1, [4, 3]);
  pen.fillStyle = "#fff";
  pen.fillRect(...place(vehicle.findLast(([time]) => time <= end)).map((at) => at - 3), 6, 6);
  for (const one of [...parts, track]) {
    const box = editedBox(one, one === track ? edit : {});
    const lines = [one.path.map(place), ...footprint(box, one.path.at(-1))];
    stroke(pen, lines, one === track ? COLORS.box : COLORS.part, 1.5);
  }
}
