#include "shop.hpp"

namespace testing {
namespace {

const std::string stock = "sku,available\nTEA,0\n";

TEST_CASE_FIXTURE(Shop, "a file gives the same result however it was saved") {
  const auto figures = [&](const std::string& sales, sg::Update<S> options = {}) {
    const S values = report(sales, std::move(options));
    return sg::concat(sg::format_date(values.as_of), ' ', values.total->units, ' ',
                      values.total->revenue->begin()->second);
  };
  const std::string clean = figures("date,sku,quantity,price\n2027-01-02,TEA,1200,2.50\n2027-01-13,TEA,3,2.50\n");
  CHECK(clean == "2027-01-13 1203 3007.50");
  for (const char* saved :
       {"\xEF\xBB\xBF"
        "Date,SKU,Quantity,Price\r\n2027-01-02,TEA,1200,2.50\r\n2027-01-13,TEA,3,2.5",
        "ｄａｔｅ,sku,quantity,price\n２０２７/１/２,TEA,1.2E+03,２．５０\n2027-01-13,TEA,３,2.50E+00\n",
        "date,sku,quantity,price\r2027-01-02,TEA,1200,2.50\r2027-01-13,TEA,3,2.50\r",
        "date;sku;quantity;price\n02.01.2027;TEA;1.200;2,50\n13.01.2027;TEA;3,0;2,50 €\n",
        "date\tsku\tquantity\tprice\n1/2/27 9:30 AM\tTEA\t1,200\t$2.50\n1/13/27\tTEA\t3\t$2.50\n",
        "Sales of \"all\" shops, 2027\n\n,,,\n qty , price,DATE,sku,\n\"1,200\",£2.50,2 Jan 2027, "
        "TEA\u00A0,\n\n3,2.50,\"Wed, January 13th, 2027\",TEA,\n,,,,\n",
        "sep=|\ndate|sku|quantity|price\n20270102|TEA|1 "
        "200|2.50\ndate|sku|quantity|price\n2027年1月13日|TEA|+3|2.50\nTotal||1203|\n",
        "date,sku,quantity,price,note\n2027/1/2 "
        "23:59:59,TEA,1200,2.50,\"two\nlines\"\n2027-01-13T23:00:00-07:00,TEA,3,2.50,5\" tall\n"}) {
    CHECK_MESSAGE(figures(saved) == clean, std::string(saved));
  }
  CHECK(figures("date,sku,quantity,price,note\n2027-01-02,TEA,1200,2.50,caf\xe9\n2027-01-13,TEA,3,\xa3"
                "2.50,\n",
                sg::update(&S::encoding, "cp1252")) == clean);
  const shop::Format own{.name = "till",
                         .columns = {{shop::Column::date, {"Tag"}},
                                     {shop::Column::sku, {"Artikel"}},
                                     {shop::Column::quantity, {"Menge"}},
                                     {shop::Column::price, {"Preis"}}}};
  CHECK(figures("Tag;Artikel;Menge;Preis\n2.1.27;TEA;1200;2,5\n13.1.27;TEA;3;2,5\n", sg::update(&S::formats, {own})) ==
        clean);
}

TEST_CASE_FIXTURE(Shop, "a character or a CRLF may lie across any two chunks of a large file") {
  for (std::size_t padding = 0; padding < 21; ++padding) {
    std::string sales = std::string(padding, 'x') + "\r\n" + sales_header;
    for (int row = 0; row < 14000; ++row) sales += "2027-01-01,熱茶,1\r\n";
    CHECK_ERROR(run(sales + "2027-01-01,熱茶,x\r\n", stock), invalid_input, "line 14003:");
  }
}

TEST_CASE_FIXTURE(Shop, "an accent is the same whether or not it is a character of its own") {
  CHECK(run(sales_header + daily("CAFE\u0301", 1, 0, 9), "sku,available\nCAF\u00C9,0\n").values.proposal.size() == 1);
}

TEST_CASE_FIXTURE(Shop, "what is ambiguous is asked about, and the answer is used") {
  const std::string dates = sales_header + "01/02/2027,TEA,1\n";
  CHECK_ERROR(run(dates, stock), invalid_input, "--date-order");
  CHECK(sg::format_date(run(dates, stock, sg::update(&S::date_order, shop::DateOrder::mdy)).values.as_of) ==
        "2027-01-02");
  const std::string short_years = sales_header + "26/12/31,TEA,1\n27/01/01,TEA,1\n";
  CHECK_ERROR(run(short_years, stock), invalid_input, "2031-12-26, which is in the future");
  CHECK(run(short_years, stock, sg::update(&S::date_order, shop::DateOrder::ymd)).values.as_of == day_of(0));
  const std::string numbers = "sku;available\nTEA;2.000\n";
  CHECK_ERROR(run(sales_header + daily("TEA", 1, 0, 0), numbers), invalid_input, "may mean 2 or 2000");
  CHECK(run(sales_header + daily("TEA", 1, 0, 0), numbers, sg::update(&S::decimal_mark, shop::DecimalMark::comma))
            .values.stock->available == 2000);
}

TEST_CASE_FIXTURE(Shop, "a bad file is refused by file, line and column, and nothing is stored") {
  const std::string start = sales_header + "2027-01-01,TEA,1\n\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "sales.csv is empty"},
      {sales_header, "sales.csv has no sales"},
      {"a,b\n1,2\n", "date, sku, quantity"},
      {"date,sku,amount\n", "lacks the sales column \"quantity\""},
      {"date,sku,quantity,Quantity\n", "two columns named"},
      {start + "2027-01-02,TEA,many\n", "sales.csv, line 4: \"quantity\" is \"many\", which is not a number"},
      {start + "2027-01-02,TEA,1.5\n", "not a whole number"},
      {start + "2027-01-02,TEA,1E+30\n", "not a number"},
      {start + "2027-01-02,TEA\n", "line 4: \"quantity\" is empty"},
      {start + "2027-01-02,,1\n", "line 4: \"sku\" is empty"},
      {start + "2027-02-30,TEA,1\n", "line 4: \"date\""},
      {start + "46389,TEA,1\n", "is not a date"},
      {start + "9999999999999,TEA,1\n", "is not a date"},
      {start + "2027-01-02,TEA,1,200\n", "line 4: the row has 4 cells"},
      {start + "2027-01-02,\"TEA,1\n2027-01-03,TEA,1\n", "line 4: a quote opens"},
      {start + "2027-01-02,\"TEA,1\n2027-01-03,TEA\",1\n", "line 4: a quote opens"},
      {start + "2027-01-02,TEA,99999999999\n", "over the limit"},
      {start + "13/01/2027,TEA,1\n01/13/2027,TEA,1\n", "day first in some"},
      {start + "2027-01-02,caf\xe9,1\n", "line 4: this is not UTF-8 text; save the file as CSV UTF-8"},
      {start + "2027-01-02,caf\xe9,1\n", R"(--encodings '{"sales.csv": "cp1252"}')"},
      {"PK\x03\x04\x14", "save the sheet as CSV"}};
  for (const auto& entry : cases) CHECK_ERROR(run(entry.first, stock), invalid_input, entry.second);
  CHECK_ERROR(run(start, "sku,available\nTEA,lots\n"), invalid_input, "stock.csv, line 2: \"available\"");
  CHECK_ERROR(run(start, stock + "counted by hand\n"), invalid_input, "stock.csv, line 3: \"available\" is empty");
  CHECK_ERROR(run(start, stock, sg::update(&S::horizon, 0)), invalid_input, "--horizon");
  CHECK_ERROR(graph.invoke(sg::update(&S::sales, {"absent.csv"}).set(&S::inventory, {folder / "stock.csv"})),
              invalid_input, "absent.csv");
  CHECK(graph.checkpointer()->threads({}).empty());
}

TEST_CASE_FIXTURE(Shop, "a run's legacy encoding does not garble its Unicode files") {
  const auto title = [&](const std::string& sheet, sg::Update<S> more = {}) {
    const std::string sales = sales_header + daily("TEA", 1, -20, -1);
    return run(sales, sheet, std::move(more).set(&S::encoding, "cp1252")).values.alerts.at(0).title;
  };
  const std::string sheet = "sku,available,title\nTEA,0,Caf";
  CHECK(title(sheet + "\xe9") == "Café");
  CHECK(title(sheet + "é") == "Café");
  CHECK(title("\xEF\xBB\xBF" + sheet + "é", sg::update(&S::encodings, {{"inventory", "cp932"}})) == "Café");
  CHECK(title(sheet + "é", sg::update(&S::encodings, {{"stock.csv", "cp1252"}})) == "CafÃ©");
  for (const char* accent : {"\xe9", "é"})
    CHECK(title(sheet + accent, sg::update(&S::encodings, {{"inventory", "latin1"}})) == "Café");
  std::string utf16 = "\xFF\xFE";
  for (const char c : sheet + "\xe9") utf16 += {c, '\0'};
  CHECK(title(utf16) == "Café");
}

TEST_CASE_FIXTURE(Shop, "a plain stock sheet may name its count in the usual ways, and sales are not taken for one") {
  const std::string sales = sales_header + daily("TEA", 1, -20, -1);
  for (const char* heading : {"Qty", "On hand", "In stock", "Qty on hand", "Units", "Quantity"}) {
    const S values = run(sales, sg::concat("SKU,Product,", heading, ",Cost\nTEA,Sencha,3,2.40\n")).values;
    CHECK_MESSAGE((values.stock->available == 3 && values.alerts.at(0).title == "Sencha"), heading);
  }
  CHECK(run(sales, "Date,SKU,Qty,On hand\n2027-01-01,TEA,9,3\n").values.stock->available == 3);
  for (const std::string& other : Strings{sales, "Order ID,SKU,Qty\n1,TEA,1\n", "SKU,Product,Left\nTEA,Sencha,3\n",
                                          "ID,SKU,Published,In stock?\n1,TEA,1,1\n", "ASIN,Left\nB01,3\n"})
    CHECK_ERROR(run(sales, other), invalid_input, "a plain table has the columns sku, available");
  CHECK_ERROR(run(sales, "SKU,Qty,Date\nTEA,5,2027-01-01\n"), invalid_input, "because of its column \"Date\"");
  CHECK_ERROR(run(sales, "SKU,Quantity,In stock\nTEA,100,5\n"), invalid_input, "numbers under both \"Quantity\" and");
  const S flagged = run(sales, "SKU,Qty,In stock,On order\nTEA,5,Yes,40\n").values;
  CHECK((flagged.stock->available == 5 && flagged.stock->inbound == 40));
  CHECK_ERROR(run(sales, "Handle,SKU,Location,Committed\ntea,TEA,Shop,1\n"), invalid_input,
              "looks like shopify_inventory");
}

TEST_CASE_FIXTURE(Shop, "Shopify locations add up, and a variant without a SKU goes by its handle") {
  const auto values = run("InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice\n1,t1a,Tea,7,2027-01-01 "
                          "09:00:00,2\nC2,T1A,Tea,-1,2027-01-01 09:00:00,2\n3,T1A,Lost,-9,2027-01-01 09:00:00,0\n",
                          "Handle,Title,Option1 Value,SKU,Location,Incoming,Available,On "
                          "hand\ntea,Tea,,T1a,Shop,2,3,9\ntea,Tea,,T1a,Depot,0,4,9\n"
                          "mug,Mug,Red,,Shop,not stocked,not stocked,0\nmug,Mug,Blue,,Shop,0,0,0\n")
                          .values;
  CHECK(sg::to_json_text(values.stock) == R"({"skus":3,"available":7,"inbound":2,"skus_at_zero":1,"skus_unknown":1})");
  CHECK(warns(values, "never sold (2): mug / Blue, mug / Red"));
  CHECK((values.proposal.at(0).sku == "T1a" && values.proposal.at(0).forecast == 7 * 28));
}

}  // namespace
}  // namespace testing
