// Every key of every kind of job.
#include <algorithm>

#include "app/config/schema.hpp"

namespace maxent::config {
namespace {

constexpr Range positive{.low = 0, .excludes_low = true};
constexpr Range not_negative{.low = 0};
constexpr Range wavelengths{.low = 100, .high = 20000};
constexpr Range refractive_indices{.low = 1, .high = 2.5};
constexpr double longest_side = 1 << 24;

bool is_gpu_name(std::string_view text) {
  constexpr std::string_view prefix = "cuda:";
  return text.starts_with(prefix) && text.size() > prefix.size() && text.size() <= prefix.size() + 3 &&
         text.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

bool is_axis_list(std::string_view text) {
  return text.find_first_not_of("tcsfpzyx") == std::string_view::npos && text.find('x') != std::string_view::npos &&
         std::ranges::all_of(text, [&](char letter) { return std::ranges::count(text, letter) == 1; });
}

// clang-format off
std::vector<Key> psf_keys() {
  return {
    {.name = "psf.file", .kinds = file_read, .words = {"none"}, .fallback = "none",
     .help = "An image of the point spread function, of any scale. `psf: FILE` is short for this"},
    {.name = "psf.origin", .kinds = per_axis, .words = {"auto", "centre"}, .range = not_negative, .fallback = "auto",
     .help = "The file's pixel, counted from 0, that stands for no shift. auto: the centroid of the core; centre: n // 2"},
    {.name = "psf.sampling", .kinds = number | per_axis, .words = {"auto"}, .range = {.low = 0.05, .high = 100},
     .fallback = "auto", .help = "The file's pixels to an input pixel. auto: from both files' metadata, or else `oversample`"},
    {.name = "psf.clean", .kinds = boolean, .words = {"auto"}, .fallback = "auto",
     .help = "false: keep a camera's offset and noise in the file. Otherwise they are removed, where it has them"},
    {.name = "psf.model", .words = {"none", "gaussian", "moffat", "airy", "disc", "motion", "widefield", "confocal"},
     .fallback = "none",
     .help = "A formula in place of a file"},
    {.name = "psf.fwhm", .kinds = number | per_axis, .words = {"none"}, .range = {.low = 0.1, .high = 200},
     .fallback = "none", .help = "The model's full width at half maximum, in pixels. Three numbers make a 3D PSF"},
    {.name = "psf.beta", .kinds = number, .words = {"auto"}, .range = {.low = 1.5, .high = 100}, .fallback = "auto",
     .help = "The Moffat exponent; smaller gives wider wings. auto: 3"},
    {.name = "psf.obscuration", .kinds = number, .range = {.low = 0, .high = 0.9}, .fallback = "0",
     .help = "Airy: the diameter of the central stop over that of the pupil"},
    {.name = "psf.diameter", .kinds = number | per_axis, .words = {"none"}, .range = {.low = 0.1, .high = 1000},
     .fallback = "none", .help = "Disc: its diameter, in pixels"},
    {.name = "psf.length", .kinds = number, .words = {"none"}, .range = {.low = 0.1, .high = 1000}, .fallback = "none",
     .help = "Motion: the distance moved, in pixels"},
    {.name = "psf.angle", .kinds = number, .range = {.low = -360, .high = 360}, .fallback = "0",
     .help = "Degrees by which the motion, or an elliptical model's x axis, is turned from the x axis towards y"},
    {.name = "psf.na", .kinds = number, .words = {"auto"}, .range = {.low = 0.01, .high = 2}, .fallback = "auto",
     .help = "Widefield and confocal: the numerical aperture. auto, here and below: from the input's metadata"},
    {.name = "psf.wavelength", .kinds = number, .words = {"auto"}, .range = wavelengths, .fallback = "auto",
     .help = "The emission wavelength, in nm"},
    {.name = "psf.immersion_index", .kinds = number, .words = {"auto"}, .range = refractive_indices, .fallback = "auto",
     .help = "The immersion medium's refractive index: 1 for air, 1.33 for water, 1.515 for oil"},
    {.name = "psf.excitation", .kinds = number, .words = {"auto"}, .range = wavelengths, .fallback = "auto",
     .help = "Confocal: the excitation wavelength, in nm"},
    {.name = "psf.pinhole", .kinds = number, .words = {"auto"}, .range = {.low = 0.01, .high = 20}, .fallback = "auto",
     .help = "Confocal: the pinhole's diameter, in Airy units of the emission"},
    {.name = "psf.sample_index", .kinds = number, .words = {"none"}, .range = refractive_indices, .fallback = "none",
     .help = "The sample's refractive index, where it is not the immersion medium's"},
    {.name = "psf.depth", .kinds = number, .words = {"none"}, .range = {.low = 0, .high = 500}, .fallback = "none",
     .help = "With `sample_index`: how far the specimen is from the cover glass, in micrometres"},
    {.name = "psf.size", .kinds = number | whole | per_axis, .words = {"auto"}, .range = {.low = 3, .high = 4096},
     .fallback = "auto", .help = "The size of a model or measured PSF, in input pixels"},
  };
}

std::vector<Key> measured_psf_keys() {
  return {
    {.name = "psf.stars", .kinds = file_read, .words = {"none", "input"}, .fallback = "none",
     .help = "Measure the PSF from the stars or beads in this file, or in each plane of the input"},
    {.name = "psf.grid", .kinds = number | whole | per_axis, .range = {.low = 1, .high = 64}, .fallback = "1",
     .help = "Rows and columns of equal regions, each with its own PSF: from its stars, or from a stack in `file`"},
  };
}

std::vector<Key> error_keys() {
  return {
    {.name = "errors.map", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "The standard deviation that noise gives each pixel of the output"},
    {.name = "errors.regions", .kinds = file_read | per_channel, .words = {"none"}, .fallback = "none",
     .help = "A label image: 0 outside all regions, and a whole number from 1 up in each"},
    {.name = "errors.table", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "CSV: the flux in each region, with its error"},
    {.name = "errors.draws", .kinds = number | whole, .words = {"auto"}, .range = {.low = 3, .high = 10000},
     .fallback = "auto", .help = "The perturbed solves that the errors come from. auto: 16"},
  };
}

std::vector<Key> layout_keys() {
  return {
    {.name = "axes", .words = {"auto"}, .pattern = {is_axis_list, "letters from tcsfpzyx"}, .fallback = "auto",
     .help = "The input's axes, slowest first, such as czyx. auto: from its metadata, or else yx or zyx"},
    {.name = "encoding", .words = {"auto", "linear", "srgb"}, .fallback = "auto",
     .help = "How the input's values relate to light. auto: linear, except for JPEG and files tagged sRGB or gamma"},
  };
}

std::vector<Key> reconstruction_files() {
  return {
    {.name = "input", .kinds = file_read, .help = "The blurred image"},
    {.name = "output", .kinds = file_written, .help = "The result, with the input's shape, units and metadata"},
    {.name = "report", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "JSON: the fit, the times, and a config with every automatic choice filled in"},
    {.name = "preview", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "A PNG or JPEG picture of the input, result, residual and iterations per tile"},
    {.name = "residual", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "(data - model) / noise, as data"},
    {.name = "restored", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "For a dirty image: the model through the fitted clean beam, plus the residual"},
  };
}

std::vector<Key> measurement_keys() {
  return {
    {.name = "measurement", .words = {"blur", "dirty_image", "fourier"}, .fallback = "blur",
     .help = "blur: an image and its PSF; dirty_image: a radio map, with its beam as `psf`; fourier: complex samples"},
    {.name = "total_flux", .kinds = number | per_channel, .words = {"none"}, .range = positive, .fallback = "none",
     .help = "For a dirty image: the flux at zero spacing, where it is known"},
    {.name = "fourier.axes", .words = {"auto", "x", "y", "z", "yx", "zx", "zy", "zyx"}, .fallback = "auto",
     .help = "The axes along which the input is a Fourier transform. auto: all of z, y and x that it has"},
    {.name = "fourier.sensitivities", .kinds = file_read, .words = {"none"}, .fallback = "none",
     .help = "Each coil's complex sensitivity, shaped as the input. none: a root sum of squares over the axis c"},
    {.name = "fourier.complex", .kinds = boolean, .words = {"auto"}, .fallback = "auto",
     .help = "Whether the image is complex. auto: unless the samples have the symmetry of a real image's"},
  };
}

std::vector<Key> reconstruction_settings() {
  return {
    {.name = "pixel_size", .kinds = number | per_axis, .words = {"auto"}, .range = positive, .fallback = "auto",
     .help = "The size of a pixel of both input and PSF, in any one unit, but in micrometres for a microscope's "
             "model. auto: from metadata"},
    {.name = "mask", .kinds = file_read | per_channel, .words = {"none"}, .fallback = "none",
     .help = "Non-zero where measured; in a FITS extension named DQ, zero where measured. For Fourier samples, also a text "
             "file that lists their indices"},
    {.name = "background", .kinds = number | file_read | per_channel, .fallback = "0",
     .help = "Light that was not blurred, in input units. It is left out of the output"},
    {.name = "exposure", .kinds = number | file_read | per_channel, .range = positive, .fallback = "1",
     .help = "A flat field or exposure map. The output is for an exposure of 1"},
    {.name = "oversample", .kinds = number | whole | per_axis, .range = {.low = 1, .high = 8}, .fallback = "1",
     .help = "Output pixels to an input pixel, along each axis. Values keep the input's scale"},

    {.name = "noise.model", .kinds = per_channel, .words = {"auto", "gaussian", "poisson"}, .fallback = "auto",
     .help = "The statistics of the noise"},
    {.name = "noise.sigma", .kinds = number | file_read | per_channel, .words = {"auto"}, .range = positive,
     .fallback = "auto", .help = "Gaussian: the standard deviation, in input units"},
    {.name = "noise.variance", .kinds = number | file_read | per_channel, .words = {"none"}, .range = positive,
     .fallback = "none", .help = "Gaussian: sigma squared, in place of `sigma`"},
    {.name = "noise.weight", .kinds = number | file_read | per_channel, .words = {"none"}, .range = positive,
     .fallback = "none", .help = "Gaussian: 1 / variance, in place of `sigma`. In a file, 0 means not measured"},
    {.name = "noise.gain", .kinds = number | per_channel, .words = {"auto"}, .range = positive, .fallback = "auto",
     .help = "Poisson: photons an input unit"},
    {.name = "noise.offset", .kinds = number | per_channel, .words = {"auto"}, .fallback = "auto",
     .help = "Poisson: the input value of no light. It stays in the output"},
    {.name = "noise.read_noise", .kinds = number | per_channel, .words = {"auto"}, .range = not_negative,
     .fallback = "auto", .help = "Poisson: the camera's read noise, in photons"},
    {.name = "noise.saturation", .kinds = number | per_channel, .words = {"auto", "none"}, .fallback = "auto",
     .help = "Input values from here up are lower bounds. auto: an integer type's full scale, if pixels reach it"},

    {.name = "entropy.prior", .kinds = per_channel, .words = {"auto", "pixel", "gradient", "curvature"},
     .fallback = "auto", .help = "What the entropy measures: brightness, its first differences, or its second"},
    {.name = "entropy.alpha", .kinds = number | per_channel, .words = {"auto", "chi2"}, .range = positive,
     .fallback = "auto",
     .help = "The entropy's weight; larger is smoother. auto: least estimated error; chi2: chi-squared = N"},
    {.name = "entropy.second_order", .kinds = number | per_channel, .words = {"auto"}, .range = {.low = 0, .high = 1},
     .fallback = "auto", .help = "Under `curvature`, the weight of second differences; 0 is `gradient`. auto: 1 if the prior is named"},
    {.name = "entropy.default", .kinds = number | file_read | per_channel, .words = {"auto"}, .range = positive,
     .fallback = "auto", .help = "The default model, to which the result tends where the data say nothing"},
    {.name = "entropy.icf", .kinds = number | per_channel, .range = {.low = 0, .high = 100}, .fallback = "0",
     .help = "FWHM in pixels of the intrinsic correlation function: the finest detail allowed"},
    {.name = "entropy.signed", .kinds = boolean | per_channel, .words = {"auto"}, .fallback = "auto",
     .help = "true: positive/negative entropy, for images of both signs"},
    {.name = "entropy.floor", .kinds = number | per_channel, .words = {"auto"}, .fallback = "auto",
     .help = "The least value of an image that is not signed. auto: 0 where `signed` is given, or else low enough that "
             "the noise of a subtracted sky is not clipped"},
    {.name = "entropy.shared", .kinds = boolean, .words = {"auto"}, .fallback = "auto",
     .help = "true: one automatic choice for all planes; false: one a plane; auto: one a stain, shared along time, z, "
             "frequency and RGB"},

    {.name = "tiles.size", .kinds = number | whole | per_axis, .words = {"auto", "whole"},
     .range = {.low = 1, .high = longest_side}, .fallback = "auto",
     .help = "The part that a tile owns, without its halo. Tiling changes the cost, not the answer"},
    {.name = "tiles.halo", .kinds = number | whole, .words = {"auto"}, .range = {.low = 0, .high = longest_side},
     .fallback = "auto", .help = "Pixels of extra data on each side of a tile"},
    {.name = "solver.tolerance", .kinds = number, .words = {"auto"},
     .range = {.low = 0, .high = 0.5, .excludes_low = true}, .fallback = "auto",
     .help = "The relative RMS distance from the optimum at which a tile stops. auto: within 0.3%"},
    {.name = "solver.max_iterations", .kinds = number | whole, .words = {"auto"}, .range = {.low = 1, .high = 1e9},
     .fallback = "auto", .help = "A tile stops here even if it has not converged, and the exit status is then 3"},
    {.name = "device", .kinds = per_channel, .words = {"auto", "cpu", "cuda"}, .pattern = {is_gpu_name, "cuda:N"},
     .fallback = "auto",
     .help = "auto: the first GPU (in a batch, all), or else the CPU. A named device never falls back. The devices of "
             "a list share the tiles"},
    {.name = "memory_limit", .kinds = bytes, .words = {"auto"}, .range = {.low = 1e5, .high = 1e18}, .fallback = "auto",
     .help = "Bounds device memory, or working memory on the CPU. Larger images stream from and to their files"},
  };
}

std::vector<Key> simulation_scene() {
  return {
    {.name = "input", .kinds = file_read, .words = {"none"}, .fallback = "none", .help = "A sharp image"},
    {.name = "phantom", .words = {"none", "stars", "cells", "beads", "chart"}, .fallback = "none",
     .help = "A built-in scene in place of `input`: a star field, filaments and nuclei, 3D shells and beads, a test chart"},
    {.name = "size", .kinds = number | whole | per_axis, .words = {"auto"}, .range = {.low = 1, .high = 32768},
     .fallback = "auto", .help = "The phantom's size in pixels. auto: 256, or [32, 96, 96] for beads"},
    {.name = "pixel_size", .kinds = number | per_axis, .words = {"auto"}, .range = positive, .fallback = "auto",
     .help = "For a microscope's model, in micrometres. auto: from the input's metadata"},
    {.name = "peak", .kinds = number, .words = {"auto"}, .range = positive, .fallback = "auto",
     .help = "The sharp scene's brightest value. auto: 1000 for a phantom; an input keeps its own"},
    {.name = "seed", .kinds = number | whole, .range = {.low = 0, .high = 4294967295}, .fallback = "0",
     .help = "The same seed gives the same scene and noise"},
    {.name = "measurement", .words = {"blur", "dirty_image", "fourier"}, .fallback = "blur",
     .help = "Blur by the PSF; or sample a phantom's Fourier transform, for the samples or their dirty image"},
    {.name = "sampled", .kinds = number, .words = {"auto"}, .range = {.low = 0, .high = 1, .excludes_low = true},
     .fallback = "auto", .help = "The share of frequencies that are sampled, more of them low ones. auto: 0.3, or 0.01 for radio"},
    {.name = "fourier.axes", .words = {"auto", "y"}, .fallback = "auto",
     .help = "y: transform the columns alone, as in the indirect dimension of an NMR spectrum"},
    {.name = "output", .kinds = file_written, .help = "The blurred, noisy image"},
    {.name = "truth", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "The sharp scene, to compare a reconstruction with"},
    {.name = "psf_output", .kinds = file_written, .words = {"none"}, .fallback = "none",
     .help = "The PSF, centred and scaled to sum 1; or the dirty beam"},
  };
}

std::vector<Key> simulation_camera() {
  return {
    {.name = "background", .kinds = number | per_channel, .fallback = "0", .help = "Light added after the blur"},
    {.name = "noise.model", .words = {"auto", "gaussian", "poisson", "none"}, .fallback = "auto",
     .help = "auto: gaussian where `sigma` is given, or else poisson"},
    {.name = "noise.sigma", .kinds = number | per_channel, .words = {"none"}, .range = positive, .fallback = "none",
     .help = "Gaussian: the standard deviation"},
    {.name = "noise.gain", .kinds = number | per_channel, .range = positive, .fallback = "1",
     .help = "Poisson: photons a unit"},
    {.name = "noise.read_noise", .kinds = number | per_channel, .range = not_negative, .fallback = "0",
     .help = "Poisson: the camera's read noise, in photons"},
    {.name = "noise.offset", .kinds = number | per_channel, .fallback = "0", .help = "The value of no light"},
    {.name = "noise.saturation", .kinds = number | per_channel, .words = {"none"}, .fallback = "none",
     .help = "Values are clipped here"},
    {.name = "bits", .kinds = number | whole, .words = {"none"}, .range = {.low = 1, .high = 16}, .fallback = "none",
     .help = "Round and clip to unsigned integers of this many bits, as a camera does. none: float32"},
  };
}
// clang-format on

Schema joined(std::initializer_list<std::vector<Key>> groups) {
  Schema schema;
  for (const auto& group : groups) schema.keys.insert(schema.keys.end(), group.begin(), group.end());
  return schema;
}

}  // namespace

const Schema& reconstruction_schema() {
  static const Schema schema = joined({reconstruction_files(), psf_keys(), measured_psf_keys(), layout_keys(),
                                       measurement_keys(), reconstruction_settings(), error_keys()});
  return schema;
}

const Schema& simulation_schema() {
  static const Schema schema = joined({simulation_scene(), psf_keys(), layout_keys(), simulation_camera()});
  return schema;
}

}  // namespace maxent::config
