// Orbiting, panning and zooming, the named views, and the point under a click.
import {
  SIDES, add, brief, byId, clamp, cross, dot, element, followDrag, length, rotate, round, scale,
  subtract, unit,
} from "./helpers.js";
import {drawAnew, drawFull, drawMoving, magnification, pictures} from "./pictures.js";
import {askAboutScene, change, isKeyed, state, stated, wholeCamera} from "./scene.js";

const DEGREES_PER_PIXEL = 0.4;
const CLICK_PIXELS = 3; // a pointer that moves no farther has clicked

const canvas = byId("picture");
let camera = null; // as the last full picture placed it, and then as it has been moved
let point = null;

const isFilmed = () => isKeyed("camera");
const isFree = () => state.figure.has_one_camera && !isFilmed();
const distance = () => length(subtract(camera.position, camera.target));
const pixelLength = () => camera.pixel_size + camera.spread * distance();

// The scene's camera without these keys.
function cameraWithout(...keys) {
  const kept = wholeCamera();
  for (const key of keys) delete kept[key];
  return kept;
}

const PLACING_KEYS = ["view", "views", "position", "target", "azimuth", "elevation", "height"];

// A lone camera is written as a position and a target, since a fit would move it during an orbit.
// Cameras that share one fit are turned and magnified together.
function writeCamera() {
  const keys = cameraWithout("zoom", ...(isFree() ? [...PLACING_KEYS, "up", "fit"] : []));
  if (isFree()) {
    keys.position = round(camera.position, pixelLength() / 4);
    keys.target = round(camera.target, pixelLength() / 4);
    const isUpright = dot(camera.up, camera.down) < -0.02;
    const up = round(isUpright ? camera.up : scale(camera.down, -1), 1e-4);
    if (up[2] !== 1 || !isUpright) keys.up = up;
    if (camera.pixel_size) keys.height = brief(camera.pixel_size * state.figure.height);
  } else {
    keys.azimuth = round(camera.azimuth, 0.1);
    keys.elevation = round(camera.elevation, 0.1);
  }
  if (brief(camera.zoom) !== 1 && !(isFree() && camera.pixel_size)) keys.zoom = brief(camera.zoom);
  change("camera", keys);
}

function orbit(right, down) {
  const turn = -right * DEGREES_PER_PIXEL, tilt = down * DEGREES_PER_PIXEL;
  camera.azimuth += turn;
  camera.elevation = clamp(camera.elevation + tilt, -90, 90);
  let back = rotate(subtract(camera.position, camera.target), camera.up, turn);
  const side = unit(cross(back, rotate(camera.down, camera.up, turn)));
  const height = Math.asin(clamp(dot(unit(back), camera.up), -1, 1)) * 180 / Math.PI;
  back = rotate(back, side, height - clamp(height + tilt, -88, 88));
  camera.down = unit(cross(side, back));
  camera.position = add(camera.target, back);
}

function shift(offset) {
  camera.position = add(camera.position, offset);
  camera.target = add(camera.target, offset);
}

function pan(right, down) {
  const side = unit(cross(subtract(camera.position, camera.target), camera.down));
  const offset = add(scale(side, right), scale(camera.down, down));
  shift(scale(offset, -pixelLength() / magnification()));
}

function zoom(factor) {
  camera.zoom *= factor;
  camera.spread /= factor;
  camera.pixel_size /= factor;
}

const describeValue = (value) => (value === null ? "no value" : brief(value, 7));

async function showPoint(event) {
  const {width, height} = state.figure;
  const x = width / 2 + (event.offsetX - canvas.clientWidth / 2) / magnification();
  const y = height / 2 + (event.offsetY - canvas.clientHeight / 2) / magnification();
  const reply = await askAboutScene("point", {x, y});
  point = reply.point;
  const precision = length(subtract(state.figure.high, state.figure.low)) / 2000;
  byId("point").textContent = reply.error || (point
    ? `${round(point, precision).join(", ")} ${reply.unit}` : "Nothing shows there.");
  byId("aim").hidden = !point || !isFree();
  byId("readings").replaceChildren(...(reply.readings || []).map(({name, values, label, voxel}) => {
    const value = values.map(describeValue).join(", ");
    const cells = [name, label ? `${label} (${value})` : value, `voxel ${voxel.join(", ")}`];
    return element("tr", {}, ...cells.map((text) => element("td", {}, text)));
  }));
}

canvas.onpointerdown = (start) => {
  if (!camera) return;
  let last = start, hasMoved = false;
  followDrag(start, (event) => {
    const right = event.clientX - last.clientX, down = event.clientY - last.clientY;
    hasMoved = hasMoved || Math.hypot(right, down) > CLICK_PIXELS;
    if (!hasMoved || isFilmed()) return;
    last = event;
    if (!event.shiftKey && start.button === 0) orbit(right, down);
    else if (isFree()) pan(right, down);
    writeCamera();
    drawMoving();
  }, (event) => hasMoved || showPoint(event));
};
canvas.oncontextmenu = (event) => event.preventDefault();

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (!camera || isFilmed()) return;
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoom(clamp(camera.zoom * Math.exp(-clamp(pixels, -200, 200) / 600), 0.01, 1e5) / camera.zoom);
  writeCamera();
  drawMoving();
}, {passive: false});

byId("aim").onclick = () => {
  shift(subtract(point, camera.target));
  writeCamera();
  drawFull();
};

byId("views").append(...Object.keys(SIDES).map((view) => element("button", {
  onclick() {
    change("camera", {...cameraWithout(...PLACING_KEYS, "up", "zoom"), view});
    drawAnew("picture");
  },
}, view[0].toUpperCase() + view.slice(1))));

pictures.addEventListener("figure", () => {
  camera = {...state.figure.camera};
  if ((stated("panels") || []).some((panel) => panel.camera)) {
    const own = wholeCamera(), isPlaced = own.view || own.views || own.position;
    ({azimuth: camera.azimuth = isPlaced ? 0 : 30, elevation: camera.elevation = isPlaced ? 0 : 15} = own);
    camera.zoom = own.zoom || 1;
  }
  for (const button of byId("views").children) button.disabled = !isFree();
  byId("hint").textContent = isFilmed() ? "The film's keyframes move the camera. Click for a point."
    : `Drag to orbit, ${isFree() ? "Shift-drag to pan, " : ""}scroll to zoom, click for a point.`;
});

// The direction from the target to the camera.
export const towardsCamera = () => unit(subtract(camera.position, camera.target));
