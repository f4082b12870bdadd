#include "http.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/parse.hpp>
#include <stepgraph/error.hpp>
#include <stepgraph/json.hpp>
#include <thread>

namespace stepgraph::host {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;
using std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto header_time = 10s;
constexpr auto body_time = 30s;
constexpr auto idle_time = 75s;
constexpr auto stalled_write_time = 30s;
constexpr std::uint32_t max_header_bytes = 16384;

/// A blocking socket with deadlines, as Beast's synchronous stream.
class Socket {
 public:
  Socket(int descriptor, const std::atomic<bool>& closing) : descriptor_(descriptor), closing_(closing) {
    const timeval look_up_every{0, 500'000};
    const int on = 1;
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &look_up_every, sizeof look_up_every);
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &look_up_every, sizeof look_up_every);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  void expect_within(steady_clock::duration time) { deadline_ = steady_clock::now() + time; }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& error) {
    const boost::asio::mutable_buffer buffer = *boost::asio::buffer_sequence_begin(buffers);
    while (steady_clock::now() < deadline_) {
      const ssize_t count = recv(descriptor_, buffer.data(), buffer.size(), 0);
      if (count > 0) return error = {}, static_cast<std::size_t>(count);
      if (count == 0 || (errno != EAGAIN && errno != EINTR) || closing_) return error = boost::asio::error::eof, 0;
    }
    return error = boost::asio::error::timed_out, 0;
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& error) {
    std::array<iovec, 32> pieces{};
    msghdr message{};
    message.msg_iov = pieces.data();
    for (const boost::asio::const_buffer buffer : boost::beast::buffers_range_ref(buffers)) {
      if (message.msg_iovlen < pieces.size())
        pieces.at(message.msg_iovlen++) = {const_cast<void*>(buffer.data()), buffer.size()};
    }
    for (const auto began = steady_clock::now();;) {
      const ssize_t count = sendmsg(descriptor_, &message, MSG_NOSIGNAL);
      if (count >= 0) return error = {}, static_cast<std::size_t>(count);
      const bool may_pass =
          (errno == EAGAIN || errno == EINTR) && steady_clock::now() - began < (closing_ ? 2s : stalled_write_time);
      if (!may_pass) return error = boost::asio::error::broken_pipe, 0;
    }
  }

  // Beast asks for these too, but nothing here calls the forms that throw.
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers);

  [[nodiscard]] bool is_open() const {
    pollfd watch{descriptor_, POLLRDHUP, 0};
    return poll(&watch, 1, 0) == 0;
  }

  /// Closing with a request unread would reset the connection, and the client might never see its answer.
  void linger() {
    shutdown(descriptor_, SHUT_WR);
    expect_within(2s);
    std::array<char, 16384> unread{};
    for (error_code error; !error;) read_some(boost::asio::buffer(unread), error);
  }

 private:
  int descriptor_;
  const std::atomic<bool>& closing_;
  steady_clock::time_point deadline_;
};

class SocketExchange final : public Exchange {
 public:
  SocketExchange(Socket& socket, boost::beast::flat_buffer& buffer, std::size_t max_body,
                 const std::atomic<bool>& closing)
      : socket_(socket), buffer_(buffer), max_body_(max_body), closing_(closing) {}

  /// Throws `Refusal`.
  void read_head() {
    parser_.header_limit(max_header_bytes);
    parser_.body_limit(max_body_);
    socket_.expect_within(header_time);
    http::read_header(socket_, buffer_, parser_, failure_);
    refuse_failure();
    method = std::string(parser_.get().method_string());
    const auto target = boost::urls::parse_origin_form(parser_.get().target());
    if (!target) throw Refusal(400, "the request's path is malformed");
    for (const auto& segment : target->segments()) path.push_back(segment);
    for (const auto& parameter : target->params()) query.emplace_back(parameter.key, parameter.value);
  }

  [[nodiscard]] std::string_view header(std::string_view name) const override {
    const auto value = parser_.get()[{name.data(), name.size()}];
    return {value.data(), value.size()};
  }

  const std::string& body() override {
    if (!parser_.is_done()) {
      if (boost::beast::iequals(parser_.get()[http::field::expect], "100-continue"))
        http::write(socket_, http::response<http::empty_body>(http::status::continue_, 11), failure_);
      socket_.expect_within(body_time);
      constexpr std::size_t largest_read = 65536;
      buffer_.reserve(std::min<std::size_t>(parser_.content_length().value_or(largest_read), largest_read));
      http::read(socket_, buffer_, parser_, failure_);
      refuse_failure();
    }
    return parser_.get().body();
  }

  void reply(int status, std::string body, std::string_view type) override {
    http::response<http::string_body> response(std::piecewise_construct, std::make_tuple(std::move(body)));
    fill_head(response, status, type);
    response.prepare_payload();
    if (method == "HEAD") response.body().clear();
    http::write(socket_, response, write_failure_);
  }

  void open_stream(std::string_view type) override {
    http::response<http::empty_body> response;
    fill_head(response, 200, type);
    is_chunked_ = parser_.get().version() >= 11;
    response.chunked(is_chunked_);
    response.keep_alive(keeps_alive_ &= is_chunked_);
    http::response_serializer<http::empty_body> serializer(response);
    http::write_header(socket_, serializer, write_failure_);
  }

  bool send(std::string_view piece) override {
    if (write_failure_ || piece.empty()) return !write_failure_;
    const auto bytes = boost::asio::buffer(piece);
    is_chunked_ ? boost::asio::write(socket_, http::make_chunk(bytes), write_failure_)
                : boost::asio::write(socket_, bytes, write_failure_);
    return !write_failure_;
  }

  [[nodiscard]] bool is_client_there() const override { return !write_failure_ && socket_.is_open(); }
  [[nodiscard]] int status() const override { return status_; }

  /// Returns whether the connection can take another request.
  bool finish() {
    if (is_chunked_ && !write_failure_) boost::asio::write(socket_, http::make_chunk_last(), write_failure_);
    if (!parser_.is_done() && !write_failure_) socket_.linger();
    return keeps_alive_ && !write_failure_;
  }

 private:
  void refuse_failure() const {
    if (failure_ == http::error::body_limit)
      throw Refusal(413, concat("the body is over the limit of ", max_body_, " bytes"));
    if (failure_ == http::error::header_limit)
      throw Refusal(431, concat("the headers are over the limit of ", max_header_bytes, " bytes"));
    if (failure_ == boost::asio::error::timed_out) throw Refusal(408, "the request took too long to arrive");
    if (failure_) throw Refusal(400, "the request is not valid HTTP: " + failure_.message());
  }

  template <class Response>
  void fill_head(Response& response, int status, std::string_view type) {
    status_ = status;
    keeps_alive_ = !failure_ && parser_.is_done() && parser_.keep_alive() && !closing_;
    response.result(static_cast<unsigned>(status));
    response.keep_alive(keeps_alive_);
    if (status != 204) response.set(http::field::content_type, {type.data(), type.size()});
    response.set(http::field::cache_control, type == "text/event-stream" ? "no-cache" : "no-store");
    response.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : reply_headers) response.set(name, value);
  }

  Socket& socket_;
  boost::beast::flat_buffer& buffer_;
  std::size_t max_body_;
  const std::atomic<bool>& closing_;
  http::request_parser<http::string_body> parser_;
  error_code failure_;
  error_code write_failure_;
  int status_ = 0;
  bool keeps_alive_ = false;
  bool is_chunked_ = false;
};

void converse(int descriptor, std::size_t max_body, const std::atomic<bool>& closing,
              const std::function<void(Exchange&)>& handler) {
  constexpr std::size_t usual_request_bytes = 2048;
  Socket socket(descriptor, closing);
  boost::beast::flat_buffer buffer;
  for (bool is_first = true;; is_first = false) {
    error_code gone;
    socket.expect_within(is_first ? header_time : idle_time);
    if (buffer.size() == 0) buffer.commit(socket.read_some(buffer.prepare(usual_request_bytes), gone));
    if (gone) return;
    SocketExchange exchange(socket, buffer, max_body, closing);
    try {
      exchange.read_head();
      handler(exchange);
    } catch (const Refusal& refusal) {
      exchange.reply(refusal.status, error_body(refusal.what()), "application/json");
    }
    if (!exchange.finish()) return;
  }
}

int listen_on(const std::string& host, int port) {
  const auto fail = [&](const std::string& cause) {
    throw Error(Errc::invalid_input, concat("cannot listen on ", host, " port ", port, ": ", cause));
  };
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); code != 0)
    fail(gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  const int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (bind(listener, found->ai_addr, found->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0) {
    const std::string cause = std::generic_category().message(errno);
    close(listener);
    fail(cause);
  }
  return listener;
}

}  // namespace

std::string error_body(std::string_view message) { return dump_json(JsonObject{{"message", valid_utf8(message)}}); }

HttpServer::HttpServer(const std::string& host, int port, HttpLimits limits, std::function<void(Exchange&)> handler)
    : limits_(limits), handler_(std::move(handler)), listener_(listen_on(host, port)) {
  sockaddr_in6 bound{};  // The port lies at the same place for IPv4.
  socklen_t size = sizeof bound;
  getsockname(listener_, reinterpret_cast<sockaddr*>(&bound), &size);
  port_ = ntohs(bound.sin6_port);

  // Connections must leave descriptors for the database and for nodes.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 4 * limits_.connections));
  setrlimit(RLIMIT_NOFILE, &files);
  limits_.connections = std::min<std::size_t>(limits_.connections, files.rlim_cur * 3 / 4);
}

HttpServer::~HttpServer() {
  if (!closing_.exchange(true)) close(listener_);
  std::unique_lock lock(mutex_);
  connection_ended_.wait(lock, [this] { return connections_ == 0; });
}

std::size_t HttpServer::connections() const {
  const std::lock_guard lock(mutex_);
  return connections_;
}

void HttpServer::admit(int socket) {
  const auto serve = [this, socket] {
    try {
      converse(socket, limits_.body_bytes, closing_, handler_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it costs only this connection.
    }
    const std::lock_guard lock(mutex_);
    --connections_;
    connection_ended_.notify_all();
  };
  try {
    const std::lock_guard lock(mutex_);
    if (connections_ >= limits_.connections) throw std::system_error(EAGAIN, std::generic_category());
    std::thread(serve).detach();
    ++connections_;
  } catch (const std::system_error&) {
    const std::string body = error_body("the server has too many connections; try again");
    const std::string reply = concat(
        "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\nContent-Length: ", body.size(),
        "\r\n\r\n", body);
    std::array<char, 4096> unread{};
    recv(socket, unread.data(), unread.size(), MSG_DONTWAIT);
    ::send(socket, reply.data(), reply.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    close(socket);
  }
}

void HttpServer::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (const int socket = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC); socket >= 0) {
      admit(socket);
    } else {
      pollfd watch{errno == EAGAIN ? listener_ : -1, POLLIN, 0};
      poll(&watch, 1, 50);
    }
  }
  closing_ = true;
  close(listener_);
}

}  // namespace stepgraph::host
