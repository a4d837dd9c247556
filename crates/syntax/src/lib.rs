//! Outlines, lexers and error-tolerant parsers.
