// Numbers and times, as a person would say them.

/** To five significant digits, but with every digit before the point.
 * @param {number} number @returns {string} */
export function brief(number) {
  return String(Math.abs(number) >= 1e4 ? Math.round(number) : Number(number.toPrecision(5)));
}

/** The text with its long fractions made brief.
 * @param {string} text @returns {string} */
export function tidy(text) {
  return text.replace(/(?<![\w.])\d+\.\d{6,}(?:e-?\d+)?(?!\w|\.\d)/g, (number) => brief(Number(number)));
}

/** @param {number} seconds @returns {string} */
export function duration(seconds) {
  const tenths = Math.round(seconds * 10);
  if (tenths < 600) return `${(tenths / 10).toFixed(1)} s`;
  return `${Math.floor(tenths / 600)} min ${((tenths % 600) / 10).toFixed(1)} s`;
}

/** Whether a name is an operator's path or the end of it, as `fire` is of `attack/fire`.
 * @param {string} path @param {string} name @returns {boolean} */
export function fits(path, name) {
  return path === name || path.endsWith(`/${name}`);
}

/** @param {unknown} error @returns {string} */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
