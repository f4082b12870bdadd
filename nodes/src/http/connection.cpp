#include "connection.hpp"

#include <poll.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <condition_variable>
#include <stepgraph/error.hpp>
#include <thread>

namespace stepgraph::detail {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::steady_clock;
using Kind = HttpError::Kind;

class Trust : public asio::ssl::context {
 public:
  Trust() : asio::ssl::context(tls_client) {}
};

std::shared_ptr<Trust> load_trust(const std::filesystem::path& ca_file) {
  auto trust = std::make_shared<Trust>();
  SSL_CTX_set_min_proto_version(trust->native_handle(), TLS1_2_VERSION);
  trust->set_verify_mode(asio::ssl::verify_peer);
  trust->set_default_verify_paths();
  if (!ca_file.empty() && SSL_CTX_load_verify_file(trust->native_handle(), ca_file.c_str()) != 1) {
    throw HttpError(Kind::bad_request, concat("cannot read certificates from ", ca_file.string()), false);
  }
  return trust;
}

/// Blocking calls that can be timed out and stopped: each starts an asynchronous operation and runs it to its end.
class HttpConnection::Socket {
 public:
  Socket(const Route& route, std::shared_ptr<Trust> trust, Deadline deadline, const std::stop_token& stop)
      : peer_(concat(route.origin.authority(), route.proxy ? " through the proxy " + route.proxy->authority() : "")),
        trust_(std::move(trust)),
        stop_(stop),
        deadline_(deadline) {
    const auto addresses = resolve(route.proxy.value_or(route.origin));
    check(await([&](auto done) { asio::async_connect(tcp_, addresses, done); }), "cannot connect to ");
    tcp_.set_option(tcp::no_delay(true));
    fcntl(tcp_.native_handle(), F_SETFD, FD_CLOEXEC);
    if (route.secure && route.proxy) open_tunnel(route);
    if (route.secure) start_tls(route.origin.host);
  }

  HttpResponse exchange(const Route& route, const HttpRequest& request, Deadline deadline) {
    stop_ = request.stop;
    deadline_ = deadline;
    idle_timeout_ = request.idle_timeout;
    reusable_ = sent_ = false;
    if (stop_.stop_requested()) fail(Kind::cancelled, "stopped before calling ");
    sent_ = true;
    write(head_of(route, request));
    write(request.body);

    std::optional<Parser> parser;
    do {
      read_head(parser.emplace(), request.method == "HEAD");
    } while (parser->get().result_int() / 100 == 1);
    HttpResponse response{static_cast<int>(parser->get().result_int())};
    for (const auto& field : parser->get()) response.headers.emplace_back(field.name_string(), field.value());
    read_body(*parser, request, response);
    return response;
  }

  [[nodiscard]] bool is_reusable() {
    pollfd watched{tcp_.native_handle(), POLLIN, 0};
    return reusable_ && buffer_.size() == 0 && poll(&watched, 1, 0) == 0;
  }

 private:
  using Parser = http::response_parser<http::buffer_body>;

  [[noreturn]] void fail(Kind kind, std::string_view problem, std::string_view cause = {}) const {
    throw HttpError(kind, concat(problem, peer_, cause.empty() ? "" : ": ", cause), sent_);
  }

  void check(const error_code& error, std::string_view problem) const {
    if (stop_.stop_requested()) fail(Kind::cancelled, "stopped while talking to ");
    if (error == asio::error::timed_out) fail(Kind::timeout, "timed out waiting for ");
    if (error) fail(Kind::connection, problem, error.message());
  }

  template <class Start>
  error_code await(const Start& start) {
    std::optional<error_code> outcome;
    start([&outcome](const error_code& error, auto&&...) { outcome = error; });
    io_.restart();
    {
      const std::stop_callback interrupt(stop_, [this] { io_.stop(); });
      io_.run_until(std::min(deadline_, steady_clock::now() + idle_timeout_));
    }
    if (outcome) return *outcome;
    error_code ignored;
    std::ignore = tcp_.close(ignored);
    io_.restart();
    io_.run();
    return asio::error::timed_out;
  }

  /// On a thread of its own, since a lookup cannot be cancelled, only left behind.
  tcp::resolver::results_type resolve(const Endpoint& endpoint) {
    struct Lookup {
      std::mutex mutex;
      std::condition_variable_any ended;
      std::optional<error_code> error;
      tcp::resolver::results_type addresses;
    };
    const auto lookup = std::make_shared<Lookup>();
    std::thread([lookup, endpoint] {
      asio::io_context io;
      error_code error;
      auto addresses = tcp::resolver(io).resolve(endpoint.host, endpoint.port, tcp::resolver::numeric_service, error);
      const std::lock_guard lock(lookup->mutex);
      lookup->addresses = std::move(addresses);
      lookup->error = error;
      lookup->ended.notify_one();
    }).detach();
    std::unique_lock lock(lookup->mutex);
    lookup->ended.wait_until(lock, stop_, deadline_, [&] { return lookup->error.has_value(); });
    check(lookup->error.value_or(asio::error::timed_out), "cannot find ");
    return lookup->addresses;
  }

  void open_tunnel(const Route& route) {
    const std::string authority = route.origin.authority();
    write(concat(
        "CONNECT ", authority, " HTTP/1.1\r\nHost: ", authority, "\r\n",
        route.proxy_authorization.empty() ? "" : concat("Proxy-Authorization: ", route.proxy_authorization, "\r\n"),
        "\r\n"));
    Parser parser;
    read_head(parser, true);
    if (parser.get().result_int() / 100 != 2)
      fail(Kind::bad_request, "cannot reach ", concat("the proxy answered ", parser.get().result_int()));
  }

  void start_tls(const std::string& host) {
    auto& tls = tls_.emplace(tcp_, *trust_);
    SSL* const ssl = tls.native_handle();
    const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1;
    if (!is_address && (SSL_set1_host(ssl, host.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, host.c_str()) != 1)) {
      fail(Kind::bad_request, "cannot use TLS with ");
    }
    const error_code error = await([&](auto done) { tls.async_handshake(asio::ssl::stream_base::client, done); });
    if (const long verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
      fail(Kind::certificate, "cannot trust the certificate of ", X509_verify_cert_error_string(verdict));
    }
    check(error, "TLS failed with ");
  }

  static std::string head_of(const Route& route, const HttpRequest& request) {
    const bool by_proxy = route.proxy && !route.secure;
    std::string head =
        concat(request.method, ' ', by_proxy ? "http://" + route.host_header : "", route.target, " HTTP/1.1\r\n");
    const auto add = [&](std::string_view name, const std::string& value) {
      if (!value.empty()) head += concat(name, ": ", value, "\r\n");
    };
    add("Host", route.host_header);
    add("User-Agent", "stepgraph");
    add("Authorization", route.authorization);
    if (by_proxy) add("Proxy-Authorization", route.proxy_authorization);
    if (!request.body.empty() || request.method == "POST" || request.method == "PUT")
      add("Content-Length", std::to_string(request.body.size()));
    for (const auto& [name, value] : request.headers) add(name, value);
    return head + "\r\n";
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      std::size_t written = 0;
      check(await([&](auto done) {
              const auto count = [&written, done](const error_code& error, std::size_t size) {
                written = size, done(error);
              };
              tls_ ? tls_->async_write_some(asio::buffer(bytes), count)
                   : tcp_.async_write_some(asio::buffer(bytes), count);
            }),
            "cannot write to ");
      bytes.remove_prefix(written);
    }
  }

  /// Gives the parser what has arrived, reading more if it needs that. With `may_wait` false, returns false instead of
  /// waiting.
  bool advance(Parser& parser, bool may_wait = true) {
    error_code error = http::error::need_more;
    if (buffer_.size() > 0) buffer_.consume(parser.put(buffer_.data(), error = {}));
    if (error == http::error::need_more) {
      if (!may_wait) return false;
      std::size_t received = 0;
      error = await([&](auto done) {
        const auto count = [&received, done](const error_code& outcome, std::size_t size) {
          received = size, done(outcome);
        };
        tls_ ? tls_->async_read_some(buffer_.prepare(65536), count)
             : tcp_.async_read_some(buffer_.prepare(65536), count);
      });
      buffer_.commit(received);
      if (error == asio::error::eof && parser.is_header_done()) parser.put_eof(error = {});
    }
    check(error == http::error::need_buffer ? error_code{} : error, "got no whole response from ");
    return true;
  }

  void read_head(Parser& parser, bool has_no_body) {
    parser.header_limit(65536);
    parser.body_limit(UINT64_MAX);
    parser.skip(has_no_body);
    while (!parser.is_header_done()) advance(parser);
  }

  void read_body(Parser& parser, const HttpRequest& request, HttpResponse& response) {
    const bool streams = request.on_data && response.ok();
    std::array<char, 16384> piece{};
    std::size_t total = 0;
    // A reader that has had enough usually stops just short of the end, so what has arrived is still parsed.
    for (bool wanted = true; !parser.is_done();) {
      parser.get().body() = {piece.data(), piece.size(), true};
      if (!advance(parser, wanted)) return;
      const std::string_view data(piece.data(), piece.size() - parser.get().body().size);
      total += data.size();
      if (std::max<std::uint64_t>(total, parser.content_length().value_or(0)) > request.max_response_bytes) {
        fail(Kind::too_large, concat("more than the limit of ", request.max_response_bytes, " bytes came from "));
      }
      if (!streams) response.body += data;
      if (streams && wanted && !data.empty()) wanted = request.on_data(response, data);
    }
    reusable_ = parser.keep_alive();
  }

  std::string peer_;
  std::shared_ptr<Trust> trust_;
  asio::io_context io_{1};
  tcp::socket tcp_{io_};
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  boost::beast::flat_buffer buffer_{std::size_t{1} << 20U};
  std::stop_token stop_;
  Deadline deadline_;
  Duration idle_timeout_ = std::chrono::hours(24);
  bool sent_ = false;
  bool reusable_ = false;
};

HttpConnection::HttpConnection(const Route& route, std::shared_ptr<Trust> trust, Deadline deadline,
                               const std::stop_token& stop)
    : socket_(std::make_unique<Socket>(route, std::move(trust), deadline, stop)) {}
HttpConnection::~HttpConnection() = default;

HttpResponse HttpConnection::exchange(const Route& route, const HttpRequest& request, Deadline deadline) {
  return socket_->exchange(route, request, deadline);
}
bool HttpConnection::is_reusable() const { return socket_->is_reusable(); }

}  // namespace stepgraph::detail
