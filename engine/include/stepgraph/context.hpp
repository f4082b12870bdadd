#pragma once

#include <any>
#include <stepgraph/detail/box.hpp>
#include <stepgraph/store.hpp>
#include <stepgraph/thread.hpp>
#include <stop_token>

namespace stepgraph {
namespace detail {
struct Attempt;
}

struct EffectOptions {
  /// The receiver ignores a key that it has seen, so after a crash or an error the effect simply runs again.
  bool safe_to_repeat = false;
  /// It runs in a rehearsal too. Otherwise it is skipped there, and if it has a result its node fails.
  bool in_rehearsal = false;
};

/// What a node can ask of the run. Valid until the node returns.
class Context {
 public:
  explicit Context(detail::Attempt& attempt) : attempt_(attempt) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] const std::string& thread() const;
  /// The path through subgraphs, such as "billing/pay".
  [[nodiscard]] std::string node() const;
  [[nodiscard]] std::int64_t step() const;
  /// From 1.
  [[nodiscard]] int attempt() const;
  /// Whether an earlier run crashed, failed or was cancelled during this step, so that this task may have begun before.
  [[nodiscard]] bool recovering() const;
  /// Stops when the run is cancelled, or its deadline or the node's timeout passes.
  [[nodiscard]] std::stop_token stop_token() const;
  /// Waits for `duration`. Returns false, early, if the task is told to stop.
  bool sleep_for(Duration duration) const;  // NOLINT(modernize-use-nodiscard)
  /// The graph's long-term store. Throws if it was compiled without one.
  [[nodiscard]] Store& store() const;

  /// The run's `RunOptions::context`, which is never stored. Throws unless it is a `T`.
  template <class T>
  [[nodiscard]] const T& get() const {
    const T* value = std::any_cast<T>(&run_context());
    if (value == nullptr)
      throw Error(Errc::invalid_input, "RunOptions::context is not of the type that this node asks for");
    return *value;
  }

  /// `RunOptions::configurable`.
  [[nodiscard]] const Json& configurable() const;

  /// Sends a `custom` event, if anyone listens.
  template <class T>
  void emit(const T& data) const {
    if (wants_custom_events()) emit_custom(as_json(data));
  }
  /// Sends a `tokens` event, if anyone listens. `message` is the id of the message that the text will be part of.
  void emit_token(std::string_view text, std::string_view message = {}) const;

  /// Pauses the run with a request that shows `question`. Once that is answered the node runs again from its start,
  /// and this call returns the answer. The pause holds even if the node catches every exception.
  template <class Answer = Json, class Question = Json>
  Answer interrupt(const Question& question) {
    return from_json<Answer>(ask(as_json(question), detail::value_type<Answer>()));
  }

  /// Runs a side effect at most once in this visit of the node, and returns its recorded result ever after.
  /// `effect` may take the idempotency key. If it throws anything but `NotDone`, or the process dies inside it,
  /// the run pauses until a person says whether it happened.
  template <class Effect>
  auto once(std::string_view name, Effect&& effect, EffectOptions options = {}) {
    const auto call = [&effect]([[maybe_unused]] std::string_view key) {
      if constexpr (std::invocable<Effect, std::string_view>) {
        return effect(key);
      } else if constexpr (std::invocable<Effect, std::string>) {
        return effect(std::string(key));
      } else {
        return effect();
      }
    };
    using R = decltype(call({}));
    if constexpr (std::is_void_v<R>) {
      if (is_rehearsal() && !options.in_rehearsal) return;
      perform(name, [&call](std::string_view key) { return call(key), Json(); }, options, detail::value_type<Json>());
    } else {
      return from_json<R>(perform(
          name, [&call](std::string_view key) { return to_json(call(key)); }, options, detail::value_type<R>()));
    }
  }

  /// Calls `compute` and records its result, which the node gets back if it runs again in this visit. For work that is
  /// costly but harmless to repeat, such as a model call. Calls with one name are told apart by their order.
  template <class Compute>
  auto remember(std::string_view name, Compute&& compute) {
    using R = decltype(compute());
    std::optional<R> fresh;
    const Json known =
        recall(name, [&]() -> const void* { return &fresh.emplace(compute()); }, detail::value_type<R>());
    return fresh ? std::move(*fresh) : from_json<R>(known);
  }

  /// Pauses the run, on disk, until it is resumed; `expire_requests` does that after `duration`. The node then runs
  /// again from its start.
  [[noreturn]] void wait(std::string_view reason, Duration duration);

  /// Sets aside the most that a call could use, or pauses the run if that could break its budget. `fallback` is the
  /// budget of a run that has none. With no budget at all it returns nothing, without calling `worst_case`.
  [[nodiscard]] Usage reserve(const std::function<Usage()>& worst_case, const Budget& fallback = {});
  /// Counts what a call used, in place of what was reserved for it.
  void spend(const Usage& used, const Usage& reserved = {});

  /// Whether the run is only a trial, in which a node should leave the outside world alone.
  [[nodiscard]] bool is_rehearsal() const;
  /// Whether the node can run again in this visit. If not, `remember` records nothing.
  [[nodiscard]] bool may_run_again() const;
  /// Whether the graph has a checkpointer.
  [[nodiscard]] bool is_durable() const;
  /// The thread's stored requests, decided ones too, oldest first.
  [[nodiscard]] std::vector<Request> requests() const;

 private:
  template <class T>
  static Json as_json(const T& data) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return to_json(std::string(data));
    } else if constexpr (std::is_same_v<T, JsonObject> || std::is_same_v<T, JsonArray>) {
      return to_json(Json(data));
    } else {
      return to_json(data);
    }
  }

  [[nodiscard]] const std::any& run_context() const;
  [[nodiscard]] bool wants_custom_events() const;
  void emit_custom(Json data) const;
  Json ask(Json question, const detail::ValueType& answer);
  Json perform(std::string_view name, const std::function<Json(std::string_view)>& effect, EffectOptions options,
               const detail::ValueType& result);

  Json recall(std::string_view name, const std::function<const void*()>& compute, const detail::ValueType& result);

  detail::Attempt& attempt_;
};

}  // namespace stepgraph
