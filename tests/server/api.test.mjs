import { deepEqual as eq, equal, match, ok } from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, readFileSync } from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { collect, key, Site, until } from "./harness.mjs";

test("the official JS SDK's checks pass", async (t) => {
  const server = await new Site(t).serve();
  const { stdout } = await promisify(execFile)(process.execPath, [`${import.meta.dirname}/check.mjs`, server.url, key]).catch((failure) => failure);
  match(stdout, /\n56 passed, 0 failed/);
});

test("rollback removes a run and its checkpoints, and a cancelled pending run never starts", async (t) => {
  const server = await new Site(t).serve();
  const [thread] = await server.busyThread(100);
  const { runs, threads } = server.sdk;
  const queued = await runs.create(thread, "slow", { input: { label: "never" } });
  await runs.cancel(thread, queued.run_id, true);
  const { log } = await runs.wait(thread, "slow", { input: { label: "second", ticks: 0 }, multitaskStrategy: "rollback" });
  eq(log, ["begin:earlier", "done:earlier", "begin:second", "done:second"]);
  eq((await runs.list(thread)).map((run) => run.status), ["success", "interrupted", "success"]);
  equal((await threads.getHistory(thread, { limit: 99 })).length, 8);

  const { thread_id: fresh } = await threads.create();
  const run = await runs.create(fresh, "slow", { input: { ticks: 100, tick_ms: 100 } });
  await until("it runs", async () => (await runs.get(fresh, run.run_id)).status === "running");
  await runs.cancel(fresh, run.run_id, true, "rollback");
  eq([await runs.list(fresh), await threads.getHistory(fresh), (await threads.get(fresh)).status], [[], [], "idle"]);
  equal((await runs.wait(fresh, "slow", { input: { label: "again", ticks: 0 } })).log.length, 2);
});

test("forks, resume maps, copies and messages behave as LangGraph's", async (t) => {
  const server = await new Site(t).serve();
  const { runs, threads } = server.sdk;
  const counted = await server.threadAfter("counter", { count: 0 });
  const history = await threads.getHistory(counted);
  const before = { configurable: { checkpoint_id: history[1].checkpoint.checkpoint_id } };
  equal((await threads.getHistory(counted, { before })).length, 3);
  eq(await runs.wait(counted, "counter", { input: { count: 10 }, checkpoint: history[2].checkpoint }), { count: 13, log: ["a", "a", "b", "c"] });
  equal((await threads.getState(counted, history[0].checkpoint)).values.count, 3);

  const asked = (await threads.copy(await server.threadAfter("ask", { question: "q" }))).thread_id;
  const [interrupt] = (await threads.getState(asked)).tasks[0].interrupts;
  equal((await runs.wait(asked, "ask", { command: { resume: { [interrupt.id]: false } } })).answer, false);

  const chat = await server.threadAfter("chat", { messages: [{ role: "system", content: "s", id: "s" }, { role: "user", content: "one" }] });
  const [, , echo] = (await threads.getState(chat)).values.messages;
  await threads.updateState(chat, { values: { messages: [{ ...echo, content: "edited" }, { type: "system", content: "t", id: "s" }] } });
  const { messages } = (await threads.getState(chat)).values;
  eq([messages.map((message) => `${message.type} ${message.content}`), messages[2].id], [["system t", "human one", "ai edited"], echo.id]);
  equal((await runs.wait(null, "memo", { input: { user: "new", note: "x".repeat(4 << 20) } })).previous, null);
  await server.refuses(404, /no thread/, `POST /threads/${randomUUID()}/runs`, { assistant_id: "counter" });
  await server.refuses(404, /no thread/, `POST /threads/${randomUUID()}/copy`);
  await server.refuses(409, /belongs to/, `POST /threads/${chat}/runs`, { assistant_id: "counter" });
  await server.refuses(422, /cuont/, `POST /threads/${counted}/runs`, { assistant_id: "counter", input: { cuont: 1 } });
});

test("a decision continues with the paused run's settings, and a stale resume map answers nothing", async (t) => {
  const server = await new Site(t).serve();
  const { runs, threads } = server.sdk;
  const { thread_id: thread } = await threads.create();
  await runs.wait(thread, "counter", { input: {}, config: { configurable: { step: 10 } }, interruptBefore: ["b"] });
  const [pause] = await server.ok("GET /requests");
  await server.ok(`POST /requests/${pause.id}/approve`);
  await until("it counts on", async () => (await threads.getState(thread)).values.count === 30);

  const asked = await server.threadAfter("ask", { question: "first" });
  const resume = { [(await threads.getState(asked)).tasks[0].interrupts[0].id]: "yes" };
  await runs.wait(asked, "ask", { command: { resume } });
  await runs.wait(asked, "ask", { input: { question: "second" } });
  await server.refuses(409, /answered/, `POST /threads/${asked}/runs/wait`, { assistant_id: "ask", command: { resume } });
});

test("configurable outlasts a pause, whichever of the server and the command line goes on", async (t) => {
  const site = new Site(t);
  const server = await site.serve();
  const { assistants, runs, threads } = server.sdk;
  const { assistant_id: assistant } = await assistants.create({ graphId: "payment", config: { configurable: { user: "nobody" } } });
  const pause = async (more) => {
    const { thread_id: thread } = await threads.create();
    return [thread, (await runs.wait(thread, assistant, { input: { ledger: "ledger" }, ...more })).__interrupt__[0].id];
  };
  const approve = async (thread, request) => {
    const { run } = await server.ok(`POST /requests/${request}/approve`);
    return (await runs.join(thread, run.run_id)).log.at(-1);
  };
  const [kept, replaced] = [await pause({ context: { user: "ann" } }), await pause({ context: { user: "ann" } })];
  await runs.wait(kept[0], assistant, { input: null });
  await runs.wait(replaced[0], assistant, { input: null, context: { user: "bo" } });
  eq([await approve(...kept), await approve(...replaced)], ["pay for ann", "pay for bo"]);
  equal(site.cli("approve", (await pause({ config: { configurable: { user: "cy" } } }))[1]).values.log.at(-1), "pay for cy");
  equal(site.cli("approve", (await pause())[1]).values.log.at(-1), "pay for nobody");
  const typed = site.cli("run", "payment", "--ledger", "ledger", "--configurable", '{"user": "di"}');
  equal(await approve(typed.thread, typed.requests[0].id), "pay for di");

  const { thread_id: counted } = await threads.create();
  await runs.wait(counted, "counter", { input: {}, context: { step: 10 }, interruptBefore: ["b", "c"] });
  const { values, next } = site.cli("approve", site.cli("show", counted).requests[0].id);
  eq([values.count, next], [20, ["c"]]);

  const [cancelled, request] = await pause({ context: { user: "ann" } });
  const run = await runs.create(cancelled, assistant, { input: { work_ms: 700 }, context: { user: "ed" } });
  await until("it runs", async () => (await server.ok(`GET /requests/${request}`)).status === "withdrawn");
  await runs.cancel(cancelled, run.run_id, true);
  equal(await approve(cancelled, (await runs.wait(cancelled, assistant)).__interrupt__[0].id), "pay for ed");
});

test("a rollback gives back the request that its run withdrew, and holds from another server", async (t) => {
  const site = new Site(t);
  const [server, other] = [await site.serve(), await site.serve()];
  const thread = await server.threadAfter("payment", { payee: "a", ledger: "ledger" });
  const run = await server.sdk.runs.create(thread, "payment", { input: { work_ms: 9000 } });
  await until("it runs", async () => (await server.sdk.runs.get(thread, run.run_id)).status === "running");
  await other.sdk.runs.cancel(thread, run.run_id, false, "rollback");
  await other.call(`POST /threads/${thread}/runs/${run.run_id}/cancel`);
  const request = await until("it asks again", async () => (await server.ok("GET /requests"))[0]);
  equal((await server.ok(`GET /requests/${request.id}`)).shown.work_ms, 0);
  await server.refuses(403, /own files/, `POST /requests/${request.id}/approve`, { set: { "/ledger": "config.yaml" } });
});

test("messages keep their ids when others are removed, and a long history arrives whole", async (t) => {
  const server = await new Site(t).serve();
  const { runs, threads } = server.sdk;
  const say = (id) => ({ messages: [{ role: "user", content: "x".repeat(300_000), id }] });
  const chat = await server.threadAfter("chat", say("u1"));
  const ids = async (id) => (await runs.wait(chat, "chat", { input: say(id) })).messages.map((message) => message.id);
  const before = await ids("u2");
  await threads.updateState(chat, { values: { messages: before.slice(0, 2).map((id) => ({ type: "remove", id })) } });
  const after = await ids("u3");
  eq([after.slice(0, 2), new Set(after).size], [before.slice(2), 4]);
  equal((await threads.getHistory(chat, { limit: 99 })).length, 10);
});

test("only an explicit decision opens a gate, once, under the key's name", async (t) => {
  const keys = [{ name: "Aiko", role: "approver", key_env: "A" }, { name: "Vic", role: "viewer", key_env: "V" }];
  const site = new Site(t, { config: { serve: { keys } }, env: { A: "approver-key", V: "viewer-key" } });
  const server = await site.serve();
  const thread = await server.threadAfter("payment", { payee: "a", cents: 9, ledger: "ledger" });
  const [{ id: first }] = await server.ok("GET /requests");
  const wait = `POST /threads/${thread}/runs/wait`;
  equal((await server.ok(wait, { assistant_id: "payment" })).__interrupt__[0].id, first);
  for (const resume of [true, { [first]: "approve" }]) await server.refuses(422, /cannot decide/, wait, { assistant_id: "payment", command: { resume } });
  await server.refuses(422, /requires approval/, `POST /threads/${thread}/state`, { values: {}, as_node: "pay" });
  await server.refuses(409, /approval/, `POST /threads/${thread}/copy`);
  await server.refuses(422, /needs a thread/, "POST /runs/wait", { assistant_id: "payment" });
  await server.ok(wait, { assistant_id: "payment", command: { update: { cents: 8 } } });
  await server.refuses(409, /stale/, `POST /requests/${first}/approve`);

  const approve = `POST /requests/${(await server.ok("GET /requests"))[0].id}/approve`;
  await server.refuses(403, /role approver/, approve, {}, { "x-api-key": "viewer-key" });
  await server.refuses(403, /role admin/, wait, {}, { "x-api-key": "approver-key" });
  await server.refuses(422, /payee/, approve, { set: { "/payee": "b" } });
  await server.refuses(403, /serve.folders/, approve, { set: { "/ledger": "../outside" } });
  ok(!existsSync(site.path("ledger")));
  const replies = await Promise.all([1, 2, 3, 4].map(() => server.call(approve, { set: { "/cents": 7 }, by: "forged" }, { "x-api-key": "approver-key" })));
  eq(replies.map((reply) => reply.status).sort(), [200, 409, 409, 409]);
  await until("it is paid", async () => (await server.ok(`GET /threads/${thread}`)).status === "idle");
  eq([readFileSync(site.path("ledger"), "utf8"), site.cli("show", thread).decisions.at(-1).by], ["a 7\n", "Aiko"]);
});

test("the command line and the server share a database, and the server expires and announces requests", async (t) => {
  const site = new Site(t, { config: { notifiers: { log: { kind: "file", path: "sent" } }, serve: { notify: ["log"], public_url: "https://shop.example" } } });
  const server = await site.serve();
  const { requests } = site.cli("run", "payment", "--thread", "from the shell", "--ledger", "ledger");
  await server.ok(`POST /requests/${requests[0].id}/reject`, { comment: "no" });
  equal((await server.ok("POST /threads/search", { metadata: { graph_id: "payment" } }))[0].outcome, "rejected");

  await server.threadAfter("payment", { ledger: "ledger" });
  const [{ id }] = site.cli("pending");
  await until("it is announced", () => existsSync(site.path("sent")));
  ok(readFileSync(site.path("sent"), "utf8").includes(`https://shop.example/#/requests/${id}`));
  equal(site.cli("approve", id).status, "done");

  const hasty = await server.threadAfter("hasty-payment", {});
  await until("it expires", async () => (await server.ok(`GET /requests?status=all&thread_id=${hasty}`))[0].status === "expired");
});

test("at its start the server tells each schedule's time and warns of bad input, and stores and sends nothing", async (t) => {
  const input = { sales: "sales.csv", inventory: "inventory.csv", currency: "GBP", out: "out", notify: "log" };
  const mistakes = { a_sound: {}, b_zone: { time_zone: "London" }, c_money: { currency: "pounds" }, d_file: { sales: "slaes.csv" }, e_slack: { notify: "team" } };
  const schedules = Object.fromEntries(Object.entries(mistakes).map(([name, input]) => [name, { graph: "operations", when: "0 9 29 2 *", input }]));
  const notifiers = { log: { kind: "file", path: "sent" }, team: { kind: "slack", url_env: "UNSET" } };
  const site = new Site(t, { program: "stepgraph", config: { input, schedules, notifiers } });
  cpSync(`${import.meta.dirname}/../../examples/shop`, site.folder, { recursive: true });
  const server = await site.serve();
  match(server.schedules.a_sound, /-02-29T09:00:00Z$/);
  await until("the last is tried", () => server.log.includes("e_slack"));
  const warnings = server.log.trim().split("\n");
  const expected = [/] the notifier "team" needs the variable UNSET/, /"b_zone" would fail.*London/, /"c_money" would fail.*three-letter/, /"d_file" would fail.*slaes.csv/, /"e_slack" would fail.*UNSET/];
  equal(warnings.length, expected.length, server.log);
  expected.forEach((words, line) => match(warnings[line], words));
  eq([await server.ok("POST /threads/count"), existsSync(site.path("out")), existsSync(site.path("sent"))], [0, false, false]);
});

test("an empty serve.notify sends nothing", async (t) => {
  const site = new Site(t, { config: { notifiers: { log: { kind: "file", path: "sent" } }, serve: { notify: [] } } });
  await (await site.serve()).threadAfter("payment", { ledger: "ledger" });
  await sleep(1200);
  ok(!existsSync(site.path("sent")));
});

test("another server streams, joins and cancels a run", async (t) => {
  const site = new Site(t);
  const [owner, other] = [await site.serve(), await site.serve()];
  const [thread, run] = await owner.busyThread(8, { stream_mode: "custom", stream_resumable: true });
  for (const server of [other, owner]) {
    const parts = await collect(server.sdk.runs.joinStream(thread, run, { lastEventId: "-1" }));
    eq(parts.filter((part) => part.event === "custom").map((part) => part.data.tick), [1, 2, 3, 4, 5, 6, 7, 8]);
    equal((await server.sdk.runs.join(thread, run)).log.at(-1), "done:first");
  }
  for (const server of [other, owner]) {
    const [long, endless] = await owner.busyThread(1000);
    await server.sdk.runs.cancel(long, endless, true);
    equal((await owner.sdk.runs.get(long, endless)).status, "interrupted");
  }
});

test("SIGTERM lets short runs end, and leaves long ones to the next server", async (t) => {
  const site = new Site(t, { config: { serve: { drain_seconds: 1 } } });
  const server = await site.serve();
  const [long, longRun] = await server.busyThread(30);
  const [short] = await server.busyThread(4);
  equal(await server.stop(), 0);
  eq([site.cli("show", short).status, site.cli("show", long).status], ["done", "cancelled"]);
  eq((await (await site.serve()).sdk.runs.join(long, longRun)).log.slice(2), ["begin:first", "done:first"]);
});

test("crons are made, changed, found and deleted through the SDK", async (t) => {
  const server = await new Site(t, { config: { schedules: { morning: { graph: "counter", when: "09:00 Asia/Tokyo every day", input: { count: 5 } } } } }).serve();
  const { crons } = server.sdk;
  match((await crons.search())[0].next_run_date, /T00:00:00/);
  const { cron_id: id } = await crons.create("counter", { schedule: "30 6 * * mon", timezone: "Asia/Kolkata", input: { count: 1 } });
  equal(new Date((await crons.search())[0].next_run_date).toUTCString().replace(/,.* (\S+) GMT/, " $1"), "Mon 01:00:00");
  equal((await crons.update(id, { enabled: false })).next_run_date, null);
  await crons.delete(id);
  equal(await crons.count({ assistantId: "counter" }), 1);
  await server.refuses(422, /cannot read the schedule/, "POST /runs/crons", { assistant_id: "counter", schedule: "soon" });

  const onThread = `POST /threads/${await server.threadAfter("counter", {})}/runs/crons`;
  await server.refuses(409, /belongs to the graph "counter"/, onThread, { assistant_id: "ask", schedule: "0 0 1 1 *" });
  const own = await server.ok(onThread, { assistant_id: "counter", schedule: "0 0 1 1 *" });
  await server.refuses(409, /belongs to the graph "counter"/, `PATCH /runs/crons/${own.cron_id}`, { assistant_id: "ask" });
});

test("threads are found by id, filtered, sorted and paged", async (t) => {
  const server = await new Site(t).serve();
  const [a, b, c] = [await server.threadAfter("counter", {}), await server.threadAfter("ask", {}), await server.threadAfter("failing", {})];
  await server.ok(`POST /threads/${a}/runs/wait`, { assistant_id: "counter", input: {} });
  const found = async (search) => (await server.ok("POST /threads/search", search)).map((thread) => thread.thread_id);
  eq(await found({ ids: [a, c, a, "absent", "\0"] }), [c, a]);
  eq(await found({ ids: [c, b, a], sort_order: "asc", offset: 1, limit: 1 }), [b]);
  eq(await found({ ids: [a, b], metadata: { graph_id: "ask" } }), [b]);
  eq(await found({ sort_by: "updated_at" }), [a, c, b]);
  eq(await found({ sort_by: "status", sort_order: "asc" }), [c, a, b]);
  eq(await found({ sort_by: "thread_id", sort_order: "asc" }), [a, b, c].sort());
  equal(await server.ok("POST /threads/count", { ids: [a, b], status: "idle" }), 1);
  await server.refuses(422, /cannot sort by "size"/, "POST /threads/search", { sort_by: "size" });
});

test("waiting for a run that pauses gives its values and its interrupts", async (t) => {
  const { runs, threads } = (await new Site(t).serve()).sdk;
  const { thread_id: thread } = await threads.create();
  const { __interrupt__: [interrupt], ...values } = await runs.wait(thread, "ask", { input: { question: "q" } });
  eq([values, interrupt.value], [{ question: "q", log: [] }, { question: "q" }]);
  eq(await runs.join(thread, (await runs.list(thread))[0].run_id), { ...values, __interrupt__: [interrupt] });
});

test("messages come as pairs, can all be removed at once, and stream in both modes under their stored ids", async (t) => {
  const server = await new Site(t).serve();
  const { runs, threads } = server.sdk;
  const chat = await server.threadAfter("chat", { messages: [["user", "one"]] });
  const input = { messages: [["user", "dropped"], { type: "remove", id: "__remove_all__" }, ["user", "two"]] };
  const events = [];
  for await (const event of runs.stream(chat, "chat", { input, streamMode: ["messages", "messages-tuple"] })) events.push(event);
  const { messages } = (await threads.getState(chat)).values;
  eq(messages.map((message) => message.content), ["two", "echo: two"]);
  const data = (name) => events.find(({ event }) => event === name).data;
  eq([data("messages")[0], data("messages/complete")[0], Object.keys(data("messages/metadata"))], [messages[1], messages[1], [messages[1].id]]);
});
