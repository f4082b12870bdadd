import { deepEqual as eq, equal, match, ok } from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import test from "node:test";
import { key, Site, until } from "./harness.mjs";

/** Sends raw bytes, and gives the socket and a promise of the reply's first part. */
function raw(server, text) {
  const socket = connect(new URL(server.url).port, "127.0.0.1");
  socket.write(text);
  return [socket, once(socket, "data").then(String)];
}

test("a first start makes a key, shows it once and stores only its digest", async (t) => {
  const site = new Site(t, { env: { STEPGRAPH_API_KEY: "" } });
  const first = await site.serve();
  match(first.url, /^http:\/\/127\.0\.0\.1:/);
  await first.stop();
  const second = await site.serve();
  eq([second.key, (await second.ok("GET /me", undefined, { "x-api-key": first.key })).role], [null, "admin"]);
  await second.refuses(401, /send a key/, "GET /metrics", undefined, { "x-api-key": "" });
  if (site.db === "test.db") ok(!readFileSync(site.path("test.db")).includes(first.key));
});

test("every route that shows or changes data needs a key and refuses other sites", async (t) => {
  const server = await new Site(t).serve();
  const open = [];
  for (const [path, operations] of Object.entries((await server.ok("GET /openapi.json")).paths)) {
    for (const [method, { security }] of Object.entries(operations)) {
      const route = `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "x")}`;
      if (security) open.push(path);
      else await server.refuses(401, /wrong/, route, undefined, { "x-api-key": "guess" });
    }
  }
  eq(open, ["/ok", "/", "/assets/{name}", "/files/{ticket}"]);
  await server.refuses(403, /other sites/, "POST /threads", {}, { origin: "https://elsewhere.example" });
  match((await server.call("GET /")).headers.get("content-security-policy"), /default-src 'none'; script-src 'self'/);
  match(await server.ok("GET /metrics", undefined, { "x-api-key": "", authorization: `Bearer ${key}` }), /stepgraph_http_requests_total\{code="4xx"\} [1-9]/);
});

test("a caller reaches no file outside the configured folders, and no URL that is not listed", async (t) => {
  const site = new Site(t, { program: "stepgraph", config: { urls: [{ prefix: "http://127.0.0.1:1/listed/" }], serve: { folders: ["data"] } } });
  mkdirSync(site.path("data"));
  symlinkSync(site.folder, site.path("data/link"));
  symlinkSync(site.path("absent"), site.path("data/dangling"));
  const server = await site.serve();
  for (const path of ["../config.yaml", site.path("config.yaml"), "link/config.yaml", "none/../link/x", "dangling", ".env", "../data-2/x"]) {
    for (const input of [{ sales: [path] }, { out: path }, { sales: { __overwrite__: [path] } }]) {
      await server.refuses(403, /serve.folders/, "POST /runs/wait", { assistant_id: "daily-report", input });
      await server.refuses(403, /serve.folders/, "POST /runs/crons", { assistant_id: "daily-report", input, schedule: "* * * * *" });
    }
  }
  await server.refuses(403, /urls/, "POST /runs/wait", { assistant_id: "daily-report", input: { sales: ["http://127.0.0.1:1/listed/../other"] } });
  await server.refuses(422, /reports/, "POST /runs/wait", { assistant_id: "daily-report", input: { reports: ["x.html"] } });
  match((await server.ok("POST /runs/wait", { assistant_id: "daily-report", input: { sales: ["absent.csv"] } })).__error__.message, /data\/absent.csv/);
});

test("what is too large, too deep, too many or too slow is refused", async (t) => {
  const server = await new Site(t, { config: { serve: { max_body_mb: 1, max_connections: 12, max_queue: 3 } } }).serve();
  const [, slow] = raw(server, "GET /ok HTTP/1.1\r\n");
  await server.refuses(413, /limit/, "POST /threads", "x".repeat(2 << 20));
  await server.refuses(422, /nest|deep/, "POST /threads", `{"metadata":${"[".repeat(9999)}`);
  await server.refuses(422, /object/, "POST /threads", "[]");
  await server.refuses(431, /limit/, "GET /ok", undefined, { padding: "x".repeat(20000) });
  match(await raw(server, "nonsense\r\n\r\n")[1], /^HTTP\/1.1 400/);

  const [thread] = await server.busyThread(1000);
  await until("the queue is full", async () => (await server.call(`POST /threads/${thread}/runs`, { assistant_id: "slow", input: {} })).status === 503);
  const crowd = Array.from({ length: 16 }, () => raw(server, "GET /ok HTTP/1.1\r\n\r\n"));
  ok((await Promise.all(crowd.map(([, reply]) => reply))).some((reply) => reply.startsWith("HTTP/1.1 503")));
  for (const [socket] of crowd) socket.destroy();
  match(await slow, /^HTTP\/1.1 408/);
  equal((await server.ok("GET /ok")).ok, true);
});
