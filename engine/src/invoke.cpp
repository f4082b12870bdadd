#include <stepgraph/operations.hpp>

#include "session.hpp"

// The calls that run or read a thread.

namespace stepgraph::detail {
namespace {

using Access = Session::Access;

void prepare_input(Frame& frame, Writes& input) {
  Run& run = frame.run;
  const CompileOptions& options = run.program.options;
  const auto emit = [&](Json data) {
    if (run.wants(StreamMode::custom)) run.emit(frame.event(StreamMode::custom, START, std::move(data)));
  };
  const Intake intake{run.thread, options.clock(), options.checkpointer.get(), options.store.get(), frame.stop, emit};
  Writes prepared;
  try {
    preview(frame, input, [&] { prepared = run.program.spec.prepare(frame.state, intake); });
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Errc::invalid_input, error.what(), {.cause = std::current_exception()});
  }
  const auto is_replaced = [&](const Write& given) {
    return std::ranges::any_of(prepared, [&](const Write& write) {
      return write.field == given.field && (write.overwrite || !frame.graph.state->fields[write.field].reducing);
    });
  };
  input.erase(std::remove_if(input.begin(), input.end(), is_replaced), input.end());
  for (Write& write : prepared) name_items(frame, write);
  move_writes(std::move(prepared), input);
}

void begin_with(Frame& frame, Writes&& input) {
  for (Write& write : input) name_items(frame, write);
  if (frame.run.program.spec.prepare) prepare_input(frame, input);
  frame.frontier.triggered.push_back(start_node);
  move_writes(std::move(input), frame.frontier.input);
  plan(frame);
}

void invoke_unstored(const Program& program, Writes&& input, const RunOptions& options, Into into) {
  if (!options.thread.empty()) checkpointer_of(program);
  Run run(program, options, options.thread);
  Frame frame(run, *program.graph, into.values);
  frame.stop = run.deadline ? run.deadline->token() : options.stop;
  if (options.budget.is_set()) run.progress.carry_on({}, options.budget);
  begin_with(frame, std::move(input));
  drive(frame, step_budget(frame));
  if (run.modes != 0) publish(frame);
  into.thread.status = Status::done;
  if (!run.progress.empty()) into.thread.usage = run.progress.carried().usage;
  if (!frame.frontier.arrivals.empty()) into.thread.unfired_joins = unfired_joins(frame.graph, frame.frontier);
}

void pass_interrupts(Session& session, const Decision& decision) {
  Run& run = session.frame().run;
  run.passes_interrupts = true;
  for (const Request& request : session.journal().open_requests()) {
    if (request.kind != RequestKind::before && request.kind != RequestKind::after) continue;
    session.journal().close(request.kind, request.task, RequestStatus::approved,
                            {.by = decision.by, .comment = "resumed"});
    if (request.kind == RequestKind::before) run.note({request.task, NoteKind::released});
  }
}

/// The pending tasks stay as they are, and keep their answers.
void edit_in_place(Session& session, Writes&& edit) {
  session.refuse_if_in_doubt("edit");
  Frame& frame = session.frame();
  std::vector<Note> answers;
  for (const Task& task : frame.tasks) {
    const TaskMemory* memory = frame.memory_of(task);
    if (memory == nullptr || task.state == TaskState::finished) continue;
    if (!memory->steps.empty())
      throw frame.error(Errc::invalid_input, task.node,
                        "is a subgraph that has begun, so the state cannot change as it resumes");
    if (!memory->answers.empty()) answers.push_back({frame.path_of(task), NoteKind::answers, memory->answers});
  }
  for (Write& write : edit) apply(frame, write);
  checkpoint_edit(frame);
  for (const Note& note : answers) frame.run.note(note);
}

}  // namespace

void invoke(const Program& program, Writes&& input, const RunOptions& options, Into into) {
  if (!program.options.checkpointer) return invoke_unstored(program, std::move(input), options, into);
  Session session(program, options.thread.empty() ? random_id() : options.thread, options, into,
                  Access::change_or_create);
  if (options.must_be_new && session.exists())
    throw Error(Errc::stale, concat("thread ", quote(options.thread), " exists already"), {.thread = options.thread});
  session.refuse_if_in_doubt("give new input to");
  session.load_values(options.checkpoint);
  Frame& frame = session.frame();
  frame.run.progress.clear();
  frame.run.progress.carry_on({}, options.budget);
  begin_with(frame, std::move(input));
  write_checkpoint(frame, Source::input);
  ++frame.step;
  session.run();
}

void resume(const Program& program, const std::string& thread, const Answers& answers, Writes&& edit,
            const Decision& decision, const RunOptions& options, Into into) {
  Session session(program, thread, options, into, Access::change);
  session.load();
  session.check_can_continue();
  for (const auto& [id, answer] : answers) record_answer(session, open_request_by_id(session, id), answer, decision);
  if (reject_expired(session)) return;
  pass_interrupts(session, decision);
  if (!edit.empty()) edit_in_place(session, std::move(edit));
  session.run();
}

void recover(const Program& program, const std::string& thread, const RunOptions& options, Into into) {
  Session session(program, thread, options, into, Access::change);
  session.load();
  session.check_can_continue();
  if (!reject_expired(session)) session.run();
}

void replay(const Program& program, const std::string& thread, CheckpointId from, const RunOptions& options,
            Into into) {
  Session session(program, thread, options, into, Access::change);
  session.refuse_if_in_doubt("replay");
  const bool newest = from == 0 || from == session.journal().checkpoint();
  session.load(from);
  session.check_can_continue();
  if (!newest) {
    write_checkpoint(session.frame(), Source::fork);
    ++session.frame().step;
    session.journal().set_status(Status::running);
  }
  if (reject_expired(session)) return;
  pass_interrupts(session, {});
  session.run();
}

void get_state(const Program& program, const std::string& thread, Into into) {
  const RunOptions none;
  Session session(program, thread, none, into, Access::read);
  session.load();
  session.report();
}

void read_checkpoint(const Program& program, const std::string& thread, CheckpointId checkpoint, void* values) {
  const RunOptions none;
  ThreadState unused;
  Session(program, thread, none, {unused, values}, Access::read).load_values(checkpoint);
}

std::vector<CheckpointInfo> get_history(const Program& program, const std::string& thread, Page page) {
  return read_history(checkpointer_of(program), thread, page);
}

std::vector<Request> pending(const Program& program) {
  Checkpointer& checkpointer = checkpointer_of(program);
  std::vector<Request> open = checkpointer.requests({.open_only = true});
  const Time now = program.options.clock();
  std::erase_if(open, [&](const Request& request) {
    return request.kind == RequestKind::wait || request.has_expired(now) ||
           checkpointer.threads({.thread = request.thread, .graph = program.spec.name}).empty();
  });
  return open;
}

std::string only_question(const Program& program, const std::string& thread) {
  Checkpointer& checkpointer = checkpointer_of(program);
  (void)find_thread(checkpointer, thread);
  std::vector<Request> open = checkpointer.requests({.thread = thread, .open_only = true});
  std::erase_if(open, [](const Request& request) { return request.kind != RequestKind::question; });
  if (open.size() == 1) return open.front().id;
  throw Error(Errc::invalid_input,
              concat("thread ", quote(thread), " has ", open.size(), " open questions, not one",
                     open.empty() ? "" : "; answer each by its id"),
              {.thread = thread});
}

}  // namespace stepgraph::detail
