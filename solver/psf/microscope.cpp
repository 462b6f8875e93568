// The intensity at radius r, with the focus nominally at depth z and the source at depth d, is
//
//   | integral over p from 0 to NA of  J0(k p r) exp(i k (d sqrt(ns² - p²) - z sqrt(ni² - p²))) p dp |²
//
// where k = 2 pi / wavelength, and ns and ni are the refractive indices of the sample and the immersion medium.
#include "solver/psf/microscope.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "solver/errors.hpp"
#include "solver/kernel.hpp"
#include "solver/parallel.hpp"
#include "solver/psf/models.hpp"

namespace maxent {
namespace {

using std::numbers::pi;
using Radial = std::vector<double>;  ///< values at evenly spaced radii, from 0

/// About the FWHM along z, with no aberration.
double axial_width(const Microscope& microscope) {
  const double index = microscope.immersion_index;
  return 0.88 * microscope.emission / (index - std::sqrt(index * index - std::pow(microscope.numerical_aperture, 2)));
}

/// The integral above at one wavelength, by the midpoint rule.
class Diffraction {
 public:
  /// `defocus` is the furthest from the source's depth that the focus will be.
  Diffraction(const Microscope& microscope, double wavelength, double radius_step, Index radii, double defocus)
      : microscope_(microscope), wavenumber_(2 * pi / wavelength), radii_(radii) {
    const double aperture = microscope.numerical_aperture;
    const double path = radius_step * static_cast<double>(radii) + 3 * (defocus + microscope.depth);
    for (const double point : points_in_pixel(200 + 2 * wavenumber_ * aperture * path)) {
      rays_.push_back(aperture * (point + 0.5));
    }
    if (radii * std::ssize(rays_) > Index{1} << 28) {
      throw InputError("the model spans too many wavelengths; are the pixel size and the depth in micrometres?");
    }
    bessel_.resize(radii * rays_.size());
    in_parallel(radii, [&](Index radius) {
      const double scale = wavenumber_ * radius_step * static_cast<double>(radius);
      std::ranges::transform(rays_, &bessel_[radius * rays_.size()],
                             [&](double ray) { return static_cast<float>(j0(scale * ray) * ray); });
    });
  }

  [[nodiscard]] Radial intensity(double focus) const {
    // Beyond the critical angle the root is imaginary, and the wave dies away with depth.
    const auto axial = [](double index, double ray) { return std::sqrt(std::complex(index * index - ray * ray)); };
    std::vector<std::complex<double>> pupil(rays_.size());
    std::ranges::transform(rays_, pupil.begin(), [&](double ray) {
      return std::exp(std::complex(0.0, wavenumber_) * (microscope_.depth * axial(microscope_.sample_index, ray) -
                                                        focus * axial(microscope_.immersion_index, ray)));
    });
    Radial values(radii_);
    for (Index radius = 0; radius < radii_; ++radius) {
      std::complex<double> field;
      const float* bessel = &bessel_[radius * rays_.size()];
      for (std::size_t ray = 0; ray < rays_.size(); ++ray) field += pupil[ray] * double{bessel[ray]};
      values[radius] = std::norm(field);
    }
    return values;
  }

 private:
  const Microscope& microscope_;
  double wavenumber_;
  Index radii_;
  std::vector<double> rays_;  ///< p
  std::vector<float> bessel_;
};

/// Where the stage must be for the source to look brightest. A mismatch of the indices moves that from its depth.
double best_focus(const Microscope& microscope) {
  if (microscope.sample_index == microscope.immersion_index) return microscope.depth;
  const double width = axial_width(microscope);
  const double paraxial = microscope.depth * microscope.immersion_index / microscope.sample_index;
  const double range = 2 * std::abs(paraxial - microscope.depth) + width;
  const Diffraction on_axis(microscope, microscope.emission, 0, 1, 2 * range);
  std::pair<double, double> best{0, paraxial};
  for (const double point : points_in_pixel(80 * range / width)) {
    const double focus = paraxial + 2 * range * point;
    best = std::max(best, {on_axis.intensity(focus).front(), focus});
  }
  return best.second;
}

/// The light that passes a pinhole of this radius, in steps, at each distance from the source's image.
Radial through_pinhole(const Radial& image, double pinhole) {
  const auto at = [&](double radius) { return image[std::min<std::size_t>(std::lround(radius), image.size() - 1)]; };
  const std::vector<double> points = points_in_pixel(std::max(2 * pinhole, 16.0));
  Radial passed(image.size());
  for (std::size_t index = 0; index < image.size(); ++index) {
    const auto distance = static_cast<double>(index);
    for (const double point : points) {
      const double first = std::max(0.0, distance - pinhole);
      const double width = distance + pinhole - first;
      const double ring = first + width * (point + 0.5);
      // The law of cosines gives the arc of this ring that lies in the pinhole.
      const double cosine = (ring * ring + distance * distance - pinhole * pinhole) / (2 * ring * distance);
      passed[index] += at(ring) * ring * width * std::acos(std::clamp(cosine, -1.0, 1.0));
    }
  }
  return passed;
}

/// Sums a radial profile over the pixels of one slice. `pixel` is in steps of the profile.
void fill_slice(const Radial& profile, double pixel_y, double pixel_x, Index z, Image& psf) {
  const Extent reach = reach_of(psf);
  const std::vector<double> ys = points_in_pixel(pixel_y / 2);
  const std::vector<double> xs = points_in_pixel(pixel_x / 2);
  for_each_pixel({1, reach[1] + 1, reach[2] + 1}, [&](const Extent& at) {
    double sum = 0;
    for (const double y : ys) {
      for (const double x : xs) {
        const double radius = std::sqrt(std::pow((static_cast<double>(at[1]) + y) * pixel_y, 2) +
                                        std::pow((static_cast<double>(at[2]) + x) * pixel_x, 2));
        const auto below = static_cast<std::size_t>(radius);
        sum += std::lerp(profile[below], profile[below + 1], radius - static_cast<double>(below));
      }
    }
    for (const Index y : {-at[1], at[1]}) {
      for (const Index x : {-at[2], at[2]}) psf(z, reach[1] + y, reach[2] + x) = static_cast<float>(sum);
    }
  });
}

}  // namespace

Extent microscope_reach(const Microscope& microscope, const Point& voxel) {
  const double sine = microscope.numerical_aperture / microscope.immersion_index;
  const double spread = microscope.depth * std::abs(microscope.immersion_index / microscope.sample_index - 1);
  const double axial = voxel[0] > 0 ? (microscope.confocal ? 5 : 10) * axial_width(microscope) + spread : 0;
  // Out of focus, widefield light fills a cone. Its steepest rays carry little to any one pixel.
  const double lateral =
      microscope.confocal ? 3 * microscope.airy_unit() : std::max(5 * microscope.airy_unit(), sine * axial);
  const auto count = [](double length, double step) {
    return static_cast<Index>(std::min(std::ceil(length / step), 1e6));
  };
  return {axial > 0 ? count(axial, voxel[0]) : 0, count(lateral, voxel[1]), count(lateral, voxel[2])};
}

Image microscope_psf(const Microscope& microscope, const Point& voxel, const Extent& reach) {
  Image psf = blank_model(reach);
  const auto& confocal = microscope.confocal;
  const double shortest = std::min(microscope.emission, confocal ? confocal->excitation : microscope.emission);
  const double step = shortest / microscope.numerical_aperture / 80;
  const Point half = point_at(reach);
  const double corner = std::hypot((half[1] + 0.5) * voxel[1], (half[2] + 0.5) * voxel[2]);
  const auto radii = static_cast<Index>((corner + (confocal ? confocal->pinhole / 2 : 0)) / step) + 2;
  const double focus = best_focus(microscope);
  const double defocus = std::abs(focus - microscope.depth) + (half[0] + 1) * voxel[0];
  const Diffraction emitted(microscope, microscope.emission, step, radii, defocus);
  std::optional<Diffraction> exciting;
  if (confocal) exciting.emplace(microscope, confocal->excitation, step, radii, defocus);

  const std::vector<double> zs = points_in_pixel(16 * voxel[0] / axial_width(microscope));
  in_parallel(psf.extent()[0], [&](Index z) {
    Radial sum(radii);
    for (const double point : zs) {
      const double at = focus + (static_cast<double>(z - reach[0]) + point) * voxel[0];
      Radial seen = emitted.intensity(at);
      if (confocal) {
        seen = through_pinhole(seen, confocal->pinhole / 2 / step);
        std::ranges::transform(seen, exciting->intensity(at), seen.begin(), std::multiplies());
      }
      std::ranges::transform(sum, seen, sum.begin(), std::plus());
    }
    fill_slice(sum, voxel[1] / step, voxel[2] / step, z, psf);
  });
  return with_unit_sum(std::move(psf));
}

}  // namespace maxent
