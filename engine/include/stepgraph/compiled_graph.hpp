#pragma once

#include <future>
#include <stepgraph/detail/engine.hpp>
#include <thread>

namespace stepgraph {

/// `at_once` lets many runs share the commit of their inputs, but a crash may lose one that had just been started.
enum class Returns { once_stored, at_once };

/// A run in the background. Destroying the handle cancels the run and waits for it.
template <class S>
class RunHandle {
 public:
  RunHandle(std::string thread, std::packaged_task<Result<S>(std::stop_token)> run)
      : thread_(std::move(thread)), result_(run.get_future()), runner_(std::move(run)) {}

  [[nodiscard]] const std::string& thread() const { return thread_; }
  void cancel() { runner_.request_stop(); }
  /// Whether the run has stopped, after waiting up to `duration` for it.
  [[nodiscard]] bool wait_for(Duration duration) const {
    return result_.wait_for(duration) == std::future_status::ready;
  }
  /// Waits for the run, and returns or throws what `invoke` would. Call it once.
  Result<S> get() {
    runner_.join();  // First, so that the caller is the only owner of any error.
    return result_.get();
  }

 private:
  std::string thread_;
  std::future<Result<S>> result_;
  std::jthread runner_;
};

/// A checked, immutable graph. Cheap to copy, and safe to use from many threads at once.
///
/// A run that pauses or is rejected returns; one that fails or is cancelled throws `Error`, and its thread can be
/// resumed. A call that is refused throws and changes nothing.
template <class S>
class CompiledGraph {
 public:
  explicit CompiledGraph(std::shared_ptr<const detail::Program> program) : program_(std::move(program)) {}

  // NOLINTBEGIN(modernize-use-nodiscard): a caller may run a graph for its effects alone.

  /// Applies `input` to the thread's state and runs from START.
  Result<S> invoke(Update<S> input = {}, const RunOptions& options = {}) const {
    return call([&](detail::Into into) { detail::invoke(*program_, std::move(input).release(), options, into); });
  }

  /// `invoke`, telling `listener` of each event of these modes.
  Result<S> stream(Update<S> input, StreamMode modes, Listener listener, RunOptions options = {}) const {
    options.stream = modes;
    options.on_event = std::move(listener);
    return invoke(std::move(input), options);
  }

  /// `invoke` on a thread of its own. By default it returns once the input is stored, or the call has been refused.
  [[nodiscard]] RunHandle<S> start(Update<S> input, RunOptions options = {},
                                   Returns when = Returns::once_stored) const {
    if (options.thread.empty() && checkpointer()) options.thread = detail::random_id();
    std::promise<void> stored;
    const std::future<void> acknowledged = stored.get_future();
    auto run = [graph = *this, input = std::move(input), options,
                stored = std::move(stored)](const std::stop_token& handle) mutable {
      std::promise<void> broken_by_a_refusal = std::move(stored);
      options.on_stored = [&, theirs = std::move(options.on_stored)] {
        broken_by_a_refusal.set_value();
        if (theirs) theirs();
      };
      const std::stop_source either;
      const auto stop = [source = either]() mutable { source.request_stop(); };
      const std::stop_callback by_handle(handle, stop);
      const std::stop_callback by_caller(std::exchange(options.stop, either.get_token()), stop);
      return graph.invoke(std::move(input), options);
    };
    RunHandle<S> handle(options.thread, std::packaged_task<Result<S>(std::stop_token)>(std::move(run)));
    if (checkpointer() && when == Returns::once_stored) acknowledged.wait();
    return handle;
  }

  /// Goes on from where the thread stopped, past `interrupt_before` and `interrupt_after`, never past
  /// `requires_approval`. LangGraph's `invoke(None)`.
  Result<S> resume(const std::string& thread, const RunOptions& options = {}) const {
    return resume_with(thread, {}, options);
  }

  /// `resume`, first answering these questions. LangGraph's `Command(resume={id: answer})`.
  Result<S> resume_with(const std::string& thread, const Answers& answers, const RunOptions& options = {}) const {
    return resume_with(thread, answers, {}, {}, options);
  }

  /// The same, also changing the state without routing again: `Command(resume=..., update=...)`. Approvals are void.
  Result<S> resume_with(const std::string& thread, const Answers& answers, Update<S> edit, const Decision& decision,
                        const RunOptions& options) const {
    return call([&](detail::Into into) {
      detail::resume(*program_, thread, answers, std::move(edit).release(), decision, options, into);
    });
  }

  /// The id of the thread's one open question. Throws if there is none, or more than one.
  [[nodiscard]] std::string only_question(const std::string& thread) const {
    return detail::only_question(*program_, thread);
  }

  /// Goes on after a crash, failure or cancellation, passing no gate of any kind.
  Result<S> recover(const std::string& thread, const RunOptions& options = {}) const {
    return call([&](detail::Into into) { detail::recover(*program_, thread, options, into); });
  }

  /// Runs again from an earlier checkpoint, on a new branch of the thread's history.
  Result<S> replay(const std::string& thread, CheckpointId from, const RunOptions& options = {}) const {
    return call([&](detail::Into into) { detail::replay(*program_, thread, from, options, into); });
  }

  /// Opens a gate and runs on. Throws `Errc::stale`, `already_decided` or `busy` if this is not the deciding call.
  Result<S> approve(const std::string& request, const Decision& decision = {}, const RunOptions& options = {}) const {
    return decide(request, detail::Verdict::approve, {}, decision, options);
  }

  /// Ends the run as `rejected`, or goes to the node's `on_reject`.
  Result<S> reject(const std::string& request, const Decision& decision = {}, const RunOptions& options = {}) const {
    return decide(request, detail::Verdict::reject, {}, decision, options);
  }

  /// Answers one question and runs on, passing no gate.
  Result<S> answer(const std::string& request, const Json& answer, const Decision& decision = {},
                   const RunOptions& options = {}) const {
    return decide(request, detail::Verdict::answer, answer, decision, options);
  }

  /// Says that an effect in doubt did happen, and what it returned, and runs on.
  Result<S> settle_done(const std::string& request, const Json& result = {}, const Decision& decision = {},
                        const RunOptions& options = {}) const {
    return answer(request, JsonObject{{"done", true}, {"result", result}}, decision, options);
  }

  /// Says that an effect in doubt did not happen, so that it runs again with the same key.
  Result<S> settle_not_done(const std::string& request, const Decision& decision = {},
                            const RunOptions& options = {}) const {
    return answer(request, JsonObject{{"done", false}}, decision, options);
  }

  /// Rejects this graph's requests that are past their time, resumes its waits that are due, and returns their threads.
  std::vector<std::string> expire_requests(const RunOptions& options = {}) const {
    return detail::expire_requests(*program_, options);
  }

  /// Edits the state as if a node had written `values`. Open requests are replaced, and approvals are void.
  Result<S> update_state(const std::string& thread, Update<S> values, const UpdateOptions& options = {}) const {
    return call([&](detail::Into into) {
      detail::update_state(*program_, thread, std::move(values).release(), options, into);
    });
  }

  // NOLINTEND(modernize-use-nodiscard)

  /// A thread that does not exist has the default state and `Status::unused`.
  [[nodiscard]] Result<S> get_state(const std::string& thread) const {
    return call([&](detail::Into into) { detail::get_state(*program_, thread, into); });
  }

  /// The requests of this graph's threads that wait for a person.
  [[nodiscard]] std::vector<Request> pending() const { return detail::pending(*program_); }

  /// A page of the thread's checkpoints, newest first, forks included.
  [[nodiscard]] std::vector<Checkpoint<S>> get_state_history(const std::string& thread, Page page = {}) const {
    std::vector<Checkpoint<S>> history;
    for (CheckpointInfo& info : detail::get_history(*program_, thread, page)) {
      auto values = [graph = *this, thread, id = info.id] { return graph.values_at(thread, id); };
      history.push_back({std::move(info), std::move(values)});
    }
    return history;
  }

  [[nodiscard]] S values_at(const std::string& thread, CheckpointId checkpoint) const {
    return call([&](detail::Into into) { detail::read_checkpoint(*program_, thread, checkpoint, into.values); }).values;
  }

  /// An update from a JSON object of fields. Throws `Errc::invalid_input`, naming any wrong field or value.
  [[nodiscard]] Update<S> parse_update(const Json& fields) const {
    return Update<S>(detail::parse_update(*program_, fields, false));
  }
  /// `parse_update` for outside callers: it refuses fields that the graph does not declare as its input.
  [[nodiscard]] Update<S> parse_input(const Json& fields) const {
    return Update<S>(detail::parse_update(*program_, fields, true));
  }
  [[nodiscard]] JsonObject input_schema() const { return detail::input_schema(*program_); }

  [[nodiscard]] const std::string& name() const { return detail::spec_of(*program_).name; }
  [[nodiscard]] int version() const { return detail::spec_of(*program_).version; }
  [[nodiscard]] const std::string& description() const { return detail::spec_of(*program_).description; }
  /// What `compile` found odd but not wrong.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return detail::warnings_of(*program_); }
  [[nodiscard]] Outline outline() const { return detail::outline(*program_); }
  [[nodiscard]] std::string draw(DrawFormat format = DrawFormat::mermaid) const {
    return stepgraph::draw(outline(), format);
  }
  [[nodiscard]] const std::shared_ptr<Checkpointer>& checkpointer() const {
    return detail::options_of(*program_).checkpointer;
  }

  [[nodiscard]] const std::shared_ptr<Store>& store() const { return detail::options_of(*program_).store; }

  /// The same graph with its state seen as JSON, for code that serves graphs of many types.
  [[nodiscard]] CompiledGraph<Json> untyped() const { return CompiledGraph<Json>(program_); }
  /// A graph of one of this one's nodes, such as "billing/pay", which takes any field as input and leads nowhere.
  /// Throws `Errc::invalid_input` if there is none that reads the state.
  [[nodiscard]] CompiledGraph<Json> only(std::string_view node) const {
    return CompiledGraph<Json>(detail::isolate(*program_, node));
  }
  /// The same graph on other storage.
  [[nodiscard]] CompiledGraph with_storage(std::shared_ptr<Checkpointer> threads,
                                           std::shared_ptr<Store> store = {}) const {
    return CompiledGraph(detail::rebind(*program_, std::move(threads), std::move(store)));
  }

 private:
  template <class Call>
  [[nodiscard]] Result<S> call(const Call& engine_call) const {
    Result<S> result;
    if constexpr (std::is_same_v<S, Json>) {
      const detail::ValueType& type = *detail::spec_of(*program_).state->value;
      detail::Box state = type.create();
      engine_call({result, state.get()});
      result.values = parse_json(detail::encode(type, state.get()));
    } else {
      engine_call({result, &result.values});
    }
    return result;
  }

  [[nodiscard]] Result<S> decide(const std::string& request, detail::Verdict verdict, const Json& answer,
                                 const Decision& decision, const RunOptions& options) const {
    return call(
        [&](detail::Into into) { detail::decide(*program_, request, verdict, answer, decision, options, into); });
  }

  std::shared_ptr<const detail::Program> program_;
};

using AnyGraph = CompiledGraph<Json>;

}  // namespace stepgraph
