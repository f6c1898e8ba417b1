// What every part of the page uses. Names reach the page only as text nodes, never as markup.
"use strict";

const byId = id => document.getElementById(id);
const profile = JSON.parse(byId("profile").textContent);
const rootStyle = getComputedStyle(document.documentElement);
const theme = name => rootStyle.getPropertyValue(`--${name}`).trim();

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const largest = (items, measure) => items.reduce((most, item) => Math.max(most, measure(item)), 0);
const total = (items, measure) => items.reduce((sum, item) => sum + measure(item), 0);

for (const list of [profile.systems, profile.syncs, profile.workers, profile.frames])
  list.forEach((item, index) => { item.index = index; });

// Elements

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function link(text, action) {
  const button = html("button", {class: "link"}, text);
  button.onclick = action;
  return button;
}

// Numbers

const wholeNumbers = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});
const formatCount = count => count < 10 ? String(+count.toFixed(2)) : wholeNumbers.format(count);
const formatShare = share => `${(100 * share).toFixed(1)}%`;
const threeDigits = value => value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0);
const countOf = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

function formatTime(ms) {
  if (ms === 0) return "0";
  return ms < 1 ? `${threeDigits(ms * 1000)} \u00b5s` : `${threeDigits(ms)} ms`;
}

function formatBytes(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
  if (power === 0) return `${bytes} B`;
  return `${threeDigits(bytes / 1024 ** power)} ${"KMG"[power - 1]}iB`;
}

const joinFacts = (...facts) => facts.filter(Boolean).join("  \u00b7  ");

// Round times from `from` to `to`, at most about `count` of them, each with its label.
function timeTicks(from, to, count) {
  const least = (to - from) / count, power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find(factor => power * factor >= least);
  const [scale, unit] = to < 1 ? [1000, "\u00b5s"] : [1, "ms"];
  const decimals = Math.max(0, -Math.floor(Math.log10(step * scale * 1.001)));
  const ticks = [];
  for (let i = Math.ceil(from / step); i * step <= to; i++)
    ticks.push({ms: i * step, label: `${(i * step * scale).toFixed(decimals)} ${unit}`});
  return ticks;
}

// Systems

function systemColour(index) {
  const own = profile.systems[index].meta?.color;
  if (own) return `#${own.toString(16).padStart(8, "0")}`;
  // Steps of the golden angle keep neighbours apart. Red is left to the critical path.
  return `hsl(${30 + (185 + index * 114.6) % 300} 62% ${72 - index % 3 * 4}%)`;
}

// For a label. The table keeps the name that the code and the advice use.
const shownName = system => system.meta?.name ?? system.name;

const metaNote = ({meta}) => !meta ? "" :
  joinFacts(meta.name, meta.group && `group ${meta.group}`, meta.description, meta.tags.join(", "));

function serialNote(system) {
  if (system.exclusive) return "exclusive";
  return system.serial ? `serial: ${system.serial}` : "";
}

// A value that several parts of the page follow.
class Choice {
  #value = null;
  #followers = [];

  get value() { return this.#value; }
  follow(follower) { this.#followers.push(follower); }
  toggle(value) { this.set(value === this.#value ? null : value); }

  set(value) {
    this.#value = value;
    for (const follower of this.#followers) follower(value);
  }
}

const pickedSystem = new Choice(), pickedFrame = new Choice();

// Drawing and pointing

const GUTTER = 104; // For the labels to the left of both charts.

// Clears a canvas, and sizes it for the screen's density. Drawing is then in CSS pixels.
function freshContext(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${theme("font")}`;
  context.textBaseline = "middle";
  return context;
}

// As much of the text as fits the width in the context's font.
function shorten(context, text, width) {
  const full = context.measureText(text).width;
  if (full <= width) return text;
  const characters = [...text];
  for (let kept = Math.floor(characters.length * width / full); kept > 1; kept--) {
    const short = `${characters.slice(0, kept).join("")}\u2026`;
    if (context.measureText(short).width <= width) return short;
  }
  return "";
}

function pointIn(node, event) {
  const box = node.getBoundingClientRect();
  return {x: event.clientX - box.left, y: event.clientY - box.top};
}

// `describe` gives the lines to show for a pointer event, or nothing.
function addTooltip(node, describe) {
  const tooltip = byId("tooltip"), gap = 14;
  node.addEventListener("pointermove", event => {
    const lines = event.buttons ? null : describe(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.filter(Boolean).map(line => html("div", {}, line)));
    const place = (at, size, room) => at + size + 2 * gap < room ? at + gap : at - gap - size;
    tooltip.style.left = `${place(event.clientX, tooltip.offsetWidth, innerWidth)}px`;
    tooltip.style.top = `${place(event.clientY, tooltip.offsetHeight, innerHeight)}px`;
  });
  for (const type of ["pointerleave", "wheel"])
    node.addEventListener(type, () => { tooltip.hidden = true; }, {passive: true});
}

// A press is a drag once it has moved a few pixels, and otherwise a click.
function addDrag(node, onDrag, onClick) {
  let last = null, dragged = false;
  node.addEventListener("pointerdown", event => {
    const onScrollbar = pointIn(node, event).x > node.clientWidth ||
                        pointIn(node, event).y > node.clientHeight;
    last = event.button === 0 && !onScrollbar ? event : null;
    dragged = false;
  });
  addEventListener("pointermove", event => {
    if (!last) return;
    const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
    if (!dragged && Math.hypot(dx, dy) < 4) return;
    dragged = true;
    last = event;
    onDrag(dx, dy);
  });
  addEventListener("pointerup", event => {
    if (last && !dragged) onClick(event);
    last = null;
  });
  addEventListener("pointercancel", () => { last = null; });
}

function addKeys(node, actions) {
  node.addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  });
}
