#pragma once

#include <stepgraph/agent.hpp>

namespace stepgraph::detail {

/// `messages` with a result after each call that lacks one, and without results that lack a call.
/// Empty if nothing is wrong with it. `why` gives the text of an added result.
[[nodiscard]] std::optional<std::vector<Message>> close_open_calls(
    std::span<const Message> messages, const std::function<std::string(const ToolCall&)>& why);

/// The results of the latest calls like this one since the user last spoke, newest first and at most `count`.
[[nodiscard]] std::vector<std::string_view> results_of_like_calls(std::span<const Message> messages,
                                                                  const ToolCall& call, std::size_t count);

}  // namespace stepgraph::detail
