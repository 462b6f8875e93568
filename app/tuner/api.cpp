#include "app/tuner/api.hpp"

#include <nlohmann/json.hpp>

#include "app/config/write.hpp"
#include "app/run/settings.hpp"
#include "app/tuner/job_file.hpp"
#include "app/tuner/pictures.hpp"
#include "app/tuner/session.hpp"

namespace maxent::tuner {
namespace {

using Json = nlohmann::json;

// In the order of the enumerations.
constexpr std::array activity_names{"idle",      "waiting", "choosing",   "solving",
                                    "comparing", "marking", "completing", "exporting"};
constexpr std::array export_stage_names{"none", "running", "done", "failed"};

/// With a charset, the HTTP library does not compress the text, which would take longer than sending it.
Reply reply(const Json& json, int status = 200) {
  return {json.dump(-1, ' ', false, Json::error_handler_t::replace), "application/json; charset=utf-8", status};
}

Json json_of(const Box& box) {
  return {{"z", box.origin[0]},
          {"y", box.origin[1]},
          {"x", box.origin[2]},
          {"height", box.size[1]},
          {"width", box.size[2]}};
}

Json json_of(const config::Value& value) {
  if (const auto* file = std::get_if<run::Path>(&value)) return {{"file", file->filename().string()}};
  return Json::parse(config::to_text({value}, true));
}

Json describe_controls() {
  Json controls = Json::array();
  for (const config::Key& key : control_schema().keys) {
    controls.push_back({{"key", key.name},
                        {"help", key.help},
                        {"words", key.words},
                        {"number", key.takes(config::number)},
                        {"boolean", key.takes(config::boolean)},
                        {"low", key.range.low},
                        {"high", key.range.high}});
  }
  return controls;
}

/// The axes that planes are counted along, slowest first: a plane's number is the sum of index * stride.
Json describe_axes(const run::Job& job) {
  const run::Layout& layout = job.input.layout;
  const bool is_rgb = shown_with(job, 0).size() == 3;
  Json axes = Json::array();
  Index stride = layout.plane_count();
  for (const char letter : layout.axes()) {
    const std::string name(1, letter);
    const Index count = layout.count(name);
    stride /= count;
    if (count == 1 || (is_rgb && letter == 's')) continue;
    Json labels = Json::array();
    for (const auto& channel : job.input.dataset.description.channels) {
      if (letter == 'c') labels.push_back(channel.name);
    }
    axes.push_back({{"name", name}, {"count", count}, {"stride", stride}, {"labels", labels}});
  }
  return axes;
}

Json describe_job(const Session& session) {
  const run::Job& job = session.first_job();
  const formats::Description& description = job.input.dataset.description;
  return {{"job", session.job_file().filename().string()},
          {"input", job.config.file("input")->filename().string()},
          {"output", job.config.file("output")->string()},
          {"format", description.format},
          {"measurement", job.config.word("measurement")},
          {"object", description.fits.text("OBJECT").value_or("")},
          {"unit", description.value_unit},
          {"notes", description.notes},
          {"origin_at_bottom", description.format.starts_with("FITS")},
          {"frame", job.input.layout.extent()},
          {"axes", describe_axes(job)},
          {"controls", describe_controls()}};
}

/// What the job says for each control, and what the solver used in its place.
Json describe_settings(const Solution& solution) {
  const run::Job& job = *solution.job;
  Json given = Json::object();
  Json used = Json::object();
  for (const config::Key& key : control_schema().keys) {
    given[std::string(key.name)] = json_of(value_for(job, key.name, solution.planes.front()));
  }
  given["psf.file"] = json_of(value_for(job, "psf.file", solution.planes.front()));
  if (solution.choice) {
    for (const auto& [key, value] : run::config_values(solution.choice->settings, job.input.layout)) {
      used[std::string(key)] = json_of(value);
    }
  }
  return {{"given", given}, {"used", used}};
}

Json describe_state(const State& state) {
  const Solution& current = state.current;
  Json json = describe_settings(current);
  json.update({{"version", state.version},
               {"revision", state.revision},
               {"drawn", state.drawn},
               {"picture", state.picture},
               {"plane", current.planes.front()},
               {"visible", json_of(state.visible)},
               {"solved", current.covers(state.visible)},
               {"provisional", current.is_provisional},
               {"device", state.device},
               {"activity", activity_names.at(static_cast<std::size_t>(state.activity))},
               {"progress", {state.progress.tiles_done, state.progress.tiles}},
               {"unsaved", differences(state.saved.value(), current.job->config)},
               {"notes", current.choice ? current.choice->notes : std::vector<std::string>()},
               {"export",
                {{"stage", export_stage_names.at(static_cast<std::size_t>(state.exported.stage))},
                 {"messages", state.exported.messages}}}});
  if (state.automatic_alpha) json["automatic_alpha"] = *state.automatic_alpha;
  if (state.pinned) json["pinned"] = describe_settings(*state.pinned);
  if (state.failure) json["failure"] = {{"key", state.failure->key}, {"message", state.failure->message}};
  if (const auto& fit = state.fit) {
    json["fit"] = {{"chi2_per_datum", fit->chi2_per_datum}, {"iterations", fit->iterations},
                   {"converged", fit->converged},           {"seconds", fit->seconds},
                   {"beam_pixels", fit->beam_pixels},       {"notes", fit->notes}};
  }
  if (const auto& strip = state.strip; strip && strip->plane == current.planes.front()) {
    Json trials = Json::array();
    for (const Strip::Trial& trial : strip->trials) {
      trials.push_back({{"alpha", trial.alpha}, {"chi2_per_datum", trial.chi2_per_datum}});
    }
    json["strip"] = {{"revision", strip->revision}, {"box", json_of(strip->box)}, {"trials", trials}};
  }
  return json;
}

/// Each tile in the visible slice is [y, x, height, width, iterations, finished, converged].
Json describe_convergence(const Convergence& convergence, Index z) {
  Json tiles = Json::array();
  for (const auto& [origin, news] : convergence.tiles) {
    const auto& [tile, finished] = news;
    if (z < origin[0] || z >= tile.owned.end(0)) continue;
    tiles.push_back(
        {origin[1], origin[2], tile.owned.size[1], tile.owned.size[2], tile.iterations, finished, tile.converged});
  }
  std::map<int, double> distances = convergence.worst_distances;
  if (convergence.end.first > (distances.empty() ? 0 : distances.rbegin()->first)) distances.insert(convergence.end);
  return {{"tiles", tiles}, {"distances", distances}};
}

}  // namespace

Api::Api(Session& session) : session_(session), pictures_(std::make_unique<Pictures>()) {}
Api::~Api() = default;

Reply Api::answer(const std::string& request, const Parameters& parameters) {
  try {
    return act(request, parameters) ? reply(describe_state(session_.state())) : read(request, parameters);
  } catch (const ControlError& error) {
    return reply({{"key", error.key()}, {"message", error.what()}}, 422);
  } catch (const InputError& error) {
    return reply({{"message", error.what()}}, 422);
  } catch (const std::exception& error) {
    return reply({{"message", error.what()}}, 500);
  }
}

Reply Api::read(const std::string& request, const Parameters& parameters) {
  constexpr Index most = std::numeric_limits<Index>::max();
  const State state = session_.state(parameters.has("after") ? parameters.whole("after", -1, most) : -1);
  if (request == "GET state") return reply(describe_state(state));
  if (request == "GET job") return reply(describe_job(session_));
  if (request == "GET picture") return {pictures_->bitmap(state, parameters), "image/bmp"};
  if (request == "GET profile") return reply(profile_of(state, parameters));
  if (request == "GET tiles") return reply(describe_convergence(session_.convergence(), state.visible.origin[0]));
  if (request != "GET stretch") return reply({{"message", "there is no such request"}}, 404);
  const auto [curve, low, high, knee] = pictures_->stretch(state, parameters);
  return reply(
      {{"curve", curve_names.at(static_cast<std::size_t>(curve))}, {"low", low}, {"high", high}, {"knee", knee}});
}

bool Api::act(const std::string& request, const Parameters& parameters) {
  if (request == "POST change" || request == "POST revert") {
    Changes changes;
    for (const auto& [key, text] : parameters.all()) {
      changes[key] = request == "POST change" ? std::optional(text) : std::nullopt;
    }
    session_.change(changes);
  } else if (request == "POST view") {
    const run::Layout& layout = session_.first_job().input.layout;
    session_.look(parameters.whole("plane", 0, layout.plane_count() - 1), box_in(parameters, layout.extent()));
  } else if (request == "POST pin") {
    session_.pin(parameters.whole("on", 0, 1) == 1);
  } else if (request == "POST export") {
    session_.set_exporting(parameters.whole("on", 0, 1) == 1);
  } else if (request == "POST save") {
    session_.save();
  } else {
    return false;
  }
  return true;
}

}  // namespace maxent::tuner
