// Numbers and dates as people type them. Each reader gives null for what is wrong or ambiguous.

const MONTH_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", navigator.language];

export function readNumber(typed) {
  const text = typed.normalize("NFKC").replace(/\p{Sc}|%|^[A-Z]{2,3} ?| ?[A-Z]{3}$/gu, "").trim();
  const found = text.match(/^(?:\((.+)\)|[-\u2212] ?(.+)|(.+)-|\+?(.+))$/);
  if (!found) return null;
  const digits = found.slice(1).find(Boolean);
  const plain = withPoint(digits.replace(/(?<=\d)[ '\u2019](?=\d{3})/g, ""));
  return plain && (found[4] ? "" : "-") + plain.replace(/^0+(?=\d)/, "");
}

function withPoint(digits) {
  if (/^\d+(\.\d+)?(e[+-]?\d+)?$/i.test(digits)) return digits;
  if (/^[1-9]\d{0,2},\d{3}$/.test(digits)) return null; // a thousand and more, or one and a bit
  if (/^\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?$/.test(digits) && digits[0] !== "0") return digits.replaceAll(",", "");
  return /^(\d+|\d{1,3}(\.\d{3})+)(,\d+)?$/.test(digits) ? digits.replaceAll(".", "").replace(",", ".") : null;
}

export function readDate(typed) {
  const text = typed.normalize("NFKC").toLowerCase();
  const numbers = text.match(/\d+/g) ?? [];
  const year = numbers.findIndex((number) => number.length === 4);
  if (year < 0) return null;
  const others = numbers.filter((_, at) => at !== year).map(Number);
  const named = monthIn(text.match(/\p{L}{3,}/gu) ?? []);
  if (others.length !== (named ? 1 : 2)) return null;
  if (named) return isoDate(numbers[year], named, others[0]);
  if (year === 0) return isoDate(numbers[year], ...others);
  const readings = new Set([isoDate(numbers[year], ...others), isoDate(numbers[year], others[1], others[0])]);
  readings.delete(null);
  return readings.size === 1 ? [...readings][0] : null;
}

function monthIn(words) {
  const names = (month) => MONTH_LANGUAGES.map((language) => new Date(2000, month - 1).toLocaleString(language, { month: "long" }));
  const isNamed = (month) => names(month).some((name) => words.some((word) => name.toLowerCase().startsWith(word)));
  const months = Array.from({ length: 12 }, (_, at) => at + 1).filter(isNamed);
  return months.length === 1 ? months[0] : 0;
}

function isoDate(year, month, day) {
  const iso = `${year}-${String(month).padStart(2, "0")}-${String(day).padStart(2, "0")}`;
  return new Date(iso).toJSON()?.startsWith(iso) ? iso : null;
}
