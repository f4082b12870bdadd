#include "access.hpp"

#include <openssl/evp.h>

#include <boost/algorithm/hex.hpp>
#include <stepgraph/detail/catalog.hpp>
#include <stepgraph/detail/engine.hpp>
#include <stepgraph/location.hpp>

#include "fields.hpp"

namespace stepgraph::host {
namespace {

namespace fs = std::filesystem;

/// Looking up a digest tells nothing, by its timing, about the key.
std::string digest_of(std::string_view key) {
  static const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> sha256(EVP_MD_fetch(nullptr, "SHA256", nullptr), EVP_MD_free);
  std::string digest(32, '\0');
  if (EVP_Digest(key.data(), key.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr, sha256.get(),
                 nullptr) != 1)
    throw std::runtime_error("OpenSSL has no SHA-256");
  return boost::algorithm::hex_lower(digest);
}

bool is_cross_site(const Exchange& exchange, const std::string& public_url) {
  const std::string_view origin = exchange.header("Origin");
  if (const std::string_view site = exchange.header("Sec-Fetch-Site"); site == "cross-site" || site == "same-site")
    return true;
  if (origin.empty() || exchange.header("Sec-Fetch-Site") == "same-origin") return false;
  return !origin.ends_with(concat("://", exchange.header("Host"))) &&
         !(public_url + '/').starts_with(concat(origin, '/'));
}

/// Hidden files hold keys.
bool is_open_to_callers(const fs::path& real, const fs::path& folder) {
  std::error_code unreadable;
  const fs::path inside = real.lexically_relative(fs::weakly_canonical(folder, unreadable));
  if (inside == ".") return true;
  return !inside.empty() &&
         std::ranges::none_of(inside, [](const fs::path& part) { return part.native().starts_with('.'); });
}

std::string confined_path(const std::string& text, const Bounds& bounds) {
  const std::vector<fs::path>& folders = bounds.config.settings().serve.folders;
  std::error_code unreadable;
  // Normalised first, since what follows a part that does not exist is not searched for links.
  const fs::path real =
      folders.empty() ? "" : fs::weakly_canonical((folders.front() / text).lexically_normal(), unreadable);
  const bool is_inside =
      std::ranges::any_of(folders, [&](const fs::path& folder) { return is_open_to_callers(real, folder); });
  std::error_code absent;
  if (unreadable || !is_inside || text.find('\0') != std::string::npos || fs::is_symlink(real, absent))
    throw Refusal(403, concat(quote(text), " is not in a folder that the configuration lists under `serve.folders`"));
  if (std::ranges::any_of(bounds.own_files,
                          [&](const fs::path& own) { return real.native().starts_with(own.native()); }))
    throw Refusal(403, concat(quote(text), " is one of the server's own files"));
  return real.string();
}

}  // namespace

Keys::Keys(const Config& config) : public_url_(config.settings().serve.public_url) {
  if (const auto key = config.environment().get("STEPGRAPH_API_KEY")) add(digest_of(*key), {"admin", KeyRole::admin});
  for (const NamedKey& named : config.settings().serve.keys) {
    const auto key = config.environment().get(named.key_env);
    if (!key || named.name.empty())
      invalid(concat("the key of ", quote(named.name), " needs a name, and the variable ", quote(named.key_env)));
    add(digest_of(*key), {named.name, named.role});
  }
}

std::string Keys::ensure_one(Database& database, bool renew) {
  if (!callers_.empty()) return {};

  const std::string fresh = concat("sg-", detail::random_id(), detail::random_id());
  std::string digest;
  database.write([&](detail::Catalog& catalog) {
    const std::optional<detail::Entry> known = catalog.entry("key", "admin");
    digest = known && !renew ? known->body : digest_of(fresh);
    catalog.put(
        {.kind = "key", .id = "admin", .created_at = system_time(), .updated_at = system_time(), .body = digest});
  });
  add(digest, {"admin", KeyRole::admin});
  return digest == digest_of(fresh) ? fresh : "";
}

void Keys::add(const std::string& digest, Caller caller) {
  const auto [known, is_new] = callers_.emplace(digest, caller);
  if (!is_new) invalid(concat(quote(known->second.name), " and ", quote(caller.name), " have the same key"));
}

const Caller& Keys::admit(const Exchange& exchange, KeyRole needed) const {
  if (is_cross_site(exchange, public_url_)) throw Refusal(403, "requests from other sites are refused");
  constexpr std::string_view bearer = "Bearer ";
  std::string_view key = exchange.header("x-api-key");
  if (const std::string_view given = exchange.header("Authorization"); key.empty() && given.starts_with(bearer))
    key = given.substr(bearer.size());
  const auto found = callers_.find(digest_of(key));
  if (found == callers_.end())
    throw Refusal(401, key.empty() ? "send a key in the header x-api-key" : "the key is wrong");
  if (found->second.role < needed)
    throw Refusal(403, concat("this needs the role ", name_of(needed), ", and ", quote(found->second.name), " is a ",
                              name_of(found->second.role)));
  return found->second;
}

Json confined(const Json& value, const Json& schema, const Bounds& bounds) {
  return map_strings(value, schema, [&](const std::string& text, const Json& plain) {
    if (!names_a_file(plain)) return Json(text);
    if (member(plain, "format") == "path" || !Location(text).is_url()) return Json(confined_path(text, bounds));
    if (find_listed(bounds.config, text) == nullptr)
      throw Refusal(403, concat(Location(text).redacted().text(),
                                " is not under a prefix that the configuration lists in `urls`"));
    return Json(text);
  });
}

}  // namespace stepgraph::host
