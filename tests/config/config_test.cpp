#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "app/config/read.hpp"
#include "app/config/write.hpp"

namespace maxent::config {
namespace {

const std::string minimal = "input: in.npy\npsf: psf.npy\noutput: out.npy\n";

Config read(const std::string& text) {
  Config config = read_text(reconstruction_schema(), text, "job.yaml", "/jobs");
  check_complete(config);
  return config;
}

std::string refusal(const std::string& text) {
  try {
    read(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

TEST(Config, TypedFormsMeanTheSame) {
  const std::string clean = to_yaml(read(minimal + "entropy:\n  alpha: 1000\n  prior: pixel\n  signed: true\n"));
  for (const std::string& text : {
           "\xEF\xBB\xBF" + minimal + "entropy:\r\n  alpha: 1e3\r\n  prior: PIXEL\r\n  signed: Yes\r\n",
           std::string(
               "input: in.npy\rpsf: psf.npy\routput: out.npy\rentropy: {alpha: 1e3, prior: pixel, signed: yes}"),
           minimal + "entropy: {alpha: 01000, prior: 'Pixel', signed: on}",
           minimal + "entropy.alpha: +1.0E+3  # it's large\nEntropy:\n    Prior: pixel\n    signed: \"true\"\nnoise:\n",
           "---\n" + minimal + "entropy:\n  <<: {alpha: 5, prior: pixel}\n  alpha: 1000.\n  signed: true\n...\n",
           std::string("{\n\t\"input\": \"in.npy\", \"psf\": {\"file\": \"./psf.npy\"}, \"output\": \"a/../out.npy\",\n"
                       "\t\"entropy\": {\"alpha\": 1000, \"prior\": \"pixel\", \"signed\": true}\n}"),
       }) {
    EXPECT_EQ(to_yaml(read(text)), clean) << text;
  }
}

TEST(Config, MistakesAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"entropy:\n  alhpa: 1\n", "job.yaml:5: unknown key \"entropy.alhpa\"; did you mean entropy.alpha?"},
      {"alpha: 1\n", "did you mean entropy.alpha?"},
      {"nosie:\n  sigma: 1\n", "did you mean noise?"},
      {"solver:\n  qqqqqq: 1\n", "the keys here are tolerance, max_iterations"},
      {"output: b.npy\n", "job.yaml:4: output: given twice; the first is on line 3"},
      {"entropy.icf: 1\nentropy: {icf: 2}\n", "entropy.icf: given twice"},
      {"tiles:\n\tsize: 64\n", "job.yaml:5: indent with spaces, not a tab"},
      {"mask:\u00a0m.png\n", "job.yaml:4: type a plain space in place of the no-break space"},
      {"report: \"r.json\nmask: m.png\n", "job.yaml:4: the quote is not closed"},
      {"noise:\n  sigma: -2\n", "job.yaml:5: noise.sigma: \"-2\" is not a number above 0, a file or auto"},
      {"noise:\n  sigma: 0,5\n", "write decimals with a point"},
      {"entropy: {alpha: .nan}\n", "entropy.alpha: \".nan\" is not"},
      {"entropy: {alpha: inf}\n", "entropy.alpha: \"inf\" is not"},
      {"entropy: {prior: gradiant}\n", "did you mean gradient?"},
      {"solver: {max_iterations: 1O0}\n", "solver.max_iterations: \"1O0\" is not a whole number"},
      {"tiles: {size: [8, 2.5]}\n", "tiles.size: \"2.5\" is not a whole number"},
      {"mask:\n", "job.yaml:4: mask: has no value"},
      {"noise: poisson\n", "noise: expected `key: value` lines under it: model"},
      {"memory_limit: 4\n", "with its unit"},
      {"device: cuda:x\n", "cuda:N"},
      {"axes: zzyx\n", "axes: \"zzyx\" is not"},
      {"noise: {sigma: 1, variance: 1}\n", "noise.variance: give either this or noise.sigma"},
      {"noise: {model: gaussian, gain: 2}\n", "noise.gain: applies to poisson noise"},
      {"noise: {gain: [1, 2], offset: [1, 2, 3]}\n", "lists 3 values"},
      {"psf.fwhm: 3\n", "does not go with a PSF file"},
      {"---\nmask: m.png\n", "a second document"},
      {"mask: &loop [*loop]\n", "contains it"},
      {"mask: " + std::string(100, '[') + std::string(100, ']') + "\n", "16 levels"},
      {"#" + std::string(5'000'000, ' '), "bytes at most"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, refusal(minimal + text));
  }
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "job.yaml: output: this key is needed",
                      refusal("input: a.npy\npsf: b.npy"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "psf: give a file", refusal("input: a.npy\noutput: b.npy"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "empty", refusal("# nothing\n"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "stray comma", refusal(","));
}

TEST(Config, AliasesCannotExpandWithoutBound) {
  std::ostringstream text;
  text << "a0: &a0 [x, x, x, x]\n";
  for (int level = 1; level < 14; ++level) {
    text << "a" << level << ": &a" << level << " [";
    for (int copy = 0; copy < 9; ++copy) text << "*a" << level - 1 << ", ";
    text << "x]\n";
  }
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "with aliases expanded", refusal(text.str()));
}

TEST(Config, PathsAndSizes) {
  ASSERT_EQ(setenv("HOME", "/home/ada", 1), 0);
  const Config config =
      read("input: ~/Zoë's data/a b.TIF\npsf: ../p.fits[SCI,2]\noutput: /o.npy\nmemory_limit: 1.5 GiB");
  EXPECT_EQ(config.file("input"), "/home/ada/Zoë's data/a b.TIF");
  EXPECT_EQ(config.file("psf.file"), "/p.fits[SCI,2]");
  EXPECT_EQ(config.number("memory_limit"), 1.5 * (1 << 30));
  EXPECT_EQ(read(minimal + "memory_limit: 4gb").number("memory_limit"), 4e9);
}

TEST(Config, WrittenTextReadsBackExactly) {
  const Config config = read(
      "input: '#1: \"a\".npy'\noutput: out.npy\nentropy: {alpha: [0.1234567890123456789, 3e-300, chi2]}\n"
      "psf: [a.npy, {file: b.npy, origin: [3.5, 4]}, {model: moffat, fwhm: [2, 3]}]\ndevice: CUDA:1");
  const Config again = read(to_yaml(config));
  for (const Key& key : config.schema().keys)
    EXPECT_TRUE(again.values(key.name) == config.values(key.name)) << key.name;
  EXPECT_EQ(again.number("entropy.alpha", 0), 0.1234567890123456789);
  EXPECT_EQ(again.per_axis("psf.origin", 7, 1), (std::array{7.0, 3.5, 4.0}));
}

TEST(Config, AssignReplacesAKeyOrASection) {
  Config config = read(minimal);
  assign(config, "psf", "{model: gaussian, fwhm: 2}", "--set", "/here");
  assign(config, "psf.fwhm", "[3, 4]", "--set", "/here");
  assign(config, "output", "{a} #1: b.npy", "--set", "/here");
  EXPECT_THROW(assign(config, "psf", "{fwhm: -1}", "--set", "/here"), InputError);
  check_complete(config);
  EXPECT_FALSE(config.file("psf.file"));
  EXPECT_EQ(config.per_axis("psf.fwhm", 0), (std::array{0.0, 3.0, 4.0}));
  EXPECT_EQ(config.file("output"), "/here/{a} #1: b.npy");
}

/// With MAXENT_UPDATE_DOCS set, this rewrites the tables instead.
TEST(Config, ManualHasTheSchemasTables) {
  std::ostringstream stream;
  stream << std::ifstream(MANUAL).rdbuf();
  std::string current = stream.str();
  std::size_t start = 0;
  for (const Schema* schema : {&reconstruction_schema(), &simulation_schema()}) {
    start = current.find("| Key | Values |", start + 1);
    ASSERT_NE(start, std::string::npos);
    current.replace(start, current.find("\n\n", start) + 1 - start, reference_table(*schema));
  }
  if (std::getenv("MAXENT_UPDATE_DOCS") != nullptr) {
    std::ofstream(MANUAL) << current;
  } else {
    EXPECT_TRUE(stream.str() == current) << "docs/configuration.md is stale: run this test with MAXENT_UPDATE_DOCS=1";
  }
}

}  // namespace
}  // namespace maxent::config
