// What stands beside the array: the equations, the outputs as they fill, and the work of all PEs or the registers of one.
"use strict";

const MOST_CELLS = 400;  // A larger output is only counted.
const WIDEST_ROW = 12;  // Of a vector.

const byId = (id) => document.getElementById(id);
const append = (parent, tag, className = "") =>
  Object.assign(parent.appendChild(document.createElement(tag)), { className });
const along = (point, step, times) => point.map((coordinate, axis) => coordinate + times * step[axis]);
const moves = (link) => link.direction.some((step) => step !== 0);

/** What a signal holds, or null. */
function contentOf(stage, cycle, pe, signal) {
  const entry = stage.frames[cycle].pes[pe].signals[signal];
  if (!entry) return null;
  const [caption, name, value, formula, link, equation] = entry;
  return { caption, name, value, formula, link, equation };
}

/** Where room is short, a number stands without its name. */
const brief = (caption) => caption.split(" = ").at(-1);

// ---- Outputs

/** A table for each output. Its last subscript runs across, and each cell knows the time at which it is stored. */
function prepareOutputs(outputs, cycles) {
  for (const output of outputs) output.stored = new Map();
  cycles.forEach(({ stage, cycle }, time) => {
    for (const { port, pe, element, place } of stage.frames[cycle].drains) {
      const { signal, output } = stage.drains[port];
      const { caption, value } = contentOf(stage, cycle, pe, signal);
      outputs[output]?.stored.set(place, { time, element, text: value ? brief(caption) : element });
    }
  });
  for (const output of outputs) {
    const block = append(byId("outputs"), "div", "output");
    append(block, "span").textContent = `${output.name} =`;
    const size = output.shape.reduce((product, extent) => product * extent, 1);
    if (size > MOST_CELLS) {
      output.count = append(block, "span");
      continue;
    }
    const cells = [...output.stored.values()];
    const letters = Math.max(2, ...cells.map(({ text, element }) => Math.max(text.length, 0.8 * element.length)));
    const room = byId("outputs").clientWidth / parseFloat(getComputedStyle(block).fontSize) - output.name.length - 2;
    const cellWidth = 0.65 * letters + 0.9;
    const columns = output.shape.length > 1 ? output.shape.at(-1)
      : Math.min(size, WIDEST_ROW, Math.max(1, Math.floor(room / cellWidth / 0.7)));
    const table = append(block, "table");
    table.style.setProperty("--width", `${0.55 * letters}em`);
    table.style.setProperty("--scale", `${Math.max(0.55, Math.min(1, room / cellWidth / columns, (6 * columns) / size))}em`);
    for (let place = 0, row; place < size; ++place) {
      if (place % columns === 0) row = table.insertRow();
      const cell = row.insertCell();
      if (output.stored.has(place)) output.stored.get(place).cell = cell;
      else cell.className = "absent";
    }
  }
}

function drawOutputs(outputs, now) {
  for (const { stored, count } of outputs) {
    const cells = [...stored.values()];
    if (count) count.textContent = `${cells.filter(({ time }) => time <= now).length} of ${cells.length} elements`;
    for (const { cell, time, element, text } of count ? [] : cells) {
      cell.className = time > now ? "" : time === now ? "stored fresh" : "stored";
      cell.replaceChildren();
      write(cell, runsOfLabel(time > now ? element : text));
    }
  }
}

// ---- PEs

function addRow(table, heading, text, origin = "") {
  const row = table.insertRow();
  row.insertCell().textContent = heading;
  const cell = write(row.insertCell(), runsOfLabel(text));
  write(append(cell, "div", "origin"), runsOfLabel(origin));
  return row;
}

/** The equations, and each that a PE works out in this cycle. */
function drawWork(stage, cycle) {
  const active = new Set();
  byId("operations").replaceChildren();
  stage.pes.forEach(({ position }, pe) => stage.signals.forEach((_, signal) => {
    const content = contentOf(stage, cycle, pe, signal);
    if (!content?.formula) return;
    active.add(content.equation);
    const result = content.value ? ` = ${brief(content.caption)}` : "";
    addRow(byId("operations"), `PE (${position})`, `${content.name} = ${content.formula}${result}`);
  }));
  if (active.size === 0) addRow(byId("operations"), "No PE computes.", "");
  byId("equations").replaceChildren();
  const superscripts = new Map(stage.superscripts);
  stage.equations.forEach(({ text, colour }, number) => {
    const line = append(byId("equations"), "div", active.has(number) ? "equation active" : "equation");
    line.style.color = colour;
    write(append(line, "span"), runsOfEquation(text, superscripts));
  });
}

function originOf(stage, pe, signal, content) {
  if (content.formula) return `= ${content.formula}`;
  if (!stage.signals[signal].isRegister) return "";
  const link = stage.links[content.link];
  if (!link) return "fed from memory";
  const delay = ["in this cycle", "1 cycle ago"][link.delay] ?? `${link.delay} cycles ago`;
  return moves(link) ? `left PE (${along(pe.position, link.direction, -1)}) ${delay}` : `kept from ${delay}`;
}

function drawRegisters(stage, cycle) {
  const pe = stage.pes[stage.selected];
  byId("overview").hidden = pe !== undefined;
  byId("detail").hidden = pe === undefined;
  if (!pe) return;
  const { busy, pipeline } = stage.frames[cycle].pes[stage.selected];
  byId("pe-title").textContent = `PE (${pe.position}) ${busy ? "computes" : "is idle"}`;
  byId("registers").replaceChildren();
  stage.signals.forEach(({ name, type, colour }, signal) => {
    const content = contentOf(stage, cycle, stage.selected, signal);
    const text = content ? [...new Set([content.name, content.value])].filter(Boolean).join(" = ") : "empty";
    const row = addRow(byId("registers"), name, text, content ? originOf(stage, pe, signal, content) : "");
    row.className = content ? "" : "empty";
    Object.assign(row.cells[0], { title: type }).style.color = colour;
  });
  pipeline.forEach((elements, at) => {
    addRow(byId("registers"), stage.pipeline[at], elements || "empty").className = elements ? "" : "empty";
  });
}
