// How an array of any axes divides into the planes or volumes that the solver takes.
#pragma once

#include "app/formats/dataset.hpp"

namespace maxent::run {

/// A letter for each axis: those of `given` if it is not empty, or else the file's own, with x, y and z for the last
/// of those that it leaves open. Spare axes of side 1 stay '?'. Throws InputError where a guess would be unsafe.
std::string resolve_axes(const formats::Description& description, std::string_view given = {});

/// Planes are numbered in the file's order. A volume counts as one plane.
class Layout {
 public:
  Layout(const formats::Description& description, std::string axes);

  /// From now on z is an axis of each plane, not one to count planes along.
  void make_volumes();
  /// From now on a plane has just these of the axes z, y and x.
  void restrict_planes_to(std::string_view letters);

  [[nodiscard]] const std::string& axes() const { return axes_; }
  [[nodiscard]] bool has_volumes() const { return spatial_[0] >= 0; }
  [[nodiscard]] Extent extent() const;
  [[nodiscard]] formats::Selection selection(Index plane) const;

  /// The number of combinations along these axes, and which of them a plane is. Axes within a plane do not count.
  [[nodiscard]] Index count(std::string_view letters) const;
  [[nodiscard]] Index index(Index plane, std::string_view letters) const;
  [[nodiscard]] Index plane_count() const { return count(axes_); }
  static constexpr std::string_view channel_axes = "csfp";

  /// Which entry of a list with one a plane, one a channel or just one serves a plane. Throws InputError for others.
  [[nodiscard]] std::size_t item(Index plane, std::size_t list_length) const;

  /// The axes of a PSF or map that goes with this array.
  [[nodiscard]] std::string axes_of(const formats::Description& other) const;
  /// Its part for a plane: along an axis that it lacks, one part serves all. Throws InputError if it has no such part.
  [[nodiscard]] formats::Selection matching(const formats::Shape& shape, const std::string& axes, Index plane) const;

  /// Such as "t 3, c 1", leaving out axes of side 1 and those in `except`.
  [[nodiscard]] std::string label(Index plane, std::string_view except = {}) const;

 private:
  [[nodiscard]] bool is_spatial(std::size_t axis) const;

  formats::Shape shape_;
  std::string stated_axes_;
  std::string axes_;
  std::array<int, 3> spatial_;
};

}  // namespace maxent::run
