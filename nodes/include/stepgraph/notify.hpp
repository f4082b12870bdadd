#pragma once

#include <stepgraph/command.hpp>
#include <stepgraph/config.hpp>

namespace stepgraph {

struct Notice {
  std::string title{};
  std::string text{};  ///< Plain text. Each channel escapes it.
  std::string html{};  ///< Optional: the same as a whole page, which mail carries beside the text.
};
BOOST_DESCRIBE_STRUCT(Notice, (), (title, text, html))

/// A notice for one of the configuration's notifiers.
struct Delivery {
  std::string notifier{};
  Notice notice{};
};
BOOST_DESCRIBE_STRUCT(Delivery, (), (notifier, notice))

/// Sends each of the notice's messages through `Context::once`. A refusal fails the node, and a resume sends what is
/// left. A message that may or may not have arrived is in doubt.
void notify(const Config& config, const Delivery& delivery, Context& context);
/// From outside a graph. Throws `NotDone` if the message in hand certainly did not arrive.
void notify(const Config& config, const Delivery& delivery, std::string_view key, const std::stop_token& stop = {});

/// Throws `Errc::invalid_input` unless the notifier exists and has its URL or password.
void check_notifier(const Config& config, const std::string& name);

/// A node that takes a `Delivery` by `Send`. With a task for each notifier, one that is down holds back no other.
[[nodiscard]] inline auto notifier_node(Config config) {
  return
      [config = std::move(config)](const Delivery& delivery, Context& context) { notify(config, delivery, context); };
}

}  // namespace stepgraph
