#include <stepgraph/detail/text.hpp>
#include <stepgraph/notify.hpp>

#include "support/mock_server.hpp"

namespace testing {
namespace {

sg::Config with_webhook(sg::Channel kind, const MockServer& server, std::vector<sg::Duration>* delays = nullptr) {
  return sg::Config({.notifiers = {{"team", {.kind = kind, .url_env = "HOOK"}}}},
                    isolated({{"HOOK", server.url() + "/" + secret}}, delays));
}

Graph notifying(const sg::Config& config, const sg::Notice& notice,
                const Storage& storage = sg::memory_checkpointer()) {
  return Builder("test")
      .add_node("notify", sg::notifier_node(config))
      .add_conditional_edges(sg::START, [=](const State&) { return sg::Send("notify", sg::Delivery{"team", notice}); },
                             {"notify"})
      .compile({.checkpointer = storage});
}

TEST_CASE("Slack gets escaped text, and a rate limit is waited out") {
  const MockServer server([](Exchange& exchange) {
    exchange.number == 0 ? exchange.reply(429, "", {{"Retry-After", "7"}}) : exchange.reply(200, "ok");
  });
  std::vector<sg::Duration> delays;
  notifying(with_webhook(sg::Channel::slack, server, &delays), {"A & B", "<!channel>"}).invoke();
  CHECK(server.seen().at(1).json() == sg::JsonObject{{"text", "A &amp; B\n\n&lt;!channel&gt;"},
                                                     {"mrkdwn", false},
                                                     {"unfurl_links", false},
                                                     {"unfurl_media", false}});
  CHECK(delays == std::vector<sg::Duration>{7s});
}

TEST_CASE("WeCom gets whole characters within its limit, and a resume sends only what is left") {
  const MockServer server([](Exchange& exchange) {
    exchange.reply(200, exchange.number == 1 ? R"({"errcode":93000})" : R"({"errcode":0})");
  });
  std::string text = "<@all>";
  for (int count = 0; count < 1500; ++count) text += "熱";
  const Storage storage = sg::memory_checkpointer();
  const Graph graph = notifying(with_webhook(sg::Channel::wecom, server), {"t", text}, storage);
  CHECK_ERROR(graph.invoke({}, on_t), node_failed, "errcode 93000");
  CHECK(graph.recover("t").status == sg::Status::done);

  std::ptrdiff_t characters = 0;
  REQUIRE(server.seen().size() == 4);
  for (const Exchange& exchange : server.seen()) {
    const auto content = sg::from_json<std::string>(exchange.json().at("text").at("content"));
    CHECK((content.size() <= 2048 && !contains(content, "<@")));
    if (exchange.number != 1) characters += std::ranges::count(content, '\xE7');
  }
  CHECK(characters == 1500);
  CHECK(!contains(dump(storage), secret));
}

TEST_CASE("a webhook that may have arrived is in doubt, and goes again with the same key") {
  const MockServer server(
      [](Exchange& exchange) { exchange.number == 0 ? void(exchange.hang_up = true) : exchange.reply(204, ""); });
  const Graph graph = notifying(with_webhook(sg::Channel::webhook, server), {"Title", "<b>"});
  const auto paused = graph.invoke();
  CHECK((paused.requests.at(0).kind == sg::RequestKind::in_doubt && server.seen().size() == 1));
  graph.settle_not_done(request_of(paused));
  CHECK(server.seen().at(1).request.body == R"({"title":"Title","text":"<b>"})");
  CHECK(server.seen()[0].request.header("Idempotency-Key") == server.seen()[1].request.header("Idempotency-Key"));

  graph.invoke({}, {.rehearsal = true});
  CHECK(server.seen().size() == 2);
}

TEST_CASE("a notice is sent without its invalid bytes") {
  const MockServer server([](Exchange& exchange) { exchange.reply(200, "ok"); });
  for (const sg::Channel kind : {sg::Channel::webhook, sg::Channel::slack})
    sg::notify(with_webhook(kind, server), {"team", {"Title\xFF", std::string(5000, '\x80') + "text"}}, "key", {});
  CHECK(server.seen().at(0).request.body == R"({"title":"Title","text":"text"})");
  CHECK(server.seen().at(1).json().at("text") == "Title\n\ntext");
}

TEST_CASE("splitting text keeps characters whole and always ends") {
  using Pieces = std::vector<std::string_view>;
  CHECK(sg::split_text("a日本語", 6) == Pieces{"a日", "本語"});
  CHECK(sg::split_text("日本", 2) == Pieces{"日", "本"});
  CHECK(sg::split_text("a😀", 0) == Pieces{"a", "😀"});
  CHECK(sg::split_text("\xFF\xFF\xFF", 2) == Pieces{"\xFF\xFF", "\xFF"});
  const std::string stray(12, '\x80');
  CHECK(sg::split_text(stray, 8) == Pieces{stray.substr(0, 5), stray.substr(5)});
}

TEST_CASE("a notifier that is set up wrongly is refused by name") {
  const auto load = [](sg::NotifierSettings notifier) {
    return sg::Config({.notifiers = {{"team", std::move(notifier)}}}, isolated());
  };
  CHECK_ERROR(load({}), invalid_input, "team must be given a kind");
  CHECK_ERROR(load({.kind = sg::Channel::email, .url = "smtp://h", .from = "a@b", .to = {"c@d\r\nBcc: e"}}),
              invalid_input, "bare addresses");
  CHECK_ERROR(sg::check_notifier(load({.kind = sg::Channel::slack, .url_env = "HOOK"}), "team"), invalid_input, "HOOK");
}

}  // namespace
}  // namespace testing
