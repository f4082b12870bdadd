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

void save_run(Catalog& catalog, const RunRecord& run) {
  catalog.put(
      {"run", run.id, run.thread, run.is_active() ? run.graph : "", run.created_at, run.updated_at, stored_text(run)});
}

void send_signal(Catalog& catalog, const RunRecord& run, Signal signal) {
  const Time now = system_time();
  catalog.put({signal == Signal::watch ? "watch" : "cancel", run.id, run.thread, "", now, now, to_json_text(signal)});
}

std::optional<Signal> find_cancel(Catalog& catalog, const std::string& run) {
  const std::optional<Entry> entry = catalog.entry("cancel", run);
  return entry ? std::optional(from_json<Signal>(parse_json(entry->body))) : std::nullopt;
}

}  // namespace stepgraph::host
