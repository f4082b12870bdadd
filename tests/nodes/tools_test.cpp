#include <sqlite3.h>

#include <stepgraph/sandbox.hpp>
#include <stepgraph/tools.hpp>

#include "support/mock_server.hpp"

namespace testing {
namespace {

/// The tool's result, or "refused: " and why.
std::string use(const std::vector<sg::Tool>& tools, const std::string& name, const sg::JsonObject& arguments) {
  const auto node = [&](const State&, sg::Context& context) {
    try {
      return logged(std::ranges::find(tools, name, [](const sg::Tool& tool) { return tool.spec.name; })
                        ->call(arguments, context)
                        .text);
    } catch (const std::exception& error) {
      return logged(sg::concat("refused: ", error.what()));
    }
  };
  return single("use", node).compile().invoke().values.log.at(0);
}

TEST_CASE("the file tools have no way out of their root") {
  const TempDir outside;
  outside.write("secret.txt", secret);
  std::filesystem::create_directories(outside / "root/docs");
  outside.write("root/docs/a.txt", "one\nTwo\n");
  outside.write("root/.env", secret);
  std::filesystem::create_symlink(outside / "secret.txt", outside / "root/link.txt");
  std::filesystem::create_symlink(outside.path(), outside / "root/up");
  const auto tools = sg::file_tools(outside / "root", sg::FileAccess::write);
  for (const std::string& path : Strings{"../secret.txt", "docs/../../secret.txt", outside / "secret.txt", "link.txt",
                                         "up/secret.txt", ".env", ".."}) {
    CAPTURE(path);
    CHECK(use(tools, "read_file", {{"path", path}}).starts_with("refused"));
    CHECK(use(tools, "write_file", {{"path", path}, {"content", "x"}}).starts_with("refused"));
    CHECK(use(tools, "list_files", {{"path", path}}).starts_with("refused"));
  }
  CHECK(use(tools, "search_files", {{"text", "MARKER"}}) == "No matches.");
  CHECK(use(tools, "search_files", {{"text", "two"}}) == "docs/a.txt:2: Two\n");
  CHECK((use(tools, "list_files", {}) == R"(["docs/"])" && read_file(outside / "secret.txt") == secret));
}

TEST_CASE("the SQL tool reads, and cannot write, attach or run for ever") {
  const TempDir folder;
  sqlite3* db = nullptr;
  sqlite3_open((folder / "a.db").c_str(), &db);
  sqlite3_exec(db, "CREATE TABLE t (n, s); INSERT INTO t VALUES (1, 'é'), (2.5, NULL)", nullptr, nullptr, nullptr);
  sqlite3_close(db);
  const std::string before = read_file(folder / "a.db");
  const std::string other = folder / "b.db";
  const auto query = [&](const std::string& sql) {
    return use({sg::sql_tool(folder / "a.db", {2, 200ms})}, "query_sql", {{"sql", sql}});
  };
  CHECK(query("SELECT * FROM t; ") == R"({"columns":["n","s"],"rows":[[1,"é"],[2.5,null]],"truncated":false})");
  const std::string endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) ";
  CHECK(contains(query(endless + "SELECT n FROM c"), R"("truncated":true)"));
  for (const std::string& sql :
       Strings{"DELETE FROM t", "SELECT 1; DROP TABLE t", "WITH x AS (SELECT 1) UPDATE t SET n = 0",
               "CREATE TEMP TABLE u (n)", "ATTACH '" + other + "' AS b", "VACUUM INTO '" + other + "'",
               "PRAGMA journal_mode = WAL", "PRAGMA writable_schema = ON", "UPDATE sqlite_master SET sql = ''",
               "SELECT load_extension('x')", "SELECT zeroblob(1e9)", endless + "SELECT count(*) FROM c", ""})
    CHECK_MESSAGE(query(sql).starts_with("refused"), sql);
  CHECK((read_file(folder / "a.db") == before && !std::filesystem::exists(other)));
}

TEST_CASE("the SQL tool reads virtual tables and wide ones, and writes neither") {
  const TempDir folder;
  std::string schema =
      "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox'); CREATE TABLE wide (c0";
  for (int column = 1; column <= 200; ++column) schema += sg::concat(", c", column);
  schema += "); INSERT INTO wide (c200) VALUES (7)";
  sqlite3* db = nullptr;
  sqlite3_open((folder / "a.db").c_str(), &db);
  CHECK(sqlite3_exec(db, schema.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(db);
  const std::string before = read_file(folder / "a.db");
  const auto rows = [&](const std::string& sql) {
    return sg::dump_json(sg::query_sql(folder / "a.db", sql).at("rows"));
  };
  CHECK(rows("SELECT value FROM json_each('[1,2]')") == "[[1],[2]]");
  CHECK(rows("SELECT body FROM notes WHERE notes MATCH 'fox'") == R"([["red fox"]])");
  CHECK(rows("SELECT count(*) FROM pragma_table_info('wide')") == "[[201]]");
  CHECK(rows("SELECT c200 FROM wide") == "[[7]]");
  CHECK_THROWS_WITH(rows("SELECT * FROM wide"), doctest::Contains("at most 200 columns"));
  for (const char* sql :
       {"INSERT INTO notes(notes) VALUES ('rebuild')", "UPDATE notes SET body = ''", "DELETE FROM notes_data"})
    CHECK_THROWS(rows(sql));
  CHECK(read_file(folder / "a.db") == before);
}

TEST_CASE("the calculator, the clock and the document search give right answers") {
  for (const auto& [expression, value] : std::map<std::string, double>{{"1 + 2 * 3", 7},
                                                                       {"-2^2", -4},
                                                                       {"2**3^2", 512},
                                                                       {"2^-1", 0.5},
                                                                       {"7 / 2 % 2", 1.5},
                                                                       {"8 - 3 - 2", 3},
                                                                       {"round(2.675, 2)", 2.68},
                                                                       {"max(1, sqrt(16), 2e0)", 4}})
    CHECK_MESSAGE(sg::calculate(expression) == value, expression);
  for (const std::string& wrong :
       Strings{"", "1 +", "1 / 0", "1,000", "sqrt(-1)", "system(1)", "(1", "nan", std::string(9999, '(')})
    CHECK_THROWS_AS((void)sg::calculate(wrong), std::invalid_argument);
  CHECK(use({sg::time_tool(FakeClock())}, "current_time", {{"time_zone", "Asia/Tokyo"}}) ==
        "Friday 2027-01-01T09:00:00+09:00");

  const sg::DocumentIndex index;
  for (const auto& [source, text] : std::map<std::string, std::string>{{"a", "Refunds take a week."},
                                                                       {"b", "返品は30日以内に承ります。"},
                                                                       {"c", "退货请联系客服"},
                                                                       {"d", "商品の発送について"}})
    index.add(source, text);
  for (const auto& [query, source] :
       std::map<std::string, std::string>{{"refunded\" OR (NEAR", "a"}, {"返品したい", "b"}, {"退货", "c"}})
    CHECK(index.search(query).at(0).source == source);
  CHECK(index.search("*").empty());
}

TEST_CASE("sandboxed code sees its folder, and no other file, variable or listener") {
  const TempDir folder;
  const TempDir outside;
  const std::string file = outside.write("secret.txt", secret);
  folder.write("data.txt", "mine");
  std::filesystem::create_symlink(file, folder / "link");
  const MockServer listener([](Exchange& exchange) { exchange.reply(200, ""); });
  const auto run = [&](const std::string& code) { return sg::run_code({.folder = folder.path()}, code); };
  CHECK(run("import os; print(open('data.txt').read(), sorted(os.environ))").output ==
        "mine ['HOME', 'LANG', 'OPENBLAS_NUM_THREADS', 'PATH', 'PWD']\n");
  for (const std::string& path : Strings{file, "link", "/etc/passwd", "/proc/1/root" + file})
    CHECK_MESSAGE(!run("open('" + path + "')").ok(), path);
  CHECK(contains(run("open('data.txt', 'w')").output, "Read-only"));
  CHECK(
      contains(run(sg::concat("import socket; socket.create_connection(('127.0.0.1', ", listener.port(), "))")).output,
               "ConnectionRefusedError"));
  CHECK(listener.connections() == 0);
}

TEST_CASE("sandboxed code can run the programs that Debian links through its alternatives") {
  CHECK(sg::run_code({}, "import os; os.system(\"awk 'BEGIN { print 6 * 7 }'\")").output == "42\n");
}

TEST_CASE("sandboxed code does not outlive its limits") {
  const TempDir folder;
  const sg::Sandbox sandbox{.folder = folder.path(),
                            .writable = true,
                            .timeout = 1s,
                            .memory_bytes = 100 << 20,
                            .file_bytes = 1 << 20,
                            .processes = 8};
  const std::string daemon =
      "import os, time\nif os.fork() == 0:\n  os.setsid()\n  while True: open('beat', 'a').write('.'); "
      "time.sleep(0.005)\n";
  for (const auto& [rest, limit] :
       {std::pair("time.sleep(99)", sg::SandboxLimit::time), std::pair("time.sleep(0.1)", sg::SandboxLimit::none)}) {
    CHECK(sg::run_code(sandbox, daemon + rest).stopped_by == limit);
    const std::string beats = read_file(folder / "beat");
    std::this_thread::sleep_for(100ms);
    CHECK((!beats.empty() && read_file(folder / "beat") == beats));
  }
  sg::Sandbox patient = sandbox;
  patient.timeout = 60s;
  const std::string forks = "import os, time\nfor _ in range({}):\n  if os.fork() == 0: break\n";
  const auto in_children = [&](const char* count, const char* code) {
    return std::string(forks).replace(forks.find("{}"), 2, count) + code;
  };
  CHECK(sg::run_code(patient, "while True: print('x')").stopped_by == sg::SandboxLimit::output);
  CHECK(sg::run_code(patient, in_children("12", "time.sleep(99)")).stopped_by == sg::SandboxLimit::processes);
  CHECK(sg::run_code(patient, in_children("3", "x = b'x' * (50 << 20); time.sleep(99)")).stopped_by ==
        sg::SandboxLimit::memory);
  CHECK(contains(sg::run_code(patient, "x = b'x' * (200 << 20)").output, "MemoryError"));
  CHECK(contains(sg::run_code(patient, "open('big', 'w').write('x' * (2 << 20))").output, "too large"));
}

TEST_CASE("without a working sandbox, code is not run") {
  CHECK_THROWS_WITH((void)sg::run_code({.folder = "/absent"}, "print(1)"), doctest::Contains("no working sandbox"));
  const std::string path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
  setenv("PATH", "/absent", 1);                  // NOLINT(concurrency-mt-unsafe)
  CHECK_THROWS_WITH((void)sg::run_code({}, "print(1)"), doctest::Contains("no working sandbox"));
  setenv("PATH", path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace testing
