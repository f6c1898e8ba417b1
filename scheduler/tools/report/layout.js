// A layered layout of one stage, from left to right.
//
// Nodes take the even columns. Each edge has a label in the column before its target, and a gap
// kept free in every other column that it crosses, so that nothing is drawn over anything else.
"use strict";

const ROW_GAP = 8;
const MOST_GAPS = 600; // Beyond this, long edges pass behind the nodes.

// Nodes have a `width` and a `height`; edges have `from`, `to` and a `label` with a size too.
// This sets `x` (the left) and `y` (the middle) of each node, and each edge's `route`, whose last
// slot is its label. Returns the size of it all.
function layOut(nodes, edges, pageWidth) {
  const linked = new Set(edges.flatMap(edge => [edge.from, edge.to]));
  const columns = makeColumns(nodes.filter(node => linked.has(node)), edges);
  untangle(columns);
  const size = placeColumns(columns);
  return placeLoose(nodes.filter(node => !linked.has(node)), size, pageWidth);
}

// Each node goes as far left as what it waits for allows.
function assignColumns(nodes, edges) {
  for (const node of nodes) Object.assign(node, {column: 0, unplaced: 0, followers: []});
  for (const {from, to} of edges) {
    from.followers.push(to);
    to.unplaced++;
  }
  const ready = nodes.filter(node => node.unplaced === 0);
  for (const node of ready) {
    for (const follower of node.followers) {
      follower.column = Math.max(follower.column, node.column + 2);
      if (--follower.unplaced === 0) ready.push(follower);
    }
  }
}

function makeColumns(nodes, edges) {
  assignColumns(nodes, edges);
  const columns = [];
  function addSlot(slot) {
    (columns[slot.column] ??= []).push(Object.assign(slot, {before: [], after: []}));
    return slot;
  }
  nodes.forEach(addSlot);

  const keepGaps = total(edges, ({from, to}) => to.column - from.column - 2) <= MOST_GAPS;
  for (const edge of edges) {
    const last = edge.to.column - 1;
    edge.route = [];
    for (let column = keepGaps ? edge.from.column + 1 : last; column < last; column++)
      edge.route.push(addSlot({column, width: 0, height: 0}));
    edge.route.push(addSlot({column: last, width: edge.label.width, height: edge.label.height}));
    [edge.from, ...edge.route, edge.to].reduce((left, right) => {
      left.after.push(right);
      right.before.push(left);
      return right;
    });
  }
  return columns;
}

const meanHeight = (slots, otherwise) =>
  slots.length ? total(slots, slot => slot.y) / slots.length : otherwise;

// Puts slots as near their `wish` as they can be without overlap: those that collide form a
// group, which sits at the mean of its wishes.
function settle(column) {
  column.sort((a, b) => a.wish - b.wish);
  const groups = [];
  for (const slot of column) {
    let group = {slots: [slot], size: slot.height + ROW_GAP, top: slot.wish - slot.height / 2};
    while (groups.length && groups.at(-1).top + groups.at(-1).size > group.top) {
      const above = groups.pop();
      const share = group.slots.length / (above.slots.length + group.slots.length);
      above.top += (group.top - above.size - above.top) * share;
      above.size += group.size;
      for (const member of group.slots) above.slots.push(member);
      group = above;
    }
    groups.push(group);
  }
  for (let {slots, top} of groups) {
    for (const slot of slots) {
      slot.y = top + slot.height / 2;
      top += slot.height + ROW_GAP;
    }
  }
}

// Sweeps to and fro, and draws each slot towards its neighbours, which removes most crossings.
function untangle(columns) {
  for (const side of ["before", "after", "before", "after", "before"]) {
    for (const column of side === "before" ? columns : [...columns].reverse()) {
      for (const slot of column) slot.wish = meanHeight(slot[side], slot.y ?? 0);
      settle(column);
    }
  }
}

function placeColumns(columns) {
  const slots = columns.flat();
  const top = slots.reduce((least, slot) => Math.min(least, slot.y - slot.height / 2), Infinity);
  const height = largest(slots, slot => slot.y + slot.height / 2 - top);
  const gap = clamp(height / 16, 20, 70); // The edges of a tall stage need more room to climb.
  let x = 0;
  for (const column of columns) {
    const room = largest(column, slot => slot.width);
    for (const slot of column) Object.assign(slot, {x, room, y: slot.y - top});
    x += room + gap;
  }
  return {width: Math.max(x - gap, 0), height};
}

// Nodes with no edge fill rows below the rest.
function placeLoose(nodes, {width, height}, pageWidth) {
  let x = 0, top = height && height + 2 * ROW_GAP;
  for (const node of nodes) {
    if (x > 0 && x + node.width > pageWidth) [x, top] = [0, height + ROW_GAP];
    Object.assign(node, {x, y: top + node.height / 2});
    width = Math.max(width, x + node.width);
    height = Math.max(height, top + node.height);
    x += node.width + ROW_GAP;
  }
  return {width, height};
}
