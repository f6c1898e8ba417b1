// Reads what html.c packs. Only the frame on show is unpacked, so a long report opens at once.
"use strict";

const TASK_KINDS = ["system", "flush", "flush job", "plan", "opening", "closing", "upkeep", "range"];
const SYSTEM_KINDS = new Set(["system", "opening", "closing", "range"]);
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// Times come out in milliseconds since the frame's start.
function unpackTasks(packed) {
  let at = 0;
  // Arithmetic, since shifts would lose what lies past 32 bits.
  function unsigned() {
    let value = 0;
    for (let weight = 1; ; weight *= 32) {
      const digit = DIGITS.indexOf(packed[at++]);
      value += digit % 32 * weight;
      if (digit < 32) return value;
    }
  }
  function signed() {
    const value = unsigned();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  const tasks = [];
  for (let index = 0, end = 0; at < packed.length;) {
    const head = unsigned();
    index += signed();
    const start = end + signed();
    end = start + unsigned();
    const kind = TASK_KINDS[head >> 1 & 7];
    tasks.push({
      kind,
      system: SYSTEM_KINDS.has(kind) ? profile.systems[index] : null,
      sync: SYSTEM_KINDS.has(kind) ? null : profile.syncs[index],
      worker: head >> 4,
      critical: (head & 1) === 1,
      start: start / 1e6,
      end: end / 1e6,
      rows: unsigned(),
    });
  }
  return tasks;
}
