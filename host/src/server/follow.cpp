#include "follow.hpp"

#include <stepgraph/operations.hpp>

#include "relay.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;
using Stage = Feed::Stage;

constexpr auto look_every = 100ms;
/// Proxies and clients give up on a connection that stays silent.
constexpr auto keep_alive_every = 15s;
constexpr const char* stopping = "the server is stopping; the run goes on when one is back";

std::string stored_outcome(const Service& service, const RunRecord& begun) {
  const RunRecord run = reload(service, begun.id).value_or(begun);
  if (run.status == RunStatus::error) return outcome_of_error(run.error_code.value_or(Errc::node_failed), run.error);
  const ServedGraph& served = service.graph(run.graph);
  Result<Json> thread = served.hosted.graph.get_state(run.thread);
  if (run.checkpoint != 0 && thread.checkpoint != run.checkpoint) {
    thread.values = served.hosted.graph.values_at(run.thread, run.checkpoint);
    thread.requests = service.database->requests({.thread = run.thread});
    std::erase_if(thread.requests, [&](const Request& request) { return request.checkpoint != run.checkpoint; });
  }
  thread.status = run.paused ? Status::paused : Status::done;
  return outcome_of(served, std::move(thread));
}

bool is_wanted(const Frame& frame, const std::vector<std::string>& modes) {
  const std::string mode = frame.event == "messages" ? "messages-tuple" : frame.event;
  return modes.empty() || mode == "metadata" || mode == "error" || mode == "end" || std::ranges::count(modes, mode) > 0;
}

/// Follows a run that no worker here has.
class Afar {
 public:
  Afar(const Service& service, const RunRecord& run, std::optional<std::int64_t> after)
      : service_(service), run_(run), after_(after) {}

  std::vector<Frame> take() {
    const std::optional<RunRecord> now = reload(service_, run_.id);
    if (now && now->status == RunStatus::pending) return {};
    const bool has_ended = !now || !now->is_active();
    if (has_ended && ended_at_ == Time{}) ended_at_ = system_time();
    const bool may_be_kept =
        now && now->attempt > 0 && (after_ || relay_) && system_time() - now->updated_at < Feeds::retention;
    std::vector<Frame> frames;
    if (!has_ended || may_be_kept) {
      if (!relay_) relay_.emplace(*service_.database, run_);
      frames = relay_->take();
      std::erase_if(frames, [&](const Frame& frame) { return frame.id <= after_ && frame.event != "end"; });
    }
    // If its server has nothing to pass on, the record still tells how it ended.
    if (has_ended && frames.empty() && (!may_be_kept || system_time() - ended_at_ > 1s)) {
      const std::int64_t id = after_.value_or(-1) + 1;
      if (now && now->status == RunStatus::error)
        frames.push_back({id, "error", dump_json(error_of(now->error_code.value_or(Errc::node_failed), now->error))});
      frames.push_back(
          {id + std::ssize(frames), "end", end_event(run_.id, now ? now->status : RunStatus::interrupted)});
    }
    return frames;
  }

 private:
  const Service& service_;
  const RunRecord& run_;
  std::optional<std::int64_t> after_;
  std::optional<RelayReader> relay_;
  Time ended_at_{};
};

}  // namespace

std::optional<RunRecord> reload(const Service& service, const std::string& run) {
  std::optional<RunRecord> found;
  service.database->read([&](Catalog& catalog) { found = find_run(catalog, run); });
  return found;
}

std::string spell_event(std::int64_t id, std::string_view event, std::string_view data) {
  return concat("event: ", event, "\ndata: ", data, "\nid: ", id, "\n\n");
}

bool await_run(const Call& call, const RunRecord& run, Feed& feed, Stage stage) {
  Time spoke_at = system_time();
  for (Duration patience = run.is_active() ? 10ms : 0ms;;
       patience = std::min<Duration>(2 * patience + 1ms, look_every)) {
    const Stage reached = feed.wait_for(stage, patience);
    if (reached >= stage) return true;
    if (reached == Stage::elsewhere) {
      const std::optional<RunRecord> now = reload(call.service, run.id);
      const bool is_there = !now || !now->is_active() || (stage == Stage::stored && now->status == RunStatus::running);
      if (is_there && feed.wait_for(stage, 0s) == Stage::elsewhere) return true;
    }
    if (!call.exchange.is_client_there()) return false;
    if (call.service.queue.is_drained() && feed.wait_for(stage, 0s) < stage) throw Refusal(503, stopping);
    if (call.exchange.status() != 0 && system_time() - spoke_at > keep_alive_every) {
      spoke_at = system_time();
      call.exchange.send("\n");
    }
  }
}

bool reply_with_outcome(const Call& call, const RunRecord& run, Feed& feed) {
  // Once a run is stored, its caller must get no status that invites sending it again.
  const bool is_quick = !run.is_active() || feed.wait_for(Stage::ended, look_every) == Stage::ended;
  if (!is_quick) call.exchange.open_stream("application/json");
  std::string outcome;
  try {
    if (!await_run(call, run, feed, Stage::ended)) return false;
    outcome = feed.outcome();
    if (outcome.empty()) outcome = stored_outcome(call.service, run);
  } catch (const std::runtime_error& error) {
    outcome = outcome_of_error(Errc::cancelled, error.what());
  }
  is_quick ? call.exchange.reply(200, std::move(outcome)) : void(call.exchange.send(outcome));
  return true;
}

bool stream_run(const Call& call, const RunRecord& run, Feed::Reader& reader, std::optional<std::int64_t> after,
                const std::vector<std::string>& modes) {
  call.exchange.open_stream("text/event-stream");
  Afar afar(call.service, run, after);
  Time spoke_at = system_time();
  for (Duration patience = run.is_active() ? look_every : 0ms;; patience = look_every) {
    const bool was_drained = call.service.queue.is_drained();
    auto [frames, stage] = reader.take(patience);
    if (stage == Stage::elsewhere && frames.empty()) frames = afar.take();
    std::string text;
    for (const Frame& frame : frames) {
      if (is_wanted(frame, modes)) text += spell_event(frame.id, frame.event, frame.data);
    }
    const bool has_ended = stage == Stage::ended || (!frames.empty() && frames.back().event == "end");
    if (was_drained && !has_ended)
      text += concat("event: error\ndata: ", dump_json(error_of(Errc::cancelled, stopping)), "\n\n");
    if (text.empty() && system_time() - spoke_at > keep_alive_every) text = ": waiting\n\n";
    if (!text.empty()) spoke_at = system_time();
    if (text.empty() ? !call.exchange.is_client_there() : !call.exchange.send(text)) return false;
    if (has_ended || was_drained) return true;
  }
}

}  // namespace stepgraph::host
