#include <unistd.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <fstream>
#include <stepgraph/location.hpp>

namespace stepgraph {
namespace {

namespace fs = std::filesystem;
namespace urls = boost::urls;

constexpr std::size_t max_download_bytes = std::size_t{4} << 30U;
constexpr int max_redirects = 5;

std::optional<urls::url> parse(const std::string& text) {
  const auto parsed = urls::parse_uri(text);
  if (!parsed) return std::nullopt;
  urls::url url(*parsed);
  url.normalize();
  return url;
}

bool same_origin(const urls::url& a, const urls::url& b) {
  return a.scheme() == b.scheme() && a.encoded_host_and_port() == b.encoded_host_and_port();
}

/// A file with no name, so that not even a crash leaves it behind.
std::shared_ptr<const fs::path> temporary_file() {
  std::FILE* file = std::tmpfile();
  if (file == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  return {new fs::path(concat("/proc/self/fd/", fileno(file))), [file](const fs::path* path) {
            std::fclose(file);
            delete path;
          }};
}

/// The URL that a redirect leads to. Another server is trusted only if the configuration lists it.
std::string redirected(const Config& config, const std::string& from, const std::string& reference) {
  const std::optional<urls::url> base = parse(from);
  const auto relative = urls::parse_uri_reference(reference);
  urls::url target;
  if (!base || !relative || !urls::resolve(*base, *relative, target))
    throw std::runtime_error("it redirects to something that is no URL");
  std::string text(target.buffer());
  if (!same_origin(*base, target) && find_listed(config, text) == nullptr) {
    throw std::runtime_error(concat("it redirects to ", std::string(target.scheme()), "://",
                                    std::string(target.encoded_host_and_port()),
                                    "; to allow that, list it under `urls`"));
  }
  return text;
}

void download(const Config& config, std::string url, std::ostream& file, const std::stop_token& stop) {
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    HttpRequest request{
        .method = "GET", .url = url, .max_response_bytes = max_download_bytes, .stop = stop, .retries = 2};
    request.on_data = [&](const HttpResponse& /*head*/, std::string_view piece) { return !(file << piece).fail(); };
    if (const ListedUrl* listed = find_listed(config, url); listed != nullptr && !listed->key_env.empty()) {
      const std::optional<std::string> key = config.environment().get(listed->key_env);
      if (!key) throw std::runtime_error("set the variable " + listed->key_env);
      request.headers = {{"Authorization", "Bearer " + *key}};
    }
    const HttpResponse response = config.http().send(request);
    if (response.ok()) return;
    if (response.status / 100 != 3) throw std::runtime_error(concat("the server answered status ", response.status));
    url = redirected(config, url, response.header("Location"));
  }
  throw std::runtime_error("it redirects too often");
}

}  // namespace

bool Location::is_url() const {
  return boost::istarts_with(text_, "http://") || boost::istarts_with(text_, "https://");
}

Location Location::redacted() const {
  if (!is_url()) return *this;
  std::optional<urls::url> url = parse(text_);
  if (!url) return "a malformed URL";
  // A share link has its secret in the path, so of that only a file's name stays.
  const fs::path path = std::string(url->encoded_path());
  const bool names_a_file = path.has_extension() && path.extension().string().size() <= 6;
  return concat(url->scheme(), "://", std::string(url->encoded_host_and_port()), "/...",
                names_a_file ? '/' + path.filename().string() : "");
}

std::string Location::file_name() const {
  const fs::path path = redacted().text();
  return path.has_filename() && path.filename() != "..." ? path.filename().string() : path.string();
}

const ListedUrl* find_listed(const Config& config, const std::string& url) {
  const std::optional<urls::url> wanted = parse(url);
  if (!wanted) return nullptr;
  const std::string path = wanted->path() + '/';
  if (path.find("/../") != std::string::npos || path.find('\\') != std::string::npos) return nullptr;
  const auto covers = [&](const ListedUrl& listed) {
    const std::optional<urls::url> prefix = parse(listed.prefix);
    return prefix && same_origin(*prefix, *wanted) &&
           path.starts_with(prefix->path() + (prefix->path().ends_with('/') ? "" : "/"));
  };
  const auto found = std::ranges::find_if(config.settings().urls, covers);
  return found == config.settings().urls.end() ? nullptr : &*found;
}

std::shared_ptr<const fs::path> fetch(const Config& config, const Location& location, const std::stop_token& stop) {
  std::error_code unreadable;
  if (!location.is_url() && !fs::is_fifo(location.text(), unreadable))
    return std::make_shared<fs::path>(location.text());
  try {
    std::shared_ptr<const fs::path> copy = temporary_file();
    std::ofstream file(*copy, std::ios::binary);
    if (location.is_url()) {
      download(config, location.text(), file, stop);
    } else {
      file << std::ifstream(location.text(), std::ios::binary).rdbuf();
    }
    if (file.flush().bad()) throw std::system_error(errno, std::generic_category(), "cannot keep a copy");
    return copy;
  } catch (const std::runtime_error& error) {
    throw Error(stop.stop_requested() ? Errc::cancelled : Errc::invalid_input,
                concat("cannot read ", location.redacted().text(), ": ", error.what()));
  }
}

}  // namespace stepgraph
