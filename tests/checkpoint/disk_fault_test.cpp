#include "fault_vfs.hpp"
#include "support/raw_sql.hpp"
#include "support/testing.hpp"

namespace testing {
namespace {

/// What callers and the outside world were told before the fault.
struct Acknowledged {
  int n = -1;
  int payments = 0;
  std::string request;
};

Graph payment(const Storage& storage, Acknowledged& told) {
  return single("count", [](const State& state) { return logged(std::string(1500, 'x')).set(&State::n, state.n + 1); })
      .add_node("pay", [&](const State&, sg::Context& context) { context.once("transfer", [&] { ++told.payments; }); },
                {.requires_approval = true, .safe_to_repeat = true})
      .add_conditional_edges("count", [](const State& state) { return state.n < 3 ? "count" : "pay"; })
      .compile({.checkpointer = storage});
}

void run_until_fault(const std::filesystem::path& file, Acknowledged& told) {
  try {
    const Graph graph = payment(sg::sqlite(file, {.vfs = FaultVfs::name}), told);
    const auto paused = graph.stream(
        {}, sg::StreamMode::values, [&](const sg::Event& event) { told.n = event.values<State>()->n; }, on_t);
    told.request = request_of(paused);
    graph.approve(told.request);
  } catch (const sg::Error& error) {
    INFO(std::string(error.what()));
    CHECK(error.code() == sg::Errc::storage);
    CHECK(contains(error.what(), "test.db: "));
    CHECK((contains(error.what(), "disk I/O error") || contains(error.what(), "disk is full")));
  }
}

void check_recovers(const std::filesystem::path& file, Acknowledged& told) {
  {
    const Graph graph = payment(sg::sqlite(file), told);
    auto state = graph.get_state("t");
    if (state.status == sg::Status::unused) CHECK(told.n == -1);
    CHECK(state.values.n >= told.n);
    if (!told.request.empty()) CHECK(graph.checkpointer()->requests({.id = told.request}).size() == 1);

    state = state.status == sg::Status::unused ? graph.invoke({}, on_t) : graph.recover("t");
    while (state.status == sg::Status::paused) {
      const std::string id = request_of(state);
      const bool gate = state.requests[0].kind == sg::RequestKind::approval;
      state = gate ? graph.approve(id) : graph.answer(id, told.payments > 0);
    }
    CHECK((state.status == sg::Status::done && state.values.n == 3 && state.values.log.size() == 3 &&
           told.payments == 1));
  }
  CHECK(sql(file, "PRAGMA integrity_check") == "ok");
}

void fail_each_call(int code, bool lasting, bool power_cut) {
  std::mt19937 random(7);
  for (int nth = 1;; ++nth) {
    CAPTURE(nth);
    const TempDir folder;
    FaultVfs vfs;
    Acknowledged told;
    vfs.fail(nth, code, lasting);
    run_until_fault(folder / "test.db", told);
    if (power_cut) vfs.cut_power(random);
    check_recovers(folder / "test.db", told);
    if (vfs.has_failed()) continue;
    CHECK(nth > 60);
    return;
  }
}

TEST_CASE("any one write or sync may fail, and nothing acknowledged is lost") {
  fail_each_call(SQLITE_IOERR_WRITE, false, false);
}
TEST_CASE("the disk may fill at any write, and nothing acknowledged is lost") {
  fail_each_call(SQLITE_FULL, true, false);
}
TEST_CASE("the power may fail at any write or sync, and nothing acknowledged is lost") {
  fail_each_call(SQLITE_IOERR_WRITE, true, true);
}

TEST_CASE("the same power cut does lose commits under Durability::normal") {
  const TempDir folder;
  FaultVfs vfs;
  Acknowledged told;
  {
    const Graph graph =
        payment(sg::sqlite(folder / "test.db", {.durability = sg::Durability::normal, .vfs = FaultVfs::name}), told);
    graph.invoke({}, on_t);
    vfs.fail(1, SQLITE_IOERR_WRITE, true);
  }
  std::mt19937 random(7);
  vfs.cut_power(random);
  CHECK(payment(sg::sqlite(folder / "test.db"), told).get_state("t").status != sg::Status::paused);
}

TEST_CASE("once the disk has room again, the same process carries on") {
  const TempDir folder;
  FaultVfs vfs;
  Acknowledged told;
  const Graph graph = payment(sg::sqlite(folder / "test.db", {.vfs = FaultVfs::name}), told);
  const std::string request = request_of(graph.invoke({}, on_t));
  vfs.fail(1, SQLITE_FULL, true);
  CHECK_ERROR(graph.approve(request), storage, "disk is full");
  vfs.heal();
  CHECK(graph.approve(request).status == sg::Status::done);
}

}  // namespace
}  // namespace testing
