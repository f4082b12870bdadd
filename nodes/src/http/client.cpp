#include <boost/algorithm/string/predicate.hpp>
#include <ctime>
#include <mutex>
#include <random>
#include <stepgraph/error.hpp>

#include <stepgraph/detail/log.hpp>
#include "connection.hpp"

namespace stepgraph {
namespace {

using namespace detail;
using namespace std::chrono_literals;
using std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

void check_headers(const HttpRequest& request) {
  const auto is_token = [](std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    });
  };
  if (!is_token(request.method)) throw HttpError(HttpError::Kind::bad_request, "the HTTP method is not a word", false);
  for (const auto& [name, value] : request.headers) {
    if (is_token(name) && std::ranges::none_of(value, [](unsigned char c) { return c < ' ' && c != '\t'; })) continue;
    throw HttpError(HttpError::Kind::bad_request,
                    concat("the header ", is_token(name) ? name : "name",
                           " holds a line break or another character that it may not"),
                    false);
  }
}

bool should_retry(const HttpRequest& request, const HttpResponse& response) {
  if (response.ok() || (request.is_final && request.is_final(response))) return false;
  const std::string advice = response.header("x-should-retry");
  if (advice == "true" || advice == "false") return advice == "true";
  return response.status == 408 || response.status == 409 || response.status == 429 || response.status >= 500;
}

std::optional<Seconds> advised_delay(const HttpResponse& response) {
  const auto number = [&](std::string_view header) -> std::optional<double> {
    const std::string text = response.header(header);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    return !text.empty() && *end == '\0' ? std::optional(value) : std::nullopt;
  };
  if (const auto milliseconds = number("retry-after-ms")) return Seconds(*milliseconds / 1000);
  if (const auto seconds = number("retry-after")) return Seconds(*seconds);
  std::tm date{};
  if (strptime(response.header("retry-after").c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr)
    return std::nullopt;
  return Seconds(std::difftime(timegm(&date), std::time(nullptr)));
}

/// As OpenAI's SDK has it: the server's delay if that is up to a minute, and otherwise a doubling one with jitter.
Duration retry_delay(const HttpResponse& response, int retries_made) {
  std::optional<Seconds> delay = advised_delay(response);
  if (!delay || !(delay->count() >= 0 && delay->count() <= 60)) {
    std::random_device entropy;
    delay =
        Seconds(std::min(0.5 * std::pow(2, retries_made), 8.0) * std::uniform_real_distribution(0.75, 1.0)(entropy));
  }
  return std::chrono::duration_cast<Duration>(*delay);
}

}  // namespace

std::string HttpResponse::header(std::string_view name) const {
  const auto found =
      std::ranges::find_if(headers, [&](const auto& field) { return boost::iequals(field.first, name); });
  return found == headers.end() ? "" : found->second;
}

class HttpClient::Pool {
 public:
  explicit Pool(HttpOptions given) : options(std::move(given)) {
    if (!options.sleep) options.sleep = sleep_unless_stopped;
  }

  HttpResponse attempt(const Route& route, const HttpRequest& request) {
    const auto now = steady_clock::now();
    const auto deadline = now + std::min<Duration>(request.timeout, 24h * 365);
    const std::string origin = concat(route.secure ? "https://" : "http://", route.origin.authority());
    std::unique_ptr<HttpConnection> connection = take_idle(origin);
    if (!connection) {
      connection = std::make_unique<HttpConnection>(route, route.secure ? trust() : nullptr,
                                                    std::min(deadline, now + options.connect_timeout), request.stop);
    }
    HttpResponse response = connection->exchange(route, request, deadline);
    const std::lock_guard lock(mutex_);
    if (idle_.size() < max_idle && connection->is_reusable())
      idle_.push_back({origin, steady_clock::now(), std::move(connection)});
    return response;
  }

  HttpOptions options;

 private:
  static constexpr std::size_t max_idle = 64;
  /// Under the five seconds after which many servers close, so that a request rarely meets a closing connection.
  static constexpr auto idle_lifetime = 4s;

  struct Idle {
    std::string origin;
    steady_clock::time_point since;
    std::unique_ptr<HttpConnection> connection;
  };

  std::unique_ptr<HttpConnection> take_idle(const std::string& origin) {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [&](const Idle& idle) { return steady_clock::now() - idle.since > idle_lifetime; });
    for (auto idle = idle_.end(); idle != idle_.begin();) {
      if ((--idle)->origin != origin) continue;
      std::unique_ptr<HttpConnection> connection = std::move(idle->connection);
      idle = idle_.erase(idle);
      if (connection->is_reusable()) return connection;
    }
    return nullptr;
  }

  /// Loaded at the first https request, since that takes tens of milliseconds.
  std::shared_ptr<Trust> trust() {
    const std::lock_guard lock(mutex_);
    if (!trust_) trust_ = load_trust(options.ca_file);
    return trust_;
  }

  std::mutex mutex_;
  std::vector<Idle> idle_;
  std::shared_ptr<Trust> trust_;
};

HttpClient::HttpClient(HttpOptions options) : pool_(std::make_shared<Pool>(std::move(options))) {}

bool HttpClient::sleep(Duration duration, const std::stop_token& stop) const {
  return pool_->options.sleep(duration, stop);
}

HttpResponse HttpClient::send(const HttpRequest& request) const {
  check_headers(request);
  const Route route = find_route(request.url, pool_->options.environment);
  bool streamed = false;
  bool sent = false;
  HttpRequest watched = request;
  if (request.on_data)
    watched.on_data = [&](const HttpResponse& head, std::string_view piece) {
      return streamed = true, request.on_data(head, piece);
    };

  for (int retries_made = 0;; ++retries_made) {
    HttpResponse response;
    std::string cause;
    try {
      response = pool_->attempt(route, watched);
      if (retries_made >= request.retries || !should_retry(request, response)) return response;
      cause = concat(route.origin.authority(), " answered ", response.status);
    } catch (HttpError& error) {
      error.sent = sent = sent || error.sent;
      const bool may_pass = error.kind == HttpError::Kind::connection || error.kind == HttpError::Kind::timeout;
      if (!may_pass || streamed || retries_made >= request.retries) throw;
      cause = error.what();
    }
    const Duration delay = retry_delay(response, retries_made);
    log(LogLevel::warning, concat(cause, "; trying again in ", delay / 1ms, " ms"));
    if (!sleep(delay, request.stop))
      throw HttpError(HttpError::Kind::cancelled, "stopped before trying again: " + cause, sent);
  }
}

}  // namespace stepgraph
