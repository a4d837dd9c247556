// Counts words: a small C++ file whose time is nearly all in its leading includes.
#define SHOWN 3
#include <cstdio>
#include "words.h"

static int lines = 1;

static void split(const std::string &text, Tally<std::string> &tally) {
    std::string word;
    for (char letter : text) {
        if (!is_separator(letter)) {
            word += letter;
            continue;
        }
        word.resize(clamped(word.size()));
        tally.add(word);
        word.clear();
    }
    lines += 1;
}

static void show(const Tally<std::string> &tally, Order order) {
    int shown = 0;
    auto print = [&](const std::string &word, Count count) {
        std::printf("%d %s %lu\n", order, word.c_str(), count);
    };
    for (const auto &[word, count] : tally.counts) {
        if (shown++ < SHOWN)
            print(word, count);
    }
}

int main() {
    Tally<std::string> tally;
    split("one, two and two.", tally);
    show(tally, BY_NAME);
    return lines - 2;
}
