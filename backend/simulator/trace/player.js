// Plays the frames that page.cpp wrote. Time is continuous, and counts the cycles of all stages: at a whole time the
// PEs show that cycle, and in between the values travel along their links.
"use strict";

const LINE_HEIGHT = 17;
const TOKEN_HEIGHT = 20;
const LONGEST_QUEUE = 210;
const TRACK_SPREAD = 1.5;  // A token is thicker than its link, so neighbours need more room.
const STEP_SPEED = 2.5;  // Cycles a second.
const LEAST_SCALE = 0.6;  // A larger array scrolls rather than shrinks, so that its text stays readable.

const { stages, outputs } = JSON.parse(byId("run").textContent);
const cycles = stages.flatMap((stage) => stage.frames.map((frame, cycle) => ({ stage, cycle })));

let time = 0;
let goal = 0;
let playing = false;
let shown = null;  // The time and the selection for which the PEs and the panels were last drawn.

// ---- Values outside the PEs

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = '14px "Times New Roman", serif';
const tagWidth = (caption) =>
  runsOfLabel(caption).reduce((sum, { level, text }) => sum + ruler.measureText(text).width * (level ? 0.75 : 1), 12);
const unit = (vector) => vector.map((coordinate) => coordinate / Math.hypot(...vector));
/** The distance from the middle of a box to its side, in that direction. */
const reach = ([width, height], [x, y]) => 0.5 / Math.max(Math.abs(x) / width, Math.abs(y) / height);

/** The way out of a PE that a port's words take: in line with their link if no PE is there, or else by a free side. */
function doorOf(stage, port, pe, side) {
  const isClear = (direction) => !stage.positions.has(String(along(pe.position, direction, 1)));
  const link = stage.links[port.link];
  if (link && isClear(link.direction.map((step) => side * step))) {
    const outward = unit(link.step.map((coordinate) => side * coordinate));
    return { outward, track: along([0, 0], link.track, stage.isLinear ? 1 : TRACK_SPREAD), places: 3 };
  }
  if (stage.isLinear) return { outward: [0, side], track: [0, 0], places: 2 };
  const middle = along(stage.middle, pe.centre, -1);
  const inwardness = ({ step }) => step[0] * middle[0] + step[1] * middle[1];
  const [free] = stage.sides.filter(({ direction }) => isClear(direction)).sort((a, b) => inwardness(a) - inwardness(b));
  return { outward: unit(free?.step ?? [side, side]), track: [0, 0], places: 1 };
}

/** The words that cross the edge stand in a queue at each door, a place for each cycle that they are away from it. */
function queueTokens(stage) {
  const queues = new Map();
  stage.frames.forEach((frame, at) => {
    for (const [side, crossings, ports] of [[-1, frame.feeds, stage.feeds], [1, frame.drains, stage.drains]]) {
      for (const { port, pe, element } of crossings) {
        const { signal, output } = ports[port];
        const { caption, value } = contentOf(stage, at, pe, signal);
        const key = `${pe} ${side} ${signal}`;
        if (!queues.has(key)) queues.set(key, { pe, side, ...doorOf(stage, ports[port], stage.pes[pe], side), words: [] });
        const stored = value ? `${element} = ${brief(caption)}` : element;
        queues.get(key).words.push({ at, signal, caption: output === null ? caption : stored });
      }
    }
  });
  const doors = new Map();
  for (const queue of queues.values()) {
    const key = `${queue.pe} ${queue.outward.map((coordinate) => Math.round(9 * coordinate))}`;
    doors.set(key, [...(doors.get(key) ?? []), queue]);
  }
  return [...doors.values()].flatMap((door) => {
    // Queues at one door stand abreast if they run level, and else one behind the other: there results come first.
    let behind = 0;
    return door.sort((a, b) => b.side - a.side).flatMap(({ pe, side, outward, track, places, words }) => {
      const width = words.reduce((widest, { caption }) => Math.max(widest, tagWidth(caption)), 0);
      const pitch = 2 * reach([width, TOKEN_HEIGHT], outward) + 3;
      const isShared = door.length > 1 && Math.abs(outward[1]) > 0.1;
      const fitting = Math.max(1, Math.floor(LONGEST_QUEUE / pitch));
      const length = side > 0 ? 1 : Math.min(places, fitting, isShared ? Math.max(1, 4 - door.length) : places);
      const first = reach(stage.peSize, outward) + pitch / 2 + 5 + behind;
      if (isShared) behind += length * pitch;
      const origin = along(stage.pes[pe].centre, track, isShared ? 0 : 1);
      const distance = (away) => (away < 1 ? away * first : first + (away - 1) * pitch);
      // An input is in its PE in the cycle of its feed, and a result is at the door in the cycle of its drain.
      const placeAt = (at) => (cycle) => along(origin, outward, distance(side * (cycle - at) + (side > 0 ? 1 : 0)));
      return words.map(({ at, signal, caption }) => ({
        signal, caption, isResult: side > 0, place: placeAt(at),
        from: side < 0 ? at - length - 0.2 : at - 0.3, to: side < 0 ? at : at + 0.3,
      }));
    });
  });
}

/** The values on the links between PEs. */
function linkTokens(stage) {
  return stage.frames.flatMap((frame, at) => stage.pes.flatMap(({ centre }, pe) => stage.signals.flatMap((_, signal) => {
    const content = contentOf(stage, at, pe, signal);
    const link = stage.links[content?.link];
    if (!link || !moves(link) || link.delay === 0) return [];
    const origin = along(centre, link.track, stage.isLinear ? 1 : TRACK_SPREAD);
    const place = (cycle) => along(origin, link.step, (cycle - at) / link.delay);
    return { signal, caption: brief(content.caption), from: at - link.delay, to: at, place };
  })));
}

// ---- The array

function shape(parent, tag, attributes) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

function drawCaption(layer, [x, y], colour, caption) {
  writeSvg(shape(layer, "text", { x, y, fill: colour }), runsOfLabel(caption));
}

function drawToken(stage, token, cycle) {
  const [x, y] = token.place(cycle);
  const { colour, ground } = stage.signals[token.signal];
  const [width, height] = [tagWidth(token.caption), TOKEN_HEIGHT];
  const layer = token.isResult ? stage.results : stage.outside;
  shape(layer, "rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 10, fill: ground, stroke: colour });
  drawCaption(layer, [x, y], colour, token.caption);
}

/** A cell for each stage of a pipelined PE, which is filled while it works on a point. */
function drawPipeline(stage, pipeline, [x, y]) {
  const width = Math.min(12, (stage.peSize[0] - 16) / pipeline.length);
  pipeline.forEach((elements, at) => shape(stage.inside, "rect", {
    x: x + width * (at - pipeline.length / 2), y: y - 4, width, height: 8, class: elements ? "pipe full" : "pipe",
  }));
}

/** Its operators, and below them a line for each variable. */
function drawPe(stage, cycle, pe) {
  const { centre, element, symbol } = stage.pes[pe];
  const { busy, pipeline } = stage.frames[cycle].pes[pe];
  element.classList.toggle("busy", busy);
  element.classList.toggle("selected", pe === stage.selected);
  const placeOf = (line) => along(centre, [0, LINE_HEIGHT], line - (stage.lines.length + Math.sign(pipeline.length)) / 2);
  drawPipeline(stage, pipeline, placeOf(stage.lines.length + 1));
  const [x, y] = placeOf(0);
  shape(stage.inside, "text", { x, y, class: "symbol", fill: busy ? "#22272e" : "#b4bbc4" }).textContent = symbol;
  stage.lines.forEach((signals, line) => {
    const signal = signals.findLast((candidate) => contentOf(stage, cycle, pe, candidate));
    if (signal === undefined) return;
    drawCaption(stage.inside, placeOf(line + 1), stage.signals[signal].colour, contentOf(stage, cycle, pe, signal).caption);
  });
  const arrivals = stage.signals.map((_, signal) => contentOf(stage, cycle, pe, signal)?.link);
  stage.links.forEach((_, link) =>
    byId(`s${stage.number}-link-${link}-${pe}`)?.classList.toggle("carrying", arrivals.includes(link)));
}

/** Makes room for the values outside the array, and lets the PEs be clicked. */
function prepare(stage, number) {
  const svg = byId("pictures").children[number];
  const positions = new Set(stage.pes.map((pe) => String(pe.position)));
  const middle = stage.pes.reduce((sum, { centre }) => along(sum, centre, 1 / stage.pes.length), [0, 0]);
  Object.assign(stage, { number, svg, positions, middle, selected: null });
  // Tokens pass over the links and under the PEs, but nothing hides a result.
  stage.outside = shape(svg, "g", { class: "values tokens" });
  svg.querySelector(".pe").before(stage.outside);
  stage.inside = shape(svg, "g", { class: "values" });
  stage.results = shape(svg, "g", { class: "values results" });
  stage.tokens = [...linkTokens(stage), ...queueTokens(stage)];

  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  const include = ([x, y], [width, height]) => {
    [left, right] = [Math.min(left, x - width / 2 - 4), Math.max(right, x + width / 2 + 4)];
    [top, bottom] = [Math.min(top, y - height / 2 - 4), Math.max(bottom, y + height / 2 + 4)];
  };
  for (const { centre } of stage.pes) include(centre, stage.peSize);
  for (const { from, to, place, caption } of stage.tokens)
    for (const cycle of [Math.max(from, 0), to]) include(place(cycle), [tagWidth(caption), TOKEN_HEIGHT]);
  svg.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
  Object.assign(svg.style, { minWidth: `${LEAST_SCALE * (right - left)}px`, minHeight: `${LEAST_SCALE * (bottom - top)}px` });

  stage.pes.forEach((pe, index) => {
    pe.element = byId(`s${number}-pe-${index}`);
    pe.element.addEventListener("click", () => {
      stage.selected = stage.selected === index ? null : index;
      draw();
    });
  });
}

// ---- Time

function drawCycle(now) {
  const { stage, cycle } = cycles[now];
  for (const other of stages) other.svg.style.display = other === stage ? "" : "none";
  stage.inside.replaceChildren();
  stage.pes.forEach((_, pe) => drawPe(stage, cycle, pe));
  drawWork(stage, cycle);
  drawRegisters(stage, cycle);
  drawOutputs(outputs, now);

  const busy = stage.frames[cycle].pes.filter((pe) => pe.busy).length;
  const where = `${stages.length > 1 ? `stage ${stage.name}, ` : ""}cycle ${cycle} of 0…${stage.frames.length - 1}`;
  byId("status").value = `${where}, ${busy} of ${stage.pes.length} PEs busy`;
  byId("slider").value = now;
}

function draw() {
  const now = Math.floor(time);
  const { stage, cycle } = cycles[now];
  if (shown !== `${now} ${stage.selected}`) drawCycle(now);
  shown = `${now} ${stage.selected}`;
  const exact = cycle + (time % 1);
  stage.outside.replaceChildren();
  stage.results.replaceChildren();
  for (const token of stage.tokens) if (token.from < exact && exact < token.to) drawToken(stage, token, exact);
  byId("play").textContent = playing ? "Pause" : "Play";
}

let lastTick = null;

function tick() {
  const now = performance.now();
  const stride = ((now - (lastTick ?? now)) / 1000) * (playing ? Number(byId("speed").value) : STEP_SPEED);
  time = goal > time ? Math.min(goal, time + stride) : Math.max(goal, time - stride);
  if (time === goal) playing = false;
  draw();
  lastTick = time === goal ? null : now;
  if (lastTick !== null) requestAnimationFrame(tick);
}

function glideTo(cycle) {
  goal = Math.max(0, Math.min(cycles.length - 1, cycle));
  if (lastTick === null) tick();
}

function jumpTo(cycle) {
  playing = false;
  time = goal = Math.max(0, Math.min(cycles.length - 1, cycle));
  draw();
}

function step(by) {
  jumpTo(playing ? Math.floor(time) : goal);
  glideTo(goal + by);
}

function playOrPause() {
  if (playing) return jumpTo(Math.floor(time));
  if (time === cycles.length - 1) time = 0;
  playing = true;
  glideTo(cycles.length - 1);
}

function start() {
  stages.forEach(prepare);
  const isWide = ({ svg }) => svg.viewBox.baseVal.width > 2.2 * svg.viewBox.baseVal.height;
  document.querySelector("main").classList.toggle("wide", stages.every(isWide));
  prepareOutputs(outputs, cycles);
  byId("slider").max = cycles.length - 1;
  byId("slider").addEventListener("input", (event) => jumpTo(Number(event.target.value)));
  byId("back").addEventListener("click", () => step(-1));
  byId("forward").addEventListener("click", () => step(1));
  byId("play").addEventListener("click", playOrPause);
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), " ": playOrPause };
  document.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === " " && event.target.matches("button, select")) return;
    event.preventDefault();
    keys[event.key]();
  });
  jumpTo(Number(location.hash.match(/^#(\d+)$/)?.[1] ?? 0));
}

if (cycles.length > 0) start();
else byId("status").value = "no array has work to do at these sizes";
