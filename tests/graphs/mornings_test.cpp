// What a folder of exports is like from one morning to the next. The clock says that today is day 0.

#include "shop.hpp"

namespace testing {
namespace {

struct Morning : Shop {
  using Files = std::vector<sg::Location>;

  /// Writes a file as if at noon on that day.
  std::filesystem::path save(const std::string& name, const std::string& text, int day = 0) const {
    std::filesystem::path file = folder.write(name, text);
    last_write_time(file, std::chrono::file_clock::from_sys(sg::Time(day_of(day)) + std::chrono::hours(12)));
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
};

TEST_CASE_FIXTURE(Morning, "a proposal that waits is not an order to chase, and is told to be needless once it is") {
  const std::string sales = daily("TEA", 10, -56, -1) + daily("MUG", 10, -56, -1);
  const std::string request = request_of(digest_of(sales, "TEA,30\nMUG,30\n"));
  const std::string waits =
      "The proposal of 2026-12-31 still waits, and nothing of it is ordered: decide request " + request + '.';
  const S same = digest_of(sales, "TEA,30\nMUG,30\n").values;
  CHECK((same.actions.at(0) == waits && !contains(sg::join(same.actions), "Chase")));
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
    return digest({save("sales.csv", sales_header + daily("TEA", 10, -56, sold_until))},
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
  const S values = digest({save("amazon.csv", amazon), save("own.csv", own)},
                          {save("stock.csv", "sku,available\nTEA,5000\nMUG,5000\n")})
                       .values;
  CHECK((values.anomalies.empty() && values.actions.at(0) == "Export again: amazon.csv ends on 2026-12-28."));
  CHECK(values.forecasts.at(0).units < 250);  // Amazon never sold it, so its own days are whole.
  CHECK(values.forecasts.at(1).units == doctest::Approx(30 * 28).epsilon(0.005));
}

TEST_CASE_FIXTURE(Morning, "two files of one format are two channels, unless one carries on the other") {
  const auto is_stale = [&](const std::string& other) {
    const Files sales{save("a.csv", sales_header + daily("TEA", 9, -56, -4)), save("b.csv", sales_header + other)};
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
  CHECK(short_of == Strings{"00123", "0045", "Tea"});
  CHECK(warns(values, "leading zeros (3): 0045 = 45, 123 = 00123, TEA = Tea"));
  CHECK(warns(values, "not in the inventory (3): 07, MUG, mug"));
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

}  // namespace
}  // namespace testing
