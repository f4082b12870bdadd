// Reflection with a model as the critic.
//   example-essay run essay --task "Why does tea go stale?"

#include <stepgraph/host.hpp>
#include <stepgraph/reflection.hpp>
namespace sg = stepgraph;

auto essay(const sg::Config& config) {
  return sg::reflection(config.model(),
                        {.name = "essay",
                         .system = "Write an essay of three paragraphs.",
                         .critic = sg::model_critic(config.model("strong"),
                                                    "It makes one claim, gives evidence, and answers an objection.")});
}

int main(int argc, char** argv) { return sg::Host().add(essay).main(argc, argv); }
