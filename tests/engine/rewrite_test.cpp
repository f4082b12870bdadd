#include "support/testing.hpp"

namespace testing {
namespace {

STORE_TEST("a rollback restores the checkpoint, keeps effects and decisions, and asks for the approval again") {
  Counter paid = 0;
  const auto pay = [&](const State&, sg::Context& context) {
    context.once("pay", [&] { ++paid; });
    return logged("paid");
  };
  const Graph graph = single("pay", pay, {.requires_approval = true}).compile({.checkpointer = storage});
  const auto paused = graph.invoke({}, on_t);
  CHECK_ERROR(sg::copy_thread(*storage, "t", "u"), busy, "approval");
  graph.approve(request_of(paused), {.by = "finance"});
  sg::roll_back(*storage, "t", paused.checkpoint);

  const auto again = graph.resume("t");
  CHECK((again.status == sg::Status::paused && log_of(again).empty() && paid == 1));
  CHECK(storage->requests({.thread = "t"}).front().by == "finance");
  CHECK(std::ranges::count(storage->records("t", {}, sg::LogView::all), sg::Source::effect, &sg::Record::source) == 2);
  sg::roll_back(*storage, "t", 0);
  CHECK_ERROR(graph.approve(request_of(again)), stale, "stale");
  CHECK(graph.get_state("t").next.empty());
}

STORE_TEST("a thread with an effect in doubt is neither rolled back nor copied") {
  const auto pay = [](const State&, sg::Context& context) {
    context.once("pay", [] { throw std::runtime_error("lost"); });
  };
  single("pay", pay).compile({.checkpointer = storage}).invoke({}, on_t);
  const std::string before = dump(storage);
  CHECK_ERROR(sg::roll_back(*storage, "t", 0), in_doubt, "nobody knows");
  CHECK_ERROR(sg::copy_thread(*storage, "t", "u"), in_doubt, "nobody knows");
  CHECK(dump(storage) == before);
}

STORE_TEST("an edit that rides with an answer keeps the earlier answers") {
  const Graph graph = single("ask", asks({"one", "two"})).compile({.checkpointer = storage});
  const auto second = graph.answer(request_of(graph.invoke({}, on_t)), "a");
  const auto done = graph.resume_with("t", {{request_of(second), "b"}}, logged("edit"), {.by = "me"}, {});
  CHECK(log_of(done) == Strings{"edit", "a", "b"});
  CHECK(sg::read_steps(*storage, "t").front().attempts.back().node == "ask");
}

}  // namespace
}  // namespace testing
