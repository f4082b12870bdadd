#include "shop.hpp"

namespace testing {
namespace {

TEST_CASE_FIXTURE(Shop, "healthy stock ends the run without a forecast or a request") {
  const auto result = run(sales_header + daily("TEA", 10, 0, 55), "sku,available\nTEA,5000\n");
  CHECK((result.status == sg::Status::done && result.values.forecasts.empty() && result.values.proposal.empty()));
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
  CHECK(result.values.sold_but_not_listed == Strings{"UNLISTED"});
  CHECK(result.values.listed_but_not_sold == Strings{"DEAD"});
  CHECK(result.values.warnings == Strings{"Oversold, and counted as 0 (1): DEAD"});
}

TEST_CASE_FIXTURE(Shop, "uneven demand adds safety stock") {
  std::string sales = sales_header + daily("EVEN", 10, 0, 55);
  for (int week = 0; week < 8; week += 2) sales += daily("UNEVEN", 20, week * 7, week * 7 + 6);
  const auto lines = run(sales, "sku,available\nEVEN,1\nUNEVEN,1\n").values.proposal;
  CHECK(lines.at(0).quantity == 419);
  CHECK(lines.at(1).quantity == 419 + 220);  // 1.28 × 70 a week × √6 weeks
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
  CHECK(values.forecasts.at(1).units == 0.5);
  CHECK(values.proposal.size() == 1);
}

TEST_CASE_FIXTURE(Shop, "days after a stale file ends are not days without sales") {
  const auto values = run(sales_header + daily("TEA", 10, 0, 55), "sku,available\nTEA,5\n",
                          sg::update(&S::date, sg::Date(std::chrono::year(2027) / 6 / 1)))
                          .values;
  CHECK(values.forecasts.at(0).units == 280);
  CHECK(contains(values.warnings.at(0), "end on 2027-02-25"));
}

TEST_CASE_FIXTURE(Shop, "an order in two exports counts once, as the later one has it") {
  const std::string header = "date,sku,quantity,order_id,status\n";
  const auto first =
      folder.write("a.csv", header + "2027-01-01,TEA,1,o1,\n2027-01-02,TEA,100,o2,\n2027-01-02,TEA,50,o3,\n");
  const auto second =
      folder.write("b.csv", header + "2027-01-02,TEA,1,o2,\n2027-01-02,TEA,1,o2,\n2027-01-02,TEA,50,o3,Cancelled\n");
  const auto result = graph.invoke(sg::update(&S::sales, {first, second, second})
                                       .set(&S::inventory, folder.write("s.csv", "sku,available\nTEA,0"))
                                       .set(&S::horizon, 2));
  CHECK(result.values.forecasts.at(0).units == 3);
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

TEST_CASE("the sample shops give their known stock figures, and an order only on approval") {
  const std::filesystem::path samples = SOURCE_DIR "/../shared/samples";
  if (!std::filesystem::exists(samples)) return void(std::puts("SKIPPED: there is no ../shared/samples"));
  const sg::Json expected = sg::parse_json(read_file(samples / "expected.json")).at("inventory");
  for (const std::string name : {"giftware", "marketplace"}) {
    const TempDir folder;
    const auto cli = [&](Strings arguments) {
      return Program(folder.path(), "stepgraph", std::move(arguments)).wait();
    };
    const Strings run{"run",           "inventory-alert",
                      "--sales",       samples / name / "sales.csv",
                      "--inventory",   samples / name / "inventory_derived.csv",
                      "--date",        name == "giftware" ? "2011-11-10" : "2018-08-29",
                      "--ignore-skus", "POST,DOT",
                      "--out",         "out",
                      "--json"};
    const Outcome paused = cli(run);
    const sg::Json stock = paused.json().at("values").at("stock");
    for (const auto& figure : stock.as_object())
      CHECK(figure.value() == expected.at(name + "/inventory_derived.csv").at(figure.key()));
    CHECK(!contains(paused.out, "\"POST\"]"));
    CHECK(cli({"reject", paused.request(), "--json"}).json().at("status") == "rejected");
    const std::string request = cli(run).request();
    CHECK(!std::filesystem::exists(folder / "out"));
    const sg::Json values = cli({"approve", request, "--json"}).json().at("values");
    CHECK(lines_of(sg::from_json<std::string>(values.at("order_file"))).size() ==
          1 + values.at("proposal").as_array().size());
  }
}

}  // namespace
}  // namespace testing
