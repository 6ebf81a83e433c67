// The list of volumes and geometry, and the look of the selected volume.
import {brief, byId, element, offer, round} from "./helpers.js";
import {showCurve} from "./curve.js";
import {drawAnew, drawFull, drawMoving, pictures} from "./pictures.js";
import {change, current, isKeyed, state, stated, wholeCamera} from "./scene.js";

const PROJECTIONS = ["mip", "minip", "average"];
const MODES = ["auto", "composite", "isosurface", ...PROJECTIONS, "labels", "rgb"];
const KEYS_OF_MODES =
  ["transfer", "shading", "isovalue", "caps", "signed", "attenuation", "blend", "smooth", "contour"];
const LOOK_KEYS = ["mode", ...KEYS_OF_MODES];
const NOT_OF_LOOKS = ["name", "as", "//"];
const MOST_LISTED = 1000;

let draggedOpacity = null; // the curve's points, if they have changed since the last figure

const pathOf = (key) => `volumes.${state.selected}.${key}`;
const changeKey = (key, value) => change(pathOf(key), value);

function presetName() {
  const transfer = current(pathOf("transfer"));
  return typeof transfer === "string" ? transfer : transfer && transfer.preset;
}

// Before a part of a look is edited, what was guessed or came from a preset is written out, so that
// it stays.
function writeOutGuess() {
  const {look, guess = {volumes: []}} = state.figure;
  const guessed = guess.volumes[state.selected] || {};
  for (const [key, value] of Object.entries(guessed))
    if (!NOT_OF_LOOKS.includes(key) && current(pathOf(key)) === undefined) changeKey(key, value);
  if (!guessed.mode) return;
  changeKey("mode", look.mode);
  for (const key of ["lights", "slices"])
    if (guess[key] && !current(key)) change(key, guess[key]);
  if (guess.camera) change("camera", wholeCamera());
}

// Takes back what was written out for the selected volume.
function resetLook() {
  for (const path of Object.keys(state.changes))
    if (path === "slices" || (path.startsWith(pathOf("")) && path !== pathOf("visible")))
      delete state.changes[path];
}

// Returns the whole transfer function, without its defaults.
function writeOutLook() {
  const {look, histogram} = state.figure;
  const precision = histogram ? (histogram.range[1] - histogram.range[0]) / 1e4 : 0;
  const shorten = (points) => (Array.isArray(points) && Array.isArray(points[0])
    ? points.map(([value, rest]) => [round(value, precision), round(rest, 1e-4)]) : round(points, 1e-4));
  writeOutGuess();
  for (const key of ["shading", "interpolation", "hide_padding"])
    if (look[key] && !current(pathOf(key))) changeKey(key, look[key]);
  const transfer = {...look.transfer};
  if (draggedOpacity) transfer.opacity = draggedOpacity;
  if (transfer.scale === "linear") delete transfer.scale;
  if (transfer.distance) transfer.distance = brief(transfer.distance);
  if (transfer.scale) return transfer; // rounding could take a logarithm's values to 0
  for (const key of ["color", "opacity"])
    if (key in transfer) transfer[key] = shorten(transfer[key]);
  if (transfer.range) transfer.range = round(transfer.range, precision);
  return transfer;
}

byId("mode").onchange = ({target: {value}}) => {
  const preset = state.file.presets.includes(presetName()) ? presetName() : null;
  const usual = stated("defaults.mode") || (stated("version") === 2 ? "auto" : "composite");
  const colorBy = stated(pathOf("color_by")) || {};
  resetLook();
  if ((state.figure.guess || {}).camera) change("camera", wholeCamera());
  if (value !== (stated(pathOf("mode")) || usual)) {
    for (const key of KEYS_OF_MODES) changeKey(key, null);
    changeKey("mode", value);
    if (preset && !["labels", "rgb"].includes(value)) changeKey("transfer", preset);
    if (value !== "labels" && !stated("volumes").some((volume) => volume.mask)) changeKey("labels", null);
    if (value === "average" || (colorBy.depth && PROJECTIONS.includes(value))) changeKey("color_by", null);
  }
  drawAnew("look");
};

byId("preset").onchange = ({target: {value}}) => {
  for (const key of ["shading", "interpolation", "hide_padding"]) delete state.changes[pathOf(key)];
  changeKey("transfer", value);
  drawAnew("look");
};

// A range that spreads a colour map over the values that show, clear of its dark end.
function visibleRange({range: [low, high], counts, colors}) {
  let sum = 0;
  const sums = counts.map((count, bin) => (sum += count * colors[4 * bin + 3]));
  const [first, last] = [0.02, 0.95].map((share) => sums.findIndex((each) => each >= share * sum));
  return [first - (last + 1 - first) / 2, last + 1].map((bin) =>
    round(low + (high - low) * bin / counts.length, (high - low) / 1000));
}

byId("map").onchange = ({target: {value}}) => {
  const {look, histogram} = state.figure, transfer = writeOutLook();
  const hadNoMap = !state.file.maps.includes(String(transfer.color).replace(/_r$/, ""));
  const isPlain = Array.isArray(transfer.opacity) && !transfer.scale && !transfer.gamma;
  if (look.mode === "composite" && histogram && hadNoMap && isPlain)
    transfer.range = visibleRange(histogram);
  changeKey("transfer", {...transfer, color: value});
  drawAnew("look");
};

function showHistogram() {
  const {look, histogram} = state.figure;
  byId("transfer").hidden = !histogram;
  if (!histogram) return;
  const isIsovalues = look.mode === "isosurface";
  const precision = look.transfer.scale === "linear" ? (histogram.range[1] - histogram.range[0]) / 1e4 : 0;
  const lowest = look.transfer.scale === "log" ? look.transfer.range[0] : -Infinity;
  let points = [];
  for (let i = 0; i < histogram.opacity.length; i += 2)
    points.push([round(histogram.opacity[i], precision), round(histogram.opacity[i + 1], 1e-4)]);
  if (points.length < 2)
    points = histogram.range.map((value) => [round(Math.max(value, lowest), precision), points[0][1]]);
  if (isIsovalues) points = [].concat(look.isovalue).map((value) => [round(value, precision), 1]);
  showCurve({histogram, points, lowest, isIsovalues, onChange(changed) {
    if (isIsovalues) {
      writeOutGuess();
      changeKey("isovalue", changed.length > 1 ? changed.map(([value]) => value) : changed[0][0]);
    } else {
      draggedOpacity = changed;
      changeKey("transfer", writeOutLook());
    }
    drawMoving();
  }});
}

function showLook() {
  const {look, items} = state.figure;
  const owners = look ? ["*", state.selected, items[state.selected].name] : [];
  const isFilmed = LOOK_KEYS.some((key) => owners.some((owner) => isKeyed(`volumes.${owner}.${key}`)));
  draggedOpacity = null;
  byId("filmed").hidden = !isFilmed;
  byId("look").hidden = !look || !look.transfer || isFilmed;
  if (byId("look").hidden) return;
  offer(byId("mode"), MODES, look.mode);
  offer(byId("preset"), state.file.presets, presetName(), "none");
  offer(byId("map"), state.file.maps, look.transfer.color, "its own");
  byId("preset").disabled = byId("map").disabled = ["labels", "rgb"].includes(look.mode);
  showHistogram();
}

function row({name, mode, visible}, index, items) {
  const path = mode ? `volumes.${index}.visible`
    : `geometry.${index - items.findIndex((item) => !item.mode)}.visible`;
  const box = element("input", {type: "checkbox", checked: visible, ariaLabel: `Show ${name}`, onchange() {
    const isDefault = box.checked && !(mode && stated("defaults.visible") === false);
    change(path, isDefault ? null : box.checked);
    drawFull();
  }});
  const button = element("button", {disabled: !mode, title: name, onclick() {
    state.selected = index;
    drawAnew("look");
  }}, name || `volume ${index}`);
  return element("li", {className: mode && index === state.selected ? "chosen" : ""}, box, button);
}

pictures.addEventListener("figure", () => {
  if (state.selected && !state.figure.look) { // the file has lost that volume
    state.selected = 0;
    drawAnew("look");
  }
  byId("items").replaceChildren(...state.figure.items.slice(0, MOST_LISTED).map(row));
  showLook();
});
