// Moves the last plain plane of the scene's `clip`, or adds one.
import {SIDES, add, byId, dot, length, offer, round, same, scale, subtract, unit} from "./helpers.js";
import {towardsCamera} from "./camera.js";
import {drawFull, drawMoving, pictures} from "./pictures.js";
import {change, current, isKeyed, state} from "./scene.js";

const NOTHING = "nothing", NEAR_SIDE = "the near side";

function findPlane() {
  const others = [].concat(current("clip") || []);
  const last = others[others.length - 1];
  return {others, plane: last && last.normal ? others.pop() : null};
}

function normalOf({normal}) {
  if (typeof normal !== "string") return unit(normal);
  const name = normal.toLowerCase();
  return SIDES[name] || [..."xyz"].map((axis) => (name.endsWith(axis) ? (name[0] === "-" ? -1 : 1) : 0));
}

// The middle of the data's bounds, and how far they reach from there along a direction.
function extentAlong(normal) {
  const {low, high} = state.figure;
  return {middle: scale(add(low, high), 0.5), reach: dot(subtract(high, low), normal.map(Math.abs)) / 2};
}

function write(plane) {
  const planes = findPlane().others.concat(plane || []);
  change("clip", planes.length ? planes : null);
}

const precision = () => length(subtract(state.figure.high, state.figure.low)) / 2000;

byId("side").onchange = ({target: {value}}) => {
  const normal = value === NEAR_SIDE ? round(towardsCamera(), 1e-3) : value;
  write(value === NOTHING ? null : {normal, point: round(state.figure.camera.target, precision())});
  drawFull();
};

byId("offset").oninput = ({target: {value}}) => {
  const {plane} = findPlane();
  const normal = normalOf(plane), {middle, reach} = extentAlong(normal);
  write({...plane, point: round(add(middle, scale(normal, reach * (1 - 2 * value))), precision())});
  drawMoving();
};

pictures.addEventListener("figure", () => {
  const {plane} = findPlane();
  const side = plane ? Object.keys(SIDES).find((name) => same(SIDES[name], normalOf(plane))) : NOTHING;
  offer(byId("side"), [NOTHING, ...Object.keys(SIDES), NEAR_SIDE], side, "an oblique side");
  byId("side").disabled = isKeyed("clip");
  byId("offset").disabled = !plane || byId("side").disabled;
  if (!plane) return;
  const normal = normalOf(plane), {middle, reach} = extentAlong(normal);
  byId("offset").value = (1 - dot(subtract(plane.point || state.figure.centre, middle), normal) / reach) / 2;
});
