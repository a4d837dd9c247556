//! A function's stages as Graphviz graphs, JSON and a web page. Whatever a user wrote stays text in each.

pub mod dot;
pub mod json;
pub mod page;
