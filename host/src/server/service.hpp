#pragma once

#include "access.hpp"
#include "announcer.hpp"
#include "fields.hpp"
#include "run_queue.hpp"

namespace stepgraph::host {

/// The files that the page has asked to show. A link needs no key, so it is random and short-lived.
class Tickets {
 public:
  [[nodiscard]] std::string issue(std::filesystem::path file);
  /// Throws `Errc::not_found`.
  [[nodiscard]] std::filesystem::path redeem(const std::string& ticket);

 private:
  std::mutex mutex_;
  std::map<std::string, std::pair<std::filesystem::path, Time>> files_;
};

/// All that the routes and the upkeep of one server share.
struct Service {
  Service(const Config& given, const std::shared_ptr<Database>& storage, ServedGraphs served)
      : config(given), database(storage), store(storage->store()), graphs(std::move(served)), keys(given) {}

  const Config& config;
  std::shared_ptr<Database> database;
  std::shared_ptr<Store> store;
  ServedGraphs graphs;
  Keys keys;
  Bounds bounds{config, {}};
  Metrics metrics{};
  Feeds feeds{};
  Tickets tickets{};
  std::vector<std::string> notifiers = notifiers_to_tell(config.settings());
  RunQueue queue{config.settings().serve, graphs, *database, feeds, metrics, !notifiers.empty()};
  std::stop_source stateless_runs{};
  std::function<std::size_t()> connections{};

  /// These throw `Errc::not_found`.
  [[nodiscard]] const ServedGraph& graph(const std::string& name) const;
  [[nodiscard]] detail::Listing listing(const std::string& thread) const;
  /// Null if the thread has no graph yet, or one that this server lacks.
  [[nodiscard]] const ServedGraph* graph_of(const detail::Listing& thread) const;
};

/// A request that has found its route and shown its key.
struct Call {
  Service& service;
  Exchange& exchange;
  const Caller& caller;
  std::vector<std::string> ids;  ///< The parts of the path that the route leaves open.
  Json body;                     ///< An object. For a GET, the query.

  void reply(const Json& json, int status = 200) const { exchange.reply(status, stored_text(json)); }
  void reply_nothing() const { exchange.reply(204, ""); }
  /// Empty if the query does not have it.
  [[nodiscard]] std::string query(std::string_view name) const;
};

struct Route {
  std::string_view method;
  std::string_view path;
  std::optional<KeyRole> role;  ///< Empty if it needs no key.
  void (*handle)(Call&);
  std::string_view summary;
  std::string_view fields = {};  ///< Of its body or query, for the OpenAPI document.
};
using Routes = std::vector<Route>;

[[nodiscard]] Routes assistant_routes();
[[nodiscard]] Routes thread_routes();
[[nodiscard]] Routes run_routes();
[[nodiscard]] Routes store_routes();
[[nodiscard]] Routes cron_routes();
[[nodiscard]] Routes request_routes();
[[nodiscard]] Routes page_routes();

/// Answers one request, whatever goes wrong.
void dispatch(Service& service, Exchange& exchange);

}  // namespace stepgraph::host
