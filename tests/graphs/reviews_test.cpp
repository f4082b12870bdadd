#include "../nodes/replies.hpp"
#include "shop.hpp"

namespace testing {
namespace {

std::string review(const std::string& id, int rating, const std::string& text) {
  return sg::concat(id, ",2027-01-01,KETTLE,", rating, ",\"", text, "\"\n");
}

Strings ids_of(const shop::State& state) {
  Strings ids;
  for (const shop::Finding& finding : state.findings) ids.push_back(finding.id);
  return ids;
}

TEST_CASE_FIXTURE(Shop, "hazards are found at any rating, by whole words, and not where they are negated") {
  const Strings hazards{"It CAUGHT FIRE.",
                        "Lovely, but sparks flew",
                        "It didn't last and caught on fire",
                        "It won&#39;t heat<br />it sparked",
                        "Not safe",
                        "Would not get - choking hazard",
                        "My son swallowed a magnet",
                        "発火するかもしれない",
                        "煙が出たのでつかえない",
                        "本体から煙が出ました",
                        "熱くて持てません",
                        "ｼｮｰﾄしました",
                        "用了两天就漏电",
                        "不好吃，吃完拉肚子",
                        "菜里有根头发"};
  const Strings harmless{"Nice photos, sparkling clean",
                         "No smoke or sparks",
                         "Never had any problems with overheating",
                         "It doesn’t overheat",
                         "Works with my Fire TV",
                         "Great smoke flavor",
                         "It sparks her imagination",
                         "消臭効果があります",
                         "虫除けに使います",
                         "熱くならないので安心",
                         "発火の心配はありません",
                         "白熱した演奏",
                         "没有异味，臭豆腐好吃",
                         "不会漏电"};
  for (const int rating : {1, 5}) {
    for (const Strings* texts : {&hazards, &harmless}) {
      std::string file = reviews_header;
      for (const std::string& text : *texts)
        file += review(sg::concat(rating, texts == &hazards ? "h" : "n", file.size()), rating, text);
      const S values = monitor(file);
      CHECK_MESSAGE(std::ranges::count_if(values.findings, &shop::Finding::safety) ==
                        (texts == &hazards ? std::ssize(hazards) : 0),
                    sg::to_json_text(values.findings));
    }
  }
}

TEST_CASE_FIXTURE(Shop, "findings are ordered by concern, and quote their evidence from the title or text") {
  const S values = monitor(
      "review_id,date,sku,rating,title,text\nlate,2027-01-01,A,2,,Arrived late.\nfine,2027-01-01,A,5,,Love it\n"
      "broken,2027-01-01,A,3,,\"Nice. It stopped working, sadly. Late "
      "too.\"\nblank,2027-01-01,A,1,,\nfire,2027-01-01,A,4,It sparked,Still good\n");
  CHECK(ids_of(values) == Strings{"fire", "broken", "late", "blank"});
  CHECK((values.findings[0].evidence == "It sparked" && values.findings[1].evidence == "It stopped working, sadly."));
  CHECK(values.findings[1].categories == Strings{"defect", "delivery"});
  CHECK((values.sentiment.positive == 2 && values.sentiment.neutral == 1 && values.sentiment.negative == 2));
}

TEST_CASE_FIXTURE(Shop, "a long review may span lines and hold commas, but an unclosed quote swallows no row") {
  CHECK(monitor(reviews_header + review("a", 1, "one, two, three,\nfour, five, six, seven, eight")).counts->reviews ==
        1);
  CHECK_ERROR(monitor(reviews_header + "a,2027-01-01,K,1,\"oops\n" + review("b", 1, "fire")), invalid_input,
              "line 2: a quote opens");
  CHECK_ERROR(monitor(reviews_header + review("c", 80, "")), invalid_input, "not a rating");
}

TEST_CASE_FIXTURE(Shop, "a review is new until its alert has gone out, with an id or without") {
  std::atomic<int> status = 400;
  const MockServer chat([&](Exchange& exchange) { exchange.reply(status, "ok"); });
  config = sg::Config({.notifiers = {{"team", {.kind = sg::Channel::slack, .url = chat.url()}}}}, isolated());
  const std::string first = reviews_header + review("a", 1, "It sparked") + review("", 1, "");
  CHECK_ERROR(monitor(first), node_failed, "status 400");
  status = 200;
  CHECK(monitor(first).findings.size() == 2);

  const S nothing_new = monitor(first + review("b", 5, "Good"));
  CHECK((nothing_new.findings.empty() && nothing_new.reports.empty() && nothing_new.counts->reviews == 3 &&
         chat.seen().size() == 2));
  CHECK(monitor(first + review("b", 5, "Good") + review("", 1, "")).findings.size() == 1);
  CHECK(monitor(first, sg::update(&S::shop, "another").set(&S::notify, shop::Codes{"none"})).findings.size() == 2);
  CHECK_ERROR(monitor(first, sg::update(&S::notify, shop::Codes{"nobody"})), invalid_input, "no notifier");
}

TEST_CASE_FIXTURE(Shop, "an edited review is read again") {
  CHECK(monitor(reviews_header + review("a", 5, "Great")).findings.empty());
  const std::string edited = reviews_header + review("a", 5, "Great. Update: it caught fire");
  CHECK(ids_of(monitor(edited)) == Strings{"a"});
  CHECK(monitor(edited).findings.empty());
}

TEST_CASE_FIXTURE(Shop, "another sheet's review with the same number hides no hazard, nor does a missing rating") {
  const auto older =
      folder.write("a.csv", reviews_header + "1,2026-12-31,K,n/a,It caught fire\n2,2027-01-01,K,-,It sparked\n" +
                                "3,2027-01-01,K,1,Late\n");
  const auto newer = folder.write(
      "b.csv", reviews_header + "1,2027-01-01,K,5,Lovely\n2,2027-01-01,K,5,Good\n3,2027-01-01,K,5,It came\n");
  const S values = shop::review_monitor(config)
                       .compile(storage)
                       .invoke(sg::update(&S::reviews, {older, newer}).set(&S::out, folder / "out"))
                       .values;
  CHECK((values.findings.size() == 2 && std::ranges::all_of(values.findings, &shop::Finding::safety)));
  CHECK((values.counts->reviews == 5 && values.sentiment.unrated == 2));
}

TEST_CASE_FIXTURE(Shop, "a seller's own vocabulary adds terms and silences others") {
  const auto own = [&](const std::string& text) { return sg::update(&S::vocabulary, folder.write("words.txt", text)); };
  const S values = monitor(reviews_header + review("a", 5, "The magnets came loose") + review("b", 5, "Sparks flew"),
                           own("[Safety/magnets]\r\nmagnet* (came|come) loose\r\n[harmless]\r\nsparks\r\n"));
  CHECK(ids_of(values) == Strings{"a"});
  CHECK_ERROR(monitor(reviews_header + review("c", 1, ""), own("magnets\n")), invalid_input, "words.txt, line 1");
}

TEST_CASE_FIXTURE(Shop, "a scripted model adds hazards, and can neither lower one nor invent evidence") {
  const MockServer server([](Exchange& exchange) {
    exchange.stream(chat_answer(
        contains(exchange.request.body, "sort an online shop")
            ? R"({"complaints":[{"review":0,"concern":"experience","category":"noise","quote":"It"},{"review":1,"concern":"safety","category":"fire","quote":"made up"},{"review":7,"concern":"safety","category":"x","quote":""}]})"
            : R"({"commentary":"Look at these.","actions":[]})"));
  });
  config = providers_at(server.url(), {.model = "chat:scripted"});
  const S values = monitor(reviews_header + review("a", 1, "It sparked") + review("b", 5, "Glows like a volcano"));
  REQUIRE(ids_of(values) == Strings{"a", "b"});
  CHECK((values.findings[0].safety && values.findings[1].safety &&
         values.findings[1].evidence == "Glows like a volcano"));
}

TEST_CASE_FIXTURE(Shop, "operations sends its one digest, hazards first, before it waits for the restock") {
  config = sg::Config({.notifiers = {{"log", {.kind = sg::Channel::file, .path = folder / "sent.txt"}}}}, isolated());
  const auto operations = shop::operations(config).compile(storage);
  const auto morning = [&] {
    return operations.invoke(with_files(sales_header + daily("TEA", 2, -55, 0), "sku,available\nTEA,0\n",
                                        reviews_header + review("a", 5, "It caught fire")));
  };
  const auto paused = morning();
  const std::string sent = read_file(folder / "sent.txt");
  CHECK((sent.find("It caught fire") < sent.find("Sales on") && contains(sent, "Restock proposal") &&
         paused.values.order_file.empty()));
  CHECK(contains(
      read_file(operations.approve(request_of(paused), {.set = {{"/proposal/0/quantity", 7}}}).values.order_file),
      "TEA,,7"));
  CHECK(read_file(folder / "sent.txt") == sent);

  const auto next = morning();
  CHECK((next.status == sg::Status::done && next.values.findings.empty() && next.values.alerts.size() == 1));
}

TEST_CASE_FIXTURE(Shop, "the restock reminder goes out before the gate") {
  config = sg::Config({.notifiers = {{"log", {.kind = sg::Channel::file, .path = folder / "sent.txt"}}}}, isolated());
  graph = shop::inventory_alert(config).compile(storage);
  CHECK(run(sales_header + daily("TEA", 2, 0, 55), "sku,available\nTEA,0\n").status == sg::Status::paused);
  CHECK(read_file(folder / "sent.txt").starts_with("A restock waits for approval"));
}

}  // namespace
}  // namespace testing
