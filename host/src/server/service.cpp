#include "service.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <stepgraph/detail/log.hpp>
#include <stepgraph/operations.hpp>

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

struct Pattern {
  Route route;
  std::vector<std::string> segments;
};

const std::vector<Pattern>& patterns();

JsonObject describe_operation(const Pattern& pattern) {
  const Route& route = pattern.route;
  JsonArray parameters;
  JsonObject properties;
  for (const std::string& segment : pattern.segments) {
    if (segment.starts_with('{'))
      parameters.push_back(JsonObject{{"name", segment.substr(1, segment.size() - 2)},
                                      {"in", "path"},
                                      {"required", true},
                                      {"schema", JsonObject{{"type", "string"}}}});
  }
  for (const std::string& name : words_in(route.fields, " ")) {
    if (route.method == "GET")
      parameters.push_back(JsonObject{{"name", name}, {"in", "query"}, {"schema", JsonObject{}}});
    if (route.method != "GET") properties[name] = JsonObject{};
  }
  const auto as_json = [](JsonObject schema) {
    return JsonObject{{"application/json", JsonObject{{"schema", std::move(schema)}}}};
  };
  JsonObject operation{
      {"summary", route.summary},
      {"parameters", std::move(parameters)},
      {"responses",
       JsonObject{
           {"2XX", JsonObject{{"description", "Done"}}},
           {"default", JsonObject{{"description", "Refused"},
                                  {"content", as_json({{"type", "object"}, {"required", JsonArray{"message"}}})}}}}}};
  if (!properties.empty())
    operation["requestBody"] =
        JsonObject{{"content", as_json({{"type", "object"}, {"properties", std::move(properties)}})}};
  if (route.role) operation["description"] = concat("Needs the role ", name_of(*route.role), '.');
  if (!route.role) operation["security"] = JsonArray{};
  return operation;
}

void describe_api(Call& call) {
  JsonObject paths;
  for (const Pattern& pattern : patterns()) {
    const std::string method = boost::to_lower_copy(std::string(pattern.route.method));
    paths.emplace(pattern.route.path, JsonObject{}).first->value().as_object()[method] = describe_operation(pattern);
  }
  Json document = parse_json(R"({"openapi": "3.1.0", "info": {"title": "stepgraph", "version": ")" STEPGRAPH_VERSION
                             R"("}, "security": [{"key": []}],
      "components": {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "x-api-key"}}}})");
  document.as_object()["paths"] = std::move(paths);
  call.reply(document);
}

void tell_metrics(Call& call) {
  Service& service = call.service;
  const std::size_t open = service.database->requests({.open_only = true, .limit = 10'000}).size();
  call.exchange.reply(
      200, service.metrics.text({service.connections(), service.queue.executing(), service.queue.length(), open}),
      "text/plain; version=0.0.4");
}

const std::vector<Pattern>& patterns() {
  static const std::vector<Pattern> all = [] {
    const Routes own{
        {"GET", "/ok", {}, [](Call& call) { call.exchange.reply(200, R"({"ok":true})"); }, "Whether the server is up"},
        {"GET", "/metrics", KeyRole::viewer, tell_metrics, "Figures for Prometheus"},
        {"GET", "/openapi.json", KeyRole::viewer, describe_api, "This document"}};
    std::vector<Pattern> found;
    for (const Routes& routes : {own, cron_routes(), run_routes(), thread_routes(), assistant_routes(), store_routes(),
                                 request_routes(), page_routes()}) {
      for (const Route& route : routes) found.push_back({route, words_in(route.path, "/")});
    }
    return found;
  }();
  return all;
}

const Pattern& find_pattern(const Exchange& exchange) {
  bool has_path = false;
  for (const Pattern& pattern : patterns()) {
    const auto fits = [](const std::string& wanted, const std::string& given) {
      return wanted.starts_with('{') || wanted == given;
    };
    if (!std::ranges::equal(pattern.segments, exchange.path, fits)) continue;
    if (pattern.route.method == exchange.method || (exchange.method == "HEAD" && !pattern.route.role)) return pattern;
    has_path = true;
  }
  throw has_path ? Refusal(405, "this path does not take " + exchange.method)
                 : Refusal(404, "there is no such route; see /openapi.json");
}

Json read_body(Exchange& exchange) {
  if (exchange.method == "GET" || exchange.method == "HEAD") {
    JsonObject query;
    for (const auto& [name, value] : exchange.query)
      query[name] = name == "limit" || name == "offset" ? typed_value(value, {}) : Json(valid_utf8(value));
    return query;
  }
  const std::string& text = exchange.body();
  Json body = text.empty() ? Json() : parse_json(text);
  if (!body.is_null() && !body.is_object()) invalid("the body must be a JSON object");
  return body;
}

int status_for(const Error& error) {
  switch (error.code()) {
    case Errc::not_found: return 404;
    case Errc::busy:
    case Errc::stale:
    case Errc::already_decided:
    case Errc::in_doubt:
    case Errc::graph_mismatch: return 409;
    case Errc::storage:
    case Errc::cancelled: return 503;
    case Errc::damaged: return 500;
    default: return 422;
  }
}

void route(Service& service, Exchange& exchange) {
  static const Caller anyone{"", KeyRole::viewer};
  const Pattern& pattern = find_pattern(exchange);
  const Caller& caller = pattern.route.role ? service.keys.admit(exchange, *pattern.route.role) : anyone;
  Call call{service, exchange, caller, {}, read_body(exchange)};
  for (std::size_t index = 0; const std::string& given : exchange.path) {
    if (!pattern.segments[index++].starts_with('{')) continue;
    if (valid_utf8(given) != given || std::ranges::any_of(given, [](unsigned char c) { return c < ' '; }))
      invalid("an id in the path is not printable text");
    call.ids.push_back(given);
  }
  pattern.route.handle(call);
}

}  // namespace

void dispatch(Service& service, Exchange& exchange) {
  const auto refuse = [&](int status, const char* message) {
    if (status == 503) exchange.reply_headers.emplace_back("Retry-After", "1");
    if (exchange.status() == 0) exchange.reply(status, error_body(message));
  };
  try {
    route(service, exchange);
  } catch (const Refusal& refusal) {
    refuse(refusal.status, refusal.what());
  } catch (const Error& error) {
    if (status_for(error) >= 500) detail::log(LogLevel::error, error.what());
    refuse(status_for(error), error.what());
  } catch (const std::exception& error) {
    detail::log(LogLevel::error, error.what());
    refuse(500, error.what());
  }
  service.metrics.count_reply(exchange.status());
}

std::string Call::query(std::string_view name) const {
  const auto found = std::ranges::find(exchange.query, name, &Headers::value_type::first);
  return found == exchange.query.end() ? "" : found->second;
}

const ServedGraph& Service::graph(const std::string& name) const {
  const auto found = graphs.find(name);
  if (found == graphs.end()) throw Error(Errc::not_found, concat("this server has no graph ", quote(name)));
  return found->second;
}

detail::Listing Service::listing(const std::string& thread) const {
  std::optional<detail::Listing> found;
  database->read([&](Catalog& catalog) { found = catalog.listing(thread); });
  if (!found) throw Error(Errc::not_found, concat("there is no thread ", quote(thread)));
  return std::move(*found);
}

const ServedGraph* Service::graph_of(const detail::Listing& thread) const {
  const auto found = graphs.find(
      thread.info.status == Status::unused ? text_member(parse_json(thread.metadata), "graph_id") : thread.info.graph);
  return found == graphs.end() ? nullptr : &found->second;
}

std::string Tickets::issue(std::filesystem::path file) {
  const Time now = system_time();
  const std::lock_guard lock(mutex_);
  std::erase_if(files_, [&](const auto& entry) { return entry.second.second < now; });
  if (files_.size() >= 1000) throw Refusal(503, "too many files were asked for; try again in a minute");
  return files_.emplace(new_uuid(), std::pair(std::move(file), now + 1min)).first->first;
}

std::filesystem::path Tickets::redeem(const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(ticket);
  if (found == files_.end() || found->second.second < system_time())
    throw Error(Errc::not_found, "this link has expired; open the file from the page again");
  return found->second.first;
}

}  // namespace stepgraph::host
