// Two ways to plan: as a checked list of tool calls, and as a program that runs in the sandbox.
//   example-stock_planner run plan --task "Bring TEA-SEN up to 30 days of stock"
//   example-stock_planner run program --task "Which SKU in sales.csv sold most?"

#include <fstream>
#include <stepgraph/host.hpp>
#include <stepgraph/planner.hpp>
#include <stepgraph/reflection.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

struct Product {
  std::string sku;
};
BOOST_DESCRIBE_STRUCT(Product, (), (sku))

struct Order {
  std::string sku;
  unsigned quantity = 0;
};
BOOST_DESCRIBE_STRUCT(Order, (), (sku, quantity))

/// A tool that gives one column of a product's row in shop.db.
sg::Tool lookup(const std::string& column, const std::string& description) {
  auto find = [column](const Product& product) {
    const sg::Json table = sg::query_sql("shop.db", sg::concat("SELECT sku, ", column, " FROM stock"));
    for (const sg::Json& row : table.at("rows").as_array()) {
      if (row.at(0) == sg::Json(product.sku)) return row.at(1);
    }
    throw std::invalid_argument("there is no such SKU; the stock list is " + sg::dump_json(table));
  };
  return sg::tool(column, description, find, {.safe_to_repeat = true});
}

auto plan(const sg::Config& config) {
  auto order = [](const Order& wanted) {
    std::ofstream("orders.txt", std::ios::app) << sg::to_json_text(wanted) << '\n';
  };
  return sg::plan_and_execute(
      config.model(),
      {.name = "plan",
       .tools = {lookup("available", "Units in stock"), lookup("daily_sales", "Units sold on a usual day"),
                 sg::calculator_tool(), sg::tool("order", "Orders stock", order, {.requires_approval = true})}});
}

auto program(const sg::Config& config) {
  return sg::code_planner(
      config.model(), {.folder = "."},
      {.name = "program", .system = "sales.csv has date, order_id, sku, title, quantity, price and currency."});
}

int main(int argc, char** argv) { return sg::Host().add(plan).add(program).main(argc, argv); }
