#include "orders.hpp"

#include <set>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/operations.hpp>

#include "../files/numbers.hpp"
#include "../files/output.hpp"
#include "../files/words.hpp"
#include "../memory.hpp"

namespace stepgraph::shop {
namespace {

using std::chrono::days;

constexpr days mentioned_past_due{7};
/// Longer than any lead time.
constexpr days remembered{400};

struct PlacedOrder {
  Date date{};
  std::vector<OpenOrder> lines{};
  Date approved_on{};
};
BOOST_DESCRIBE_STRUCT(PlacedOrder, (), (date, lines, approved_on))

/// Gives an earlier order's SKU today's spelling, if there is just one that differs only in case or leading zeros.
class Respeller {
 public:
  template <class Item>
  explicit Respeller(const std::vector<Item>& items) {
    for (const Item& item : items) spellings_[loose_sku(item.sku)].push_back(item.sku);
  }
  [[nodiscard]] std::string operator()(const std::string& sku) const {
    const auto found = spellings_.find(loose_sku(sku));
    return found != spellings_.end() && found->second.size() == 1 ? found->second.front() : sku;
  }

 private:
  std::map<std::string, std::vector<std::string>> spellings_;
};

PlacedOrder order_of(Date date, const std::vector<OrderLine>& proposal, const std::string& request = {}) {
  PlacedOrder order{date};
  for (const OrderLine& line : proposal) {
    if (line.quantity > 0)
      order.lines.push_back(
          {line.sku, line.quantity, date + days(std::clamp<int>(line.lead_time, 1, 365)), request, date});
  }
  return order;
}

/// Read from the waiting threads themselves, so that a rejection, an expiry or a deletion frees their SKUs at once.
std::vector<PlacedOrder> pending_orders(const Reading& reading) {
  const Intake& intake = reading.intake;
  std::vector<PlacedOrder> orders;
  for (const Request& request : intake.checkpointer->requests({.open_only = true})) {
    if (request.node != order_node || request.thread == intake.thread || request.has_expired(intake.now)) continue;
    const Json values = read_values(*intake.checkpointer, request.thread, request.checkpoint);
    if (member(values, "shop") != Json(reading.input.shop) || member(values, "on_order").is_null()) continue;
    orders.push_back(order_of(from_json<Date>(values.at("as_of")),
                              from_json<std::vector<OrderLine>>(values.at("proposal")), request.id));
  }
  return orders;
}

}  // namespace

std::vector<OpenOrder> find_open_orders(const Reading& reading, const State& state) {
  const Date as_of = state.as_of;
  const Respeller respell(state.products);
  std::vector<PlacedOrder> orders;
  for (const Json& order : recall(reading, Memory::orders)) orders.push_back(from_json<PlacedOrder>(order));
  std::ranges::sort(orders, {}, &PlacedOrder::date);
  std::ranges::move(pending_orders(reading), std::back_inserter(orders));

  std::map<std::string, OpenOrder> by_sku;
  for (const PlacedOrder& order : orders) {
    // The lead time began at the approval, however old the data was. A run for a given day goes by the data alone.
    const days age = std::max(as_of, std::chrono::floor<days>(reading.intake.now)) - order.approved_on;
    const days delay = reading.input.date ? days{} : std::max(as_of - order.date - age, days{});
    for (OpenOrder line : order.lines) {
      line.due += delay;
      line.sku = respell(line.sku);
      if (!line.request.empty() || line.due + mentioned_past_due >= as_of) by_sku[line.sku] = line;
    }
  }
  std::vector<OpenOrder> open;
  for (auto& entry : by_sku) open.push_back(std::move(entry.second));
  return open;
}

std::vector<std::string> strike_ordered(State& state, Store& store, std::string_view key) {
  const Respeller respell(state.forecasts);
  std::set<std::string> ordered;
  for (const StoreItem& item : store.search(space_of(state, Memory::orders), {.limit = SIZE_MAX})) {
    const auto order = from_json<PlacedOrder>(item.value);
    for (const OpenOrder& line : order.lines) {
      if (item.key != key && line.due >= state.as_of) ordered.insert(respell(line.sku));
    }
  }
  std::vector<std::string> struck;
  for (OrderLine& line : state.proposal) {
    if (ordered.contains(line.sku) && std::exchange(line.quantity, 0) > 0) struck.push_back(line.sku);
  }
  return struck;
}

std::filesystem::path place_order(const State& state, Store& store, std::string_view key, Date approved_on) {
  PlacedOrder order = order_of(state.as_of, state.proposal);
  if (order.lines.empty()) return {};
  order.approved_on = approved_on;
  store.put(space_of(state, Memory::orders), std::string(key), to_json(order), remembered);

  const bool has_costs =
      std::ranges::any_of(state.proposal, [](const OrderLine& line) { return !line.unit_cost.empty(); });
  TextRows rows{{"sku", "title", "quantity", "unit_cost", "cost"}};
  for (const OrderLine& line : state.proposal) {
    const std::optional<Decimal> cost = read_number(line.unit_cost).first;
    const std::size_t decimals = decimals_of(state.currency);
    if (line.quantity > 0) {
      rows.push_back({line.sku, line.title, std::to_string(line.quantity), cost ? cost->text(decimals) : "",
                      cost ? (*cost * line.quantity).text(decimals) : ""});
    }
  }
  for (auto& row : rows) row.resize(has_costs ? 5 : 3);
  std::filesystem::path file = output_path(state, "purchase-order", key, ".csv");
  write_file(file, to_csv(rows));
  return file;
}

}  // namespace stepgraph::shop
