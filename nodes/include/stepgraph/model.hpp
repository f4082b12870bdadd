#pragma once

#include <stepgraph/context.hpp>
#include <stepgraph/message.hpp>

namespace stepgraph {

struct ToolSpec {
  std::string name{};
  std::string description{};
  Json parameters{};  ///< A JSON Schema.
};
BOOST_DESCRIBE_STRUCT(ToolSpec, (), (name, description, parameters))

struct Prompt {
  std::string system{};
  /// Goes before `messages`, and is not copied: the place for a state's history.
  std::span<const Message> history{};
  std::vector<Message> messages{};
  std::span<const ToolSpec> tools{};
  /// A JSON Schema for the reply. `ask<T>` sets it.
  Json output_schema{};
  /// In place of the model's own settings.
  std::optional<int> max_tokens{};
  std::optional<double> temperature{};
  /// Whether a call from a node sends `tokens` events. `ask<T>` sends none.
  bool stream = true;

  /// `system`, and after it the text of each system message.
  [[nodiscard]] std::string instructions() const;
  /// `history` and then `messages`, without the system messages.
  [[nodiscard]] std::vector<const Message*> turns() const;
};

enum class Ending { complete, cut_off, refused };
BOOST_DESCRIBE_ENUM(Ending, complete, cut_off, refused)

struct Reply {
  Message message{.role = Role::assistant};
  Ending ending = Ending::complete;
  std::string reason{};  ///< The provider's words for an ending that is not complete.
  Usage usage{};         ///< With no calls counted if the server did not report it.
};
BOOST_DESCRIBE_STRUCT(Reply, (), (message, ending, reason, usage))

/// A call that gave no usable answer.
class ModelError : public std::runtime_error {
 public:
  enum class Kind {
    not_configured,
    rejected,     ///< The request is wrong, or the key is.
    quota,        ///< Out of money, so waiting will not help.
    unavailable,  ///< Not reached, overloaded or rate-limited.
    interrupted,  ///< The reply broke off, or the call was stopped.
    cut_off,      ///< The reply reached the token cap.
    refused,
    malformed,  ///< The reply does not follow the protocol or the schema.
  };

  ModelError(Kind cause, const std::string& message, std::string text = {})
      : std::runtime_error(message), kind(cause), partial(std::move(text)) {}

  Kind kind;
  int status = 0;       ///< The HTTP status, where that was the error.
  std::string partial;  ///< What text there was. It is not an answer.
};

/// For a node's `retry.retry_on`: true for the model errors that may pass.
[[nodiscard]] bool is_transient_model_error(const std::exception& error);

/// Money for a million tokens. A cached token defaults to the price of input, and a cache write to 1.25 times it.
struct Price {
  std::optional<double> input{};
  std::optional<double> output{};
  std::optional<double> cached_input{};
  std::optional<double> cache_write{};
};
BOOST_DESCRIBE_STRUCT(Price, (), (input, output, cached_input, cache_write))

struct ModelSettings {
  std::string name{};  ///< "provider:model".
  int max_tokens = 4096;
  std::optional<double> temperature{};
  int max_turns = 25;  ///< For an agent that sets no limit of its own.
  Price price{};
  /// For a run that has no budget of its own.
  Budget budget{};
};

/// How a caller follows and stops one call.
struct CallOptions {
  std::stop_token stop{};
  std::function<void(std::string_view)> on_token{};
};

/// The outcome of one prompt of a batch: an answer, or why there is none.
struct BatchResult {
  std::optional<Message> answer{};
  std::string error{};
};
BOOST_DESCRIBE_STRUCT(BatchResult, (), (answer, error))

/// A chat model. Safe to share between threads.
class Model {
 public:
  explicit Model(ModelSettings settings) : settings_(std::move(settings)) {}
  virtual ~Model() = default;

  [[nodiscard]] const ModelSettings& settings() const { return settings_; }

  /// From a node. The call keeps to the run's budget, is counted in its usage, streams its tokens, stops with the
  /// task, and is not made again if the node runs again. Throws `ModelError` unless the reply is complete.
  Message chat(Context& context, const Prompt& prompt) const;  // NOLINT(modernize-use-nodiscard)
  /// From anywhere else. The reply is complete, and its usage is priced.
  [[nodiscard]] Reply chat(const Prompt& prompt, const CallOptions& call = {}) const;

  /// `chat`, with the reply as a described struct whose every member, optionals aside, the model must give.
  template <class T>
  [[nodiscard]] T ask(Context& context, Prompt prompt) const {
    return from_json<T>(ask_json(&context, std::move(prompt), detail::value_type<T>()));
  }
  template <class T>
  [[nodiscard]] T ask(Prompt prompt) const {
    return from_json<T>(ask_json(nullptr, std::move(prompt), detail::value_type<T>()));
  }

  /// Sends the prompts through the provider's Batch API, at half the price. Until they are done the run pauses, on
  /// disk, and looks again when it is resumed after `poll_every`. The results are in the prompts' order.
  [[nodiscard]] std::vector<BatchResult> batch(Context& context, const std::vector<Prompt>& prompts,
                                               Duration poll_every = std::chrono::minutes(5)) const;

  // What a kind of model implements.

  /// One call, however it ended.
  [[nodiscard]] virtual Reply generate(const Prompt& prompt, const CallOptions& call) const = 0;
  /// Returns the batch's id. Throws `NotDone` if it certainly was not created.
  [[nodiscard]] virtual std::string submit_batch(const std::vector<Prompt>& prompts, const std::stop_token& stop) const;
  /// Empty until the batch has ended. A prompt that failed has `Ending::refused`, and the cause as its reason.
  [[nodiscard]] virtual std::optional<std::vector<Reply>> poll_batch(const std::string& id,
                                                                     const std::vector<Prompt>& prompts,
                                                                     const std::stop_token& stop) const;

 private:
  Json ask_json(Context* context, Prompt prompt, const detail::ValueType& type) const;
  Message recorded_chat(Context& context, const Prompt& prompt,
                        const std::function<void(const Message&)>& accept) const;

  ModelSettings settings_;
};

using SharedModel = std::shared_ptr<const Model>;

}  // namespace stepgraph
