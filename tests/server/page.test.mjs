// STEPGRAPH_SCREENSHOTS names a folder to leave pictures of the page in.

import { deepEqual as eq, equal, match, ok } from "node:assert/strict";
import { execSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import test from "node:test";
import { key, require, Site, until } from "./harness.mjs";

const markup = "<img src=x onerror=alert(1)>";

async function photograph(page, name) {
  for (const [size, width] of [["phone", 390], ["desktop", 1200]]) {
    await page.setViewportSize({ width, height: 640 });
    ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than a ${size}`);
    if (process.env.STEPGRAPH_SCREENSHOTS) await page.screenshot({ path: `${process.env.STEPGRAPH_SCREENSHOTS}/${name}-${size}.png`, fullPage: name !== "request" || size === "phone" });
  }
}

async function openBrowser(t) {
  const browser = await require("playwright-core").chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  t.after(() => browser.close());
  return browser.newContext({ locale: "en-GB" });
}

test("a seller signs in, starts a run, edits a line and approves it, and a stale tab is refused", async (t) => {
  const input = { sales: "sales.csv", inventory: "inventory.csv", reviews: "reviews.csv", out: "out", currency: "GBP" };
  const site = new Site(t, { program: "stepgraph", config: { input } });
  cpSync(`${import.meta.dirname}/../../examples/shop`, site.folder, { recursive: true });
  const server = await site.serve();
  const context = await openBrowser(t);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("request", (request) => request.url().startsWith(server.url) || faults.push(request.url()));
  const page = await context.newPage();

  await page.goto(`${server.url}/#/start`);
  await page.getByText("--new-key").waitFor();
  await page.getByLabel("Your key").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByText("the key is wrong").waitFor();
  await page.getByLabel("Your key").fill(key);
  await page.keyboard.press("Enter");
  await page.getByLabel("Graph").selectOption("operations");
  await page.getByText("Sends one digest").waitFor();
  await page.getByLabel("date", { exact: true }).fill("2026-12-30");
  await page.getByRole("button", { name: "Start" }).click();
  await page.getByLabel("The graph, now at write_order").waitFor();
  await photograph(page, "thread");

  await page.getByRole("link", { name: "Inbox" }).click();
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  await page.getByRole("link", { name: "needs approval" }).click();
  await page.getByLabel("quantity of TEA-SEN").fill("240");
  match(await page.getByRole("row", { name: "TEA-SEN" }).first().innerText(), /was 504\s+744.00/);
  equal(await page.getByRole("status").innerText(), "Total: 2,978.00 GBP (was 3,796.40)");
  ok(!(await page.locator("main").innerText()).includes("--set"));
  await photograph(page, "edited");
  await page.keyboard.press("Enter");
  const stale = await context.newPage();
  await stale.goto(page.url());
  await stale.getByLabel("quantity of TEA-SEN").waitFor();
  await page.getByLabel("Comment").fill(markup);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Decision", exact: true }).waitFor();
  const orders = () => readdirSync(site.path("out")).filter((name) => name.startsWith("purchase-order"));
  match(readFileSync(site.path(`out/${await until("the order is written", () => orders()[0])}`), "utf8"), /TEA-SEN,Sencha 100 g,240,3.10,744.00/);
  const written = page.locator("section", { hasText: "Files written since" }).getByRole("link");
  await written.waitFor();
  eq(await written.allInnerTexts(), orders());
  await photograph(page, "decided");

  await photograph(stale, "request");
  await stale.getByRole("button", { name: "Approve" }).click();
  await stale.getByText(/Nothing was changed: .* already decided: approved by admin/).waitFor();
  equal(orders().length, 1);

  await page.getByRole("link", { name: "Audit" }).click();
  await page.getByRole("heading", { name: "Audit trail" }).waitFor();
  await page.getByText(markup).waitFor();
  await page.getByRole("link", { name: "Reports" }).click();
  await page.getByRole("link", { name: /digest.*html/ }).click();
  await page.frameLocator("iframe").getByRole("heading", { name: "Morning digest" }).waitFor();
  await photograph(page, "report");

  const report = readdirSync(site.path("out")).find((name) => name.endsWith(".html"));
  writeFileSync(site.path(`out/${report}`), "<p>plain</p><script>document.body.textContent = 'ran'</script>");
  await page.reload();
  await page.frameLocator("iframe").getByText("plain").waitFor();
  eq(faults, []);
});

test("a scheduled run that fails is logged, sent, and shown in the inbox until it is mended", async (t) => {
  const when = new Date(Date.now() + 65_000).toISOString().slice(11, 16);
  const input = { sales: "sales.csv", inventory: "inventory.csv", out: "out", currency: "GBP", notify: "none" };
  const config = { input, notifiers: { log: { kind: "file", path: "sent" } }, schedules: { morning: { graph: "operations", when } } };
  const site = new Site(t, { program: "stepgraph", config });
  const server = await site.serve();
  const page = await (await openBrowser(t)).newPage();
  await page.goto(server.url);
  await page.getByLabel("Your key").fill(key);
  await page.keyboard.press("Enter");
  const sent = (words) => until("it is sent", () => existsSync(site.path("sent")) && words.test(readFileSync(site.path("sent"), "utf8")), 80);
  await sent(/^The scheduled run "morning" of operations failed\n\n.*sales.csv/);
  await until("it is logged", () => /warning.*the scheduled run "morning" failed: .*sales.csv/.test(server.log));
  await page.getByRole("row", { name: /operations \(morning\).*sales.csv/ }).waitFor();
  await photograph(page, "failed");

  cpSync(`${import.meta.dirname}/../../examples/shop`, site.folder, { recursive: true });
  await page.getByRole("link", { name: "operations (morning)" }).click();
  const [{ thread_id: thread }] = await server.ok("GET /runs/crons/failures");
  ok(page.url().endsWith(thread));
  await server.sdk.runs.wait(thread, "operations", { input: {} });
  await sent(/operations \(morning\) waits for a decision\n\n"write_order" needs approval\nRestock proposal. Lines: 3. Units: .*\nhttp/);
  await page.getByRole("link", { name: "Inbox" }).click();
  await page.getByRole("row", { name: /needs approval.*Lines: 3.*operations \(morning\)/ }).waitFor();
  eq(await server.ok("GET /runs/crons/failures"), []);
  await photograph(page, "inbox");
});
