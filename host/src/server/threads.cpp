#include <deque>
#include <set>
#include <stepgraph/detail/sort.hpp>
#include <stepgraph/operations.hpp>
#include <variant>

#include "assistants.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;
using detail::Listing;

enum class ThreadStatus { idle, busy, interrupted, error };
BOOST_DESCRIBE_ENUM(ThreadStatus, idle, busy, interrupted, error)

ThreadStatus status_of(const Service& service, const Listing& thread) {
  if (thread.has_work) return ThreadStatus::busy;
  switch (thread.info.status) {
    case Status::running:
      return service.database->is_claimed(thread.info.thread) ? ThreadStatus::busy : ThreadStatus::error;
    case Status::paused: return ThreadStatus::interrupted;
    case Status::failed: return ThreadStatus::error;
    default: return ThreadStatus::idle;
  }
}

/// A thread that no graph here can continue is still shown, as it was stored.
Result<Json> current_state(const Service& service, const Listing& thread) {
  if (thread.info.status == Status::unused) return {{.thread = thread.info.thread}, JsonObject{}};
  try {
    if (const ServedGraph* served = service.graph_of(thread)) {
      Result<Json> state = served->hosted.graph.get_state(thread.info.thread);
      state.values = served->show(std::move(state.values));
      return state;
    }
  } catch (const Error& error) {
    if (error.code() != Errc::graph_mismatch) throw;
  }
  return read_thread(*service.database, thread.info.thread);
}

JsonArray tasks_of(const ThreadState& state) {
  JsonArray tasks;
  std::map<std::string, std::vector<Request>> waiting;  // By the top graph's task.
  for (const Request& request : state.requests)
    waiting[request.task.substr(0, request.task.find('/'))].push_back(request);
  for (const std::string& node : state.next) {
    auto own = waiting.extract(node);
    if (const auto sent = waiting.lower_bound(node + '#');
        !own && sent != waiting.end() && sent->first.starts_with(node + '#'))
      own = waiting.extract(sent);
    const bool has_failed = state.status == Status::failed &&
                            (state.next.size() == 1 || state.error.find("node \"" + node) != std::string::npos);
    tasks.push_back(JsonObject{
        {"id", uuid_of(concat(state.thread, ' ', state.checkpoint, ' ', own ? own.key() : concat(node, tasks.size())))},
        {"name", node},
        {"error", has_failed ? Json(state.error) : Json()},
        {"interrupts", own ? interrupts_of(own.mapped()) : JsonArray{}},
        {"checkpoint", nullptr},
        {"state", nullptr}});
  }
  return tasks;
}

Json metadata_of(const Listing& thread) {
  Json metadata = parse_json(thread.metadata);
  if (thread.info.status != Status::unused) metadata.as_object().emplace("graph_id", thread.info.graph);
  return metadata;
}

JsonObject brief(const Service& service, const Listing& thread) {
  return {{"thread_id", thread.info.thread},
          {"status", name_of(status_of(service, thread))},
          {"metadata", metadata_of(thread)},
          {"created_at", api_time(thread.info.created_at)},
          {"updated_at", api_time(thread.info.updated_at)},
          {"state_updated_at", api_time(thread.info.updated_at)},
          {"outcome", name_of(thread.info.status)}};
}

Json whole(const Service& service, const Listing& thread) {
  JsonObject shown = brief(service, thread);
  Result<Json> state = current_state(service, thread);
  JsonObject& interrupts = shown["interrupts"].emplace_object();
  for (const Json& task : tasks_of(state)) {
    if (!task.at("interrupts").as_array().empty()) interrupts[task.at("id").as_string()] = task.at("interrupts");
  }
  shown["values"] = std::move(state.values);
  return shown;
}

Json checkpoint_of(const std::string& thread, CheckpointId id) {
  return id == 0 ? Json()
                 : JsonObject{{"thread_id", thread}, {"checkpoint_ns", ""}, {"checkpoint_id", checkpoint_uuid(id)}};
}

Json show_state(const Result<Json>& state, const CheckpointInfo& info) {
  return JsonObject{
      {"values", state.values},
      {"next", to_json(state.next)},
      {"tasks", tasks_of(state)},
      {"interrupts", interrupts_of(state.requests)},
      {"checkpoint", checkpoint_of(state.thread, info.id)},
      {"parent_checkpoint", checkpoint_of(state.thread, info.parent)},
      {"metadata", info.id == 0 ? JsonObject{} : JsonObject{{"step", info.step}, {"source", name_of(info.source)}}},
      {"created_at", info.id == 0 ? Json() : Json(api_time(info.time))}};
}

Json past_state(const Service& service, const Listing& thread, const CheckpointInfo& info) {
  const std::string& name = thread.info.thread;
  const ServedGraph* served = service.graph_of(thread);
  return show_state({{.thread = name, .checkpoint = info.id, .next = info.next},
                     served != nullptr ? served->show(served->hosted.graph.values_at(name, info.id))
                                       : read_values(*service.database, name, info.id)},
                    info);
}

/// The newest if `id` is 0.
Json state_at(const Service& service, const std::string& name, CheckpointId id) {
  const Listing thread = service.listing(name);
  const Result<Json> state = current_state(service, thread);
  const CheckpointId wanted = id == 0 ? state.checkpoint : id;
  if (wanted == 0) return show_state(state, {});
  const std::vector<CheckpointInfo> found = read_history(*service.database, name, {1, wanted + 1});
  if (found.empty() || found.front().id != wanted)
    throw Error(Errc::not_found, concat("thread ", quote(name), " has no such checkpoint"));
  return wanted == state.checkpoint ? show_state(state, found.front()) : past_state(service, thread, found.front());
}

/// Answers with a list of states, of which only about a megabyte is in memory at a time.
class ListReply {
 public:
  explicit ListReply(Exchange& exchange) : exchange_(exchange) {}

  /// Returns false once the client is gone.
  bool add(const Json& item) {
    text_ += concat(std::exchange(is_empty_, false) ? "" : ",", stored_text(item));
    if (text_.size() < (1U << 20U)) return true;
    if (exchange_.status() == 0) exchange_.open_stream("application/json");
    return exchange_.send(std::exchange(text_, ""));
  }
  void end() { exchange_.status() == 0 ? exchange_.reply(200, text_ + ']') : void(exchange_.send(text_ + ']')); }

 private:
  Exchange& exchange_;
  std::string text_ = "[";
  bool is_empty_ = true;
};

void tell_history(Call& call) {
  const Listing thread = call.service.listing(call.ids[0]);
  const CheckpointId before = read_checkpoint_id(member(call.body, "before"));
  const JsonObject metadata = object_field(call.body, "metadata");
  const Result<Json> newest = before == 0 ? current_state(call.service, thread) : Result<Json>{};
  Window window(call.body);
  ListReply states(call.exchange);
  for (const CheckpointInfo& info : read_history(
           *call.service.database, call.ids[0], {metadata.empty() ? window.offset + window.limit : SIZE_MAX, before})) {
    if (!includes(JsonObject{{"step", info.step}, {"source", name_of(info.source)}}, metadata) || !window.admits())
      continue;
    if (!states.add(info.id == newest.checkpoint ? show_state(newest, info) : past_state(call.service, thread, info)))
      return;
  }
  states.end();
}

/// A worker holds its claim for a moment after its run has ended, so a thread with no run is worth waiting for.
void when_free(const Call& call, const std::function<void(const Listing&)>& act) {
  for (int tries = 0;; ++tries) {
    const Listing thread = call.service.listing(call.ids[0]);
    if (thread.has_work)
      throw Error(Errc::busy, concat("thread ", quote(call.ids[0]), " has a run that is pending or running"));
    try {
      return act(thread);
    } catch (const Error& error) {
      if (error.code() != Errc::busy || thread.info.status == Status::running || tries == 20) throw;
    }
    std::this_thread::sleep_for(10ms);
  }
}

void update_state(Call& call) {
  const UpdateOptions options{
      field<std::string>(call.body, "as_node"),
      read_checkpoint_id(member(call.body, member(call.body, "checkpoint").is_null() ? "checkpoint_id" : "checkpoint")),
      true};
  when_free(call, [&](const Listing& thread) {
    const ServedGraph* served = call.service.graph_of(thread);
    if (served == nullptr)
      throw Error(Errc::graph_mismatch,
                  "the thread has no graph of this server; run one on it, or put graph_id in its metadata");
    const AnyGraph& graph = served->hosted.graph;
    Update<Json> values = graph.parse_input(read_fields(call.service, *served, object_field(call.body, "values")));
    const Json checkpoint =
        checkpoint_of(call.ids[0], graph.update_state(call.ids[0], std::move(values), options).checkpoint);
    call.reply(JsonObject{{"checkpoint", checkpoint}, {"configurable", checkpoint}});
  });
}

void create_thread(Call& call) {
  const auto id = field(call.body, "thread_id", new_uuid());
  if (!is_uuid(id)) invalid("thread_id must be a UUID");
  if (!list_member(call.body, "supersteps").empty() || !member(call.body, "ttl").is_null())
    invalid("supersteps and ttl are not served");
  const Time now = system_time();
  const Listing fresh{.info = {.thread = id, .created_at = now, .updated_at = now},
                      .metadata = dump_json(object_field(call.body, "metadata"))};
  std::optional<Listing> known;
  call.service.database->write([&](Catalog& catalog) {
    if (known = catalog.listing(id); !known) catalog.set_metadata(id, fresh.metadata, now);
  });
  if (known && member(call.body, "if_exists") != "do_nothing")
    throw Refusal(409, concat("thread ", quote(id), " exists already"));
  call.reply(whole(call.service, known.value_or(fresh)));
}

void patch_thread(Call& call) {
  const JsonObject changes = object_field(call.body, "metadata");
  call.service.database->write([&](Catalog& catalog) {
    if (const std::optional<Listing> thread = catalog.listing(call.ids[0]))
      catalog.set_metadata(call.ids[0], dump_json(merged(parse_json(thread->metadata).as_object(), changes)),
                           system_time());
  });
  call.reply(whole(call.service, call.service.listing(call.ids[0])));
}

void remove_thread(Call& call) {
  std::vector<RunRecord> runs;
  call.service.database->read([&](Catalog& catalog) { runs = active_runs(catalog, call.ids[0]); });
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) call.service.queue.cancel(*run, Signal::interrupt);
  for (int tries = 0; tries < 500 && !runs.empty() && call.service.listing(call.ids[0]).has_work; ++tries)
    std::this_thread::sleep_for(10ms);
  when_free(call, [&](const Listing& /*thread*/) { delete_thread(*call.service.database, call.ids[0]); });
  call.reply_nothing();
}

void copy(Call& call) {
  const std::string id = new_uuid();
  when_free(call, [&](const Listing& thread) {
    copy_thread(*call.service.database, call.ids[0], id);
    call.service.database->write([&](Catalog& catalog) { catalog.set_metadata(id, thread.metadata, system_time()); });
  });
  call.reply(whole(call.service, call.service.listing(id)));
}

std::vector<Listing> listings_of(Catalog& catalog, const std::vector<std::string>& ids, bool newest_first) {
  std::vector<Listing> threads;
  for (const std::string& id : std::set(ids.begin(), ids.end())) {
    if (id.find('\0') != std::string::npos) continue;  // No thread's name has one, and PostgreSQL refuses it.
    if (std::optional<Listing> thread = catalog.listing(id)) threads.push_back(std::move(*thread));
  }
  std::ranges::sort(threads, {}, [&](const Listing& thread) { return newest_first ? -thread.number : thread.number; });
  return threads;
}

/// Visits the matching threads in order of creation, until `visit` returns false.
void scan(const Call& call, bool newest_first, const std::function<bool(Listing&)>& visit) {
  const JsonObject metadata = object_field(call.body, "metadata");
  const JsonObject values = object_field(call.body, "values");
  const auto status = field<std::optional<ThreadStatus>>(call.body, "status");
  const auto ids = field<std::vector<std::string>>(call.body, "ids");
  const auto matches = [&](const Listing& thread) {
    return (!status || status == status_of(call.service, thread)) &&
           (metadata.empty() || includes(metadata_of(thread), metadata)) &&
           (values.empty() || includes(current_state(call.service, thread).values, values));
  };
  std::vector<Listing> page;
  for (std::int64_t after = 0; after == 0 || (ids.empty() && !page.empty());) {
    call.service.database->read([&](Catalog& catalog) {
      page = ids.empty() ? catalog.listings(after, newest_first, after == 0 ? 32 : 1024)
                         : listings_of(catalog, ids, newest_first);
    });
    after = page.empty() ? -1 : page.back().number;
    for (Listing& thread : page) {
      if (matches(thread) && !visit(thread)) return;
    }
  }
}

using SortKey = std::variant<Time, std::string>;

SortKey sort_key(const Service& service, const Listing& thread, std::string_view name) {
  if (name == "created_at") return thread.info.created_at;
  if (name == "updated_at" || name == "state_updated_at") return thread.info.updated_at;
  if (name == "thread_id") return thread.info.thread;
  if (name == "status") return std::string(name_of(status_of(service, thread)));
  if (name == "outcome") return std::string(name_of(thread.info.status));
  invalid(concat("cannot sort by ", quote(name)));
}

std::vector<Listing> find_threads(const Call& call) {
  Window window(call.body);
  const auto sort_by = field<std::string>(call.body, "sort_by", "created_at");
  const bool ascends = sorts_ascending(call.body);
  std::deque<Listing> found;
  std::vector<std::pair<SortKey, Listing*>> ordered;
  scan(call, !ascends, [&](Listing& thread) {
    Listing& kept = found.emplace_back(std::move(thread));
    ordered.emplace_back(sort_key(call.service, kept, sort_by), &kept);
    return sort_by != "created_at" || found.size() < window.offset + window.limit;
  });
  detail::sort_stably(ordered,
                      [&](const auto& a, const auto& b) { return ascends ? a.first < b.first : b.first < a.first; });
  std::vector<Listing> page;
  for (const auto& entry : ordered) {
    if (window.admits()) page.push_back(std::move(*entry.second));
  }
  return page;
}

void search_threads(Call& call) {
  const auto select = field<std::vector<std::string>>(call.body, "select");
  const bool wants_state =
      select.empty() || std::ranges::count(select, "values") + std::ranges::count(select, "interrupts") > 0;
  ListReply threads(call.exchange);
  for (const Listing& found : find_threads(call)) {
    Json thread;
    try {
      if (wants_state) thread = whole(call.service, call.service.listing(found.info.thread));
    } catch (const Error& error) {
      if (error.code() != Errc::not_found) throw;  // One that has just been deleted stays as it was listed.
    }
    if (thread.is_null()) thread = brief(call.service, found);
    if (!threads.add(thread)) return;
  }
  threads.end();
}

void count(Call& call) {
  std::size_t found = 0;
  scan(call, true, [&](Listing& /*thread*/) { return ++found > 0; });
  call.reply(found);
}

}  // namespace

Routes thread_routes() {
  using enum KeyRole;
  const auto at = [](Call& call) {
    call.reply(state_at(call.service, call.ids[0],
                        read_checkpoint_id(call.ids.size() > 1 ? Json(call.ids[1]) : member(call.body, "checkpoint"))));
  };
  return {{"POST", "/threads", admin, create_thread, "Create a thread", "thread_id metadata if_exists"},
          {"POST", "/threads/search", viewer, search_threads, "Search threads",
           "metadata values status ids select limit offset sort_by sort_order"},
          {"POST", "/threads/count", viewer, count, "Count threads", "metadata values status"},
          {"GET", "/threads/{thread_id}", viewer,
           [](Call& call) { call.reply(whole(call.service, call.service.listing(call.ids[0]))); }, "Get a thread"},
          {"PATCH", "/threads/{thread_id}", admin, patch_thread, "Merge into a thread's metadata", "metadata"},
          {"DELETE", "/threads/{thread_id}", admin, remove_thread, "Cancel a thread's runs and delete it"},
          {"POST", "/threads/{thread_id}/copy", admin, copy, "Copy a thread"},
          {"GET", "/threads/{thread_id}/state", viewer, at, "The newest state"},
          {"POST", "/threads/{thread_id}/state", admin, update_state, "Edit the state",
           "values as_node checkpoint checkpoint_id"},
          {"POST", "/threads/{thread_id}/state/checkpoint", viewer, at, "The state at a checkpoint", "checkpoint"},
          {"GET", "/threads/{thread_id}/state/{checkpoint_id}", viewer, at, "The state at a checkpoint"},
          {"POST", "/threads/{thread_id}/history", viewer, tell_history, "Past states, newest first",
           "limit before metadata"},
          {"GET", "/threads/{thread_id}/history", viewer, tell_history, "Past states, newest first", "limit before"}};
}

}  // namespace stepgraph::host
