#include "program/sandbox.hpp"

#include "base/support/pattern.hpp"

#include <cctype>
#include <sstream>

// Checks the manual's links, and runs its examples. The examples share one folder, and those of
// start.md come first. A fenced block takes part in one of three ways:
//
// - If its first line is a comment with a file's name, such as `// app/app.c`, it is that file.
// - If it is marked `console`, each line that starts with `$ ` is run. The lines below a command
//   must be in its standard output in that order, apart from spacing and addresses; `...` stands
//   for others. A command must succeed, unless `$ echo $?` follows it and shows its status.
// - If it is marked `console varies`, its output depends on timings and is not compared.
namespace flagcost::test {
namespace {

struct FencedBlock {
  std::string marks; // what follows the opening fence
  Strings lines;
};

struct ManualPage {
  Strings prose; // the lines outside fenced blocks
  std::vector<FencedBlock> blocks;
};

struct ShownCommand {
  std::string script;
  Strings output;
  int status = 0;
};

ManualPage read_page(const fs::path& path) {
  ManualPage page;
  bool is_fenced = false;
  for (const std::string& line : lines(read_file(path))) {
    if (!line.starts_with("```")) {
      (is_fenced ? page.blocks.back().lines : page.prose).push_back(line);
      continue;
    }
    is_fenced = !is_fenced;
    if (is_fenced) {
      page.blocks.push_back({line.substr(3), {}});
    }
  }
  return page;
}

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages = files_below(source_root() / "docs");
  std::erase_if(pages, [](const fs::path& page) { return page.extension() != ".md"; });
  std::ranges::stable_partition(pages,
                                [](const fs::path& page) { return page.filename() == "start.md"; });
  return pages;
}

// Returns what the pattern's first group captures, for every match in the text.
Strings all_captures(const Pattern& pattern, std::string_view text) {
  Strings captures;
  while (const auto found = pattern.find(text, 1)) {
    captures.emplace_back(*found);
    text.remove_prefix(static_cast<std::size_t>(found->data() - text.data()) + found->size());
  }
  return captures;
}

// GitHub makes an anchor from each heading: lower case, with dashes for spaces and no punctuation.
Strings anchors_of(const fs::path& path) {
  Strings anchors;
  for (const std::string& line : read_page(path).prose) {
    if (line.starts_with('#')) {
      std::string anchor = replace_all(lower_case(line.substr(line.find(' ') + 1)), " ", "-");
      std::erase_if(anchor, [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
      });
      anchors.push_back(anchor);
    }
  }
  return anchors;
}

void check_link(const fs::path& page, const std::string& link) {
  INFO(page.filename().string() << " links to " << link);
  const Strings parts = split(link, '#');
  const fs::path target = parts.front().empty() ? page : page.parent_path() / parts.front();
  CHECK(fs::exists(target));
  if (parts.size() > 1 && fs::exists(target)) {
    CHECK(contains(anchors_of(target), parts.back()));
  }
}

std::vector<ShownCommand> commands_in(const FencedBlock& block) {
  std::vector<ShownCommand> commands;
  bool is_status = false;
  for (const std::string& line : block.lines) {
    const bool asks_status = line == "$ echo $?";
    if (line.starts_with("$ ") && !asks_status) {
      commands.push_back({line.substr(2), {}});
    }
    REQUIRE_FALSE(commands.empty());
    if (is_status) {
      commands.back().status = std::stoi(line);
    } else if (!line.starts_with("$ ") && trim(line) != "..." && !trim(line).empty()) {
      commands.back().output.push_back(line);
    }
    is_status = asks_status;
  }
  return commands;
}

// Addresses depend on the compiler's version, and spacing on the lines that are not shown.
Strings words_but_addresses(const std::string& line) {
  Strings words;
  std::istringstream stream(line);
  for (std::string word; stream >> word;) {
    words.push_back(word.starts_with("0x") ? "0x" : word);
  }
  return words;
}

void check_shown(const Strings& shown, const std::string& output) {
  const auto printed = transformed(lines(output), words_but_addresses);
  auto next = printed.begin();
  for (const std::string& line : shown) {
    INFO("the manual shows:\n" << line << "\nthe command printed:\n" << output);
    next = std::find(next, printed.end(), words_but_addresses(line));
    const bool is_printed = next != printed.end();
    REQUIRE(is_printed);
    ++next;
  }
}

} // namespace

TEST_CASE("every link into the manual, and within it, leads somewhere") {
  std::vector<fs::path> pages = manual_pages();
  pages.push_back(source_root() / "README.md");
  pages.push_back(source_root() / "CHANGELOG.md");
  const Pattern relative_link(R"(\]\(([^):]+)\))");
  for (const fs::path& page : pages) {
    for (const std::string& link : all_captures(relative_link, join(read_page(page).prose, " "))) {
      check_link(page, link);
    }
  }

  const Pattern page_name(R"(\b(docs/[a-z0-9-]+\.md))");
  for (const char* folder : {"driver", "include", "recipes", "scripts"}) {
    for (const fs::path& file : files_below(source_root() / folder)) {
      for (const std::string& name : all_captures(page_name, read_file(file))) {
        INFO(file.string() << " names " << name);
        CHECK(fs::exists(source_root() / name));
      }
    }
  }
}

TEST_CASE("the manual's examples work, and print what it shows") {
  const Sandbox box;
  const Pattern file_name(R"(^(?://|#) ([\w/-]+\.\w+)$)");
  std::size_t commands_run = 0;
  for (const fs::path& page : manual_pages()) {
    for (const FencedBlock& block : read_page(page).blocks) {
      REQUIRE_FALSE(block.lines.empty());
      if (const auto name = file_name.find(block.lines.front(), 1)) {
        box.write(*name, join(block.lines, "\n") + "\n");
      }
      if (!block.marks.starts_with("console")) {
        continue;
      }
      for (const ShownCommand& command : commands_in(block)) {
        INFO(page.filename().string() << ": " << command.script);
        const Reply reply = box.sh(command.script).exits(command.status);
        check_shown(block.marks == "console varies" ? Strings() : command.output, reply.out);
        ++commands_run;
      }
    }
  }
  CHECK(commands_run > 0);
}

} // namespace flagcost::test
