#include <stepgraph/operations.hpp>

#include "assistants.hpp"
#include "follow.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

enum class Manner { background, wait, stream };

bool cancels_on_disconnect(const Call& call) {
  const auto choice = field<std::string>(call.body, "on_disconnect", "continue");
  if (choice != "cancel" && choice != "continue") invalid("on_disconnect must be cancel or continue");
  return choice == "cancel";
}

/// A bare value answers the one open question, and an object of their ids answers each. Bound to their ids now, the
/// answers cannot reach a question that is asked while the run waits its turn.
JsonObject answers_by_id(const Call& call, const std::string& thread, const Json& given) {
  const std::vector<Request> open = call.service.database->requests({.thread = thread, .open_only = true});
  bool names_ids = false;
  for (const Request& request : given.is_object() ? call.service.database->requests({.thread = thread}) : open) {
    if (!given.is_object() || !given.get_object().contains(request.id)) continue;
    detail::refuse_unless_open(request);
    names_ids = true;
  }
  const auto questions = std::ranges::count(open, RequestKind::question, &Request::kind);
  if (open.empty()) throw Error(Errc::stale, concat("thread ", quote(thread), " has no interrupt to resume"));
  if (questions > 1 && !names_ids) invalid("several interrupts are open; resume with an object of their ids");
  JsonObject answers = names_ids ? given.get_object() : JsonObject{};
  for (const Request& request : open) {
    const bool is_addressed =
        names_ids ? answers.contains(request.id) : questions == 0 || request.kind == RequestKind::question;
    if (!is_addressed || request.kind == RequestKind::before || request.kind == RequestKind::after ||
        request.kind == RequestKind::wait)
      continue;
    if (request.kind != RequestKind::question)
      invalid(concat("a resume cannot decide request ", request.id, "; use the routes under /requests/", request.id));
    answers[request.id] =
        confined(names_ids ? given.at(request.id) : given, request.answer_schema, call.service.bounds);
  }
  return answers;
}

void check_command(const Call& call, const RunRecord& run, Order& order) {
  if (order.checkpoint != 0 && call.service.database->lineage(run.thread, order.checkpoint).empty())
    throw Error(Errc::not_found, concat("thread ", quote(run.thread), " has no such checkpoint"));
  if (order.checkpoint != 0 && !order.answer.is_null() &&
      order.checkpoint != call.service.database->records(run.thread, {.limit = 1}, LogView::checkpoints).at(0).id)
    invalid("command.resume at an earlier checkpoint is not served; run from it with no input, and then resume");
  if (!order.answer.is_null()) order.answer = answers_by_id(call, run.thread, order.answer);
}

template <Manner Way>
void queue_run(Call& call) {
  Service& service = call.service;
  RunRecord run = read_run_body(service, call.body, call.caller.name);
  Order& order = run.order.value();  // NOLINT(bugprone-unchecked-optional-access)
  const bool cancels = cancels_on_disconnect(call);
  const bool creates = call.ids.empty() || member(call.body, "if_not_exists") == "create";
  run.thread = call.ids.empty() ? new_uuid() : call.ids[0];
  run.is_temporary = call.ids.empty() && member(call.body, "on_completion") != "keep";
  if (creates && !is_uuid(run.thread)) invalid("a new thread's id must be a UUID");
  if (!creates && (order.checkpoint != 0 || !order.answer.is_null())) (void)service.listing(run.thread);
  check_command(call, run, order);
  order.streamed = Way == Manner::stream;

  const std::shared_ptr<Feed> feed = service.feeds.of(run.id);
  std::optional<Feed::Reader> reader;
  if (Way == Manner::stream) reader.emplace(feed, -1);
  service.queue.submit(run, creates);
  call.exchange.reply_headers.emplace_back("Content-Location",
                                           concat(call.ids.empty() ? "" : "/threads/" + run.thread, "/runs/", run.id));
  if (Way == Manner::background) return call.reply(run.shown());
  const bool stayed = reader ? stream_run(call, run, *reader, -1, {}) : reply_with_outcome(call, run, *feed);
  if (!stayed && cancels) service.queue.cancel(run, Signal::interrupt);
}

/// Runs on the connection's own thread, and stores nothing.
template <Manner Way>
void run_unstored(Call& call) {
  Service& service = call.service;
  Exchange& exchange = call.exchange;
  const RunRecord run = read_run_body(service, call.body, call.caller.name);
  const ServedGraph& served = service.graph(run.graph);
  if (served.needs_approval)
    invalid(concat("the graph ", quote(run.graph), " waits for approvals, so it needs a thread"));

  const Order order = run.order.value_or(Order{});
  if (!order.answer.is_null() || order.checkpoint != 0) invalid("a resume or a checkpoint needs a thread");

  std::stop_source stop = service.stateless_runs;
  std::optional<std::jthread> watcher;
  if (cancels_on_disconnect(call)) {
    stop = {};
    watcher.emplace([&, stop](const std::stop_token& done) mutable {
      while (sleep_unless_stopped(100ms, done) && exchange.is_client_there() &&
             !service.stateless_runs.stop_requested())
        continue;
      stop.request_stop();
    });
  }
  exchange.reply_headers.emplace_back("Content-Location", "/runs/" + run.id);
  std::int64_t events = 0;
  Audience audience;
  if (Way == Manner::stream) {
    audience = {
        [] { return true; },
        [&](std::string_view event, const std::string& data) { exchange.send(spell_event(events++, event, data)); }};
    exchange.open_stream("text/event-stream");
    audience.tell("metadata", metadata_event(run.id, 1));
  }

  RunStatus status = RunStatus::success;
  std::string outcome;
  const auto fail = [&](Errc code, const char* message) {
    status = RunStatus::error;
    outcome = outcome_of_error(code, message);
    if (audience.tell) audience.tell("error", dump_json(error_of(code, message)));
  };
  try {
    outcome = outcome_of(served, perform(served, memory_checkpointer(), run.id, order, stop.get_token(), audience));
  } catch (const Error& error) {
    fail(error.code(), error.what());
  } catch (const std::exception& error) {
    fail(Errc::invalid_input, error.what());
  }
  watcher.reset();
  service.metrics.count_run(run.graph, name_of(status), system_time() - run.created_at);
  audience.tell ? audience.tell("end", end_event(run.id, status)) : exchange.reply(200, std::move(outcome));
}

RunRecord named_run(const Call& call) {
  std::optional<RunRecord> run = reload(call.service, call.ids[1]);
  if (!run || run->thread != call.ids[0])
    throw Error(Errc::not_found, concat("thread ", quote(call.ids[0]), " has no run ", quote(call.ids[1])));
  return std::move(*run);
}

bool is_set(const Call& call, std::string_view flag) { return call.query(flag) == "1" || call.query(flag) == "true"; }

bool may_cancel(const Call& call) { return is_set(call, "cancel_on_disconnect") && call.caller.role == KeyRole::admin; }

void list_runs(Call& call) {
  (void)call.service.listing(call.ids[0]);
  const auto status = field<std::optional<RunStatus>>(call.body, "status");
  Window window(call.body);
  std::vector<Entry> entries;
  call.service.database->read([&](Catalog& catalog) {
    entries = catalog.entries({.kind = "run",
                               .thread = call.ids[0],
                               .newest_first = true,
                               .limit = status ? SIZE_MAX : window.offset + window.limit});
  });
  JsonArray runs;
  for (const Entry& entry : entries) {
    if (const RunRecord run = read_run(entry); run.status == status.value_or(run.status) && window.admits())
      runs.push_back(run.shown());
  }
  call.reply(runs);
}

void delete_run(Call& call) {
  const RunRecord run = named_run(call);
  if (run.is_active()) throw Error(Errc::busy, "the run has not ended; cancel it first");
  call.service.database->write([&](Catalog& catalog) { catalog.erase("run", run.id); });
  call.reply_nothing();
}

void cancel_run(Call& call) {
  const std::string action = call.query("action");
  if (!action.empty() && action != "interrupt" && action != "rollback") invalid("action must be interrupt or rollback");
  const RunRecord run = named_run(call);
  const std::shared_ptr<Feed> feed = call.service.feeds.of(run.id);
  call.service.queue.cancel(run, action == "rollback" ? Signal::rollback : Signal::interrupt);
  if (!is_set(call, "wait")) return call.reply(nullptr, 202);
  await_run(call, run, *feed, Feed::Stage::ended);
  call.reply_nothing();
}

void join_run(Call& call) {
  const RunRecord run = named_run(call);
  if (!reply_with_outcome(call, run, *call.service.feeds.of(run.id)) && may_cancel(call))
    call.service.queue.cancel(run, Signal::interrupt);
}

void join_stream(Call& call) {
  std::vector<std::string> modes;
  for (const auto& [name, value] : call.exchange.query) {
    if (name != "stream_mode" || value.empty()) continue;
    const Json given = typed_value(value, {});
    std::ranges::move(given.is_array() ? from_json<std::vector<std::string>>(given) : std::vector{value},
                      std::back_inserter(modes));
  }
  const Json last = typed_value(std::string(call.exchange.header("Last-Event-ID")), {});
  const std::optional<std::int64_t> after =
      last.is_int64() ? std::optional(std::clamp<std::int64_t>(last.get_int64(), -1, INT32_MAX)) : std::nullopt;
  Feed::Reader reader(call.service.feeds.of(call.ids[1]), after);
  const RunRecord run = named_run(call);
  if (!stream_run(call, run, reader, after, modes) && may_cancel(call))
    call.service.queue.cancel(run, Signal::interrupt);
}

}  // namespace

Routes run_routes() {
  using enum KeyRole;
  constexpr std::string_view body =
      "assistant_id input command config context metadata stream_mode stream_resumable interrupt_before "
      "interrupt_after checkpoint checkpoint_id multitask_strategy on_disconnect on_completion if_not_exists";
  return {
      {"POST", "/runs/wait", admin, run_unstored<Manner::wait>, "Run without storing anything", body},
      {"POST", "/runs/stream", admin, run_unstored<Manner::stream>, "Stream a run without storing anything", body},
      {"POST", "/runs", admin, queue_run<Manner::background>, "Queue a run on a thread that goes when it is done",
       body},
      {"POST", "/threads/{thread_id}/runs", admin, queue_run<Manner::background>, "Queue a run", body},
      {"POST", "/threads/{thread_id}/runs/wait", admin, queue_run<Manner::wait>, "Queue a run and wait for it", body},
      {"POST", "/threads/{thread_id}/runs/stream", admin, queue_run<Manner::stream>, "Queue a run and stream it", body},
      {"GET", "/threads/{thread_id}/runs", viewer, list_runs, "List a thread's runs", "limit offset status"},
      {"GET", "/threads/{thread_id}/runs/{run_id}", viewer, [](Call& call) { call.reply(named_run(call).shown()); },
       "Get a run"},
      {"DELETE", "/threads/{thread_id}/runs/{run_id}", admin, delete_run, "Delete an ended run"},
      {"POST", "/threads/{thread_id}/runs/{run_id}/cancel", admin, cancel_run,
       "Cancel a run; the query takes wait and action"},
      {"GET", "/threads/{thread_id}/runs/{run_id}/join", viewer, join_run, "Wait for a run", "cancel_on_disconnect"},
      {"GET", "/threads/{thread_id}/runs/{run_id}/stream", viewer, join_stream,
       "Stream a run from now, or after Last-Event-ID", "stream_mode cancel_on_disconnect"}};
}

}  // namespace stepgraph::host
