// Values and their paths. Both are kept as JSON text, since JavaScript would round a long number.

export const WHOLE = '""';

export function parse(json) {
  const exact = (_, value, raw) => (typeof value === "number" && raw ? JSON.rawJSON(raw.source) : value);
  return JSON.parse(json, exact);
}

export function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);
}

export function editable(json) {
  const value = parse(json);
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

export function readable(json) {
  const text = editable(json);
  return json.startsWith('"') && isJson(text) ? JSON.stringify(text) : text; // "12" must not look like 12
}

export function stepsOf(path) {
  const steps = JSON.parse(path).matchAll(/\[(\d+|"(?:[^"\\]|\\.)*")\]|([^.[\]"]+)/g);
  return [...steps].map(([, quoted, key]) => (quoted ? JSON.parse(quoted) : key));
}

export function pathOf(steps) {
  const plain = (step) => typeof step === "string" && /^[^.[\]"]+$/.test(step);
  const written = steps.map((step, at) => (plain(step) ? (at ? `.${step}` : step) : `[${JSON.stringify(step)}]`));
  return JSON.stringify(written.join(""));
}

export function pathAt(row) {
  return row?.dataset.path && pathOf(stepsOf(row.dataset.path));
}

export function isWithin(path, outer) {
  const steps = stepsOf(path);
  return stepsOf(outer).every((step, at) => step === steps[at]);
}

export function valueAt(data, steps) {
  return steps.reduce((value, step) => (value && Object.hasOwn(value, step) ? value[step] : undefined), data);
}

export function withValue(data, [step, ...rest], value) {
  if (step === undefined) return value;
  const inner = withValue(valueAt(data, [step]), rest, value);
  if (typeof step === "string") return { ...(isRecord(data) ? data : {}), [step]: inner };
  return Object.assign(Array.isArray(data) ? [...data] : [], { [step]: inner });
}

export function outlineAt(answer, steps) {
  const child = (own, step) => (typeof step === "number" ? own.items : valueAt(own.properties, [step])) ?? {};
  return steps.reduce(child, JSON.parse(answer.outline));
}
