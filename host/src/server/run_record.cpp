#include "run_record.hpp"

#include "fields.hpp"

namespace stepgraph::host {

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

void carry_settings(Catalog& catalog, const RunRecord& ended, const Order& order) {
  const bool has_own = ended.is_temporary || order.recursion_limit || !order.interrupt_before.empty() ||
                       !order.interrupt_after.empty() ||
                       (order.configurable.is_object() && !order.configurable.get_object().empty());
  if (!ended.paused || !has_own) return catalog.erase("settings", ended.thread);
  const RunRecord kept{.order = Order{.configurable = order.configurable,
                                      .recursion_limit = order.recursion_limit,
                                      .interrupt_before = order.interrupt_before,
                                      .interrupt_after = order.interrupt_after},
                       .is_temporary = ended.is_temporary};
  catalog.put({"settings", ended.thread, ended.thread, "", ended.updated_at, ended.updated_at, stored_text(kept)});
}

void inherit_settings(Catalog& catalog, RunRecord& run) {
  const std::optional<Entry> entry = catalog.entry("settings", run.thread);
  RunRecord kept = entry ? read_run(*entry) : RunRecord{};
  if (!kept.order || !run.order) return;
  run.is_temporary = kept.is_temporary;
  run.order->configurable = std::move(kept.order->configurable);
  run.order->recursion_limit = kept.order->recursion_limit;
  run.order->interrupt_before = std::move(kept.order->interrupt_before);
  run.order->interrupt_after = std::move(kept.order->interrupt_after);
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
