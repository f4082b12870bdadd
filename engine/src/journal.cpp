#include "journal.hpp"

namespace stepgraph::detail {

Journal::Journal(const Program& program, const std::string& thread, const std::optional<StoredThread>& stored)
    : program_(program), info_{.thread = thread, .graph = program.spec.name} {
  in_flight_.thread = thread;
  if (!stored) return;
  info_ = stored->info;
  move_to(stored->lineage.back());
  in_flight_.expected_head = last_id_ = stored->progress.empty() ? checkpoint_ : stored->progress.back().id;
  for (Request request : stored->open_requests) {
    const Upgrade upgrade(program, request.graph_version);
    request.node = upgrade.path(request.node);
    request.task = upgrade.path(request.task);
    request.graph_version = program.spec.version;
    RequestKey key{request.kind, request.task};
    add_open(std::move(key), std::move(request));
  }
}

void Journal::add_open(RequestKey key, Request request) {
  keys_by_id_.emplace(request.id, key);
  open_.emplace(std::move(key), OpenRequest{opened_++, std::move(request)});
  has_open_ = true;
}

void Journal::move_to(const Record& checkpoint) {
  checkpoint_ = checkpoint.id;
  step_ = checkpoint.step;
}

Record& Journal::add_record(Source source, std::string state, std::string body) {
  if (const std::size_t limit = program_.options.limits.state_bytes; body.size() > limit) {
    throw Error(Errc::limit_exceeded, concat("a record takes ", body.size(), " bytes, over the limit of ", limit,
                                             "; keep bulk data outside the state or raise Limits::state_bytes"));
  }
  std::string trace = trace_.size() == 0 ? "" : trace_.close(']').take();
  pending_.records.push_back({++last_id_, checkpoint_, step_ + 1, source, program_.spec.version,
                              program_.options.clock(), std::move(state), std::move(body), std::move(trace)});
  return pending_.records.back();
}

const Record& Journal::add_checkpoint(Source source, std::string state, std::string body) {
  const std::lock_guard lock(mutex_);
  const Record& record = add_record(source, std::move(state), std::move(body));
  move_to(record);
  return record;
}

void Journal::add_note(const Note& note) {
  JsonWriter body;
  body.open('{').key("task").string(note.task).key("kind").string(name_of(note.kind));
  if (!note.data.is_null()) body.key("data").value(note.data, JsonPath::envelope());
  const std::lock_guard lock(mutex_);
  add_record(note.kind == NoteKind::effect ? Source::effect : Source::task, {}, body.close('}').take());
}

void Journal::add_trace(const Traced& attempt) {
  const std::lock_guard lock(mutex_);
  if (trace_.size() == 0) trace_.open('[');
  trace_.open('[').string(attempt.node).integer(attempt.attempt).integer(attempt.duration.count()).open('[');
  for (std::size_t index = 0; index < attempt.state.fields.size(); ++index) {
    const bool written = std::ranges::find(attempt.writes, index, &Write::field) != attempt.writes.end();
    if (written) trace_.string(attempt.state.fields[index].name);
  }
  trace_.close(']');
  if (!attempt.error.empty()) trace_.string(valid_utf8(attempt.error));
  trace_.close(']');
}

void Journal::set_status(Status status, std::string_view error) {
  if (trace_.size() > 0) add_note({});
  const std::lock_guard lock(mutex_);
  info_.updated_at = program_.options.clock();
  if (info_.status == Status::unused) info_.created_at = info_.updated_at;
  info_.status = status;
  info_.error = valid_utf8(error);
  info_.graph_version = program_.spec.version;
  pending_.info = info_;
}

bool Journal::is_open(RequestKind kind, const std::string& task) const {
  const std::lock_guard lock(mutex_);
  return open_.contains({kind, task});
}

std::optional<Request> Journal::find_open(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = keys_by_id_.find(id);
  return found == keys_by_id_.end() ? std::nullopt : std::optional(open_.at(found->second).request);
}

std::vector<Request> Journal::open_requests() const {
  const std::lock_guard lock(mutex_);
  std::vector<const OpenRequest*> ordered;
  for (const auto& [key, open] : open_) ordered.push_back(&open);
  std::ranges::sort(ordered, {}, &OpenRequest::order);
  std::vector<Request> requests;
  for (const OpenRequest* open : ordered) requests.push_back(open->request);
  return requests;
}

void Journal::open(Request request, std::optional<Duration> lifetime) {
  const std::lock_guard lock(mutex_);
  RequestKey key{request.kind, request.task};
  if (const auto found = open_.find(key); found != open_.end()) {
    const bool is_same = request.kind != RequestKind::wait && found->second.request.question == request.question;
    if (is_same || !request.shows_only_its_question()) return;
    close_locked(key, RequestStatus::withdrawn, {}, {});
  }
  request.id = random_id();
  request.thread = info_.thread;
  request.checkpoint = checkpoint_;
  request.graph_version = program_.spec.version;
  request.created_at = program_.options.clock();
  if (lifetime) request.expires_at = request.created_at + std::min<Duration>(*lifetime, std::chrono::years(1000));
  pending_.requests.push_back(request);
  add_open(std::move(key), std::move(request));
}

void Journal::close(RequestKind kind, const std::string& task, RequestStatus status, const Decision& decision,
                    Json answer) {
  const std::lock_guard lock(mutex_);
  close_locked({kind, task}, status, decision, std::move(answer));
}

void Journal::close_locked(const RequestKey& key, RequestStatus status, const Decision& decision, Json answer) {
  auto closed = open_.extract(key);
  if (!closed) return;
  Request& request = pending_.requests.emplace_back(std::move(closed.mapped().request));
  keys_by_id_.erase(request.id);
  const bool lapsed = request.has_expired(program_.options.clock());
  request.status = status == RequestStatus::withdrawn && lapsed ? RequestStatus::expired : status;
  request.by = decision.by;
  request.comment = decision.comment;
  request.answer = std::move(answer);
  request.decided_at = program_.options.clock();
  has_open_ = !open_.empty();
}

void Journal::withdraw_all() {
  const std::lock_guard lock(mutex_);
  while (!open_.empty()) close_locked(open_.begin()->first, RequestStatus::withdrawn, {}, {});
}

void Journal::withdraw_inside(const std::string& task) {
  for (const Request& request : open_requests()) {
    if (request.task.starts_with(task + '/')) close(request.kind, request.task, RequestStatus::withdrawn);
  }
}

void Journal::flush() {
  std::unique_lock lock(mutex_);
  const bool nothing_new = pending_.records.empty() && pending_.requests.empty() && !pending_.info;
  // Tasks that flush during a commit share the next one.
  const std::uint64_t needed = commits_begun_ + (nothing_new ? 0 : 1);
  commit_ended_.wait(lock, [&] { return commits_ended_ >= needed || commits_ended_ == commits_begun_; });
  if (commits_ended_ < needed && !failure_) commit_pending(lock);
  if (failure_) std::rethrow_exception(failure_);
}

void Journal::commit_pending(std::unique_lock<std::mutex>& lock) {
  ++commits_begun_;
  std::swap(in_flight_.records, pending_.records);
  std::swap(in_flight_.requests, pending_.requests);
  in_flight_.info = std::exchange(pending_.info, std::nullopt);
  lock.unlock();

  std::exception_ptr failure;
  try {
    program_.options.checkpointer->commit(in_flight_);
  } catch (...) {
    failure = std::current_exception();
  }
  if (!in_flight_.records.empty()) in_flight_.expected_head = in_flight_.records.back().id;
  in_flight_.records.clear();
  in_flight_.requests.clear();

  lock.lock();
  failure_ = failure;
  ++commits_ended_;
  commit_ended_.notify_all();
}

}  // namespace stepgraph::detail
