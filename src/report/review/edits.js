// The tracks, and a person's edits to them. An edit has some keys of CHANGES and perhaps
// `isDeleted`, or else only `joinedTo`. A track whose edit is empty is accepted as it is.

const elementsOf = (kind) => document.querySelectorAll(`script.${kind}`);
const parsed = (element) => JSON.parse(element.textContent);
const run = parsed(elementsOf("run")[0]);
const tracks = [...elementsOf("track")].map((element, index) => ({ ...parsed(element), index }));

const CHANGES = {
  extend: "extended",
  size: "resized",
  move: "moved",
  turn: "turned",
  flip: "flipped",
  class: "renamed",
};
const changesOf = (edit) => Object.keys(CHANGES).filter((key) => edit?.[key]);
const inMillimetres = (values) => values.map((value) => Math.round(value * 1000) / 1000 + 0);

// The edits, as steps that can be undone. The browser keeps them under the results' stamp.
class Edits {
  key = `frustum-review-${run.version}-${run.stamp}`;
  steps = []; // Each is a list of a track's index and its new edit, or null for none.
  done = 0; // The other steps were undone.
  saved = "[]"; // The entries of the last file.
  isStored = true;

  constructor() {
    this.load();
  }

  load() {
    try {
      const { steps, done, saved } = JSON.parse(localStorage.getItem(this.key)) ?? this;
      Object.assign(this, { steps, done, saved });
      this.replay();
    } catch {
      Object.assign(this, { steps: [], done: 0 });
      this.replay();
    }
  }

  replay() {
    this.edits = new Map(this.steps.slice(0, this.done).flat());
    this.joined = tracks.filter((track) => this.leaderOf(track) !== track);
  }

  store() {
    this.replay();
    try {
      const { steps, done, saved } = this;
      localStorage.setItem(this.key, JSON.stringify({ steps, done, saved }));
      this.isStored = true;
    } catch {
      this.isStored = false;
    }
  }

  add(step) {
    this.steps.splice(this.done++, Infinity, step);
    this.store();
  }

  // Undoes a step, or with 1 redoes one. Returns the track that it was about.
  travel(way) {
    const step = this.steps[way < 0 ? this.done - 1 : this.done];
    if (!step) return undefined;
    this.done += way;
    this.store();
    return tracks[step[0][0]];
  }

  of(track) {
    return this.edits.get(track.index) ?? undefined;
  }

  leaderOf(track) {
    return tracks[this.of(track)?.joinedTo] ?? track;
  }

  partsOf(leader) {
    return this.joined.filter((part) => this.leaderOf(part) === leader);
  }

  // The track's edit with these changes, which bring a deleted track back.
  changed(track, changes) {
    return { ...this.of(track), isDeleted: undefined, ...changes };
  }

  // The step that makes two tracks one. The one that a person has shaped gives its id, class, size
  // and front to the other. Failing that, a kept one does, and then the longer.
  joining(a, b) {
    const rank = (track) => (changesOf(this.of(track)).length > 0 ? 2 : 0) + track.isKept;
    const [leader, part] = (rank(a) - rank(b) || a.boxes - b.boxes) >= 0 ? [a, b] : [b, a];
    const parts = [part, ...this.partsOf(part)];
    const joined = parts.map(({ index }) => [index, { joinedTo: leader.index }]);
    return [[leader.index, this.changed(leader, {})], ...joined];
  }

  // As the edits file lists them. The joins come first, so that the rest applies to all the parts.
  entries() {
    const named = ({ id, sequence }) => (sequence ? { track: id, sequence } : { track: id });
    const joins = [];
    const others = [];
    for (const track of tracks.filter((one) => this.of(one))) {
      const edit = this.of(track);
      const changes = changesOf(edit).map((key) => [key, edit[key]]);
      const leader = this.leaderOf(track);
      if (leader !== track) joins.push({ ...named(leader), join: track.id });
      else if (edit.isDeleted) others.push({ ...named(track), delete: true });
      else if (changes.length > 0) others.push({ ...named(track), ...Object.fromEntries(changes) });
      else if (this.partsOf(track).length === 0) others.push({ ...named(track), keep: true });
    }
    return [...joins, ...others];
  }

  isSaved() {
    return this.saved === JSON.stringify(this.entries());
  }

  // Returns the text of the edits file, which then counts as saved.
  save() {
    const entries = this.entries();
    this.saved = JSON.stringify(entries);
    this.store();
    const lines = entries.map((entry) => `\n${JSON.stringify(entry)}`);
    return `{"version":${run.version},"stamp":"${run.stamp}","edits":[${lines}\n]}\n`;
  }
}

// The box that `frustum correct` will give a track, in the frame of its present box. A part of a
// joined track gets its leader's edit, and `isBackwards` if the two faced opposite ways.
function editedBox(track, edit = {}, leader = track, isBackwards = false) {
  const size = edit.size ?? leader.size;
  const center = size.map((side, axis) => {
    const move = (edit.move?.[axis] ?? 0) * (isBackwards && axis < 2 ? -1 : 1);
    return (track.anchor[axis] * (track.size[axis] - side)) / 2 + move;
  });
  return { center, size, turn: edit.turn ?? 0, front: Boolean(edit.flip) === isBackwards ? 1 : -1 };
}

function turned([x, y, z], angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [cos * x - sin * y, sin * x + cos * y, z];
}

// The steps of two tracks' paths that are nearest in time. A step is a time, x, y and a heading.
function nearestSteps(a, b) {
  const apart = ([ours, theirs]) => Math.abs(ours[0] - theirs[0]);
  const pairs = a.path.flatMap((ours) => b.path.map((theirs) => [ours, theirs]));
  return pairs.reduce((best, pair) => (apart(pair) < apart(best) ? pair : best));
}

// Whether two tracks are in different places at one time, and so cannot be one object.
function areApart(a, b) {
  const isAtOnce = a.path[0][0] <= b.path.at(-1)[0] && b.path[0][0] <= a.path.at(-1)[0];
  const [ours, theirs] = nearestSteps(a, b);
  const ahead = Math.max(a.speed, b.speed) * Math.abs(ours[0] - theirs[0]);
  const metres = Math.hypot(ours[1] - theirs[1], ours[2] - theirs[2]);
  return isAtOnce && metres > (a.size[0] + b.size[0]) / 2 + ahead;
}

// The tracks that may be the same object, the likeliest first.
function joinCandidates(track, edits) {
  const costOf = (other) => {
    const [ours, theirs] = nearestSteps(track, other);
    const seconds = Math.abs(ours[0] - theirs[0]);
    const metres = Math.hypot(ours[1] - theirs[1], ours[2] - theirs[2]);
    const reach = (seconds * Math.min(track.speed, other.speed)) / 2;
    return Math.max(metres - reach, 0) + seconds / 4 + (other.name === track.name ? 0 : 1);
  };
  const isNear = ({ path }) =>
    path[0][0] < track.path.at(-1)[0] + 60 && path.at(-1)[0] > track.path[0][0] - 60;
  return tracks
    .filter((other) => other !== track && other.sequence === track.sequence && isNear(other))
    .filter((other) => edits.leaderOf(other) === other && !edits.of(other)?.isDeleted)
    .filter((other) => !areApart(track, other))
    .map((other) => [costOf(other), other])
    .sort(([a], [b]) => a - b)
    .slice(0, 10)
    .map(([, other]) => other);
}
