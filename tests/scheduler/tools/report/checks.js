// Uses a report as a reader would: through its elements, its pixels and events. browser_test.c
// appends this file to a report, and the figures expected here are those of samples.c.
"use strict";

const one = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const textsOf = selector => all(selector).map(node => node.textContent);
const cellsOf = row => [...one(row).cells].map(cell => cell.textContent);

function expect(actual, expected) {
  const [got, wanted] = [actual, expected].map(value => JSON.stringify(value));
  if (got !== wanted) throw new Error(`got ${got}, expected ${wanted}`);
}

// Leaves the verdict as all that the page holds.
function judge(check) {
  const verdict = document.createElement("pre");
  try {
    check();
    expect(pageErrors, []);
    verdict.textContent = "passed";
  } catch (error) {
    verdict.textContent = [error.stack, ...pageErrors].join("\n");
  }
  document.body.replaceChildren(verdict);
}

// The timeline

const shownRange = () => one("#window").textContent.match(/[\d.]+/g).map(Number);
const press = (selector, key) => one(selector).dispatchEvent(new KeyboardEvent("keydown", {key}));

// The place of a time in a lane, where lane 0 is the critical path.
function placeOf(ms, lane) {
  const box = one("#timeline").getBoundingClientRect(), [from, to] = shownRange();
  const x = GUTTER + (ms - from) / (to - from) * (box.width - GUTTER);
  return {clientX: box.left + x, clientY: box.top + 25 + 34 * lane, bubbles: true};
}

const point = (type, place) => one("#timeline").dispatchEvent(new PointerEvent(type, place));

function tooltipAt(ms, lane) {
  point("pointermove", placeOf(ms, lane));
  return one("#tooltip").hidden ? null : textsOf("#tooltip div");
}

function colourAt(ms, lane, lower = 0) {
  const canvas = one("#timeline"), box = canvas.getBoundingClientRect(), place = placeOf(ms, lane);
  const [x, y] = [place.clientX - box.left, place.clientY - box.top + lower];
  const pixel =
    canvas.getContext("2d").getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1);
  return `rgb(${pixel.data.slice(0, 3).join(", ")})`;
}

const MARK_DEPTH = 25, RED = "rgb(220, 38, 38)";

function checkTasks() {
  expect(tooltipAt(1.7, 2), ["move", "1.50 ms  ·  24 rows  ·  worker 1", "on the critical path"]);
  expect(tooltipAt(0.7, 1), ["move", "1.00 ms  ·  1,000 rows  ·  worker 0 (caller)"]);
  expect(tooltipAt(3.9, 2)[2], "sync point 1: end of the layer basic");
  expect(tooltipAt(3, 0)[0], "damage");
  expect(tooltipAt(3, 2), null);
  expect(colourAt(1.7, 2, MARK_DEPTH), RED);
  expect(colourAt(0.7, 1, MARK_DEPTH), colourAt(0.7, 1));
}

function checkZoom() {
  const canvas = one("#timeline"), whole = canvas.toDataURL();
  expect(shownRange(), [0, 4]);
  one("#zoom-in").click();
  expect(shownRange(), [1, 3]);
  expect(canvas.toDataURL() === whole, false);
  expect(colourAt(2.7, 1), getComputedStyle(one("#systems .swatch")).backgroundColor);
  press("#timeline", "+");
  expect(shownRange(), [1.5, 2.5]);
  one("#zoom-out").click();
  expect(shownRange(), [1, 3]);
  press("#timeline", "0");
  expect(canvas.toDataURL() === whole, true);

  const before = placeOf(3, 1);
  canvas.dispatchEvent(new WheelEvent("wheel", {...before, deltaY: -600}));
  expect(shownRange()[0] > 2, true);
  expect(Math.abs(placeOf(3, 1).clientX - before.clientX) < 8, true);
  one("#zoom-fit").click();
  expect(shownRange(), [0, 4]);
}

function checkPan() {
  one("#zoom-in").click();
  const [grip, goal] = [placeOf(2, 1), placeOf(1.5, 1)];
  point("pointerdown", grip);
  point("pointermove", goal);
  point("pointerup", goal);
  expect(shownRange(), [1.5, 3.5]);
  expect(all(".picked").length, 0);
  press("#timeline", "ArrowLeft");
  expect(shownRange(), [1.1, 3.1]);
  for (let i = 0; i < 9; i++) press("#timeline", "ArrowRight");
  expect(shownRange(), [2, 4]);
  one("#zoom-fit").click();
}

function checkPick() {
  const bright = colourAt(0.7, 1);
  point("pointerdown", placeOf(3, 1));
  point("pointerup", placeOf(3, 1));
  expect(textsOf(".picked .name"), ["damage", "damage"]); // In the table and in the graph.
  expect(textsOf("#waits li").includes("move: Health of other entities"), true);
  expect(colourAt(0.7, 1) === bright, false);
}

function checkFrames() {
  const box = one("#frames").getBoundingClientRect();
  expect(one("#frame-title").textContent, "Frame 7");
  one("#frames").dispatchEvent(new MouseEvent("click", {clientX: box.left + GUTTER + 50}));
  expect(one("#frame-title").textContent, "Frame 8");
  expect(tooltipAt(4900, 1).slice(0, 2), ["save", "5000 ms  ·  worker 0 (caller)"]);
  press("#frames", "ArrowLeft");
  expect(one("#frame-title").textContent, "Frame 7");
}

// The rest of the page

function checkSort() {
  expect(textsOf("#systems .name"), ["damage", "save", "move", "draw"]);
  one("#systems th").click();
  expect(textsOf("#systems .name"), ["damage", "draw", "move", "save"]);
  one("#systems th").click();
  expect(textsOf("#systems .name"), ["save", "move", "draw", "damage"]);
}

function checkFigures() {
  expect(textsOf("#figures .value"), ["4.00 ms", "4.50 ms", "3.25 ms", "1.4×", "56.3%"]);
  expect(one("#dropped").innerText.startsWith("3 of 9 frames were dropped"), true);
  expect([one("#dropped").hidden, one("#no-frames").hidden], [false, true]);
  expect(one("#hooks-section").hidden, true);
  expect(textsOf("#advice code"), ["damage"]);
  expect(cellsOf("#systems tbody tr").slice(3),
         ["41.0%", "1.25 ms", "1.50 ms", "1.75 ms", "1.25 ms", "25,000,000", "1", "12", "0.5"]);
  expect(cellsOf("#predictions tbody tr"), ["2", "3.50 ms", "1.29×"]);
  expect(cellsOf("#workers tbody tr:last-child"), ["1", "1.75 ms", "2.25 ms", "1.5"]);
  expect(cellsOf("#archetypes tbody tr"), ["Health, Position", "1,024", "20.0 KiB", "32.0 KiB"]);
  expect(textsOf("#graph .serial .name"), ["damage", "save"]);
  expect(textsOf("#graph .per-block"), ["rows of Position"]);
  expect([".edge", ".junction", ".sync"].map(kind => all(`#graph ${kind}`).length), [3, 1, 3]);
}

function checkAnnotations() {
  expect(one("#hooks-section").hidden, false);
  expect(cellsOf("#hooks tbody tr"), ["index", "125 \u00b5s", "750 \u00b5s", "750 \u00b5s", "12"]);
  expect(textsOf("#graph .name").includes("Move <units>"), true);
  expect(tooltipAt(0.7, 1)[0], "Move <units>");
  expect(colourAt(0.7, 1), "rgb(0, 128, 255)");
  one("#filter").value = "simd";
  one("#filter").dispatchEvent(new Event("input"));
  expect(textsOf("#systems .name"), ["move"]);
  expect(one("#systems .reason").textContent.includes("group physics"), true);
}

function checkNames(encoded) {
  const names = encoded.split(",").map(decodeURIComponent);
  const lacking = texts => names.filter(name => !texts.includes(name));
  expect(one("h1").textContent, names[0]);
  expect(document.title.startsWith(names[0]), true);
  expect(lacking(textsOf("#systems .name")), []);
  expect(lacking(textsOf("#archetypes td")), []);
  expect(lacking(textsOf("#graph .name")), []);
  const picked = all("#systems tbody tr").map(row => {
    row.click();
    expect(all("img, b").length, 0);
    return one("#waits h3").textContent;
  });
  expect(lacking(picked), []);
  expect(typeof ran, "undefined");
}

function checkMany(count) {
  const boxes = all("#graph .box").map(box => box.getBoundingClientRect());
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect([boxes.length, all("#systems tbody tr").length], [count, count]);
  expect(boxes.filter(a => boxes.some(b => a !== b && meet(a, b))).length, 0);
  expect(document.documentElement.scrollWidth <= innerWidth, true);

  one("#filter").value = `system ${count - 1}`;
  one("#filter").dispatchEvent(new Event("input"));
  expect(textsOf("#systems .name"), [`system ${count - 1}`]);
  one("#systems tbody tr").click();
  expect(meet(one("#graph .picked").getBoundingClientRect(), one("#graph").getBoundingClientRect()),
         true);
}

function checkNoFrames() {
  expect([one("#no-frames").hidden, one("#dropped").hidden], [false, true]);
  expect(one("#timeline").offsetParent, null);
  expect(textsOf(".name"), ["waiting", "waiting"]);
  expect(/NaN|undefined|Infinity/.test(one("main").innerHTML), false);
}
