#include "run_record.hpp"

#include "fields.hpp"

namespace stepgraph::host {

Json Order::configurable_over(const Json& base) const {
  Json all = base;
  for (const Json* over : {&base_configurable, &configurable}) {
    if (over->is_object()) all = merged(all.is_object() ? all.get_object() : JsonObject{}, over->get_object());
  }
  return all;
}

Json RunRecord::shown() const {
  JsonObject run{{"run_id", id},
                 {"thread_id", thread},
                 {"assistant_id", assistant},
                 {"status", name_of(status)},
                 {"metadata", metadata},
                 {"multitask_strategy", name_of(multitask)},
                 {"created_at", api_time(created_at)},
                 {"updated_at", api_time(updated_at)}};
  if (!error.empty()) run["error"] = error;
  return run;
}

RunRecord read_run(const Entry& entry) { return from_json<RunRecord>(parse_json(entry.body)); }

std::optional<RunRecord> find_run(Catalog& catalog, const std::string& id) {
  const std::optional<Entry> entry = catalog.entry("run", id);
  return entry ? std::optional(read_run(*entry)) : std::nullopt;
}

std::vector<RunRecord> active_runs(Catalog& catalog, const std::string& thread, std::size_t limit) {
  std::vector<RunRecord> runs;
  for (const Entry& entry : catalog.entries({.kind = "run", .thread = thread, .work_only = true, .limit = limit}))
    runs.push_back(read_run(entry));
  return runs;
}

void check_graph(Catalog& catalog, const detail::Listing& thread, const std::string& graph) {
  const ThreadInfo& info = thread.info;
  if (info.status == Status::unused && !thread.has_work) return;
  const std::string own = info.status != Status::unused ? info.graph : active_runs(catalog, info.thread, 1).at(0).graph;
  if (own != graph)
    throw Error(Errc::graph_mismatch, concat("thread ", quote(info.thread), " belongs to the graph ", quote(own)));
}

void save_run(Catalog& catalog, const RunRecord& run) {
  catalog.put(
      {"run", run.id, run.thread, run.is_active() ? run.graph : "", run.created_at, run.updated_at, stored_text(run)});
}

void carry_settings(Catalog& catalog, const RunRecord& run, const Order& order) {
  Order kept = order.action == Action::resume ? find_settings(catalog, run.thread).order.value_or(Order{}) : Order{};
  kept.configurable = order.configurable_over(JsonObject{});
  if (order.recursion_limit) kept.recursion_limit = order.recursion_limit;
  if (order.adds_pauses()) {
    kept.interrupt_before = order.interrupt_before;
    kept.interrupt_after = order.interrupt_after;
  }
  const bool has_any = run.is_temporary || !run.schedule.empty() || kept.recursion_limit || kept.adds_pauses() ||
                       !kept.configurable.get_object().empty();
  if (!has_any) return drop_settings(catalog, run.thread);
  const RunRecord settings{.order = std::move(kept), .is_temporary = run.is_temporary, .schedule = run.schedule};
  const Time now = system_time();
  catalog.put({"settings", run.thread, run.thread, "", now, now, stored_text(settings)});
}

void drop_settings(Catalog& catalog, const std::string& thread) { catalog.erase("settings", thread); }

RunRecord find_settings(Catalog& catalog, const std::string& thread) {
  const std::optional<Entry> entry = catalog.entry("settings", thread);
  return entry ? read_run(*entry) : RunRecord{};
}

void inherit_settings(RunRecord& run, const RunRecord& earlier) {
  if (!earlier.order || !run.order) return;
  Order& order = *run.order;
  run.schedule = earlier.schedule;
  order.base_configurable = earlier.order->configurable_over(order.base_configurable);
  if (order.action == Action::resume) return;
  run.is_temporary = earlier.is_temporary;
  order.recursion_limit = earlier.order->recursion_limit;
  order.interrupt_before = earlier.order->interrupt_before;
  order.interrupt_after = earlier.order->interrupt_after;
}

void send_signal(Catalog& catalog, const RunRecord& run, Signal signal) {
  if (signal == Signal::interrupt && find_cancel(catalog, run.id)) return;  // A rollback stays one.
  const Time now = system_time();
  catalog.put({signal == Signal::watch ? "watch" : "cancel", run.id, run.thread, "", now, now, to_json_text(signal)});
}

std::optional<Signal> find_cancel(Catalog& catalog, const std::string& run) {
  const std::optional<Entry> entry = catalog.entry("cancel", run);
  return entry ? std::optional(from_json<Signal>(parse_json(entry->body))) : std::nullopt;
}

}  // namespace stepgraph::host
