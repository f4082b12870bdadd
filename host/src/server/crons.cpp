#include "crons.hpp"

#include <stepgraph/detail/log.hpp>

#include "announcer.hpp"
#include "assistants.hpp"
#include "schedule.hpp"

namespace stepgraph::host {
namespace {

constexpr std::chrono::hours catch_up{24};

struct Cron {
  std::string id{};
  std::string name{};  ///< In the configuration. Empty for one made through the API.
  std::string thread{};
  std::string schedule{};
  std::string timezone = "UTC";
  bool enabled = true;
  bool keeps_thread = false;
  std::optional<Time> end_time{};
  Time next{};
  Json payload = JsonObject{};  ///< As the body of a run.
  std::string assistant{};
  std::string by{};
  Time created_at{};
  Time updated_at{};

  [[nodiscard]] bool will_fire() const { return enabled && next <= end_time.value_or(Time::max()); }
  void plan(Time now) { next = Schedule(schedule, timezone).next_after(now); }
};
BOOST_DESCRIBE_STRUCT(Cron, (),
                      (id, name, thread, schedule, timezone, enabled, keeps_thread, end_time, next, payload, assistant,
                       by, created_at, updated_at))

Json show(const Cron& cron) {
  const auto time = [](std::optional<Time> given) { return given ? Json(api_time(*given)) : Json(); };
  return JsonObject{{"cron_id", cron.id},
                    {"assistant_id", cron.assistant},
                    {"thread_id", cron.thread.empty() ? Json() : Json(cron.thread)},
                    {"schedule", cron.schedule},
                    {"timezone", cron.timezone},
                    {"enabled", cron.enabled},
                    {"end_time", time(cron.end_time)},
                    {"next_run_date", time(cron.will_fire() ? std::optional(cron.next) : std::nullopt)},
                    {"on_run_completed", cron.keeps_thread ? "keep" : "delete"},
                    {"payload", cron.payload},
                    {"metadata", object_field(cron.payload, "metadata")},
                    {"user_id", cron.by},
                    {"created_at", time(cron.created_at)},
                    {"updated_at", time(cron.updated_at)}};
}

void save(Catalog& catalog, const Cron& cron) {
  catalog.put({"cron", cron.id, cron.thread, "", cron.created_at, cron.updated_at, stored_text(cron)});
}

std::optional<Cron> find_cron(Catalog& catalog, const std::string& id) {
  const std::optional<Entry> entry = catalog.entry("cron", id);
  return entry ? std::optional(from_json<Cron>(parse_json(entry->body))) : std::nullopt;
}

/// Without those of another server's configuration, or of an earlier one.
std::vector<Cron> all_crons(const Service& service) {
  std::vector<Entry> entries;
  service.database->read([&](Catalog& catalog) { entries = catalog.entries({.kind = "cron"}); });
  std::vector<Cron> crons;
  for (const Entry& entry : entries) crons.push_back(from_json<Cron>(parse_json(entry.body)));
  std::erase_if(crons, [&](const Cron& cron) {
    return !cron.name.empty() && !service.config.settings().schedules.contains(cron.name);
  });
  return crons;
}

/// The configuration's own input is trusted, and is not stored, since a URL in it may hold a secret.
JsonObject configured_input(const Service& service, const ScheduledRun& scheduled) {
  const ServedGraph& served = service.graph(scheduled.graph);
  const Json input = interpret(scheduled.input.is_null() ? JsonObject{} : scheduled.input, served.input_schema,
                               service.config.folder(), true);
  (void)served.hosted.graph.parse_input(input);
  return input.get_object();
}

RunRecord run_for(const Service& service, const Cron& cron) {
  RunRecord run = read_run_body(service, cron.payload, cron.by);
  Order& order = run.order.value();  // NOLINT(bugprone-unchecked-optional-access)
  order.action = Action::input;
  order.schedule = cron.name;
  run.thread = cron.thread.empty() ? new_uuid() : cron.thread;
  run.is_temporary = cron.thread.empty() && !cron.keeps_thread;
  run.schedule = cron.name.empty() ? cron.id : cron.name;
  run.metadata.as_object()["cron_id"] = cron.id;
  return run;
}

void fire(Service& service, const Cron& cron, Time now) {
  const Schedule schedule(cron.schedule, cron.timezone);
  const auto move_on = [&](Catalog& catalog) {
    std::optional<Cron> stored = find_cron(catalog, cron.id);
    if (!stored || stored->next != cron.next || !stored->will_fire()) return false;
    stored->next = schedule.next_after(now);
    save(catalog, *stored);
    return true;
  };
  const Time latest_due = std::min(now, cron.end_time.value_or(now));
  RunRecord failed{.id = new_uuid(),
                   .thread = cron.thread,
                   .graph = text_member(cron.payload, "assistant_id"),
                   .updated_at = now,
                   .schedule = cron.name.empty() ? cron.id : cron.name,
                   .error = "its time was missed by more than a day"};
  try {
    if (cron.next >= now - catch_up || schedule.next_after(now - catch_up) <= latest_due)
      return service.queue.submit(run_for(service, cron), cron.thread.empty(), move_on);
  } catch (const Error& error) {
    if (error.code() == Errc::storage) throw;
    failed.error = error.what();
  } catch (const Refusal& refusal) {
    if (refusal.status == 503) throw;
    failed.error = refusal.what();
  }
  detail::log(LogLevel::warning, concat("the schedule ", quote(failed.schedule), " did not run: ", failed.error));
  service.database->write([&](Catalog& catalog) {
    if (move_on(catalog)) note_failure(catalog, failed, !service.notifiers.empty());
  });
}

void apply(Cron& cron, const Call& call) {
  cron.schedule = field(call.body, "schedule", cron.schedule);
  cron.timezone = field(call.body, "timezone", cron.timezone);
  cron.enabled = field(call.body, "enabled", cron.enabled);
  cron.end_time = field(call.body, "end_time", cron.end_time);
  cron.keeps_thread =
      field<std::string>(call.body, "on_run_completed", cron.keeps_thread ? "keep" : "delete") == "keep";
  for (const char* key : {"assistant_id", "input", "config", "context", "metadata", "interrupt_before",
                          "interrupt_after", "multitask_strategy", "stream_mode", "stream_resumable", "webhook"}) {
    if (!member(call.body, key).is_null()) cron.payload.as_object()[key] = call.body.at(key);
  }
  cron.by = call.caller.name;
  const RunRecord run = read_run_body(call.service, cron.payload, cron.by);
  cron.assistant = run.assistant;
  call.service.database->read([&](Catalog& catalog) {
    if (const auto thread = catalog.listing(cron.thread)) check_graph(catalog, *thread, run.graph);
  });
  cron.plan(cron.updated_at = system_time());
}

void create_cron(Call& call) {
  Cron cron{.id = new_uuid(),
            .thread = call.ids.empty() ? "" : call.service.listing(call.ids[0]).info.thread,
            .created_at = system_time()};
  apply(cron, call);
  call.service.database->write([&](Catalog& catalog) { save(catalog, cron); });
  call.reply(show(cron));
}

Cron named_cron(const Call& call) {
  std::optional<Cron> cron;
  call.service.database->read([&](Catalog& catalog) { cron = find_cron(catalog, call.ids[0]); });
  if (!cron) throw Error(Errc::not_found, concat("there is no cron ", quote(call.ids[0])));
  if (!cron->name.empty())
    throw Refusal(409, concat("the schedule ", quote(cron->name), " is changed in the configuration"));
  return *cron;
}

void patch_cron(Call& call) {
  Cron cron = named_cron(call);
  apply(cron, call);
  call.service.database->write([&](Catalog& catalog) {
    const std::optional<Cron> stored = find_cron(catalog, cron.id);
    if (!stored) throw Error(Errc::not_found, concat("there is no cron ", quote(cron.id)));
    if (stored->enabled && stored->schedule == cron.schedule && stored->timezone == cron.timezone)
      cron.next = stored->next;
    save(catalog, cron);
  });
  call.reply(show(cron));
}

void remove_cron(Call& call) {
  const Cron cron = named_cron(call);
  call.service.database->write([&](Catalog& catalog) {
    catalog.erase("cron", cron.id);
    clear_failure(catalog, cron.id);
  });
  call.reply_nothing();
}

JsonArray matching_crons(const Call& call) {
  JsonObject wanted{{"metadata", object_field(call.body, "metadata")}};
  if (const auto id = field<std::string>(call.body, "assistant_id"); !id.empty())
    wanted["assistant_id"] = find_assistant(call.service, id).assistant_id;
  for (const char* key : {"thread_id", "enabled"}) {
    if (!member(call.body, key).is_null()) wanted[key] = call.body.at(key);
  }
  JsonArray found;
  for (const Cron& cron : all_crons(call.service)) {
    Json shown = show(cron);
    for (const char* may_be_secret : {"config", "context"}) {
      if (call.caller.role != KeyRole::admin) shown.at("payload").as_object().erase(may_be_secret);
    }
    if (includes(shown, wanted)) found.push_back(std::move(shown));
  }
  return found;
}

/// Whether someone has since brought the run's thread to its end, or to a pause.
bool is_mended(Catalog& catalog, const RunRecord& failed) {
  const std::optional<detail::Listing> thread = catalog.listing(failed.thread);
  if (!thread || thread->info.updated_at <= failed.updated_at) return false;
  const Status status = thread->info.status;
  return status == Status::done || status == Status::paused || status == Status::rejected;
}

void list_failures(Call& call) {
  JsonArray failures;
  call.service.database->read([&](Catalog& catalog) {
    failures.clear();
    for (const RunRecord& run : noted_failures(catalog)) {
      const bool is_scheduled =
          call.service.config.settings().schedules.contains(run.schedule) || catalog.entry("cron", run.schedule);
      if (!is_scheduled || is_mended(catalog, run)) continue;
      failures.push_back(JsonObject{{"schedule", run.schedule},
                                    {"graph", run.graph},
                                    {"thread_id", run.thread.empty() ? Json() : Json(run.thread)},
                                    {"failed_at", api_time(run.updated_at)},
                                    {"error", valid_utf8(run.error)}});
    }
  });
  call.reply(failures);
}

/// Why the schedule's input would be refused now. Empty if it would not.
std::string try_input(const ServedGraph& served, const std::string& schedule, const std::stop_token& stop) {
  bool was_accepted = false;
  RunOptions options = served.hosted.run;
  options.stop = stop;
  options.rehearsal = true;
  options.on_event = {};
  options.on_stored = [&] {
    was_accepted = true;
    throw Error(Errc::cancelled, "no node is to run");
  };
  try {
    const AnyGraph apart = served.hosted.graph.with_storage(memory_checkpointer(), memory_store());
    apart.invoke(apart.parse_input(served.defaults_for(schedule)), options);
  } catch (const std::exception& error) {
    if (!was_accepted && !stop.stop_requested()) return error.what();
  }
  return {};
}

}  // namespace

std::map<std::string, Time> adopt_schedules(Service& service) {
  std::map<std::string, Time> next_times;
  const Time now = system_time();
  for (const auto& [name, scheduled] : service.config.settings().schedules) {
    Cron cron{.id = uuid_of("schedule " + name),
              .name = name,
              .schedule = scheduled.when,
              .keeps_thread = true,
              .payload = JsonObject{{"assistant_id", scheduled.graph}, {"metadata", JsonObject{{"schedule", name}}}},
              .by = "schedule",
              .created_at = now,
              .updated_at = now};
    try {
      cron.assistant = service.graph(scheduled.graph).assistant_id;
      cron.plan(now);
      service.graphs.at(scheduled.graph).scheduled_input[name] = configured_input(service, scheduled);
    } catch (const Error& error) {
      invalid(concat("the schedule ", quote(name), ": ", error.what()));
    }
    service.database->write([&](Catalog& catalog) {
      const std::optional<Cron> known = find_cron(catalog, cron.id);
      const bool is_same = known && known->schedule == cron.schedule && known->assistant == cron.assistant;
      if (!is_same) save(catalog, cron);
      next_times[cron.name] = is_same ? known->next : cron.next;
    });
  }
  return next_times;
}

void try_schedules(const Service& service, const std::stop_token& stop) {
  for (const auto& [name, scheduled] : service.config.settings().schedules) {
    if (stop.stop_requested()) return;
    if (const std::string problem = try_input(service.graph(scheduled.graph), name, stop); !problem.empty())
      detail::log(LogLevel::warning, concat("the schedule ", quote(name), " would fail if it ran now: ", problem));
  }
}

void fire_schedules(Service& service, Time now) {
  for (const Cron& cron : all_crons(service)) {
    if (cron.will_fire() && cron.next <= now) fire(service, cron, now);
  }
}

Routes cron_routes() {
  using enum KeyRole;
  constexpr std::string_view body =
      "assistant_id schedule timezone end_time enabled on_run_completed input config context metadata "
      "multitask_strategy";
  return {
      {"POST", "/runs/crons", admin, create_cron, "Schedule runs, each on a new thread", body},
      {"POST", "/threads/{thread_id}/runs/crons", admin, create_cron, "Schedule runs on a thread", body},
      {"POST", "/runs/crons/search", viewer, [](Call& call) { call.reply(page_of(matching_crons(call), call.body)); },
       "Search schedules", "assistant_id thread_id enabled metadata limit offset sort_by sort_order"},
      {"POST", "/runs/crons/count", viewer, [](Call& call) { call.reply(matching_crons(call).size()); },
       "Count schedules", "assistant_id thread_id metadata"},
      {"GET", "/runs/crons/failures", viewer, list_failures, "The schedules whose latest run failed, and why"},
      {"PATCH", "/runs/crons/{cron_id}", admin, patch_cron, "Change a schedule", body},
      {"DELETE", "/runs/crons/{cron_id}", admin, remove_cron, "Delete a schedule"}};
}

}  // namespace stepgraph::host
