// Asks for pictures and shows them: coarse ones while something moves, and the full one at rest.
import {byId, clamp} from "./helpers.js";
import {askAboutScene, state} from "./scene.js";

const COARSE_MS = 25; // what a coarse picture should take
const REST_MS = 180; // without movement, after which the full picture is drawn
const SHORTEST_SIDE = 96; // in pixels, of a coarse picture

const canvas = byId("picture");
let share = 0.3; // of the full picture's side that a coarse one has
let lastAsked = 0, lastShown = 0;
let isDrawingCoarse = false, wantsCoarse = false;
let restTimer = 0;

// Its event "figure" follows each full picture, "change" each request, and "fault" has the message
// of the last request, which is empty if that worked.
export const pictures = new EventTarget();
const announce = (type, detail) => pictures.dispatchEvent(new CustomEvent(type, {detail}));

// The server cancels a picture when it is asked for the next.
async function draw(request) {
  const number = ++lastAsked;
  const reply = await askAboutScene("picture", request);
  if (reply.error || reply.dropped) return {...reply, isLatest: number === lastAsked};
  const bitmap = await createImageBitmap(new Blob([reply.png]), {colorSpaceConversion: "none"});
  if (number > lastShown) {
    lastShown = number;
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height)
      Object.assign(canvas, {width: bitmap.width, height: bitmap.height});
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    canvas.dataset.shown = Number(canvas.dataset.shown || 0) + 1;
  }
  return {...reply, isLatest: number === lastAsked};
}

export async function drawFull() {
  clearTimeout(restTimer);
  wantsCoarse = false;
  canvas.ariaBusy = "true";
  announce("change");
  const {selected} = state;
  const reply = await draw({selected});
  if (!reply.isLatest || wantsCoarse) return;
  if (reply.dropped) { // for another tab's picture
    restTimer = setTimeout(drawFull, REST_MS * (1 + 4 * Math.random()));
    return;
  }
  canvas.ariaBusy = "false";
  if (!reply.error) {
    state.figure = {...reply, selected};
    announce("figure");
  } else if (state.figure) {
    state.selected = state.figure.selected;
  }
  byId("look").inert = canvas.inert = false;
  announce("fault", reply.error || "");
}

// For a change that outdates the last figure's look or camera. The controls with these ids start
// from those, and so wait for the next figure.
export function drawAnew(...ids) {
  for (const id of ids) byId(id).inert = true;
  drawFull();
}

// CSS pixels for each pixel of the full picture.
export function magnification() {
  const {width, height} = state.figure;
  return Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
}

async function drawCoarseOnes() {
  isDrawingCoarse = true;
  while (wantsCoarse) {
    wantsCoarse = false;
    const {width, height, dpi} = state.figure;
    const most = Math.min(1, magnification() * devicePixelRatio);
    share = clamp(share, Math.min(SHORTEST_SIDE / Math.min(width, height), most), most);
    const start = performance.now();
    const size = [width, height].map((side) => Math.round(side * share));
    const reply = await draw({coarse: {size, dpi: dpi * share}});
    // A figure's cells may be too small to draw.
    const gain = reply.error ? 1.3 : clamp(COARSE_MS / (performance.now() - start), 0.5, 2) ** 0.25;
    if (Math.abs(gain - 1) > 0.03) share *= gain;
  }
  isDrawingCoarse = false;
}

// Only one coarse picture is under way at a time, and the next takes the latest state.
export function drawMoving() {
  clearTimeout(restTimer);
  restTimer = setTimeout(function rest() {
    if (isDrawingCoarse) restTimer = setTimeout(rest, COARSE_MS);
    else drawFull();
  }, REST_MS);
  wantsCoarse = true;
  canvas.ariaBusy = "true";
  announce("change");
  if (!isDrawingCoarse) drawCoarseOnes();
}
