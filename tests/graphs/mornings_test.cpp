// What a folder of exports is like from one morning to the next. The clock says that today is day 0.

#include "shop.hpp"

namespace testing {
namespace {

struct Morning : Shop {
  using Files = std::vector<sg::Location>;

  /// Writes a file as if on that day, by default at noon.
  std::filesystem::path save(const std::string& name, const std::string& text, int day = 0,
                             sg::Duration time = 12h) const {
    std::filesystem::path file = folder.write(name, text);
    last_write_time(file, std::chrono::file_clock::from_sys(sg::Time(day_of(day)) + time));
    return file;
  }
  [[nodiscard]] sg::Result<S> digest(const Files& sales, const Files& stock, sg::Update<S> more = {}) const {
    return shop::operations(config).compile(storage).invoke(
        std::move(more).set(&S::sales, sales).set(&S::inventory, stock).set(&S::out, folder / "out"));
  }
  [[nodiscard]] sg::Result<S> digest_of(const std::string& sales, const std::string& stock,
                                        sg::Update<S> more = {}) const {
    return digest({save("sales.csv", sales_header + sales)}, {save("stock.csv", "sku,available\n" + stock)},
                  std::move(more));
  }
  /// As the starter configuration runs it.
  [[nodiscard]] S of_folder(bool with_stock = false) const {
    return digest({folder / "sales*"}, with_stock ? Files{folder / "stock*"} : Files{},
                  sg::update(&S::skip_today, true))
        .values;
  }
};

TEST_CASE_FIXTURE(Morning, "a proposal that waits is not an order to chase, and is told to be needless once it is") {
  const std::string sales = daily("TEA", 10, -56, -1) + daily("MUG", 10, -56, -1);
  const std::string request = request_of(digest_of(sales, "TEA,30\nMUG,30\n"));
  const std::string waits =
      "The proposal of 2026-12-31 still waits, and nothing of it is ordered: decide request " + request + '.';
  const S same = digest_of(sales, "TEA,30\nMUG,30\n").values;
  CHECK((same.actions.at(0) == waits + " Critical now, with stock for 3 days or less (2): MUG, TEA." &&
         !contains(sg::join(same.actions), "Chase")));
  CHECK(digest_of(sales, "TEA,900\nMUG,\n").values.actions.at(0) ==
        waits +
            " The stock no longer calls for these lines (1): TEA. Reject it, and the next run proposes what is still "
            "needed.");
  CHECK(contains(shop::summarize(run(sales_header + sales, "sku,available\nTEA,30\n").values), waits));

  const auto operations = shop::operations(config).compile(storage);
  CHECK_ERROR(operations.approve(request, {.set = {{"/proposal/0/lead_time", -3}}}), invalid_input,
              "/proposal/0/lead_time");
  operations.approve(request);
  CHECK(digest_of(sales, "TEA,30\nMUG,30\n").values.actions.at(0).starts_with("Chase the order for MUG"));
}

TEST_CASE_FIXTURE(Morning, "a day that is not over raises no fall and does not lower the forecast") {
  const std::string sales = daily("TEA", 10, -56, -1) + "2027-01-01 06:10,TEA,1\n";
  const S today = digest_of(sales, "TEA,900\n").values;
  CHECK((today.as_of == day_of(0) && today.day->units == 1 && today.anomalies.empty()));
  CHECK(today.forecasts.at(0).units == 280);
  CHECK(shop::summarize(today).find("2027-01-01 was not over") < shop::summarize(today).find("What to do"));

  const S asked = digest_of(sales, "TEA,900\n", sg::update(&S::date, day_of(0))).values;
  CHECK((asked.anomalies.size() == 2 && asked.forecasts.at(0).units < 280));
  const S skipped = digest_of(sales, "TEA,900\n", sg::update(&S::skip_today, true)).values;
  CHECK((skipped.as_of == day_of(-1) && skipped.day->units == 10 && !skipped.day_is_unfinished));
  const S only = digest_of(daily("TEA", 2, 0, 0), "TEA,900\n", sg::update(&S::skip_today, true)).values;
  CHECK((only.day_is_unfinished && only.forecasts.at(0).units == 56));

  const std::string earlier = sales_header + daily("TEA", 10, -56, -2) + "2026-12-31 06:10,TEA,1\n";
  CHECK(digest({save("sales.csv", earlier, -1)}, {}).values.anomalies.empty());
  CHECK(digest({save("sales.csv", earlier)}, {}).values.anomalies.size() == 2);
  CHECK(digest({folder / "sales.csv"}, {}, sg::update(&S::time_zone, "America/Los_Angeles")).values.anomalies.empty());
}

TEST_CASE_FIXTURE(Morning, "a star matches the tables of a folder, the oldest first") {
  const auto names = [&](const std::string& pattern) {
    Strings read;
    const S values = digest({folder / pattern}, {}).values;
    for (const shop::FileRead& file : values.files) read.push_back(file.name);
    return read;
  };
  const std::string sales = sales_header + daily("TEA", 1, -9, -1);
  save("sales.csv", sales, -2);
  save("sales (1).CSV", sales, -1);
  save("sales [2].txt", sales);
  for (const char* other : {".sales.csv", "sales.xlsx", "sales.yaml"}) save(other, "no table");
  create_symlink(folder / "sales.yaml", folder / "sales-link.csv");
  create_directory(folder / "sales-folder.csv");
  CHECK(names("*") == Strings{"sales.csv", "sales (1).CSV", "sales [2].txt"});
  CHECK(names("sales [2]*") == Strings{"sales [2].txt"});
  for (const char* none : {"orders*", ".s*", "*.yaml", "absent/*"})
    CHECK_ERROR(names(none), invalid_input, "no .csv, .tsv or .txt file matches");
  save("sales*", sales);
  CHECK(names("sales*") == Strings{"sales*"});
}

TEST_CASE_FIXTURE(Morning, "snapshots of stock do not add up, and only one that counts can be stale") {
  const std::string header = "sku,available,inbound,cost\n";
  save("stock-a.csv", header + "TEA,500,7,1\n00123,40,,\nMUG,,5,\n", -9);
  save("stock-b.csv", header + "TEA,30,2,2\n123,4,,\nMUG,,5,\n", -1);
  const S values = digest({save("sales.csv", sales_header + daily("TEA", 10, -56, -1))}, {folder / "stock*"}).values;
  CHECK(sg::to_json_text(values.stock) == R"({"skus":3,"available":34,"inbound":7,"skus_at_zero":0,"skus_unknown":1})");
  CHECK((values.proposal.at(0).unit_cost == "2" && !warns(values, "stale")));
  CHECK(contains(shop::summarize(values), "Stock, as saved on 2026-12-31\n"));
}

TEST_CASE_FIXTURE(Morning, "a file that is over a day newer wins, wherever it is listed") {
  const auto figures = [&](int day) {
    const std::string header = "date,sku,quantity,order_id\n";
    const S values =
        digest({save("a.csv", header + "2026-12-01,TEA,1,o1\n"), save("b.csv", header + "2026-12-01,TEA,2,o1\n", day)},
               {save("c.csv", "sku,available\nTEA,10\n"), save("d.csv", "sku,available\nTEA,20\n", day)})
            .values;
    return values.total->units + values.stock->available;
  };
  CHECK(figures(-1) == 22);
  CHECK(figures(-2) == 11);
}

TEST_CASE_FIXTURE(Morning, "a stale file is the first thing to act on") {
  const auto first = [&](int sold_until, int stock_saved) {
    return digest({save("sales.csv", sales_header + daily("TEA", 10, -56, sold_until), sold_until + 1)},
                  {save("stock.csv", "sku,available\nTEA,900\n", stock_saved)})
        .values.actions.at(0);
  };
  CHECK(first(-1, -3).starts_with("Make sure"));
  CHECK(first(-2, 0) == "Export again: sales.csv ends on 2026-12-30.");
  CHECK(first(-2, -4) == "Export again: sales.csv ends on 2026-12-30; stock.csv was saved on 2026-12-28.");
}

TEST_CASE_FIXTURE(Morning, "the days that one channel's file lacks are no fall in sales") {
  std::string amazon = "amazon-order-id,order-status,item-price,purchase-date,sku,quantity\n";
  for (int day = -56; day <= -4; ++day) amazon += sg::concat('o', day, ",Shipped,,", daily("TEA", 20, day, day));
  const std::string own = sales_header + daily("TEA", 10, -56, -1) + daily("MUG", 10, -56, -4);
  const S values = digest({save("amazon.csv", amazon, -3), save("own.csv", own)},
                          {save("stock.csv", "sku,available\nTEA,5000\nMUG,5000\n")})
                       .values;
  CHECK(values.actions.at(0) == "Export again: amazon.csv ends on 2026-12-28.");
  REQUIRE(values.anomalies.size() == 2);  // Only the mugs have stopped selling.
  CHECK((values.anomalies[0].usual == 20 && values.anomalies[1].sku == "MUG"));
  CHECK(values.forecasts.at(0).units < 250);  // Amazon never sold it, so its own days are whole.
  CHECK(values.forecasts.at(1).units == doctest::Approx(30 * 28).epsilon(0.005));
}

TEST_CASE_FIXTURE(Morning, "two files of one format are two channels, unless one carries on the other") {
  const auto is_stale = [&](const std::string& other) {
    const Files sales{save("a.csv", sales_header + daily("TEA", 9, -56, -4), -3), save("b.csv", sales_header + other)};
    return warns(digest(sales, {}).values, "a.csv is stale");
  };
  CHECK(is_stale(daily("MUG", 9, -56, -1)));
  CHECK(!is_stale(daily("MUG", 9, -3, -1)));
  CHECK(!is_stale(daily("TEA", 9, -20, -1)));
}

TEST_CASE_FIXTURE(Morning, "SKUs match despite case and lost zeros, unless that is ambiguous") {
  std::string sales;
  for (const char* sku : {"00123", "45", "Tea", "mug", "MUG", "07"}) sales += daily(sku, 5, -56, -1);
  const S values = digest_of(sales, "123,0\n0045,1\nTEA,2\nMug,0\n7,0\n007,0\n").values;
  Strings short_of;
  for (const shop::StockAlert& alert : values.alerts) short_of.push_back(alert.sku);
  CHECK(short_of == Strings{"mug", "00123", "0045", "Tea"});
  CHECK(warns(values, "leading zeros (4): 0045 = 45, 123 = 00123, Mug = mug, TEA = Tea"));
  CHECK(warns(values, "not in the inventory (1): 07"));
}

TEST_CASE_FIXTURE(Morning, "only a product that is known to be in stock is promoted") {
  const std::string sales =
      daily("A", 4, -56, -1) + daily("B", 3, -56, -1) + daily("C", 2, -56, -1) + daily("D", 1, -56, -1);
  CHECK(digest_of(sales, "A,900\nC,\nD,900\n").values.actions.at(1) == "Consider promoting D, which sold 1 units.");
}

TEST_CASE_FIXTURE(Morning, "a proposal says so if it rests on under two weeks") {
  const S hasty = digest_of(daily("TEA", 5, -13, -1), "TEA,0\n").values;
  CHECK((warns(hasty, "rests on only 13 days") && hasty.proposal.at(0).reason.ends_with("only 13 days of sales")));
  const S enough = digest_of(daily("MUG", 5, -14, -1), "MUG,0\n").values;
  CHECK((enough.proposal.size() == 1 && !warns(enough, "rests on")));
}

TEST_CASE_FIXTURE(Morning, "a quiet or stale channel does not hide another's fall") {
  save("sales-web.csv", sales_header + daily("TEA", 100, -56, -2) + daily("TEA", 5, -1, -1));
  std::string stall = sales_header;
  for (int day = -53; day <= -3; day += 5) stall += daily("MUG", 1, day, day);
  for (const int saved : {0, -2}) {
    save("sales-stall.csv", stall, saved);
    const S values = of_folder();
    REQUIRE(values.anomalies.size() == 2);
    CHECK((values.anomalies[0].severity == shop::Severity::critical && values.anomalies[0].usual == 100));
    CHECK(warns(values, "stale") == (saved < 0));
    CHECK(contains(shop::summarize(values), "whole day (1): sales-stall.csv") == (saved < 0));
  }
  save("sales-stall.csv", stall + daily("MUG", 1, -1, -1), -1, 9h);
  CHECK(of_folder().anomalies.at(0).value == 5);
}

TEST_CASE_FIXTURE(Morning, "a day is whole if it was exported from 21:00 on, and otherwise is skipped like today") {
  const std::string sales = sales_header + daily("TEA", 100, -56, -2) + "2026-12-31 09:00,TEA,5\n";
  save("sales.csv", sales, -1, 21h);
  const S evening = of_folder();
  CHECK((evening.as_of == day_of(-1) && evening.anomalies.size() == 2));
  save("sales.csv", sales, -1, 10h);
  const S early = of_folder();
  CHECK((early.as_of == day_of(-2) && !early.day_is_unfinished && warns(early, "This report is for 2026-12-30")));
  CHECK(early.actions.at(0) == "Export again: sales.csv ends on 2026-12-31, before that day was over.");
}

TEST_CASE_FIXTURE(Morning, "a fresh export with no orders of yesterday may be an outage") {
  save("sales.csv", sales_header + daily("TEA", 10, -56, -2));
  CHECK(of_folder().actions.at(0) ==
        "sales.csv was saved on 2027-01-01, but has no orders since 2026-12-30; check the shop or the export.");
  save("sales-2.csv", sales_header + daily("TEA", 10, 0, 0));
  CHECK(of_folder().actions.at(0).starts_with("This report is for 2026-12-30"));
}

TEST_CASE_FIXTURE(Morning, "a day with no order is critical only in a shop that takes several") {
  const std::string orders = daily("TEA", 10, -56, -2) + daily("TEA", 10, 0, 0);
  save("sales.csv", sales_header + orders);
  const S small = of_folder();
  CHECK(std::ranges::count(small.anomalies, shop::Severity::warning, &shop::Anomaly::severity) == 2);
  CHECK(contains(small.actions.at(0), "may be chance"));
  save("sales.csv", sales_header + orders + orders + orders);
  CHECK(of_folder().anomalies.at(0).severity == shop::Severity::critical);
}

TEST_CASE_FIXTURE(Morning, "in a copied folder the names tell which file is the newest") {
  save("sales.csv", sales_header + daily("TEA", 10, -56, -1));
  save("stock.csv", "sku,available\nTEA,900\n", 0, 12h + 2s);
  save("stock (9).csv", "sku,available\nTEA,90\n", 0, 12h + 1s);
  save("Stock (10).csv", "sku,available\nTEA,5\n");
  const S copied = of_folder(true);
  CHECK((copied.stock->available == 5 && warns(copied, "of which Stock (10).csv counts (1): TEA")));
  CHECK(!warns(copied, "location"));
  save("stock.xlsx", "PK", 0, 13h);
  CHECK(of_folder(true).actions.at(0).starts_with("stock.xlsx is newer"));
}

TEST_CASE_FIXTURE(Morning, "a row with no location and rows with one replace each other") {
  save("sales.csv", sales_header + daily("TEA", 10, -56, -1));
  save("stock-1.csv", "sku,qty\nTEA,900\n", -2);
  save("stock-2.csv", "sku,location,available\nTEA,Shop,5\nTEA,Depot,2\n", -1);
  CHECK(of_folder(true).stock->available == 7);
  save("stock-3.csv", "sku,available\nTEA,3\n");
  CHECK(of_folder(true).stock->available == 3);
}

TEST_CASE_FIXTURE(Morning, "two places that replace each other, and an old snapshot's leftovers, get their advice") {
  save("sales.csv", sales_header + daily("TEA", 10, -56, -1));
  save("stock-depot.csv", "sku,available\nTEA,900\nOLD,4\n", 0, 11h);
  save("stock-shop.csv", "sku,available\nTEA,800\n");
  CHECK(of_folder(true).actions.at(0).starts_with("The counts of stock-shop.csv replace those of stock-depot.csv."));
  save("stock-depot.csv", "sku,available\nTEA,900\nOLD,4\n", -9);
  CHECK(of_folder(true).actions.at(0) ==
        "Remove stock-depot.csv, an old snapshot. It alone lists these SKUs, whose counts may be wrong (1): OLD.");
}

TEST_CASE_FIXTURE(Morning, "a SKU that loses its zeros keeps its demand and its order") {
  const std::string sales = daily("00123", 10, -56, -21) + daily("123", 10, -20, -1);
  const auto first = digest_of(sales, "00123,40\n");
  CHECK((first.values.alerts.at(0).forecast == 280 && first.values.anomalies.empty()));
  shop::operations(config).compile(storage).approve(request_of(first));
  const S next = digest_of(daily("123", 10, -56, -1), "123,40\n").values;
  CHECK((next.proposal.empty() && next.actions.at(0).starts_with("Chase the order for 123")));
}

}  // namespace
}  // namespace testing
