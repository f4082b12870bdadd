#pragma once

#include <stepgraph/model.hpp>

// Models for your own tests. None of them is a real model, and their names say so.

namespace stepgraph {

/// Answers with whatever `script` returns, and counts a token for every four bytes of that answer.
[[nodiscard]] SharedModel scripted_model(std::function<Message(const Prompt&)> script, ModelSettings settings = {});
/// Gives these answers in turn, and throws when they run out.
[[nodiscard]] SharedModel scripted_model(std::vector<Message> answers, ModelSettings settings = {});

/// Passes calls on to `model`, and appends each prompt and reply to a file of JSON lines. Keys are not among them.
[[nodiscard]] SharedModel recording_model(SharedModel model, std::filesystem::path file);
/// Gives the replies in such a file to the same prompts, and throws `ModelError` for any other prompt.
[[nodiscard]] SharedModel replaying_model(const std::filesystem::path& file, ModelSettings settings = {});

}  // namespace stepgraph
