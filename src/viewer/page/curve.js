// Draws a volume's opacity curve or its isovalues over its histogram, and lets them be dragged.
import {brief, byId, clamp, followDrag, round} from "./helpers.js";

const MARGIN = 8, AXIS = 26, REACH = 9; // in CSS pixels

const canvas = byId("curve");
let shown = null; // the argument of showCurve
let span = [0, 1]; // the values at the left and right ends

// Opacity is plotted by its square root, since faint values matter most.
const plotHeight = () => canvas.clientHeight - AXIS - MARGIN;
const plotWidth = () => canvas.clientWidth - 2 * MARGIN;
const xOf = (value) => MARGIN + (value - span[0]) / (span[1] - span[0]) * plotWidth();
const yOf = (opacity) => MARGIN + (1 - Math.sqrt(opacity)) * plotHeight();

function pointAt({offsetX, offsetY}) {
  const width = span[1] - span[0];
  const value = span[0] + clamp((offsetX - MARGIN) / plotWidth(), 0, 1) * width;
  const height = clamp(1 - (offsetY - MARGIN) / plotHeight(), 0, 1);
  return [Math.max(round(value, width / 1000), shown.lowest), brief(height ** 2, 2)];
}

function paint() {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d"), style = getComputedStyle(canvas);
  const {histogram: {range, counts, colors}, points, isIsovalues} = shown;
  const floor = yOf(0), most = Math.log1p(Math.max(...counts));
  pen.scale(devicePixelRatio, devicePixelRatio);
  counts.forEach((count, bin) => {
    const [left, right] = [bin, bin + 1].map((i) =>
      xOf(range[0] + (range[1] - range[0]) * i / counts.length));
    pen.fillStyle = style.getPropertyValue("--line");
    pen.fillRect(left, floor, right - left + 0.5, -Math.log1p(count) / most * plotHeight());
    pen.fillStyle = `rgb(${colors.slice(4 * bin, 4 * bin + 3).map((c) => Math.round(255 * c)).join()})`;
    pen.fillRect(left, floor + 5, right - left + 0.5, 7);
  });
  pen.fillStyle = style.getPropertyValue("--faint");
  pen.font = `11px ${style.fontFamily}`;
  ["left", "center", "right"].forEach((align, i) => {
    const value = span[0] + (span[1] - span[0]) * i / 2;
    pen.textAlign = align;
    pen.fillText(round(value, (span[1] - span[0]) / 200), xOf(value), canvas.clientHeight - 3);
  });

  pen.strokeStyle = pen.fillStyle = style.getPropertyValue("--accent");
  pen.lineWidth = 1.5;
  const line = [[span[0], points[0][1]], ...points, [span[1], points[points.length - 1][1]]];
  for (const [value, opacity] of isIsovalues ? points : line) {
    if (isIsovalues) pen.moveTo(xOf(value), floor);
    pen.lineTo(xOf(value), yOf(opacity));
  }
  pen.stroke();
  for (const [value, opacity] of points) {
    pen.beginPath();
    pen.arc(xOf(value), yOf(opacity), 3.5, 0, 2 * Math.PI);
    pen.fill();
  }
}

// The index of the point nearest to the pointer; or -1 if a curve has none within reach.
function nearest({offsetX, offsetY}) {
  const distances = shown.points.map(([value, opacity]) =>
    Math.hypot(xOf(value) - offsetX, yOf(opacity) - offsetY));
  const least = Math.min(...distances);
  return least <= REACH || shown.isIsovalues ? distances.indexOf(least) : -1;
}

export function report() {
  paint();
  shown.onChange(shown.points.map((point) => [...point]));
}

let isDragging = false;

canvas.onpointerdown = (start) => {
  if (start.button !== 0) return;
  const {points, isIsovalues} = shown;
  let index = nearest(start);
  if (index < 0) {
    index = points.filter(([value]) => value <= pointAt(start)[0]).length;
    points.splice(index, 0, pointAt(start));
    report();
  }
  isDragging = true;
  followDrag(start, (event) => {
    const [value, opacity] = pointAt(event);
    const before = points[index - 1] || [-Infinity], after = points[index + 1] || [Infinity];
    points[index] = [clamp(value, before[0], after[0]), isIsovalues ? 1 : opacity];
    report();
  }, () => { isDragging = false; });
};

canvas.ondblclick = canvas.oncontextmenu = (event) => {
  event.preventDefault();
  const index = nearest(event);
  if (index < 0 || shown.isIsovalues || shown.points.length <= 2) return;
  shown.points.splice(index, 1);
  report();
};

// `points` are pairs of a value and an opacity, and `onChange` gets them whenever they change.
// None can be dragged below the value `lowest`.
export function showCurve(curve) {
  if (isDragging) return;
  shown = curve;
  const values = [...curve.histogram.range, ...curve.points.map(([value]) => value)];
  span = [Math.min(...values), Math.max(...values)];
  if (span[0] === span[1]) span = [span[0] - 1, span[1] + 1];
  byId("curve-hint").textContent = curve.isIsovalues ? "Drag the isovalue."
    : "Opacity. Click to add a point, double-click to remove it.";
  paint();
}

matchMedia("(prefers-color-scheme: dark)").onchange = () => shown && paint();
