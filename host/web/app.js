import { api, session } from "./api.js";
import { form, h } from "./dom.js";
import { reports } from "./reports.js";
import { audit, inbox, request } from "./requests.js";
import { start } from "./start.js";
import { thread, threads } from "./threads.js";

const lists = { inbox, threads, audit, reports, start };
const items = { requests: request, threads: thread, reports };
const header = document.querySelector("header");
const main = document.querySelector("main");

function signIn() {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = async () => {
    session.key = key.value.trim();
    Object.assign(session, await api("me"));
    localStorage.setItem("key", session.key);
    await route();
  };
  header.replaceChildren(h("strong", {}, "stepgraph"));
  const lost = h("p", { class: "soft" }, "Lost the key that the server showed at its first start? Stop the server, and start it with ", h("code", {}, "--new-key"), ".");
  main.replaceChildren(h("h1", {}, "Sign in"), form(submit, h("label", {}, "Your key", key), h("button", { class: "primary" }, "Sign in")), lost);
  key.focus();
}

function signOut() {
  localStorage.removeItem("key");
  Object.assign(session, { key: "", name: "" });
  signIn();
}

function drawHeader(current) {
  const names = Object.keys(lists).filter((name) => name !== "start" || session.role === "admin");
  const links = names.map((name) => h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, name[0].toUpperCase() + name.slice(1)));
  header.replaceChildren(h("strong", {}, "stepgraph"), h("nav", {}, links), h("span", { class: "soft" }, session.name), h("button", { onclick: signOut }, "Sign out"));
}

async function route() {
  const address = location.hash;
  const [path, page = "0"] = address.slice(2).split("?");
  let view;
  try {
    if (!session.key) return signIn();
    if (!session.name) Object.assign(session, await api("me"));
    const [name, ...ids] = (path || "inbox").split("/").map(decodeURIComponent);
    const views = ids.length > 0 ? items : lists;
    drawHeader(name);
    view = await (Object.hasOwn(views, name) ? views[name] : inbox)({ ids, page: Number(page) || 0, refresh: route });
  } catch (error) {
    if (error.status === 401) return signOut();
    view = h("p", { role: "alert" }, error.message);
  }
  if (address !== location.hash) return;
  main.replaceChildren(h("div", {}, view));
  main.focus();
}

addEventListener("hashchange", route);
await route();
