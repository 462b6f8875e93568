#include "app/simulate/phantoms.hpp"

#include <numbers>
#include <stdexcept>
#include <string>

namespace maxent::simulate {
namespace {

using Point = std::array<double, 3>;
constexpr double full_turn = 2 * std::numbers::pi;

/// Adds `shape(dz, dy, dx)` to the pixels within `reach` of a point.
template <typename Shape>
void paint(Image& image, const Point& centre, double reach, const Shape& shape) {
  Box near;
  for (int axis = 0; axis < 3; ++axis) {
    near.origin[axis] = std::lround(centre[axis] - reach);
    near.size[axis] = std::lround(2 * reach) + 2;
  }
  const Box box = intersection(near, {{}, image.extent()});
  const auto from = [&](Index at, int axis) { return static_cast<double>(at) - centre[axis]; };
  for (Index z = box.origin[0]; z < box.end(0); ++z) {
    for (Index y = box.origin[1]; y < box.end(1); ++y) {
      for (Index x = box.origin[2]; x < box.end(2); ++x) {
        image(z, y, x) += static_cast<float>(shape(from(z, 0), from(y, 1), from(x, 2)));
      }
    }
  }
}

void paint_spot(Image& image, const Point& centre, double sigma, double height) {
  paint(image, centre, 4 * sigma, [&](double z, double y, double x) {
    return height * std::exp(-(z * z + y * y + x * x) / (2 * sigma * sigma));
  });
}

Point anywhere(const Image& image, Random& random) {
  const auto along = [&](int axis) { return random.uniform() * static_cast<double>(image.extent()[axis] - 1); };
  return {along(0), along(1), along(2)};
}

/// The number of objects at one in `pixels_each`, and one at least.
Index count_for(const Image& image, Index pixels_each) { return ceil_div(volume(image.extent()), pixels_each); }

/// From 1 inside to 0 outside, over about a pixel; `beyond` is the distance past the edge.
double soft_edge(double beyond) { return std::clamp(0.5 - beyond, 0.0, 1.0); }

/// An inclined exponential disc with two logarithmic arms.
void paint_galaxy(Image& image, Random& random) {
  const Point centre = anywhere(image, random);
  const double scale = random.uniform(3, 9);
  const double angle = random.uniform(0, full_turn);
  const double flattening = random.uniform(0.4, 1);
  const double height = random.uniform(0.03, 0.1);
  paint(image, centre, 9 * scale, [&](double z, double y, double x) {
    const double along = x * std::cos(angle) + y * std::sin(angle);
    const double across = (y * std::cos(angle) - x * std::sin(angle)) / flattening;
    const double radius = std::hypot(along, across, z) / scale;
    const double arms = std::cos(2 * std::atan2(across, along) - 5 * std::log(radius + 0.3));
    return height * (std::exp(-radius) * (1 + 0.8 * arms * std::min(radius, 1.0)) + 2 * std::exp(-6 * radius));
  });
}

/// Stars over two decades of flux, every fourth with a close companion, and galaxies, on a faint sky.
Image stars(const Extent& extent, Random& random) {
  constexpr double star_sigma = 0.6;
  Image image(extent, 0.002F);
  for (Index n = count_for(image, 12'000); n > 0; --n) paint_galaxy(image, random);
  for (Index n = count_for(image, 500); n > 0; --n) {
    const Point at = anywhere(image, random);
    const double height = std::pow(100, std::pow(random.uniform(), 2.5) - 1);
    paint_spot(image, at, star_sigma, height);
    const double angle = random.uniform(0, full_turn);
    if (n % 4 == 0) {
      paint_spot(image, {at[0], at[1] + 3.5 * std::sin(angle), at[2] + 3.5 * std::cos(angle)}, star_sigma, height / 2);
    }
  }
  return image;
}

/// A stiff random walk.
void paint_filament(Image& image, Point at, double heading, double length, Random& random) {
  constexpr double step = 0.5;
  const double height = random.uniform(0.08, 0.2);
  const double climb = image.extent()[0] > 1 ? random.uniform(-0.25, 0.25) : 0;
  double bend = 0;
  for (auto steps = std::lround(length / step); steps > 0; --steps) {
    bend = 0.95 * bend + 0.003 * random.normal();
    heading += bend;
    at = {at[0] + step * climb, at[1] + step * std::sin(heading), at[2] + step * std::cos(heading)};
    paint_spot(image, at, 0.6, height);
  }
}

/// Nuclei, with filaments that spread from them and vesicles in between.
Image cells(const Extent& extent, Random& random) {
  Image image(extent, 0.02F);
  for (Index n = count_for(image, 14'000 * extent[0]); n > 0; --n) {
    const Point centre = anywhere(image, random);
    const double radius = random.uniform(11, 17);
    paint(image, centre, 1.3 * radius + 1, [&](double z, double y, double x) {
      const double beyond = std::hypot(z, y, x / 1.3) - radius;
      return soft_edge(beyond) * (0.3 + 0.3 * std::exp(beyond / 1.5));
    });
    for (int filament = 0; filament < 16; ++filament) {
      const double heading = random.uniform(0, full_turn);
      const Point start{centre[0], centre[1] + radius * std::sin(heading),
                        centre[2] + 1.3 * radius * std::cos(heading)};
      paint_filament(image, start, heading, random.uniform(40, 120), random);
    }
  }
  for (Index n = count_for(image, 900 * extent[0]); n > 0; --n) {
    const Point at = anywhere(image, random);
    paint_spot(image, at, 1, random.uniform(0.4, 1.2));
  }
  return image;
}

/// Hollow shells and small solid beads.
Image beads(const Extent& extent, Random& random) {
  Image image(extent, 0.005F);
  for (Index n = count_for(image, 40'000); n > 0; --n) {
    const double radius = random.uniform(5, 10);
    paint(image, anywhere(image, random), radius + 3,
          [&](double z, double y, double x) { return 0.3 * std::exp(-std::pow(std::hypot(z, y, x) - radius, 2)); });
  }
  for (Index n = count_for(image, 6000); n > 0; --n) {
    const Point at = anywhere(image, random);
    paint_spot(image, at, 0.9, random.uniform(0.4, 1));
  }
  return image;
}

/// Reflectance at (u, v), each from 0 to 1: a Siemens star, bars that narrow, a step wedge and rows of dots.
double chart_at(double u, double v) {
  constexpr double dark = 0.06;
  constexpr double light = 0.9;
  const double x = 2 * std::fmod(u, 0.5) - 0.5;
  const double y = 2 * std::fmod(v, 0.5) - 0.5;
  if (std::max(std::abs(x), std::abs(y)) > 0.45) return light;
  if (u < 0.5 && v < 0.5) return std::hypot(x, y) < 0.45 && std::sin(18 * std::atan2(y, x)) > 0 ? dark : light;
  if (v < 0.5) {
    const double along = (y < 0 ? x : -x) + 0.45;
    return std::abs(y) > 0.03 && std::sin(full_turn * (4 * along + 13 * along * along)) > 0 ? dark : light;
  }
  const double column = std::floor((x + 0.45) / 0.18);
  const double row = std::floor((y + 0.45) / 0.18);
  if (u < 0.5) return dark + (light - dark) * std::pow((5 * row + column) / 25, 2);
  const double radius = 0.07 * std::pow(0.66, column);
  const bool is_dot = std::hypot(x + 0.36 - 0.18 * column, y + 0.36 - 0.18 * row) < radius;
  return is_dot ? light - (light - dark) * std::pow(0.6, row) : light;
}

Image chart(const Extent& extent) {
  constexpr int samples = 3;  // a pixel, along each axis
  const auto fraction = [&](Index sample, int axis) {
    return (static_cast<double>(sample) + 0.5) / static_cast<double>(samples * extent[axis]);
  };
  Image image(extent);
  for (Index y = 0; y < samples * extent[1]; ++y) {
    for (Index x = 0; x < samples * extent[2]; ++x) {
      const auto value = static_cast<float>(chart_at(fraction(x, 2), fraction(y, 1)));
      for (Index z = 0; z < extent[0]; ++z) image(z, y / samples, x / samples) += value;
    }
  }
  return image;
}

}  // namespace

Image phantom(std::string_view name, const Extent& extent, Random& random) {
  if (name == "stars") return stars(extent, random);
  if (name == "cells") return cells(extent, random);
  if (name == "beads") return beads(extent, random);
  if (name == "chart") return chart(extent);
  throw std::logic_error("no phantom is named " + std::string(name));
}

}  // namespace maxent::simulate
