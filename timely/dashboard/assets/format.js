// Numbers as short text, and elements whose contents are only ever text or other elements.

function scaled(n, base, units) {
  let i = 0;
  for (; n >= 999.5 && i < units.length - 1; i++) n /= base;
  return (i > 0 && n < 9.95 ? n.toFixed(1) : Math.round(n)) + units[i];
}

export const count = n => scaled(n, 1000, ["", "k", "M", "G", "T"]);
export const bytes = n => scaled(n, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
export const plural = (n, one, many) => `${n} ${n === 1 ? one : many}`;

export function seconds(s) {
  if (s >= 6000) return `${(s / 3600).toFixed(1)} h`;
  return s >= 100 ? `${Math.round(s / 60)} min` : scaled(s * 1e6, 1000, [" µs", " ms", " s"]);
}

export const byId = id => document.getElementById(id);

export function element(tag, properties, ...children) {
  const e = Object.assign(document.createElement(tag), properties);
  e.append(...children);
  return e;
}
