#include <pwd.h>
#include <unistd.h>

#include "commands.hpp"
#include "graph_input.hpp"
#include "progress_line.hpp"
#include "render.hpp"
#include "server/perform.hpp"

namespace stepgraph::host {
namespace {

using EngineCall = std::function<Result<Json>(const AnyGraph&, const RunOptions&)>;

/// The settings that a thread waits with, or those of the run that a server left unfinished on it.
RunRecord earlier_settings(Database& database, const std::string& thread) {
  RunRecord earlier;
  database.read([&](Catalog& catalog) {
    const std::vector<RunRecord> runs = active_runs(catalog, thread, 1);
    earlier = !runs.empty() && runs[0].status == RunStatus::running ? runs[0] : find_settings(catalog, thread);
  });
  return earlier;
}

/// Makes the call with the thread's settings, and keeps them as the server does until the thread has finished.
Result<Json> call_with_settings(Invocation& invocation, const detail::HostedGraph& hosted, const std::string& thread,
                                Action action, const EngineCall& call) {
  Database& database = invocation.database();
  const RunRecord earlier = earlier_settings(database, thread);
  RunRecord run{.thread = thread, .order = Order{.action = action, .configurable = invocation.configurable()}};
  if (action != Action::input) inherit_settings(run, earlier);
  const Order order = run.order.value_or(Order{});
  const auto keep = [&](bool holds_claim) {
    if (!earlier.order && order.configurable.is_null()) return;
    database.write([&](Catalog& catalog) {
      const std::optional<detail::Listing> now = catalog.listing(thread);
      const bool has_finished = !now || now->info.status == Status::done || now->info.status == Status::rejected;
      if (has_finished) return drop_settings(catalog, thread);
      if (holds_claim) carry_settings(catalog, run, order);
    });
  };

  RunOptions options = options_for(hosted, order);
  if (invocation.arguments().has("recursion-limit")) options.recursion_limit = hosted.run.recursion_limit;
  options.on_stored = [&] {
    keep(true);
    if (hosted.run.on_stored) hosted.run.on_stored();
  };
  Result<Json> result = call(graph_for(hosted, invocation.shared_database(), order), options);
  keep(false);
  return result;
}

/// Prints the outcome of a call that runs a thread. A refusal, after which nothing is stored, is thrown on.
ExitCode report(Invocation& invocation, const detail::HostedGraph& hosted, const std::string& thread, Action action,
                const EngineCall& call) {
  try {
    print_thread(invocation, &hosted, call_with_settings(invocation, hosted, thread, action, call));
    return exit_ok;
  } catch (const Error& error) {
    if (error.thread().empty() || error.code() == Errc::graph_mismatch || error.code() == Errc::damaged) throw;
    const Result<Json> stopped = hosted.graph.get_state(error.thread());
    if (stopped.error != valid_utf8(error.what())) throw;
    print_thread(invocation, &hosted, stopped);
    print_error(error.what());
    return exit_failed;
  }
}

ExitCode recover(Invocation& invocation, const detail::HostedGraph& hosted, const std::string& thread) {
  return report(invocation, hosted, thread, Action::recover,
                [&](const AnyGraph& graph, const RunOptions& options) { return graph.recover(thread, options); });
}

Decision read_decision(const Invocation& invocation) {
  const passwd* user = getpwuid(geteuid());  // NOLINT(concurrency-mt-unsafe)
  const Arguments& arguments = invocation.arguments();
  return {.by = arguments.text("by").value_or(user != nullptr ? user->pw_name : ""),
          .comment = arguments.text("comment").value_or("")};
}

/// A value typed where a string belongs may have its JSON quotes or go without.
Json typed_or_quoted(const std::string& text, const Json& schema) {
  const Json as_json = typed_value(text, {});
  return as_json.is_string() ? as_json : typed_value(text, schema);
}

ExitCode resume_all(Invocation& invocation) {
  ExitCode worst = exit_ok;
  std::vector<std::string> threads;
  for (const ThreadInfo& info : abandoned_threads(invocation.database())) threads.push_back(info.thread);
  for (const Request& request : invocation.database().requests({.open_only = true, .expired_by = system_time()}))
    threads.push_back(request.thread);
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  if (threads.empty() && !invocation.wants_json())
    invocation.print({}, [] { return "No thread is abandoned or past its time.\n"; });
  for (const std::string& thread : threads) {
    try {
      const detail::HostedGraph hosted = invocation.graph_of_thread(thread);
      if (hosted.run.stop.stop_requested()) return exit_failed;
      worst = std::max(worst, recover(invocation, hosted, thread));
    } catch (const Error& error) {
      print_error(error.what());
      worst = std::max(worst, exit_code_for(error));
    }
  }
  return worst;
}

}  // namespace

ExitCode run(Invocation& invocation) {
  const AnyGraph& graph = graph_named(invocation.graphs(), invocation.operand(0)).graph;

  Update<Json> input = graph.parse_input(read_input(graph, invocation.arguments(), input_flags(graph, run_flags()),
                                                    invocation.default_input(graph.name())));
  if (invocation.arguments().text("thread") == "") bad_usage("--thread needs a name");
  detail::HostedGraph hosted = invocation.stored_graph(graph.name());
  hosted.run.thread = invocation.arguments().text("thread").value_or(detail::random_id());
  return report(invocation, hosted, hosted.run.thread, Action::input,
                [&](const AnyGraph& stored, const RunOptions& options) {
                  if (options.on_event) return stored.invoke(std::move(input), options);
                  ProgressLine line;
                  const auto show = [&](const Event& event) { line.show(event.data); };
                  return stored.stream(std::move(input), StreamMode::custom, show, options);
                });
}

ExitCode approve(Invocation& invocation) {
  const Request request = find_request(invocation.database(), invocation.operand(0));
  const detail::HostedGraph hosted = invocation.graph_of_thread(request.thread);
  Decision decision = read_decision(invocation);
  const bool edits = invocation.arguments().has("set") && request.status == RequestStatus::open;
  const Json shown = edits ? read_shown(invocation.database(), request) : Json();
  for (const std::string& edit : invocation.arguments().all("set")) {
    const std::size_t equals = edit.find('=');
    if (!edit.starts_with('/') || equals == std::string::npos)
      bad_usage(concat("--set takes /json/pointer=VALUE, not ", quote(edit)));
    const std::string pointer = edit.substr(0, equals);
    boost::system::error_code absent;
    const Json* current = shown.find_pointer(pointer, absent);
    const Json schema = current != nullptr && current->is_string() ? Json(json_schema<std::string>()) : Json();
    decision.set.emplace_back(pointer, typed_or_quoted(edit.substr(equals + 1), schema));
  }
  return report(
      invocation, hosted, request.thread, Action::approve,
      [&](const AnyGraph& graph, const RunOptions& options) { return graph.approve(request.id, decision, options); });
}

ExitCode reject(Invocation& invocation) {
  const Request request = find_request(invocation.database(), invocation.operand(0));
  const detail::HostedGraph hosted = invocation.graph_of_thread(request.thread);
  return report(invocation, hosted, request.thread, Action::reject,
                [&](const AnyGraph& graph, const RunOptions& options) {
                  return graph.reject(request.id, read_decision(invocation), options);
                });
}

ExitCode answer(Invocation& invocation) {
  const Request request = find_request(invocation.database(), invocation.operand(0));
  const detail::HostedGraph hosted = invocation.graph_of_thread(request.thread);
  const Json given =
      typed_or_quoted(invocation.operand(1), request.kind == RequestKind::question ? request.answer_schema : Json());
  return report(invocation, hosted, request.thread, Action::answer,
                [&](const AnyGraph& graph, const RunOptions& options) {
                  return graph.answer(request.id, given, read_decision(invocation), options);
                });
}

ExitCode resume(Invocation& invocation) {
  if (invocation.arguments().has("all")) return resume_all(invocation);
  return recover(invocation, invocation.graph_of_thread(invocation.operand(0)), invocation.operand(0));
}

}  // namespace stepgraph::host
