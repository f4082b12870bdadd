#pragma once

#include <stepgraph/config.hpp>
#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph::detail {

/// What a wire format needs to know besides the prompt.
struct WireSettings {
  std::string provider;
  std::string model;
  /// OpenAI's own service, and not a compatible server, which may refuse or ignore its newer fields.
  bool native = false;
  int max_tokens = 0;
  std::optional<double> temperature;
  std::string effort;
  bool caching = true;
};

struct WireRequest {
  JsonObject body;
  std::uint32_t prefix = 0;  ///< For the reply's `ProviderTurn`.
};

/// Builds, from a stream's events, the reply that would have come unstreamed.
class Assembler {
 public:
  virtual ~Assembler() = default;
  /// Returns the answer text that the event adds.
  virtual std::string add(const Json& event) = 0;

  Json reply;          ///< Null until the stream has said how it ended.
  bool ended = false;  ///< Nothing of use can follow.
};

/// One of the three ways to talk to a model. Optional fields are sent only when set, as each is a 400 somewhere.
struct Wire {
  std::string_view path;
  WireRequest (*encode)(const Prompt& prompt, const WireSettings& settings, bool stream);
  std::unique_ptr<Assembler> (*assembler)();
  /// The reply's payload has only its content.
  Reply (*decode)(const Json& reply);
};

extern const Wire chat_wire;
extern const Wire responses_wire;
extern const Wire messages_wire;

/// The message's payload, if this provider made it and `decode` finds the same text and calls in it.
[[nodiscard]] const Json* own_payload(const Message& message, const WireSettings& settings,
                                      Message (*decode)(const Json&));
[[nodiscard]] std::int64_t count_member(const Json& json, std::string_view key);
/// The text of a tool's result, for a format that has no flag for errors.
[[nodiscard]] std::string result_text(const Message& result);
/// What both of OpenAI's formats put in a `json_schema` format.
[[nodiscard]] JsonObject output_format(const Json& schema);
/// OpenAI's two formats differ only in their words for input and output.
[[nodiscard]] Usage openai_usage(const Json& usage, std::string_view input, std::string_view output);
/// The same for prompts that begin alike, so that they reach the same cache.
[[nodiscard]] std::string cache_key(const Prompt& prompt);

}  // namespace stepgraph::detail
