#pragma once

#include "support/mock_server.hpp"

// Scripted streams in the shapes that the providers document.

namespace testing {

inline std::string chat_delta(const std::string& delta, const std::string& finish = "null") {
  return R"({"choices":[{"index":0,"delta":)" + delta + R"(,"finish_reason":)" + finish + "}]}";
}

/// `text`, for 1000 tokens in, 400 of them cached, and 100 out.
inline Strings chat_answer(const std::string& text) {
  return as_events(
      {chat_delta(sg::dump_json(sg::JsonObject{{"content", text}})), chat_delta("{}", R"("stop")"),
       R"({"choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":100,"prompt_tokens_details":{"cached_tokens":400}}})",
       "[DONE]"});
}

inline Strings messages_stream(Strings blocks, const std::string& stop_reason) {
  blocks.insert(
      blocks.begin(),
      R"({"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":800,"cache_creation_input_tokens":100,"output_tokens":1}}})");
  blocks.push_back(R"({"type":"message_delta","delta":{"stop_reason":")" + stop_reason +
                   R"("},"usage":{"input_tokens":null,"output_tokens":50}})");
  blocks.emplace_back(R"({"type":"message_stop"})");
  return as_events(blocks);
}

inline const sg::Prompt hello{.messages = {sg::user("Hello")}};

inline sg::ModelError model_error(const sg::Config& config, const std::string& name, const sg::Prompt& prompt = hello) {
  return thrown_by<sg::ModelError>([&] { (void)config.model(name)->chat(prompt); });
}

}  // namespace testing
