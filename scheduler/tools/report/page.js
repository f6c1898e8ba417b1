// The top of the page, and the start of every other part.
"use strict";

function showHeading() {
  const {name, frames, framesRun, framesDropped, systems, workers} = profile;
  if (name) document.title = `${name} \u2013 Weft profile`;
  byId("name").textContent = name || "Schedule";
  byId("summary").textContent =
    joinFacts(`${formatCount(frames.length)} of ${countOf(framesRun, "frame")} kept`,
              countOf(systems.length, "system"), countOf(workers.length, "worker"));
  byId("dropped").textContent = `${formatCount(framesDropped)} of ${formatCount(framesRun)} ` +
    "frames were dropped for lack of memory: raise weft_profile_desc.size_limit.";
  byId("dropped").hidden = framesDropped === 0;
  byId("no-frames").hidden = frames.length > 0;
  for (const part of document.querySelectorAll(".timed")) part.hidden = frames.length === 0;
}

function showFigures() {
  const {p50, p99, max, work, span, workers} = profile;
  const busy = total(workers, worker => worker.busy), idle = total(workers, worker => worker.idle);
  const figures = [
    ["Median frame", formatTime(p50),
     joinFacts(`p99 ${formatTime(p99)}`, `max ${formatTime(max)}`)],
    ["Work", formatTime(work), "all tasks of a mean frame"],
    ["Span", formatTime(span), "its critical path"],
    ["Parallelism", `${(span ? work / span : 1).toFixed(1)}\u00d7`, "work over span"],
    ["Workers busy", formatShare(busy / (busy + idle || 1)),
     `of the time of ${countOf(workers.length, "worker")}`],
  ];
  fill(byId("figures"), {}, figures.map(([title, value, note]) =>
    html("div", {}, html("dt", {}, title), html("dd", {class: "value"}, value),
         html("dd", {class: "note"}, note))));
}

// Advice puts code between backquotes. One inside a name would upset the pairs.
function withCode(text) {
  if (profile.systems.some(system => system.name.includes("`"))) return text;
  return text.split(/`([^`]+)`/).map((part, i) => i % 2 ? html("code", {}, part) : part);
}

function showAdvice() {
  byId("no-advice").hidden = profile.advice.length > 0;
  fill(byId("advice"), {}, profile.advice.map(({kind, system, text}) => html("li", {},
    html("span", {class: "tag"}, kind),
    html("span", {}, withCode(text)),
    link("Show", () => {
      pickedSystem.set(profile.systems[system]);
      byId(kind === "constraint" ? "graph-section" : "timeline-section").scrollIntoView();
    }))));
}

showHeading();
showAdvice();
showSystems();
showSyncs();
showHooks();
showArchetypes();
new Graph();
if (profile.frames.length) {
  showFigures();
  showPredictions();
  showWorkers();
  new Timeline();
  showFrames();
}
addEventListener("keydown", event => { if (event.key === "Escape") pickedSystem.set(null); });
