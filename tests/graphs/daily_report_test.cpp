#include "../nodes/replies.hpp"
#include "shop.hpp"

namespace testing {
namespace {

using Money = shop::Money;
const std::string priced_header = "date,sku,quantity,price,currency,order_id\n";

TEST_CASE_FIXTURE(Shop, "money is exact, and each currency has its own total") {
  std::string sales = priced_header + "2027-01-01,MUG,1,1200,JPY,j\n2027-01-01,MUG,-1,4.99,gbp,r\n";
  for (int order = 0; order < 1000; ++order) sales += sg::concat("2027-01-01,TEA,3,0.10,GBP,o", order / 2, '\n');
  const S values = report(sales);
  CHECK(sg::to_json_text(values.day) ==
        R"({"revenue":{"GBP":"300.00","JPY":"1200"},"discounts":{},"refunds":{"GBP":"4.99"},)"
        R"("orders":501,"units":3001,"top_sku":"TEA","top_sku_units":3000})");
  CHECK(values.detail.order_value == Money{{"GBP", "0.60"}, {"JPY", "1200"}});
  CHECK(values.detail.net.at("GBP") == "295.01");
  CHECK_ERROR(report(priced_header + "2027-01-01,TEA,999999999,999999999,GBP,o\n"), invalid_input, "over the limit");
}

TEST_CASE_FIXTURE(Shop, "a Shopify order's first row speaks for all its rows, wherever they stand") {
  const S values = report(
      "Name,Financial Status,Currency,Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem "
      "price,Lineitem sku,Cancelled at,Refunded Amount\n"
      "#1,,,,2027-01-01 09:00:00 -0700,2,Tea,5.00,TEA,,\n#2,,,,2027-01-01 09:00:00 -0700,9,Tea,5.00,TEA,,\n"
      "#1,paid,CAD,1.50,2027-01-01 09:00:00 -0700,1,Tip,3.00,,,0.25\n#2,paid,CAD,7.00,2027-01-01 09:00:00 "
      "-0700,1,Mug,5.00,,2027-01-02,0\n"
      "#3,voided,CAD,0,2027-01-01 09:00:00 -0700,1,Mug,5.00,,,0\n#4,paid,CAD,0,2027-01-01 09:00:00 "
      "-0700,3,Gift,1.00,,,0\n");
  CHECK(sg::to_json_text(values.total) ==
        R"({"revenue":{"CAD":"13.00"},"discounts":{"CAD":"1.50"},"refunds":{"CAD":"0.25"},)"
        R"("orders":2,"units":5,"top_sku":"Gift","top_sku_units":3})");
}

TEST_CASE_FIXTURE(Shop, "the formats that are known only by their headers are read") {
  CHECK(report("注文ID,注文日時,商品名,バリエーション,価格,数量,発送状況\nA,2027-01-01 "
               "10:00:00,茶,大,1200,2,未対応\nB,2027-01-01 11:00:00,茶,大,1200,5,キャンセル\n")
            .total->revenue == Money{{"JPY", "2400"}});
  CHECK(report("（親）ASIN,(子)ASIN,タイトル,注文された商品点数,注文商品の売上額\nP,C,茶,3,\"￥3,600\"\n")
            .total->top_sku == "C");
  const std::string sales = sales_header + daily("TEA", 1, 0, 9);
  CHECK(run(sales, "ID,Type,SKU,Name,Published,In stock?,Stock\n1,simple,TEA,Tea,1,1,7\n2,variable,,Mug,1,1,\n")
            .values.stock->skus_unknown == 1);
  CHECK(run(sales, "Country,Product Name,FNSKU,Merchant SKU,Total Units,Inbound,Available\nUS,Tea,X,TEA,9,2,7\n")
            .values.stock->inbound == 2);
  CHECK(monitor("レビュータイプ,商品名,レビュー詳細URL,評価,投稿時間,タイトル,レビュー本文\n商品,ケトル,u1,4,2026/7/10 "
                "9:07:30,,煙が出ました\n")
            .findings.at(0)
            .safety);
}

TEST_CASE_FIXTURE(Shop, "overlapping exports count once, and a later refund does not displace its sale") {
  const std::string january = sales_header + daily("TEA", 1, 0, 9);
  CHECK(report_on({january, sales_header + daily("TEA", 1, 5, 14) + daily("MUG", 2, 9, 9)}).total->units == 17);
  const S channels = report_on({january, sales_header + daily("MUG", 1, 5, 14)});
  CHECK((channels.total->units == 20 && warns(channels, "Both were counted")));

  const std::string payments = "日付/時間,トランザクションの種類,注文番号,SKU,数量,商品売上\n";
  const std::string sold = payments + "2027/01/01 0:21:14 JST,注文,o1,TEA,1,\"2,000\"\n";
  const S refunded = report_on({sold, sold, payments + "2027/02/01 0:21:14 JST,返金,o1,TEA,1,\"-2,000\"\n"});
  CHECK((refunded.total->revenue == Money{{"JPY", "2000"}} && refunded.total->refunds == Money{{"JPY", "2000"}}));
  CHECK(report_on({priced_header + "2026-12-30,TEA,1,2000,JPY,o1\n", sold}).total->units == 1);

  const std::string by_day = "Date,Units Ordered,Ordered Product Sales\n";
  CHECK(report_on({by_day + "2027-01-01,5,£5\n2027-01-02,1,£1\n", by_day + "2027-01-02,7,£7\n"}).total->units == 12);
}

TEST_CASE_FIXTURE(Shop, "two channels may use the same order ids, and what counts once is told") {
  const std::string first = priced_header + "2026-12-01,TEA,1,2,GBP,1001\n";
  const S channels = report_on({first, priced_header + "2026-12-20,MUG,1,3,GBP,1001\n"});
  CHECK((channels.total->units == 2 && channels.total->orders == 2));
  const S zones = report_on({first, priced_header + "2026-12-02,TEA,1,2,GBP,1001\n"});
  CHECK((zones.total->units == 1 && warns(zones, "count once. They count as in 1.csv")));

  const std::string mug = "2026-12-01,MUG,1,3,GBP,1001\n";
  const S same_day = report_on({first, priced_header + mug});
  CHECK((same_day.total->orders == 2 && warns(same_day, "other SKUs. Both were counted")));
  const S edited =
      report_on({first + "2026-12-01,07,1,1,GBP,1002\n", priced_header + mug + "2026-12-01,7,1,1,GBP,1002\n"});
  CHECK(edited.total->revenue == Money{{"GBP", "4.00"}});
}

TEST_CASE_FIXTURE(Shop, "a plain table's statuses and negative amounts are heeded") {
  const S values = report(
      "date,sku,quantity,amount,currency,status\n2027-01-01,A,1,10,GBP,paid\n2027-01-01,A,1,20,GBP,Refunded\n"
      "2027-01-01,A,1,40,GBP,failed\n2027-01-01,A,1,80,GBP,Cancelled by buyer\n2027-01-01,A,1,-5,GBP,\n");
  CHECK((values.total->revenue == Money{{"GBP", "30.00"}} && values.total->refunds == Money{{"GBP", "25.00"}}));
}

TEST_CASE_FIXTURE(Shop, "days are as written, or in the shop's zone where a time says which zone it is in") {
  const std::string sales =
      sales_header + "2027-01-01 23:30:00 -0700,A,1\n2027-01-02T05:00:00Z,B,2\n2027-01-02 1:00 AM,C,4\n";
  CHECK(report(sales).day->units == 6);
  CHECK(report(sales, sg::update(&S::time_zone, "Asia/Tokyo")).day->units == 7);
  const S pacific = report(sales, sg::update(&S::time_zone, "America/Los_Angeles").set(&S::date, day_of(0)));
  CHECK((pacific.day->units == 3 && pacific.files.at(0).last_time == "01:00"));
  CHECK_ERROR(report(sales, sg::update(&S::time_zone, "../../etc/passwd")), invalid_input, "no time zone");
  CHECK_ERROR(report(sales_header + "2027-01-01 10:00 CST,A,1\n", sg::update(&S::time_zone, "UTC")), invalid_input,
              "line 2");
}

TEST_CASE_FIXTURE(Shop, "a fall is measured against the same weekday, for the shop and for each product") {
  const std::string history = sales_header + daily("TEA", 50, -364, 27) + daily("MUG", 50, -364, 27);
  const S fallen = report(history + daily("TEA", 10, 28, 28) + daily("MUG", 70, 28, 28));
  REQUIRE(fallen.anomalies.size() == 2);
  CHECK((fallen.anomalies[0].sku.empty() && fallen.anomalies[0].severity == shop::Severity::warning));
  CHECK((fallen.anomalies[1].sku == "TEA" && fallen.anomalies[1].severity == shop::Severity::critical));
  CHECK((fallen.detail.last_week->units == 100 && fallen.detail.last_year->units == 100));
  CHECK((fallen.actions.size() >= 2 && fallen.actions.size() <= 3));
  CHECK(report(history + daily("TEA", 41, 28, 28) + daily("MUG", 41, 28, 28)).anomalies.empty());

  std::string closed_on_fridays = sales_header;
  for (int week = 0; week < 5; ++week) closed_on_fridays += daily("TEA", 50, 7 * week + 1, 7 * week + 6);
  const S closed = report(closed_on_fridays, sg::update(&S::date, day_of(28)));
  CHECK((closed.day->units == 0 && closed.anomalies.empty()));
}

TEST_CASE_FIXTURE(Shop, "a day that the files do not reach has no figures, and a missing price is told") {
  const S stale = report(sales_header + daily("TEA", 50, 0, 27), sg::update(&S::date, day_of(28)));
  CHECK((!stale.day && stale.anomalies.empty() && warns(stale, "is stale") && stale.actions.size() >= 2));
  CHECK(warns(report(priced_header + "2027-01-01,TEA,1,,GBP,a\n2027-01-01,TEA,1,2,GBP,b\n"), "1 lines have no price"));
}

TEST_CASE_FIXTURE(Shop, "a product's name stays text in the page and in Markdown, in either language") {
  const S values = report("date,sku,quantity,title\n2027-01-01,<script>|x,1,[a](http://b) & *c*\n",
                          sg::update(&S::language, shop::Language::ja));
  const std::string page = read_file(values.reports.at(0));
  CHECK(
      (!contains(page, "<script") && contains(page, "&lt;script&gt;|x") && contains(page, "日次レポート 2027-01-01")));
  CHECK(contains(read_file(values.reports.at(1)), R"(| \<script\>\|x | \[a\](http\://b) \& \*c\* |)"));
}

TEST_CASE_FIXTURE(Shop, "a file may be a URL, whose secrets are neither stored nor shown") {
  const MockServer elsewhere([](Exchange& exchange) { exchange.reply(200, sales_header + daily("TEA", 4, 0, 0)); });
  const MockServer server([&](Exchange& exchange) {
    if (exchange.target.starts_with("/gone")) return exchange.reply(404, "");
    exchange.reply(302, "", {{"Location", elsewhere.url() + "/files/sales.csv"}});
  });
  const auto fetch = [&](const std::string& path) {
    return shop::daily_report(config).compile(storage).invoke(
        sg::update(&S::sales, {sg::concat(server.url(), path, '/', secret, "?token=", secret)})
            .set(&S::out, folder / "out"),
        on_t);
  };
  CHECK_ERROR(fetch("/export"), invalid_input, "list it under `urls`");
  CHECK(elsewhere.seen().empty());
  CHECK(!contains(error_of([&] { fetch("/gone"); }).what(), secret));

  config = sg::Config({.urls = {{server.url(), "KEY"}, {elsewhere.url() + "/files"}}}, isolated({{"KEY", secret}}));
  CHECK(fetch("/export").values.total->units == 4);
  CHECK(server.seen().back().request.header("Authorization") == "Bearer " + secret);
  CHECK(elsewhere.seen().back().request.header("Authorization").empty());
  CHECK(!contains(dump(storage.checkpointer), secret));
  for (const char* outside : {"/files-private/a", "/files/../a", "/files/%2e%2e/a", "/files/..%2fa"})
    CHECK(sg::find_listed(config, elsewhere.url() + outside) == nullptr);
}

TEST_CASE_FIXTURE(Shop, "a scripted model's numbers are checked, and rewritten or left out") {
  Strings drafts;
  const MockServer server([&](Exchange& exchange) {
    if (drafts.empty()) return exchange.reply(401, "{}");
    exchange.stream(chat_answer(drafts.front()));
    if (drafts.size() > 1) drafts.erase(drafts.begin());
  });
  config = providers_at(server.url(), {.model = "chat:scripted"});
  const std::string sales = priced_header + "2027-01-01,TEA,1500,1.23,GBP,a\n";

  drafts = {R"({"commentary":"Sales were 9,999 GBP.","actions":[]})",
            R"({"commentary":"Sales were 1,845 GBP on 1500 units.","actions":["Restock TEA."]})"};
  const S rewritten = report(sales);
  CHECK((rewritten.commentary.drafts == 2 && contains(read_file(rewritten.reports.at(0)), "1,845 GBP on 1500 units")));
  CHECK(contains(server.seen().back().request.body, "not in the report: 9999"));

  drafts = {R"({"commentary":"Sales doubled.","actions":["Cut prices by 1500%.","Restock TEA."]})"};
  const shop::Commentary stubborn = report(sales).commentary;
  CHECK((stubborn.text.empty() && stubborn.actions == Strings{"Restock TEA."} && contains(stubborn.note, "left out")));

  drafts.clear();
  CHECK(contains(shop::summarize(report(sales)), "the model failed"));
}

}  // namespace
}  // namespace testing
