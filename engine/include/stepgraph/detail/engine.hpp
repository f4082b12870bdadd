#pragma once

#include <stepgraph/detail/spec.hpp>
#include <stepgraph/outline.hpp>

namespace stepgraph::detail {

struct Program;

/// Where a call leaves its result. `values` points to a default-constructed state.
struct Into {
  ThreadState& thread;
  void* values;
};

enum class Verdict { approve, reject, answer };

// The untyped engine behind `CompiledGraph`, which documents each call.
std::shared_ptr<const Program> compile(const GraphSpec& spec, CompileOptions options);
std::shared_ptr<const Program> rebind(const Program& program, std::shared_ptr<Checkpointer> checkpointer,
                                      std::shared_ptr<Store> store);
std::shared_ptr<const Program> isolate(const Program& program, std::string_view path);
const GraphSpec& spec_of(const Program& program);
const CompileOptions& options_of(const Program& program);
const std::vector<std::string>& warnings_of(const Program& program);
Outline outline(const Program& program);

void invoke(const Program& program, Writes&& input, const RunOptions& options, Into into);
void resume(const Program& program, const std::string& thread, const Answers& answers, Writes&& edit,
            const Decision& decision, const RunOptions& options, Into into);
void recover(const Program& program, const std::string& thread, const RunOptions& options, Into into);
void replay(const Program& program, const std::string& thread, CheckpointId from, const RunOptions& options, Into into);
void decide(const Program& program, const std::string& request, Verdict verdict, const Json& answer,
            const Decision& decision, const RunOptions& options, Into into);
void update_state(const Program& program, const std::string& thread, Writes&& writes, const UpdateOptions& options,
                  Into into);
void get_state(const Program& program, const std::string& thread, Into into);
void read_checkpoint(const Program& program, const std::string& thread, CheckpointId checkpoint, void* values);
std::vector<CheckpointInfo> get_history(const Program& program, const std::string& thread, Page page);
std::vector<std::string> expire_requests(const Program& program, const RunOptions& options);
std::vector<Request> pending(const Program& program);
std::string only_question(const Program& program, const std::string& thread);

Writes parse_update(const Program& program, const Json& fields, bool input_only);
JsonObject input_schema(const Program& program);
/// Throws `Errc::stale` or `already_decided`, saying why.
void refuse_unless_open(const Request& request);
std::string random_id();

}  // namespace stepgraph::detail
