//! Finds the named types that contain themselves, or too long a chain of others.
//!
//! A type's layout is made from the layouts of those that it names. Refusing these beforehand, by one depth-first
//! search for the whole file, keeps that recursion finite and shallow.

use std::collections::BTreeMap;

use crate::{NamedType, TypeDefinition, limits};

/// By key, each with its fault.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct EndlessTypes(BTreeMap<Box<[u8]>, NamedType>);

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    Open,
    /// With the length of its longest chain of names.
    Closed(u32),
}

impl EndlessTypes {
    /// Takes every type of the file with its key, in any order.
    pub fn new(mut types: Vec<(&[u8], &TypeDefinition)>) -> EndlessTypes {
        types.sort_unstable_by_key(|&(key, _)| key);
        let position = |name: &[u8]| types.binary_search_by_key(&name, |&(key, _)| key).ok();
        let members = |at: usize| types[at].1.members().filter_map(|name| position(&name));
        let (mut endless, mut visits) = (EndlessTypes::default(), vec![Visit::Unseen; types.len()]);
        let mut refuse = |at: usize, message| {
            endless.0.entry(types[at].0.into()).or_insert(NamedType(Err(message)));
        };
        let mut pending: Vec<(usize, bool)> = (0..types.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, is_leaving)) = pending.pop() {
            match visits[at] {
                Visit::Unseen => {
                    visits[at] = Visit::Open;
                    pending.push((at, true));
                    pending.extend(members(at).map(|member| (member, false)));
                }
                Visit::Open if is_leaving => {
                    let depth = |member: usize| if let Visit::Closed(it) = visits[member] { it } else { 0 };
                    let depth = 1 + members(at).map(depth).max().unwrap_or(0);
                    visits[at] = Visit::Closed(depth);
                    if depth > limits::NESTING {
                        refuse(at, limits::too_deep());
                    }
                }
                Visit::Open => refuse(at, contains_itself(types[at].1.cursor().text())),
                Visit::Closed(_) => {}
            }
        }
        endless
    }

    /// What stands in for the layout of such a type.
    pub fn get(&self, key: &[u8]) -> Option<&NamedType> {
        self.0.get(key)
    }
}

pub(crate) fn contains_itself(name: &str) -> String {
    format!("the type `{name}` contains itself")
}
