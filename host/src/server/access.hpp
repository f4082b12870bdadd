#pragma once

#include <stepgraph/config.hpp>
#include <stepgraph/database.hpp>

#include "http.hpp"

namespace stepgraph::host {

struct Caller {
  std::string name;
  KeyRole role;
};

/// Who may call. Only digests of the keys are kept.
class Keys {
 public:
  explicit Keys(const Config& config);

  /// If no key is configured, takes the database's own, which it first makes if there is none or `renew` is set.
  /// Returns a key that it has just made, and that nobody can learn later.
  [[nodiscard]] std::string ensure_one(Database& database, bool renew);
  /// Throws `Refusal` unless the request has a key of at least this role, and comes from no other site.
  [[nodiscard]] const Caller& admit(const Exchange& exchange, KeyRole needed) const;

 private:
  void add(const std::string& digest, Caller caller);

  std::map<std::string, Caller> callers_;
  std::string public_url_;
};

/// What callers may name.
struct Bounds {
  const Config& config;
  std::vector<std::filesystem::path> own_files;  ///< Never these, nor files whose names start like theirs.
};

/// A caller's value with each path made absolute. Throws `Refusal` for a path outside the configured folders, and for a
/// URL that is not listed.
[[nodiscard]] Json confined(const Json& value, const Json& schema, const Bounds& bounds);

}  // namespace stepgraph::host
