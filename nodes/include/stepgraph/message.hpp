#pragma once

#include <stepgraph/reducers.hpp>

namespace stepgraph {

/// A `system` message joins the prompt's own `system`, wherever it stands.
enum class Role { user, assistant, tool, system };
BOOST_DESCRIBE_ENUM(Role, user, assistant, tool, system)

struct ToolCall {
  std::string id{};
  std::string name{};
  std::string arguments{};  ///< As the model wrote them, which may not be valid JSON.
  bool operator==(const ToolCall&) const = default;
};
BOOST_DESCRIBE_STRUCT(ToolCall, (), (id, name, arguments))

/// An assistant turn as its provider sent it, with any reasoning and signatures, to be sent back unchanged.
struct ProviderTurn {
  std::string provider{};
  Json content{};
  std::uint32_t prefix = 0;  ///< A checksum of what came before it, to which thinking blocks are bound.
  bool operator==(const ProviderTurn&) const = default;
};
BOOST_DESCRIBE_STRUCT(ProviderTurn, (), (provider, content, prefix))

struct Message {
  Role role = Role::user;
  std::string text{};
  std::vector<std::string> images{};  ///< `https:` or `data:` URLs, on a user's message or a tool's result.
  std::vector<ToolCall> tool_calls{};
  std::string tool_call_id{};  ///< The call that a tool's result answers.
  bool is_error = false;
  /// Ignored once `text` or `tool_calls` has been edited so that they disagree.
  std::optional<ProviderTurn> payload{};
  /// Given when it joins `Messages`, if it has none. There, a write with a known id replaces that message, or with
  /// `remove` deletes it.
  std::string id{};
  bool remove = false;
  bool operator==(const Message&) const = default;
};
BOOST_DESCRIBE_STRUCT(Message, (), (role, text, images, tool_calls, tool_call_id, is_error, payload, id, remove))

/// LangGraph's `add_messages`.
using Messages = Keyed<Message>;

[[nodiscard]] inline Message user(std::string text, std::vector<std::string> images = {}) {
  return {.text = std::move(text), .images = std::move(images)};
}
[[nodiscard]] inline Message assistant(std::string text, std::vector<ToolCall> calls = {}) {
  return {.role = Role::assistant, .text = std::move(text), .tool_calls = std::move(calls)};
}
[[nodiscard]] inline Message tool_result(std::string call_id, std::string text, bool is_error = false) {
  return {.role = Role::tool, .text = std::move(text), .tool_call_id = std::move(call_id), .is_error = is_error};
}

/// A `data:` URL for a PNG, JPEG, GIF or WebP file of up to 7.5 MB. Throws `Errc::invalid_input`.
[[nodiscard]] std::string image_from_file(const std::filesystem::path& file);

}  // namespace stepgraph
