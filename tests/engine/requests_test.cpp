#include "support/testing.hpp"

namespace testing {
namespace {

/// "propose", then "pay" behind a gate, then "thank". Paying logs the amount, `n`.
Builder payment(Counter& payments, sg::NodeOptions<State> options = {}) {
  options.requires_approval = true;
  options.editable = {"n", "log"};
  const auto pay = [&payments](const State& state) { return ++payments, logged(sg::concat("paid ", state.n)); };
  return single("propose", logs("proposed"))
      .add_node("pay", pay, std::move(options))
      .add_node("thank", logs("thanked"))
      .add_edge("propose", "pay")
      .add_edge("pay", "thank");
}

const Update ten = sg::update(&State::n, 10);

STORE_TEST("pitfall A1: of many who approve at once, one runs the node") {
  Counter payments = 0;
  const Graph graph = payment(payments).compile({.checkpointer = storage});
  for (int round = 1; round <= 10; ++round) {
    const std::string request = request_of(graph.invoke(ten));
    Counter conflicts = 0;
    std::vector<std::jthread> approvers(8);
    for (auto& approver : approvers) {
      approver = std::jthread([&] {
        try {
          graph.approve(request);
        } catch (const sg::Error& error) {
          conflicts += error.code() == sg::Errc::busy || error.code() == sg::Errc::already_decided ? 1 : 0;
        }
      });
    }
    approvers.clear();
    REQUIRE((conflicts == 7 && payments == round));
  }
}

STORE_TEST("pitfall A2: an edit makes the request stale, and the new one shows the edit") {
  Counter payments = 0;
  const Graph graph = payment(payments).compile({.checkpointer = storage});
  const std::string reviewed = request_of(graph.invoke(ten, on_t));
  const auto edited = graph.update_state("t", sg::update(&State::n, 9999));
  CHECK_ERROR(graph.approve(reviewed), stale, "changed after");
  CHECK(payments == 0);
  CHECK(sg::read_shown(*storage, edited.requests.at(0)).at("n") == 9999);
  CHECK(sg::read_shown(*storage, sg::find_request(*storage, reviewed)).at("n") == 10);
}

STORE_TEST("pitfall A3: a decision sent again runs nothing, and a replay asks again") {
  Counter payments = 0;
  const Graph graph = payment(payments).compile({.checkpointer = storage});
  const auto paused = graph.invoke(ten, on_t);
  CHECK(log_of(graph.approve(request_of(paused), {.by = "finance"})) == Strings{"proposed", "paid 10", "thanked"});
  CHECK_ERROR(graph.approve(request_of(paused)), already_decided, "approved by finance");
  CHECK_ERROR(graph.reject(request_of(paused)), already_decided, "approved");
  CHECK(request_of(graph.replay("t", paused.checkpoint)) != request_of(paused));
  CHECK(payments == 1);
}

STORE_TEST("pitfall A4: a rejection never runs the node, and is on record") {
  Counter payments = 0;
  const FakeClock clock;
  const Graph graph = payment(payments).compile({.checkpointer = storage, .clock = clock});
  const std::string id = request_of(graph.invoke(ten, on_t));
  clock.advance(1h);
  CHECK(graph.reject(id, {.by = "finance", .comment = "too much"}).status == sg::Status::rejected);
  CHECK(graph.resume("t").status == sg::Status::rejected);
  CHECK(payments == 0);
  const sg::Request record = sg::find_request(*storage, id);
  CHECK((record.status == sg::RequestStatus::rejected && record.by == "finance" && record.comment == "too much" &&
         record.decided_at == clock()));

  Counter runs = 0;
  const Graph paused_before =
      single("a", logs("a", &runs)).compile({.checkpointer = storage, .interrupt_before = {"a"}});
  CHECK(paused_before.reject(request_of(paused_before.invoke())).status == sg::Status::rejected);
  CHECK(runs == 0);
}

STORE_TEST("a rejection with a route takes it in place of the node's edges, also after an edit") {
  Counter payments = 0;
  const Graph graph = payment(payments, {.on_reject = "explain"})
                          .add_node("explain", logs("explained"))
                          .compile({.checkpointer = storage, .interrupt_before = {"explain"}});
  graph.reject(request_of(graph.invoke(ten, on_t)));
  CHECK(graph.update_state("t", {}).next == Strings{"explain"});
  CHECK(log_of(graph.resume("t")) == Strings{"proposed", "explained"});
}

STORE_TEST("nothing but an approval opens a gate, and each visit asks again") {
  Counter payments = 0;
  const Graph graph =
      payment(payments)
          .add_conditional_edges("thank",
                                 [](const State& state) {
                                   return state.flag ? sg::Targets{sg::Send("pay", State{.n = 1})} : sg::Targets{"pay"};
                                 })
          .compile({.checkpointer = storage});
  const std::string first = request_of(graph.invoke(ten, on_t));
  CHECK(request_of(graph.resume("t")) == first);
  CHECK(request_of(graph.recover("t")) == first);
  CHECK(request_of(graph.replay("t", graph.get_state("t").checkpoint)) == first);
  CHECK_ERROR(graph.answer(first, true), invalid_input, "approve or reject");
  CHECK_ERROR(graph.update_state("t", {}, {.as_node = "pay"}), invalid_input, "requires approval");
  CHECK(payments == 0);
  CHECK(request_of(graph.approve(first)) != first);
  CHECK(graph.update_state("t", sg::update(&State::flag, true)).requests.at(0).shown.at("n") == 1);
  CHECK(graph.resume("t").status == sg::Status::paused);
  CHECK(payments == 1);
}

STORE_TEST("a deploy that takes the gate away does not open a waiting request") {
  Counter payments = 0;
  const std::string request = request_of(payment(payments).compile({.checkpointer = storage}).invoke(ten, on_t));
  const Graph ungated = single("propose", logs("proposed"))
                            .add_node("pay", logs("paid", &payments))
                            .add_edge("propose", "pay")
                            .compile({.checkpointer = storage});
  CHECK(request_of(ungated.resume("t")) == request);
  CHECK(payments == 0);
}

STORE_TEST("edits come with the approval or not at all") {
  Counter payments = 0;
  const Builder nested = Builder("test").add_subgraph("sub", payment(payments)).add_edge(sg::START, "sub");
  for (const Builder& builder : {payment(payments), nested}) {
    const Graph graph = builder.compile({.checkpointer = storage});
    const auto paused = graph.invoke(ten);
    const std::string id = request_of(paused);
    const std::string before = dump(storage, paused.thread);
    CHECK_ERROR(graph.approve(id, {.set = {{"/n", 5}, {"/flag", true}}}), invalid_input, "editable: /n, /log");
    CHECK_ERROR(graph.approve(id, {.set = {{"/n", "five"}}}), invalid_input, "/n must be a whole number");
    CHECK_ERROR(graph.approve(id, {.set = {{"/log/7", "x"}}}), invalid_input, "nothing at");
    CHECK(dump(storage, paused.thread) == before);
    CHECK(graph.approve(id, {.set = {{"/n", 5}, {"/log/0", "edited"}}}).values ==
          State{5, false, 0, {"edited", "paid 5", "thanked"}});
    CHECK(sg::find_request(*storage, id).answer.at("/n") == 5);
  }
}

STORE_TEST("an approval covers one task, and an edit of the shared state voids it") {
  const sg::NodeOptions<State> gate{.requires_approval = true, .editable = {"n"}};
  Counter runs = 0;
  const Builder pair =
      single("a", logs("a", &runs), gate).add_node("b", logs("b", &runs), gate).add_edge(sg::START, "b");
  for (const Builder& builder : {pair, Builder("test").add_subgraph("sub", pair).add_edge(sg::START, "sub")}) {
    runs = 0;
    const Graph graph = builder.compile({.checkpointer = storage});
    const auto paused = graph.invoke();
    CHECK(request_of(graph.approve(paused.requests.at(0).id)) == paused.requests.at(1).id);
    const auto asked_again = graph.approve(paused.requests.at(1).id, {.set = {{"/n", 5}}});
    CHECK(asked_again.requests.at(0).node.ends_with("a"));
    CHECK(runs == 0);
    CHECK(graph.approve(request_of(asked_again)).values == State{5, false, 0, {"a", "b"}});
  }
}

STORE_TEST("each Send to a gate is decided, and edited, by itself") {
  Counter payments = 0;
  const auto sends = [](const State&) {
    return std::vector{sg::Send("pay", State{.n = 1}), sg::Send("pay", State{.n = 2}), sg::Send("pay", State{.n = 3})};
  };
  const Graph graph =
      Builder("test")
          .add_node("pay", [&](const State& state) { return ++payments, sg::update(&State::total, state.n); },
                    {.requires_approval = true, .editable = {"n"}, .on_reject = sg::END})
          .add_conditional_edges(sg::START, sends)
          .compile({.checkpointer = storage});
  const auto requests = graph.invoke().requests;
  graph.approve(requests.at(2).id, {.set = {{"/n", 30}}});
  graph.reject(requests.at(1).id);
  CHECK(payments == 0);
  CHECK(graph.approve(requests.at(0).id).values.total == 31);
}

STORE_TEST("a request that is past its time is rejected, whoever finds it") {
  Counter payments = 0;
  const FakeClock clock;
  const Graph graph = payment(payments, {.expires_after = 24h}).compile({.checkpointer = storage, .clock = clock});
  const auto late = graph.invoke(ten);
  const auto forgotten = graph.invoke(ten);
  clock.advance(23h);
  const auto fresh = graph.invoke(ten);
  clock.advance(1h);
  CHECK_ERROR(graph.approve(request_of(late)), already_decided, "expired");
  CHECK(graph.get_state(late.thread).status == sg::Status::rejected);
  CHECK(graph.expire_requests() == Strings{forgotten.thread});
  CHECK(sg::find_request(*storage, request_of(forgotten)).status == sg::RequestStatus::expired);
  CHECK(graph.approve(request_of(fresh)).status == sg::Status::done);
  CHECK(payments == 1);
}

STORE_TEST("recovery passes neither interrupt_before nor interrupt_after") {
  const Builder builder = single("a", logs("a"), {.interrupt_after = true})
                              .add_node("b", fails(1), {.interrupt_before = true})
                              .add_edge("a", "b");
  const Graph graph =
      Builder("test").add_subgraph("sub", builder).add_edge(sg::START, "sub").compile({.checkpointer = storage});
  const std::string after = request_of(graph.invoke({}, on_t));
  CHECK(request_of(graph.recover("t")) == after);
  const std::string before = request_of(graph.approve(after));
  CHECK(request_of(graph.recover("t")) == before);
  CHECK_ERROR(graph.approve(before), node_failed, "sub/b");
  CHECK(log_of(graph.recover("t")) == Strings{"a", "recovered"});
}

STORE_TEST("pitfall A5, pitfall A6: parallel questions keep their ids, and a finished sibling runs once") {
  Counter mails = 0;
  const auto build = [&] {
    return single("mail", logs("mail", &mails))
        .add_node("ask",
                  [](const int& call, sg::Context& context) {
                    return logged(sg::concat(call, context.interrupt<std::string>("same question")));
                  })
        .add_conditional_edges(
            sg::START,
            [](const State&) { return std::vector{sg::Send("ask", 0), sg::Send("ask", 1), sg::Send("ask", 2)}; })
        .compile({.checkpointer = storage});
  };
  std::vector<sg::Request> requests =
      build().invoke({}, {.thread = "t", .max_concurrency = 1}).requests;  // In task order.
  REQUIRE(requests.size() == 3);
  CHECK(build().resume("t").requests == requests);
  build().answer(requests[2].id, "c");
  build().answer(requests[0].id, "a");
  CHECK(log_of(build().answer(requests[1].id, "b")) == Strings{"mail", "0a", "1b", "2c"});
  CHECK(mails == 1);
}

STORE_TEST("an answer of the wrong type is refused, and the question stays open") {
  const auto node = [](const State&, sg::Context& context) {
    return sg::update(&State::n, context.interrupt<State>("which?").n);
  };
  const Graph graph = single("ask", node).compile({.checkpointer = storage});
  const std::string id = request_of(graph.invoke({}, on_t));
  CHECK_ERROR(graph.answer(id, sg::JsonObject{{"n", "seven"}}), invalid_input, "/n must be a whole number");
  CHECK_ERROR(graph.answer(id, sg::JsonObject{{"m", 7}}), invalid_input, "unknown field \"m\"");
  CHECK_ERROR(graph.answer(id, sg::JsonObject{{"n", INT64_MAX}}), invalid_input, "/n must be from");
  CHECK_ERROR(graph.approve(id), invalid_input, "answer it");
  CHECK(graph.answer(id, sg::JsonObject{{"n", 7}}).values.n == 7);
}

STORE_TEST("a node that catches everything cannot lose its pause, nor act after it") {
  Counter effects = 0;
  const auto node = [&](const State&, sg::Context& context) {
    try {
      return logged(context.interrupt<std::string>("sure?"));
    } catch (...) {
      CHECK_THROWS(context.once("act", [&] { ++effects; }));
      return logged("swallowed");
    }
  };
  const Graph graph = single("ask", node).compile({.checkpointer = storage});
  CHECK(log_of(graph.answer(request_of(graph.invoke()), "yes")) == Strings{"yes"});
  CHECK(effects == 0);
}

STORE_TEST("pitfall A8: a thread or request that does not exist is not found, and not created") {
  const Graph graph = single("a", logs("a")).compile({.checkpointer = storage});
  CHECK_ERROR(graph.resume("typo"), not_found, "\"typo\"");
  CHECK_ERROR(graph.recover("typo"), not_found, "\"typo\"");
  CHECK_ERROR(graph.update_state("typo", ten), not_found, "\"typo\"");
  CHECK_ERROR(graph.approve("typo"), not_found, "\"typo\"");
  CHECK(storage->threads({}).empty());
}

struct Payee {
  std::string name;
  std::string iban;
  std::map<std::string, int> tags;
  bool operator==(const Payee&) const = default;
};
BOOST_DESCRIBE_STRUCT(Payee, (), (name, iban, tags))
struct Claim {
  Payee payee;
  int cents = 0;
};
BOOST_DESCRIBE_STRUCT(Claim, (), (payee, cents))

STORE_TEST("an approver's edit is validated first, and keeps the members of a struct that it leaves out") {
  const auto positive = [](const Claim& claim) {
    if (claim.cents <= 0) throw std::invalid_argument("pay more than nothing");
  };
  const auto graph =
      sg::StateGraph<Claim>("claim")
          .add_node("pay", [](const Claim&) {},
                    {.requires_approval = true, .editable = {"payee", "cents"}, .validate_edit = positive})
          .add_edge(sg::START, "pay")
          .compile({.checkpointer = storage});
  const std::string id =
      request_of(graph.invoke(sg::update(&Claim::cents, 9).set(&Claim::payee, {"Ada", "GB1", {{"a", 1}}}), on_t));
  const std::string before = dump(storage);
  CHECK_ERROR(graph.approve(id, {.set = {{"/cents", -5}}}), invalid_input, "pay more than nothing");
  CHECK_ERROR(graph.approve(id, {}, {.thread = "other"}), invalid_input, "belongs to thread \"t\"");
  CHECK(dump(storage) == before);
  const sg::Json edit = sg::parse_json(R"({"name": "Ada L", "tags": {"b": 2}})");
  CHECK(graph.approve(id, {.set = {{"/payee", edit}}}).values.payee == Payee{"Ada L", "GB1", {{"b", 2}}});
}

STORE_TEST("a graph lists its own waiting requests, and can refuse to start a thread twice") {
  const Graph graph = single("pay", logs("paid"), {.requires_approval = true}).compile({.checkpointer = storage});
  Builder("other")
      .add_node("a", logs("a"), {.requires_approval = true})
      .add_edge(sg::START, "a")
      .compile({.checkpointer = storage})
      .invoke();
  const sg::RunOptions fresh{.thread = "t", .must_be_new = true};
  const auto paused = graph.invoke({}, fresh);
  CHECK_ERROR(graph.invoke({}, fresh), stale, "exists already");
  CHECK(graph.pending() == paused.requests);
  graph.approve(request_of(paused));
  CHECK(graph.pending().empty());
}

STORE_TEST("a request tells of the effects that its task has had already") {
  const auto pay = [](const State& state, sg::Context& context) {
    (void)context.remember("quote", [] { return 1; });
    context.once("transfer", [&] { return state.n; });
    if (state.n == 900) throw std::runtime_error("the mail server is down");
  };
  const Graph graph = single("pay", pay, {.requires_approval = true}).compile({.checkpointer = storage});
  const auto asked = graph.invoke(sg::update(&State::n, 900), on_t);
  CHECK(asked.requests.at(0).effects.empty());
  CHECK_ERROR(graph.approve(request_of(asked)), node_failed, "down");
  const sg::Request doubt = graph.get_state("t").requests.at(0);
  CHECK((doubt.effects.size() == 1 && doubt.effects.at(0).name == "transfer" && doubt.effects.at(0).result == 900));
  CHECK_ERROR(graph.settle_done(doubt.id, 900), invalid_input, "takes no result");
  CHECK_ERROR(graph.settle_not_done(doubt.id), node_failed, "down");
}

TEST_CASE("a rehearsal skips an effect, and fails where the node needs its result") {
  Counter runs = 0;
  const auto rehearse = [](auto node) { single("a", node).compile().invoke({}, {.rehearsal = true}); };
  rehearse([&](const State&, sg::Context& context) { context.once("pay", [&] { ++runs; }, {.safe_to_repeat = true}); });
  CHECK_ERROR(rehearse([&](const State&, sg::Context& context) { context.once("pay", [&] { return ++runs; }); }),
              invalid_graph, "in_rehearsal");
  CHECK(runs == 0);
  rehearse([&](const State&, sg::Context& context) {
    context.once("look", [&](const std::string&) { ++runs; }, {.in_rehearsal = true});
  });
  CHECK(runs == 1);
}

}  // namespace
}  // namespace testing
