// One frame's tasks: a lane for the critical path, and one for each worker.
"use strict";

class Timeline {
  static LEFT = GUTTER;
  static AXIS = 20;
  static NARROWEST_MS = 1e-4;

  canvas = byId("timeline");
  laneHeight = clamp(Math.floor(480 / (profile.workers.length + 1)), 14, 34);
  colours = {flush: theme("flush"), plan: theme("plan"), critical: theme("critical"),
             ink: theme("ink"), systems: profile.systems.map(({index}) => systemColour(index))};
  lanes = [];
  length = 0; // Of the frame. Like the two ends of the window, it is in milliseconds.
  from = 0;
  to = 0;

  constructor() {
    this.listenToPointer();
    this.listenToControls();
    addEventListener("resize", () => this.draw());
    pickedSystem.follow(() => this.draw());
    pickedFrame.follow(frame => this.load(frame));
  }

  listenToPointer() {
    this.canvas.addEventListener("wheel", event => {
      const {x} = pointIn(this.canvas, event), pixels = event.deltaMode ? 30 : 1;
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      // With nothing left to zoom out to, the wheel scrolls the page.
      const fitted = this.from === 0 && this.to === this.length;
      if (x < Timeline.LEFT || (fitted && !sideways && event.deltaY > 0)) return;
      event.preventDefault();
      if (sideways) this.pan(event.deltaX * pixels / this.width);
      else this.zoom(Math.exp(-event.deltaY * pixels / 400), (x - Timeline.LEFT) / this.width);
    }, {passive: false});
    addDrag(this.canvas, dx => this.pan(-dx / this.width),
            event => pickedSystem.toggle(this.taskAt(event)?.system ?? null));
    addTooltip(this.canvas, event => {
      const task = this.taskAt(event);
      return task && describeTask(task);
    });
  }

  listenToControls() {
    const zoomIn = () => this.zoom(2), zoomOut = () => this.zoom(0.5), fit = () => this.fit();
    addKeys(this.canvas, {"+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit,
                          ArrowLeft: () => this.pan(-0.2), ArrowRight: () => this.pan(0.2)});
    byId("zoom-in").onclick = zoomIn;
    byId("zoom-out").onclick = zoomOut;
    byId("zoom-fit").onclick = fit;
    byId("only-critical").onchange = () => this.draw();
  }

  load(frame) {
    const tasks = unpackTasks(frame.tasks).sort((a, b) => a.start - b.start);
    this.lanes = [{name: "critical path", tasks: tasks.filter(task => task.critical)},
                  ...profile.workers.map(({index}) => ({name: workerName(index), tasks: []}))];
    for (const task of tasks) this.lanes[task.worker + 1].tasks.push(task);
    this.length = Math.max(frame.duration, Timeline.NARROWEST_MS);
    byId("frame-title").textContent = `Frame ${frame.number}`;
    byId("frame-facts").textContent = joinFacts(frameFacts(frame), countOf(tasks.length, "task"));
    this.fit();
  }

  // The window

  get width() { return Math.max(this.canvas.clientWidth - Timeline.LEFT, 1); }
  get shown() { return this.to - this.from; }

  show(from, shown) {
    this.from = clamp(from, 0, this.length - shown);
    this.to = this.from + shown;
    const decimals = clamp(3 - Math.floor(Math.log10(shown)), 0, 6);
    byId("window").textContent =
      `${this.from.toFixed(decimals)} to ${this.to.toFixed(decimals)} ms`;
    this.draw();
  }

  fit() { this.show(0, this.length); }
  pan(windows) { this.show(this.from + windows * this.shown, Math.min(this.shown, this.length)); }

  // The time at `pivot`, a part of the width, stays where it is.
  zoom(factor, pivot = 0.5) {
    const shown = clamp(this.shown / factor, Timeline.NARROWEST_MS, this.length);
    this.show(this.from + pivot * (this.shown - shown), shown);
  }

  // The nearest task within two pixels, so that thin ones can be hit.
  taskAt(event) {
    const {x, y} = pointIn(this.canvas, event), msPerPixel = this.shown / this.width;
    const lane = this.lanes[Math.floor((y - Timeline.AXIS) / this.laneHeight)];
    if (!lane || x < Timeline.LEFT) return null;
    const ms = this.from + (x - Timeline.LEFT) * msPerPixel;
    let nearest = null, least = 2 * msPerPixel;
    for (const task of lane.tasks) {
      const distance = Math.max(task.start - ms, ms - task.end, 0);
      if (distance <= least) [nearest, least] = [task, distance];
    }
    return nearest;
  }

  // Drawing

  draw() {
    const height = Timeline.AXIS + this.lanes.length * this.laneHeight;
    const context = freshContext(this.canvas, height), scale = this.width / this.shown;
    const xOf = ms => Timeline.LEFT + clamp(ms - this.from, 0, this.shown) * scale;
    const topOf = index => Timeline.AXIS + index * this.laneHeight;
    this.lanes.forEach((lane, index) => {
      context.fillStyle = index === 0 ? "#fef2f2" : theme("wash");
      context.fillRect(Timeline.LEFT, topOf(index), this.width, this.laneHeight - 2);
      context.fillStyle = theme(index === 0 ? "critical" : "muted");
      context.fillText(lane.name, 0, topOf(index) + this.laneHeight / 2 - 1);
    });
    for (const {ms, label} of timeTicks(this.from, this.to, this.width / 90)) {
      context.fillStyle = theme("line");
      context.fillRect(Math.round(xOf(ms)), 2, 1, height);
      context.fillStyle = theme("muted");
      if (xOf(ms) + 4 + context.measureText(label).width < Timeline.LEFT + this.width)
        context.fillText(label, xOf(ms) + 4, 9);
    }
    this.lanes.forEach((lane, index) => this.drawTasks(context, lane.tasks, topOf(index), xOf));
  }

  drawTasks(context, tasks, top, xOf) {
    const height = this.laneHeight - 2, mark = height > 20 ? 4 : 2;
    const picked = pickedSystem.value, onlyCritical = byId("only-critical").checked;
    const isBright = task =>
      (!picked || task.system === picked) && (!onlyCritical || task.critical);
    const inView = tasks.filter(task => task.end >= this.from && task.start <= this.to);

    for (const bright of [false, true]) {
      const some = inView.filter(task => isBright(task) === bright), runs = joinRuns(some, xOf);
      context.globalAlpha = bright ? 1 : 0.2;
      for (const {task, left, right} of runs) {
        context.fillStyle = this.colourOf(task);
        context.fillRect(left, top, Math.max(right - left - (right - left > 4 ? 1 : 0), 1), height);
      }
      for (const run of runs) this.drawName(context, run, top + (height - mark) / 2 + 1);
      context.fillStyle = this.colours.critical;
      for (const {left, right} of joinRuns(some.filter(task => task.critical), xOf))
        context.fillRect(left, top + height - mark, Math.max(right - left, 1), mark);
    }
  }

  drawName(context, {task, left, right}, y) {
    if (right - left < 28) return;
    context.fillStyle = task.kind.startsWith("flush") ? "white" : this.colours.ink;
    context.fillText(shorten(context, taskName(task), right - left - 8), left + 4, y);
  }

  colourOf(task) {
    if (task.system) return this.colours.systems[task.system.index];
    return task.kind.startsWith("flush") ? this.colours.flush : this.colours.plan;
  }
}

// Joins a system's neighbouring tasks while they are too thin to tell apart, and leaves out those
// whose pixel is taken. The width of the canvas then bounds what is drawn.
function joinRuns(tasks, xOf) {
  const THIN = 10, runs = [];
  for (const task of tasks) {
    const left = xOf(task.start), right = xOf(task.end), last = runs.at(-1);
    const thin = right - left < THIN;
    const alike = last?.task.system === task.system && last.task.kind === task.kind;
    if (alike && thin && last.thin && left - last.right < 1)
      last.right = Math.max(last.right, right);
    else if (!last || right > last.left + 1)
      runs.push({task, left, right, thin});
  }
  return runs;
}

function taskName({system, kind}) {
  if (!system) return kind;
  return kind === "system" ? shownName(system) : `${shownName(system)} (${kind})`;
}

const workerName = index => index === 0 ? "worker 0 (caller)" : `worker ${index}`;

function describeTask(task) {
  return [
    taskName(task),
    joinFacts(formatTime(task.end - task.start), task.rows && countOf(task.rows, "row"),
              workerName(task.worker)),
    task.system ? serialNote(task.system) : `sync point ${task.sync.index}: ${task.sync.reason}`,
    task.critical && "on the critical path",
  ];
}
