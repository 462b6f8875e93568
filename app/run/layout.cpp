#include "app/run/layout.hpp"

#include <fmt/format.h>

#include "solver/errors.hpp"

namespace maxent::run {
namespace {

using formats::Shape;
using formats::to_string;

int position(std::string_view axes, char letter) {
  const std::size_t found = axes.find(letter);
  return found == std::string_view::npos ? -1 : static_cast<int>(found);
}

/// Axes of side 1 need no letter.
std::string spread(std::string_view given, const Shape& shape) {
  const auto long_axes = std::ranges::count_if(shape, [](Index side) { return side > 1; });
  if (given.size() > shape.size() || std::ssize(given) < long_axes) {
    throw InputError(fmt::format("{} does not fit the shape {}", given, to_string(shape)));
  }
  std::string axes;
  std::size_t spare = shape.size() - given.size();
  for (auto letter = given.begin(); const Index side : shape) {
    const bool is_spare = side == 1 && spare > 0;
    spare -= is_spare ? 1 : 0;
    axes += is_spare ? '?' : *letter++;
  }
  return axes;
}

std::string guess(std::string axes, const Shape& shape) {
  constexpr Index most_colours = 4;
  std::string letters;
  std::ranges::copy_if(std::string_view("xyz"), std::back_inserter(letters),
                       [&](char letter) { return position(axes, letter) < 0; });
  std::vector<std::size_t> open;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] == '?') open.push_back(axis);
  }
  // Axes of side 1 are spare, unless they are needed for y and x, or stand between z and x.
  const auto needed = static_cast<std::size_t>(std::ranges::count_if(letters, [](char l) { return l != 'z'; }));
  while (open.size() > needed && shape[open.front()] == 1) open.erase(open.begin());
  while (open.size() > needed && shape[open.back()] == 1) open.pop_back();
  if (open.size() > letters.size()) std::erase_if(open, [&](std::size_t axis) { return shape[axis] == 1; });

  const bool may_be_colour =
      open.size() == 3 && shape[open[2]] <= most_colours && std::min(shape[open[0]], shape[open[1]]) > most_colours;
  if (may_be_colour || open.size() > letters.size()) {
    throw InputError(fmt::format("the file does not say what the axes of its shape {} are; set `axes`, such as {}",
                                 to_string(shape),
                                 may_be_colour ? "yxs for RGB, yxc for channels or zyx for a stack" : "czyx or tcyx"));
  }
  for (std::size_t n = 0; n < open.size(); ++n) axes[open[open.size() - 1 - n]] = letters[n];
  return axes;
}

}  // namespace

std::string resolve_axes(const formats::Description& description, std::string_view given) {
  std::string axes = given.empty() ? guess(description.axes, description.shape) : spread(given, description.shape);
  if (position(axes, 'x') < 0)
    throw InputError(fmt::format("the shape {} has no x axis", to_string(description.shape)));
  return axes;
}

Layout::Layout(const formats::Description& description, std::string axes)
    : shape_(description.shape),
      stated_axes_(description.axes),
      axes_(std::move(axes)),
      spatial_{-1, position(axes_, 'y'), position(axes_, 'x')} {}

void Layout::make_volumes() {
  if (count("z") == 1) {
    throw InputError(
        fmt::format("the PSF is 3D, but the input has no z axis (its shape is {}, its axes {}); give a 2D "
                    "PSF, or set `axes`",
                    to_string(shape_), axes_));
  }
  spatial_[0] = position(axes_, 'z');
}

void Layout::restrict_planes_to(std::string_view letters) {
  spatial_.fill(-1);
  std::ranges::transform(letters, spatial_.end() - std::ssize(letters),
                         [&](char letter) { return position(axes_, letter); });
}

bool Layout::is_spatial(std::size_t axis) const { return std::ranges::count(spatial_, static_cast<int>(axis)) > 0; }

Extent Layout::extent() const {
  Extent extent;
  std::ranges::transform(spatial_, extent.begin(), [&](int axis) { return axis < 0 ? 1 : shape_[axis]; });
  return extent;
}

formats::Selection Layout::selection(Index plane) const {
  formats::Selection selection{spatial_, std::vector<Index>(shape_.size())};
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (is_spatial(axis)) continue;
    selection.at[axis] = plane % shape_[axis];
    plane /= shape_[axis];
  }
  return selection;
}

Index Layout::count(std::string_view letters) const {
  Index product = 1;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (!is_spatial(axis) && position(letters, axes_[axis]) >= 0) product *= shape_[axis];
  }
  return product;
}

Index Layout::index(Index plane, std::string_view letters) const {
  const std::vector<Index> at = selection(plane).at;
  Index index = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (!is_spatial(axis) && position(letters, axes_[axis]) >= 0) index = index * shape_[axis] + at[axis];
  }
  return index;
}

std::size_t Layout::item(Index plane, std::size_t list_length) const {
  if (list_length == 1) return 0;
  if (std::cmp_equal(list_length, plane_count())) return plane;
  if (std::cmp_equal(list_length, count(channel_axes))) return index(plane, channel_axes);
  throw InputError(fmt::format("lists {} values, but the input (axes {}) has {} channels and {} planes in all",
                               list_length, axes_, count(channel_axes), plane_count()));
}

std::string Layout::axes_of(const formats::Description& other) const {
  if (other.is_complex) throw InputError("it holds complex numbers");
  // A file that says no more of its axes than the input does is taken the same way.
  bool is_alike = other.shape.size() == shape_.size();
  for (std::size_t axis = 0; is_alike && axis < shape_.size(); ++axis) {
    is_alike = (other.axes[axis] == '?' || other.axes[axis] == stated_axes_[axis]) &&
               (axes_[axis] != '?' || other.shape[axis] == 1) && (shape_[axis] > 1 || other.shape[axis] == 1);
  }
  return is_alike ? axes_ : resolve_axes(other);
}

formats::Selection Layout::matching(const Shape& shape, const std::string& axes, Index plane) const {
  const std::vector<Index> at = selection(plane).at;
  formats::Selection part{{has_volumes() ? position(axes, 'z') : -1, position(axes, 'y'), position(axes, 'x')},
                          std::vector<Index>(shape.size())};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1 || std::ranges::count(part.axes, axis) > 0) continue;
    const char letter = axes[axis];
    int own = position(axes_, letter);
    if (own < 0 && (letter == 'c' || letter == 's')) own = position(axes_, letter == 'c' ? 's' : 'c');
    if (own < 0 || shape_[own] != shape[axis]) {
      throw InputError(fmt::format("its shape {} with axes {} does not go with the input's {} with axes {}",
                                   to_string(shape), axes, to_string(shape_), axes_));
    }
    part.at[axis] = at[own];
  }
  return part;
}

std::string Layout::label(Index plane, std::string_view except) const {
  const std::vector<Index> at = selection(plane).at;
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (!is_spatial(axis) && shape_[axis] > 1 && position(except, axes_[axis]) < 0) {
      parts.push_back(fmt::format("{} {}", axes_[axis], at[axis]));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace maxent::run
