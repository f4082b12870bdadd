#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/raw_sql.hpp"
#include "support/testing.hpp"

namespace testing {
namespace {

namespace fs = std::filesystem;

Graph talker(const Storage& storage, int steps) {
  return single("talk", [](const State& state) { return logged(std::string(1024, 'x')).set(&State::n, state.n + 1); })
      .add_conditional_edges("talk", [steps](const State& state) { return state.n < steps ? "talk" : sg::END; })
      .compile({.checkpointer = storage});
}

struct Database {
  TempDir folder;
  fs::path file = folder / "test.db";
};

TEST_CASE_FIXTURE(Database, "every file is private to its owner") {
  const auto storage = sg::sqlite(file);
  talker(storage, 1).invoke();
  storage->backup(folder / "copy.db");
  int files = 0;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    CHECK_MESSAGE(entry.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write),
                  entry.path().string());
    ++files;
  }
  CHECK(files == 5);
}

TEST_CASE_FIXTURE(Database, "a file that is not ours, or is of a newer format, is refused and left as it was") {
  sql(folder / "other.db", "CREATE TABLE mine (x)");
  (void)sg::sqlite(folder / "newer.db");
  sql(folder / "newer.db", "PRAGMA user_version = 2");
  const std::vector<std::pair<fs::path, std::string>> cases{
      {folder.write("sales.csv", "date,sku,quantity\n"), "sales.csv is not a stepgraph database"},
      {folder.write("byte", "x"), "byte is not a stepgraph database"},
      {folder / "other.db", "other.db is not a stepgraph database"},
      {folder / "newer.db", "in format 2"}};
  for (const auto& entry : cases) {
    const std::string before = read_file(entry.first);
    CHECK_ERROR(sg::sqlite(entry.first), invalid_input, entry.second);
    CHECK(read_file(entry.first) == before);
  }
  CHECK(!fs::exists(folder / "other.db-lock"));
  CHECK_ERROR(sg::sqlite(file, {.create = false}), not_found, "test.db");
  CHECK_ERROR(sg::sqlite(folder / "absent/test.db"), invalid_input, "absent/test.db");
}

TEST_CASE("a changed or missing record is reported, never guessed at") {
  for (const char* damage :
       {R"(UPDATE records SET state = replace(state, '"n",2', '"n",7'))",
        "UPDATE records SET parent = 2 WHERE step = 3", "UPDATE records SET body = '{}' WHERE step = 2",
        "DELETE FROM records WHERE step = 2", "DELETE FROM records"}) {
    CAPTURE(damage);
    const Database db;
    talker(sg::sqlite(db.file), 3).invoke({}, on_t);
    sql(db.file, damage);
    CHECK_ERROR(talker(sg::sqlite(db.file), 3).get_state("t"), damaged, "of thread \"t\" is damaged");
  }
}

TEST_CASE_FIXTURE(Database, "pitfall E1: a thread grows with what it adds, and an unchanged field is written once") {
  talker(sg::sqlite(file), 1000).invoke();
  CHECK(fs::file_size(file) < 2'000'000);

  single("count", [](const State& state) { return sg::update(&State::n, state.n + 1); })
      .add_conditional_edges("count", [](const State& state) { return state.n < 300 ? "count" : sg::END; })
      .compile({.checkpointer = sg::sqlite(folder / "large.db")})
      .invoke(logged(std::string(1'000'000, 'x')));
  CHECK(fs::file_size(folder / "large.db") < 2'200'000);  // Once as input, once as state.
}

TEST_CASE_FIXTURE(Database, "pitfall E2: a deleted thread leaves no row, and its space is used again") {
  const auto fill = [&] {
    const Graph graph = talker(sg::sqlite(file), 100);
    graph.invoke({}, on_t);
    single("ask", asks({"?"})).compile({.checkpointer = graph.checkpointer()}).invoke({}, on_t);
    sg::delete_thread(*graph.checkpointer(), "t");
  };
  fill();
  const auto size = fs::file_size(file);
  CHECK(
      sql(file,
          "SELECT (SELECT count(*) FROM threads) + (SELECT count(*) FROM records) + (SELECT count(*) FROM requests)") ==
      "0");
  fill();
  CHECK(fs::file_size(file) == size);
}

TEST_CASE_FIXTURE(Database, "pitfall E5: nothing is written, by any path to the file, while another holds the lock") {
  const Graph graph = talker(sg::sqlite(file), 1);
  graph.invoke({}, on_t);
  fs::create_symlink(file, folder / "link.db");
  std::optional<Graph> other = talker(sg::sqlite(folder / "link.db", {.busy_timeout = 20ms}), 1);
  {
    const auto claim = graph.checkpointer()->try_claim("t");
    CHECK_ERROR(other->resume("t"), busy, "\"t\"");
  }

  const int lock = open((file.string() + "-lock").c_str(), O_RDWR);
  REQUIRE(flock(lock, LOCK_EX) == 0);
  CHECK_ERROR(other->invoke(), storage, "for too long");
  CHECK(other->get_state("t").values.n == 1);
  close(lock);
  CHECK(other->invoke().status == sg::Status::done);
}

TEST_CASE_FIXTURE(Database, "pitfall E5: closing without the lock runs no WAL checkpoint") {
  auto storage = sg::sqlite(file, {.busy_timeout = 20ms});
  talker(storage, 20).invoke({}, on_t);
  const auto size = fs::file_size(file);
  const int lock = open((file.string() + "-lock").c_str(), O_RDWR);
  REQUIRE(flock(lock, LOCK_EX) == 0);
  storage.reset();
  CHECK(fs::file_size(file) == size);
  close(lock);
  CHECK(talker(sg::sqlite(file), 20).get_state("t").values.n == 20);
}

TEST_CASE_FIXTURE(Database, "a backup taken during a run is whole, and can be resumed") {
  const auto storage = sg::sqlite(file);
  talker(storage, 50)
      .stream(
          {}, sg::StreamMode::values,
          [&](const sg::Event& event) {
            if (event.step == 20) storage->backup(folder / "copy.db");
          },
          on_t);
  CHECK_ERROR(storage->backup(folder / "copy.db"), invalid_input, "exists already");
  CHECK(sql(folder / "copy.db", "PRAGMA integrity_check") == "ok");
  const Graph restored = talker(sg::sqlite(folder / "copy.db"), 50);
  CHECK(restored.get_state("t").values.n == 20);
  CHECK(restored.recover("t").values.log.size() == 50);
}

}  // namespace
}  // namespace testing
