// The chart of frame times, which chooses the frame that the timeline shows.
"use strict";

function showFrames() {
  const HEIGHT = 104, LEFT = GUTTER, TOP = 7, BOTTOM = 18, WIDEST_BAR = 40;
  const canvas = byId("frames"), frames = profile.frames;
  const byDuration = [...frames].sort((a, b) => a.duration - b.duration);
  const ceiling = Math.max(byDuration.at(-1).duration, 1e-6);
  const pitch = () => Math.min((canvas.clientWidth - LEFT) / frames.length, WIDEST_BAR);
  const yOf = ms => HEIGHT - BOTTOM - ms / ceiling * (HEIGHT - BOTTOM - TOP);

  function drawAxes(context) {
    context.textAlign = "right";
    for (const {ms, label} of timeTicks(0, ceiling, 5)) {
      context.fillStyle = theme("line");
      context.fillRect(LEFT, Math.round(yOf(ms)), canvas.clientWidth, 1);
      context.fillStyle = theme("muted");
      context.fillText(label, LEFT - 8, yOf(ms));
    }
    context.textAlign = "left";
    for (let i = 0; i < frames.length; i += Math.ceil(80 / pitch()))
      if (LEFT + i * pitch() + 30 < canvas.clientWidth)
        context.fillText(frames[i].number, LEFT + i * pitch(), HEIGHT - 7);
  }

  function drawBars(context, some, measure, colour) {
    const step = pitch(), width = Math.max(step > 3 ? step - 1 : step, 1);
    context.fillStyle = theme(colour);
    for (const frame of some) {
      const top = yOf(frame[measure]);
      context.fillRect(LEFT + frame.index * step, top, width, yOf(0) - top);
    }
  }

  function draw() {
    const context = freshContext(canvas, HEIGHT);
    context.fillStyle = theme("picked");
    context.fillRect(LEFT + pickedFrame.value.index * pitch() - 2, 0, pitch() + 3, yOf(0));
    drawAxes(context);
    drawBars(context, frames, "duration", "frame");
    drawBars(context, frames, "span", "span");
    drawBars(context, [pickedFrame.value], "duration", "accent");
    drawBars(context, [pickedFrame.value], "span", "ink");
  }

  const frameAt = event => frames[Math.floor((pointIn(canvas, event).x - LEFT) / pitch())];
  const stepBy = count => () =>
    pickedFrame.set(frames[clamp(pickedFrame.value.index + count, 0, frames.length - 1)]);
  const pickMedian = () => pickedFrame.set(byDuration[(frames.length - 1) >> 1]);

  canvas.onclick = event => { if (frameAt(event)) pickedFrame.set(frameAt(event)); };
  addTooltip(canvas, event => {
    const frame = frameAt(event);
    return frame && [`Frame ${frame.number}`, frameFacts(frame)];
  });
  addKeys(canvas, {ArrowLeft: stepBy(-1), ArrowRight: stepBy(1)});
  byId("previous-frame").onclick = stepBy(-1);
  byId("next-frame").onclick = stepBy(1);
  byId("median-frame").onclick = pickMedian;
  byId("slowest-frame").onclick = () => pickedFrame.set(byDuration.at(-1));
  addEventListener("resize", draw);
  pickedFrame.follow(draw);
  pickMedian();
}

function frameFacts(frame) {
  return joinFacts(formatTime(frame.duration), `work ${formatTime(frame.work)}`,
                   `span ${formatTime(frame.span)}`);
}
