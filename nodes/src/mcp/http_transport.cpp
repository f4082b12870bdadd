#include <boost/algorithm/string/replace.hpp>
#include <mutex>
#include <stepgraph/detail/text.hpp>

#include "../http/events.hpp"
#include "transport.hpp"

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Streamable HTTP: one POST a message, answered with JSON or a stream of events.
class HttpTransport final : public Transport {
 public:
  HttpTransport(const McpServer& server, const HttpOptions& options)
      : url_(server.url), http_(options), key_(options.environment.get(server.key_env).value_or("")) {
    if (!server.key_env.empty() && key_.empty())
      throw McpError(concat("the MCP server needs a key; set ", server.key_env));
  }

  ~HttpTransport() override {
    try {
      if (!session_.empty()) (void)http_.send(request_for("DELETE", {{}, session_headers_, 2s}));
    } catch (const HttpError&) {  // NOLINT(bugprone-empty-catch): the server ends idle sessions by itself.
    }
  }

  Json send(const Outgoing& outgoing) override {
    const auto deadline = steady_clock::now() + outgoing.timeout;
    const bool wants_reply = outgoing.message.contains("id") && outgoing.message.contains("method");
    HttpRequest request = request_for("POST", outgoing);
    request.headers.emplace_back("Content-Type", "application/json");
    request.body = JsonWriter().value(outgoing.message, JsonPath::envelope()).take();
    for (EventParser events;; events = events.resumed()) {
      const Json reply = exchange(request, outgoing, events);
      if (!reply.is_null() || !wants_reply) return reply;
      // The older protocol lets a server close the stream and have the client come back for the rest.
      if (events.last_id().empty()) throw McpError("the MCP server ended its response without a reply");
      const Duration pause = std::max<Duration>(events.retry().value_or(1s), 10ms);  // Never a busy loop.
      if (steady_clock::now() + pause > deadline || !sleep_unless_stopped(pause, outgoing.stop))
        throw NoReply("the MCP server did not reply in time");
      request = request_for("GET", outgoing);
      request.headers.emplace_back("Last-Event-ID", events.last_id());
      request.timeout = std::chrono::duration_cast<Duration>(deadline - steady_clock::now());
    }
  }

 private:
  HttpRequest request_for(std::string method, const Outgoing& outgoing) {
    HttpRequest request{.method = std::move(method),
                        .url = url_,
                        .headers = outgoing.headers,
                        .timeout = outgoing.timeout,
                        .idle_timeout = outgoing.timeout,
                        .max_response_bytes = max_mcp_message,
                        .stop = outgoing.stop};
    request.headers.emplace_back("Accept", "application/json, text/event-stream");
    if (!key_.empty()) request.headers.emplace_back("Authorization", "Bearer " + key_);
    const std::lock_guard lock(mutex_);
    request.headers.emplace_back("Mcp-Session-Id", session_);
    if (!session_.empty() && !outgoing.headers.empty()) session_headers_ = {outgoing.headers.front()};
    return request;
  }

  /// Null if the response ends without the reply.
  Json exchange(HttpRequest& request, const Outgoing& outgoing, EventParser& events) {
    Json reply;
    std::string body;
    const Json* const id = outgoing.message.if_contains("id");
    const auto receive = [&](const ServerEvent& event) {
      Json message = typed_value(event.data, {});
      if (is_request(message)) {
        send({reply_to_server(message), outgoing.headers, outgoing.timeout, outgoing.stop});
      } else if (id != nullptr && member(message, "id") == *id) {
        reply = std::move(message);
      }
      return reply.is_null();
    };
    request.on_data = [&](const HttpResponse& head, std::string_view piece) {
      keep_session(head);
      return head.header("content-type").starts_with("text/event-stream") ? events.feed(piece, receive)
                                                                          : (body += piece, true);
    };
    try {
      const HttpResponse response = http_.send(request);
      if (!response.ok()) return error_reply(request, response);
    } catch (const HttpError& error) {
      if (error.kind == HttpError::Kind::timeout || error.kind == HttpError::Kind::cancelled)
        throw NoReply(error.what());
      if (error.kind != HttpError::Kind::connection || events.last_id().empty()) throw McpError(error.what());
    }
    if (!body.empty()) receive({"", body});
    return reply;
  }

  void keep_session(const HttpResponse& head) {
    const std::lock_guard lock(mutex_);
    if (session_.empty()) session_ = head.header("mcp-session-id");
  }

  /// A refusal as a JSON-RPC error, which is how the caller tells the eras apart.
  Json error_reply(const HttpRequest& request, const HttpResponse& response) {
    Json body = typed_value(key_.empty() ? response.body : boost::replace_all_copy(response.body, key_, "[key]"), {});
    const Json& error = member(body, "error");
    const std::lock_guard lock(mutex_);
    // The specification says 404 for a session that has ended, and the reference server says 400.
    const bool session_ended = response.status == 404 || (response.status == 400 && member(error, "code") == -32000);
    if (!session_.empty() && session_ended && request.method == "POST") throw Disconnected("the MCP session has ended");
    if (response.status == 401 || response.status == 403)
      throw McpError(concat("the MCP server answered ", response.status, "; check its key_env"));
    if (error.is_object()) return body;
    return JsonObject{
        {"error", JsonObject{{"message", concat("HTTP ", response.status, ": ",
                                                one_line(body.is_string() ? body.get_string().c_str() : "", 200))}}}};
  }

  std::string url_;
  HttpClient http_;
  std::string key_;
  std::mutex mutex_;
  std::string session_;
  Headers session_headers_;  ///< The protocol version, for ending the session.
};

}  // namespace

std::unique_ptr<Transport> http_transport(const McpServer& server, const HttpOptions& options) {
  return std::make_unique<HttpTransport>(server, options);
}

}  // namespace stepgraph::detail
