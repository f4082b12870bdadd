#include "requests.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <stepgraph/detail/log.hpp>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/operations.hpp>

#include "../render.hpp"
#include "assistants.hpp"
#include "follow.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

std::optional<detail::Listing> thread_of(const Service& service, const Request& request) {
  std::optional<detail::Listing> thread;
  service.database->read([&](Catalog& catalog) { thread = catalog.listing(request.thread); });
  return thread;
}

/// Null unless the request is a gate of a graph that is served here, in the version that asked.
const ServedGraph* graph_gated_by(const Service& service, const Request& request) {
  if (request.kind != RequestKind::approval && request.kind != RequestKind::before) return nullptr;
  const std::optional<detail::Listing> thread = thread_of(service, request);
  const ServedGraph* served = thread ? service.graph_of(*thread) : nullptr;
  return served != nullptr && request.graph_version == served->hosted.graph.version() ? served : nullptr;
}

/// Empty if there is none.
std::string summary_of(const Service& service, const Request& request) {
  const ServedGraph* served = graph_gated_by(service, request);
  if (served == nullptr || !served->hosted.summary || !request.shown.is_null()) return {};
  try {
    return valid_utf8(boost::trim_right_copy(served->hosted.summary(read_shown(*service.database, request))));
  } catch (const std::exception& error) {  // The request must still be listed, announced and decided.
    detail::log(LogLevel::warning, concat("request ", request.id, " has no summary: ", error.what()));
    return {};
  }
}

void list(Call& call) {
  const auto status = field<std::string>(call.body, "status", "open");
  if (status != "open" && status != "all") invalid("status must be open or all");
  Window window(call.body, 100);
  RequestQuery query{.thread = field<std::optional<std::string>>(call.body, "thread_id"),
                     .open_only = status == "open",
                     .limit = window.offset + window.limit,
                     .newest_first = true};
  std::vector<Request> requests;
  // A wait needs nobody, so an inbox leaves it out.
  for (const std::size_t wanted = query.limit; requests.size() < wanted; query.limit *= 2) {
    requests = call.service.database->requests(query);
    const bool is_all = requests.size() < query.limit;
    std::erase_if(requests, [&](const Request& request) {
      return request.kind == RequestKind::wait && query.open_only && !query.thread;
    });
    if (is_all) break;
  }
  JsonArray found;
  for (const Request& request : requests) {
    if (!window.admits()) continue;
    JsonObject listed = describe_for_list(call.service, request);
    if (call.query("gist") == "true") listed["gist"] = gist_of(call.service, request);
    found.push_back(std::move(listed));
  }
  call.reply(found);
}

void show(Call& call) {
  const Service& service = call.service;
  const Request request = find_request(*service.database, call.ids[0]);
  JsonObject whole = describe_for_list(service, request);
  whole["shown"] = read_shown(*service.database, request);
  const ServedGraph* served = graph_gated_by(service, request);
  if (const Outline* node = served != nullptr ? served->node_at(request.node) : nullptr) {
    JsonObject& editable = whole["editable"].emplace_object();
    for (const std::string& name : node->editable) editable[name] = node->input_schema.at("properties").at(name);
    if (const std::string summary = summary_of(service, request); !summary.empty()) whole["summary"] = summary;
  }
  call.reply(whole);
}

/// The schema of the place that a JSON pointer names.
Json schema_at(const Json& schema, std::string_view pointer) {
  if (!pointer.starts_with('/')) return schema;
  const std::size_t end = std::min(pointer.find('/', 1), pointer.size());
  const Json& plain = without_null(schema);
  const Json& named = member(member(plain, "properties"), pointer.substr(1, end - 1));
  return schema_at(
      !named.is_null() ? named : member(plain, member(plain, "type") == "array" ? "items" : "additionalProperties"),
      pointer.substr(end));
}

/// A decision is queued as a run, so that what follows it survives a crash. It is acknowledged only once it is
/// recorded.
template <Action Verdict>
void decide(Call& call) {
  Service& service = call.service;
  const Request request = find_request(*service.database, call.ids[0]);
  const ServedGraph& served = service.graph(find_thread(*service.database, request.thread).graph);
  const Outline* node = served.node_at(request.node);
  JsonObject edits = object_field(call.body, "set");
  if (!edits.empty() && (node == nullptr || Verdict != Action::approve)) invalid("this decision takes no edits");
  for (auto& edit : edits)
    edit.value() = confined(edit.value(), schema_at(node->input_schema, edit.key()), service.bounds);
  if (Verdict == Action::answer && (!call.body.is_object() || !call.body.get_object().contains("answer")))
    invalid("answer is missing");
  const Json answer_schema = request.kind == RequestKind::in_doubt
                                 ? JsonObject{{"properties", JsonObject{{"result", request.answer_schema}}}}
                                 : request.answer_schema;

  RunRecord run = new_run(served, request.thread);
  if (const std::string assistant = text_member(parse_json(service.listing(request.thread).metadata), "assistant_id");
      !assistant.empty())
    run.assistant = assistant;
  run.order = {.action = Verdict,
               .fields = std::move(edits),
               .answer = confined(member(call.body, "answer"), answer_schema, service.bounds),
               .request = request.id,
               .by = call.caller.name,
               .comment = field<std::string>(call.body, "comment"),
               .base_configurable = configurable_of(service, run.assistant),
               .stream_modes = {"values"}};
  detail::refuse_unless_open(request);
  const std::shared_ptr<Feed> feed = service.feeds.of(run.id);
  service.queue.submit(run, false);
  try {
    if (!await_run(call, run, *feed, Feed::Stage::stored)) return;
  } catch (const Refusal&) {  // The server stops, and the next one records the decision.
    return call.reply(JsonObject{{"request", describe_for_list(service, request)}, {"run", run.shown()}}, 202);
  }
  feed->wait_for(Feed::Stage::ended, 250ms);  // Most runs end at once, and the caller can then see the result.

  const std::optional<RunRecord> kept = reload(service, run.id);
  const RunRecord& after = kept ? *kept : run;
  // A temporary thread goes as soon as its run is done.
  const std::vector<Request> now = service.database->requests({.id = request.id});
  const Request& decided = now.empty() ? request : now.front();
  const bool is_recorded = kept ? after.attempt > 0 : now.empty() || decided.by == call.caller.name;
  if (!is_recorded || decided.status == RequestStatus::expired) {
    if (after.attempt == 0) service.database->write([&](Catalog& catalog) { catalog.erase("run", run.id); });
    throw Error(after.error_code.value_or(Errc::stale),
                after.error.empty() ? "the decision was displaced by another run" : after.error);
  }
  call.reply(JsonObject{{"request", describe_for_list(service, decided)}, {"run", after.shown()}});
}

}  // namespace

JsonObject describe_for_list(const Service& service, Request request) {
  request.shown = nullptr;
  JsonObject shown = parse_json(stored_text(request)).as_object();
  const std::optional<detail::Listing> thread = thread_of(service, request);
  shown["description"] = describe_request(request);
  shown["graph"] = thread ? thread->info.graph : "";
  shown["schedule"] = thread ? text_member(parse_json(thread->metadata), "schedule") : "";
  return shown;
}

std::string gist_of(const Service& service, const Request& request) {
  const std::string summary = summary_of(service, request);
  std::vector<std::string> lines = words_in(summary.substr(0, summary.find("\n\n")), "\n");
  for (std::string& line : lines) {
    line = join(words_in(line, " "), " ");
    if (line.starts_with("- ")) line.erase(0, 2);
  }
  return one_line(join(lines, " · "), 300);
}

Routes request_routes() {
  using enum KeyRole;
  return {
      {"GET", "/requests", viewer, list, "List open requests or, with status=all, the audit trail; newest thread first",
       "status thread_id gist limit offset"},
      {"GET", "/requests/{request_id}", viewer, show, "A request, with what it shows and what may be edited"},
      {"POST", "/requests/{request_id}/approve", approver, decide<Action::approve>,
       "Open a gate; set has edits by JSON pointer", "comment set"},
      {"POST", "/requests/{request_id}/reject", approver, decide<Action::reject>, "Refuse a request", "comment"},
      {"POST", "/requests/{request_id}/answer", approver, decide<Action::answer>,
       "Answer a question, or settle a doubt", "answer comment"}};
}

}  // namespace stepgraph::host
