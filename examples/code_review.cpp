// Generate, review and improve: a draft must run in the sandbox, and then pass a reviewer.
//   example-code_review run code --task "A function median(numbers)"

#include <stepgraph/host.hpp>
#include <stepgraph/reflection.hpp>
namespace sg = stepgraph;

auto code(const sg::Config& config) {
  auto critic = [review =
                     sg::model_critic(config.model("strong"), "It is correct, and its asserts cover the edge cases.")](
                    const sg::ReflectionState& state, sg::Context& ctx) {
    const sg::CodeResult run = sg::run_code({}, sg::code_in(state.draft), ctx.stop_token());
    return run.ok() ? review(state, ctx) : sg::Critique{run.report()};
  };
  return sg::reflection(
      config.model(),
      {.name = "code",
       .system = "Reply with one Python program in a code fence: the solution, then asserts that test it.",
       .critic = critic,
       .max_rounds = 4});
}

int main(int argc, char** argv) { return sg::Host().add(code).main(argc, argv); }
