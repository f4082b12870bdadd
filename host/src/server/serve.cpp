#include <malloc.h>

#include <iostream>
#include <stepgraph/detail/log.hpp>
#include <stepgraph/notify.hpp>

#include "../commands.hpp"
#include "../interruption.hpp"
#include "../render.hpp"
#include "announcer.hpp"
#include "assistants.hpp"
#include "crons.hpp"
#include "relay.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

/// Does `chore` until the thread is stopped. A fault is logged, and the chore tried again.
std::jthread every(Duration pause, std::function<void(const std::stop_token&)> chore) {
  return std::jthread([pause, chore = std::move(chore)](const std::stop_token& stop) {
    for (Duration wait{}; sleep_unless_stopped(wait, stop);) {
      try {
        chore(stop);
        wait = pause;
      } catch (const std::exception& error) {
        detail::log(LogLevel::warning, error.what());
        wait = 1s;
      }
    }
  });
}

/// Queues a recovery for each thread whose request has expired or whose wait is over.
class Timekeeper {
 public:
  explicit Timekeeper(Service& service) : service_(service) {}

  void look(Time now) {
    // One that stays open, as behind a doubt, is not tried again at once.
    std::erase_if(tried_, [&](const auto& entry) { return now - entry.second > 1min; });
    for (const Request& request :
         service_.database->requests({.open_only = true, .expired_by = now, .limit = 1000 + tried_.size()})) {
      if (!tried_.emplace(request.id, now).second) continue;
      const detail::Listing thread = service_.listing(request.thread);
      const ServedGraph* served = service_.graph_of(thread);
      if (served == nullptr) continue;
      RunRecord run = new_run(*served, request.thread);
      run.order = {
          .action = Action::recover,
          .base_configurable = configurable_of(service_, text_member(parse_json(thread.metadata), "assistant_id"))};
      run.assistant.clear();
      service_.queue.submit(run, false, [&](Catalog& catalog) { return active_runs(catalog, run.thread, 1).empty(); });
    }
  }

 private:
  Service& service_;
  std::map<std::string, Time> tried_;
};

ServedGraphs served_graphs(Invocation& invocation) {
  ServedGraphs graphs;
  for (const detail::HostedGraph& hosted : invocation.graphs()) {
    const std::string& name = hosted.graph.name();
    JsonObject defaults = invocation.default_input(name);
    // Left to itself, a graph would write in the server's working folder.
    const std::vector<std::filesystem::path>& folders = invocation.config().settings().serve.folders;
    const Json schema = hosted.graph.input_schema();
    if (!folders.empty() && member(member(schema.at("properties"), "out"), "format") == "path")
      defaults.emplace("out", folders.front().string());
    graphs.try_emplace(name, invocation.stored_graph(name), std::move(defaults));
  }
  return graphs;
}

/// A notifier that `serve.notify` names must be usable. One that is there only by default earns a warning.
void check_notifiers(const Config& config) {
  for (const std::string& name : notifiers_to_tell(config.settings())) {
    try {
      check_notifier(config, name);
    } catch (const Error& error) {
      if (config.settings().serve.notify) throw;
      detail::log(LogLevel::warning, error.what());
    }
  }
}

void print_start(const Invocation& invocation, const std::string& url, const std::string& key,
                 const std::map<std::string, Time>& next_times) {
  std::string text = concat("Serving at ", url, '\n');
  if (!key.empty()) text += concat("Its key is ", key, "\nKeep it: it is shown only now. --new-key makes another.\n");
  JsonObject schedules;
  for (const auto& [name, next] : next_times) {
    const ScheduledRun& scheduled = invocation.config().settings().schedules.at(name);
    schedules[name] = format_time(next);
    text += concat("The schedule ", quote(name), " (", scheduled.graph, ", ", scheduled.when, ") ",
                   next > system_time() ? "runs next at " : "was due at ", format_time(next), '\n');
  }
  invocation.print(JsonObject{{"url", url}, {"key", key.empty() ? Json() : Json(key)}, {"schedules", schedules}},
                   [&] { return text; });
}

}  // namespace

ExitCode serve(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const Config& config = invocation.config();
  const ServeSettings& settings = config.settings().serve;
  const std::string host = arguments.text("host").value_or(settings.host);
  const std::size_t port = arguments.count("port").value_or(settings.port);
  if (port > 65535) bad_usage("--port must be at most 65535");
  check_notifiers(config);

  std::optional<Service> service;
  HttpServer http(host, static_cast<int>(port), {settings.max_connections, settings.max_body_mb << 20U},
                  [&](Exchange& exchange) { dispatch(*service, exchange); });
  const std::shared_ptr<Database> database = invocation.shared_database();
  service.emplace(config, database, served_graphs(invocation));
  for (const std::string& file : {invocation.database_location(), arguments.text("config").value_or("")}) {
    if (std::error_code absent; std::filesystem::exists(file, absent))
      service->bounds.own_files.push_back(std::filesystem::canonical(file));
  }
  const std::map<std::string, Time> next_times = adopt_schedules(*service);
  // Last, so that a start that fails does not make a key that nobody sees.
  const std::string key = service->keys.ensure_one(*database, arguments.has("new-key"));
  service->connections = [&] { return http.connections(); };
  const std::string url =
      concat("http://", host.find(':') == std::string::npos ? host : '[' + host + ']', ':', http.port());

  print_start(invocation, url, key, next_times);

  const std::jthread trial([&](const std::stop_token& stop) { try_schedules(*service, stop); });
  Relays relays(*database, service->feeds);
  Timekeeper timekeeper(*service);
  const std::jthread lookout = every(100ms, [&](const std::stop_token& /*stop*/) {
    service->queue.look_around();
    relays.pass_on();
    service->feeds.sweep();
  });
  const std::jthread clock = every(500ms, [&](const std::stop_token& /*stop*/) {
    fire_schedules(*service, system_time());
    timekeeper.look(system_time());
  });
  const std::jthread messenger = every(500ms, [&](const std::stop_token& stop) {
    if (!service->notifiers.empty())
      send_notices(*service, settings.public_url.empty() ? url : settings.public_url, stop);
  });
  // glibc otherwise keeps the memory of a burst for good.
  const std::jthread sweeper = every(10s, [](const std::stop_token& /*stop*/) { malloc_trim(0); });

  http.run(stop_on_interrupt());
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(settings.drain_seconds);
  service->queue.drain(std::chrono::seconds(settings.drain_seconds));
  while (http.connections() > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(10ms);
  service->stateless_runs.request_stop();
  return exit_ok;
}

}  // namespace stepgraph::host
