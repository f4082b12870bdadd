#include "run.hpp"

namespace stepgraph {
namespace {

using namespace detail;
using Details = Attempt::Details;

/// Unwinds a node. It is no `std::exception`, and the attempt remembers the pause in case the node catches it anyway.
struct Unwind {};

[[noreturn]] void pause(Attempt& attempt, RequestKind kind) {
  attempt.with_details([&](Details& details) { details.paused_for = kind; });
  attempt.paused = true;
  throw Unwind{};
}

[[noreturn]] void abort_task(Attempt& attempt, Errc code, std::string_view problem, std::exception_ptr cause = {}) {
  const Error error = attempt.frame.error(code, attempt.task.node, problem, std::move(cause));
  attempt.with_details([&](Details& details) { details.fatal = std::make_exception_ptr(error); });
  throw Unwind{};
}

/// A node that caught its unwinding may ask nothing more and cause no more effects.
void refuse_if_unwinding(Attempt& attempt) {
  if (attempt.paused || attempt.with_details([](Details& details) { return details.fatal != nullptr; })) throw Unwind{};
}

bool take_name(Attempt& attempt, const std::string& name) {
  return attempt.with_details([&](Details& details) { return details.effects.insert(name).second; });
}

bool fits(const ValueType& type, const Json& value) {
  try {
    return static_cast<bool>(decode(type, value));
  } catch (const Error&) {
    return false;
  }
}

void record(Run& run, const Effect& effect) {
  run.note(effect_note(effect));
  run.flush();
}

}  // namespace

const std::string& Context::thread() const { return attempt_.frame.run.thread; }
std::string Context::node() const { return attempt_.frame.graph.path_of(attempt_.task.node); }
std::int64_t Context::step() const { return attempt_.frame.step; }
int Context::attempt() const { return attempt_.number; }
bool Context::is_rehearsal() const { return attempt_.frame.run.options.rehearsal; }
const Json& Context::configurable() const { return attempt_.frame.run.options.configurable; }
bool Context::is_durable() const { return attempt_.frame.run.journal != nullptr; }
std::stop_token Context::stop_token() const { return *attempt_.stop; }
bool Context::sleep_for(Duration duration) const { return sleep_unless_stopped(duration, *attempt_.stop); }
const std::any& Context::run_context() const { return attempt_.frame.run.options.context; }
bool Context::wants_custom_events() const { return attempt_.frame.run.wants(StreamMode::custom); }

bool Context::may_run_again() const {
  return is_durable() || attempt_.frame.inner != nullptr ||
         attempt_.frame.node_of(attempt_.task).retry.max_attempts > 1;
}

bool Context::recovering() const {
  const TaskMemory* memory = attempt_.frame.memory_of(attempt_.task);
  return (attempt_.frame.resumed && attempt_.frame.run.recovering) || (memory != nullptr && memory->settled);
}

std::vector<Request> Context::requests() const {
  return is_durable() ? attempt_.frame.run.program.options.checkpointer->requests({.thread = thread()})
                      : std::vector<Request>{};
}

Store& Context::store() const {
  const std::shared_ptr<Store>& store = attempt_.frame.run.program.options.store;
  if (!store) throw Error(Errc::invalid_graph, "the graph has no store; pass one in CompileOptions");
  return *store;
}

void Context::emit_custom(Json data) const {
  Frame& frame = attempt_.frame;
  frame.run.emit(frame.event(StreamMode::custom, frame.node_of(attempt_.task).name, std::move(data)));
}

void Context::emit_token(std::string_view text, std::string_view message) const {
  Frame& frame = attempt_.frame;
  attempt_.with_details([&](Details& details) { details.tokens += text; });
  if (!frame.run.wants(StreamMode::tokens)) return;
  Event event = frame.event(StreamMode::tokens, frame.node_of(attempt_.task).name, Json(text));
  event.message = message;
  frame.run.emit(event);
}

Json Context::ask(Json question, const ValueType& answer) {
  Frame& frame = attempt_.frame;
  refuse_if_unwinding(attempt_);
  if (frame.run.journal == nullptr)
    abort_task(attempt_, Errc::invalid_graph, "interrupt needs a checkpointer in CompileOptions");

  const std::size_t index = attempt_.with_details([](Details& details) { return details.questions++; });
  if (const TaskMemory* memory = frame.memory_of(attempt_.task); memory != nullptr && index < memory->answers.size()) {
    if (fits(answer, memory->answers[index])) return memory->answers[index];
    // The node now wants another type than it was answered with, so it asks again.
    const JsonArray earlier(memory->answers.begin(), memory->answers.begin() + index);
    frame.run.note({frame.path_of(attempt_.task), NoteKind::answers, earlier});
  }
  open_request(frame, attempt_.task, RequestKind::question, std::move(question), answer.schema());
  pause(attempt_, RequestKind::question);
}

Json Context::perform(std::string_view name, const std::function<Json(std::string_view)>& act, EffectOptions options,
                      const ValueType& result) {
  Frame& frame = attempt_.frame;
  Run& run = frame.run;
  refuse_if_unwinding(attempt_);
  if (is_rehearsal() && !options.in_rehearsal) {
    abort_task(attempt_, Errc::invalid_graph,
               concat("needs the result of ", quote(name),
                      ", which a rehearsal does not run; if it does no harm, set its option in_rehearsal"));
  }
  const std::string task = frame.path_of(attempt_.task);
  Effect effect = run.progress.effect(task, std::string(name))
                      .value_or(Effect{task, std::string(name), random_id(), EffectState::not_done, false, {}});

  const auto doubt = [&](const std::string& cause) {
    if (run.journal == nullptr) {
      abort_task(attempt_, Errc::in_doubt, concat("the effect ", quote(name), " may or may not have happened: ", cause),
                 std::current_exception());
    }
    held_in_doubt(frame, attempt_.task, cause);
    pause(attempt_, RequestKind::in_doubt);
  };
  const auto intend = [&](bool safe_to_repeat) {
    effect.state = EffectState::started;
    effect.safe_to_repeat = safe_to_repeat;
    effect.result = result.schema();
    record(run, effect);
  };
  const auto use_name = [&] {
    if (take_name(attempt_, effect.name)) return;
    // Returning the first call's result would skip the second effect in silence.
    abort_task(attempt_, Errc::invalid_graph,
               concat("calls once(", quote(name), ") twice; give each effect its own name"));
  };

  if (effect.state == EffectState::done) {
    use_name();
    if (fits(result, effect.result)) return effect.result;
    intend(false);
    doubt("its recorded result is not of the type that the node expects");
  }
  if (effect.in_doubt()) doubt("an earlier attempt left it open");
  if (attempt_.stop->stop_requested()) throw NotDone("the task was told to stop");

  intend(options.safe_to_repeat);
  try {
    effect.result = act(effect.key);
    effect.state = EffectState::done;
    record(run, effect);
  } catch (const NotDone&) {
    effect.state = EffectState::not_done;
    record(run, effect);
    throw;
  } catch (const Unwind&) {
    // It paused at a known point, and like a node will run again from its start.
    effect.state = EffectState::not_done;
    record(run, effect);
    throw;
  } catch (...) {
    if (options.safe_to_repeat) throw;
    doubt(describe_exception(std::current_exception()));
  }
  use_name();
  return effect.result;
}

Json Context::recall(std::string_view name, const std::function<const void*()>& compute, const ValueType& result) {
  Run& run = attempt_.frame.run;
  refuse_if_unwinding(attempt_);
  Effect memo{attempt_.frame.path_of(attempt_.task), {}, {}, EffectState::done, true, {}};
  int order = 0;
  do {
    memo.name = concat(name, " #", ++order);
  } while (!take_name(attempt_, memo.name));
  if (std::optional<Effect> known = run.progress.effect(memo.task, memo.name); known && fits(result, known->result))
    return std::move(known->result);

  const void* fresh = compute();
  if (may_run_again()) {
    memo.result = parse_json(encode(result, fresh));
    Note note = effect_note(memo);
    note.kind = NoteKind::memo;
    run.note(note);
    run.flush();
  }
  attempt_.with_details([](Details& details) { details.tokens.clear(); });
  return {};
}

void Context::wait(std::string_view reason, Duration duration) {
  refuse_if_unwinding(attempt_);
  if (!is_durable()) abort_task(attempt_, Errc::invalid_graph, "wait needs a checkpointer in CompileOptions");
  open_request(attempt_.frame, attempt_.task, RequestKind::wait, Json(valid_utf8(reason)), {}, duration);
  pause(attempt_, RequestKind::wait);
}

Usage Context::reserve(const std::function<Usage()>& worst_case, const Budget& fallback) {
  Run& run = attempt_.frame.run;
  refuse_if_unwinding(attempt_);
  if (!fallback.is_set() && !run.progress.spending().second.is_set()) return {};
  const Usage worst = worst_case();
  std::unique_lock lock(run.budgeting);
  auto [spent, budget] = run.progress.spending();
  if (!budget.is_set()) run.note({"", NoteKind::budget, to_json(budget = fallback)});
  if (budget.money && !worst.cost()) {
    abort_task(attempt_, Errc::invalid_graph,
               "the run has a budget in money, but the model has no price; add it under `prices`");
  }
  if (const Budget needed = budget.raised_for(Usage(spent) += worst); needed != budget) {
    const JsonObject question{{"budget", to_json(budget)},
                              {"spent", to_json(spent)},
                              {"next_call", to_json(worst)},
                              {"raise_to", to_json(needed)}};
    if (!is_durable())
      abort_task(attempt_, Errc::limit_exceeded,
                 concat("the next call could break the budget of ", to_json_text(budget)));
    open_request(attempt_.frame, attempt_.task, RequestKind::budget, question);
    pause(attempt_, RequestKind::budget);
  }
  spend(worst);
  lock.unlock();
  // On disk first, so that a call that a crash cuts off still counts.
  run.flush();
  return worst;
}

void Context::spend(const Usage& used, const Usage& reserved) {
  if (const Usage change = Usage(used) -= reserved; change != Usage{}) {
    attempt_.frame.run.note({attempt_.frame.path_of(attempt_.task), NoteKind::spend, to_json(change)});
  }
}

}  // namespace stepgraph
