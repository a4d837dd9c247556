//! What an editor shows, as plain data: byte ranges and strings. Nothing here knows JSON or the protocol.
