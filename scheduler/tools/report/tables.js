// The sortable tables.
"use strict";

// A column has a `title`, the `key` of an item to sort by, and may `show` that value its own way.
class Table {
  static PAGE = 1000; // A world may have far more archetypes than a browser can lay out.

  limit = Table.PAGE;
  accepts = () => true;
  rows = new Map();
  body = html("tbody");
  more = link("Show more", () => { this.limit *= 2; this.refresh(); });

  constructor(id, items, columns, firstKey, descending = false) {
    Object.assign(this, {box: byId(id), items, columns});
    this.headings = columns.map(column => this.makeHeading(column));
    this.box.append(html("table", {}, html("thead", {}, html("tr", {}, this.headings)), this.body),
                    this.more);
    this.sortBy(columns.find(column => column.key === firstKey), descending);
  }

  makeHeading(column) {
    const heading =
      html("th", {class: column.text ? "text" : ""}, html("button", {}, column.title));
    heading.onclick = () =>
      this.sortBy(column, column === this.column ? !this.descending : !column.text);
    return heading;
  }

  rowOf(item) {
    if (this.rows.has(item)) return this.rows.get(item);
    const row = html("tr", {}, this.columns.map(({key, text, show = String}) =>
      html("td", {class: text ? "text" : ""}, show(item[key], item))));
    row.onclick = () => this.onClick?.(item);
    this.rows.set(item, row);
    return row;
  }

  sortBy(column, descending) {
    Object.assign(this, {column, descending});
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[this.columns.indexOf(column)]
      .setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.refresh();
  }

  refresh() {
    const {key, text} = this.column, sign = this.descending ? -1 : 1;
    const compare = text ? new Intl.Collator("en", {numeric: true}).compare : (a, b) => a - b;
    const items = this.items.filter(this.accepts).sort((a, b) => sign * compare(a[key], b[key]));
    this.body.replaceChildren();
    for (const item of items.slice(0, this.limit)) this.body.append(this.rowOf(item));
    this.more.hidden = items.length <= this.limit;
  }

  // Marks an item's row, or none, and brings it into the table's view without moving the page.
  mark(item) {
    this.marked?.classList.remove("picked");
    this.marked = item && this.rowOf(item);
    if (!this.marked) return;
    this.marked.classList.add("picked");
    const {offsetTop: top, offsetHeight: height} = this.marked, box = this.box;
    box.scrollTop = clamp(box.scrollTop, top + height - box.clientHeight, top - 2 * height);
  }
}

function meter(label, part, kind = "") {
  const filled = html("i", {style: `width: ${100 * part}%`});
  return [label, html("span", {class: `meter ${kind}`}, filled)];
}

const textColumn = (title, key, show) => ({title, key, show, text: true});
const timeColumn = (title, key) => ({title, key, show: formatTime});
const countColumn = (title, key) => ({title, key, show: formatCount});
const rowsColumn = (title, key) =>
  ({title, key, show: (count, system) => system.hasRows ? formatCount(count) : "\u2013"});

// Columns that mean nothing without a frame.
const timed = (...columns) => profile.frames.length ? columns : [];
const TIME_COLUMNS = timed(
  {title: "Critical path", key: "critical",
   show: share => meter(formatShare(share), share, "critical")},
  timeColumn("p50", "p50"), timeColumn("p99", "p99"), timeColumn("Max", "max"));

function systemCell(name, system) {
  return [html("span", {class: "swatch", style: `background: ${systemColour(system.index)}`}),
          html("button", {class: "name"}, name),
          html("div", {class: "reason"}, joinFacts(serialNote(system), metaNote(system)))];
}

function showSystems() {
  const hasTimes = profile.frames.length > 0;
  const table = new Table("systems", profile.systems, [
    textColumn("System", "name", systemCell),
    {title: "Order", key: "index"},
    {title: "Stage", key: "stage", show: (stage, system) => `${stage} (${system.layer})`},
    ...TIME_COLUMNS,
    ...timed(timeColumn("Longest call", "longestCall"), rowsColumn("Rows", "rows"),
             rowsColumn("Chunks", "chunks"), countColumn("Commands", "queued"),
             countColumn("Dropped", "dropped")),
  ], hasTimes ? "critical" : "index", hasTimes);
  table.onClick = system => pickedSystem.toggle(system);
  pickedSystem.follow(system => table.mark(system));
  byId("filter").oninput = ({target}) => {
    table.accepts = system => [system.name, metaNote(system)]
      .some(text => text.toLowerCase().includes(target.value.toLowerCase()));
    table.refresh();
  };
}

function showSyncs() {
  new Table("syncs", profile.syncs,
            [{title: "Number", key: "index"}, textColumn("Reason", "reason"), ...TIME_COLUMNS],
            "index");
}

function showHooks() {
  byId("hooks-section").hidden = profile.hooks.length === 0;
  new Table("hooks", profile.hooks, [
    textColumn("Name", "name"), timeColumn("p50", "p50"), timeColumn("p99", "p99"),
    timeColumn("Max", "max"), countColumn("Calls", "calls"),
  ], "p50", true);
}

function showPredictions() {
  const best = largest(profile.predictions, prediction => prediction.speedup);
  new Table("predictions", profile.predictions, [
    countColumn("Cores", "cores"),
    timeColumn("Predicted frame", "frame"),
    {title: "Over one core", key: "speedup",
     show: speedup => meter(`${speedup.toFixed(2)}\u00d7`, speedup / best)},
  ], "cores");
}

function showWorkers() {
  new Table("workers", profile.workers, [
    {title: "Worker", key: "index", show: index => index || "0 (caller)"},
    {title: "Busy", key: "busy",
     show: (busy, {idle}) => meter(formatTime(busy), busy / (busy + idle || 1))},
    timeColumn("Idle", "idle"),
    countColumn("Steals", "steals"),
  ], "index");
}

function showArchetypes() {
  const all = profile.archetypes, most = largest(all, archetype => archetype.reserved) || 1;
  const sum = key => total(all, archetype => archetype[key]);
  byId("memory").textContent =
    joinFacts(countOf(all.length, "archetype"), countOf(sum("rows"), "row"),
              `${formatBytes(sum("used"))} used of ${formatBytes(sum("reserved"))} reserved`);
  new Table("archetypes", all, [
    textColumn("Types", "types", types => types || "(no components)"),
    countColumn("Rows", "rows"),
    {title: "Used", key: "used", show: formatBytes},
    {title: "Reserved", key: "reserved", show: bytes => meter(formatBytes(bytes), bytes / most)},
  ], "reserved", true);
}
