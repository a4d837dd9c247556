// Counts words: a header with templates, inline functions and a static constructor, for edits to land in.
#pragma once

#include <map>
#include <string>

#define LONGEST_WORD 40

typedef unsigned long Count;

enum Order {
    BY_NAME,
    BY_COUNT,
};

static const std::string separators = " ,.";

template <class Key> struct Tally {
    virtual ~Tally() = default;
    virtual void add(const Key &key);
    std::map<Key, Count> counts;
};

template <class Key> void Tally<Key>::add(const Key &key) {
    Count &count = counts[key];
    if (count < 1000)
        count += 1;
}

inline bool is_separator(char letter) {
    static int calls;
    calls += 1;
    return separators.find(letter) != std::string::npos;
}

static int clamped(int length) {
    int limit = LONGEST_WORD;
    return length < limit ? length : limit;
}
