// Vectors, rounding and elements.

export const add = (a, b) => a.map((x, i) => x + b[i]);
export const scale = (a, factor) => a.map((x) => x * factor);
export const subtract = (a, b) => add(a, scale(b, -1));
export const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
export const cross = (a, b) => [0, 1, 2].map((i) =>
  a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
export const length = (a) => Math.hypot(...a);
export const unit = (a) => scale(a, 1 / length(a));
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// Turns a vector anticlockwise about an axis of unit length.
export function rotate(vector, axis, degrees) {
  const angle = degrees * Math.PI / 180;
  const along = scale(axis, dot(axis, vector));
  const across = scale(subtract(vector, along), Math.cos(angle));
  return add(add(along, across), scale(cross(axis, vector), Math.sin(angle)));
}

// Rounds a number, or all numbers of a list, to the power of ten that is next below `precision`.
export function round(value, precision) {
  if (Array.isArray(value)) return value.map((item) => round(item, precision));
  if (typeof value !== "number" || !(precision > 0)) return value;
  const step = 10 ** Math.floor(Math.log10(precision));
  return Number((Math.round(value / step) * step).toPrecision(15));
}

export const brief = (number, digits = 4) => Number(number.toPrecision(digits));

export const SIDES = {
  left: [-1, 0, 0], anterior: [0, 1, 0], superior: [0, 0, 1],
  right: [1, 0, 0], posterior: [0, -1, 0], inferior: [0, 0, -1],
};

export const byId = (id) => document.getElementById(id);

// Strings among the children become text, and never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `other` is what a select shows while its value is none of the names.
export function offer(select, names, value, other) {
  const all = names.includes(value) ? names : [other, ...names];
  if (!same([...select.options].map((option) => option.value), all))
    select.replaceChildren(...all.map((name) => element("option", {disabled: name === other}, name)));
  select.value = names.includes(value) ? value : other;
}

// Calls `move` with each event of a drag, and then `end`.
export function followDrag(start, move, end) {
  const target = start.currentTarget;
  target.setPointerCapture(start.pointerId);
  target.onpointermove = move;
  target.onpointerup = target.onpointercancel = (event) => {
    target.onpointermove = target.onpointerup = target.onpointercancel = null;
    end(event);
  };
}
