// Starts servers of the build on loopback, each on a port that the system picks.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const require = createRequire(import.meta.url); // It honours NODE_PATH.
export const scaled = (quick, full) => (process.env.STEPGRAPH_SOAK ? full : quick);
export const key = "admin-key";
const bin = process.env.STEPGRAPH_BIN;

export async function until(what, probe, seconds = 20) {
  for (const end = Date.now() + 1000 * seconds; Date.now() < end; await sleep(20)) {
    const found = await probe();
    if (found) return found;
  }
  assert.fail(`timed out waiting until ${what}`);
}

/** A folder, a configuration and a database, for as long as the test runs. */
export class Site {
  servers = [];

  constructor(test, { config = {}, program = "stepgraph-fixtures", env = {} } = {}) {
    this.folder = mkdtempSync(join(tmpdir(), "stepgraph-"));
    this.program = join(bin, program);
    this.env = { PATH: process.env.PATH, STEPGRAPH_API_KEY: key, ...env };
    const postgres = process.env.STEPGRAPH_TEST_POSTGRES;
    this.db = postgres ? `${postgres}?schema=test_${randomUUID().slice(0, 8)}&lease=2` : "test.db";
    this.configure(config);
    test.after(async () => {
      await Promise.all(this.servers.map((server) => server.stop("SIGKILL")));
      rmSync(this.folder, { recursive: true });
    });
  }

  configure(config) {
    writeFileSync(this.path("config.yaml"), JSON.stringify({ db: this.db, ...config, serve: { folders: ["."], ...config.serve } }));
  }

  path(name) {
    return join(this.folder, name);
  }

  cli(...words) {
    return JSON.parse(execFileSync(this.program, [...words, "--config", "config.yaml", "--json"], { cwd: this.folder, env: this.env }));
  }

  async serve() {
    const child = spawn(this.program, ["serve", "--port", "0", "--config", "config.yaml", "--json"], { cwd: this.folder, env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    const server = new Server(child);
    this.servers.push(server);
    const [line] = await once(createInterface(child.stdout), "line");
    Object.assign(server, JSON.parse(line));
    assert.ok(server.url, line);
    return server;
  }
}

export class Server {
  log = "";

  constructor(child) {
    child.stderr?.on("data", (text) => (this.log += text)).pipe(process.stderr);
    this.child = child;
    this.exited = once(child, "exit");
  }

  async stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return (await this.exited)[0];
  }

  get sdk() {
    const { Client } = require("@langchain/langgraph-sdk");
    return new Client({ apiUrl: this.url, apiKey: key, callerOptions: { maxRetries: 0, maxConcurrency: 64 } });
  }

  /** `route` is a method and a path. */
  async call(route, body, headers = {}) {
    const [method, path] = route.split(" ");
    const response = await fetch(this.url + path, { method, headers: { "x-api-key": key, ...headers }, body: typeof body === "object" ? JSON.stringify(body) : body });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: response.headers.get("content-type") === "application/json" ? JSON.parse(text) : text };
  }

  async ok(route, body, headers) {
    const reply = await this.call(route, body, headers);
    assert.ok(reply.status < 300, `${route}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  async refuses(status, words, route, body, headers) {
    const reply = await this.call(route, body, headers);
    assert.equal(reply.status, status, `${route}: ${JSON.stringify(reply.body)}`);
    assert.match(reply.body.message, words);
  }

  /** A new thread, once this run on it has stopped. */
  async threadAfter(graph, input) {
    const thread = randomUUID();
    await this.ok(`POST /threads/${thread}/runs/wait`, { assistant_id: graph, input, if_not_exists: "create" });
    return thread;
  }

  /** A new thread and its run, which is inside the node `work`. */
  async busyThread(ticks, more = {}) {
    const thread = await this.threadAfter("slow", { label: "earlier", ticks: 0 });
    const run = await this.ok(`POST /threads/${thread}/runs`, { assistant_id: "slow", input: { label: "first", ticks, tick_ms: 100 }, ...more });
    await until("the run works", async () => (await this.ok(`GET /threads/${thread}/state`)).next[0] === "work");
    return [thread, run.run_id];
  }
}

export async function collect(stream) {
  const parts = [];
  for await (const part of stream) parts.push(part);
  return parts;
}
