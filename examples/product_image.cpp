// Scores a listing's photograph against a rubric. The model must take images.
//   example-product_image photo.jpg

#include <iostream>
#include <stepgraph/config.hpp>
#include <stepgraph/judge.hpp>
namespace sg = stepgraph;

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("name a PNG, JPEG, GIF or WebP file");
  const auto input =
      sg::update(&sg::JudgeState::images, {sg::image_from_file(argv[1])})
          .set(&sg::JudgeState::criteria,
               {"The background is plain white.", "The whole product is in view.", "There is no text or watermark."});
  for (const sg::Assessment& assessment :
       sg::rubric_judge(sg::Config::load().model()).compile().invoke(input).values.assessments)
    std::cout << (assessment.met ? "yes  " : "no   ") << assessment.criterion << ' ' << assessment.reason << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
