// Figures, as `1bit-os box` prints them.

export function size(bytes) {
  const unit = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return unit ? `${(bytes / 1024 ** unit).toFixed(1)} ${["KiB", "MiB", "GiB", "TiB"][unit - 1]}` : `${bytes} B`;
}

export const count = (number) => number.toLocaleString("en");

export const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);

/** The box's messages start in lower case, and end with no full stop. */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
