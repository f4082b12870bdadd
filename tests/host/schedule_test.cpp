#include "../../host/src/server/schedule.hpp"

#include <stepgraph/detail/catalog.hpp>

#include "support/process.hpp"

namespace testing {
namespace {

Strings firings(const std::string& text, const std::string& after, int count) {
  const sg::host::Schedule schedule(text);
  Strings times;
  for (auto time = sg::from_json<sg::Time>(sg::Json(after + ":00Z")); count-- > 0;)
    times.push_back(sg::from_json<std::string>(sg::to_json(time = schedule.next_after(time))).substr(0, 16));
  return times;
}

TEST_CASE("a schedule is read from words or cron fields") {
  CHECK(firings("09:00 Asia/Tokyo every day", "2027-01-01T00:00", 2) ==
        Strings{"2027-01-02T00:00", "2027-01-03T00:00"});
  CHECK(firings("every weekday at 8:30 and 17:00", "2027-01-01T09:00", 2) ==
        Strings{"2027-01-01T17:00", "2027-01-04T08:30"});
  CHECK(firings("07:00 on Mondays, thu", "2027-01-01T00:00", 2) == Strings{"2027-01-04T07:00", "2027-01-07T07:00"});
  CHECK(firings("*/20 9 * * sat-sun", "2027-01-02T09:30", 2) == Strings{"2027-01-02T09:40", "2027-01-03T09:00"});
  CHECK(firings("0 0 2 * 1", "2027-01-01T00:00", 2) == Strings{"2027-01-02T00:00", "2027-01-04T00:00"});
  CHECK(firings("0 0 29 FEB *", "2027-01-01T00:00", 1) == Strings{"2028-02-29T00:00"});
  for (const char* wrong : {"", "25:00", "9:0", "09:00 every other day", "09:00 every 2 days", "* * * *", "60 * * * *",
                            "*/0 * * * *", "0 0 30 2 *", "5-1 * * * *"})
    CHECK_ERROR(sg::host::Schedule(wrong), invalid_input, "cannot read the schedule");
  CHECK_ERROR(sg::host::Schedule("09:00 Asia/Tokio"), invalid_input, "no time zone");
}

TEST_CASE("a time that the clocks skip or repeat fires once") {
  CHECK(firings("02:30 America/New_York", "2027-03-13T12:00", 2) == Strings{"2027-03-14T07:00", "2027-03-15T06:30"});
  CHECK(firings("01:30 America/New_York", "2027-11-06T12:00", 2) == Strings{"2027-11-07T05:30", "2027-11-08T06:30"});
  CHECK(firings("01:30 America/New_York", "2027-11-07T06:10", 1) == Strings{"2027-11-08T06:30"});
}

TEST_CASE("missed times fire once between two servers, unless the latest is over a day old") {
  const TempDir folder;
  const auto in_days = [](int days) { return sg::Time(sg::system_time() + std::chrono::days(days)); };
  const std::string soon = sg::to_json_text(in_days(0) - 2h).substr(12, 5);
  const std::chrono::weekday far_off(std::chrono::floor<std::chrono::days>(in_days(3)));
  folder.write(".env", "STEPGRAPH_API_KEY=k\n");
  folder.write("c.yaml",
               sg::concat("schedules:\n  daily: {graph: counter, when: '", soon, " every day', input: {count: 10}}\n",
                          "  weekly: {graph: counter, when: '0 0 * * ", far_off.c_encoding(), "'}\n"));
  const auto serve_until = [&](const std::function<bool(sg::Database&)>& holds) {
    const Strings command{"serve", "--port", "0", "--config", "c.yaml"};
    const std::array servers{Program(folder.path(), "stepgraph-fixtures", command),
                             Program(folder.path(), "stepgraph-fixtures", command)};
    CHECK(eventually([&] {
      return contains(servers[0].output() + servers[1].output(), "\nServing") &&
             holds(*sg::sqlite(folder / "stepgraph.db"));
    }));
    for (const Program& server : servers) server.signal(SIGTERM);
    for (const Program& server : servers) CHECK(server.wait().code == 0);
  };
  const auto crons = [](sg::Database& database) {
    std::vector<sg::detail::Entry> found;
    database.read([&](sg::detail::Catalog& catalog) { found = catalog.entries({.kind = "cron"}); });
    return found;
  };
  serve_until([&](sg::Database& database) { return crons(database).size() == 2; });
  for (sg::detail::Entry entry : crons(*sg::sqlite(folder / "stepgraph.db"))) {
    sg::Json cron = sg::parse_json(entry.body);
    cron.at("next") = sg::to_json(in_days(-10));
    entry.body = sg::dump_json(cron);
    sg::sqlite(folder / "stepgraph.db")->write([&](sg::detail::Catalog& catalog) { catalog.put(entry); });
  }
  for (int restart = 0; restart < 2; ++restart) {
    serve_until([&](sg::Database& database) {
      const auto is_planned = [&](const sg::detail::Entry& entry) {
        return sg::from_json<sg::Time>(sg::parse_json(entry.body).at("next")) > in_days(0);
      };
      return std::ranges::all_of(crons(database), is_planned) &&
             !database.threads({.status = sg::Status::done}).empty();
    });
  }
  const auto database = sg::sqlite(folder / "stepgraph.db");
  REQUIRE(database->threads({}).size() == 1);
  CHECK(sg::read_thread(*database, database->threads({})[0].thread).values.at("count") == 13);
}

}  // namespace
}  // namespace testing
