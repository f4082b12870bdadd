#include "mock_server.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <csignal>

namespace testing {
namespace {

std::shared_ptr<SSL_CTX> self_signed(const std::string& name, const std::filesystem::path& file) {
  const std::shared_ptr<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::shared_ptr<X509> certificate(X509_new(), X509_free);
  X509* x = certificate.get();
  X509_set_version(x, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(x), -60);
  X509_gmtime_adj(X509_getm_notAfter(x), 3600);
  X509_set_pubkey(x, key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(x), "O", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("test"), -1, -1, 0);
  X509_set_issuer_name(x, X509_get_subject_name(x));
  const std::string alternative = (std::isdigit(name.front()) != 0 ? "IP:" : "DNS:") + name;
  const std::shared_ptr<X509_EXTENSION> names(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative.c_str()), X509_EXTENSION_free);
  X509_add_ext(x, names.get(), -1);
  X509_sign(x, key.get(), EVP_sha256());
  PEM_write_bio_X509(std::shared_ptr<BIO>(BIO_new_file(file.c_str(), "w"), BIO_free).get(), x);

  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_use_certificate(context.get(), x);
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  return context;
}

/// Takes one request from the front of what has been received, reading more as it needs.
std::optional<Exchange> read_request(std::string& received, const std::function<bool()>& read_more) {
  while (!contains(received, "\r\n\r\n")) {
    if (!read_more()) return std::nullopt;
  }
  const std::size_t body = received.find("\r\n\r\n") + 4;
  Exchange exchange;
  std::istringstream head(received.substr(0, body));
  std::string line;
  std::getline(head >> exchange.method >> exchange.target, line);
  while (std::getline(head, line) && line != "\r") {
    exchange.request.headers.emplace_back(line.substr(0, line.find(':')),
                                          line.substr(line.find(':') + 2, line.size() - line.find(':') - 3));
  }
  const std::size_t size = std::stoul("0" + exchange.request.header("content-length"));
  while (received.size() < body + size) {
    if (!read_more()) return std::nullopt;
  }
  exchange.request.body = received.substr(body, size);
  received.erase(0, body + size);
  return exchange;
}

}  // namespace

void Exchange::reply(int status, std::string_view body, const sg::Headers& headers) const {
  std::string head = sg::concat("HTTP/1.1 ", status, " Scripted\r\nContent-Length: ", body.size(), "\r\n");
  for (const auto& [name, value] : headers) head += sg::concat(name, ": ", value, "\r\n");
  write(sg::concat(head, "\r\n", body));
}

void Exchange::stream(const Strings& pieces, bool ends) const {
  write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
  for (const std::string& piece : pieces)
    write((std::ostringstream() << std::hex << piece.size() << "\r\n" << piece << "\r\n").str());
  if (ends) write("0\r\n\r\n");
}

MockServer::MockServer(Handler handler, const std::string& certified_name, bool tunnels)
    : handler_(std::move(handler)), tunnels_(tunnels), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (!certified_name.empty()) tls_ = self_signed(certified_name, certificate());
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  REQUIRE((bind(listener_, any, size) == 0 && listen(listener_, 64) == 0 && getsockname(listener_, any, &size) == 0));
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      ++connections_;
      clients_.emplace_back(client, std::thread([this, client] { serve(client); }));
    }
  });
}

MockServer::~MockServer() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  for (auto& [socket, thread] : clients_) {
    shutdown(socket, SHUT_RDWR);
    thread.join();
    close(socket);
  }
}

std::vector<Exchange> MockServer::seen() const {
  const std::lock_guard lock(mutex_);
  return seen_;
}

void MockServer::serve(int socket) {
  // Only in this thread, so that a client that raised the signal would still fail its test.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  const int yes = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);

  std::shared_ptr<SSL> tls;
  const auto start_tls = [&] {
    tls.reset(SSL_new(tls_.get()), SSL_free);
    SSL_set_fd(tls.get(), socket);
    SSL_accept(tls.get());
  };
  if (tls_ && !tunnels_) start_tls();
  std::string received;
  const auto read_more = [&] {
    std::array<char, 16384> buffer{};
    const ssize_t size =
        tls ? SSL_read(tls.get(), buffer.data(), buffer.size()) : read(socket, buffer.data(), buffer.size());
    return size > 0 && (received.append(buffer.data(), size), true);
  };
  while (std::optional<Exchange> exchange = read_request(received, read_more)) {
    std::unique_lock lock(mutex_);
    exchange->number = static_cast<int>(seen_.size());
    seen_.push_back(*exchange);
    lock.unlock();
    exchange->write = [&](std::string_view bytes) {
      std::ignore =
          tls ? SSL_write(tls.get(), bytes.data(), bytes.size()) : ::write(socket, bytes.data(), bytes.size());
    };
    exchange->stall = [&] {
      while (read_more()) continue;
    };
    handler_(*exchange);
    if (exchange->hang_up) break;
    if (exchange->start_tls) start_tls();
  }
  shutdown(socket, SHUT_RDWR);
}

}  // namespace testing
