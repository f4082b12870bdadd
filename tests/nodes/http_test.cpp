#include "../../nodes/src/http/events.hpp"
#include "support/mock_server.hpp"

namespace testing {
namespace {

using Kind = sg::HttpError::Kind;

void greet(Exchange& exchange) { exchange.reply(200, "hello"); }

sg::HttpError failure(const sg::HttpOptions& options, const sg::HttpRequest& request) {
  return thrown_by<sg::HttpError>([&] { (void)sg::HttpClient(options).send(request); });
}

TEST_CASE("a connection is used again, unless the server has closed it") {
  const MockServer server([](Exchange& exchange) {
    exchange.number == 1 ? exchange.stream({"a", "b"}) : exchange.reply(200, exchange.request.body);
    exchange.hang_up = exchange.number == 2;
  });
  const sg::HttpClient client(isolated());
  const std::string large(3'000'000, 'x');
  CHECK(client.send({.url = server.url(), .body = large}).body == large);
  CHECK(client.send({.url = server.url()}).body == "ab");
  CHECK(client.send({.url = server.url() + "/a%20b?c=d#e"}).status == 200);
  CHECK(server.connections() == 1);
  CHECK(server.seen().back().target == "/a%20b?c=d");
  std::this_thread::sleep_for(500ms);  // For the close to arrive: a retry would hide a stale connection.
  CHECK(client.send({.url = server.url()}).status == 200);
  CHECK(server.connections() == 2);
}

TEST_CASE("a request is sent once unless it asks for retries") {
  const MockServer server(
      [](Exchange& exchange) { exchange.number == 0 ? exchange.reply(503, "") : void(exchange.hang_up = true); });
  CHECK(sg::HttpClient(isolated()).send({.url = server.url(), .body = "pay"}).status == 503);
  CHECK(failure(isolated(), {.url = server.url(), .body = "pay"}).sent);
  CHECK(server.seen().size() == 2);
}

TEST_CASE("retries follow the official SDKs") {
  const auto delays_after = [](int status, const sg::Headers& headers) {
    const MockServer server([&](Exchange& exchange) { exchange.reply(status, "", headers); });
    std::vector<sg::Duration> delays;
    CHECK(sg::HttpClient(isolated({}, &delays)).send({.url = server.url(), .retries = 2}).status == status);
    CHECK(server.seen().size() == delays.size() + 1);
    return delays;
  };
  using Delays = std::vector<sg::Duration>;
  CHECK(delays_after(429, {{"Retry-After", "1.5"}}) == Delays{1500ms, 1500ms});
  CHECK(delays_after(429, {{"retry-after", "9"}, {"retry-after-ms", "20"}}) == Delays{20ms, 20ms});
  for (const int status : {408, 409, 500, 529}) {
    const Delays delays =
        delays_after(status, {{"Retry-After", status == 500 ? "3600" : "Wed, 21 Oct 2015 07:28:00 GMT"}});
    CHECK((delays.at(0) >= 375ms && delays.at(0) <= 500ms && delays.at(1) >= 750ms && delays.at(1) <= 1s));
  }
  CHECK(delays_after(400, {{"x-should-retry", "true"}}).size() == 2);
  CHECK(delays_after(503, {{"x-should-retry", "false"}}).empty());
  CHECK(delays_after(404, {}).empty());
  CHECK(delays_after(307, {{"Location", "/elsewhere"}}).empty());
}

TEST_CASE("a failure says whether the request was sent, and never shows the path") {
  const sg::HttpError refused =
      failure(isolated(), {.url = sg::concat("http://127.0.0.1:", free_port(), "/hook/MARKER?key=MARKER")});
  CHECK((refused.kind == Kind::connection && !refused.sent && !contains(refused.what(), "MARKER")));
  const MockServer server([](Exchange& exchange) {
    exchange.write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"), exchange.hang_up = true;
  });
  CHECK(failure(isolated(), {.url = server.url(), .retries = 2}).sent);
  CHECK(server.seen().size() == 3);
  CHECK(failure(isolated(), {.url = server.url(),
                             .retries = 2,
                             .on_data = [](const sg::HttpResponse&, std::string_view) { return true; }})
            .kind == Kind::connection);
  CHECK(server.seen().size() == 4);

  const sg::HttpError injected =
      failure(isolated(), {.url = server.url(), .headers = {{"Authorization", "MARKER\r\nX: y"}}});
  CHECK((injected.kind == Kind::bad_request && !contains(injected.what(), "MARKER")));
  CHECK(failure(isolated(), {.url = "file:///MARKER"}).kind == Kind::bad_request);
}

TEST_CASE("pitfall F4: a stall ends at the deadline, the idle timeout or a stop, and a large body at its limit") {
  const MockServer server(
      [](Exchange& exchange) { exchange.stream({std::string(100, 'x')}, false), exchange.stall(); });
  CHECK(failure(isolated(), {.url = server.url(), .timeout = 20ms}).kind == Kind::timeout);
  CHECK(failure(isolated(), {.url = server.url(), .idle_timeout = 20ms}).kind == Kind::timeout);
  CHECK(failure(isolated(), {.url = server.url(), .max_response_bytes = 99}).kind == Kind::too_large);
  std::stop_source stop;
  const std::size_t before = server.seen().size();
  const std::jthread stopper([&] { eventually([&] { return server.seen().size() > before; }), stop.request_stop(); });
  CHECK(failure(isolated(), {.url = server.url(), .stop = stop.get_token()}).kind == Kind::cancelled);
}

TEST_CASE("TLS needs a trusted certificate for the very host") {
  const auto attempt = [](const std::string& certified, const std::string& host, bool trusted) {
    const MockServer server(greet, certified);
    sg::HttpOptions options = isolated();
    if (trusted) options.ca_file = server.certificate();
    try {
      return sg::HttpClient(options).send({.url = sg::concat("https://", host, ':', server.port()), .retries = 2}).body;
    } catch (const sg::HttpError& error) {
      CHECK((error.kind == Kind::certificate && !error.sent && server.connections() == 1));
      return std::string(error.what());
    }
  };
  CHECK(attempt("localhost", "localhost", true) == "hello");
  CHECK(attempt("127.0.0.1", "127.0.0.1", true) == "hello");
  CHECK(contains(attempt("localhost", "localhost", false), "self-signed"));
  CHECK(contains(attempt("other.test", "localhost", true), "hostname mismatch"));
  CHECK(contains(attempt("localhost", "127.0.0.1", true), "address mismatch"));
}

TEST_CASE("proxy variables are obeyed, but not for loopback") {
  const MockServer proxy(
      [](Exchange& exchange) {
        exchange.start_tls = exchange.method == "CONNECT";
        exchange.start_tls ? exchange.write("HTTP/1.1 200 Connected\r\n\r\n") : greet(exchange);
      },
      "model.test", true);
  const std::string address = sg::concat("me:p%40ss@127.0.0.1:", proxy.port());
  sg::HttpOptions options =
      isolated({{"HTTPS_PROXY", "http://" + address}, {"all_proxy", address}, {"NO_PROXY", ".other.test, 10.0.0.0/8"}});
  options.ca_file = proxy.certificate();
  const sg::HttpClient client(options);
  CHECK(client.send({.url = "https://model.test/v1"}).body == "hello");
  CHECK(client.send({.method = "GET", .url = "http://plain.test/a?b"}).body == "hello");
  const MockServer local(greet);
  CHECK(client.send({.url = local.url()}).body == "hello");

  Strings seen;
  for (const Exchange& exchange : proxy.seen())
    seen.push_back(
        sg::concat(exchange.method, ' ', exchange.target, ' ', exchange.request.header("proxy-authorization")));
  CHECK(seen == Strings{"CONNECT model.test:443 Basic bWU6cEBzcw==", "POST /v1 ",
                        "GET http://plain.test/a?b Basic bWU6cEBzcw=="});
}

TEST_CASE("events are the same wherever their stream is cut") {
  const std::string stream =
      "\xEF\xBB\xBF: comment\r\nevent: one\r\ndata: 熱\r\ndata:two\r\n\r\nid: 7\rretry: 250\rdata:\r\rdata: "
      "last\n\ndata: unfinished";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    sg::detail::EventParser parser;
    Strings events;
    const auto receive = [&](const sg::detail::ServerEvent& event) {
      return events.push_back(event.type + '=' + event.data), true;
    };
    parser.feed(stream.substr(0, cut), receive);
    parser.feed(stream.substr(cut), receive);
    REQUIRE(events == Strings{"one=熱\ntwo", "=last"});
    REQUIRE((parser.last_id() == "7" && parser.retry() == 250ms));
    parser = parser.resumed();
    parser.feed("data: next\n\n", receive);
    REQUIRE((events.back() == "=next" && parser.last_id() == "7" && parser.retry() == 250ms));
  }
}

}  // namespace
}  // namespace testing
