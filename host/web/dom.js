// Every text becomes a text node, so nothing from a state can become markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const words = (name) => name.replaceAll("_", " ");
export const when = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : "");
export const status = (name) => h("span", { class: `status ${name}` }, name === "unused" ? "not run" : name);
export const link = (route, text) => h("a", { href: `#/${route}` }, text);
export const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);
export const folded = (title, ...children) => h("details", {}, h("summary", {}, title), children);

const isShort = (cell) => typeof cell === "string" && cell.length <= 24;

export function table(headings, rows, empty = "None.") {
  if (rows.length === 0) return h("p", { class: "soft" }, empty);
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = rows.map((row) => h("tr", {}, row.map((cell, column) => h("td", { "data-label": headings[column], class: isShort(cell) && "short" }, cell))));
  return h("div", { class: "scroll" }, h("table", {}, head, h("tbody", {}, body)));
}

const isRecord = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
export const isTable = (value) => Array.isArray(value) && value.length > 0 && value.every(isRecord);
export const columnsOf = (records) => [...new Set(records.flatMap(Object.keys))];

/** Any JSON value, whole. A long list is drawn only once it is opened. */
export function show(value) {
  if (value === null || typeof value !== "object") return String(value ?? "");
  if (isRecord(value)) return h("dl", {}, Object.entries(value).map(([key, inner]) => [h("dt", {}, words(key)), h("dd", {}, show(inner))]));
  const draw = () => {
    if (!isTable(value)) return value.map((item) => h("div", {}, show(item)));
    const columns = columnsOf(value);
    return [table(columns.map(words), value.map((record) => columns.map((column) => show(record[column]))))];
  };
  if (value.length <= 20) return draw();
  const list = folded(`${value.length} items`);
  list.addEventListener("toggle", () => list.append(...draw()), { once: true });
  return list;
}

/** A form whose errors appear in it, and which cannot be sent twice at once. */
export function form(submit, ...children) {
  const problem = h("p", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const buttons = [...event.target.querySelectorAll("button")];
    problem.textContent = "";
    for (const button of buttons) button.disabled = true;
    try {
      await submit(event.submitter?.value);
    } catch (error) {
      problem.textContent = error.message;
    }
    for (const button of buttons) button.disabled = false;
  };
  return h("form", { onsubmit }, children, problem);
}

/** Draws `load`'s data, and again whenever it has changed, for as long as it is on the page. */
export async function live(load, draw) {
  let data = await load();
  const box = h("div", {}, draw(data));
  const timer = setInterval(async () => {
    if (!box.isConnected) return clearInterval(timer);
    const fresh = document.hidden ? data : await load().catch(() => data);
    if (JSON.stringify(fresh) !== JSON.stringify(data)) box.replaceChildren(h("div", {}, draw((data = fresh))));
  }, 1500);
  return box;
}

/** Links to the pages before and after this one. */
export function pager(route, page, isFull) {
  return h("p", {}, page > 0 && [link(`${route}?${page - 1}`, "Newer"), " "], isFull && link(`${route}?${page + 1}`, "Older"));
}
export const pageSize = 50;
