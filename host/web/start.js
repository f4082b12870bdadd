import { api, id } from "./api.js";
import { form, h, section, table, when, words } from "./dom.js";

const withoutNull = (schema) => schema.anyOf?.[0] ?? schema;
const isMessages = (schema) => schema.items?.properties?.tool_call_id !== undefined;

function inputFor(schema) {
  const options = schema.enum ?? (schema.type === "boolean" && ["true", "false"]);
  if (options) return h("select", {}, ["", ...options].map((option) => h("option", {}, option)));
  if (schema.type === "string") return h("input", { type: schema.format === "date" ? "date" : "text" });
  if (schema.type === "integer" || schema.type === "number") return h("input", { type: "number", step: schema.type === "integer" ? 1 : "any" });
  return h("textarea", { rows: 2, placeholder: isMessages(schema) ? "A message" : schema.items?.type === "string" ? "One on each line" : "JSON" });
}

function valueOf(name, text, schema) {
  if (schema.type === "string" || isMessages(schema)) return text;
  if (schema.type === "integer" || schema.type === "number") return Number(text);
  if (schema.items?.type === "string") return text.split("\n").map((line) => line.trim()).filter(Boolean);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${words(name)} must be JSON.`);
  }
}

async function inputForm(assistant) {
  const { input_schema: schema, configured } = await api(`assistants/${assistant.assistant_id}/schemas`);
  const fields = Object.entries(schema.properties).map(([name, inner]) => ({ name, schema: withoutNull(inner), input: inputFor(withoutNull(inner)) }));
  const submit = async () => {
    const given = fields.filter(({ input }) => input.value.trim() !== "").map(({ name, input, schema }) => [name, valueOf(name, input.value, schema)]);
    const run = await api("runs", { assistant_id: assistant.assistant_id, input: Object.fromEntries(given), on_completion: "keep" });
    location.hash = `#/threads/${id(run.thread_id)}`;
  };
  const labels = fields.map(({ name, input }) => h("label", {}, words(name), configured.includes(name) && h("span", { class: "soft" }, " (set in the configuration)"), input));
  return form(submit, h("p", {}, assistant.description), h("p", { class: "soft" }, "A blank field keeps its default."), labels, h("button", { class: "primary" }, "Start"));
}

export async function start() {
  const [assistants, crons] = await Promise.all([api("assistants/search", { limit: 1000, sort_by: "name", sort_order: "asc" }), api("runs/crons/search", { limit: 1000 })]);
  const box = h("div", {}, assistants.length > 0 && (await inputForm(assistants[0])));
  const onchange = async (event) => box.replaceChildren(await inputForm(assistants[event.target.selectedIndex]));
  const choice = h("select", { onchange }, assistants.map((assistant) => h("option", {}, assistant.name)));
  const schedules = crons.map((cron) => [cron.payload.assistant_id, cron.schedule, when(cron.next_run_date)]);
  return [h("h1", {}, "Start a run"), h("section", {}, h("label", {}, "Graph", choice), box), section("Schedules", table(["Graph", "When", "Next"], schedules))];
}
