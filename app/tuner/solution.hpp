// One set of settings, and the pixels that have been solved with it.
#pragma once

#include "app/tuner/choices.hpp"
#include "app/tuner/layer.hpp"

namespace maxent::tuner {

/// Copies share their layers.
struct Solution {
  std::shared_ptr<const run::Job> job;
  std::vector<Index> planes;     ///< those on the screen: one, or red, green and blue
  std::optional<Choice> choice;  ///< empty until alpha and the prior are known
  bool is_provisional = false;   ///< the choices are those of earlier settings

  /// One a plane. Outside `solved` they hold results of earlier settings, which the next solve starts from.
  std::vector<std::shared_ptr<Layer>> images, residuals;
  std::vector<Box> solved;
  std::optional<Box> overview;  ///< the slice that is solved at low resolution only

  [[nodiscard]] Question question() const { return {job, planes.front()}; }
  [[nodiscard]] Extent frame() const { return job->input.layout.extent(); }
  /// Radio maps and Fourier samples are solved whole, whatever region is asked for.
  [[nodiscard]] bool has_tiles() const { return job->problems.front().settings.measurement == Measurement::blur; }
  /// What to solve for a view.
  [[nodiscard]] Box region_around(const Box& visible) const;
  [[nodiscard]] bool covers(const Box& box) const;

  void show(std::vector<Index> shown, const Choices& choices);
  void change(std::shared_ptr<const run::Job> changed, const Choices& choices);
  /// Takes the settings' own choices. The pixels stay valid if the provisional ones were the same.
  void settle(Choice own);
  [[nodiscard]] Solution with_own_layers() const;

  /// The shown planes alone, with no sinks, starting from the layers.
  [[nodiscard]] Problem shown_problem(const Box& region) const;
  /// Readies the layers, and gives the problem that fills this region of them.
  Problem begin(const Box& region);
  void finish(const Box& region);

 private:
  [[nodiscard]] bool has_hidden_planes() const;
  void forget_solved();
};

}  // namespace maxent::tuner
