//! From syntax trees to RTL and data, with type checks and a source map.
