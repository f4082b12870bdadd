#pragma once

#include <stepgraph/notify.hpp>

namespace stepgraph::detail {

/// One message on its way. Each sender throws `NotDone` if it certainly did not arrive, and never quotes a secret.
struct Sending {
  const Config& config;
  const NotifierSettings& notifier;
  std::string_view key;
  std::stop_token stop;
};

/// The value of the variable, which must be set.
[[nodiscard]] std::string secret_from(const Config& config, const std::string& variable);

// webhooks.cpp
/// The request bodies that carry the notice, each within its service's limits.
[[nodiscard]] std::vector<Json> webhook_messages(Channel channel, const Notice& notice);
void post_message(const Sending& sending, const Json& message);

// mail.cpp
void send_mail(const Sending& sending, const Notice& notice);

/// `text` in pieces of at most `max_bytes`, cut after a line where there is one, and never inside a character.
[[nodiscard]] std::vector<std::string_view> split_text(std::string_view text, std::size_t max_bytes);

}  // namespace stepgraph::detail
