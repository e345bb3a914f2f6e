#include "harness/support/json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

namespace atenfuzz {
namespace {

constexpr std::size_t kMaxDepth = 32;
constexpr std::size_t kMaxMembers = 8192;  // an ordered object takes quadratic time to read
constexpr std::size_t kLineWidth = 100;

struct Size {
  std::size_t values = 1;  // about
  std::size_t members = 0;
};

/// Refuses what is too deep or too wide before any of it is built.
Size check_limits(std::string_view text, std::string_view source) {
  std::vector<std::size_t> members;
  Size size;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      members.push_back(0);
      if (members.size() > kMaxDepth) {
        throw Error("{}: byte {}: nesting is over the limit of {} levels", source, i, kMaxDepth);
      }
    } else if (members.empty()) {
      continue;
    } else if (c == ']' || c == '}') {
      size.members += members.back();
      members.pop_back();
    } else if (c == ',') {
      ++size.values;
    } else if (c == ':' && ++members.back() > kMaxMembers) {
      throw Error("{}: byte {}: an object is over the limit of {} members", source, i, kMaxMembers);
    }
  }
  return size;
}

std::size_t count_members(const Json& json) {
  std::size_t count = json.is_object() ? json.size() : 0;
  for (auto item = json.begin(); json.is_structured() && item != json.end(); ++item) {
    if (item->is_structured()) count += count_members(*item);
  }
  return count;
}

/// The library would keep the last of two members of one name, and drop the other without a word.
void refuse_repeated_member(std::string_view text, std::string_view source) {
  std::vector<std::set<std::string>> open;
  std::ignore =
      Json::parse(text, [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
        if (event == Json::parse_event_t::object_start) open.emplace_back();
        if (event == Json::parse_event_t::object_end) open.pop_back();
        if (event == Json::parse_event_t::key && !open.back().insert(parsed).second) {
          throw Error("{}: an object has two members named {:.80}; join them, or remove one",
                      source, compact(parsed));
        }
        return true;
      });
}

/// With no `indent`, it all goes on one line.
void append(std::string& out, const Json& json, std::optional<std::size_t> indent) {
  if (!json.is_structured() || json.empty()) {
    out += compact(json);
    return;
  }
  if (indent) {
    const std::size_t start = out.size();
    append(out, json, std::nullopt);
    const bool is_numbers = json.is_array() && std::ranges::any_of(json, &Json::is_number);
    if (is_numbers || out.size() - (out.rfind('\n') + 1) < kLineWidth) return;
    out.resize(start);
  }
  const auto inner = indent ? std::optional(*indent + 2) : std::nullopt;
  out += json.is_object() ? '{' : '[';
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin()) out += inner ? "," : ", ";
    if (inner) out.append("\n").append(*inner, ' ');
    if (json.is_object()) out += compact(item.key()) + ": ";
    append(out, *item, inner);
  }
  if (indent) out.append("\n").append(*indent, ' ');
  out += json.is_object() ? '}' : ']';
}

}  // namespace

Json parse_json(std::string_view text, std::string_view source) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error("{}: the text is UTF-16 or UTF-32; save it as UTF-8", source);
  }
  const Size size = check_limits(text, source);
  try {
    // The library needs memory to free a list too, and aborts without it. So the most that a list
    // can take, as it grows or is freed, is asked for first.
    ::operator delete(::operator new(3 * size.values * sizeof(Json)));
    Json json = Json::parse(text);
    if (count_members(json) != size.members) refuse_repeated_member(text, source);
    return json;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.parse_error.101] ..."
    const bool is_pythons =
        contains_any(message, {"invalid literal"}) && contains_any(text, {"NaN", "Infinity"});
    throw Error("{}: not valid JSON: {:.300}{}", source,
                printable(message.substr(message.find(' ') + 1)),
                is_pythons ? R"(; write "nan", "inf" and "-inf" as strings)" : "");
  } catch (const std::bad_alloc&) {
    throw Error("{}: there is not enough memory to read it", source);
  }
}

Json read_json(const Path& path) { return parse_json(read_file(path), path.string()); }

std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string pretty(const Json& json) {
  std::string out;
  append(out, json, 0);
  return out + '\n';
}

Json real_to_json(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

std::string as_utf8(std::string_view text) { return Json::parse(compact(text)); }

Field Field::operator[](std::string_view name) const {
  require_object();
  const auto found = json_->find(name);
  if (found == json_->end()) fail(fmt::format("'{}' is missing", name));
  return {*found, *this, found.key(), 0};
}

std::optional<Field> Field::find(std::string_view name) const {
  require_object();
  const auto found = json_->find(name);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return Field(*found, *this, found.key(), 0);
}

Field Field::item(std::size_t index) const { return {json_->at(index), *this, {}, index}; }

std::size_t Field::length() const {
  if (!json_->is_array()) fail_expected("a list");
  return json_->size();
}

const std::string& Field::text() const {
  if (!json_->is_string()) fail_expected("a string");
  return json_->get_ref<const std::string&>();
}

std::vector<std::string> Field::texts() const {
  if (json_->is_string()) return {text()};
  std::vector<std::string> all(length());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = item(i).text();
  return all;
}

std::int64_t Field::integer() const {
  const bool too_large = json_->is_number_unsigned() && json_->get<std::uint64_t>() > INT64_MAX;
  if (!json_->is_number_integer() || too_large) fail_expected("a 64-bit integer");
  return json_->get<std::int64_t>();
}

double Field::number() const {
  if (!json_->is_number()) fail_expected("a number");
  return json_->get<double>();
}

double Field::real() const {
  if (!json_->is_string()) return number();
  const std::string word = lower_case(text());
  if (word == "nan") return NAN;
  if (is_one_of(word, {"inf", "+inf", "infinity"})) return INFINITY;
  if (is_one_of(word, {"-inf", "-infinity"})) return -INFINITY;
  fail_expected(R"(a number, "nan", "inf" or "-inf")");
}

bool Field::boolean() const {
  if (!json_->is_boolean()) fail_expected("true or false");
  return json_->get<bool>();
}

void Field::require_object() const {
  if (!json_->is_object()) fail_expected("an object");
}

void Field::allow_only(std::span<const std::string_view> names) const {
  require_object();
  for (auto member = json_->begin(); member != json_->end(); ++member) {
    if (std::ranges::count(names, member.key()) != 0) continue;
    const std::string hint = did_you_mean(member.key(), names);
    fail(fmt::format("unknown member '{:.80}'{}", member.key(),
                     hint.empty() ? fmt::format("; it takes {}", fmt::join(names, ", ")) : hint));
  }
}

void Field::check_format(int newest) const {
  const auto format = find("format");
  if (format && (format->integer() < kFormat || format->integer() > newest)) {
    format->fail(fmt::format("this version of atenfuzz reads {}format {}, not {}",
                             newest > kFormat ? "up to " : "", newest, format->integer()));
  }
}

void Field::fail(std::string_view cause) const { throw Error("{}: {}", place(), printable(cause)); }

void Field::fail_expected(std::string_view what) const {
  fail(fmt::format("expected {}, found {:.60}", what, compact(*json_)));
}

std::string Field::place() const {
  if (parent_ == nullptr) return std::string(name_);
  const bool is_top = parent_->parent_ == nullptr;
  if (parent_->json_->is_array()) {
    return fmt::format("{}{}[{}]", parent_->place(), is_top ? ": " : "", index_);
  }
  return fmt::format("{}{}{}", parent_->place(), is_top ? ": " : ".", name_);
}

}  // namespace atenfuzz
