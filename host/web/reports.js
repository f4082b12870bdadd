import { api, id } from "./api.js";
import { h, link, pager, pageSize, table, when } from "./dom.js";

export const fileLinks = (report) => h("div", {}, report.files.map((name) => h("div", {}, link(`reports/${id(report.thread_id)}/${id(name)}`, name))));

export async function reports({ ids: [thread, name], page }) {
  if (name) {
    const { url } = await api(`threads/${id(thread)}/files/${id(name)}`, {});
    return [h("h1", {}, name), h("p", {}, h("a", { href: url, download: name }, "Download")), h("iframe", { sandbox: "", src: url, title: name })];
  }
  const found = await api(`reports?limit=${pageSize}&offset=${page * pageSize}`);
  const rows = found.map((report) => [when(report.created_at), link(`threads/${id(report.thread_id)}`, report.graph), fileLinks(report)]);
  return [h("h1", {}, "Reports"), h("section", {}, table(["Run", "Graph", "Files"], rows)), pager("reports", page, found.length === pageSize)];
}
