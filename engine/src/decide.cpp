#include <stepgraph/operations.hpp>

#include "schema_check.hpp"
#include "session.hpp"

namespace stepgraph::detail {
namespace {

[[noreturn]] void refuse(Errc code, const Request& request, std::string_view problem) {
  throw Error(code, concat("request ", request.id, ' ', problem), {.thread = request.thread, .node = request.node});
}

[[noreturn]] void refuse_closed(const Request& request) {
  if (request.status == RequestStatus::withdrawn) {
    refuse(Errc::stale, request,
           concat("is stale: thread ", quote(request.thread),
                  " changed after it was made; review the thread's current request"));
  }
  if (request.status == RequestStatus::expired) refuse(Errc::already_decided, request, "has expired");
  refuse(Errc::already_decided, request,
         concat("is already decided: ", name_of(request.status), request.by.empty() ? "" : " by ", request.by));
}

/// Puts into `given` the members of `old` that it left out of a struct, which `decoded` shows with their defaults.
void keep_omitted(Json& given, const Json& decoded, const Json& old) {
  if (!given.is_object() || !decoded.is_object() || !old.is_object()) return;
  for (const auto& [key, value] : decoded.get_object()) {
    const Json* before = old.get_object().if_contains(key);
    if (before == nullptr) continue;
    if (const auto [member, was_omitted] = given.get_object().emplace(key, *before); !was_omitted)
      keep_omitted(member->value(), value, *before);
  }
}

/// The task's input with the approver's edits, and the names of the fields that they touch.
std::pair<Json, std::set<std::string>> edit_input(const Frame& frame, const Task& task, const Request& request,
                                                  const Decision& decision) {
  const Node& node = frame.node_of(task);
  Json input = parse_json(encode(*node.input, frame.input_of(task)));
  const Json shown = input;
  std::set<std::string> fields;
  for (const auto& [pointer, value] : decision.set) {
    const std::string field = pointer.starts_with('/') ? pointer.substr(1, pointer.find('/', 1) - 1) : "";
    if (std::ranges::find(node.editable, field) == node.editable.end()) {
      refuse(Errc::invalid_input, request,
             concat("does not let an approver set ", quote(pointer),
                    node.editable.empty() ? "; nothing is editable" : "; editable: /", join(node.editable, ", /")));
    }
    boost::system::error_code error;
    Json* place = input.find_pointer(pointer, error);
    if (place == nullptr) refuse(Errc::invalid_input, request, concat("shows nothing at ", quote(pointer)));
    *place = value;
    fields.insert(field);
  }
  try {
    keep_omitted(input, parse_json(encode(*node.input, decode(*node.input, input).get())), shown);
    if (node.validate_edit) node.validate_edit(decode(*node.input, input).get());
  } catch (const std::exception& error) {
    refuse(Errc::invalid_input, request, concat("cannot take this edit: ", error.what()));
  }
  return {std::move(input), std::move(fields)};
}

/// Whether this graph's writes go up into a step that has other tasks, whose own an overwrite would discard.
bool shares_a_step(const Frame& frame) {
  return frame.inner != nullptr && !frame.inner->spec.map_out &&
         (frame.inner->parent.tasks.size() > 1 || shares_a_step(frame.inner->parent));
}

/// Changes the task's input without routing again. Siblings read the same state, so their approvals are void.
void apply_edits(Frame& frame, Task& task, const Request& request, const Decision& decision) {
  auto [input, fields] = edit_input(frame, task, request, decision);
  if (task.send != nullptr) {
    task.send->payload = decode(*frame.node_of(task).input, input);
    return frame.run.note({request.task, NoteKind::payload, std::move(input)});
  }
  for (const std::string& name : fields) {
    const std::uint16_t index = frame.graph.state->index_of(name);
    const FieldType& field = frame.graph.state->fields[index];
    if (field.reducing && shares_a_step(frame)) {
      refuse(Errc::invalid_input, request,
             concat("cannot replace ", quote(name), " while tasks beside its subgraph may be adding to it"));
    }
    Write write(index, field.reducing, decode(*field.value, input.at(name)));
    apply(frame, write);
  }
  if (frame.inner != nullptr) {
    frame.inner->end_step({});
    for (const Task& sibling : frame.tasks) {
      const std::string path = frame.path_of(sibling);
      frame.run.note({path, NoteKind::voided});
      for (const RequestKind gate : {RequestKind::approval, RequestKind::before})
        frame.run.journal->close(gate, path, RequestStatus::withdrawn);
    }
    return;
  }
  checkpoint_edit(frame);
}

void approve(Session& session, const Request& request, const Decision& decision) {
  if (request.kind == RequestKind::question) refuse(Errc::invalid_input, request, "is a question; answer it");
  if (request.kind == RequestKind::in_doubt)
    refuse(Errc::invalid_input, request, "asks whether an effect happened; answer \"done\" or \"not_done\"");
  if (request.kind == RequestKind::wait) refuse(Errc::invalid_input, request, "waits for no person; resume its thread");
  JsonObject edits;
  for (const auto& [pointer, value] : decision.set) edits[pointer] = value;
  session.journal().close(request.kind, request.task, RequestStatus::approved, decision,
                          edits.empty() ? Json() : Json(edits));
  if (request.kind == RequestKind::after || request.kind == RequestKind::budget) {
    if (!edits.empty()) refuse(Errc::invalid_input, request, "takes no edits");
    if (request.kind == RequestKind::budget)
      session.frame().run.note({request.task, NoteKind::budget, request.question.at("raise_to")});
    return;
  }
  if (!edits.empty()) session.refuse_if_in_doubt("edit");
  visit_task(session.frame(), request.task, [&](Frame& frame, Task& task) {
    if (!edits.empty()) apply_edits(frame, task, request, decision);
  });
  session.frame().run.note(
      {request.task, request.kind == RequestKind::approval ? NoteKind::approved : NoteKind::released});
}

const Node& node_at(const Graph& top, const Request& request) {
  const Node* node = top.locate(request.node).second;
  if (node == nullptr)
    refuse(Errc::graph_mismatch, request, concat("is for ", quote(request.node), ", which the graph no longer has"));
  return *node;
}

/// Finishes a task without running it.
void skip_task(Session& session, const std::string& path, const JsonObject& output) {
  session.frame().run.note({path, NoteKind::finished, output});
}

/// Returns whether the rejection ended the run.
bool reject(Session& session, const Request& request, RequestStatus status, const Decision& decision) {
  if (request.kind == RequestKind::in_doubt)
    refuse(Errc::invalid_input, request, "asks whether an effect happened; answer \"done\" or \"not_done\"");
  session.journal().close(request.kind, request.task, status, decision);
  std::string route;
  if (request.kind != RequestKind::after) route = node_at(session.frame().graph, request).on_reject;
  if (!route.empty() && !session.frame().run.progress.any_doubt(request.task)) {
    skip_task(session, request.task, {{"go_to", JsonArray{route}}, {"diverted", true}});
    return false;
  }
  session.refuse_if_in_doubt("end");
  Frame& frame = session.frame();
  restore_tasks(frame);
  apply_finished(frame);
  frame.frontier = {.commanded = std::move(frame.frontier.commanded), .diverted = frame.frontier.diverted};
  frame.tasks.clear();
  write_checkpoint(frame, Source::update);
  session.finish(Status::rejected);
  return true;
}

struct Settlement {
  std::optional<bool> done;
  Json result;
};
BOOST_DESCRIBE_STRUCT(Settlement, (), (done, result))

void settle(Session& session, const Request& request, const Json& answer) {
  Settlement settlement;
  if (answer == "done" || answer == "not_done") settlement.done = answer == "done";
  if (answer.is_bool()) settlement.done = answer.get_bool();
  if (answer.is_object()) settlement = from_json<Settlement>(answer);
  if (!settlement.done) JsonPath().expected(R"("done", "not_done" or {"done": true, "result": ...})", answer);

  Run& run = session.frame().run;
  if (std::optional<Effect> effect = run.progress.effect_in_doubt(request.task)) {
    effect->state = *settlement.done ? EffectState::done : EffectState::not_done;
    if (*settlement.done) {
      check_schema(effect->result, settlement.result, {{}, "result"});
      effect->result = settlement.result;
    }
    run.note(effect_note(*effect));
  } else if (*settlement.done) {
    if (!settlement.result.is_null())
      refuse(Errc::invalid_input, request,
             "is about a whole node, so it takes no result; \"not_done\" runs the node again");
    return skip_task(session, request.task, {});
  }
  run.note({request.task, NoteKind::settled});
}

}  // namespace

void refuse_unless_open(const Request& request) {
  if (request.status != RequestStatus::open) refuse_closed(request);
}

Request open_request_by_id(Session& session, const std::string& id) {
  if (std::optional<Request> request = session.journal().find_open(id)) {
    const Program& program = session.frame().run.program;
    if (request->has_expired(program.options.clock())) refuse(Errc::already_decided, *request, "has expired");
    return *request;
  }
  const Request closed = find_request(checkpointer_of(session.frame().run.program), id);
  if (closed.status == RequestStatus::open)
    refuse(Errc::invalid_input, closed, concat("belongs to thread ", quote(closed.thread)));
  refuse_closed(closed);
}

void record_answer(Session& session, const Request& request, const Json& answer, const Decision& decision) {
  if (request.kind != RequestKind::question && request.kind != RequestKind::in_doubt) {
    refuse(Errc::invalid_input, request, "is a gate, not a question; approve or reject it");
  }
  Run& run = session.frame().run;
  try {
    (void)dump_json(answer);
    if (request.kind == RequestKind::in_doubt) {
      settle(session, request, answer);
    } else {
      check_schema(request.answer_schema, answer, {});
      const TaskMemory* memory = run.progress.find(request.task);
      JsonArray answers = memory != nullptr ? memory->answers : JsonArray{};
      answers.push_back(answer);
      run.note({request.task, NoteKind::answers, std::move(answers)});
    }
  } catch (const Error& error) {
    if (error.code() != Errc::invalid_value) throw;
    refuse(Errc::invalid_input, request, concat("cannot take this answer: ", error.what()));
  }
  session.journal().close(request.kind, request.task, RequestStatus::answered, decision, answer);
}

bool reject_expired(Session& session) {
  const Run& run = session.frame().run;
  // A doubt is settled first: a rejection would end the run and bury it.
  if (!session.journal().has_open_requests() || run.progress.any_doubt()) return false;
  return std::ranges::any_of(session.journal().open_requests(), [&](const Request& request) {
    return request.has_expired(run.program.options.clock()) && reject(session, request, RequestStatus::expired, {});
  });
}

void decide(const Program& program, const std::string& id, Verdict verdict, const Json& answer,
            const Decision& decision, const RunOptions& options, Into into) {
  const Request found = find_request(checkpointer_of(program), id);
  refuse_unless_open(found);
  if (!options.thread.empty() && options.thread != found.thread)
    refuse(Errc::invalid_input, found, concat("belongs to thread ", quote(found.thread)));
  if (valid_utf8(decision.by + decision.comment) != decision.by + decision.comment)
    refuse(Errc::invalid_input, found, "needs a name and comment in UTF-8");
  if (verdict != Verdict::approve && !decision.set.empty())
    refuse(Errc::invalid_input, found, "takes edits only with an approval");
  if (found.has_expired(program.options.clock())) {
    recover(program, found.thread, options, into);
    refuse(Errc::already_decided, found, "has expired");
  }

  Session session(program, found.thread, options, into, Session::Access::change);
  const Request request = open_request_by_id(session, id);  // Again, now that nobody else can decide it.
  session.load();
  session.check_can_continue();
  switch (verdict) {
    case Verdict::approve: approve(session, request, decision); break;
    case Verdict::answer: record_answer(session, request, answer, decision); break;
    case Verdict::reject:
      if (reject(session, request, RequestStatus::rejected, decision)) return;
  }
  if (!reject_expired(session)) session.run();
}

std::vector<std::string> expire_requests(const Program& program, const RunOptions& options) {
  Checkpointer& checkpointer = checkpointer_of(program);
  std::vector<std::string> threads;
  std::exception_ptr first_failure;
  for (const Request& request : checkpointer.requests({.open_only = true, .expired_by = program.options.clock()})) {
    if (!threads.empty() && threads.back() == request.thread) continue;
    try {
      if (find_thread(checkpointer, request.thread).graph != program.spec.name) continue;
      ThreadState unused;
      Box values = program.spec.state->value->create();
      recover(program, request.thread, options, {unused, values.get()});
      threads.push_back(request.thread);
    } catch (const Error& error) {
      // One thread's trouble must not keep the others waiting.
      if (error.code() != Errc::busy && error.code() != Errc::not_found && !first_failure)
        first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
  return threads;
}

}  // namespace stepgraph::detail
