#include <libpq-fe.h>

#include <future>
#include <stepgraph/detail/catalog.hpp>

#include "proxy.hpp"
#include "support/process.hpp"

namespace testing {
namespace {

void run_sql(const std::string& sql) {
  PGconn* db = PQconnectdb(postgres_server().c_str());
  PGresult* result = PQexec(db, sql.c_str());
  CHECK_MESSAGE(PQresultStatus(result) != PGRES_FATAL_ERROR, std::string(PQerrorMessage(db)));
  PQclear(result);
  PQfinish(db);
}

Builder two_steps(Counter& runs) {
  return single("a", logs("first", &runs)).add_node("b", logs("second", &runs)).add_edge("a", "b");
}

TEST_CASE("pitfall B7: a lease outlasts a long node, and a process that lost it starts no effect and commits nothing") {
  const TestDatabase database;
  const TempDir files;
  const auto open = [&] {
    const auto work = [&](const State&, sg::Context& context) {
      append_line(files / "began", "yes");
      eventually([&] { return exists(files / "go"); });
      context.once("pay", [&] { append_line(files / "paid", "yes"); });
      return logged("work");
    };
    return single("work", work).compile({.checkpointer = sg::postgres(database.url() + "&lease=1")});
  };
  const Child first([&] { return error_of([&] { open().invoke({}, on_t); }).code() == sg::Errc::stale ? 0 : 1; });
  REQUIRE(eventually([&] { return exists(files / "began"); }));
  const Graph graph = open();
  std::this_thread::sleep_for(2500ms);
  CHECK_ERROR(graph.recover("t"), busy, "t");

  first.signal(SIGSTOP);
  REQUIRE(eventually([&] { return graph.checkpointer()->try_claim("t") != nullptr; }));
  append_line(files / "go", "");
  first.signal(SIGCONT);
  CHECK(first.wait() == 0);
  CHECK(!exists(files / "paid"));
  CHECK(log_of(graph.recover("t")) == Strings{"work"});
  CHECK(lines_of(files / "paid").size() == 1);
}

TEST_CASE("a process that freezes halfway through sending a commit loses its thread") {
  const TestDatabase database;
  Proxy proxy;
  const Graph graph = single("big", logs("marker" + std::string(200'000, 'x')))
                          .compile({.checkpointer = sg::postgres(proxy.url(database) + "&lease=1")});
  proxy.cut(Proxy::Cut::freeze, "marker");
  auto frozen = std::async(std::launch::async, [&] { return error_of([&] { graph.invoke({}, on_t); }).code(); });
  REQUIRE(eventually([&] { return proxy.is_frozen.load(); }));
  const auto other = sg::postgres(database.url() + "&lease=1");
  CHECK(eventually([&] { return other->try_claim("t") != nullptr; }));
  proxy.is_frozen = false;
  CHECK(frozen.get() == sg::Errc::stale);
}

TEST_CASE("a process does not take its own expired lease away") {
  const TestDatabase database;
  const auto storage = database.open();
  storage->write([](sg::detail::Catalog& catalog) {
    for (const char* name : {"a", "b"}) catalog.put({.kind = "run", .id = name, .thread = name, .work = "g"});
  });
  const sg::Checkpointer::Claim claim = storage->try_claim("a");
  run_sql(sg::concat("UPDATE ", database.schema, ".leases SET expires_at = now()"));
  CHECK(storage->take_work({"g"}).value_or(sg::Database::Work{}).thread == "b");
  CHECK_NOTHROW(storage->write([](sg::detail::Catalog& catalog) { catalog.check_claim("a"); }));
}

TEST_CASE("pitfall E4: a commit that is cut off, before or after it happens, is stored once and run once") {
  for (const Proxy::Cut when : {Proxy::Cut::before_commit, Proxy::Cut::after_commit}) {
    const TestDatabase database;
    Proxy proxy;
    Counter runs = 0;
    const Graph graph = two_steps(runs).compile({.checkpointer = sg::postgres(proxy.url(database))});
    proxy.cut(when, "first");
    CHECK(log_of(graph.invoke({}, on_t)) == Strings{"first", "second"});
    CHECK((proxy.cuts == 1 && runs == 2 && graph.get_state_history("t").size() == 4));
  }
}

TEST_CASE("pitfall E4: a run goes on through a crash of the server") {
  const TestDatabase database;
  Counter runs = 0;
  const auto crash = [&](const State&) {
    ++runs;
    return logged(std::to_string(std::system(std::getenv("STEPGRAPH_TEST_RESTART"))));  // NOLINT
  };
  const Graph graph = single("crash", crash).compile({.checkpointer = database.open()});
  CHECK(log_of(graph.invoke({}, on_t)) == Strings{"0"});
  CHECK((runs == 1 && graph.get_state("t").status == sg::Status::done));
}

TEST_CASE("pitfall E6: the tables live in their schema, behind a pooler that hands out a connection a transaction") {
  const TempDir folder;
  permissions(folder.path(), std::filesystem::perms::all);
  const std::string server = postgres_server();
  const std::string password = server.substr(16, server.find('@') - 16);
  const auto settings = folder.write(
      "pgbouncer.ini",
      sg::concat("[databases]\npostgres = host=127.0.0.1 user=test password=", password,
                 " port=", std::stoi(server.substr(server.rfind(':') + 1)),
                 " connect_query='SET search_path = nowhere'\n[pgbouncer]\nauth_type = any\npool_mode = transaction\n"
                 "default_pool_size = 2\nserver_round_robin = 1\nunix_socket_dir = ",
                 folder.path().string(), '\n', geteuid() == 0 ? "user = postgres\n" : ""));
  const Child pooler([&] { return execl("/usr/sbin/pgbouncer", "pgbouncer", "-q", settings.c_str(), nullptr); });
  REQUIRE(eventually([&] { return exists(folder / ".s.PGSQL.6432"); }));

  Counter runs = 0;
  {
    const Graph graph = two_steps(runs).compile(
        {.checkpointer =
             sg::postgres("postgres://test@/postgres?port=6432&host=" + folder.path().string(), {.schema = "Team-1"})});
    std::vector<std::future<Strings>> results;
    results.reserve(20);
    while (results.size() < 20)
      results.push_back(std::async(std::launch::async, [&] { return log_of(graph.invoke()); }));
    for (auto& result : results) CHECK(result.get() == Strings{"first", "second"});
  }
  pooler.signal(SIGTERM);
  (void)pooler.wait();
  CHECK(sg::postgres(server, {.schema = "Team-1"})->threads({}).size() == 20);
  CHECK_ERROR(sg::postgres(server, {.create = false}), not_found, "stepgraph");
}

TEST_CASE("several processes may set up one schema at once, and a newer format is refused") {
  const TestDatabase database;
  std::vector<Child> starters;
  starters.reserve(6);
  while (starters.size() < 6) starters.emplace_back([&] { return database.open()->threads({}).empty() ? 0 : 1; });
  for (const Child& starter : starters) CHECK(starter.wait() == 0);
  run_sql(sg::concat("UPDATE ", database.schema, ".format SET version = version + 1"));
  CHECK_ERROR(database.open(), invalid_input, "use a newer release");
}

TEST_CASE("no error shows a password") {
  const std::string host = postgres_server().substr(postgres_server().find('@'));
  for (const char* password : {"hunter2", "a@hunter2", "hunter2/b", "hunter2%zz", "a?hunter2"}) {
    const sg::Error error = error_of([&] { (void)sg::postgres(sg::concat("postgres://test:", password, host)); });
    CHECK_MESSAGE(!contains(error.what(), "hunter2"), std::string(error.what()));
  }
  CHECK_ERROR(sg::postgres(postgres_server() + "?schema=a;b"), invalid_input, "schema's name");
}

TEST_CASE("migrate moves odd text, paused runs, the audit trail and the store, and both go on alike") {
  const TestDatabase target;
  const auto from = sg::sqlite(target.folder / "old.db");
  const std::string odd("nul \0 \"é\" \\u0000 😀", 22);
  const Builder builder =
      single("note", logs(odd)).add_node("pay", logs("pay"), {.requires_approval = true}).add_edge("note", "pay");
  const Graph old = builder.compile({.checkpointer = from});
  old.approve(request_of(old.invoke({}, {.thread = "done"})), {.by = "Aiko", .comment = odd});
  const std::string request = request_of(old.invoke({}, on_t));
  const Graph failing = single("fail", [](const State&) -> Update {
                          throw std::runtime_error("bad \xff");
                        }).compile({.checkpointer = from});
  CHECK_ERROR(failing.invoke({}, {.thread = "failed"}), node_failed, "bad");
  for (int key = 0; key < 300; ++key)
    from->store()->put({"é", "notes"}, std::to_string(key), 1e300, key == 7 ? std::optional(1h) : std::nullopt);
  from->write([](sg::detail::Catalog& catalog) { catalog.put({.kind = "cron", .id = "old", .body = "{}"}); });

  const auto to = target.open();
  const sg::RowCounts counts = sg::migrate(*from, *to);
  CHECK((counts.at("threads") == 3 && counts.at("requests") == 2 && counts.at("items") == 300));
  for (const char* thread : {"done", "t", "failed"}) CHECK(dump(to, thread) == dump(from, thread));
  CHECK(sg::to_json(to->store()->search({}, {.limit = 999})) == sg::to_json(from->store()->search({}, {.limit = 999})));
  CHECK_ERROR(sg::migrate(*from, *to), invalid_input, "not empty");

  const Graph moved = builder.compile({.checkpointer = to});
  CHECK(log_of(moved.approve(request)) == Strings{odd, "pay"});
  CHECK(moved.invoke().status == sg::Status::paused);
  to->write([](sg::detail::Catalog& catalog) { catalog.put({.kind = "cron", .id = "new"}); });
  CHECK(sg::migrate(*to, *sg::sqlite(target.folder / "back.db")).at("entries") == 2);
}

}  // namespace
}  // namespace testing
