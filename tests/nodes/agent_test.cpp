#include <random>
#include <stepgraph/agent.hpp>
#include <stepgraph/testing.hpp>

#include "replies.hpp"
#include "support/process.hpp"

namespace testing {
namespace {

using Agent = sg::CompiledGraph<sg::AgentState>;

struct Amount {
  int cents = 0;
};
BOOST_DESCRIBE_STRUCT(Amount, (), (cents))

sg::ToolCall call_of(const std::string& tool, int cents) {
  return {sg::concat(tool, cents), tool, sg::concat(R"({"cents":)", cents, '}')};
}

/// Makes these calls in answer to the user, and answers their results with those results.
sg::SharedModel calling(std::vector<sg::ToolCall> calls) {
  return sg::scripted_model([calls = std::move(calls)](const sg::Prompt& prompt) {
    if (prompt.history.size() == 1) return sg::assistant("", calls);
    Strings results;
    for (const sg::Message& message : prompt.history.subspan(2)) results.push_back(message.text);
    return sg::assistant(sg::join(results, " | "));
  });
}

sg::Tool echo(const std::string& name, Counter* runs = nullptr, sg::ToolOptions options = {}) {
  return sg::tool(
      name, "", [runs](const Amount& amount) { return runs != nullptr ? ++*runs : 0, amount.cents; },
      std::move(options));
}

STORE_TEST("an agent calls tools at once, answers, and remembers its thread") {
  Counter running = 0;
  const sg::Tool meet = sg::tool("meet", "", [&](const Amount& amount) {
    return ++running, eventually([&] { return running == 2; }) ? amount.cents : -1;
  });
  const Agent agent = sg::react_agent(calling({call_of("meet", 1), call_of("meet", 2)}), {.tools = {meet}})
                          .compile({.checkpointer = storage});
  const auto first = agent.invoke(sg::say("Go"), on_t);
  CHECK((first.values.answer == "1 | 2" && first.values.outcome == sg::AgentOutcome::answered &&
         first.values.turns == 2));
  const auto second = agent.invoke(sg::say("Again"), on_t);
  CHECK((second.values.answer == "1 | 2 | 1 | 2 | Again" && second.values.turns == 1));
  CHECK((first.usage.at("agent").calls == 2 && agent.get_state("t").usage.at("agent").calls == 1));
}

TEST_CASE("pitfall F2: bad arguments, an unknown tool and a failure each go back as that call's result") {
  Counter runs = 0;
  const sg::Tool broken = sg::tool("broken", "", [](const Amount&) { throw std::runtime_error("out of order"); });
  const sg::Tool large = sg::tool("large", "", [](const Amount&) { return "start" + std::string(500, 'x') + "熱end"; });
  const auto model = calling({{"a", "echo", R"({"cents": )"},
                              {"b", "echo", "{}"},
                              {"c", "echo", R"({"cents": "9"})"},
                              call_of("absent", 1),
                              call_of("broken", 1),
                              call_of("large", 1)});
  const sg::Messages messages =
      sg::react_agent(model, {.tools = {echo("echo", &runs), broken, large}, .max_result_bytes = 20})
          .compile()
          .invoke(sg::say("Go"))
          .values.messages;
  const Strings ids{"a", "b", "c", "absent1", "broken1", "large1"};
  const Strings words{"invalid JSON",
                      "/cents is missing",
                      "/cents must be a whole number",
                      "no tool named \"absent\"",
                      "out of order",
                      "startxxxxxxxxxx\n[491 bytes left out]\nend"};
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const sg::Message& result = messages.at(2 + index);
    CHECK_MESSAGE(
        (result.tool_call_id == ids[index] && contains(result.text, words[index]) && result.is_error == (index < 5)),
        result.text);
  }
  CHECK(runs == 0);
  CHECK_ERROR(echo("no spaces"), invalid_graph, "tool name");
  CHECK_ERROR(sg::react_agent(model, {.tools = {echo("twin"), echo("twin")}}), invalid_graph, "two tools");
}

STORE_TEST("pitfall A5: calls that share one id are still decided one by one") {
  Counter runs = 0;
  std::vector calls{call_of("pay", 1), call_of("pay", 2), call_of("pay", 3)};
  for (sg::ToolCall& call : calls) call.id = "same";
  const auto build = [&] {
    return sg::react_agent(calling(calls), {.tools = {echo("pay", &runs, {.requires_approval = true})}})
        .compile({.checkpointer = storage});
  };
  const std::vector<sg::Request> requests = build().invoke(sg::say("Go"), on_t).requests;
  CHECK(build().resume("t").requests == requests);
  build().approve(requests.at(2).id, {.set = {{"/arguments/cents", 30}}});
  CHECK_ERROR(build().approve(requests.at(0).id, {.set = {{"/tool", "other"}}}), invalid_input, "editable: /arguments");
  build().reject(requests.at(1).id, {.comment = "too much"});
  CHECK(runs == 0);
  CHECK(build().approve(requests.at(0).id).values.answer ==
        "1 | A person changed the arguments to {\"cents\":30}.\n30 | Not run: a person rejected this call. They said: "
        "too much");
}

STORE_TEST("pitfall A6: when one tool asks a question, its sibling's mail goes out once") {
  Counter mails = 0;
  const sg::Tool ask =
      sg::tool("ask", "", [](const Amount&, sg::Context& context) { return context.interrupt<std::string>("Sure?"); });
  const Agent agent =
      sg::react_agent(calling({call_of("mail", 1), call_of("ask", 1)}), {.tools = {echo("mail", &mails), ask}})
          .compile({.checkpointer = storage});
  CHECK(agent.answer(request_of(agent.resume(agent.invoke(sg::say("Go")).thread)), "yes").values.answer == "1 | yes");
  CHECK(mails == 1);
}

STORE_TEST("pitfall F1: a call that was cancelled or timed out is resumed or closed, never sent on unanswered") {
  std::stop_source stop;
  const auto interrupted = [&](const Amount&, sg::Context& context) {
    if (!context.recovering()) stop.request_stop(), context.sleep_for(1h), throw std::runtime_error("stopped");
    return "finished";
  };
  const auto cancelled_agent = [&](sg::ToolOptions options, const std::string& thread) {
    Agent agent =
        sg::react_agent(calling({call_of("slow", 1)}), {.tools = {sg::tool("slow", "", interrupted, options)}})
            .compile({.checkpointer = storage});
    stop = {};
    CHECK_ERROR(agent.invoke(sg::say("Go"), {.thread = thread, .stop = stop.get_token()}), cancelled, "cancelled");
    return agent;
  };
  CHECK(cancelled_agent({.safe_to_repeat = true}, "a").recover("a").values.answer == "finished");
  CHECK(contains(cancelled_agent({}, "b").recover("b").values.answer, "its outcome is unknown"));
  const auto moved_on = cancelled_agent({}, "c").invoke(sg::say("Never mind"), {.thread = "c"});
  CHECK(moved_on.values.answer.ends_with("its outcome is unknown. | Never mind"));
  CHECK(moved_on.values.messages.at(2).tool_call_id == "slow1");

  const Agent impatient = sg::react_agent(calling({call_of("slow", 1)}),
                                          {.tools = {sg::tool("slow", "", interrupted)}, .tool_timeout = 5ms})
                              .compile({.checkpointer = storage});
  CHECK(contains(impatient.invoke(sg::say("Go")).values.answer, "its outcome is unknown"));
  CHECK(contains(thrown_by<sg::ModelError>([] {
                   (void)calling({})->chat({.messages = {sg::assistant("", {call_of("x", 1)}), sg::user("?")}});
                 }).what(),
                 "\"x1\" has no result"));
}

STORE_TEST("pitfall F3, pitfall F4: cancelling in mid-stream reaches the socket, and gives the text as partial") {
  const MockServer server([](Exchange& exchange) {
    exchange.number == 0 ? exchange.stream({chat_answer("Once upon").front()}, false),
        exchange.stall() : exchange.stream(chat_answer("The end"));
  });
  const Agent agent = sg::react_agent(providers_at(server.url()).model("chat:m")).compile({.checkpointer = storage});
  std::stop_source stop;
  const sg::Error error = error_of([&] {
    agent.stream(sg::say("A story"), sg::StreamMode::tokens, [&](const sg::Event&) { stop.request_stop(); },
                 {.thread = "t", .stop = stop.get_token()});
  });
  const std::map<std::string, std::string> partial{{"agent", "Once upon"}};
  CHECK((error.code() == sg::Errc::cancelled && error.partial() == partial));
  const auto stopped = agent.get_state("t");
  CHECK((stopped.status == sg::Status::cancelled && stopped.partial == partial && stopped.values.messages.size() == 1 &&
         stopped.usage.at("agent").estimated_calls == 1));
  const auto done = agent.recover("t");
  CHECK((done.values.answer == "The end" && done.partial.empty()));
}

STORE_TEST("pitfall G3: a key that the server echoes reaches no stored byte, event or error") {
  const MockServer server([](Exchange& exchange) {
    exchange.reply(401, R"({"error":{"message":"Bad key: )" + exchange.request.header("authorization") + "\"}}");
  });
  const Agent agent = sg::react_agent(providers_at(server.url()).model("chat:m")).compile({.checkpointer = storage});
  std::string seen;
  seen += error_of([&] {
            agent.stream(
                sg::say("Hi"), sg::StreamMode::all, [&](const sg::Event& event) { seen += sg::dump_json(event.data); },
                on_t);
          }).what();
  seen += dump(storage);
  CHECK((contains(seen, "Bad key: Bearer [key]") && !contains(seen, "MARKER")));
}

TEST_CASE("an agent stops at its turn limit, and when it repeats itself, but may poll") {
  Counter runs = 0;
  const auto stubborn = sg::scripted_model([](const sg::Prompt& prompt) {
    return sg::assistant("more",
                         {{"c", "look", prompt.history.size() % 4 == 1 ? R"({"cents":1})" : R"({ "cents": 1 })"}});
  });
  const auto repeating =
      sg::react_agent(stubborn, {.tools = {echo("look", &runs)}}).compile().invoke(sg::say("Go")).values;
  CHECK((repeating.outcome == sg::AgentOutcome::repeating && repeating.answer.empty() && repeating.turns == 5 &&
         runs == 3));
  const auto limited =
      sg::react_agent(stubborn,
                      {.tools = {sg::tool("look", "", [&](const Amount&) { return ++runs; })}, .max_turns = 9})
          .compile()
          .invoke(sg::say("Go"))
          .values;
  CHECK((limited.outcome == sg::AgentOutcome::turn_limit && limited.turns == 9 && runs == 3 + 8 &&
         limited.messages.back().is_error));
}

STORE_TEST("an agent is a node of another graph, and its gate pauses that graph") {
  const auto agent =
      sg::react_agent(calling({call_of("pay", 5)}), {.tools = {echo("pay", nullptr, {.requires_approval = true})}});
  const Graph graph = Builder("test")
                          .add_subgraph(
                              "helper", agent, [](const State& state) { return sg::say(std::to_string(state.n)); },
                              [](const sg::AgentState& done) { return logged(done.answer); })
                          .add_edge(sg::START, "helper")
                          .compile({.checkpointer = storage});
  const auto done = graph.approve(request_of(graph.invoke()));
  CHECK((log_of(done) == Strings{"5"} && done.usage.at("helper/agent").calls == 2));
}

TEST_CASE("a summary replaces old history without parting a call from its result") {
  Counter summaries = 0;
  const auto summarizer = sg::scripted_model([&](const sg::Prompt& prompt) {
    return ++summaries, sg::assistant(contains(prompt.messages.at(0).text, "the task") ? "the task goes on" : "lost");
  });
  Counter turn = 0;
  const auto busy = sg::scripted_model([&](const sg::Prompt&) {
    return ++turn == 20 ? sg::assistant("done") : sg::assistant("", {call_of("read", turn), call_of("read", -turn)});
  });
  const sg::Tool read = sg::tool("read", "", [](const Amount&) { return std::string(300, 'x'); });
  const auto state = sg::react_agent(busy, {.tools = {read}, .summarizer = summarizer, .summary = {3000, 1000}})
                         .compile()
                         .invoke(sg::say("the task"))
                         .values;
  CHECK((state.answer == "done" && state.turns == 20 && summaries >= 3 && state.messages.size() < 16));
  CHECK(state.messages.front().text.ends_with("the task goes on"));
  CHECK(std::ranges::none_of(state.messages, &sg::Message::is_error));
}

STORE_TEST("messages are replaced and removed by id, live and as stored") {
  const Agent agent = sg::react_agent(sg::scripted_model({sg::assistant("hi")})).compile({.checkpointer = storage});
  agent.invoke(sg::update(&sg::AgentState::messages, {{.text = "one", .id = "1"}, {.text = "two", .id = "2"}}), on_t);
  const auto edited = agent.update_state(
      "t", sg::update(&sg::AgentState::messages,
                      {{.id = "1", .remove = true}, {.text = "TWO", .id = "2"}, {.id = "9", .remove = true}}));
  CHECK((edited.values.messages.size() == 2 && edited.values.messages[0].text == "TWO"));
  CHECK(agent.get_state("t").values.messages == edited.values.messages);
}

TEST_CASE("the agent example runs from the command line, within its configured budget") {
  const MockServer server([](Exchange& exchange) {
    const std::string call =
        R"({"tool_calls":[{"index":0,"id":"c1","function":{"name":"refund","arguments":"{\"order_id\":17,\"cents\":900}"}}]})";
    exchange.stream(exchange.number == 0 ? as_events({chat_delta(call, R"("tool_calls")")}) : chat_answer("Refunded."));
  });
  const TempDir folder;
  folder.write(
      "shop.yaml",
      "providers: {mock: {base_url: '" + server.url() +
          "'}}\nprices: {'mock:m': {input: 1, output: 1}}\ndefaults: {model: 'mock:m', budget: {money: 0.008}}");
  const auto cli = [&](Strings arguments) {
    arguments.insert(arguments.end(), {"--config", "shop.yaml"});
    return Program(folder.path(), "example-agent", arguments).wait();
  };
  const Outcome approved = cli(
      {"approve", cli({"run", "shop", "--messages", R"({"text": "Refund 17"})", "--thread", "t", "--json"}).request(),
       "--json"});
  CHECK(contains(approved.err, "refunded 900 cents"));
  CHECK(contains(cli({"show", "t"}).out, "could break the budget of 0.008; approval raises it to 0.016"));
  const std::string done = cli({"approve", approved.request()}).out;
  CHECK((done.starts_with("Refunded.\n") && contains(done, "TOKENS IN")));
}

TEST_CASE("an agent killed in any call resumes without repeating a finished model call or tool") {
  for (int fatal = 1; fatal <= 7; ++fatal) {
    const TempDir folder;
    const auto act = [&](const std::string& what, bool dies) {
      append_line(folder / "calls", what);
      if (dies && lines_of(folder / "calls").size() == static_cast<std::size_t>(fatal)) std::ignore = raise(SIGKILL);
    };
    const auto build = [&](bool dies) {
      const auto model = sg::scripted_model([&, dies](const sg::Prompt& prompt) {
        const int turn = static_cast<int>(prompt.history.size()) / 2;
        act(sg::concat("model ", turn), dies);
        return turn == 3 ? sg::assistant("done") : sg::assistant("", {call_of("pay", turn)});
      });
      return sg::react_agent(
                 model,
                 {.tools = {sg::tool(
                      "pay", "", [&, dies](const Amount& amount) { act(sg::concat("pay ", amount.cents), dies); })}})
          .compile({.checkpointer = sg::sqlite(folder / "test.db")});
    };
    REQUIRE(Child([&] { return build(true).invoke(sg::say("Go"), on_t), 0; }).wait() == -SIGKILL);
    const Agent agent = build(false);
    auto state = agent.recover("t");
    Strings expected{"model 0", "pay 0", "model 1", "pay 1", "model 2", "pay 2", "model 3"};
    if (fatal % 2 == 0) {
      state = agent.settle_done(request_of(state));
    } else {
      expected.insert(expected.begin() + fatal, expected[fatal - 1]);  // The one call that was cut off.
    }
    CHECK(state.values.answer == "done");
    CHECK(lines_of(folder / "calls") == expected);
  }
}

STORE_TEST("every message gets an id of its own, which its tokens and its update already have") {
  const Agent agent = sg::react_agent(sg::scripted_model([](const sg::Prompt&) {
                        return sg::assistant("hi");
                      })).compile({.checkpointer = storage});
  const sg::Update<sg::AgentState> again = sg::say("again");
  agent.invoke(again, on_t);
  Strings heard;
  const auto listen = [&](const sg::Event& event) {
    heard.emplace_back(event.data.is_string() ? event.message
                                              : event.data.at("messages").at(0).at("id").as_string().c_str());
  };
  sg::Messages messages =
      agent.stream(again, sg::StreamMode::tokens | sg::StreamMode::updates, listen, on_t).values.messages;
  REQUIRE(messages.size() == 4);
  CHECK((heard == Strings{messages[3].id, messages[3].id} && messages == agent.get_state("t").values.messages));
  messages[0].remove = true;
  messages[3].text = "edited";
  agent.update_state("t", sg::update(&sg::AgentState::messages, {messages[0], messages[3]}));
  messages.erase(messages.begin());
  CHECK(agent.get_state("t").values.messages == messages);
  CHECK_ERROR(agent.update_state("t", sg::update(&sg::AgentState::messages, {{.remove = true}})), invalid_value,
              "its id");
}

STORE_TEST("many messages in one write have the effect that they have one by one") {
  const Agent agent = sg::react_agent(sg::scripted_model({sg::assistant("hi")})).compile({.checkpointer = storage});
  sg::Messages expected = agent.invoke(sg::say("Go"), on_t).values.messages;
  std::mt19937 random(11);
  for (int round = 0; round < 12; ++round) {
    std::vector<sg::Message> write(random() % 80);
    for (sg::Message& message : write) {
      message = {.text = std::to_string(random()), .id = std::to_string(random() % 40), .remove = random() % 3 == 0};
      expected.reduce({message});
    }
    CHECK(agent.update_state("t", sg::update(&sg::AgentState::messages, write)).values.messages == expected);
    CHECK(agent.get_state("t").values.messages == expected);
  }
}

STORE_TEST("an edit of the model's pending call changes what runs, and its removal runs nothing") {
  Counter runs = 0;
  const Agent agent =
      sg::react_agent(calling({call_of("pay", 17)}), {.tools = {echo("pay", &runs, {.requires_approval = true})}})
          .compile({.checkpointer = storage});
  CHECK(agent.warnings().empty());
  sg::Message asked = agent.invoke(sg::say("Go"), on_t).values.messages.back();
  asked.tool_calls[0].arguments = R"({"cents":99})";
  CHECK(agent.approve(request_of(agent.update_state("t", sg::update(&sg::AgentState::messages, {asked}))))
            .values.answer == "99");

  asked = agent.invoke(sg::say("Go"), {.thread = "u"}).values.messages.back();
  asked.tool_calls.clear();
  CHECK((agent.update_state("u", sg::update(&sg::AgentState::messages, {asked})).status == sg::Status::done &&
         runs == 1));
}

struct Chat {
  sg::Messages messages;
  std::string user;
};
BOOST_DESCRIBE_STRUCT(Chat, (), (messages, user))

STORE_TEST("an agent that hands its whole history to its parent doubles none of it") {
  const auto agent = sg::react_agent(sg::scripted_model([](const sg::Prompt&) { return sg::assistant("hi"); }));
  const auto graph =
      sg::StateGraph<Chat>("chat")
          .add_subgraph(
              "helper", agent, [](const Chat& chat) { return sg::update(&sg::AgentState::messages, chat.messages); },
              [](const sg::AgentState& done) { return sg::update(&Chat::messages, done.messages); })
          .add_edge(sg::START, "helper")
          .compile({.checkpointer = storage});
  for (std::size_t turn = 1; turn <= 3; ++turn)
    CHECK(graph.invoke(sg::update(&Chat::messages, {sg::user("Go")}), on_t).values.messages.size() == 2 * turn);
}

STORE_TEST("a loop of one's own runs tools as an agent does") {
  Counter runs = 0;
  const auto model = calling({call_of("look", 1), call_of("pay", 2), {"bad", "look", "{"}});
  const std::vector tools{echo("look"), echo("pay", &runs, {.requires_approval = true})};
  sg::StateGraph<Chat> builder("chat");
  builder.add_edge(sg::START, "observe").add_node("model", [&](const Chat& chat, sg::Context& context) {
    return sg::update(&Chat::messages,
                      {model->chat(context, {.history = chat.messages, .tools = sg::specs_of(tools)})});
  });
  const auto graph = sg::add_tools(builder, "model", &Chat::messages, tools).compile({.checkpointer = storage});
  const auto go = sg::update(&Chat::messages, {sg::user("Go")});
  const auto answer = [](const sg::Result<Chat>& result) { return result.values.messages.back().text; };
  CHECK(answer(graph.reject(request_of(graph.invoke(go))))
            .starts_with("1 | Not run: a person rejected this call. | The tool was not run"));
  graph.invoke(go, on_t);
  CHECK((contains(answer(graph.invoke(go, on_t)), "it needed a person's approval") && runs == 0));
  CHECK(answer(graph.approve(request_of(graph.invoke(go)))).starts_with("1 | 2 | "));
}

STORE_TEST("a rehearsal runs only the tools that are marked harmless") {
  Counter runs = 0;
  const auto rehearse = [&](sg::ToolOptions options) {
    return sg::react_agent(calling({call_of("pay", 5)}), {.tools = {echo("pay", &runs, std::move(options))}})
        .compile({.checkpointer = storage})
        .invoke(sg::say("Go"), {.rehearsal = true});
  };
  CHECK_ERROR(rehearse({}), invalid_graph, "\"tool pay\", which a rehearsal does not run");
  CHECK(runs == 0);
  CHECK((rehearse({.safe_to_repeat = true}).values.answer == "5" &&
         rehearse({.in_rehearsal = true}).values.answer == "5"));
}

TEST_CASE("a typed reply sends no tokens into the chat") {
  const auto model = sg::scripted_model({sg::assistant(R"({"cents": 4})")});
  Counter tokens = 0;
  const auto ask = [&](const State&, sg::Context& context) {
    return sg::update(&State::n, model->ask<Amount>(context, {.messages = {sg::user("?")}}).cents);
  };
  CHECK(single("ask", ask).compile().stream({}, sg::StreamMode::tokens, [&](const sg::Event&) { ++tokens; }).values.n ==
        4);
  CHECK(tokens == 0);
}

TEST_CASE("a cached node adds its message again, whatever ids its input has") {
  Counter runs = 0;
  const auto model = sg::scripted_model([&](const sg::Prompt&) { return ++runs, sg::assistant("9 to 5"); });
  const auto answer = [&](const Chat& chat, sg::Context& context) {
    return sg::update(&Chat::messages, {model->chat(context, {.history = chat.messages})});
  };
  const auto shout = [](const Chat& chat) {
    sg::Message last = chat.messages.back();
    last.text += '!';
    return sg::update(&Chat::messages, {last});
  };
  const auto build = [&](std::function<std::string(const Chat&)> key) {
    return sg::StateGraph<Chat>("chat")
        .add_node("answer", answer, {.cache = sg::CachePolicy{}, .cache_key = std::move(key)})
        .add_node("shout", shout, {.cache = sg::CachePolicy{}})
        .add_edge(sg::START, "answer")
        .add_edge("answer", "shout")
        .compile({.checkpointer = sg::memory_checkpointer()});
  };
  const auto ask = sg::update(&Chat::messages, {sg::user("hours?")});
  const auto by_question = build([](const Chat& chat) { return chat.messages.back().text; });
  by_question.invoke(ask, on_t);
  CHECK((by_question.invoke(ask, on_t).values.messages.size() == 4 && runs == 1));
  const auto by_input = build({});
  by_input.invoke(ask);
  const sg::Messages again = by_input.invoke(ask).values.messages;
  CHECK((again.size() == 2 && again.back().text == "9 to 5!" && runs == 2));
}

TEST_CASE("a router in a parallel step sees the id that its node's message keeps") {
  const auto fix = [](sg::Message draft) { return draft.text = "fixed", sg::update(&Chat::messages, {draft}); };
  const sg::Messages messages =
      sg::StateGraph<Chat>("chat")
          .add_node("a", [](const Chat&) { return sg::update(&Chat::messages, {sg::assistant("draft")}); })
          .add_node("b", [](const Chat&) {})
          .add_node("fix", fix)
          .add_edge(sg::START, "a")
          .add_edge(sg::START, "b")
          .add_conditional_edges("a", [](const Chat& chat) { return sg::Send("fix", chat.messages.back()); })
          .compile()
          .invoke()
          .values.messages;
  CHECK((messages.size() == 1 && messages[0].text == "fixed"));
}

STORE_TEST("a removal without an id is refused before it is stored, and an overwrite holds no removal") {
  const sg::Tool pay = sg::tool(
      "pay", "",
      [](const Amount& amount, sg::Context& context) { return context.once("pay", [&] { return amount.cents; }); },
      {.requires_approval = true});
  const Agent agent =
      sg::react_agent(calling({call_of("pay", 7)}), {.tools = {pay}}).compile({.checkpointer = storage});
  const std::string request = request_of(agent.invoke(sg::say("Go"), on_t));
  CHECK_ERROR(agent.invoke(sg::update(&sg::AgentState::messages, {{.remove = true}}), on_t), invalid_value, "its id");
  CHECK(agent.approve(request).values.answer == "7");
  const sg::Messages whole{{.text = "a", .id = "1"}, {.id = "2", .remove = true}, {.text = "b", .id = "1"}};
  const sg::Messages kept = agent.update_state("t", sg::overwrite(&sg::AgentState::messages, whole)).values.messages;
  CHECK((kept == sg::Messages{whole[2]} && agent.get_state("t").values.messages == kept));
}

}  // namespace
}  // namespace testing
