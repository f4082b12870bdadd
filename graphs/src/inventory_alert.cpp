#include "catalog.hpp"
#include "files/output.hpp"
#include "files/stock.hpp"
#include "restock.hpp"

namespace stepgraph::shop {
namespace {

using S = InventoryAlert;

RestockPolicy policy_of(const S& state) { return {state.horizon, state.lead_time}; }

Update<S> check_stock(const S& state) {
  return update(&S::skus_at_risk, std::ranges::count_if(state.products, [&](const Product& product) {
    return may_run_short(product, policy_of(state));
  }));
}

Update<S> forecast(const S& state) {
  std::vector<Forecast> forecasts;
  forecasts.reserve(state.products.size());
  for (const Product& product : state.products) forecasts.push_back(forecast_demand(product, policy_of(state)));
  return update(&S::forecasts, std::move(forecasts));
}

Update<S> propose(const S& state) {
  std::vector<OrderLine> lines;
  for (std::size_t index = 0; index < state.products.size(); ++index) {
    if (auto line = propose_line(state.products[index], state.forecasts.at(index), policy_of(state)))
      lines.push_back(std::move(*line));
  }
  std::ranges::sort(lines, {}, [](const OrderLine& line) {
    return std::tuple(line.days_of_cover, -line.forecast, std::string_view(line.sku));
  });
  return update(&S::proposal, std::move(lines)).set(&S::products, {});
}

Update<S> write_order(const S& state, Context& context) {
  TextRows rows{{"sku", "title", "quantity"}};
  for (const OrderLine& line : state.proposal) {
    if (line.quantity > 0) rows.push_back({line.sku, line.title, std::to_string(line.quantity)});
  }
  if (rows.size() == 1) return {};
  // The key names the file, so a repeat after a crash writes the same file again.
  const auto write = [&](std::string_view key) {
    const std::filesystem::path file =
        state.out / concat("purchase-order-", format_date(state.as_of), '-', key.substr(0, 10), ".csv");
    write_file(file, to_csv(rows));
    return file;
  };
  return update(&S::order_file, context.once("purchase order", write, {.safe_to_repeat = true}));
}

std::string proposal_table(const S& state) {
  TextRows rows{{"LINE", "SKU", "PRODUCT", "ORDER", "STOCK", "INBOUND", "FORECAST", "DAYS LEFT", "SELLS AT", "NOTE"}};
  std::int64_t units = 0;
  for (const OrderLine& line : state.proposal) {
    rows.push_back({std::to_string(rows.size() - 1), line.sku, one_line(line.title, 32), std::to_string(line.quantity),
                    std::to_string(line.available), std::to_string(line.inbound),
                    std::to_string(std::llround(line.forecast)),
                    std::to_string(std::llround(std::floor(line.days_of_cover))), line.selling_price, line.note});
    units += line.quantity;
  }
  return concat("Restock proposal, most urgent first. FORECAST is demand over ", state.horizon,
                " days; an order also covers ", state.lead_time, " days of lead time and safety stock.\n",
                format_table(std::move(rows), "  "), "In all: ", units, " units in ", state.proposal.size(),
                state.proposal.size() == 1 ? " line.\n" : " lines.\n");
}

}  // namespace

StateGraph<S> inventory_alert() {
  return StateGraph<S>("inventory-alert")
      .set_description("Checks stock against sales, proposes a restock, and on approval writes the purchase order")
      .set_input(&S::sales, &S::inventory, &S::date, &S::horizon, &S::lead_time, &S::currency, &S::ignore_skus, &S::out,
                 &S::encoding, &S::date_order, &S::decimal_mark, &S::formats)
      .set_prepare(load_catalog)
      .add_node("check_stock", check_stock)
      .add_node("forecast", forecast)
      .add_node("propose", propose)
      .add_node("write_order", write_order,
                {.requires_approval = true, .editable = {"proposal"}, .safe_to_repeat = true})
      .add_edge(START, "check_stock")
      .add_conditional_edges("check_stock", [](const S& state) { return state.skus_at_risk > 0 ? "forecast" : END; },
                             {"forecast", END})
      .add_edge("forecast", "propose")
      .add_conditional_edges("propose", [](const S& state) { return state.proposal.empty() ? END : "write_order"; },
                             {"write_order", END});
}

std::string summarize(const S& state) {
  const StockTotals& stock = state.stock;
  std::string text = state.proposal.empty() ? "Nothing needs restocking.\n" : proposal_table(state);
  text += concat("\nStock as of ", format_date(state.as_of), ": ", stock.skus, " SKUs, ", stock.available,
                 " units available, ", stock.inbound, " inbound, ", stock.skus_at_zero, " SKUs at zero, ",
                 stock.skus_unknown, " unknown.\n");
  std::vector<std::string> notes = state.warnings;
  notes.push_back(mention("Sold but not in the inventory", state.sold_but_not_listed));
  notes.push_back(mention("In the inventory but never sold", state.listed_but_not_sold));
  for (const std::string& note : notes) {
    if (!note.empty()) text += one_line(note) + '\n';
  }
  if (!state.order_file.empty()) return text + concat("Purchase order: ", state.order_file.string(), '\n');
  return text + (state.proposal.empty()
                     ? ""
                     : "To change a line, approve with --set /proposal/LINE/quantity=N; 0 strikes it.\n");
}

}  // namespace stepgraph::shop
