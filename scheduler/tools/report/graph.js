// The schedule as SVG: its stages from top to bottom, with a band for each sync point.
"use strict";

class Graph {
  static MARGIN = 14;
  static BAND = 26;
  static WIDEST_TEXT = 210;
  static DENSE_EDGES = 80;

  box = byId("graph");
  ruler = document.createElement("canvas").getContext("2d");
  picture = svg("svg", {preserveAspectRatio: "xMinYMin", role: "img",
                        "aria-label": "The systems, and what each waits for"});
  scale = 1;
  width = this.box.clientWidth - 20; // Leaves room for a scroll bar.
  height = 0;

  constructor() {
    const junction = () => ({width: 8, height: 8, inward: [], outward: []});
    this.nodes = [...profile.systems.map(system => this.makeNode(system)),
                  ...Array.from({length: profile.junctionCount}, junction)];
    this.edges = profile.edges.map(edge => this.makeEdge(edge));
    this.draw();
    this.listen();
    // A graph that nearly fits is shrunk; a larger one stays readable, and scrolls.
    this.zoomTo(this.fittingScale() > 0.68 ? this.fittingScale() : 0.85);
    this.box.scrollTo(0, 0);
    this.pick(null);
  }

  measure(text, font = "11px") {
    this.ruler.font = `${font} ${theme("font")}`;
    const short = shorten(this.ruler, text, Graph.WIDEST_TEXT);
    return {text: short, width: this.ruler.measureText(short).width};
  }

  makeNode(system) {
    const facts = [profile.frames.length && formatTime(system.p50), serialNote(system)];
    const lines = [this.measure(shownName(system), "bold 12px"),
                   ...facts.filter(Boolean).map(fact => this.measure(fact))];
    return {system, lines, stage: system.stage, inward: [], outward: [],
            width: Math.max(largest(lines, line => line.width) + 26, 72),
            height: 14 * lines.length + 12};
  }

  makeEdge({from, to, perBlock, reason}) {
    const lines = halve(reason).map(line => this.measure(line));
    const label = {lines, width: largest(lines, line => line.width), height: 12 * lines.length};
    const edge = {from: this.nodes[from], to: this.nodes[to], perBlock, reason, label};
    edge.from.outward.push(edge);
    edge.to.inward.push(edge);
    edge.from.stage = edge.to.stage = edge.from.stage ?? edge.to.stage;
    return edge;
  }

  draw() {
    const stages = profile.syncs.map(() => []), pageWidth = this.width - 2 * Graph.MARGIN;
    for (const node of this.nodes) stages[node.stage]?.push(node);
    for (const sync of profile.syncs) {
      this.drawSync(sync);
      if (stages[sync.index].length) this.drawStage(stages[sync.index], pageWidth);
    }
    this.box.append(this.picture);
  }

  drawSync(sync) {
    const facts = joinFacts(sync.reason, profile.frames.length && `flush ${formatTime(sync.p50)}`);
    this.picture.append(svg("g", {class: "sync", transform: `translate(0 ${this.height})`},
      svg("rect", {width: "200%", height: Graph.BAND - 1}),
      svg("text", {x: Graph.MARGIN, y: 17},
          svg("tspan", {"font-weight": 700}, `Sync point ${sync.index}   `), facts)));
    this.height += Graph.BAND;
  }

  drawStage(nodes, pageWidth) {
    const edges = nodes.flatMap(node => node.inward), top = this.height + Graph.MARGIN;
    const size = layOut(nodes, edges, pageWidth);
    for (const edge of edges) edge.element = drawEdge(edge);
    for (const node of nodes) Object.assign(node, {element: drawNode(node), stageTop: top});
    this.picture.append(svg("g", {class: edges.length > Graph.DENSE_EDGES ? "dense" : "",
                                  transform: `translate(${Graph.MARGIN} ${top})`},
                            [...edges, ...nodes].map(item => item.element)));
    this.width = Math.max(this.width, size.width + 2 * Graph.MARGIN);
    this.height = top + size.height + Graph.MARGIN;
  }

  listen() {
    const itemOf = new Map([...this.nodes, ...this.edges].map(item => [item.element, item]));
    const itemAt = event => itemOf.get(event.target.closest(".node, .edge"));
    addDrag(this.box, (dx, dy) => this.box.scrollBy(-dx, -dy),
            event => pickedSystem.toggle(itemAt(event)?.system ?? null));
    addTooltip(this.box, event => {
      const item = itemAt(event);
      return item && (item.system ? describeSystem(item.system) : describeEdge(item));
    });
    byId("graph-in").onclick = () => this.zoomTo(this.scale * 1.4);
    byId("graph-out").onclick = () => this.zoomTo(this.scale / 1.4);
    byId("graph-fit").onclick = () => this.zoomTo(this.fittingScale());
    pickedSystem.follow(system => this.pick(system && this.nodes[system.index]));
  }

  fittingScale() { return Math.min((this.box.offsetWidth - 20) / this.width, 1); }

  // The middle of the view stays where it is.
  zoomTo(wanted) {
    const box = this.box, scale = clamp(wanted, Math.min(this.fittingScale(), 0.25), 3);
    const x = (box.scrollLeft + box.clientWidth / 2) / this.scale;
    const y = (box.scrollTop + box.clientHeight / 2) / this.scale;
    this.scale = scale;
    fill(this.picture, {viewBox: `0 0 ${this.width} ${this.height}`, width: this.width * scale,
                        height: this.height * scale}, []);
    this.centre(x, y);
  }

  centre(x, y) {
    this.box.scrollTo(x * this.scale - this.box.clientWidth / 2,
                      y * this.scale - this.box.clientHeight / 2);
  }

  pick(node) {
    for (const marked of this.picture.querySelectorAll(".picked, .near"))
      marked.classList.remove("picked", "near");
    this.picture.classList.toggle("has-pick", Boolean(node));
    if (!node) {
      byId("waits").replaceChildren(html("p", {class: "note"}, "Click a system to see its edges."));
      return;
    }
    const earlier = reach(node, "inward", "from"), later = reach(node, "outward", "to");
    node.element.classList.add("picked");
    for (const edge of [...earlier, ...later]) edge.element.classList.add("near");
    const [name, ...facts] = describeSystem(node.system);
    byId("waits").replaceChildren(titledList(name, facts.filter(Boolean)),
                                  waitList("Waits for", earlier, "from"),
                                  waitList("Holds up", later, "to"));
    if (!this.box.matches(":hover")) this.centre(node.x + node.width / 2, node.stageTop + node.y);
  }
}

// Breaks a text at the space nearest its middle, since width is what a graph runs short of.
function halve(text) {
  const offCentre = at => Math.abs(at - text.length / 2);
  const [at] = [...text.matchAll(/ /g)].map(match => match.index)
    .sort((a, b) => offCentre(a) - offCentre(b));
  return at ? [text.slice(0, at + 1), text.slice(at + 1)] : [text];
}

function drawNode(node) {
  const {system, width, height} = node;
  if (!system) return svg("circle", {class: "junction", cx: node.x + 4, cy: node.y, r: 4});
  return svg("g", {class: serialNote(system) ? "node serial" : "node",
                   transform: `translate(${node.x} ${node.y - height / 2})`},
    svg("rect", {class: "box", width, height, rx: 5}),
    svg("rect", {x: 6, y: 7, width: 5, height: height - 14, rx: 2,
                 fill: systemColour(system.index)}),
    svg("rect", {class: "share", x: 3, y: height - 4, height: 3,
                 width: (width - 6) * system.critical}),
    node.lines.map(({text}, i) =>
      svg("text", {class: i ? "" : "name", x: 17, y: 17 + 14 * i}, text)));
}

function drawEdge({from, to, route, label, perBlock}) {
  let x = from.x + from.room, y = from.y, path = `M${from.x + from.width} ${y}H${x}`;
  function runTo(left, level, right) {
    const middle = (x + left) / 2;
    path += `C${middle} ${y} ${middle} ${level} ${left} ${level}H${right}`;
    [x, y] = [right, level];
  }
  // An edge runs along the foot of its slots, and so under its label.
  for (const slot of route) runTo(slot.x, slot.y + slot.height / 2, slot.x + slot.room);
  const place = {x: x - route.at(-1).room / 2, y: y - label.height + 8};
  runTo(to.x - 6, to.y, to.x - 1);
  return svg("g", {class: perBlock ? "edge per-block" : "edge"},
    svg("path", {d: path}),
    svg("polygon", {class: "arrow", points: [to.x, y, to.x - 7, y - 3.5, to.x - 7, y + 3.5]}),
    label.lines.map(({text}, i) => svg("text", {x: place.x, y: place.y + 12 * i}, text)));
}

// The edges on one side of a node, and on through junctions.
function reach(node, side, end) {
  return node[side].flatMap(edge =>
    edge[end].system ? [edge] : [edge, ...reach(edge[end], side, end)]);
}

function titledList(title, items) {
  return html("div", {}, html("h3", {}, title),
              html("ul", {}, items.map(item => html("li", {}, item))));
}

function waitList(title, edges, end) {
  const items = edges.filter(edge => edge[end].system).map(({[end]: {system}, reason, perBlock}) =>
    [link(system.name, () => pickedSystem.set(system)),
     `: ${reason}${perBlock ? ", by block" : ""}`]);
  return titledList(title, items.length ? items : ["no system in its stage"]);
}

function describeSystem(system) {
  const times = joinFacts(`p50 ${formatTime(system.p50)}`,
                          `${formatShare(system.critical)} of the critical path`);
  return [system.name, `stage ${system.stage}, layer ${system.layer}`,
          profile.frames.length && times, serialNote(system), metaNote(system)];
}

function describeEdge({from, to, reason, perBlock}) {
  const nameOf = node => node.system?.name ?? "several systems";
  return [`${nameOf(from)} \u2192 ${nameOf(to)}`, reason,
          perBlock ? "each block waits for itself alone" : "waits for the whole system"];
}
