// The scene: the file as the server last read it, and this page's unsaved changes to it.
import {same} from "./helpers.js";

export const state = {
  file: null, // the reply to "scene"
  changes: {}, // from paths to values, as for --set
  frame: 0,
  selected: 0, // the volume whose look is being edited
  figure: null, // what came with the last full picture
};

// A reply is JSON, a NUL byte, and perhaps a PNG.
export async function ask(action, request = {}) {
  try {
    const response = await fetch(action, {method: "POST", body: JSON.stringify(request)});
    const bytes = new Uint8Array(await response.arrayBuffer());
    const end = bytes.indexOf(0);
    return {...JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), png: bytes.subarray(end + 1)};
  } catch (error) {
    return {error: "mvrender view does not answer. Has it stopped?"};
  }
}

export const askAboutScene = (action, request) =>
  ask(action, {changes: state.changes, frame: state.frame, ...request});

const valueIn = (tree, path) => path.split(".").reduce((node, key) => node && node[key], tree);

// The value at a path in the file, and that with the changes.
export const stated = (path) => valueIn(state.file.scene, path);
export const current = (path) => (path in state.changes ? state.changes[path] : stated(path));

// The camera's keys with those that were guessed, which a stated direction would take away.
export const wholeCamera = () => ({...(state.figure.guess || {}).camera, ...current("camera")});

// A value of null leaves the key to its default.
export function change(path, value) {
  const before = stated(path);
  if (same(value, before === undefined ? null : before)) delete state.changes[path];
  else state.changes[path] = value;
}

// Takes a new version of the file. Where that has changed the camera, the clip planes or a volume,
// it wins over this page's changes to the same.
export function adopt(file) {
  for (const path of Object.keys(state.changes)) {
    const owner = path.split(".").slice(0, 2).join(".");
    if (!same(valueIn(file.scene, owner), stated(owner))) delete state.changes[path];
  }
  state.file = file;
}

// Takes the file that was saved with the changes `sent`, and keeps any that were made meanwhile.
export function adoptSaved(file, sent) {
  const later = [...new Set([...Object.keys(sent), ...Object.keys(state.changes)])]
    .filter((path) => !same(sent[path], state.changes[path])).map((path) => [path, current(path)]);
  Object.assign(state, {file, changes: {}});
  for (const [path, value] of later) change(path, value === undefined ? null : value);
}

// Whether the film's keyframes set this path, or anything within it.
export const isKeyed = (path) =>
  Object.keys(stated("frames.keys") || {}).some((keyed) => `${keyed}.`.startsWith(`${path}.`));
