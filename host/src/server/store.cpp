#include <boost/algorithm/string/split.hpp>

#include "service.hpp"

namespace stepgraph::host {
namespace {

Namespace read_namespace(const Json& body, std::string_view key) {
  auto space = field<Namespace>(body, key);
  if (std::ranges::any_of(space, [](const std::string& label) { return label.find('.') != std::string::npos; }))
    invalid("a namespace label cannot hold a dot");
  return space;
}

Json show(const StoreItem& item) {
  return JsonObject{{"namespace", to_json(item.space)},
                    {"key", item.key},
                    {"value", item.value},
                    {"created_at", api_time(item.created_at)},
                    {"updated_at", api_time(item.updated_at)}};
}

void put(Call& call) {
  const auto minutes = field<std::optional<double>>(call.body, "ttl");
  if (minutes && (*minutes <= 0 || *minutes > 1e8)) invalid("ttl must be a number of minutes above 0");
  call.service.store->put(read_namespace(call.body, "namespace"), field<std::string>(call.body, "key"),
                          member(call.body, "value"),
                          minutes ? std::optional(Duration(std::llround(*minutes * 60e6))) : std::nullopt);
  call.reply_nothing();
}

void get(Call& call) {
  Namespace space;
  boost::split(space, call.query("namespace"), [](char c) { return c == '.'; });
  const std::optional<StoreItem> item = call.service.store->get(space, call.query("key"));
  call.reply(item ? show(*item) : Json());
}

void remove_item(Call& call) {
  call.service.store->erase(read_namespace(call.body, "namespace"), field<std::string>(call.body, "key"));
  call.reply_nothing();
}

void search_items(Call& call) {
  if (!field<std::string>(call.body, "query").empty()) invalid("search by meaning is not served; use filter");
  const Window window(call.body);
  JsonArray items;
  for (const StoreItem& item :
       call.service.store->search(read_namespace(call.body, "namespace_prefix"),
                                  {object_field(call.body, "filter"), window.limit, window.offset}))
    items.push_back(show(item));
  call.reply(JsonObject{{"items", std::move(items)}});
}

void list_namespaces(Call& call) {
  const Namespace suffix = read_namespace(call.body, "suffix");
  const auto depth = field<std::size_t>(call.body, "max_depth", SIZE_MAX);
  std::vector<Namespace> spaces = call.service.store->namespaces(read_namespace(call.body, "prefix"));
  std::erase_if(spaces, [&](const Namespace& space) {
    return space.size() < suffix.size() || !std::equal(suffix.rbegin(), suffix.rend(), space.rbegin());
  });
  for (Namespace& space : spaces) space.resize(std::min(space.size(), depth));
  spaces.erase(std::unique(spaces.begin(), spaces.end()), spaces.end());
  JsonArray page;
  for (Window window(call.body, 100); const Namespace& space : spaces) {
    if (window.admits()) page.push_back(to_json(space));
  }
  call.reply(JsonObject{{"namespaces", std::move(page)}});
}

}  // namespace

Routes store_routes() {
  using enum KeyRole;
  return {{"PUT", "/store/items", admin, put, "Put an item", "namespace key value ttl"},
          {"GET", "/store/items", viewer, get, "Get an item", "namespace key"},
          {"DELETE", "/store/items", admin, remove_item, "Delete an item", "namespace key"},
          {"POST", "/store/items/search", viewer, search_items, "Search items", "namespace_prefix filter limit offset"},
          {"POST", "/store/namespaces", viewer, list_namespaces, "List namespaces",
           "prefix suffix max_depth limit offset"}};
}

}  // namespace stepgraph::host
