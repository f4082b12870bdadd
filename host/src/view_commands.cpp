#include <ranges>
#include <stepgraph/detail/text.hpp>

#include "commands.hpp"
#include "graph_input.hpp"
#include "render.hpp"

namespace stepgraph::host {
namespace {

Page read_page(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  return {arguments.count("limit").value_or(Page{}.limit),
          static_cast<CheckpointId>(arguments.count("before").value_or(0))};
}

std::string more_hint(const Invocation& invocation, std::string_view command, CheckpointId oldest) {
  return concat("For earlier ones:\n  ",
                invocation.command_line(command, {invocation.operand(0), "--before", std::to_string(oldest)}), '\n');
}

}  // namespace

std::string graph_usage(const AnyGraph& graph) {
  std::string text = concat(graph.name(), graph.description().empty() ? "" : ": ", graph.description(), '\n');
  const JsonObject schema = graph.input_schema();
  const std::vector<Flag> flags = input_flags(graph, run_flags());
  for (const auto& [field, field_schema] : schema.at("properties").as_object()) {
    const bool is_flag = std::ranges::find(flags, flag_name(field), &Flag::name) != flags.end();
    text += is_flag ? concat("  --", flag_name(field), ' ', placeholder(field_schema), '\n')
                    : concat("  ", std::string_view(field), " (through --input)\n");
  }
  for (const std::string& warning : graph.warnings()) text += concat("  Warning: ", warning, '\n');
  return text;
}

ExitCode list_graphs(Invocation& invocation) {
  JsonArray json;
  std::vector<std::string> texts;
  for (const detail::HostedGraph& hosted : invocation.graphs()) {
    const AnyGraph& graph = hosted.graph;
    json.push_back(JsonObject{{"name", graph.name()},
                              {"version", graph.version()},
                              {"description", graph.description()},
                              {"input", graph.input_schema()}});
    texts.push_back(graph_usage(graph));
  }
  invocation.print(json, [&] { return join(texts, "\n"); });
  return exit_ok;
}

ExitCode draw(Invocation& invocation) {
  const std::string format = invocation.arguments().text("format").value_or("mermaid");
  if (format != "mermaid" && format != "dot") bad_usage(concat("--format must be mermaid or dot, not ", quote(format)));
  std::string drawing = graph_named(invocation.graphs(), invocation.operand(0))
                            .graph.draw(format == "dot" ? DrawFormat::dot : DrawFormat::mermaid);
  invocation.print(JsonObject{{"format", format}, {"drawing", drawing}}, [&] { return drawing; });
  return exit_ok;
}

ExitCode list_pending(Invocation& invocation) {
  std::vector<Request> requests = invocation.database_or_empty().requests({.open_only = true});
  const Time now = system_time();
  const std::size_t expired =
      std::erase_if(requests, [&](const Request& request) { return request.expires_at && *request.expires_at <= now; });
  std::erase_if(requests, [](const Request& request) { return request.kind == RequestKind::wait; });
  invocation.print(invocation.wants_json() ? to_json(requests) : Json(), [&] {
    TextRows rows{{"REQUEST", "THREAD", "SINCE", "WHAT"}};
    for (const Request& request : requests)
      rows.push_back(
          {request.id, request.thread, format_time(request.created_at), one_line(describe_request(request), 80)});
    std::string text = requests.empty() ? "Nothing is waiting.\n"
                                        : concat(format_table(std::move(rows)), "To look at one:\n  ",
                                                 invocation.command_line("show", {requests.front().thread}), '\n');
    if (expired > 0)
      text += concat("Past their time: ", expired, ". To move them on:\n  ",
                     invocation.command_line("resume", {"--all"}), '\n');
    return text;
  });
  return exit_ok;
}

ExitCode list_threads(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  ThreadQuery query{.graph = arguments.text("graph"),
                    .limit = arguments.count("limit").value_or(100),
                    .offset = arguments.count("offset").value_or(0)};
  const std::optional<std::string> status = arguments.text("status");
  const bool abandoned = status == "abandoned";
  if (status && !abandoned &&
      (!boost::describe::enum_from_string(status->c_str(), query.status.emplace()) || status == "unused")) {
    bad_usage(concat("--status must be running, paused, done, rejected, failed, cancelled or abandoned, not ",
                     quote(*status)));
  }
  if (const auto age = arguments.duration("older-than")) query.updated_before = system_time() - *age;

  Checkpointer& database = invocation.database_or_empty();
  const std::vector<ThreadInfo> threads = abandoned ? abandoned_threads(database, query) : database.threads(query);
  JsonArray json;
  TextRows rows{{"THREAD", "GRAPH", "STATUS", "UPDATED"}};
  for (const ThreadInfo& info : threads) {
    const bool left_behind = info.status == Status::running && !database.is_claimed(info.thread);
    json.emplace_back(to_json(info)).as_object()["abandoned"] = left_behind;
    rows.push_back({info.thread, info.graph, left_behind ? "abandoned" : std::string(name_of(info.status)),
                    format_time(info.updated_at)});
  }
  invocation.print(json, [&] {
    if (threads.empty()) return std::string("No threads.\n");
    return format_table(std::move(rows)) +
           (threads.size() == query.limit ? concat("For more, add --offset ", query.offset + query.limit, ".\n") : "");
  });
  return exit_ok;
}

ExitCode show(Invocation& invocation) {
  const std::string& thread = invocation.operand(0);
  Checkpointer& database = invocation.database();
  std::vector<Request> decided = database.requests({.thread = thread});
  std::erase_if(decided, [](const Request& request) { return request.status == RequestStatus::open; });

  // A thread that no graph here can continue is still shown, as it was stored.
  const detail::HostedGraph* hosted = invocation.find_graph(find_thread(database, thread).graph);
  std::optional<Result<Json>> state;
  try {
    if (hosted != nullptr) state = invocation.graph_of_thread(thread).graph.get_state(thread);
  } catch (const Error& error) {
    if (error.code() != Errc::graph_mismatch) throw;
    print_error(error.what());
  }
  if (!state) {
    hosted = nullptr;
    state = read_thread(database, thread);
  }
  if (const auto checkpoint = invocation.arguments().count("checkpoint")) {
    const Json values = read_values(database, thread, static_cast<CheckpointId>(*checkpoint));
    invocation.print(values, [&] { return render_values(values, ""); });
  } else {
    print_thread(invocation, hosted, *state, decided);
  }
  return exit_ok;
}

ExitCode history(Invocation& invocation) {
  Checkpointer& database = invocation.database();
  const std::string thread = find_thread(database, invocation.operand(0)).thread;
  const Page page = read_page(invocation);
  const std::vector<CheckpointInfo> checkpoints = read_history(database, thread, page);
  std::map<CheckpointId, std::vector<Request>> requests;
  for (Request& request : database.requests({.thread = thread}))
    requests[request.checkpoint].push_back(std::move(request));

  JsonArray json;
  TextRows rows{{"CHECKPOINT", "PARENT", "STEP", "SOURCE", "TIME", "NEXT"}};
  std::string audit;
  for (const CheckpointInfo& info : checkpoints) {
    json.emplace_back(to_json(info)).as_object()["requests"] = to_json(requests[info.id]);
    rows.push_back({std::to_string(info.id), std::to_string(info.parent), std::to_string(info.step),
                    std::string(name_of(info.source)), format_time(info.time), one_line(join(info.next), 60)});
    for (const Request& request : requests[info.id] | std::views::reverse) audit += describe_decision(request) + '\n';
  }
  invocation.print(json, [&] {
    const bool more = !checkpoints.empty() && checkpoints.size() == page.limit;
    return concat(format_table(std::move(rows)), audit.empty() ? "" : "\n", audit,
                  more ? more_hint(invocation, "history", checkpoints.back().id) : "");
  });
  return exit_ok;
}

ExitCode trace(Invocation& invocation) {
  Checkpointer& database = invocation.database();
  const std::string thread = find_thread(database, invocation.operand(0)).thread;
  const Page page = read_page(invocation);
  const std::vector<TraceEntry> entries = read_trace(database, thread, page);
  invocation.print(to_json(entries), [&] {
    TextRows rows{{"STEP", "NODE", "ATTEMPT", "MICROSECONDS", "WRITES", "ERROR"}};
    for (const TraceEntry& entry : entries) {
      rows.push_back({std::to_string(entry.step), entry.node,
                      entry.attempt == 0 ? "cached" : std::to_string(entry.attempt), std::to_string(entry.duration_us),
                      join(entry.writes), entry.error});
    }
    const bool more = !entries.empty() && entries.size() >= page.limit;
    return format_table(std::move(rows)) + (more ? more_hint(invocation, "trace", entries.front().record) : "");
  });
  return exit_ok;
}

}  // namespace stepgraph::host
