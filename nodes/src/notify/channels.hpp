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

}  // namespace stepgraph::detail
