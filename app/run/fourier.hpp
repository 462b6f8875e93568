// Fourier samples as a job's input: their axes, coils, mask or schedule, and the kind of image that they give.
#pragma once

#include "app/run/job.hpp"

namespace maxent::run {

/// `axes` has a letter for each axis of the samples. The axis c counts coils, and the image has no such axis.
Input fourier_input(const config::Config& config, formats::Dataset samples, const std::string& axes);

/// Gives a plane its coils and mask, and the zero-filled image as its data.
void add_samples(Plane& plane, const config::Config& config, const Input& input, Index number, Files& files);

/// Decides whether the image is complex, which the output's type must know before the solve.
void settle_complex(Job& job);

}  // namespace maxent::run
