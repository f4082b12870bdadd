#include "route.hpp"

#include <arpa/inet.h>
#include <openssl/evp.h>

#include <boost/algorithm/string.hpp>
#include <boost/url.hpp>
#include <stepgraph/error.hpp>

namespace stepgraph::detail {
namespace {

namespace urls = boost::urls;

urls::url parse_url(const std::string& text, std::string_view what) {
  const auto parsed = urls::parse_uri(text);
  const bool is_http =
      parsed && (parsed->scheme_id() == urls::scheme::http || parsed->scheme_id() == urls::scheme::https);
  if (!is_http || parsed->encoded_host().empty())
    throw HttpError(HttpError::Kind::bad_request, concat(what, " is not a valid http or https URL"), false);
  return *parsed;
}

Endpoint endpoint_of(const urls::url& url) {
  const std::string port(url.port());
  return {boost::to_lower_copy(url.host_address()), !port.empty()                            ? port
                                                    : url.scheme_id() == urls::scheme::https ? "443"
                                                                                             : "80"};
}

std::string basic_authorization(const urls::url& url) {
  return url.has_userinfo() ? "Basic " + base64(url.user() + ':' + url.password()) : "";
}

std::string either_case(const Environment& environment, const std::string& name) {
  return environment.get(name).value_or(environment.get(boost::to_upper_copy(name)).value_or(""));
}

/// Whether `host` is an IPv4 address in `range`, such as 10.0.0.0/8.
bool in_range(const std::string& host, const std::string& range) {
  const std::size_t slash = range.find('/');
  in_addr address{};
  in_addr base{};
  if (slash == std::string::npos || inet_pton(AF_INET, host.c_str(), &address) != 1 ||
      inet_pton(AF_INET, range.substr(0, slash).c_str(), &base) != 1)
    return false;
  const auto bits = std::min(std::strtoul(range.c_str() + slash + 1, nullptr, 10), 32UL);
  return std::uint64_t{ntohl(address.s_addr ^ base.s_addr)} >> (32 - bits) == 0;
}

bool bypasses_proxy(const Endpoint& origin, const Environment& environment) {
  std::vector<std::string> entries;
  boost::split(entries, "localhost,::1,127.0.0.0/8," + either_case(environment, "no_proxy"),
               [](char c) { return c == ',' || c == ' '; });
  return std::ranges::any_of(entries, [&](std::string entry) {
    if (entry == "*") return true;
    boost::to_lower(entry);
    entry.erase(0, entry.find_first_not_of("*."));
    const auto names = [&](const std::string& host) { return host == entry || host.ends_with('.' + entry); };
    return !entry.empty() && (names(origin.host) || names(origin.authority()) || in_range(origin.host, entry));
  });
}

}  // namespace

std::string Endpoint::authority() const {
  return host.find(':') == std::string::npos ? concat(host, ':', port) : concat('[', host, "]:", port);
}

Route find_route(const std::string& url, const Environment& environment) {
  const urls::url parsed = parse_url(url, "the address");
  Route route{.secure = parsed.scheme_id() == urls::scheme::https,
              .origin = endpoint_of(parsed),
              .host_header = std::string(parsed.encoded_host_and_port()),
              .target = concat(parsed.encoded_path().empty() ? "/" : "", std::string(parsed.encoded_target())),
              .authorization = basic_authorization(parsed),
              .proxy = {},
              .proxy_authorization = {}};
  std::string proxy = either_case(environment, route.secure ? "https_proxy" : "http_proxy");
  if (proxy.empty()) proxy = either_case(environment, "all_proxy");
  if (proxy.empty() || bypasses_proxy(route.origin, environment)) return route;

  const urls::url through =
      parse_url(proxy.find("://") == std::string::npos ? "http://" + proxy : proxy, "the proxy variable");
  if (through.scheme_id() != urls::scheme::http)
    throw HttpError(HttpError::Kind::bad_request, "the proxy variable must be an http:// URL", false);
  route.proxy = endpoint_of(through);
  route.proxy_authorization = basic_authorization(through);
  return route;
}

bool is_loopback_url(const std::string& url) {
  const auto parsed = urls::parse_uri(url);
  return parsed && bypasses_proxy(endpoint_of(*parsed), Environment(std::map<std::string, std::string>{}));
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  const int size =
      EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                      reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  text.resize(static_cast<std::size_t>(size));
  return text;
}

std::string url_segment(std::string_view text) { return urls::encode(text, urls::unreserved_chars); }

}  // namespace stepgraph::detail
