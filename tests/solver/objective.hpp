// The objective of docs/method.md in double precision and plain loops, sharing no code with the kernels.
#pragma once

#include <cmath>
#include <vector>

#include "solver/engine/task.hpp"

namespace maxent::testing {

class Objective {
 public:
  /// The tile's unknowns fill `domain`, and its data lie inside that by the kernel's reach.
  Objective(const TileParameters& given, const Extent& domain, const Image& kernel, const Image& data, bool is_smooth)
      : given_(given), domain_(domain), kernel_(kernel), data_(data), is_smooth_(is_smooth) {}

  double operator()(const std::vector<double>& root) const {
    return misfit(root) + given_.alpha * (is_smooth_ ? smooth_entropy(root) : pixel_entropy(root));
  }

 private:
  [[nodiscard]] double above_floor(double x) const {
    const double soft = (x + std::sqrt(x * x + 0.25)) / 2;
    return given_.link == Link::linear ? x : given_.link == Link::square ? x * x / 4 : soft * soft / 4;
  }

  [[nodiscard]] double misfit(const std::vector<double>& root) const {
    const Extent size = kernel_.extent();
    double total = 0;
    for_each_pixel(data_.extent(), [&](const Extent& at) {
      if (std::isnan(data_(at))) return;
      double blurred = 0;
      for_each_pixel(size, [&](const Extent& tap) {
        Extent from{};
        for (int axis = 0; axis < 3; ++axis) from[axis] = at[axis] + size[axis] - 1 - tap[axis];
        blurred += kernel_(tap) * (given_.floor + above_floor(root[offset(from, dense(domain_))]));
      });
      const double model = given_.exposure * blurred + given_.background;
      const double datum = data_(at);
      if (datum >= given_.saturation && model > datum) return;
      if (given_.photon_size == 0) {
        total += (model - datum) * (model - datum) / (2 * given_.variance);
        return;
      }
      const auto photons = [&](double value) {
        return (value + given_.variance / given_.photon_size) / given_.photon_size;
      };
      total += photons(model) - photons(datum) + photons(datum) * std::log(photons(datum) / photons(model));
    });
    return total;
  }

  [[nodiscard]] double pixel_entropy(const std::vector<double>& root) const {
    const double m = given_.default_level;
    double total = 0;
    for (const double x : root) {
      const double f = above_floor(x);
      total += given_.link == Link::linear ? f * std::asinh(f / (2 * m)) - std::hypot(f, 2 * m) + 2 * m
                                           : f * std::log(f / m) - f + m;
    }
    return total;
  }

  /// The weighted mean square, over one window, of the difference of these orders along z, y and x.
  [[nodiscard]] double mean_square(const std::vector<double>& root, const Extent& corner, const Extent& orders) const {
    const bool is_plane = domain_[0] == 1;
    static const std::vector<std::vector<double>> taps{{1}, {-1, 1}, {1, -2, 1}};
    static const std::vector<std::vector<double>> weights{{0.25, 0.5, 0.25}, {0.5, 0.5}, {1}};
    double total = 0;
    for_each_pixel({is_plane ? 1 : 3 - orders[0], 3 - orders[1], 3 - orders[2]}, [&](const Extent& place) {
      double difference = 0;
      for_each_pixel({orders[0] + 1, orders[1] + 1, orders[2] + 1}, [&](const Extent& tap) {
        double factor = 1;
        Extent at{};
        for (int axis = 0; axis < 3; ++axis) {
          factor *= taps[orders[axis]][tap[axis]] * std::pow(given_.inverse_spacing[axis], orders[axis]);
          at[axis] = corner[axis] + place[axis] + tap[axis];
        }
        difference += factor * root[offset(at, dense(domain_))];
      });
      total += (is_plane ? 1 : weights[orders[0]][place[0]]) * weights[orders[1]][place[1]] *
               weights[orders[2]][place[2]] * difference * difference;
    });
    return total;
  }

  [[nodiscard]] double smooth_entropy(const std::vector<double>& root) const {
    const bool is_plane = domain_[0] == 1;
    double total = 0;
    for_each_pixel({is_plane ? 1 : domain_[0] - 2, domain_[1] - 2, domain_[2] - 2}, [&](const Extent& corner) {
      double square = 0;
      for_each_pixel({is_plane ? 1 : 3, 3, 3}, [&](const Extent& orders) {
        const Index order = orders[0] + orders[1] + orders[2];
        const double mixed = std::ranges::count(orders, 1) == 2 ? 2 : 1;
        if (order == 1) square += mean_square(root, corner, orders);
        if (order == 2) square += given_.second_order * mixed * mean_square(root, corner, orders);
      });
      total += std::sqrt(square) - 0.1 * std::log1p(std::sqrt(square) / 0.1);
    });
    return total;
  }

  TileParameters given_;
  Extent domain_;
  const Image& kernel_;
  const Image& data_;
  bool is_smooth_;
};

}  // namespace maxent::testing
