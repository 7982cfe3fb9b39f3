#include "settings/settings.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace overpaint {

std::span<const Setting> all_settings() {
  // clang-format off
  static const std::vector<Setting> settings = {
      {"model", &Request::model,
       "A diffusers folder, a Hugging Face name, or starter for the built-in demonstration", 1, 4096},
      {"prompt", &Request::prompt, "What the picture should show", 0, 20'000},
      {"negative", &Request::negative, "What the picture should not show", 0, 20'000},
      {"image", &Request::image, "The picture to repaint; without one, the prompt alone is painted"},
      {"strength", &Request::strength,
       "How much is repainted: a low value keeps the picture, 1 replaces it", 0, 1},
      {"steps", &Request::steps,
       "Denoising steps; with a picture, steps times strength of them run", 1, 1000},
      {"guidance", &Request::guidance,
       "How closely the prompt is followed; at 1 or less the negative prompt is not used", 0, 100},
      {"guidance-rescale", &Request::guidance_rescale,
       "How much of the contrast that guidance adds is taken back", 0, 1},
      {"seed", &Request::seed, "The same seed and settings give the same picture; random if unset"},
      {"sampler", &Request::sampler, "The method that takes each step", 0, 0,
       {"euler", "euler_a", "ddim", "dpmpp_2m", "dpmpp_2m_sde", "heun", "unipc", "lcm"}},
      {"schedule", &Request::schedule, "How the steps are spread over the noise levels", 0, 0,
       {"leading", "trailing", "linspace", "karras", "exponential"}},
      {"eta", &Request::eta, "How much fresh noise the ddim sampler adds at each step", 0, 1},
      {"clip-skip", &Request::clip_skip,
       "Which text encoder layer is read, counted from the end as in A1111", 1, 32},
      {"size", &Request::size, "Width and height of the result, such as 512x768", 8, 8192},
      {"count", &Request::count, "How many pictures to make, with consecutive seeds", 1, 10'000},
      {"device", &Request::device, "Where the networks run", 0, 0, {"cpu", "cuda"}},
      {"dtype", &Request::dtype, "The precision of weights and activations", 0, 0,
       {"fp32", "bf16", "fp16"}},
      {"eager", &Request::eager, "Run op by op on plain LibTorch instead of compiled"},
      {"threads", &Request::threads, "How many CPU threads to use", 1, 1024},
  };
  // clang-format on
  return settings;
}

namespace {

[[noreturn]] void refuse(const Setting& setting, const std::string& expected,
                         const std::string& text) {
  throw InputError("The setting ", setting.name, " must be ", expected, ", not ",
                   json_text(text.substr(0, 60)), ".");
}

template <class Number>
bool read_number(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

template <class Number>
bool read_in_range(const Setting& setting, std::string_view text, Number& value) {
  return read_number(text, value) && value >= setting.least && value <= setting.most;
}

void read(const Setting& setting, const std::string& text, std::string& value) {
  if (!setting.choices.empty()) {
    if (std::ranges::count(setting.choices, text) == 0) {
      refuse(setting, "one of " + join(setting.choices), text);
    }
  } else if (const auto size = static_cast<double>(text.size());
             size < setting.least || size > setting.most) {
    throw InputError("The setting ", setting.name, " must hold ", setting.least, " to ",
                     setting.most, " bytes, not ", text.size(), ".");
  }
  value = text;
}

void read(const Setting& setting, const std::string& text, double& value) {
  if (read_in_range(setting, text, value)) return;
  const bool has_comma = text.find(',') != std::string::npos;
  refuse(setting,
         str("a number from ", setting.least, " to ", setting.most,
             has_comma ? " with a decimal point" : ""),
         text);
}

void read(const Setting& setting, const std::string& text, int& value) {
  if (read_in_range(setting, text, value)) return;
  refuse(setting, str("a whole number from ", setting.least, " to ", setting.most), text);
}

void read(const Setting& setting, const std::string& text, uint64_t& value) {
  if (!read_number(text, value)) refuse(setting, str("a whole number from 0 to ", ~0ULL), text);
}

void read(const Setting& setting, const std::string& text, bool& value) {
  if (text != "true" && text != "false") refuse(setting, "true or false", text);
  value = text == "true";
}

void read(const Setting& setting, const std::string& text, Size& value) {
  for (const std::string_view cross : {"x", "X", "×"}) {
    const size_t at = text.find(cross);
    if (at != std::string::npos && read_in_range(setting, text.substr(0, at), value.width) &&
        read_in_range(setting, text.substr(at + cross.size()), value.height)) {
      return;
    }
  }
  refuse(setting, str("WIDTHxHEIGHT with sides from ", setting.least, " to ", setting.most), text);
}

void read(const Setting&, const std::string& text, PictureFile& value) {
  value = read_picture_file(text);
}

Json as_json(const auto& value) { return value; }
Json as_json(const Size& size) { return size.text(); }
Json as_json(const PictureFile& picture) { return picture.name; }

}  // namespace

void Setting::assign(Request& request, const std::string& text) const {
  std::visit(
      [&]<class T>(Field<T> member) {
        T value{};
        read(*this, text, value);
        request.*member = std::move(value);
      },
      field);
}

const Setting& find_setting(std::string_view name) {
  const auto found = std::ranges::find(all_settings(), name, &Setting::name);
  if (found == all_settings().end()) throw InputError("There is no setting named ", name, ".");
  return *found;
}

Json settings_to_json(const Request& request) {
  Json object = Json::object();
  for (const Setting& setting : all_settings()) {
    std::visit(
        [&](auto member) {
          if (const auto& value = request.*member)
            object[std::string(setting.name)] = as_json(*value);
        },
        setting.field);
  }
  return object;
}

Request settings_from_config(const Config& settings) {
  Request request;
  for (const std::string& name : settings.keys()) {
    const Setting& setting = find_setting(name);
    if (setting.holds<PictureFile>()) settings[name].reject("a picture cannot be named here");
    if (settings[name].is_set()) setting.assign(request, settings[name].spelling());
  }
  return request;
}

void fill_unset(Request& request, const Request& defaults) {
  for (const Setting& setting : all_settings()) {
    std::visit(
        [&](auto member) {
          if (!(request.*member)) request.*member = defaults.*member;
        },
        setting.field);
  }
}

}  // namespace overpaint
