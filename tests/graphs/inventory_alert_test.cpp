#include "shop.hpp"

namespace testing {
namespace {

TEST_CASE_FIXTURE(Shop, "healthy stock ends the run without a request") {
  const auto result = run(sales_header + daily("TEA", 10, 0, 55), "sku,available\nTEA,5000\n");
  CHECK((result.status == sg::Status::done && result.values.alerts.empty() && result.values.proposal.empty()));
}

TEST_CASE_FIXTURE(Shop, "an order covers the horizon and lead time, less stock and inbound units") {
  const auto result = run(sales_header + daily("TEA", 10, 0, 55) + daily("MUG", 1, 0, 55) +
                              daily("UNLISTED", 1, 0, 55) + daily("UNKNOWN", 9, 0, 55),
                          "sku,available,inbound\nTEA,30,100\nMUG,28,0\nUNKNOWN,,\nDEAD,-2,\n");
  REQUIRE(result.values.proposal.size() == 1);
  const shop::OrderLine& line = result.values.proposal[0];
  CHECK(
      (line.sku == "TEA" && line.forecast == 280 && line.days_of_cover == 3 && line.quantity == 10 * (28 + 14) - 130));
  CHECK(sg::to_json_text(result.values.stock) ==
        R"({"skus":4,"available":58,"inbound":100,"skus_at_zero":1,"skus_unknown":1})");
  for (const char* warning : {"not in the inventory (1): UNLISTED", "never sold (1): DEAD", "counted as 0 (1): DEAD"})
    CHECK(warns(result.values, warning));
}

TEST_CASE_FIXTURE(Shop, "uneven demand adds safety stock") {
  std::string sales = sales_header + daily("EVEN", 10, 0, 55);
  for (int week = 0; week < 8; week += 2) sales += daily("UNEVEN", 20, week * 7, week * 7 + 6);
  const auto lines = run(sales, "sku,available\nEVEN,1\nUNEVEN,1\n").values.proposal;
  CHECK(lines.at(0).quantity == 419);
  CHECK(contains(lines.at(1).reason, "+ 235 safety"));  // 1.28 × 74.8 a week × √6 weeks
}

TEST_CASE_FIXTURE(Shop, "later rows, ignored SKUs and cancelled orders are not demand") {
  const std::string sales = sales_header + daily("TEA", 1, 0, 55) + daily("TEA", 80'000, 50, 50) +
                            daily("TEA", -80'000, 50, 50) + daily("TEA", 500, 56, 60) + daily("Post", 5, 0, 55);
  const auto values =
      run(sales, "sku,available\nTEA,0\n",
          sg::update(&S::date, sg::Date(std::chrono::year(2027) / 2 / 25)).set(&S::ignore_skus, {"POST"}))
          .values;
  REQUIRE(values.forecasts.size() == 1);
  CHECK(values.forecasts[0].units == 28);
}

TEST_CASE_FIXTURE(Shop, "a stock-out is not taken for no demand, nor one recent sale for a daily one") {
  const auto values =
      run(sales_header + daily("OUT", 10, 0, 55) + daily("RARE", 1, 83, 83), "sku,available\nOUT,0\nRARE,2\n").values;
  CHECK((values.forecasts.at(0).units == 280 && values.forecasts.at(0).sales_stopped));
  CHECK(values.forecasts.at(1).units < 1);
  CHECK(values.proposal.size() == 1);
}

TEST_CASE_FIXTURE(Shop, "days after a stale file ends are not days without sales") {
  const auto values = run(sales_header + daily("TEA", 10, 0, 55), "sku,available\nTEA,5\n",
                          sg::update(&S::date, sg::Date(std::chrono::year(2027) / 6 / 1)))
                          .values;
  CHECK(values.forecasts.at(0).units == 280);
  CHECK(warns(values, "ends on 2027-02-25"));
}

TEST_CASE_FIXTURE(Shop, "an order in two exports counts once, as the later one has it") {
  const std::string header = "date,sku,quantity,order_id,status\n";
  const auto first =
      folder.write("a.csv", header + "2027-01-01,TEA,1,o1,\n2027-01-02,TEA,100,o2,\n2027-01-02,TEA,50,o3,\n");
  const auto second =
      folder.write("b.csv", header + "2027-01-02,TEA,1,o2,\n2027-01-02,TEA,1,o2,\n2027-01-02,TEA,50,o3,Cancelled\n");
  const auto result = graph.invoke(sg::update(&S::sales, {first, second, second})
                                       .set(&S::inventory, {folder.write("s.csv", "sku,available\nTEA,0")})
                                       .set(&S::horizon, 2));
  CHECK(result.values.forecasts.at(0).units == doctest::Approx(3).epsilon(0.02));
}

TEST_CASE_FIXTURE(Shop, "the order holds the approved lines, and none of its cells is a formula") {
  const auto paused = run(sales_header + daily("=CMD()", 2, 0, 55) + daily("MUG", 1, 0, 55),
                          "sku,available,title\n=CMD(),0,\"@Tea, \"\"green\"\"\"\nMUG,0,Mug\n");
  CHECK(!std::filesystem::exists(folder / "out"));
  CHECK_ERROR(graph.approve(request_of(paused), {.set = {{"/proposal/0/quantity", -1}}}), invalid_input,
              "/proposal/0/quantity");
  const auto done = graph.approve(request_of(paused), {.set = {{"/proposal/1/quantity", 0}}});
  CHECK(read_file(done.values.order_file) == "sku,title,quantity\r\n'=CMD(),\"'@Tea, \"\"green\"\"\",84\r\n");
}

TEST_CASE_FIXTURE(Shop, "an order that cannot be written fails the run, and a resume writes it") {
  const auto paused = run(sales_header + daily("TEA", 1, 0, 55), "sku,available\nTEA,0\n");
  folder.write("out", "in the way");
  CHECK_ERROR(graph.approve(request_of(paused)), node_failed, "out");
  std::filesystem::remove(folder / "out");
  CHECK(std::filesystem::exists(graph.recover(paused.thread).values.order_file));
}

TEST_CASE_FIXTURE(Shop, "terms come from the flags, the stock file and the configuration, the later winning") {
  const auto values =
      run(sales_header + daily("A", 1, 0, 55) + daily("B", 2, 0, 55) + daily("C", 1, 0, 55),
          "sku,available,cost,lead_time,moq,case_pack\nA,0,2.5,2,100,12\nB,10,,,,\nC,20,1,,,\n",
          sg::update(&S::case_pack, 5).set(&S::safety_days, 3).set(&S::terms, {{"C", {.case_pack = 7}}}))
          .values;
  REQUIRE(values.proposal.size() == 3);
  CHECK(values.proposal[0].reason == "30 for 30 days + 3 safety - 0 in stock; minimum order 100; cases of 12");
  CHECK((values.proposal[0].quantity == 108 && values.proposal[1].quantity == 80 && values.proposal[2].quantity == 28));
  CHECK((values.proposal[0].severity == shop::Severity::critical &&
         values.proposal[1].severity == shop::Severity::warning &&
         values.proposal[2].severity == shop::Severity::info && values.alerts.size() == 2));
  CHECK(contains(shop::summarize(values), "Cost: 298.00, of the 2 lines that have one."));
}

TEST_CASE_FIXTURE(Shop, "one freak order does not become the forecast, and a rise shows as a trend") {
  const auto values = run(sales_header + daily("TEA", 10, 0, 55) + daily("TEA", 9000, 54, 54) + daily("UP", 5, 0, 55) +
                              daily("UP", 5, 42, 55),
                          "sku,available\nTEA,1\nUP,1\n")
                          .values;
  CHECK((values.forecasts.at(0).units > 280 && values.forecasts.at(0).units < 310));
  const shop::Forecast& rising = values.forecasts.at(1);
  CHECK((rising.trend > 0.1 && rising.low < rising.units && rising.units < rising.high));
}

TEST_CASE_FIXTURE(Shop, "what is pending or approved is not proposed again, and what was rejected or struck is") {
  const auto on_day = [&](int day, sg::Update<S> more = {}) {
    return run(sales_header + daily("TEA", 2, 0, day) + daily("MUG", 1, 0, day), "sku,available\nTEA,0\nMUG,0\n",
               std::move(more));
  };
  const auto first = on_day(55);
  const auto while_pending = on_day(56);
  CHECK(
      (while_pending.status == sg::Status::done && contains(shop::summarize(while_pending.values), request_of(first))));
  CHECK(on_day(56, sg::update(&S::shop, "another")).values.proposal.size() == 2);
  graph.reject(request_of(first));

  const auto second = on_day(57);
  REQUIRE(second.values.proposal.size() == 2);
  graph.approve(request_of(second), {.set = {{"/proposal/0/quantity", 5}, {"/proposal/1/quantity", 0}}});
  const auto third = on_day(58);
  REQUIRE(third.values.proposal.size() == 1);
  CHECK(third.values.proposal[0].sku == "MUG");
  graph.reject(request_of(third));
  CHECK(contains(on_day(57 + 15).values.proposal.at(0).reason, "an order of 5 was due on 2027-03-13"));
}

TEST_CASE_FIXTURE(Shop, "an order holds from its approval, whatever days the data covers") {
  const auto up_to = [&](int day) { return run(sales_header + daily("TEA", 2, -90, day), "sku,available\nTEA,0\n"); };
  const auto first = up_to(-31);
  CHECK(up_to(-32).values.proposal.empty());
  graph.approve(request_of(first));
  CHECK(up_to(0).values.proposal.empty());
  CHECK(up_to(15).values.proposal.size() == 1);
}

TEST_CASE_FIXTURE(Shop, "two runs that failed before their gates do not both order") {
  std::atomic<int> status = 404;
  const MockServer chat([&](Exchange& exchange) { exchange.reply(status, "ok"); });
  config = sg::Config({.notifiers = {{"team", {.kind = sg::Channel::slack, .url = chat.url()}}}}, isolated());
  graph = shop::inventory_alert(config).compile(storage);
  for (const char* thread : {"a", "b"}) {
    const std::string sku = thread == std::string("a") ? "007" : "7";
    const auto input = with_files(sales_header + daily(sku, 2, -30, 0), "sku,available\n" + sku + ",0\n", "");
    CHECK_ERROR(graph.invoke(input, {.thread = thread}), node_failed, "404");
  }
  status = 200;
  const auto a = graph.resume("a");
  const auto b = graph.resume("b");
  CHECK(!graph.approve(request_of(a)).values.order_file.empty());
  const S late = graph.approve(request_of(b)).values;
  CHECK((late.order_file.empty() && warns(late, "another run has ordered")));
}

TEST_CASE_FIXTURE(Shop, "a new product that sells daily is measured from its first day") {
  const auto result = run(sales_header + daily("OLD", 1, -90, 0) + daily("NEW", 30, -3, 0), "sku,available\nNEW,40\n");
  CHECK(result.values.alerts.at(0).days_of_cover < 2);
}

TEST_CASE_FIXTURE(Shop, "a listing that Amazon does not fulfil raises no alert from the FBA report") {
  const std::string stock = "sku,afn-listing-exists,afn-fulfillable-quantity\nTEA,No,0\nMUG,Yes,0\n";
  const auto result = run(sales_header + daily("TEA", 2, -9, 0) + daily("MUG", 2, -9, 0), stock);
  CHECK((result.values.alerts.size() == 1 && result.values.alerts[0].sku == "MUG"));
}

TEST_CASE_FIXTURE(Shop, "a report with no dates needs its period") {
  const std::string report = "(Child) ASIN,SKU,Units Ordered,Ordered Product Sales\nB01,TEA,60,$600.00\n";
  CHECK_ERROR(run(report, "sku,available\nTEA,0\n"), invalid_input, "--period");
  CHECK(run(report, "sku,available\nTEA,0\n", sg::update(&S::period, 30)).values.forecasts.at(0).units == 56);
}

}  // namespace
}  // namespace testing
