// The list of volumes and geometry, and the look of the selected volume.
import {brief, byId, element, offer, round} from "./helpers.js";
import {showCurve} from "./curve.js";
import {drawFull, drawMoving, pictures} from "./pictures.js";
import {change, current, state, stated} from "./scene.js";

const MODES = ["auto", "composite", "isosurface", "mip", "minip", "average", "labels", "rgb"];
const KEYS_OF_MODES =
  ["transfer", "shading", "isovalue", "caps", "signed", "attenuation", "blend", "smooth", "contour"];
const NOT_OF_LOOKS = ["name", "as", "//"];
const MOST_LISTED = 1000;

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
  if (guess.camera) change("camera", {...guess.camera, ...current("camera")});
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
  const isStated = value === (stated(pathOf("mode")) || (stated("version") === 2 ? "auto" : "composite"));
  resetLook();
  if (!isStated) {
    for (const key of KEYS_OF_MODES) changeKey(key, null);
    changeKey("mode", value);
    if (preset && !["labels", "rgb"].includes(value)) changeKey("transfer", preset);
  }
  drawFull();
};

byId("preset").onchange = ({target: {value}}) => {
  for (const key of ["shading", "interpolation", "hide_padding"]) delete state.changes[pathOf(key)];
  changeKey("transfer", value);
  drawFull();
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
  drawFull();
};

function showHistogram() {
  const {look, histogram} = state.figure;
  byId("transfer").hidden = !histogram;
  if (!histogram) return;
  const isIsovalues = look.mode === "isosurface";
  const precision = (histogram.range[1] - histogram.range[0]) / 1e4;
  let points = [];
  for (let i = 0; i < histogram.opacity.length; i += 2)
    points.push([round(histogram.opacity[i], precision), round(histogram.opacity[i + 1], 1e-4)]);
  if (points.length < 2) points = histogram.range.map((value) => [round(value, precision), points[0][1]]);
  if (isIsovalues) points = [].concat(look.isovalue).map((value) => [round(value, precision), 1]);
  showCurve({histogram, points, isIsovalues, onChange(changed) {
    if (isIsovalues) {
      writeOutGuess();
      changeKey("isovalue", changed.length > 1 ? changed.map(([value]) => value) : changed[0][0]);
    } else {
      changeKey("transfer", {...writeOutLook(), opacity: changed});
    }
    drawMoving();
  }});
}

function showLook() {
  const {look} = state.figure;
  byId("look").hidden = !look || !look.transfer;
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
    drawFull();
  }}, name || `volume ${index}`);
  return element("li", {className: mode && index === state.selected ? "chosen" : ""}, box, button);
}

pictures.addEventListener("figure", () => {
  byId("items").replaceChildren(...state.figure.items.slice(0, MOST_LISTED).map(row));
  showLook();
});
